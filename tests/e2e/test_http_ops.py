"""POST /v1/OP."""

import http.client
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import blog, wait_until

JSON = {"Content-Type": "application/json"}


def post(site, op, body, headers=JSON, method="POST"):
    connection = http.client.HTTPConnection("127.0.0.1", site.http_port, timeout=120)
    connection.request(method, f"/v1/{op}", json.dumps(body) if isinstance(body, dict) else body, headers)
    response = connection.getresponse()
    return response.status, json.load(response)


def test_an_event_over_http_rebuilds_its_entry(running_blog, cache):
    blog.retitle(running_blog, 2, "Edited")
    headers = {"Content-Type": "Application/JSON; charset=utf-8", "Host": "localhost"}
    reply = post(running_blog, "notify", {"tags": ["post/2"], "wait": True, "id": 7}, headers)
    assert reply == (200, {"ok": True, "clock": 1, "id": 7})
    assert cache.text("post:2") == "Edited"
    assert post(running_blog, "status", None) == (200, running_blog.status())
    assert post(running_blog, "why", {"op": "why", "key": "post:2"})[1]["cause"] == "post/2"


def test_each_error_has_its_status(running_blog):
    site = running_blog
    chunks = iter([b" " * 2**20] * 5)
    for op, body, expected in [
        ("notify", {"tags": [""]}, (400, "bad_request")),
        ("notify", "{", (400, "bad_request")),
        ("notify", {"op": "rebuild"}, (400, "bad_request")),
        ("nope", {}, (400, "bad_request")),
        ("why", {"key": "nope"}, (404, "not_found")),
        ("notify", " " * (4 * 2**20 + 1), (413, "too_large")),
        ("notify", chunks, (413, "too_large")),
    ]:
        status, reply = post(site, op, body)
        assert (status, reply["error"]["code"]) == expected
    assert site.status()["clock"] == 0
    site.db.execute("DROP TABLE posts")
    assert post(site, "notify", {"tags": ["post/1"], "wait": True})[0] == 502


def test_what_a_web_page_could_send_is_refused(running_blog):
    event = {"tags": ["post/1"]}
    for headers, method, expected in [
        ({"Content-Type": "text/plain"}, "POST", 415),
        ({"Content-Type": "text/plain; application/json"}, "POST", 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, "POST", 415),
        ({}, "POST", 415),
        (JSON | {"Host": "rebound.example:7559"}, "POST", 403),
        (JSON | {"Host": "localhost.example"}, "POST", 403),
    ]:
        assert post(running_blog, "notify", event, headers, method)[0] == expected
    for method in ("GET", "OPTIONS"):
        assert post(running_blog, "rebuild", None, {}, method)[0] == 405
    assert running_blog.status()["clock"] == 0


def test_a_refused_body_is_not_read_as_a_request(running_blog):
    inner = b"POST /v1/rebuild HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n\r\n"
    with socket.create_connection(("127.0.0.1", running_blog.http_port)) as connection:
        connection.sendall(b"POST /x HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
                           % (len(inner), inner))
        assert connection.makefile("rb").read().count(b"HTTP/1.1 ") == 1
    assert running_blog.status()["clock"] == 0


def test_a_token_is_needed_once_it_is_set(site):
    site.scheduler["token_file"] = str(site.write("token", "\ufeffs3cret\r\n"))
    blog.install(site)
    site.start()
    for wrong in ({}, {"Authorization": "Bearer s3cre"}, {"Authorization": "Bearer s3creT"}):
        assert post(site, "status", {}, JSON | wrong)[0] == 401
    assert post(site, "status", {}, JSON | {"Authorization": "Bearer s3cret", "Host": "stoker"})[0] == 200
    (site.directory / "token").unlink()
    site.stoker("status")
    assert "s3cret" not in site.log()


@pytest.mark.parametrize("address, words", [("0.0.0.0:1", "token_file"), ("7559", "HOST:PORT")])
def test_a_bad_listener_is_refused(site, address, words):
    site.scheduler["http"] = address
    blog.install(site)
    assert words in site.stoker("check", expect=2).stderr


def test_a_port_in_use_is_named(site):
    blog.install(site)
    with socket.create_server(("127.0.0.1", site.http_port), reuse_port=True):
        assert "set another `http`" in site.stoker("run", expect=1).stderr


def test_waiting_requests_are_bounded_and_answered_at_a_stop(site):
    blog.install(site)
    site.start("scheduler", wait=False)
    site.status()
    event = {"tags": ["post/1"], "wait": True, "timeout_ms": 120_000}
    assert post(site, "notify", event | {"timeout_ms": 0})[0] == 504
    with ThreadPoolExecutor(112) as pool:
        waiting = [pool.submit(post, site, "notify", event) for _ in range(112)]
        wait_until(lambda: post(site, "status", {})[1]["clock"] == 113, "all to wait")
        assert post(site, "notify", event)[0] == 503
        assert post(site, "notify", {"tags": ["post/1"]})[0] == 200
        site.stop()
        assert {each.result()[0] for each in waiting} == {503}
