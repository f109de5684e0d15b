"""A scheduler and a worker on two hosts, joined by a veth pair. test_keys.py runs it in new namespaces."""

import json
import subprocess
import sys
from pathlib import Path

from harness import STOKER, Memcached, Process, Site, SqliteDatabase, blog, free_port, wait_until

NEAR, FAR = "10.0.0.1", "10.0.0.2"
ON_FAR_HOST = ["nsenter", "--net=/run/netns/far"]


def ip(command: str, far: bool = False) -> None:
    subprocess.run([*(ON_FAR_HOST if far else []), "ip", *command.split()], check=True)


def make_network() -> None:
    assert not subprocess.check_output(["ip", "-o", "address"]), "run this through test_keys.py"
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run"], check=True)
    ip("netns add far")
    ip("link set lo up")
    ip("link add near type veth peer name far netns far")
    for name, address in ("near", NEAR), ("far", FAR):
        ip(f"address add {address}/24 dev {name}", far=name == "far")
        ip(f"link set {name} up", far=name == "far")


def play(site: Site) -> None:
    keys = {name: site.stoker("keygen", f"{name}.key").stdout.strip() for name in ("near", "good", "wrong")}
    port = free_port()
    site.scheduler |= {"events": f"tcp://*:{site.events_port}", "workers": f"tcp://0.0.0.0:{port}"}
    site.stores["cache"]["servers"] = [f"{NEAR}:{site.cache.port}"]
    blog.install(site)
    assert "open to other hosts" in site.stoker("scheduler", expect=2).stderr
    site.scheduler |= {"secret_key_file": "near.key", "allowed_keys": [keys["good"]]}
    site.configure(blog.POST)
    site.start("scheduler", wait=False)

    def start_worker(name: str) -> Process:
        file = site.write(f"{name}.toml", f'[scheduler]\nworkers = "tcp://{NEAR}:{port}"\n'
                          f'secret_key_file = "{name}.key"\nscheduler_key = "{keys["near"]}"\n')
        command = [*ON_FAR_HOST, str(STOKER), "worker", "--workers", "1", "-c", str(file)]
        return Process(command, site.directory / f"{name}.log")

    def workers() -> int:
        return int(json.loads(site.stoker("status", "--json").stdout)["workers"])

    wrong = start_worker("wrong")
    refusal = f'turned away the key "{keys["wrong"]}"'
    wait_until(lambda: refusal in wrong.log() and f"{refusal} from {FAR}" in site.log(), "both refusals")
    assert workers() == 0 and site.cache.keys() == []

    good = start_worker("good")
    site.stoker("rebuild", "--wait", "--timeout", "60s")
    assert site.cache.get("post:1") == b"Post 1" and workers() == 1

    ip("link set near down")
    blog.retitle(site, 1, "Edited")
    site.stoker("notify", "post/1")
    wait_until(lambda: workers() == 0, "the worker to be missed")
    assert site.cache.get("post:1") == b"Post 1"
    ip("link set near up")
    wait_until(lambda: site.cache.get("post:1") == b"Edited", "the edit")
    assert (good.stop(), wrong.stop()) == (0, 0)


def main(directory: Path) -> None:
    make_network()
    with (Memcached(directory, "-l", NEAR) as cache, SqliteDatabase(directory / "site.db") as db,
          Site(directory, db, cache) as site):
        try:
            play(site)
        finally:
            print(site.log(), file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
