"""The background audit finds what no event announced."""

from harness import blog, wait_until
from harness.editor import constant_edits


def test_the_audit_repairs_logs_and_counts_each_mismatch(site, cache):
    site.scheduler["audit"] = "200ms"
    blog.install(site, posts=20)
    site.start()

    with cache.watch() as written:
        blog.retitle(site, 1, "Unannounced")
        cache.set("post:2", b"written by a reader")
        site.db.execute("DELETE FROM posts WHERE id = 3")
        site.db.execute("INSERT INTO posts VALUES (21, 'odd', 'New')")
        keys = ["post:1", "post:2", "post:21", "post:3"]
        wait_until(lambda: [cache.text(key) for key in keys] == ["Unannounced", "Post 2", "New", None],
                   "the repairs")
        site.wait_fresh()

    assert written == keys
    assert "4 mismatches" in site.stoker("status").stdout
    assert [site.log().count(f'the audit repairs key "{key}"') for key in keys] == [1, 1, 1, 1]
    assert site.why("post:1")["cause"] == "audit"


def test_the_audit_counts_nothing_under_edits_with_events(site, cache):
    site.scheduler["audit"] = "50ms"
    blog.install(site, blog.POST + blog.CATEGORY, posts=8)
    site.start()

    with constant_edits(site, 7) as edited:
        wait_until(lambda: len(edited) >= 100, "100 edits")
    # Suspects are judged in order, so this one's repair shows that all the earlier ones were cleared.
    blog.retitle(site, 8, "Unannounced")
    wait_until(lambda: cache.text("post:8") == "Unannounced", "the repair")

    assert site.status()["mismatches"] == 1


def test_the_audit_can_be_turned_off(site, cache):
    site.scheduler |= {"audit": False, "sweep": "50ms"}
    blog.install(site)
    site.start()
    blog.retitle(site, 1, "Unannounced")

    assert "post:1" in site.stoker("verify", expect=1).stdout
    assert (cache.text("post:1"), site.status()["mismatches"]) == ("Post 1", 0)
