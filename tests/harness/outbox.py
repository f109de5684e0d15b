"""Installs a site's outbox as its owner would: `stoker triggers`, piped into the database's own client."""

import os
import subprocess

from .process import PATIENCE, wait_until
from .site import Site


def install(site: Site) -> None:
    settings = site.db.settings
    if site.db.type == "sqlite":
        client = ["sqlite3", str(settings["path"])]
    else:
        client = ["mysql", "--no-defaults", "--protocol=tcp",
                  *(f"--{name}={settings[name]}" for name in ("host", "port", "user", "database"))]
    done = subprocess.run(client, input=site.stoker("triggers").stdout, text=True, capture_output=True,
                          env=os.environ | {"MYSQL_PWD": str(settings.get("password"))}, timeout=PATIENCE)
    if done.returncode != 0:
        raise AssertionError(f"{client[0]} refused the SQL:\n{done.stderr}")


def wait_drained(site: Site) -> None:
    """Waits until every committed row is in the stores."""
    wait_until(lambda: not site.db.execute("SELECT id FROM stoker_outbox LIMIT 1"), "an empty outbox")
    site.wait_fresh()
