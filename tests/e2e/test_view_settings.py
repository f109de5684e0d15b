"""Settings of a view that cannot go together are refused, with their line."""

import pytest

from harness import blog


def fragment(name, include):
    return (f'[view.{name}]\nkey = "{name}"\nquery = "SELECT 1"\ntemplate = "t.txt"\n'
            f'fragment = true\n{include}\n')


@pytest.mark.parametrize("views, words", [
    (blog.POST + "per_page = 5", "put {page} in it"),
    (blog.POST + "max_pages = 5", "without `per_page`"),
    (blog.POST + 'idle = "1h"', "without `lazy = true`"),
    (blog.POST + 'refresh = "1s"\nthrottle = "2s"', "longer than `refresh`"),
    (blog.POST + 'ttl = "10s"\nthrottle = "6s"', "half of `ttl`"),
    (blog.POST + "fragment = true\nlazy = true", "cannot be lazy"),
    (blog.POST + "fragment = true\ngzip = true", "gzip"),
    (blog.POST + 'include.a = "a"\n' + fragment("a", ""), "only a template"),
    (fragment("a", 'include.x = "b"'), 'no fragment has a key like "b"'),
    (fragment("a", 'include.x = "b:{id}"'), '"id" is not a key column'),
    (fragment("a", 'include.x = "a"'), "cycle: a;"),
    (fragment("a", 'include.x = "b"') + fragment("b", 'include.x = "a"'), "cycle: a, b;"),
])
def test_it_is_refused(site, views, words):
    site.configure(views, {"t.txt": "text"})
    error = site.stoker("check", expect=2).stderr
    assert words in error and "stoker.toml:" in error
