"""Runs the site configurations of deploy/nginx, changed only as a user would change them."""

from collections.abc import Mapping
from pathlib import Path

from .nginx import Nginx
from .paths import ROOT

DEPLOY = ROOT / "deploy" / "nginx"


def deployed_nginx(directory: Path, name: str | Path, changes: Mapping[str, str],
                   port: int | None = None) -> Nginx:
    """Starts deploy/nginx/NAME, or a file like it, with each text of `changes` replaced."""
    text = (DEPLOY / name).read_text()
    for old, new in {"listen 80;": "", "include stoker/": f"include {DEPLOY}/stoker/", **changes}.items():
        if old not in text:
            raise ValueError(f"{name} no longer holds {old!r}")
        text = text.replace(old, new)
    http, server = text.split("\nserver {")
    return Nginx(directory, server.rstrip().removesuffix("}"), http, port)
