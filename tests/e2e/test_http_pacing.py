"""How hard an app is pressed, in which order, and the brake on removals."""

import pytest

from harness import wait_until
from harness.web_app import CRAWL, page

URIS = [f"/{n}" for n in range(120)]


@pytest.fixture
def posts(web):
    web.pages = {uri: page(uri, tags=f"post{uri} post/119 menu") for uri in URIS}
    web.pages["/"] = page(links=URIS, tags="front post/119 menu")
    web.pages["/119"] = page(tags="post/119 user/1 menu")
    return web.pages


def stored(cache):
    return sum(cache.text(uri) is not None for uri in URIS)


def rebuilt_by(site, web, tag):
    web.requests.clear()
    site.notify(tag)
    return web.uris()


def test_concurrency_holds_across_workers(site, web, posts):
    site.sources["app"]["concurrency"] = 3
    site.configure(CRAWL + '[view.sql]\nkey = "sql"\nquery = "SELECT 1 AS n"\n'
                   'format = "raw"\ndepends = ["sql"]')
    site.start("scheduler", wait=False)
    for _ in range(3):
        site.spawn("worker", "--workers", "2")
    wait_until(lambda: site.status()["workers"] == 6, "the workers")
    site.wait_fresh()

    with web.held():
        site.notify("menu", wait=False)
        wait_until(lambda: web.at_once >= 3, "three requests")
        site.notify("sql")  # The other workers are free.
        assert web.at_once == 3
    site.wait_fresh()

    assert web.most_at_once == 3


def test_priority_then_the_edited_page_then_the_popular(site, web, posts):
    site.sources["app"]["concurrency"] = 1
    site.configure(CRAWL + 'access_log = "access.log"\npriority = { "/1*" = -1, "/119" = 0, "/7" = 1 }')
    site.start()
    assert "cannot read the `access_log`" in site.stoker("status").stdout
    log = site.directory / "access.log"

    def visit(uri, times, mode="a", agent="Firefox"):
        with log.open(mode) as file:
            line = f'::1 - - [01/Jan/2027:00:00:00 +0000] "GET {uri} HTTP/1.1" 200 5 "-" "{agent}"\n'
            file.write(line * times)

    def wait_for_order(*uris):
        wait_until(lambda: rebuilt_by(site, web, "menu")[:len(uris) + 1] == ["/7", *uris], f"{uris} to lead")

    visit("/40", 9, agent="stoker")
    visit("/50", 3)
    visit("/60?utm_source=x", 5)
    wait_for_order("/60", "/50")
    assert "access_log" not in site.stoker("status").stdout

    order = rebuilt_by(site, web, "post/119")
    assert order.index("/119") < order.index("/60") < order.index("/2") < order.index("/10")

    visit("/70", 20)
    log.rename(site.directory / "access.log.1")
    visit("/80", 50)
    wait_for_order("/80", "/70", "/60")

    visit("/50", 49, mode="w")
    wait_for_order("/50", "/80")

    with log.open("a") as file:
        file.write("\0" * 3_000_000 + "\n")
    visit("/90", 100)
    wait_for_order("/90")


@pytest.mark.parametrize("ending", ["the pages return", "forced"])
def test_the_brake_holds_a_site_that_has_vanished(site, cache, web, posts, ending):
    site.configure(CRAWL)
    site.start()

    web.pages = {}
    site.notify("menu", wait=False)
    wait_until(lambda: site.status()["failed"] == 121, "the brake")
    site.restart(wait=False)
    wait_until(lambda: site.status()["failed"] == 121, "the brake after a restart")

    assert stored(cache) == 120
    assert "rebuild --force page" in site.why("/5")["error"]
    if ending == "forced":
        site.stoker("rebuild", "--force", "--wait")
    else:
        web.pages = {uri: answer for uri, answer in posts.items() if uri != "/5"}
    site.wait_fresh()
    assert stored(cache) == (0 if ending == "forced" else 119)


def test_the_brake_lets_a_smaller_part_go(site, cache, web, posts):
    site.configure(CRAWL)
    site.start()

    for uri in URIS[:50]:
        del web.pages[uri]
    site.notify("menu")

    assert (stored(cache), site.wait_fresh()["entries"]) == (70, 71)


def test_pages_that_the_crawl_leaves_out_go_unfetched_and_unbraked(site, cache, web, posts):
    site.configure(CRAWL)
    site.start()
    web.requests.clear()

    site.configure(CRAWL.replace('start = ["/"]', 'exclude = ["/*"]'))
    wait_until(lambda: site.status()["entries"] == 1, "the edit to be used")

    assert (stored(cache), set(web.uris())) == (0, {"/"})
