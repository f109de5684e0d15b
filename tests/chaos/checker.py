"""Compares the stores with the tables. It asks stoker nothing, and shares no code with it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from harness import Database

from .content import SECTIONS
from .stores import Store
from .views import VIEWS, read_rows


class Problem(NamedTuple):
    kind: Literal["stale", "missing", "left over"]
    store: str
    key: str
    held: bytes | None
    expected: bytes | None


def expected_values(db: Database) -> dict[tuple[str, str], bytes]:
    """By store and key."""
    expected = {}
    for section in SECTIONS:
        rows = read_rows(db, section)
        for view in VIEWS:
            if view.store is None:
                continue
            for key, value in view.expected(rows).items():
                expected[view.store, key.replace("@", section)] = value.encode()
    return expected


def check(db: Database, stores: Mapping[str, Store]) -> list[Problem]:
    unseen = expected_values(db)
    problems = []
    for name, store in stores.items():
        for key, held in store.contents():
            if (expected := unseen.pop((name, key), None)) != held:
                problems.append(
                    Problem("left over" if expected is None else "stale", name, key, held, expected))
    return problems + [Problem("missing", name, key, None, value) for (name, key), value in unseen.items()]
