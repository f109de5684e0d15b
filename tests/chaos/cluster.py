"""The processes of a chaos run: MariaDB, two memcacheds, a scheduler and its workers; and its stores."""

import os
import subprocess
import textwrap
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from harness import Memcached, MysqlServer, Process, Site

from . import content
from .stores import Directory, MemcachedPool, Store, Table
from .views import VIEWS

WORKERS = 3


class Member:
    """A process that can be started again."""

    def __init__(self, name: str, process: Process, start: Callable[[], Process]) -> None:
        self.name = name
        self.process = process
        self._start = start

    def start(self) -> None:
        self.process = self._start()


class Cluster(ExitStack):
    """Use it from one thread: a process dies with the thread that started it."""

    def start(self, directory: Path) -> None:
        # Commits must outlive a SIGKILL, or the source itself would step back with no event.
        self.mysql = self.enter_context(MysqlServer(directory, "--innodb-flush-log-at-trx-commit=2"))
        self.db = self.enter_context(self.mysql.create_database())
        self.caches = [self.enter_context(Memcached(directory)) for _ in range(2)]
        self.public = directory / "public"
        self.stores: dict[str, Store] = {
            "cache": MemcachedPool(self.caches), "files": Directory(self.public), "table": Table(self.db),
        }
        self.site = self.enter_context(Site(directory, self.db, self.caches[0]))
        content.create(self.db)
        self._configure()
        self._install_triggers()

        self.members = {
            "database": [_server("database", self.mysql)],
            "memcached": [_server(f"memcached {n}", cache) for n, cache in enumerate(self.caches)],
            "scheduler": [Member("scheduler", self._start_scheduler(), self._start_scheduler)],
            "worker": [Member(f"worker {n}", self._start_worker(), self._start_worker)
                       for n in range(WORKERS)],
        }

    def require_running(self) -> None:
        for members in self.members.values():
            for member in members:
                member.process.require_running()

    def _configure(self) -> None:
        # The audit would mend what the run is looking for. The sweep only refills what is missing.
        self.site.scheduler |= {"audit": False, "sweep": "5s"}
        self.site.stores = {name: store.settings for name, store in self.stores.items()}
        tables = [content.OUTBOX]
        files: dict[str, str] = {}
        for section in content.SECTIONS:
            for view in VIEWS:
                place = f'store = "{view.store}"' if view.store else "fragment = true"
                table = f"[view.@_{view.name}]\n{place}{textwrap.dedent(view.recipe)}"
                tables.append(table.replace("@", section))
                files |= {name.replace("@", section): text.replace("@", section)
                          for name, text in view.files.items()}
        self.site.configure("\n".join(tables), files)

    def _install_triggers(self) -> None:
        login = self.db.settings
        subprocess.run(["mariadb", "--no-defaults", f"--socket={self.mysql.socket}",
                        f"--user={login['user']}", str(login["database"])],
                       env=os.environ | {"MYSQL_PWD": str(login["password"])},
                       input=self.site.stoker("triggers").stdout.encode(), check=True)

    def _start_scheduler(self) -> Process:
        return self.site.start("scheduler", wait=False)

    def _start_worker(self) -> Process:
        return self.site.spawn("worker", "--workers", "2")


def _server(name: str, server: Memcached | MysqlServer) -> Member:
    def start() -> Process:
        server.start()
        return server.process

    return Member(name, server.process, start)
