"""The manual: the tutorial's commands do what it says, and every link, command and flag is in place."""

import json
import os
import re
import subprocess
from contextlib import ExitStack
from urllib.parse import unquote

from harness.paths import ROOT, STOKER
from harness.process import PATIENCE, Process, free_port, tethered, wait_until

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md"),
         *ROOT.glob("clients/*/*.md"), *ROOT.glob("deploy/**/*.md")]
SHARED_FLAGS = {"--help", "--config", "--log-format", "--log-level"}  # Described once, outside the table.
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def steps(page):
    """Each `sh` block whole, and each command of a `console` block with the output that it shows."""
    for language, text in BLOCK.findall(page):
        assert language in ("sh", "console")
        if language == "sh":
            yield text.strip(), None
        else:
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                yield tuple(step.split("\n", 1))


def test_the_tutorial_works_as_written(directory):
    page = (ROOT / "docs/tutorial.md").read_text()
    ports = {usual: free_port() for usual in ("11311", "7557", "7558", "7559")}
    assert all(usual in page for usual in ports), "a listener would fall back to its default port"
    page = re.sub("|".join(ports), lambda usual: str(ports[usual[0]]), page)
    listens_on = {"memcached": ports["11311"], "stoker": ports["7557"]}
    (directory / "bin").mkdir()
    (directory / "bin/stoker").symlink_to(STOKER)
    env = os.environ | {"PATH": f"{directory / 'bin'}:{os.environ['PATH']}"}

    def shell(command):
        result = subprocess.run(tethered(["bash", "-eo", "pipefail", "-c", command]), cwd=directory,
                                env=env, capture_output=True, text=True, timeout=PATIENCE)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return result.stdout

    compared = 0
    with ExitStack() as servers:
        for command, shown in steps(page):
            if command.endswith("&"):
                server = Process(["bash", "-c", f"exec {command[:-1]}"], directory / "log", directory, env)
                servers.callback(server.kill)
                server.wait_for_port(listens_on[command.split()[0]])
                if command.startswith("stoker"):
                    # As a reader would find it: `why` says "stale" until the first listing has ended.
                    wait_until(lambda: json.loads(shell("stoker status --json"))["stale"] == 0, "the start")
            elif shown is None:
                shell(command)
            else:
                printed = shell(command)
                assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed), (command, printed)
                compared += 1
    assert compared


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link that stays in the repository."""
    prose = re.sub(r"`[^`\n]*`|<!--.*?-->", "", BLOCK.sub("", page.read_text()))
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = unquote(target).partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_somewhere():
    broken = [f"{page.relative_to(ROOT)}: {file}#{anchor}" for page in PAGES for file, anchor in links(page)
              if not file.exists() or (anchor and anchor not in anchors(file))]
    assert not broken, "\n".join(broken)


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/*.md")) - {file for file, _ in links(ROOT / "README.md")} == set()


def help_of(*command):
    return subprocess.run([STOKER, *command, "--help"], capture_output=True, text=True, check=True).stdout


def test_every_command_and_flag_is_in_the_reference():
    page = (ROOT / "docs/commands.md").read_text()
    commands = re.findall(r"^  (\w+) ", help_of().partition("Subcommands:")[2], re.MULTILINE)
    assert "run" in commands
    for command in commands:
        synopsis = " ".join(re.findall(rf"^\| `{command}\b[^`]*`", page, re.MULTILINE))
        assert synopsis, command
        flags = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", help_of(command), re.MULTILINE))
        assert set(re.findall(r"--[\w-]+", synopsis)) == flags - SHARED_FLAGS, command
