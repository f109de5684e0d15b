"""The plain PHP site of examples/pages, copied into a private site's directory."""

import secrets
import shutil

from .paths import ROOT
from .php_site import PhpSite
from .site import Site

EXAMPLE = ROOT / "examples" / "pages"


def serve(site: Site, port: int | None = None) -> PhpSite:
    """Starts PHP on the copy in `app`, and configures stoker with the example's view."""
    app = shutil.copytree(EXAMPLE, site.directory / "app")
    site.env["STOKER_SECRET"] = secrets.token_hex()
    web = PhpSite(site, app / "public", port, site.env)
    site.sources = {"app": {"type": "http", "url": web.url, "host": f"127.0.0.1:{web.port}",
                            "secret_env": "STOKER_SECRET"}}
    example = (EXAMPLE / "stoker.toml").read_text()
    site.configure(example[example.index("[view.page]"):])
    return web
