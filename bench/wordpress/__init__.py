"""Serves WordPress to 64 connections while it is edited, from stoker and from three common caches."""

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from http.client import HTTPConnection
from multiprocessing import get_context
from urllib.parse import quote

from harness import PATIENCE, ROOT, Memcached, MysqlServer, Site
from harness.wordpress import Admin, WordPress, post_id

from ..measure import Options
from ..report import Target
from .contenders import CONTENDERS, HERE
from .report import Edit, Result, draw, print_table
from .visitors import CONNECTIONS, PAUSE, visit

POSTS = 345
EDITS = ("edit", "edit", "publish", "edit", "edit", "comment", "edit")
EDIT_EVERY = 3.0  # Seconds.
SAMPLE = 30
PLOT = ROOT / "docs" / "wordpress-latency.svg"

RENDERS = Target("WordPress: renders caused by visitors", must=0, unit="")
LATENCY = Target("WordPress: p99, against the best of the other three", must=1)
DELAY = Target("WordPress: until an edit shows, against Varnish", must=1.5)


def get(wordpress: WordPress, uri: str, headers: dict[str, str]) -> bytes:
    connection = HTTPConnection("127.0.0.1", wordpress.port, PATIENCE)
    try:
        connection.request("GET", uri, headers=headers)
        return connection.getresponse().read()
    finally:
        connection.close()


def make_edit(admin: Admin, kind: str, number: int, text: str) -> str:
    """Returns the page that is to show the text."""
    if kind == "publish":
        admin.save("posts", title=text, content=text, status="publish")
        return "/"
    if kind == "comment":
        admin.save("comments", post=post_id(number), content=text)
    else:
        admin.save(f"posts/{post_id(number)}", content=text)
    return f"/post-{number}/"


def edit_site(wordpress: WordPress, admin: Admin, start: float) -> list[Edit]:
    edits = []
    for turn, kind in enumerate(EDITS, 1):
        time.sleep(max(0, start + turn * EDIT_EVERY - time.monotonic()))
        began, text = time.monotonic(), f"Change number {turn}"
        uri = make_edit(admin, kind, 2 * turn, text)
        while text.encode() not in get(wordpress, uri, {"User-Agent": "visitor"}):
            if time.monotonic() > began + PATIENCE:
                raise SystemExit(f"{uri} never showed its {kind}")
            time.sleep(0.01)
        edits.append(Edit(kind, began - start, time.monotonic() - began))
    return edits


def measure(wordpress: WordPress, uris: Sequence[str], renders: Callable[[], int]) -> Result:
    admin = Admin(wordpress)
    admin.save(f"posts/{post_id(1)}", content="This has PHP compile the code that saves a post.")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda uri: get(wordpress, uri, {}), uris))

    # In a process of its own, so that the editor's work is not taken for latency.
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        start = time.monotonic() + 1
        visits = process.submit(visit, wordpress.port, uris, start, (len(EDITS) + 1) * EDIT_EVERY)
        edits = edit_site(wordpress, admin, start)
        visits.result()
    caused = renders()
    served = {uri: get(wordpress, uri, {}) for uri in random.Random(1).sample(uris, SAMPLE)}
    old = sum(page != get(wordpress, uri, {"X-Stoker": "1"}) for uri, page in served.items())
    return Result(visits.result(), edits, caused, old)


def by_popularity(paths: Sequence[str]) -> list[str]:
    """The front page, the feed, and the rest by chance."""
    rest = [path for path in paths if path not in ("/", "/feed/") and not path.endswith(".xml")]
    random.Random(1).shuffle(rest)
    return ["/", "/feed/", *map(quote, rest)]


def run(options: Options) -> None:
    results = {}
    uris: list[str] = []
    with MysqlServer(options.directory) as server:
        for number, (name, serve) in enumerate(CONTENDERS.items()):
            directory = options.directory / str(number)
            directory.mkdir()
            renders = directory / "renders"
            renders.touch()
            with (server.create_database() as db, Memcached(directory) as cache,
                  Site(directory, db, cache) as site,
                  WordPress(site, max(20, options.scaled(POSTS)), widgets=True) as wordpress):
                (wordpress.root / "wp-content" / "mu-plugins" / "bench.php").symlink_to(HERE / "plugin.php")
                serve(wordpress, {"RENDERS": str(renders)})
                if not uris:
                    wordpress.settle()
                    uris = by_popularity(cache.keys())
                results[name] = measure(wordpress, uris, lambda: renders.stat().st_size)

    print(f"{len(uris)} pages; {CONNECTIONS} connections, each with {1 / PAUSE:g} requests a second.\n")
    print_table(results, SAMPLE)
    ours, *others = results.values()
    options.report.judge(RENDERS, [ours.renders])
    options.report.judge(LATENCY, [ours.latency_ms(0.99) / min(other.latency_ms(0.99) for other in others)])
    options.report.judge(DELAY, [ours.delay_ms() / results["Varnish with xkey"].delay_ms()])
    if options.scale == 1:
        draw(results, PLOT)
        print(f"\nThe plot is in {PLOT.relative_to(ROOT)}")
