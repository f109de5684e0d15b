"""The `events` endpoint: framing, replies, errors and limits."""

import json
import time
from datetime import datetime

import pytest
import zmq

from harness import PATIENCE, blog
from harness.gate import GATE, closed_gate
from harness.marks import on_mysql

MIB = 1 << 20
WAITERS = 10_000


def notify(*tags, **fields):
    return {"op": "notify", "tags": tags, **fields}


def padded(size):
    return b'{"op":"status"}'.ljust(size)


def nested(depth):
    return b'{"op":"status","x":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def code(site, request):
    reply = site.request(request)
    if reply["ok"]:
        return "ok"
    assert reply["error"]["message"]
    return reply["error"]["code"]


def test_each_event_advances_the_clock(running_blog):
    first, second = (running_blog.request(notify("nothing")) for _ in range(2))
    assert first["ok"] is True
    assert first["clock"] < second["clock"] == running_blog.status()["clock"]


@pytest.mark.parametrize("envelope", [[], [b""]], ids=["bare", "delimited"])
def test_a_dealer_is_answered_in_its_own_framing(running_blog, envelope):
    with running_blog.client(zmq.DEALER) as client:
        client.socket.send_multipart([*envelope, b'{"op":"status"}'])
        *frames, body = client.socket.recv_multipart()
    assert frames == envelope
    assert json.loads(body)["entries"] == 3


def test_each_pipelined_request_gets_its_own_reply(running_blog):
    with running_blog.client(zmq.DEALER) as client:
        for number in range(2000):
            client.send(notify(f"post/{number % 3 + 1}", id=number, wait=number % 10 == 0))
        replies = [client.receive() for _ in range(2000)]
    assert sorted(reply["id"] for reply in replies if reply["ok"]) == list(range(2000))


def test_id_is_echoed_in_replies_and_errors(running_blog):
    for sent in (7, "ёж", {"a": [1]}):
        for op in ("status", "unknown"):
            assert running_blog.request({"op": op, "id": sent})["id"] == sent
    assert "id" not in running_blog.status()


def test_version_1_and_unknown_fields_are_accepted(running_blog):
    assert code(running_blog, notify("post/1", v=1, colour="red")) == "ok"


def test_a_malformed_request_is_refused_and_changes_nothing(running_blog):
    clock = running_blog.status()["clock"]
    requests = [
        b"", b"{", b"[]", b"null", b'"status"', b'{"op":"status"} x', b'{"op":"notify","tags":["\xff"]}',
        {}, {"op": 1}, {"op": "explode"}, {"op": "status", "v": 2}, {"op": "status", "v": "1"},
        {"op": "notify"}, {"op": "notify", "tags": "post/1"}, notify(1), notify(None),
        notify(""), notify("/"), notify("post/1", ""), notify("post/1", wait="yes"),
        notify("post/1", wait=True, timeout_ms=-1), notify("post/1", wait=True, timeout_ms="1s"),
        {"op": "why"}, {"op": "why", "key": 1},
        {"op": "rebuild", "views": "post"}, {"op": "rebuild", "keys": [1]},
    ]
    assert [request for request in requests if code(running_blog, request) != "bad_request"] == []
    assert running_blog.status()["clock"] == clock


def test_a_request_of_several_frames_is_refused(running_blog):
    with running_blog.client() as client:
        client.socket.send_multipart([b'{"op":"status"}', b'{"op":"status"}'])
        assert client.receive()["error"]["code"] == "bad_request"


@pytest.mark.parametrize("request_of, limit", [
    pytest.param(padded, 4 * MIB, id="request bytes"),
    pytest.param(lambda n: notify(*(f"other/{i}" for i in range(n))), 50_000, id="tags"),
    pytest.param(lambda n: notify("я" * 500 + "x" * (n - 1000)), 1024, id="tag bytes"),
    pytest.param(lambda n: notify("/".join("x" * n)), 32, id="tag segments"),
    pytest.param(nested, 16, id="JSON depth"),
])
def test_a_limit_is_exact(running_blog, request_of, limit):
    assert code(running_blog, request_of(limit)) == "ok"
    assert code(running_blog, request_of(limit + 1)) == "too_large"


def test_very_deep_json_is_refused(running_blog):
    assert code(running_blog, nested(1_000_000)) == "too_large"


def test_past_16_mib_the_connection_is_dropped(running_blog):
    assert code(running_blog, padded(16 * MIB)) == "too_large"
    with running_blog.client(zmq.DEALER) as client:
        with client.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as disconnections:
            client.send(padded(16 * MIB + 1))
            assert disconnections.poll(PATIENCE * 1000)
            client.socket.disable_monitor()
        assert not client.socket.poll(0)
    assert running_blog.status()["entries"] == 3


def test_an_unknown_view_or_key_is_not_found(running_blog):
    for request in ({"op": "why", "key": "absent"}, {"op": "rebuild", "views": ["absent"]},
                    {"op": "rebuild", "keys": ["absent"]}):
        error = running_blog.request(request)["error"]
        assert error["code"] == "not_found" and "absent" in error["message"]


@on_mysql
def test_after_a_timeout_the_work_goes_on(site, db, cache):
    blog.install(site, blog.POST + GATE)
    site.start()
    blog.retitle(site, 1, "Edited")

    with closed_gate(db):
        assert code(site, notify("post/1", wait=True, timeout_ms=50)) == "timeout"

    site.wait_fresh()
    assert cache.get("post:1") == b"Edited"


@on_mysql
def test_too_many_waiting_requests_are_turned_away(site, db):
    blog.install(site, blog.POST + GATE)
    site.start()

    with closed_gate(db), site.client(zmq.DEALER) as client:
        for _ in range(WAITERS + 1):
            client.send(notify("post/1", wait=True, timeout_ms=120_000))
        assert client.receive()["error"]["code"] == "unavailable"

    site.wait_fresh()
    site.notify("post/1")


def test_status_counts_in_all_and_by_view(site):
    blog.install(site, blog.POST + blog.CATEGORY)
    site.start()
    site.notify("post/1")

    status = site.status()
    counts = ("entries", "stale", "failed", "builds")
    assert status["workers"] == 2
    assert [status[name] for name in counts] == [5, 0, 0, 7]
    assert {view: [of[name] for name in counts] for view, of in status["views"].items()} == {
        "post": [3, 0, 0, 4], "category": [2, 0, 0, 3]}


def test_why_gives_the_tags_and_the_cause_and_time_of_the_last_build(site):
    blog.install(site, blog.CATEGORY)
    site.start()
    before = int(time.time())
    site.notify("post/3")

    why = site.why("category:odd")
    assert (why["view"], why["state"], sorted(why["tags"])) == ("category", "fresh", ["post/1", "post/3"])
    assert why["cause"] == "post/3"
    assert before <= datetime.fromisoformat(why["built_at"]).timestamp() <= time.time()


@pytest.mark.parametrize("fields, expected", [
    ({"views": ["category"]}, ["category:even", "category:odd"]),
    ({"keys": ["post:2"]}, ["post:2"]),
    ({}, ["category:even", "category:odd", "post:1", "post:2", "post:3"]),
], ids=["views", "keys", "all"])
def test_rebuild_writes_what_it_names(site, cache, fields, expected):
    blog.install(site, blog.POST + blog.CATEGORY)
    site.start()
    with cache.watch() as written:
        site.call("rebuild", wait=True, **fields)
    assert written == expected
