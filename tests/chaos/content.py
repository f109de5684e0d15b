"""The site's tables, and the edits that its app makes."""

import random
from typing import NamedTuple

from harness import Database

# Two sections with the same tables and views. Triggers tell stoker of one; the app, of the other.
WATCHED = "blog"
ANNOUNCED = "wiki"
SECTIONS = (WATCHED, ANNOUNCED)

# Far more entries than a round edits, so that a lost edit is seldom mended by a later one.
POSTS = 600
USERS = 150
# Small enough for names to be used again, and for categories to empty and fill.
IDS = POSTS * 5 // 4
SLUGS = 2 * POSTS
CATEGORIES = POSTS // 2

OUTBOX = f"""
[outbox]
source = "db"
watch.{WATCHED}_posts = ["{WATCHED}/post/{{id}}"]
watch.{WATCHED}_users = ["{WATCHED}/user/{{id}}"]
"""


class Edit(NamedTuple):
    sql: str
    tag: str


def create(db: Database) -> None:
    for section in SECTIONS:
        db.script(f"""
            CREATE TABLE {section}_users (id INT PRIMARY KEY, name TEXT);
            CREATE TABLE {section}_posts (id INT PRIMARY KEY, slug VARCHAR(20) UNIQUE, category INT,
                                          author INT, title TEXT, KEY (category), KEY (author))""")
        db.insert(f"{section}_users", ((n, f"User {n}") for n in range(USERS)))
        db.insert(f"{section}_posts",
                  ((n, f"s{n}", n % CATEGORIES, n % USERS, f"Post {n}") for n in range(POSTS)))


def pick_edit(rng: random.Random, section: str, post: int, text: str) -> Edit:
    """One statement, which may turn out to change no row."""
    slug, category, user = f"s{rng.randrange(SLUGS)}", rng.randrange(CATEGORIES), rng.randrange(USERS)
    posts, tag = f"{section}_posts", f"{section}/post/{post}"

    def update(change: str) -> Edit:
        return Edit(f"UPDATE IGNORE {posts} SET {change} WHERE id = {post}", tag)

    weights = {
        update(f"title = '{text}'"): 6,
        update(f"category = {category}"): 3,
        update(f"slug = '{slug}'"): 3,
        update(f"author = {user}"): 1,
        Edit(f"INSERT IGNORE INTO {posts} VALUES ({post}, '{slug}', {category}, {user}, '{text}')", tag): 12,
        Edit(f"DELETE FROM {posts} WHERE id = {post}", tag): 2,
        Edit(f"UPDATE {section}_users SET name = '{text}' WHERE id = {user}", f"{section}/user/{user}"): 1,
    }
    return rng.choices(list(weights), list(weights.values()))[0]
