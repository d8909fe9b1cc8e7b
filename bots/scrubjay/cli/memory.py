"""`scrubjay memory`: the operator's way to any scope."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scrubjay.cli.options import Json, Scope, Yes, parse_scope
from scrubjay.cli.running import with_store

if TYPE_CHECKING:
    from scrubjay.store.connection import Store

app = typer.Typer(help="Add, list, search, forget, import and export notes.", no_args_is_help=True)


@app.command()
def add(
    text: Annotated[list[str], typer.Argument(help="The note, or - to read it from input.")],
    scope: Scope,
    until: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Last day.")] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Never move it to the archive.")] = False,
    as_json: Json = False,
) -> None:
    """Add a note. If a model is set, the note replaces any that it contradicts."""
    from scrubjay.cli import notes

    ends = until and until.date()
    _in_step(scope, lambda store: notes.add(store, scope, " ".join(text), ends, pin, as_json))


@app.command("list")
def list_notes(scope: Scope, as_json: Json = False) -> None:
    """List a scope's notes, archived ones included."""
    from scrubjay.cli import notes

    _in_step(scope, lambda store: notes.show(store, scope, as_json))


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="The query, or - for a query a line.")],
    scope: Scope,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="Hits on a page.")] = 10,
    page: Annotated[int, typer.Option(min=1, max=1000)] = 1,
    as_json: Json = False,
) -> None:
    """Rank notes and history as a turn does."""
    from scrubjay.cli import notes

    _in_step(scope, lambda store: notes.search(store, scope, " ".join(query), limit, page, as_json))


@app.command()
def forget(
    note: Annotated[list[str], typer.Argument(help="The note's id, or its exact text.")],
    scope: Scope,
    as_json: Json = False,
) -> None:
    """Forget a note."""
    from scrubjay.cli import notes

    _in_step(scope, lambda store: notes.forget(store, scope, " ".join(note), as_json))


@app.command()
def undo(
    scope: Scope,
    change: Annotated[str, typer.Argument(help="A change's id. Default: the last.")] = "",
    as_json: Json = False,
) -> None:
    """Take back a change."""
    from scrubjay.cli import notes

    _in_step(scope, lambda store: notes.undo(store, scope, change, as_json))


@app.command()
def log(scope: Scope, as_json: Json = False) -> None:
    """Show a scope's changes, oldest first."""
    from scrubjay.cli import notes

    _in_step(scope, lambda store: notes.log(store, scope, as_json))


@app.command()
def clear(scope: Scope, yes: Yes = False, as_json: Json = False) -> None:
    """Forget all of a scope's notes, as one change that can be undone."""
    from scrubjay.cli import notes

    if not yes:
        typer.confirm(f"Forget every note in {scope}?", abort=True, err=True)
    _in_step(scope, lambda store: notes.clear(store, scope, as_json))


@app.command("import")
def import_notes(
    file: Annotated[Path, typer.Argument(help="Markdown, a list or JSON Lines; - for input.")],
    scope: Scope,
    as_json: Json = False,
) -> None:
    """Import notes. Those that the scope already has are skipped."""
    from scrubjay.cli import transfer

    _in_step(scope, lambda store: transfer.import_notes(store, scope, file, as_json))


@app.command()
def export(scope: Scope, as_json: Json = False) -> None:
    """Print a scope's notes as JSON Lines, which `import` reads back."""
    from scrubjay.cli import transfer

    _in_step(scope, lambda store: transfer.export(store, scope, as_json))


@app.command()
def copy(
    scope: Scope,
    to: Annotated[str, typer.Option(metavar="KEY", parser=parse_scope, help="The other scope.")],
    as_json: Json = False,
) -> None:
    """Copy a scope's notes to another."""
    from scrubjay.cli import transfer

    _in_step(scope, lambda store: transfer.copy(store, scope, to, as_json), to)


@app.command()
def erase(
    scope: Annotated[
        str, typer.Option(metavar="KEY", parser=parse_scope, help="Their user scope.")
    ],
    yes: Yes = False,
) -> None:
    """Erase a person's notes and history for good, as `forget me` does."""
    from scrubjay.changes.erasure import erase_person

    if not scope.startswith("user:"):
        raise typer.BadParameter("give the person's user: scope", param_hint="--scope")
    if not yes:
        typer.confirm(f"Erase all of {scope}? This cannot be undone.", abort=True, err=True)

    async def work(store: "Store") -> None:
        known = await store.memory.scopes_of([person := scope.removeprefix("user:")])
        print(await erase_person(store, person))
        if not known:
            print(f"{scope} had no notes or direct chats here. Check that it is the right key.")

    with_store(work)


@app.command()
def audit(
    verdicts: Annotated[
        bool, typer.Option("--verdicts", help="The trust filter's, as JSON.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print who proposed and approved what, and when, as CSV."""
    from scrubjay.cli import audit

    with_store(lambda store: audit.verdicts(store) if verdicts else audit.export(store, as_json))


def _in_step(scope: str, work: Callable[["Store"], Awaitable[None]], *others: str) -> None:
    """Takes in edits to the scope's files first, and leaves the files up to date."""

    async def with_files(store: "Store") -> None:
        mirror = store.mirror
        await mirror.sync(scope, *others)
        await work(store)
        await mirror.sync(scope, *others)

    with_store(with_files)
