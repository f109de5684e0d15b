"""Serves a copy of the plain site from a private memcached. Started by the script `run` beside it."""

import argparse
import signal
from pathlib import Path

from harness import STOKER, Memcached, Site, SqliteDatabase, plain_site
from harness.example import directory_until_stopped, require_free_port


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
    require_free_port(parser, port)

    with directory_until_stopped() as directory:
        serve(directory, port)


if __name__ == "__main__":
    main()
