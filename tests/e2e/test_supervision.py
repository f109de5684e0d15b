"""stoker under systemd's protocol and a real supervisord, and its log."""

import getpass
import itertools
import json
import os
import shlex
import signal
import socket
import subprocess

import pytest

from harness import PATIENCE, ROOT, STOKER, Process, blog, wait_until
from harness.process import tethered


def test_systemd_accepts_the_units(directory):
    units = []
    for shipped in (ROOT / "deploy/systemd").glob("*.service"):
        units.append(directory / shipped.name.replace("@", "@1"))
        units[-1].write_text(shipped.read_text().replace("/usr/bin/stoker", str(STOKER)))
    assert len(units) == 4
    result = subprocess.run(["systemd-analyze", "verify", "--man=no", *units], capture_output=True, text=True)
    # A misspelt setting is only a warning.
    assert result.returncode == 0 and "stoker" not in result.stderr, result.stderr


@pytest.mark.parametrize("command", ["run", "scheduler", "worker"])
def test_systemd_hears_ready_then_the_watchdog_then_stopping(site, command):
    blog.install(site)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(site.directory / "notify"))
        systemd.settimeout(PATIENCE)
        site.env = {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "60000000"}
        process = site.spawn(command)
        assert systemd.recv(99) == b"READY=1"
        if command != "worker":
            socket.create_connection(("127.0.0.1", site.events_port)).close()
        assert [systemd.recv(99), systemd.recv(99)] == [b"WATCHDOG=1"] * 2
        process.signal(signal.SIGTERM)
        while (message := systemd.recv(99)) == b"WATCHDOG=1":
            pass
        assert message == b"STOPPING=1"
        assert process.wait() == 0


@pytest.fixture
def supervisorctl(site):
    """Runs the shipped file, with only its paths and user changed. The blog has triggers and 20 posts."""
    blog.install(site, blog.POST + '[outbox]\nwatch.posts = ["post/{id}"]\n', posts=20)
    subprocess.run(["sqlite3", site.db.path], input=site.stoker("triggers").stdout, text=True, check=True)
    shipped = (ROOT / "deploy/supervisord/stoker.conf").read_text()
    config = site.write("supervisord.conf", """
[supervisord]
nodaemon = true
logfile = %(here)s/supervisord.log
pidfile = %(here)s/supervisord.pid
childlogdir = %(here)s
[unix_http_server]
file = %(here)s/supervisord.sock
[supervisorctl]
serverurl = unix://%(here)s/supervisord.sock
[rpcinterface:supervisor]
supervisor.rpcinterface_factory = supervisor.rpcinterface:make_main_rpcinterface
""" + shipped.replace("/usr/bin/stoker", shlex.join(tethered([STOKER])))
        .replace("/etc/stoker/stoker.toml", str(site.config))
        .replace("user = stoker", f"user = {getpass.getuser()}"))
    site.process = Process(["supervisord", "-c", config], site.directory / "stoker.log", site.directory)
    try:
        site.process.wait_for_port(site.events_port)
        yield lambda *words: subprocess.run(["supervisorctl", "-c", config, *words], capture_output=True,
                                            text=True).stdout.strip()
    finally:
        site.process.stop()


def test_supervisord_brings_back_a_killed_scheduler_and_worker(site, cache, supervisorctl):
    edits = itertools.count()

    def edit_and_find(name):
        for step in itertools.islice(edits, 10):
            blog.retitle(site, step % 20 + 1, f"Edit {step}")
        pid = supervisorctl("pid", f"stoker:{name}")
        return int(pid) if pid.isdigit() else 0

    site.wait_fresh()
    for name in ("worker-0", "scheduler"):
        killed = wait_until(lambda: edit_and_find(name), f"{name} to run")
        blog.retitle(site, 1, f"Just before {name} dies")
        os.kill(killed, signal.SIGKILL)
        wait_until(lambda: edit_and_find(name) not in (0, killed), f"{name} to come back")

    site.process.wait_for_port(site.events_port)
    wait_until(lambda: not site.db.execute("SELECT 1 FROM stoker_outbox"), "the outbox to empty")
    wait_until(lambda: site.status()["workers"] == 8, "both processes' workers")
    site.wait_fresh()
    rows = site.db.execute("SELECT id, title FROM posts")
    titles = {f"post:{post}": title.encode() for post, title in rows}
    wait_until(lambda: len(cache.get_many(titles)) == 20, "any miss to be refilled")
    assert cache.get_many(titles) == titles


def test_a_json_log_stays_json_whatever_it_quotes(site):
    blog.install(site)
    lines = site.stoker("run", "--once", "--log-format", "json").stderr.splitlines()
    assert {json.loads(line)["level"] for line in lines} == {"info"}

    name = os.fsdecode(b'a"\\\n\xff%v.toml')
    failed = site.stoker("run", "--log-format", "json", "-c", name, expect=2)
    record = json.loads(failed.stderr.encode())
    assert record.keys() == {"time", "level", "message"} and record["level"] == "error"
    assert "\ufffd%v.toml" in record["message"]


def test_the_log_level_hides_lesser_lines(site):
    blog.install(site)
    assert " info: " in site.stoker("run", "--once").stderr
    assert site.stoker("run", "--once", "--log-level", "warning").stderr == ""
    assert "warning" in site.stoker("run", "--log-level", "loud", expect=2).stderr
