"""Fragments are kept by the scheduler, and their includers are rebuilt only when their bytes change."""

import pytest
import zmq

from harness import blog, wait_until
from harness.gate import GATE, closed_gate, wait_at_gate
from harness.marks import on_mysql

LATEST = """
[view.latest]
key = "latest"
fragment = true
query = "SELECT title FROM posts ORDER BY id DESC LIMIT 1"
depends = ["post"]
template = "latest.html"
"""
SIDEBAR = """
[view.sidebar]
key = "sidebar"
fragment = true
query = "SELECT 1 AS one"
include = { latest = "latest" }
template = "sidebar.html"
"""
NOTE = """
[view.note]
key = "note:{id}"
fragment = true
query = "SELECT id, text FROM notes"
depends = ["note/{id}"]
format = "raw"
"""
PAGE = """
[view.page]
key = "page:{id}"
query = "SELECT id, title FROM posts"
depends = ["post/{id}"]
include = { sidebar = "sidebar", note = "note:{id}" }
template = "page.html"
"""
PAGES = ["page:1", "page:2", "page:3"]


def install(site, views=LATEST + SIDEBAR + NOTE + PAGE, posts=3):
    site.write("latest.html", "<b>{{title}}</b>")
    site.write("sidebar.html", "<aside>{{latest}}</aside>")
    site.write("page.html", "{{title}}{{sidebar}}{{#note}}({{.}}){{/note}}")
    site.db.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, text MEDIUMTEXT)")
    site.db.execute("INSERT INTO notes VALUES (2, '<i>{{x}}</i>')")
    blog.install(site, views, posts)


def page(title, latest="Post 3", note=""):
    return f"{title}<aside><b>{latest}</b></aside>" + (note and f"({note})")


def builds(site):
    return {name: view["builds"] for name, view in site.wait_fresh()["views"].items()}


def test_includers_wait_for_their_fragments_and_show_them_unescaped(site, cache):
    install(site)
    site.start()
    assert cache.keys() == PAGES
    assert cache.text("page:1") == page("Post 1")
    assert cache.text("page:2") == page("Post 2", note="<i>{{x}}</i>")
    assert builds(site) == {"latest": 1, "sidebar": 1, "note": 1, "page": 3}
    assert site.why("page:2")["tags"] == ["post/2"]


def test_the_same_bytes_rebuild_no_includer_and_new_ones_rebuild_all(site, cache):
    install(site, posts=300)
    site.start()

    with cache.watch() as written:
        blog.retitle(site, 1, "Edited")
        site.notify("post/1")
    assert written == ["page:1"]
    assert builds(site) == {"latest": 2, "sidebar": 1, "note": 1, "page": 301}

    blog.retitle(site, 300, "R&D")
    site.notify("post/300")
    values = cache.get_many(f"page:{n}" for n in range(1, 301))
    assert sum(b"<b>R&amp;D</b>" in value for value in values.values()) == 300
    assert site.why("page:7")["cause"] == "post/300"


def test_a_nested_fragment_that_stays_the_same_stops_the_change(site, cache):
    install(site)
    site.write("sidebar.html", "{{#latest}}has posts{{/latest}}")
    site.start()
    with cache.watch() as written:
        blog.retitle(site, 3, "Edited")
        site.notify("post/3")
    assert written == ["page:3"]
    assert builds(site)["sidebar"] == 2


@pytest.mark.parametrize("setting", ["", 'empty = "no"\n'])
def test_a_fragment_comes_and_goes_and_is_empty_while_it_does_not_exist(site, db, cache, setting):
    install(site, LATEST + SIDEBAR + NOTE + setting + PAGE)
    site.start()
    with cache.watch() as written:
        db.execute("UPDATE notes SET id = 1, text = 'moved'")
        site.notify("note/1", "note/2", "note/3")
    assert written == ["page:1", "page:2"]
    assert [cache.text(key) for key in written] == [page("Post 1", note="moved"), page("Post 2")]


@on_mysql
def test_a_wait_lasts_until_the_last_includer_is_stored(site, db, cache):
    install(site, LATEST + SIDEBAR + NOTE + PAGE.replace('["post/{id}"]', "[]") + GATE)
    site.start()
    with site.client(zmq.DEALER) as client:
        with closed_gate(db):
            blog.retitle(site, 3, "Edited")
            client.send({"op": "notify", "tags": ["post/3"], "wait": True, "timeout_ms": 120_000})
            wait_at_gate(db)
            # Replies come in order, so the event's would be first if it had not waited.
            client.send({"op": "why", "key": "sidebar"})
            assert client.receive()["state"] == "fresh"
        assert client.receive()["ok"]
    assert cache.text("page:1") == page("Post 1", "Edited")


@on_mysql
def test_a_crash_between_a_fragment_and_its_includers_ends_fresh(site, db, cache):
    install(site, LATEST + SIDEBAR + NOTE + PAGE.replace('["post/{id}"]', "[]") + GATE)
    site.start()
    with closed_gate(db):
        blog.retitle(site, 3, "Edited")
        site.notify("post/3", wait=False)
        wait_at_gate(db)
        site.kill()
    assert cache.text("page:1") == page("Post 1")
    site.start()
    assert cache.text("page:1") == page("Post 1", "Edited")
    assert builds(site) == {"latest": 0, "sidebar": 0, "note": 0, "page": 3}


@on_mysql
def test_a_fragment_that_changes_while_its_includer_is_built_is_not_lost(site, db, cache):
    install(site, LATEST + SIDEBAR + NOTE + PAGE + GATE)
    site.start()
    with closed_gate(db):
        db.execute("INSERT INTO posts VALUES (0, 'even', 'New')")
        site.notify("post/0", wait=False)
        wait_at_gate(db)
        db.execute("INSERT INTO notes VALUES (0, 'late')")
        site.notify("note/0", wait=False)
        wait_until(lambda: site.why("note:0")["built_at"], "the fragment")
    site.wait_fresh()
    assert cache.text("page:0") == page("New", note="late")


@on_mysql
def test_a_new_includer_waits_for_the_look_up_that_finds_its_fragment(site, db, cache):
    note = NOTE.replace("id, text FROM notes", "id, id AS post, text FROM notes")
    note = note.replace("note/{id}", "post/{post}") + """columns = ["text"]
timeout = "5m"
find.post = "SELECT :post AS id, GET_LOCK(DATABASE(), 120) + RELEASE_LOCK(DATABASE()) AS passed"
"""
    install(site, LATEST + SIDEBAR + note + PAGE)
    site.start()
    with closed_gate(db):
        db.execute("INSERT INTO posts VALUES (0, 'even', 'New')")
        db.execute("INSERT INTO notes VALUES (0, 'with it')")
        site.notify("post/0", wait=False)
        wait_at_gate(db)
        # This was queued later, so the new page has had its turn.
        site.call("rebuild", keys=["page:1"], wait=True)
        assert cache.text("page:0") is None
    assert builds(site)["page"] == 5
    assert cache.text("page:0") == page("New", note="with it")


def test_a_restart_keeps_the_bytes_and_a_removed_fragment_view_leaves_nothing(site, cache):
    install(site)
    site.start()
    with cache.watch() as written:
        site.restart()
        site.call("rebuild", views=["latest", "sidebar", "note"], wait=True)
    assert written == []
    blog.retitle(site, 1, "Edited")
    site.notify("post/1")
    assert cache.text("page:1") == page("Edited")

    site.stop()
    site.configure(blog.POST)
    site.start()
    assert site.status()["entries"] == 3
    assert cache.keys() == ["post:1", "post:2", "post:3"]


def test_a_fragment_over_the_limit_fails_and_its_includers_keep_the_last_good_one(site, db, cache):
    install(site)
    site.start()
    db.execute("UPDATE notes SET text = ?", "x" * (2**20 + 1))
    error = site.request({"op": "notify", "tags": ["note/2"], "wait": True})["error"]
    assert "1048577 bytes, over a fragment's limit of 1048576" in error["message"]
    blog.retitle(site, 2, "Edited")
    site.notify("post/2")
    assert cache.text("page:2") == page("Edited", note="<i>{{x}}</i>")
    assert 'fragment "note:2"' in site.stoker("render", "page:2", expect=1).stderr


def test_an_includer_fails_until_its_fragment_has_been_built(site, db, cache):
    install(site, LATEST + SIDEBAR + NOTE + 'filters = { text = "json" }\n' + PAGE)
    site.start(wait=False)
    wait_until(lambda: site.status()["failed"] == 2, "both to fail")
    assert "a fragment that has never been built" in site.why("page:2")["error"]
    db.execute("UPDATE notes SET text = '7'")
    site.notify("note/2")
    assert cache.text("page:2") == page("Post 2", note="7")


def test_large_fragments_fit_their_messages_or_fail_by_name(site, db, cache):
    def includer(name, count):
        names = ", ".join(f'n{n} = "note:{n}"' for n in range(10, 10 + count))
        return (f'[view.{name}]\nkey = "{name}"\nquery = "SELECT 1 AS one"\ntemplate = "many.txt"\n'
                f"include = {{ {names} }}\n")

    site.write("many.txt", "{{#n17}}shown{{/n17}}")
    install(site, NOTE + includer("eight", 8) + includer("twenty", 20))
    db.insert("notes", ((n, "x" * 2**20) for n in range(10, 50)))
    site.start(wait=False)
    wait_until(lambda: (s := site.status())["stale"] == s["failed"] == 1, "all but one to be built")
    assert cache.text("eight") == "shown"
    assert "its fragments take 20971520 bytes, over the limit of 8388608" in site.why("twenty")["error"]


def test_every_page_of_an_entry_shows_the_fragment(site, cache):
    site.write("list.xml", "{{page}}{{latest}}")
    install(site, LATEST + """
[view.list]
key = "list:{page}"
query = "SELECT id FROM posts ORDER BY id"
per_page = 2
include = { latest = "latest" }
template = "list.xml"
""")
    site.start()
    blog.retitle(site, 3, "Edited")
    site.notify("post/3")
    assert [cache.text(key) for key in cache.keys()] == ["1<b>Edited</b>", "2<b>Edited</b>"]


def test_the_audit_repairs_a_fragment_and_nothing_else(site, db, cache):
    site.scheduler["audit"] = "100ms"
    install(site)
    site.start()
    db.execute("UPDATE notes SET text = 'Unannounced'")
    wait_until(lambda: cache.text("page:2") == page("Post 2", note="Unannounced"), "the repair")
    assert site.status()["mismatches"] == 1


def test_render_and_check_need_no_scheduler(site):
    install(site)
    assert site.stoker("check").stdout.count(": ok") == 6
    assert site.stoker("render", "page:2").stdout == page("Post 2", note="<i>{{x}}</i>")
    assert site.stoker("render", "sidebar").stdout == page("")
    site.stoker("render", "note:1", expect=1)
    assert "is a fragment's" in site.stoker("get", "sidebar", expect=1).stderr


def test_verify_repairs_includers_through_their_fragments(site, db, cache):
    install(site)
    site.start()
    assert site.stoker("verify").stdout == ""
    blog.retitle(site, 3, "Unannounced")
    db.execute("DELETE FROM notes")
    assert site.stoker("verify", "--repair").stdout.splitlines() == [f"wrong\tpage\t{key}" for key in PAGES]
    assert cache.text("page:2") == page("Post 2", "Unannounced")
