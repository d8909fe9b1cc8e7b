"""`scrubjay eval`."""

from typing import Annotated

import typer

from scrubjay.cli.options import Bot, Json
from scrubjay.cli.running import reporting

app = typer.Typer()


@app.command("eval")
def evaluate(
    model: Annotated[str | None, typer.Option(help="In place of the bot's model.")] = None,
    bot: Bot = "scrubjay",
    max_tokens: Annotated[
        int | None, typer.Option(min=1, help="Cut each answer at this many tokens.")
    ] = None,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds for each case.")] = 60,
    as_json: Json = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="List the failures.")] = False,
) -> None:
    """Score your model on model-labelled memory cases. Your own memory is not touched."""
    import uvloop

    from scrubjay.configuration import load_settings
    from scrubjay.evaluation import running
    from scrubjay.process.logs import start_logging

    start_logging(service=False)
    with reporting():
        settings = load_settings(bot, model=model)
        endpoint = running.choose(settings, bot)
        report = uvloop.run(running.evaluate(settings, bot, endpoint, timeout, max_tokens))
        print(report.as_json(verbose) if as_json else report.as_text(verbose))
