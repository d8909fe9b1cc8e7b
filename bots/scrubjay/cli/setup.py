"""`scrubjay init`, `scrubjay doctor` and `scrubjay manifest`."""

from typing import Annotated

import typer

from scrubjay.cli.running import reporting

app = typer.Typer()


def _parse_bot(name: str) -> str:
    from pydantic import TypeAdapter, ValidationError

    from scrubjay.settings import BotName

    try:
        return TypeAdapter(BotName).validate_python(name.lower())
    except ValidationError:
        raise typer.BadParameter("use up to 32 of a-z, 0-9 and -, a letter first") from None


def _parse_url(url: str) -> str:
    import re

    if not re.fullmatch(r"https://[^\s/?#]+[^\s?#]*", url):
        raise typer.BadParameter("Slack needs an address such as https://jay.example.com")
    return url


Bot = Annotated[str, typer.Option(metavar="NAME", parser=_parse_bot, help="The bot's name.")]
Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        parser=_parse_url,
        help="The gateway's public address, for Slack's events over HTTP in place of Socket Mode.",
    ),
]


@app.command()
def init(bot: Bot = "scrubjay", url: Url = None) -> None:
    """Connect a model, Slack and Discord. It is safe to run again."""
    from scrubjay.setup.interview import interview

    _silence_logs()
    with reporting():
        interview(bot, url)


@app.command()
def doctor() -> None:
    """Check Redis, the models, the platforms, the managers and the review channels."""
    import asyncio

    from scrubjay.setup.doctor import examine

    _silence_logs()
    with reporting():
        healthy = asyncio.run(examine())
    raise typer.Exit(0 if healthy else 1)


@app.command()
def manifest(bot: Bot = "scrubjay", url: Url = None) -> None:
    """Print the Slack app's manifest."""
    import json

    from scrubjay.slack import manifest

    print(json.dumps(manifest.manifest(bot, url), indent=2))


def _silence_logs() -> None:
    """A failure is told once, with its mend, and not again by whatever met it."""
    import logging

    logging.disable()
