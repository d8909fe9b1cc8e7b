"""`scrubjay history`."""

from pathlib import Path
from typing import Annotated

import typer

from scrubjay.cli.options import Json, Scope
from scrubjay.cli.running import with_store

app = typer.Typer(help="Import what was said elsewhere.", no_args_is_help=True)


@app.command("import")
def import_history(
    file: Annotated[Path, typer.Argument(help="JSON Lines; - for input.")],
    scope: Scope,
    as_json: Json = False,
) -> None:
    """Import messages with id, speaker, text, at and optionally thread."""
    from scrubjay.cli import transfer

    with_store(lambda store: transfer.import_history(store, scope, file, as_json))
