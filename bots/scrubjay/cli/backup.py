"""`scrubjay backup` and `scrubjay restore`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scrubjay.cli.options import Yes
from scrubjay.cli.running import reporting, with_store

if TYPE_CHECKING:
    from scrubjay.store.connection import Store

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[
        Path | None, typer.Argument(help="A new file. Default: scrubjay-DATE-TIME.zip here.")
    ] = None,
) -> None:
    """Save the store, settings, skills and workspaces to one file."""
    from scrubjay.backup.archive import SETTINGS
    from scrubjay.backup.saving import back_up
    from scrubjay.chat.events import now
    from scrubjay.errors import Problem

    path = file or Path(f"scrubjay-{now():%Y%m%d-%H%M%S}.zip")

    if str(path) == "-":
        raise typer.BadParameter("a backup cannot go to a pipe; name a file")

    async def work(store: "Store") -> None:
        home = store.settings.home
        if not (await _holds_anything(store) or any((home / name).exists() for name in SETTINGS)):
            raise Problem(f"There is nothing to back up in {home}. Check SCRUBJAY_HOME.")
        for name in await back_up(store, path):
            print(f"Left out, as it cannot be read: {name!r}", file=sys.stderr)
        print(f"Saved {path}. It holds secrets and everyone's notes, so keep it private.")

    with_store(work)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
    yes: Yes = False,
    resume: Annotated[
        bool,
        typer.Option(
            "--resume",
            help="For a move: the old deployment has not run since the backup, so its waiting "
            "turns and tokens come too.",
        ),
    ] = False,
) -> None:
    """Put a backup in place of the store, settings, skills and workspaces."""
    from scrubjay.backup import restoring
    from scrubjay.backup.archive import open_checked

    with reporting():
        archive, manifest = open_checked(file)
    what = f"the backup of {manifest.at:%Y-%m-%d %H:%M} UTC"

    async def work(store: "Store") -> None:
        if not (yes or resume) and await _holds_anything(store):
            await _ask(f"Replace this deployment's notes, history and files with {what}?")
        outcome = await restoring.restore(store, archive, resume=resume)
        print(f"Restored {what}. Restart Scrubjay if its settings have changed.")
        if outcome.erased:
            print(f"Left out, as they were erased: {', '.join(sorted(outcome.erased))}.")
        if outcome.paused:
            print(f"One-off routines paused, as they may have run since: {outcome.paused}.")
        for path in outcome.kept:
            print(f"Kept what was there as {path}.")
        if not outcome.purged:
            from scrubjay.changes.erasure import NOT_PURGED

            print(NOT_PURGED)

    with_store(work)


async def _holds_anything(store: "Store") -> bool:
    from scrubjay.backup.restoring import is_used

    folders = (store.settings.home / "memory", store.settings.workspace(""))
    return await is_used(store) or any(any(folder.glob("[!.]*/*")) for folder in folders)


async def _ask(question: str) -> None:
    from scrubjay.errors import Problem
    from scrubjay.process.stdin import stdin_lines

    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if (await anext(stdin_lines(), "")).strip().lower() not in ("y", "yes"):
        raise Problem("Nothing was changed. Pass --yes to restore without being asked.")
