"""The command line of scripts/bench."""

import argparse
import os
import tempfile
from pathlib import Path

from . import full_rebuild
from .measure import Options

BENCHMARKS = {
    "full-rebuild": full_rebuild.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each contender (default 5)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the data (default 1)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no benchmark named {min(unknown)}; use one of: {', '.join(BENCHMARKS)}")
    if arguments.rounds < 1 or arguments.scale <= 0:
        parser.error("--rounds and --scale must be above 0")

    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    for name in arguments.names or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        with tempfile.TemporaryDirectory(prefix="stoker-") as directory:
            BENCHMARKS[name](Options(Path(directory), arguments.rounds, arguments.scale))


if __name__ == "__main__":
    main()
