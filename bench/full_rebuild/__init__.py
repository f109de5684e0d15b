"""Builds 50,000 pages of 4 KB from MariaDB into memcached, beside a PHP warm-up script."""

import random
import shutil
from collections.abc import Callable
from pathlib import Path

from harness import Database, Memcached, MysqlServer, Site, run_php

from ..measure import Options, print_rates, race, seconds

PAGES = 50_000
BODY_CHARACTERS = 3900
VIEW = """
    [view.article]
    key = "article:{id}"
    query = "SELECT id, title, body FROM articles"
    depends = ["article/{id}"]
    template = "article.html"
"""
TEMPLATE = """<!doctype html>
<title>{{title}}</title>
<h1>{{title}}</h1>
<article id="a{{id}}">{{body}}</article>
"""
WORDS = "the of and a to in harbour signal letters morning carried north ledger before quiet engine".split()
RARE_WORDS = ["R&D", "<b>", '"so"', "причал"]


def add_articles(db: Database, count: int) -> None:
    rng = random.Random(1)
    text = " ".join(rng.choices(WORDS * 15 + RARE_WORDS, k=200_000))
    starts = (rng.randrange(len(text) - BODY_CHARACTERS) for _ in range(count))
    db.execute("CREATE TABLE articles (id INTEGER PRIMARY KEY, title VARCHAR(200), body TEXT)")
    db.insert("articles", ((number, f"Article {number}", text[start:start + BODY_CHARACTERS])
                           for number, start in enumerate(starts, 1)))


def run(options: Options) -> None:
    count = options.scaled(PAGES)
    keys = [f"article:{number}" for number in range(1, count + 1)]

    def timed_writes(cache: Memcached, action: Callable[[], object]) -> float:
        before = cache.versions(keys)
        taken = seconds(action)
        if (written := len(cache.versions(keys).items() - before.items())) != count:
            raise SystemExit(f"only {written} of {count} pages were written")
        return taken

    def new_site(name: str, cache: Memcached) -> Site:
        site = Site(options.directory / name, db, cache)
        site.configure(VIEW, {"article.html": TEMPLATE})
        return site

    def php() -> float:
        return timed_writes(php_cache, lambda: run_php(app, Path(__file__).with_name("warm.php")))

    def rebuild() -> float:
        return timed_writes(warm_cache, lambda: warm.stoker("rebuild", "--wait"))

    def first_start() -> float:
        taken = timed_writes(cold_cache, lambda: cold.stoker("run", "--once"))
        shutil.rmtree(cold.directory / "stoker-state")
        return taken

    with (MysqlServer(options.directory, "--innodb-buffer-pool-size=1G") as server,
          server.create_database() as db,
          Memcached(options.directory) as php_cache, new_site("php", php_cache) as app,
          Memcached(options.directory) as warm_cache, new_site("warm", warm_cache) as warm,
          Memcached(options.directory) as cold_cache, new_site("cold", cold_cache) as cold):
        add_articles(db, count)
        warm.start("run")
        times = race({"PHP, one query and one `set` a page": php,
                      "`stoker rebuild --wait`": rebuild,
                      "`stoker run --once`, from no state": first_start}, options.rounds)

        pages = php_cache.get_many(keys)
        if any(cache.get_many(keys) != pages for cache in (warm_cache, cold_cache)):
            raise SystemExit("stoker and PHP stored different bytes")
        size = sum(map(len, pages.values())) / count
        print(f"{count:,} pages of {size:,.0f} bytes on average; all contenders stored the same bytes.\n")
        print_rates(times, count, "pages")
