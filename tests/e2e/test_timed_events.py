"""Events that wait for their time."""

import json
import math
import time
from datetime import datetime, timedelta, timezone

import pytest

from harness import blog, outbox, wait_until

VIEWS = """
[view.post]
key = "post:{id}"
query = "SELECT id, title FROM shown"
depends = ["post/{id}"]
format = "raw"

[view.list]
key = "list:{category}"
query = "SELECT category, id FROM shown"
order = "id"
depends = ["post/{id}"]
format = "json"
shape = "list"

[view.feed]
key = "feed"
query = "SELECT title FROM shown ORDER BY id"
depends = ["post"]
format = "json"
shape = "list"
"""
WATCH = '[outbox]\nwatch.posts = { tags = ["post/{id}"], at = ["due", "expires"] }\n'
KEYS = ["post:2", "list:news", "feed"]
HIDDEN = [None, "[1]", '["Old"]']
SHOWN = ["Timed", "[1,2]", '["Old","Timed"]']
FAR = 4_000_000_000


def by_op(site, due, expires):
    site.call("notify", tags=["post/2"], at=due)
    zoned = datetime.fromtimestamp(expires, timezone(timedelta(hours=2)))
    site.stoker("notify", "post/2", "--at", zoned.isoformat())


def by_outbox(site, due, expires):
    outbox.wait_drained(site)


def publish_and_expire(site, cache, send, step):
    """Returns whether the machine kept up, so that each of the three states could be seen in its time."""
    due = math.ceil(time.time()) + step
    expires = due + step
    site.db.execute("INSERT INTO posts VALUES (2, 'news', 'Timed', ?, ?)", due, expires)
    send(site, due, expires)
    site.restart()
    kept_up = time.time() < due

    def shows(state, not_before):
        values = [cache.text(key) for key in KEYS]
        if time.time() < not_before:
            assert values == (HIDDEN if state is SHOWN else SHOWN)
        return values == state

    wait_until(lambda: shows(SHOWN, due) or time.time() >= expires, "the post to appear")
    if kept_up := kept_up and time.time() < expires:
        site.restart(wait=False)
        wait_until(lambda: shows(HIDDEN, expires), "the post to expire")
    wait_until(lambda: site.status()["timed"] == 0, "both events to be fired")
    return kept_up


@pytest.mark.parametrize("db, send", [("sqlite", by_op), ("mysql", by_outbox)], indirect=["db"])
def test_a_post_appears_and_expires_at_its_times_across_restarts(site, cache, send):
    now = "unixepoch()" if site.db.type == "sqlite" else "UNIX_TIMESTAMP()"
    site.db.script(f"""
        CREATE TABLE posts (id INTEGER PRIMARY KEY, category VARCHAR(9), title TEXT,
                            due BIGINT, expires BIGINT);
        INSERT INTO posts VALUES (1, 'news', 'Old', 0, {FAR});
        CREATE VIEW shown AS SELECT * FROM posts WHERE due <= {now} AND {now} < expires""")
    site.scheduler["audit"] = False
    site.configure(VIEWS + (WATCH if send is by_outbox else ""))
    if send is by_outbox:
        outbox.install(site)
    site.start()
    for step in (3, 10, 30):
        if publish_and_expire(site, cache, send, step):
            return
        site.db.execute("DELETE FROM posts WHERE id = 2")
        site.notify("post/2")
    pytest.fail("the post was never shown between its times")


def test_an_event_whose_time_came_after_a_crash_is_fired_once(running_blog, cache):
    site = running_blog
    blog.retitle(site, 1, "Due")
    blog.retitle(site, 2, "Not yet")
    site.stoker("notify", "post/2", "--at", str(FAR), "--wait")
    due = time.time() + 1
    clock = site.call("notify", tags=["post/1"], at=due)["clock"]
    site.kill()
    wait_until(lambda: time.time() > due + 0.001, "its time")
    site.start()
    assert [cache.text("post:1"), cache.text("post:2")] == ["Due", "Post 2"]
    site.restart()
    status = site.status()
    assert (status["clock"], status["timed"], status["builds"]) == (clock + 1, 1, 0)
    assert "timed: 1 tags" in site.stoker("status").stdout


def test_a_past_time_means_now(running_blog, cache):
    blog.retitle(running_blog, 1, "Edited")
    running_blog.stoker("notify", "post/1", "--at", "2001-01-01", "--wait")
    assert cache.text("post:1") == "Edited"


def test_what_is_no_time_is_refused(running_blog):
    for at in ("soon", "", "2027-02-30", True, [1], 1e300):
        error = running_blog.request({"op": "notify", "tags": ["post/1"], "at": at})["error"]
        assert error["code"] == "bad_request" and '"at"' in error["message"]
    for at in ("soon", ""):
        assert "--at" in running_blog.stoker("notify", "post/1", "--at", at, expect=2).stderr
    assert json.loads(running_blog.stoker("status", "--json").stdout)["clock"] == 0


def test_past_the_limit_an_event_is_refused_and_outbox_rows_wait_without_holding_up_others(site, cache):
    blog.install(site, blog.POST + "[outbox]\n")
    outbox.install(site)
    site.start()
    tags = [str(n) for n in range(50_000)]
    for part in range(20):
        site.call("notify", tags=tags, at=FAR + part)
    assert site.request({"op": "notify", "tags": ["one more"], "at": FAR})["error"]["code"] == "too_large"

    blog.retitle(site, 1, "Behind them")
    # More than one part of them.
    later = [(None, f"later/{n}", FAR) for n in range(2001)]
    site.db.insert("stoker_outbox", [*later, (None, "post/1", None)])
    wait_until(lambda: cache.text("post:1") == "Behind them", "the edit")
    wait_until(lambda: site.status()["outbox"]["rows"] == 1, "its row to go")
    assert site.db.execute("SELECT COUNT(*) FROM stoker_outbox") == [(2001,)]
    assert "kept for later" in site.status()["outbox"]["error"]

    site.db.execute("UPDATE stoker_outbox SET at = 1")
    outbox.wait_drained(site)
    wait_until(lambda: site.status()["outbox"]["error"] is None, "the error to go")
