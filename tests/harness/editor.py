"""Keeps editing the blog in the background, with an event after each commit."""

import itertools
import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from .site import Site


@contextmanager
def constant_edits(site: Site, posts: int) -> Iterator[list[int]]:
    """Retitles, moves, deletes and restores posts 1 to `posts`. Yields the growing list of those edited."""
    edited: list[int] = []
    done = threading.Event()

    def edit() -> None:
        choose = random.Random(1)
        with site.db.connect() as db, site.client() as client:
            for step in itertools.count():
                post = choose.randint(1, posts)
                if step % 4 == 0:
                    db.execute("DELETE FROM posts WHERE id = ?", post)
                else:
                    db.execute("REPLACE INTO posts VALUES (?, ?, ?)", post, choose.choice("abc"), f"v{step}")
                done.wait(0.02)  # Each event is late, so that a check often meets an edit without one.
                if not (reply := client.request({"op": "notify", "tags": [f"post/{post}"]}))["ok"]:
                    raise AssertionError(reply)
                edited.append(post)
                if done.is_set():
                    return

    with ThreadPoolExecutor(1) as pool:
        editor = pool.submit(edit)
        try:
            yield edited
        finally:
            done.set()
        editor.result()
