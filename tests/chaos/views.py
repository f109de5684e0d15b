"""Each view twice: as stoker's recipe, and as plain Python over the tables' rows.

To add a view, add it to VIEWS. `@` in a recipe, a template or a key stands for the section's name.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from harness import Database


class Post(NamedTuple):
    id: int
    slug: str
    category: int
    author: int
    title: str


class Rows(NamedTuple):
    posts: list[Post]  # By id.
    names: dict[int, str]


class View(NamedTuple):
    name: str
    recipe: str
    expected: Callable[[Rows], Mapping[str, str]]  # Every key, with its value.
    store: str = "cache"
    files: Mapping[str, str] = {}


def read_rows(db: Database, section: str) -> Rows:
    return Rows([Post(*row) for row in db.execute(f"SELECT * FROM {section}_posts ORDER BY id")],
                {user: name for user, name in db.execute(f"SELECT * FROM {section}_users")})


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _categories(rows: Rows) -> dict[str, str]:
    titles = defaultdict(list)
    for post in rows.posts:
        titles[f"@:category:{post.category}"].append(post.title)
    return {key: _json(listed) for key, listed in titles.items()}


def _authors(rows: Rows) -> dict[str, str]:
    return {f"@:author:{user}": _json([post.slug for post in rows.posts if post.author == user][:3])
            for user in rows.names}


VIEWS = [
    # A tag names the entry.
    View("post", """
        key = "@:post:{id}"
        query = "SELECT id, title FROM @_posts"
        depends = ["@/post/{id}"]
        format = "raw"
        """, lambda rows: {f"@:post:{post.id}": post.title for post in rows.posts}),
    # Its key is looked up, passes from post to post, and its tags change with the author.
    View("page", """
        key = "/@/{slug}"
        query = "SELECT p.id, slug, title, author, name FROM @_posts p JOIN @_users u ON u.id = author"
        depends = ["@/post/{id}", "@/user/{author}"]
        template = "page.html"
        """, lambda rows: {f"/@/{post.slug}": f"<h1>{post.title}</h1>{rows.names[post.author]}"
                           for post in rows.posts},
         files={"page.html": "<h1>{{title}}</h1>{{name}}"}),
    # Rows move between its entries. It lingers between its read and its write, for faults to strike there.
    View("category", """
        key = "@:category:{category}"
        query = "SELECT category, id, title FROM @_posts"
        order = "id"
        with.linger = "SELECT SLEEP(IF(RAND() < 0.1, 0.1, 0)) AS slept"
        depends = ["@/post/{id}"]
        format = "json"
        shape = "list"
        columns = ["title"]
        """, _categories),
    # The `keys` form, with `find`.
    View("author", """
        key = "@:author:{user}"
        keys = "SELECT id AS user FROM @_users"
        query = "SELECT id, slug FROM @_posts WHERE author = :user ORDER BY id LIMIT 3"
        depends = ["@/post/{id}"]
        find.id = "SELECT author AS user FROM @_posts WHERE id = :id"
        format = "json"
        shape = "list"
        columns = ["slug"]
        """, _authors),
    # One entry that every edit touches.
    View("total", """
        key = "@:total"
        query = "SELECT CONCAT(COUNT(*), ' ', SUM(category)) AS total FROM @_posts"
        depends = ["@/post"]
        format = "raw"
        """, lambda rows: {"@:total": f"{len(rows.posts)} {sum(post.category for post in rows.posts)}"}),
]
