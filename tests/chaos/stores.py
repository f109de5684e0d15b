"""The stores, as the checker reads them. To add one, implement Store and name it in Cluster.stores."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from harness import Memcached


class Store(Protocol):
    settings: dict[str, object]  # Its [store.NAME] table.

    def contents(self) -> Iterator[tuple[str, bytes]]:
        """Every key with its value, once for each place that holds it."""


class MemcachedPool:
    def __init__(self, servers: Sequence[Memcached]) -> None:
        self._servers = servers
        self.settings: dict[str, object] = {"type": "memcached", "servers": [s.address for s in servers]}

    def contents(self) -> Iterator[tuple[str, bytes]]:
        for server in self._servers:
            yield from server.get_many(server.keys()).items()
