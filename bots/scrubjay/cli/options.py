"""Options that several commands share."""

import re
from typing import Annotated

import typer


def parse_scope(key: str) -> str:
    from scrubjay_memory import scopes
    from scrubjay_memory.errors import Refused

    try:
        return scopes.parse(key)
    except Refused as refusal:
        raise typer.BadParameter(str(refusal)) from None


def parse_name(name: str) -> str:
    from scrubjay_memory.scopes import NAME

    if not re.fullmatch(NAME, name):
        raise typer.BadParameter("use letters, digits and . @ + - _")
    return name.lower()


Bot = Annotated[str, typer.Option(metavar="NAME", parser=parse_name, help="The bot to use.")]
Scope = Annotated[
    str,
    typer.Option(
        metavar="KEY", parser=parse_scope, help="Such as user:local:ann or team:slack:T1."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
