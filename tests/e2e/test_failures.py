"""A failing entry keeps its last value, harms no other, is shown, and is retried."""

import re

import pytest

from harness import blog, wait_until
from harness.marks import on_mysql

# SQLite's json() fails on a title that is not JSON, and with it the whole batch's statement.
FRAGILE = blog.POST.replace("id, title", "id, json(title) AS title")


def start_fragile(site):
    blog.install(site, FRAGILE, posts=300)
    site.db.execute("UPDATE posts SET title = id")
    site.start()


def test_one_bad_entry_does_not_fail_its_batch(site, db, cache):
    start_fragile(site)
    db.execute("UPDATE posts SET title = -id")
    blog.retitle(site, 150, "{broken")

    site.notify("post", wait=False)
    wait_until(lambda: (s := site.status())["stale"] == s["failed"] == 1, "all but one to be built")

    expected = {f"post:{n}": b"%d" % -n for n in range(1, 301)} | {"post:150": b"150"}
    assert cache.get_many(cache.keys()) == expected
    assert site.status()["views"]["post"]["failed"] == 1


def test_a_failing_entry_is_explained_and_retried_without_an_event(site, cache):
    start_fragile(site)
    blog.retitle(site, 1, "{broken")

    error = site.request({"op": "notify", "tags": ["post/1"], "wait": True})["error"]
    assert error["code"] == "build_failed"
    assert "post:1" in error["message"] and "malformed JSON" in error["message"]
    why = wait_until(lambda: (w := site.why("post:1"))["state"] == "failed" and w, "`why` to say so")
    assert "malformed JSON" in why["error"]
    assert "malformed JSON" in site.stoker("notify", "post/1", "--wait", expect=1).stderr
    assert cache.get("post:1") == b"1"

    blog.retitle(site, 1, "true")
    assert site.wait_fresh()["failed"] == 0
    assert cache.get("post:1") == b"true"
    assert not site.why("post:1").get("error")


def test_a_value_too_large_for_memcached_fails_alone_and_its_old_value_goes(running_blog, cache):
    blog.retitle(running_blog, 1, "x" * 2_000_000)
    blog.retitle(running_blog, 2, "Edited")

    error = running_blog.request({"op": "notify", "tags": ["post/1", "post/2"], "wait": True})["error"]

    assert error["code"] == "build_failed"
    assert "post:1" in error["message"] and "2000000" in error["message"].replace(",", "")
    wait_until(lambda: running_blog.status()["stale"] == 1, "the other entry")
    assert cache.get_many(cache.keys()) == {"post:2": b"Edited", "post:3": b"Post 3"}


def test_a_key_cannot_smuggle_a_command_to_memcached(site, db, cache):
    blog.install(site, blog.CATEGORY)
    db.insert("posts", [(4, "x 0 0 0\r\n\r\nflush_all\r\nget y", "Post 4")])

    site.stoker("run", "--once", expect=1)

    assert cache.keys() == ["category:even", "category:odd"]
    assert cache.stats()["cmd_flush"] == 0


def test_two_views_with_one_key_are_an_error_that_names_both(site, cache):
    blog.install(site, blog.POST + """
[view.special]
key = "post:2"
query = "SELECT 'Special' AS title"
depends = ["special"]
format = "raw"
""")
    log = site.stoker("run", "--once", expect=1).stderr

    assert any("post:2" in line and "special" in line and line.count("post") > line.count("post:2")
               for line in log.splitlines()), log
    assert (cache.get("post:1"), cache.get("post:3")) == (b"Post 1", b"Post 3")


def test_two_entries_of_a_view_with_one_key_are_an_error_that_names_both(site, db, cache):
    db.script("""CREATE TABLE pairs (a INTEGER, b INTEGER, text TEXT);
                 INSERT INTO pairs VALUES (71, 8023, 'first'), (7108, 23, 'second'), (4, 5, 'fine')""")
    site.configure("""
        [view.pair]
        key = "p{a}0{b}"
        query = "SELECT a, b, text FROM pairs"
        depends = ["pair/{a}/{b}"]
        format = "raw"
    """)

    log = site.stoker("run", "--once", expect=1).stderr

    assert any("p7108023" in line and {"71", "8023", "7108", "23"} <= set(re.findall(r"\d+", line))
               for line in log.splitlines()), log
    assert cache.get("p405") == b"fine"


@on_mysql
def test_the_scheduler_starts_while_its_source_is_down_and_keeps_trying(site, mysql_server, cache):
    blog.install(site)
    mysql_server.stop()
    try:
        site.start(wait=False)
        wait_until(lambda: "post" in site.log() and str(mysql_server.port) in site.log(), "the failure")
        assert site.status()["stale"] > 0
    finally:
        mysql_server.start()

    site.wait_fresh()
    assert cache.keys() == ["post:1", "post:2", "post:3"]


@pytest.mark.parametrize("setting, breaking", [
    ('filters = { title = "json" }', "not JSON"),
    ('with.parsed = "SELECT json(:title) AS parsed"', "not JSON"),
    ("", "x" * 2**21),
], ids=["render", "with", "store"])
def test_deleting_the_new_row_that_broke_an_entry_touches_it(site, db, cache, setting, breaking):
    blog.install(site, """
[view.category]
key = "category:{category}"
query = "SELECT category, id, title FROM posts"
order = "id DESC"
depends = ["post/{id}"]
format = "raw"
columns = ["title"]
""" + setting, posts=1)
    blog.retitle(site, 1, "1")
    site.start()
    db.execute("INSERT INTO posts VALUES (3, 'odd', ?)", breaking)
    assert site.request({"op": "notify", "tags": ["post/3"], "wait": True})["error"]["code"] == "build_failed"
    assert sorted(site.why("category:odd")["tags"]) == ["post/1", "post/3"]

    db.execute("DELETE FROM posts WHERE id = 3")
    site.notify("post/3")
    assert (site.why("category:odd")["state"], cache.text("category:odd")) == ("fresh", "1")
