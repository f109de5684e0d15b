"""What the examples' runners share."""

import argparse
import contextlib
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .process import accepts


def require_free_port(parser: argparse.ArgumentParser, port: int | None) -> None:
    if port is not None and (not 0 < port < 65536 or accepts(port)):
        parser.error(f"port {port} is not free; choose another from 1 to 65535")


@contextlib.contextmanager
def directory_until_stopped() -> Iterator[Path]:
    """SIGTERM and SIGHUP end the block as Ctrl-C does, so that its servers and files are cleared away."""
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="stoker-") as name, contextlib.suppress(KeyboardInterrupt):
        yield Path(name)
