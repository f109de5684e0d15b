"""Serves a copy of the plain site from a private memcached. Started by the script `run` beside it."""

import argparse
import contextlib
import signal
import tempfile
from pathlib import Path

from harness import STOKER, Memcached, Site, SqliteDatabase, plain_site
from harness.process import accepts


def serve(directory: Path, port: int | None) -> None:
    with (Memcached(directory) as cache,
          SqliteDatabase(directory / "unused.db") as db,
          Site(directory, db, cache) as site,
          plain_site.serve(site, port) as web):
        site.start()
        print(f"{site.status()['entries']} pages are in memcached.\n"
              f"Edit or add a file in {directory / 'app' / 'content'}; the changes are not kept.\n"
              f"To see one at once: {STOKER} rebuild --wait -c {site.config}\n"
              f"The site is at {web.url}/ until Ctrl-C.", flush=True)
        signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/pages/run", description="Serves a plain PHP site.")
    parser.add_argument("--port", type=int, help="on loopback; by default a free one")
    port = parser.parse_args().port
    if port is not None and (not 0 < port < 65536 or accepts(port)):
        parser.error(f"port {port} is not free; choose another from 1 to 65535")

    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="stoker-") as name, contextlib.suppress(KeyboardInterrupt):
        serve(Path(name), port)


if __name__ == "__main__":
    main()
