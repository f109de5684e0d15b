"""An example's `public` directory on PHP's own web server, and visitors to it."""

import http.client
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from .php import addresses
from .process import PATIENCE, Process, free_port
from .site import Site


class PhpSite:
    """Starts at once. `env` is added to the site's addresses."""

    def __init__(self, site: Site, public: Path, port: int | None = None,
                 env: Mapping[str, str] | None = None) -> None:
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        settings = [f"-dsession.save_path={site.directory}", "-derror_reporting=-1", "-dlog_errors=1"]
        self.process = Process(["php", *settings, "-S", f"127.0.0.1:{self.port}", "-t", public,
                                public / "index.php"],
                               site.directory / "php.log", env={**addresses(site), **(env or {})})
        self.process.wait_for_port(self.port)

    def __enter__(self) -> "PhpSite":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()

    def errors(self) -> list[str]:
        """PHP's warnings and errors so far."""
        return [line for line in self.process.log().splitlines() if " PHP " in line and "started" not in line]


class Page(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Visitor:
    """Keeps one cookie, and follows redirects."""

    def __init__(self, web: PhpSite) -> None:
        self._port = web.port
        self.cookie = ""

    def request(self, path: str, form: Mapping[str, object] | None = None) -> Page:
        """A GET, or with `form` a POST."""
        connection = http.client.HTTPConnection("127.0.0.1", self._port, PATIENCE)
        headers = {"Cookie": self.cookie, "Content-Type": "application/x-www-form-urlencoded"}
        connection.request("GET" if form is None else "POST", path, urlencode(form or {}), headers)
        with connection.getresponse() as reply:
            page = Page(reply.status, reply.headers, reply.read().decode())
        connection.close()
        for cookie in page.headers.get_all("Set-Cookie", []):
            self.cookie = cookie.split(";")[0]
        return self.request(page.headers["Location"]) if page.status == 303 else page

    def get(self, path: str) -> str:
        """A page that must be there."""
        page = self.request(path)
        if page.status != 200:
            raise AssertionError(f"{path} answered {page.status}:\n{page.text}")
        return page.text
