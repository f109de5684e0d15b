"""Precomputes the book site, edits one chapter, and shows what that rebuilt. Run by scripts/demo."""

import tempfile
import time
from pathlib import Path

from harness import Memcached, Site, SqliteDatabase, books

BOOK, CHAPTER, TITLE = 123, 1, "Глава первая, in which the cache stays warm"


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def show(site: Site, *arguments: str) -> None:
    print(f"$ stoker {' '.join(arguments)}")
    print(site.stoker(*arguments).stdout, end="")


def precompute(site: Site) -> None:
    start = time.monotonic()
    site.start()
    elapsed = time.monotonic() - start
    stats = site.cache.stats()
    print(f"{stats['curr_items']:,} entries, {stats['bytes'] / 1e6:.0f} MB, in {elapsed:.2f} s")
    show(site, "status")


def edit(site: Site) -> None:
    print(f'$ php edit-chapter.php {BOOK} {CHAPTER} "{TITLE}"')
    with site.cache.watch() as written:
        output = books.php(site, "edit-chapter.php", str(BOOK), str(CHAPTER), TITLE)
    print(output, end="")
    if TITLE not in output:
        raise SystemExit("The cache still holds the old chapter.")

    step(f"memcached saw {len(written)} of its {site.cache.stats()['curr_items']:,} keys rewritten")
    for key in written:
        why = site.why(key)
        print(f"{key:<12} view {why['view']:<10} {why['state']}, because of {why['cause']}")
    print()
    show(site, "why", f"f{BOOK}c{CHAPTER}")


def main() -> None:
    with (tempfile.TemporaryDirectory(prefix="stoker-") as name,
          Memcached(Path(name)) as cache,
          SqliteDatabase(Path(name) / "site.db") as db,
          Site(Path(name), db, cache) as site):
        step("Generating a site of serial fiction in SQLite")
        print(books.install(site), end="")
        step(f"Precomputing it into a private memcached at {cache.address}")
        precompute(site)
        step("Editing a chapter from PHP")
        edit(site)
        site.stop()


if __name__ == "__main__":
    main()
