"""`refresh` and `throttle`: the most and the least time between builds."""

import time

from harness import blog, wait_until


def test_refresh_finds_changed_new_and_deleted_rows_with_no_event(site, cache):
    blog.install(site, blog.POST + 'refresh = "500ms"\n')
    site.start(wait=False)
    wait_until(lambda: len(cache.keys()) == 3, "the first builds")
    site.db.script("UPDATE posts SET title = 'Edited' WHERE id = 1; DELETE FROM posts WHERE id = 2;"
                   "INSERT INTO posts VALUES (4, 'even', 'New')")
    expected = {"post:1": b"Edited", "post:3": b"Post 3", "post:4": b"New"}
    wait_until(lambda: cache.get_many(cache.keys()) == expected, "the refresh")
    assert site.why("post:1")["cause"] == "refresh"


def test_throttle_holds_a_burst_back_and_keeps_its_last_edit(site, cache):
    blog.install(site, blog.POST + 'throttle = "1s"\n', posts=1)
    started = time.monotonic()
    site.start()
    for n in range(30):
        blog.retitle(site, 1, f"Edit {n}")
        site.notify("post/1", wait=n % 10 == 9)
    assert cache.text("post:1") == "Edit 29"
    # A slow machine only makes the bound looser.
    assert 4 <= site.status()["builds"] <= 1 + (time.monotonic() - started)


def test_a_throttled_entry_stays_stale_across_a_restart(site, cache):
    blog.install(site, blog.POST + 'throttle = "1h"\n', posts=1)
    site.start()
    blog.retitle(site, 1, "Edited")
    site.notify("post/1", wait=False)
    assert site.why("post:1")["state"] == "stale"
    site.stop()
    assert cache.text("post:1") == "Post 1"
    site.configure(blog.POST)
    site.start()
    assert cache.text("post:1") == "Edited"
