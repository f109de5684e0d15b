"""Replays a day on the book site with no cache, cache-aside and stoker, and counts the database's work."""

import hashlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import Database, Memcached, MysqlServer, Site, books
from harness.php_site import PhpSite, Visitor

from ..measure import Options
from ..report import Target
from .visits import ANONYMOUS, Step, Visits

BOOKS = 50
VISITS = 5000
FIRST_CHANGE_AT = 1_767_225_600  # 2026-01-01, after every generated chapter.
NO_CACHE, STOKER = "no cache", "stoker"
CACHES = {NO_CACHE: "none", "cache-aside": "aside", STOKER: "stoker"}
LISTED = ("chapter", "numbers", "contents", "front", "feed")  # The views that are not lazy.
TOKEN = re.compile(r'name="token" value="(\w+)"')
# To beat what a published account of such a site reports for cache-aside.
QUERIES = Target("a day on the book site: queries, against no cache", must=0.66)
BYTES = Target("a day on the book site: bytes sent, against no cache", must=0.1)


class Load(NamedTuple):
    queries: int
    bytes_sent: int


def load_of(db: Database, action: Callable[[], object]) -> Load:
    """Counts every statement of every connection to the server, but for this function's own."""
    def totals() -> list[int]:
        return [int(total) for total in db.execute(
            "SELECT SUM(IF(variable_name LIKE 'COM\\_%', variable_value, 0)), "
            "SUM(IF(variable_name = 'BYTES_SENT', variable_value, 0)) "
            "FROM information_schema.global_status")[0]]

    before = totals()
    action()
    after = totals()
    return Load(after[0] - before[0] - 1, after[1] - before[1])


class Replay:
    """Members stay signed in. Each change moves the site's clock on by a minute."""

    def __init__(self, web: PhpSite, clock: Path, users: set[int]) -> None:
        self.pages: list[bytes] = []  # A digest of each.
        self._clock = clock
        self._clock.write_text(str(FIRST_CHANGE_AT))
        self._visitors = {user: Visitor(web) for user in users}
        self._tokens = {}
        for user in users - {ANONYMOUS}:
            visitor = self._visitors[user]
            form = {"token": TOKEN.findall(visitor.get("/sign-in"))[0], "user": user}
            self._tokens[user] = TOKEN.findall(visitor.request("/sign-in", form).text)[0]

    def play(self, steps: Sequence[Step]) -> None:
        self.pages = []
        for user, path, form in steps:
            if form is not None:
                self._clock.write_text(str(int(self._clock.read_text()) + 60))
                form = {"token": self._tokens[user], **form}
            page = self._visitors[user].request(path, form)
            if page.status != 200:
                raise SystemExit(f"{path} answered {page.status}:\n{page.text}")
            self.pages.append(hashlib.sha1(TOKEN.sub("", page.text).encode()).digest())


def measure(options: Options, server: MysqlServer, name: str) -> tuple[dict[str, Load], list[bytes]]:
    directory = options.directory / CACHES[name]
    directory.mkdir()
    env = {"CACHE": CACHES[name], "CLOCK": str(directory / "clock")}
    with (server.create_database() as db, Memcached(directory) as cache, Site(directory, db, cache) as site,
          PhpSite(site, Path(__file__).with_name("public"), env=env) as web):
        # The replay takes minutes, so it would miss the day's audit. One pass is added to it.
        site.scheduler["audit"] = False
        books.install(site, f"--books={options.scaled(BOOKS, least=3)}")
        visits = Visits(db)
        eve, day = (visits.day(options.scaled(VISITS, least=25)) for _ in range(2))
        fill = load_of(db, site.start) if name == STOKER else None
        replay = Replay(web, directory / "clock", {step.user for step in eve + day})
        # With no cache to warm, only the changes matter.
        replay.play([step for step in eve if name != NO_CACHE or step.form is not None])
        loads = {name: load_of(db, lambda: replay.play(day))}
        if fill is not None:
            audit = load_of(db, lambda: site.stoker("verify", *LISTED))
            loads[name] = Load(loads[name].queries + audit.queries, loads[name].bytes_sent + audit.bytes_sent)
            loads["of that, stoker's audit"] = audit
            loads["stoker's first fill, once"] = fill
        if errors := web.errors():
            raise SystemExit("\n".join(errors))
        return loads, replay.pages


def run(options: Options) -> None:
    loads: dict[str, Load] = {}
    pages = {}
    with MysqlServer(options.directory) as server:
        for name in CACHES:
            measured, pages[name] = measure(options, server, name)
            loads |= measured
            if wrong := sum(page != right for page, right in zip(pages[name], pages[NO_CACHE], strict=True)):
                raise SystemExit(f"with {name}, {wrong} pages differed from those with no cache")

    print(f"{len(pages[NO_CACHE]):,} pages a day; all contenders served the same bytes.\n")
    options.report.show("queries", {name: [load.queries] for name, load in loads.items()})
    options.report.show("MB sent", {name: [load.bytes_sent / 1e6] for name, load in loads.items()})
    options.report.judge(QUERIES, [loads[STOKER].queries / loads[NO_CACHE].queries])
    options.report.judge(BYTES, [loads[STOKER].bytes_sent / loads[NO_CACHE].bytes_sent])
