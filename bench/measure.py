"""Times contenders in turn, and prints each against the first, with its spread."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    directory: Path  # Empty, and removed afterwards.
    rounds: int
    scale: float

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def race(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Each contender returns the seconds that it took. They alternate, so noise falls on all alike."""
    for contender in contenders.values():
        contender()  # Warms the servers' caches.
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            times[name].append(contender())
    return times


def print_rates(times: Mapping[str, Sequence[float]], count: int, unit: str) -> None:
    """Prints a Markdown table. A ratio compares runs of the same round."""
    baseline = next(iter(times.values()))
    print(f"| median (least to most) of {len(baseline)} | {unit}/s | times the baseline |\n|---|---|---|")
    for name, taken in times.items():
        rates = [count / each for each in taken]
        ratios = [base / each for base, each in zip(baseline, taken)]
        ratio = "1" if taken is baseline else _spread(ratios, ".1f")
        print(f"| {name} | {_spread(rates, ',.0f')} | {ratio} |")


def _spread(values: Sequence[float], style: str) -> str:
    return f"{statistics.median(values):{style}} ({min(values):{style}} to {max(values):{style}})"
