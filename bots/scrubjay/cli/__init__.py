"""The `scrubjay` command. Each command imports what it needs, so that `--help` is instant."""

import gc
import os
import sys
from contextlib import suppress
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from scrubjay.cli import (
    backup,
    coding,
    console,
    evaluation,
    history,
    memory,
    setup,
    status,
    turns,
    usage,
)
from scrubjay.cli.options import Bot, parse_name
from scrubjay.cli.running import as_part, monitored, reporting, with_store

app = typer.Typer(
    help="A self-hosted AI teammate for Slack and Discord. With no command it runs where "
    "platform tokens are set, and otherwise chats.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(setup.app)
app.add_typer(evaluation.app)
app.add_typer(status.app)
app.add_typer(usage.app)
app.add_typer(backup.app)
app.add_typer(console.app)
app.add_typer(coding.app)
app.add_typer(memory.app, name="memory")
app.add_typer(history.app, name="history")
app.add_typer(turns.app, name="turns")
Supervised = Annotated[bool, typer.Option("--supervised", hidden=True)]
ModelFlag = Annotated[str | None, typer.Option(help="In place of SCRUBJAY_MODEL.")]


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        from scrubjay.configuration import load_settings

        with reporting():
            has_platforms = load_settings().has_platforms
        run() if has_platforms else chat()


@app.command()
def chat(
    user: Annotated[
        str | None,
        typer.Option(parser=parse_name, metavar="NAME", help="Who you are. Default: your login."),
    ] = None,
    bot: Bot = "scrubjay",
    model: ModelFlag = None,
) -> None:
    """Chat in the terminal. Piped, it takes a message a line."""
    from scrubjay.process import terminal
    from scrubjay.terminal.platform import operator_name

    with_store(
        lambda store: terminal.chat(store, user or operator_name(), bot), bot=bot, model=model
    )


@app.command()
def run() -> None:
    """Run everything: the adapters that have credentials, and the workers."""
    from scrubjay.process import supervisor
    from scrubjay.process.background import in_background
    from scrubjay.store.connection import Store

    async def supervise(store: Store) -> None:
        store.settings.require_platforms()
        down: list[str] = []
        async with monitored(store, down), in_background(store.mirror.run()):
            await supervisor.supervise(["gateway", *["worker"] * store.settings.workers], down)

    with_store(supervise, service=True)


@app.command()
def gateway(supervised: Supervised = False) -> None:
    """Run only the adapters and the Markdown folder."""
    from scrubjay.process.gateway import gateway, gateway_with_files

    as_part("gateway", gateway if supervised else gateway_with_files, supervised)


@app.command()
def worker(supervised: Supervised = False) -> None:
    """Run only a worker, which takes turns and replies."""
    from scrubjay.process.worker import worker

    as_part("worker", worker, supervised)


def main() -> None:
    # Search multiplies one vector at a time, which threads only slow down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At Python's default of 700, collecting takes a fifth of the time that imports take.
    gc.set_threshold(20_000)
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    try:
        app(prog_name="scrubjay")
    except SystemExit as done:
        # All is saved by now. Tearing down the interpreter would only take time, and aborts
        # if the embedding model is still loading on its thread.
        with suppress(BrokenPipeError):
            sys.stdout.flush()
        os._exit(done.code if isinstance(done.code, int) else 0)
