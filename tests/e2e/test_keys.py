"""CURVE on the scheduler's endpoints."""

import json
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import zmq

from harness import PATIENCE, ROOT, blog, run_php, wait_until
from harness.process import UNSHARE, tethered

PHP_APP = """
[, $server, $public, $file] = $argv;
$socket = new ZMQSocket(new ZMQContext(), ZMQ::SOCKET_REQ);
$socket->setSockOpt(ZMQ::SOCKOPT_CURVE_SERVERKEY, substr($server, 1));
$socket->setSockOpt(ZMQ::SOCKOPT_CURVE_PUBLICKEY, substr($public, 1));
$socket->setSockOpt(ZMQ::SOCKOPT_CURVE_SECRETKEY, trim(file_get_contents($file)));
$socket->connect(getenv('STOKER_EVENTS'));
echo $socket->send('{"op":"notify","tags":["post/1"],"wait":true}')->recv();
"""


def keygen(site, name):
    return site.stoker("keygen", f"{name}.key").stdout.strip()


def secret(site, name):
    return (site.directory / f"{name}.key").read_text().strip()


def client_file(site, name, **keys):
    settings = {"events": site.events, "workers": site.scheduler["workers"], **keys}
    site.write(name, "[scheduler]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))
    return name


@pytest.fixture
def keys(site):
    """The public keys. The site is configured to let `app` in, and not `stranger`."""
    keys = {name: keygen(site, name) for name in ("scheduler", "app", "stranger")}
    site.scheduler |= {"secret_key_file": "scheduler.key", "allowed_keys": [keys["app"]]}
    blog.install(site)
    return keys


def test_keygen_makes_a_pair_and_overwrites_nothing(site):
    public = keygen(site, "a")
    saved = secret(site, "a")
    assert zmq.curve_public(saved.encode()).decode() == public
    assert (site.directory / "a.key").stat().st_mode & 0o777 == 0o600
    assert "name a new file" in site.stoker("keygen", "a.key", expect=2).stderr
    assert secret(site, "a") == saved

    pair = tomllib.loads(site.stoker("keygen").stdout)
    assert zmq.curve_public(pair["secret_key"].encode()).decode() == pair["public_key"] != public


def test_the_commands_php_and_python_get_in_with_an_allowed_key(site, cache, keys):
    site.start(wait=False)
    site.stoker("rebuild", "--wait")

    blog.retitle(site, 1, "From PHP")
    # A key may start with a dash.
    reply = run_php(site, "-r", PHP_APP, "=" + keys["scheduler"], "=" + keys["app"],
                    site.directory / "app.key")
    assert json.loads(reply)["ok"] and cache.get("post:1") == b"From PHP"

    with zmq.Context.instance().socket(zmq.REQ) as app:
        app.linger, app.rcvtimeo = 0, int(PATIENCE * 1000)
        app.curve_serverkey, app.curve_publickey = keys["scheduler"].encode(), keys["app"].encode()
        app.curve_secretkey = secret(site, "app").encode()
        app.connect(site.events)
        app.send_json({"op": "status"})
        assert app.recv_json()["entries"] == 3

    site.env["APP_KEY"] = secret(site, "app")
    site.stoker("status", "-c",
                client_file(site, "app.toml", secret_key_env="APP_KEY", scheduler_key=keys["scheduler"]))
    site.stop()
    assert secret(site, "scheduler") not in site.log()


def test_a_command_that_is_not_let_in_says_why(site, keys):
    site.start(wait=False)
    files = [
        client_file(site, "a.toml", secret_key_file="stranger.key", scheduler_key=keys["scheduler"]),
        client_file(site, "b.toml", secret_key_file="app.key", scheduler_key=keys["stranger"]),
        client_file(site, "c.toml"),
    ]
    with ThreadPoolExecutor(3) as pool:
        stranger, mistaken, keyless = pool.map(
            lambda file: site.stoker("notify", "post/1", "-c", file, expect=3).stderr, files)
    assert f'turned away the key "{keys["stranger"]}"' in stranger
    assert "`scheduler_key` is its public key" in mistaken
    assert "set `secret_key_file`" in keyless
    assert f'turned away the key "{keys["stranger"]}" from 127.0.0.1 at `events`' in site.log()
    assert json.loads(site.stoker("status", "--json").stdout)["clock"] == 0


def test_a_worker_that_was_turned_away_joins_once_its_key_is_allowed(site, cache, keys):
    site.start("scheduler", wait=False)
    site.spawn("worker", "--workers", "1", "-c",
               client_file(site, "w.toml", secret_key_file="stranger.key", scheduler_key=keys["scheduler"]))
    wait_until(lambda: "add it to the scheduler's `allowed_keys`" in site.log(), "the worker's complaint")
    assert cache.keys() == []
    site.stop()
    site.scheduler["allowed_keys"].append(keys["stranger"])
    site.configure(blog.POST)
    site.start("scheduler", wait=False)
    wait_until(lambda: cache.get("post:1") == b"Post 1", "a build")


@pytest.mark.parametrize("settings, message", [
    ({"secret_key": "hush" * 9}, "secret_key: what this gives is not a key"),
    ({"secret_key": "hush" * 9 + "~~~~"}, "is not a key"),
    ({"secret_key": "hush" * 10, "allowed_keys": ["hush"]}, "allowed_keys: item 1 is not a key"),
    ({"allowed_keys": ["hush" * 10]}, "this needs a secret key"),
    ({"secret_key": "hush" * 10, "scheduler_key": "0" * 40}, "does not belong to this secret key"),
])
def test_bad_keys_are_refused_and_not_shown(site, settings, message):
    site.scheduler |= settings
    blog.install(site)
    error = site.stoker("scheduler", expect=2).stderr
    assert message in error and "hush" not in error


def test_two_hosts_work_over_curve_survive_a_cut_link_and_turn_a_wrong_key_away(directory):
    # In namespaces of its own, so it needs no root and cannot touch this machine's network.
    command = [*UNSHARE, "--net", "--mount",
               sys.executable, Path(__file__).with_name("two_hosts.py"), directory]
    result = subprocess.run(tethered(command), env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
                            capture_output=True, text=True, timeout=4 * PATIENCE)
    assert result.returncode == 0, result.stderr
