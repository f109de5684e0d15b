"""A small blog, for tests whose subject is not the content."""

from .site import Site

# Each post's title under `post:ID`. Settings appended to it belong to this view.
POST = """
[view.post]
key = "post:{id}"
query = "SELECT id, title FROM posts"
depends = ["post/{id}"]
format = "raw"
"""

# A JSON list of each category's post ids.
CATEGORY = """
[view.category]
key = "category:{category}"
query = "SELECT category, id FROM posts"
order = "id"
depends = ["post/{id}"]
format = "json"
shape = "list"
"""


def install(site: Site, views: str = POST, posts: int = 3) -> None:
    """Post N is titled "Post N", and is in the category "odd" or "even"."""
    site.db.execute("CREATE TABLE posts (id INTEGER PRIMARY KEY, category VARCHAR(40), title MEDIUMTEXT)")
    site.db.insert("posts", ((n, "odd" if n % 2 else "even", f"Post {n}") for n in range(1, posts + 1)))
    site.configure(views)


def retitle(site: Site, post: int, title: str) -> None:
    """Changes the row, and sends no event."""
    site.db.execute("UPDATE posts SET title = ? WHERE id = ?", title, post)
