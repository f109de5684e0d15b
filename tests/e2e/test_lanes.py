"""Edits go before bulk work, and priorities order a lane."""

from harness import blog, wait_until
from harness.gate import GATE, closed_gate, wait_at_gate
from harness.marks import on_mysql


@on_mysql
def test_an_edit_overtakes_a_large_rebuild(site, db, cache):
    db.script("CREATE TABLE pace (seconds DOUBLE); INSERT INTO pace VALUES (0)")
    blog.install(site, blog.POST + 'with.pause = "SELECT SLEEP(seconds) AS slept FROM pace"', posts=5000)
    site.start("run", "--workers", "1")
    builds = site.status()["builds"]

    db.execute("UPDATE pace SET seconds = 0.003")
    db.execute("UPDATE posts SET title = 'Rebuilt'")
    site.call("rebuild")
    wait_until(lambda: site.status()["builds"] > builds, "the rebuild to begin")
    blog.retitle(site, 4999, "Edited")
    site.notify("post/4999")

    assert cache.get("post:4999") == b"Edited"
    assert site.status()["stale"] > 2500

    db.execute("UPDATE pace SET seconds = 0")
    site.wait_fresh()
    assert list(cache.get_many(cache.keys()).values()).count(b"Rebuilt") == 4999


@on_mysql
def test_a_higher_priority_goes_first(site, db, cache):
    def view(name, priority):
        return f"""
[view.{name}]
key = "{name}"
query = "SELECT COUNT(*) AS posts FROM posts"
depends = ["{name}"]
format = "raw"
priority = {priority}
"""

    blog.install(site, view("low", -1) + view("high", 5) + view("usual", 0) + blog.POST + GATE)
    site.start("run", "--workers", "1")

    with closed_gate(db):
        site.notify("post/1", wait=False)  # Keeps the only worker busy.
        wait_at_gate(db)
        for name in ("low", "usual", "high"):
            site.notify(name, wait=False)
    site.wait_fresh()

    versions = cache.versions(["low", "usual", "high"])
    assert sorted(versions, key=versions.get) == ["high", "usual", "low"]
