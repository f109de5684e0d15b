"""What only the clients' HTTP transport has: a token, and a proxy on the way. The other tests run it too."""

import subprocess

from harness import PATIENCE, Nginx, blog, free_port
from harness.relay import Relay


def send(app, address, **settings):
    client = {"address": address, "timeout": PATIENCE, "wait_timeout": PATIENCE} | settings
    return app.attempt("changed", client=client, tags=["post/1"], wait=True)


def test_a_token_lets_an_app_in_and_a_stranger_is_told(app, site, cache):
    site.scheduler["token_file"] = str(site.write("token", "s3cret\n"))
    blog.install(site)
    site.start()
    blog.retitle(site, 1, "Edited")
    for settings in [{}, {"token": "guess"}]:
        outcome = send(app, site.http, **settings)
        assert (outcome["error"], outcome["kept"]) == ("bad_request", False) and "token" in outcome["message"]
    assert send(app, site.http, token="s3cret\n")["error"] == "argument"
    assert send(app, site.events, token="s3cret")["error"] == "argument"
    assert cache.get("post:1") == b"Post 1"
    assert send(app, site.http, token="s3cret") == {"value": None}
    assert cache.get("post:1") == b"Edited"


def test_a_hang_up_is_tried_again_but_not_for_ever(app, running_blog, cache):
    hang_ups = iter(range(4))

    def hang_up(_):
        if next(hang_ups, None) is not None:
            raise ConnectionError

    blog.retitle(running_blog, 1, "Edited")
    with Relay(running_blog.http_port) as relay:
        relay.before_sending = hang_up
        assert send(app, f"http://{relay.address}")["error"] == "unreachable"
        assert send(app, f"http://{relay.address}") == {"value": None}
    assert cache.get("post:1") == b"Edited"


def test_a_trusted_tls_proxy_works_under_a_prefix(app, running_blog, cache, directory, monkeypatch):
    certificate, key, port = directory / "certificate.pem", directory / "key.pem", free_port()
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-nodes", "-subj", "/CN=proxy", "-addext", "subjectAltName=IP:127.0.0.1",
                    "-out", certificate, "-keyout", key], check=True, capture_output=True)
    blog.retitle(running_blog, 1, "Edited")
    with Nginx(directory, f"""
            listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
            location /stoker/ {{ proxy_pass {running_blog.http}/; }}
            location / {{ return 200 "some other site"; }}"""):
        outcome = send(app, f"https://127.0.0.1:{port}/stoker")
        assert outcome["error"] == "unreachable" and "certificate verify failed" in outcome["message"]
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert send(app, f"https://127.0.0.1:{port}")["error"] == "unreachable"
        assert cache.get("post:1") == b"Post 1"
        assert send(app, f"https://127.0.0.1:{port}/stoker") == {"value": None}
    assert cache.get("post:1") == b"Edited"
