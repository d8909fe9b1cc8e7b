"""Options that several commands share."""

from typing import Annotated

import typer


def parse_scope(key: str) -> str:
    from scrubjay_memory import scopes
    from scrubjay_memory.errors import Refused

    try:
        return scopes.parse(key)
    except Refused as refusal:
        raise typer.BadParameter(str(refusal)) from None


Scope = Annotated[
    str,
    typer.Option(
        metavar="KEY", parser=parse_scope, help="Such as user:local:ann or team:slack:T1."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
