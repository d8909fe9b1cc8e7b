"""`scrubjay turns`: the turns that were set aside."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from scrubjay.cli.options import Json
from scrubjay.cli.running import with_store
from scrubjay.errors import Problem

if TYPE_CHECKING:
    from scrubjay.store.connection import Store

app = typer.Typer(
    help="List, retry and discard the turns that were set aside.", no_args_is_help=True
)
Ids = Annotated[list[str], typer.Argument(help="Ids from `turns list`, or: all")]


@app.command("list")
def list_turns(as_json: Json = False) -> None:
    """Show each set-aside turn, and why."""
    from scrubjay_queue.aside import list_set_aside

    async def work(store: "Store") -> None:
        turns = await list_set_aside(store.queue)
        if as_json:
            print(json.dumps([turn.model_dump(mode="json") for turn in turns]))
            return
        lines = [f"{t.id}  {t.at:%Y-%m-%d %H:%M}  {t.conversation}  {t.reason}" for t in turns]
        print("\n".join(lines) or "No turn is set aside.")

    with_store(work)


@app.command()
def retry(ids: Ids) -> None:
    """Run turns again, from their last saved step."""
    with_store(lambda store: _each(store, ids, discard=False))


@app.command()
def discard(ids: Ids) -> None:
    """Drop turns for good."""
    with_store(lambda store: _each(store, ids, discard=True))


async def _each(store: "Store", ids: list[str], discard: bool) -> None:
    from scrubjay_queue import aside

    known = [turn.id for turn in await aside.list_set_aside(store.queue)]
    chosen = known if ids == ["all"] else ids
    if unknown := [id for id in chosen if id not in known]:
        raise Problem(f"No set-aside turn has the id {unknown[0]}. See `scrubjay turns list`.")
    for id in chosen:
        await (aside.discard if discard else aside.retry)(store.queue, id)
    print(f"{len(chosen)} {'discarded' if discard else 'queued again'}.")
