"""An acknowledged edit reaches the store, whatever happens on the way."""

from harness import blog, wait_until
from harness.gate import GATE, closed_gate, wait_at_gate
from harness.marks import on_mysql


@on_mysql
def test_edits_during_a_build_cost_one_more_build_with_the_last_text(site, db, cache):
    blog.install(site, blog.POST + GATE)
    site.start()
    builds = site.status()["builds"]

    with closed_gate(db):
        site.notify("post/1", wait=False)
        wait_at_gate(db)
        assert site.why("post:1")["state"] == "building"
        for number in range(1, 51):
            blog.retitle(site, 1, f"Edit {number}")
            site.notify("post/1", wait=False)
        assert cache.get("post:1") == b"Post 1"

    assert site.wait_fresh()["builds"] == builds + 2
    assert cache.get("post:1") == b"Edit 50"


@on_mysql
def test_an_edit_to_a_tag_that_the_running_build_has_yet_to_report_is_not_lost(site, db, cache):
    blog.install(site, """
[view.post]
key = "post:{id}"
query = "SELECT id, category, title FROM posts"
depends = ["post/{id}", "category/{category}"]
find.category = false
format = "raw"
columns = ["title"]
""" + GATE)
    site.start()

    with closed_gate(db):
        db.execute("UPDATE posts SET category = 'new' WHERE id = 1")
        site.notify("post/1", wait=False)
        wait_at_gate(db)
        blog.retitle(site, 1, "Edited")
        site.notify("category/new", wait=False)

    site.wait_fresh()
    assert cache.get("post:1") == b"Edited"


def test_a_sigkill_straight_after_the_acknowledgement_ends_fresh(site, db, cache):
    blog.install(site, blog.POST + blog.CATEGORY)
    site.start()
    db.execute("UPDATE posts SET title = 'Edited', category = 'even' WHERE id = 1")

    # With memcached away, only the state can carry the event past the kill.
    with cache.paused():
        clock = site.notify("post/1", wait=False)["clock"]
        site.kill()
    site.start()

    assert cache.get("post:1") == b"Edited"
    assert (cache.get("category:odd"), cache.get("category:even")) == (b"[3]", b"[1,2]")
    assert site.notify("post/1")["clock"] > clock


@on_mysql
def test_a_sigkill_in_the_middle_of_a_build_ends_fresh(site, db, cache):
    blog.install(site, blog.POST + GATE)
    site.start()

    with closed_gate(db):
        blog.retitle(site, 1, "Edited")
        site.notify("post/1", wait=False)
        wait_at_gate(db)
        site.kill()
    assert cache.get("post:1") == b"Post 1"
    site.start()

    assert cache.get("post:1") == b"Edited"


@on_mysql
def test_a_build_that_outlasts_one_lease_period_is_renewed(site, db, cache):
    blog.install(site, blog.POST + 'with.slow = "SELECT SLEEP(7) AS slept"', posts=1)
    site.start()
    assert site.status()["builds"] == 1
    assert cache.item("post:1") == (b"Post 1", 0, -1)


def test_an_edit_made_while_memcached_is_down_arrives_when_it_is_back(running_blog, cache):
    cache.stop()
    blog.retitle(running_blog, 1, "Edited")
    running_blog.notify("post/1", wait=False)
    wait_until(lambda: running_blog.why("post:1")["error"], "the build to fail")

    cache.start()
    running_blog.wait_fresh()
    assert cache.get("post:1") == b"Edited"
