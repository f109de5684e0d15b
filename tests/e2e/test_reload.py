"""Edits to views and templates while the scheduler runs."""

import signal

import pytest

from harness import blog, wait_until

PAGE = """
[view.page]
key = "page:{id}"
query = "SELECT id, title FROM posts"
depends = ["post/{id}"]
template = "page.html"
"""


@pytest.fixture
def live(site):
    site.write("page.html", "{{> head}}{{title}}")
    site.write("head.html", "A ")
    blog.install(site, blog.POST + PAGE, posts=2)
    site.start()
    return site


def complaint(site):
    status = site.status()
    return " ".join(status["warnings"] + [failure["error"] for failure in status["failures"]])


@pytest.mark.parametrize("file, text, page", [
    ("page.html", "<b>{{title}}</b>", "<b>Post 1</b>"), ("head.html", "B ", "B Post 1")])
def test_a_template_edit_rebuilds_its_view_alone(live, cache, file, text, page):
    with cache.watch() as written:
        live.write(file, text)
        wait_until(lambda: cache.text("page:1") == page, "the new template")
        live.wait_fresh()
    assert sorted(written) == ["page:1", "page:2"]
    assert live.why("page:1")["cause"] == "recipe changed"


@pytest.mark.parametrize("file, text, words", [
    ("page.html", "{{titel}}", "titel"),
    ("page.html", "{{#rows}}", "rows"),
    ("page.html", "{{> absent}}", "absent"),
    ("page.html", "", "page.html is empty"),
    ("stoker.toml", "[view", "stoker.toml:1"),
    ("stoker.toml", "", "declares no source"),
])
def test_a_broken_edit_changes_nothing_until_it_is_mended(live, cache, file, text, words):
    before = (live.directory / file).read_text()
    with cache.watch() as written:
        live.write(file, text)
        live.process.signal(signal.SIGHUP)
        wait_until(lambda: words in complaint(live), "the complaint")
        blog.retitle(live, 1, "Edited")
        live.notify("post/1")
    assert sorted(written) == ["page:1", "post:1"]
    assert cache.text("page:1") == "A Edited"
    assert "not in use" in live.log()
    live.write(file, before)
    live.write("head.html", "C ")
    wait_until(lambda: cache.text("page:2") == "C Post 2", "the mended edit")
    assert complaint(live) == ""


def test_broken_sql_keeps_the_old_recipe_while_a_sound_edit_beside_it_is_used(live, cache):
    live.configure(blog.POST.replace("FROM posts", "FROM psots") + PAGE, {"head.html": "B "})
    wait_until(lambda: cache.text("page:1") == "B Post 1" and "psots" in complaint(live), "both verdicts")
    blog.retitle(live, 1, "Edited")
    live.notify("post/1")
    assert cache.text("post:1") == "Edited"


def test_old_keys_go_with_a_removed_view_or_a_changed_key(live, cache):
    live.configure(blog.POST.replace("post:{id}", "p{id}") + blog.CATEGORY)
    expected = ["category:even", "category:odd", "p1", "p2"]
    wait_until(lambda: sorted(cache.keys()) == expected, "the new keys alone")
    assert sorted(live.wait_fresh()["views"]) == ["category", "post"]


def test_a_scheduler_setting_asks_for_a_restart(live):
    live.scheduler["sweep"] = "2m"
    live.configure(blog.POST + PAGE)
    wait_until(lambda: "[scheduler] has changed; restart" in complaint(live), "the warning")
