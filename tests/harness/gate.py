"""Holds a build on MySQL after it has read its rows and before it writes them."""

from collections.abc import Iterator
from contextlib import contextmanager

from .database import Database
from .process import wait_until

# The line that a view needs. A `with` query runs after the view's own.
GATE = 'with.gate = "SELECT GET_LOCK(DATABASE(), 120) + RELEASE_LOCK(DATABASE()) AS passed"\n'


@contextmanager
def closed_gate(db: Database) -> Iterator[None]:
    db.execute("SELECT GET_LOCK(DATABASE(), 120)")
    try:
        yield
    finally:
        db.execute("SELECT RELEASE_LOCK(DATABASE())")


def wait_at_gate(db: Database) -> None:
    """Returns once a build is held."""
    held = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'"
    wait_until(lambda: db.execute(held), "a build to reach the gate")
