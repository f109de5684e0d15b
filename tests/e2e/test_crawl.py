"""How a crawl finds pages, lets them go, and checks them."""

import itertools

import pytest

from harness import wait_until
from harness.web_app import CRAWL, HOST, Answer, WebApp, page, redirect


def crawl(settings, key="{path}"):
    return f'[view.page]\nkey = "{key}"\ncrawl = {{ {settings} }}\n'


def sitemap(root, entry, uri):
    return Answer(f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><{entry}><loc>\n'
                  f'https://{HOST}{uri} </loc></{entry}></{root}>', type="application/xml")


def test_links_sitemaps_and_includes_are_followed(site, cache, web):
    web.pages = {
        "/": page('<link rel="alternate" type="application/rss+xml" href="feed"><link rel="icon" href="/i">'
                  '<!--# include virtual="/piece" --><!-- <a href="/comment"> --><img src="/image">',
                  ["a/b#top", f"//{HOST.upper()}:80/café", "/list?page=2&amp;x=1", "/list?sort=1",
                   "/admin/x", "/a/%2e%2e/admin/x", "mailto:x", "#", "/" + "x" * 3000]),
        "/a/b": page('<base href="/base/dir/">', ["../up", "/caf%C3%A9"]),
        "/piece": Answer("<ul></ul>", type="text/plain"),
        "/sitemap.xml": sitemap("sitemapindex", "sitemap", "/posts.xml"),
        "/posts.xml": sitemap("urlset", "url", "/orphan"),
    }
    web.fallback = page
    site.configure(crawl('start = ["/", "/sitemap.xml"], include = ["/list?page=*"], exclude = ["/admin/*"]',
                         "{host}{uri}"))
    site.stoker("run", "--once")

    assert sorted(web.uris()) == sorted([*web.pages, "/feed", "/caf%C3%A9", "/list?page=2&x=1", "/base/up",
                                         "/orphan"])
    assert all(cache.text(HOST + uri) for uri in web.uris())


def test_other_hosts_are_never_fetched_and_the_crawl_ends(site, web):
    with WebApp() as other:
        away = [other.url + "/1", f"//127.0.0.1:{other.port}/2", f"http://{HOST}@127.0.0.1:{other.port}/3"]
        web.pages = {"/": page(links=[*away, "/away", "/loop", "/ping", "/hop/0"]),
                     "/away": redirect(other.url + "/4"), "/loop": page(links=["/", "/loop"]),
                     "/ping": redirect("/pong"), "/pong": redirect("/ping")}
        web.fallback = lambda uri: redirect(f"/hop/{int(uri.split('/')[2]) + 1}")
        site.configure(CRAWL)
        site.start()

    assert other.requests == []
    assert sorted(web.uris()) == sorted([*web.pages, *(f"/hop/{n}" for n in range(11))])
    assert site.status()["entries"] == 2


def test_an_endless_calendar_ends_at_the_limit(site, web):
    web.fallback = lambda uri: page(links=[f"/{int(uri[1:] or 0) + 1}"])
    site.configure(crawl("limit = 20"))
    site.start()

    assert len(web.requests) == 20
    assert "has hit its limit of 20 pages" in site.stoker("status").stdout


def test_a_deeply_nested_page_is_read(site, cache, web):
    web.pages = {"/": page("<span>" * 200_000, ["/deep"]), "/deep": page()}
    site.configure(CRAWL.replace("{path}", "k{path}"))
    site.stoker("run", "--once", expect=None)

    assert cache.text("k/deep")


def test_pages_come_move_and_go(site, cache, web):
    web.pages = {"/": page(links=["/old", "/gone", "/410"], tags="posts")}
    web.pages |= {uri: page(uri, tags="posts") for uri in ["/old", "/gone", "/410"]}
    site.configure(CRAWL)
    site.start()

    web.pages = {"/": page(links=["/new"], tags="posts"), "/new": page("new"), "/moved": page("moved"),
                 "/old": redirect(f"http://{HOST}/moved"), "/410": Answer("", 410)}
    site.notify("posts")

    assert [bool(cache.text(uri)) for uri in ["/new", "/moved", "/old", "/gone", "/410"]] == [1, 1, 0, 0, 0]


@pytest.mark.parametrize("pattern, key", [("{path}", "/é/"), ("{host}{bare_uri}", HOST + "/%C3%A9")])
def test_commands_name_a_page_by_its_key(site, web, pattern, key):
    web.pages = {"/": page(), "/%C3%A9": redirect("/%C3%A9/"), "/%C3%A9/": page("one")}
    site.configure(crawl('exclude = ["/admin"]', pattern))
    site.start()

    assert site.call("want", view="page", params={"path": "/é/"}, wait=True)["found"]
    assert not site.call("want", view="page", params={"path": "/none"}, wait=True)["found"]
    for path in ["/admin", "/x/../admin", "/\r\nX: 1"]:
        refusal = site.request({"op": "want", "view": "page", "params": {"uri": path}})
        assert refusal["error"]["code"] == "not_found"
    web.pages["/%C3%A9/"] = page("two")
    assert site.stoker("get", key).stdout == page("one").body
    assert site.stoker("render", key).stdout == page("two").body
    site.stoker("rebuild", "--key", key, "--wait")
    assert site.stoker("get", key).stdout == page("two").body
    assert "rebuild" in site.stoker("why", key).stdout
    assert "has no page" in site.stoker("render", key + "x", expect=1).stderr


def test_refresh_goes_by_the_most_specific_path(site, web):
    web.pages["/"] = page(links=["/news/a", "/news/old/b"])
    web.fallback = page
    site.configure(CRAWL + 'refresh = { "*" = "1h", "/news/*" = "100ms", "/news/old/*" = "1h" }')
    site.start(wait=False)

    wait_until(lambda: web.uris().count("/news/a") >= 4, "refreshes")

    assert (web.uris().count("/"), web.uris().count("/news/old/b")) == (1, 1)


def changing(text, counter):
    return lambda: page(f'{text} <i nonce="{next(counter)}">')


def test_verify_overlooks_what_is_ignored(site, cache, web):
    counter = itertools.count()
    web.pages = {"/": page(links=["/nonce", "/edited", "/random", "/deleted"]), "/deleted": page(),
                 "/nonce": changing("same", counter), "/edited": changing("old", counter),
                 "/random": lambda: page(f"ad {next(counter)}")}
    site.configure(CRAWL + "ignore = ['nonce=\"[0-9]+\"']")
    site.start()
    web.pages["/edited"] = changing("new", counter)
    del web.pages["/deleted"]
    cache.set("/stray", b"x")
    web.most_at_once = 0

    found = [line.split("\t") for line in site.stoker("verify", expect=1).stdout.splitlines()]

    assert {line[2]: line[0] for line in found} == {
        "/edited": "wrong", "/random": "failed", "/deleted": "left-over", "/stray": "left-over"}
    assert any("differs on each render" in line[-1] for line in found)
    assert web.most_at_once == 1


def test_the_audit_mends_a_page_and_leaves_one_that_always_differs(site, cache, web):
    counter = itertools.count()
    web.pages = {"/": page(links=["/random", "/edited"]), "/edited": changing("old", counter),
                 "/random": lambda: page(f"ad {next(counter)}")}
    site.scheduler["audit"] = "100ms"
    site.sources["app"]["concurrency"] = 1
    site.configure(CRAWL + "ignore = ['nonce=\"[0-9]+\"']")
    site.start()
    wait_until(lambda: web.uris().count("/random") > 3, "an audit")

    # Suspects are judged in order, so this repair shows that the random page was not one.
    web.pages["/edited"] = changing("new", counter)
    wait_until(lambda: "new" in cache.text("/edited"), "the repair")

    assert (site.wait_fresh()["builds"], site.status()["mismatches"], web.most_at_once) == (4, 1, 1)


def test_a_doubled_slash_does_not_get_past_exclude(site, web):
    web.pages["/"] = page(links=[f"http://{HOST}//admin/x", "/%2Fadmin/x", "/a//private/x", "/a//b"])
    web.fallback = page
    site.configure(crawl('exclude = ["/admin/*", "/a/private/*"]'))
    site.stoker("run", "--once")

    assert web.uris() == ["/", "/a//b"]
