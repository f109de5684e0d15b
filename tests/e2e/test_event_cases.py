"""Events as they come from real sites: from short processes, in floods, and across a step of the clock."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import median

import zmq

from harness import ROOT, blog, run_php


def asan_options(more):
    """Keeps those of scripts/sanitize, which say where reports go."""
    return {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":" + more}


def test_200_short_php_processes_each_send_one_event(site, db, cache):
    blog.install(site, posts=200)
    site.start()
    clock = site.status()["clock"]
    db.execute("UPDATE posts SET title = 'Edited'")
    script = site.write("send.php", r"<?php require $argv[1]; Books\notify([$argv[2]]);")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: run_php(site, script, ROOT / "examples/books/lib/notify.php", f"post/{n}"),
                      range(1, 201)))

    assert site.status()["clock"] == clock + 200
    assert list(cache.get_many(cache.keys()).values()) == [b"Edited"] * 200


def test_the_later_of_two_edits_is_stored_even_if_the_wall_clock_steps_back(site, cache):
    library, = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    site.env = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(site.write("offset", "+0")),
                "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "FAKETIME_FORCE_MONOTONIC_FIX": "0"}
    # ASan times its releases under a lock, where libfaketime's first call would allocate and deadlock.
    site.env |= asan_options("verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1")
    blog.install(site)
    site.start()

    def edit(title):
        blog.retitle(site, 1, title)
        site.notify("post/1")
        assert cache.item("post:1") == (title.encode(), 0, -1)
        return datetime.fromisoformat(site.why("post:1")["built_at"])

    edit("First")
    before = edit("Second")
    site.write("new-offset", "-1d").replace(site.directory / "offset")
    assert edit("Third") < before - timedelta(hours=23)
    site.restart()
    edit("Fourth")


def test_10000_events_for_one_key_with_no_worker_are_one_job_in_flat_memory(site, cache):
    site.env = asan_options("quarantine_size_mb=0")  # Or freed memory would be held back.
    blog.install(site)
    site.stoker("run", "--once")
    site.start("scheduler", wait=False)
    stale = site.status()["stale"]
    blog.retitle(site, 1, "Edited")

    def kilobytes_after_a_flood():
        with site.client(zmq.DEALER) as client:
            for _ in range(100):
                for _ in range(100):
                    client.send({"op": "notify", "tags": ["post/1"]})
                assert all(client.receive()["ok"] for _ in range(100))
        return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{site.process.pid}/status").read_text())[1])

    # A leak grows with every flood. Buffers, and a sanitizer's own records, grow in a few steps.
    sizes = [kilobytes_after_a_flood() for _ in range(6)]
    assert median(after - before for before, after in pairwise(sizes)) < 500, sizes
    assert site.status()["stale"] == stale + 1

    site.spawn("worker")
    assert site.wait_fresh()["builds"] == 1
    assert cache.get("post:1") == b"Edited"


def test_an_edit_goes_before_the_15000_pages_that_a_footer_touched(site, db, cache):
    db.script("CREATE TABLE footer (text TEXT); INSERT INTO footer VALUES ('old')")
    blog.install(site, """
        [view.post]
        key = "post:{id}"
        query = "SELECT id, title || ', ' || text AS page FROM posts, footer"
        depends = ["post/{id}", "footer"]
        format = "raw"
    """, posts=15_000)
    site.stoker("run", "--once")
    site.start("scheduler", wait=False)

    db.execute("UPDATE footer SET text = 'new'")
    site.notify("footer", wait=False)
    blog.retitle(site, 9000, "Edited")
    site.notify("post/9000", wait=False)
    site.spawn("worker", "--workers", "1")
    site.wait_fresh()

    expected = {f"post:{n}": b"Post %d, new" % n for n in range(1, 15_001)} | {"post:9000": b"Edited, new"}
    assert cache.get_many(expected) == expected
    versions = cache.versions(expected)
    assert "post:9000" in sorted(versions, key=versions.get)[:2]
