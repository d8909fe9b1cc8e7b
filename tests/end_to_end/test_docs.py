"""The README and docs/ say only what works."""

import asyncio
import json
import re
import shlex
import sys
from pathlib import Path

import pytest
import typer

from scrubjay.cli import app
from scrubjay.commands import COMMANDS
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(name, containing):
    found = re.findall(r"^```\w*\n(.*?)^```", (ROOT / name).read_text(), re.M | re.S)
    return next(block for block in found if containing in block)


async def shell(scrubjay, script):
    env = scrubjay.env | {"PATH": f"{Path(sys.executable).parent}:{scrubjay.env['PATH']}"}
    process = await asyncio.create_subprocess_exec(
        *("sh", "-ec", script), env=env, cwd=scrubjay.folder, stdin=asyncio.subprocess.DEVNULL
    )
    assert await process.wait() == 0


def in_general(text):
    return re.sub(
        r"\b(?=[a-z]*\d)[a-z2-7]{10}\b|(?<=note )\w{10}|(?<=/approve )\w{10}.*|\d{4}-\d\d-\d\d",
        "…",
        text,
    )


async def test_the_readmes_transcript_is_what_happens(scrubjay):
    lines = blocks("README.md", "> /teach").splitlines()
    typed = "\n".join(line[2:] for line in lines if line.startswith("> "))
    shown = [line for line in lines if not line.startswith("> ")]
    said = (await scrubjay.ok("chat", "--user", "ann", input=typed)).splitlines()
    assert [in_general(line) for line in said[: len(shown)]] == [*map(in_general, shown)]


async def test_the_import_and_export_examples_run(scrubjay):
    (scrubjay.folder / "notes.md").write_text("- I like tea\n")
    message = {"id": "1", "speaker": "Ann", "text": "Lunch is at noon", "at": "2026-05-01T10:00Z"}
    (scrubjay.folder / "messages.jsonl").write_text(json.dumps(message))
    await scrubjay.ok("memory", "add", "--scope", "team:local", "We ship on Tuesdays")
    await shell(scrubjay, blocks("docs/files.md", "memory export"))
    assert await scrubjay.notes("user:local:ann") == ["I like tea"]
    assert await scrubjay.notes("team:slack:T1") == ["We ship on Tuesdays"]
    assert "Tuesdays" in (scrubjay.folder / "team.jsonl").read_text()
    assert "noon" in await scrubjay.ok(
        "memory", "search", "--scope", "channel:slack:T1:C1", "lunch"
    )


async def test_the_steps_for_moving_to_another_server_run(scrubjay, redis_server, prefix):
    scrubjay.env["SCRUBJAY_REDIS_PREFIX"] = prefix
    await scrubjay.ok("memory", "add", "--scope", "team:local", "We ship on Tuesdays")
    steps = blocks("docs/backup.md", "move.zip").replace("scrubjay run", "")
    await shell(scrubjay, re.sub(r"redis://\S+", redis_server.url, steps))
    assert redis_server.url in (scrubjay.home / ".env").read_text()
    assert await scrubjay.notes("team:local") == ["We ship on Tuesdays"]


@pages
def test_every_shell_command_and_flag_exists(page):
    starts = r"(?:^|`|bin/|-- |=\S+ )scrubjay ([a-z][^`\n#>]*)"
    for words in re.findall(starts, page.read_text(), re.M):
        commands = [typer.main.get_command(app)]
        for word in shlex.split(re.sub(r"[][]", "", words.replace("\\|", "|"))):
            if word.startswith("--"):
                flags = {flag for c in commands for option in c.params for flag in option.opts}
                assert word in flags, words
            elif hasattr(commands[0], "commands") and word.islower():
                commands = [commands[0].commands[name] for name in word.split("|")]


@pages
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_command_is_documented():
    page = (ROOT / "docs/commands.md").read_text()
    words = [*COMMANDS, *typer.main.get_command(app).commands]
    assert [word for word in words if not re.search(rf"`(scrubjay )?{word}\b", page)] == []
