"""`scrubjay usage`."""

import json
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from scrubjay.cli.options import Json
from scrubjay.cli.running import with_store

if TYPE_CHECKING:
    from scrubjay.store.connection import Store

app = typer.Typer()
_FIGURES = ("calls", "input", "cached", "output")


@app.command()
def usage(
    days: Annotated[int, typer.Option(min=1, max=400, help="How far back to look.")] = 1,
    as_json: Json = False,
) -> None:
    """Show model calls, tokens and cost, by day, bot and person."""
    from scrubjay.chat.events import now
    from scrubjay.usage import used

    async def work(store: "Store") -> None:
        rows = [
            {"day": str(day), "bot": bot, "person": person}
            | {name: figures.get(name, 0) for name in _FIGURES}
            | {"dollars": figures.get("microdollars", 0) / 1e6}
            for day in (now().date() - timedelta(back) for back in reversed(range(days)))
            for (bot, person), figures in (await used(store, day)).items()
        ]
        table = ["\t".join(map(str, row)) for row in (*rows[:1], *(r.values() for r in rows))]
        print(json.dumps(rows) if as_json else "\n".join(table) or "No model has been called.")

    with_store(work)
