"""A state that cannot be trusted is refused and left as it is; one that cannot grow refuses events."""

import resource
import sqlite3
from contextlib import closing

import pytest

from harness import blog, wait_until


def sql(statement):
    def spoil(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as state:
            state.execute(statement)
    return spoil


def rewrite(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


DAMAGE = {
    "empty": rewrite(lambda old: b""),
    "cut in its header": rewrite(lambda old: old[:50]),
    "cut in half": rewrite(lambda old: old[:len(old) // 2]),
    "not a database": rewrite(lambda old: b"text\n" * 2000),
    "a changed byte": rewrite(lambda old: old.replace(b"post/7", b"post/8")),
    "a lost block": sql("DELETE FROM log WHERE number = 2"),
    "another program's": sql("PRAGMA application_id = 7"),
}


def state_files(site):
    return {path.name: path.read_bytes() for path in (site.directory / "stoker-state").iterdir()}


def refusal(site):
    """Expects one, with nothing changed, and follows its advice."""
    before = {name: content for name, content in state_files(site).items() if content}
    with site.cache.watch() as written:
        message = site.stoker("run", "--once", expect=1).stderr
    assert {name: content for name, content in state_files(site).items() if content} == before
    assert written == []
    assert "stoker-state" in message and "move the directory away" in message

    blog.retitle(site, 1, "Edited")
    (site.directory / "stoker-state").rename(site.directory / "old-state")
    site.stoker("run", "--once")
    assert site.cache.get("post:1") == b"Edited"
    return message


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_state_is_refused(site, damage):
    blog.install(site, posts=500)
    site.stoker("run", "--once")
    DAMAGE[damage](site.directory / "stoker-state/state.db")
    assert "is damaged" in refusal(site)


@pytest.mark.parametrize("lose", [DAMAGE["empty"], lambda path: path.unlink()], ids=["emptied", "deleted"])
def test_the_log_of_a_crash_is_kept_when_its_database_is_lost(running_blog, lose):
    running_blog.kill()
    lose(running_blog.directory / "stoker-state/state.db")
    assert state_files(running_blog)["state.db-wal"]
    assert "is damaged" in refusal(running_blog)


def test_a_newer_state_is_refused(site):
    blog.install(site)
    site.stoker("run", "--once")
    sql("PRAGMA user_version = 1000")(site.directory / "stoker-state/state.db")
    assert "from a newer stoker (format 1000" in refusal(site)


def test_a_state_that_cannot_grow_refuses_events_until_there_is_room(running_blog, cache):
    site = running_blog
    limits = resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE)
    # Part of the next commit still fits, as on a disk that fills.
    room = len(state_files(site)["state.db-wal"]) + 100
    resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (room, limits[1]))

    blog.retitle(site, 1, "Edited")
    for wait in (False, True):
        error = site.request({"op": "notify", "tags": ["post/1"], "wait": wait})["error"]
        assert error["code"] == "unavailable" and "state.db" in error["message"]
    assert site.status()["entries"] == 3
    assert cache.get("post:1") == b"Post 1"

    resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, limits)
    wait_until(lambda: site.request({"op": "notify", "tags": ["post/1"], "wait": True})["ok"], "room")
    assert cache.get("post:1") == b"Edited"
    clock = site.status()["clock"]
    site.restart()
    assert site.status()["clock"] >= clock
