"""Serves a private WordPress from memcached, until Ctrl-C. Started by the script `run` beside it."""

import argparse
import contextlib
import signal
import tempfile
from pathlib import Path

from harness import STOKER, Memcached, MysqlServer, Site
from harness.process import accepts
from harness.wordpress import WordPress


def serve(directory: Path, posts: int, port: int | None) -> None:
    print(f"Installing WordPress with {posts} posts", flush=True)
    with (MysqlServer(directory) as server,
          server.create_database() as db,
          Memcached(directory) as cache,
          Site(directory, db, cache) as site,
          WordPress(site, posts, widgets=True, port=port) as wordpress):
        wordpress.serve_from_stoker()
        print("Building its pages", flush=True)
        site.start(wait=False)
        print(f"{wordpress.settle()['entries']} pages are in memcached.\n\n"
              f"The site is at {wordpress.url}/ until Ctrl-C. Its changes are not kept.\n"
              f"Edit it at {wordpress.url}/wp-admin/ as admin, with the password {wordpress.password}\n"
              f"Then try: {STOKER} why / -c {site.config}", flush=True)
        signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/wordpress/run", description="Serves a private WordPress.")
    parser.add_argument("--port", type=int, help="on loopback; by default a free one")
    parser.add_argument("--posts", type=int, default=500, help="how many to generate (default 500)")
    arguments = parser.parse_args()
    if arguments.port is not None and (not 0 < arguments.port < 65536 or accepts(arguments.port)):
        parser.error(f"port {arguments.port} is not free; choose another from 1 to 65535")
    if not 0 < arguments.posts <= 2000:
        parser.error("--posts must be from 1 to 2000")

    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="stoker-") as name, contextlib.suppress(KeyboardInterrupt):
        serve(Path(name), arguments.posts, arguments.port)


if __name__ == "__main__":
    main()
