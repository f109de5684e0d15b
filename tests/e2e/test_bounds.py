"""Bounds, just past each. The core's are lowered in tests/unit/core; a request's are with the protocol."""

import pytest
import zmq

from harness import PATIENCE, blog, wait_until

TEMPLATED = blog.POST.replace('format = "raw"', 'template = "post.txt"')


def test_a_worker_serves_more_views_than_it_keeps_recipes_for(site, cache):
    site.scheduler["audit"] = False
    view = 'query = "SELECT title FROM posts"\ndepends = ["post"]\nformat = "raw"\n'
    blog.install(site, "".join(f'[view.v{n}]\nkey = "v{n}"\n{view}' for n in range(257)), posts=1)
    site.start("run", "--workers", "1")
    blog.retitle(site, 1, "Edited")
    site.notify("post/1")
    assert list(cache.get_many(cache.keys()).values()) == [b"Edited"] * 257


def test_an_entry_whose_tags_outgrow_a_report_fails_alone(site, db, cache):
    blog.install(site, blog.CATEGORY.replace("id FROM", "id, title FROM").replace(
        '"post/{id}"]', '"post/{id}", "title/{title}"]\ncolumns = ["id"]'))
    db.insert("posts", ((n, "huge", f"{n:x>1000}") for n in range(4, 17_000)))

    log = site.stoker("run", "--once", expect=1).stderr

    assert any("category:huge" in line and "tags" in line for line in log.splitlines()), log
    assert cache.keys() == ["category:even", "category:odd"]


def test_past_20000_a_dry_run_is_cut_and_entries_come_in_parts(site, cache):
    blog.install(site, posts=20_001)
    site.start()

    reply = site.call("notify", tags=["post"], dry_run=True)
    assert (len(reply["touched"]), reply["cut"]) == (20_000, True)

    first = site.call("entries", view="post")
    rest = site.call("entries", view="post", **{"from": first["next"]})
    assert (len(first["entries"]), len(rest["entries"])) == (20_000, 1)


@pytest.mark.parametrize("template, limit", [
    (lambda n: "{{title}}" * (100_000 + n), "100000"),
    (lambda n: "{{#title}}" * (100 + n) + "x" + "{{/title}}" * (100 + n), "over 100 deep"),
], ids=["pieces", "depth"])
def test_a_template_that_is_too_large_is_refused(site, template, limit):
    site.write("post.txt", template(0))
    blog.install(site, TEMPLATED, posts=1)
    site.stoker("check")
    site.write("post.txt", template(1))
    result = site.stoker("check", expect=None)
    assert result.returncode != 0 and limit in result.stdout + result.stderr


def test_a_value_over_256_mib_fails_alone(site, db, cache):
    site.write("post.txt", "{{title}}" * 257)
    blog.install(site, TEMPLATED)
    blog.retitle(site, 2, "x" * 2**20)

    assert "over 256 MiB" in site.stoker("run", "--once", expect=1).stderr
    assert cache.keys() == ["post:1", "post:3"]


def test_a_client_that_reads_no_replies_loses_those_past_200000(site):
    # A Unix socket buffers few of them.
    site.events = site.scheduler["events"] = f"ipc://{site.directory}/events"
    blog.install(site)
    site.process = site.spawn("run")
    clock = site.wait_fresh()["clock"]

    with zmq.Context.instance().socket(zmq.DEALER) as deaf:
        deaf.linger, deaf.sndhwm, deaf.rcvhwm = 0, 0, 1
        deaf.rcvtimeo = int(PATIENCE * 1000)
        deaf.connect(site.events)
        for served in range(clock, clock + 21):
            for _ in range(9_999):
                deaf.send_multipart([b"two", b"frames"])  # The quickest to answer.
            deaf.send(b'{"op":"notify","tags":["nothing"]}')
            wait_until(lambda: site.status()["clock"] > served, "the requests to be served")

        for _ in range(200_000):
            deaf.recv()
        deaf.send(b'{"op":"status"}')
        more = 0
        while b"views" not in deaf.recv():
            more += 1
    assert more < 10_000
