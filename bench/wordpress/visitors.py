"""The load: kept-alive connections that each ask for a page at a steady pace."""

import asyncio
import itertools
import random
import time
from collections.abc import Sequence
from typing import NamedTuple

CONNECTIONS = 64
PAUSE = 0.1  # Seconds from one request of a connection to its next.


class Visit(NamedTuple):
    at: float  # Seconds from the start.
    took: float


class Connection:
    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def get(self, uri: str) -> tuple[int, bytes]:
        self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._streams
        headers = f"Host: 127.0.0.1:{self._port}\r\nUser-Agent: visitor\r\n"
        writer.write(f"GET {uri} HTTP/1.1\r\n{headers}\r\n".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if length := head.partition(b"\r\ncontent-length:")[2]:
            body = await reader.readexactly(int(length.split()[0]))
        else:
            body = b""
            while size := int(await reader.readline(), 16):
                body += (await reader.readexactly(size + 2))[:-2]
            await reader.readline()
        if b"\r\nconnection: close" in head:
            self.close()
        return int(head.split()[1]), body

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


def visit(port: int, uris: Sequence[str], start: float, seconds: float) -> list[Visit]:
    """Page N of `uris` is asked for 1/N as often as the first. `start` is in time.monotonic()."""
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(uris) + 1)))
    visits = []

    async def visitor(number: int) -> None:
        rng, connection = random.Random(number), Connection(port)
        due = start + PAUSE * number / CONNECTIONS
        while due < start + seconds:
            await asyncio.sleep(due - time.monotonic())
            [uri] = rng.choices(uris, cum_weights=weights)
            sent = time.monotonic()
            status, _ = await connection.get(uri)
            if status != 200:
                raise RuntimeError(f"{uri} answered {status}")
            visits.append(Visit(sent - start, time.monotonic() - sent))
            # A late answer delays this visitor's next request; it does not cause a burst of them.
            due = max(due + PAUSE, time.monotonic())
        connection.close()

    async def crowd() -> None:
        await asyncio.gather(*map(visitor, range(CONNECTIONS)))

    asyncio.run(crowd())
    return visits
