"""The example book site, on a private site's database and cache."""

import shutil

from .paths import ROOT
from .php import run_php
from .php_site import PhpSite
from .site import Site

DIRECTORY = ROOT / "examples" / "books"


def install(site: Site, *generator_arguments: str) -> str:
    """Generates the content and configures the example's views. Returns the generator's summary."""
    shutil.copytree(DIRECTORY / "templates", site.directory / "templates")
    example = (DIRECTORY / "stoker.toml").read_text()
    site.configure(example[example.index("[view."):])
    return php(site, "generate.php", *generator_arguments)


def php(site: Site, script: str, *arguments: str) -> str:
    return run_php(site, DIRECTORY / script, *arguments)


def serve(site: Site, port: int | None = None) -> PhpSite:
    return PhpSite(site, DIRECTORY / "public", port)
