"""Reads a running stoker's /metrics and /healthz."""

import http.client
from collections.abc import Mapping

from .site import Site


def get(site: Site, path: str, headers: Mapping[str, str] | None = None) -> tuple[int, str]:
    connection = http.client.HTTPConnection("127.0.0.1", site.http_port, timeout=120)
    try:
        connection.request("GET", path, headers=dict(headers or {}))
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def scrape(site: Site) -> dict[str, float]:
    """Each sample by its name and labels, less the prefix: `stale{view="post"}`."""
    status, text = get(site, "/metrics")
    if status != 200:
        raise AssertionError(f"/metrics answered {status}: {text}")
    samples = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {name.removeprefix("stoker_"): float(value) for name, value in samples}
