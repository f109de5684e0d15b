"""An app that takes 50 ms for each page, however many are asked for at once. Usage: origin.py PORT"""

import asyncio
import contextlib
import sys

SECONDS = 0.05
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n"


def page(path: bytes) -> bytes:
    return b"<html>%s%s</html>" % (path, b" text" * 800)


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            body = page((await reader.readuntil(b"\r\n\r\n")).split()[1])
            await asyncio.sleep(SECONDS)
            writer.write(HEAD % len(body) + body)


async def serve(port: int) -> None:
    await (await asyncio.start_server(answer, "127.0.0.1", port)).serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
