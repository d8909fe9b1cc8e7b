"""`scrubjay mcp`, `learn` and `hook`: memory for coding agents.

An agent starts them in a repository that may be anyone's, so its `.env` is not read.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scrubjay.cli.options import Bot
from scrubjay.cli.running import reporting, with_store

if TYPE_CHECKING:
    from scrubjay.store.connection import Store
    from scrubjay.visits.visitor import Visitor

app = typer.Typer()
User = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A local name, or slack:T1:U1. Default: your login."),
]
Project = Annotated[
    str | None,
    typer.Option(help="A repository's folder, its remote or a name. Default: this folder."),
]


@app.command()
def mcp(
    user: User = None,
    bot: Bot = "scrubjay",
    project: Project = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer no changes.")] = False,
    http: Annotated[bool, typer.Option("--http", help="Serve teammates, by token.")] = False,
) -> None:
    """Serve memory to coding agents, over stdio or HTTP."""
    from scrubjay.app import open_app
    from scrubjay.chat.events import LOCAL

    async def for_teammates(store: "Store") -> None:
        from scrubjay.coding.http import over_http

        async with open_app(store, platforms=True) as served:
            store.memory.embedder.start()
            await over_http(served, read_only)

    async def for_one(store: "Store") -> None:
        store.memory.embedder.start()
        from scrubjay.coding.project import chosen
        from scrubjay.coding.server import Agent, over_stdio

        visitor = _visitor(user, bot)
        name = await chosen(store.memory, visitor.account, project, Path())
        async with open_app(store, bot, platforms=visitor.platform != LOCAL) as served:
            await over_stdio(served, Agent(visitor, name, read_only))

    if http and (user or project):
        raise typer.BadParameter("over HTTP, each token names its user and each URL its project")
    with_store(for_teammates if http else for_one, service=http, bot=bot, env_here=http)


@app.command()
def learn(
    transcript: Annotated[
        Path | None, typer.Argument(help="Default: the one that a hook's input names.")
    ] = None,
    user: User = None,
    bot: Bot = "scrubjay",
    project: Project = None,
) -> None:
    """Keep what you said in a Claude Code, Codex or Cursor conversation."""
    from scrubjay.app import open_app
    from scrubjay.chat.events import LOCAL
    from scrubjay.coding import learning
    from scrubjay.coding.project import chosen
    from scrubjay.coding.transcript import typed_in

    with reporting():
        ended = (
            learning.Ended(transcript_path=transcript)
            if transcript
            else learning.Ended.read(sys.stdin.buffer.read())
        )
        typed, visitor = typed_in(ended.transcript_path.expanduser()), _visitor(user, bot)

    async def work(store: "Store") -> None:
        name = await chosen(store.memory, visitor.account, project, ended.folder)
        async with open_app(store, bot, platforms=visitor.platform != LOCAL) as served:
            print(await learning.learn(served, visitor, name, typed))

    with_store(work, bot=bot, env_here=False)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def hook(context: typer.Context) -> None:
    """Start `learn` in the background, with these arguments. It never fails."""
    with suppress(Exception):
        from scrubjay.configuration import find_home

        (home := find_home(env_here=False)).mkdir(mode=0o700, parents=True, exist_ok=True)
        with (home / "hook.log").open("w") as log:
            # In a session of its own, since agents end their hooks as they exit.
            command = [sys.executable, "-P", "-m", "scrubjay", "learn", *context.args]
            subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)


def _visitor(user: str | None, bot: str) -> "Visitor":
    from scrubjay.terminal.platform import operator_name
    from scrubjay.visits.visitor import Visitor

    return Visitor.named(user or operator_name(), bot)
