"""Rounds of edits under faults. Each ends in a check, before a later fault can rebuild the evidence."""

import math
import random
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import zmq

from harness import wait_until

from .app import App
from .checker import Problem, check
from .cluster import Cluster
from .faults import DECK, GAP, Faults


class Result(NamedTuple):
    edits: int
    events: int
    faults: Counter[str]
    problems: list[Problem]


def settle(cluster: Cluster) -> list[Problem]:
    """A stale or left-over key counts once stoker claims to be done. A missing one may await a sweep."""
    problems: list[Problem] = []

    def decided() -> bool:
        cluster.require_running()
        cluster.site.wait_fresh()
        problems[:] = check(cluster.db, cluster.stores)
        return not problems or any(problem.kind != "missing" for problem in problems)

    cluster.db.reconnect()
    wait_until(lambda: not cluster.db.execute("SELECT 1 FROM stoker_outbox LIMIT 1"), "the outbox to empty")
    try:
        wait_until(decided, "missing keys to be refilled")
    except TimeoutError:
        if not problems:
            raise
    return problems


def run(cluster: Cluster, edits: int, faults: int, seed: int, say: Callable[[str], None] = print) -> Result:
    """Stops at the first round that leaves a problem."""
    rounds = max(1, math.ceil(faults / len(DECK)))
    injector = Faults(cluster, random.Random(f"faults {seed}"), say)
    problems = settle(cluster)
    with (cluster.db.connect() as db, cluster.site.client(zmq.DEALER) as events,
          ThreadPoolExecutor(1) as thread):
        app = App(db, events, random.Random(f"edits {seed}"))
        try:
            for number in range(rounds):
                if problems:
                    break
                round_edits, round_faults = ((total + number) // rounds for total in (edits, faults))
                editing = thread.submit(app.edit, round_edits, GAP * (round_faults + 1))
                injector.inflict(round_faults)
                editing.result()
                problems = settle(cluster)
                say(f"round {number + 1} of {rounds}: {app.edits} edits so far, {len(problems)} problems")
        finally:
            app.abandoned.set()
    return Result(app.edits, app.events, injector.counts, problems)
