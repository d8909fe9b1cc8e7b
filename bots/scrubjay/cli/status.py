"""`scrubjay status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from scrubjay.cli.options import Json
from scrubjay.cli.running import with_store

if TYPE_CHECKING:
    from scrubjay.status import Status
    from scrubjay.store.connection import Store

app = typer.Typer()


@app.command("status")
def show_status(as_json: Json = False) -> None:
    """Show the workers, what waits, and today's use of the model."""
    from scrubjay.status import status

    async def work(store: "Store") -> None:
        found = await status(store)
        if as_json:
            print(found.model_dump_json())
        else:
            print(*found.faults, *(f"{name:<12}{words}" for name, words in _rows(found)), sep="\n")

    with_store(work)


def _rows(status: "Status") -> Iterator[tuple[str, str]]:
    yield "Workers", f"{len(status.workers)}, with {status.running} turns running"
    for worker in status.workers:
        yield "", f"{worker.host}, pid {worker.pid}: {worker.running} running"
    for lane, waiting in status.waiting.items():
        age = f", the oldest for {waiting.oldest_seconds:.0f} s" if waiting.entries else ""
        yield lane.capitalize(), f"{waiting.entries} waiting{age}"
    yield "Reviews", f"{status.reviews} waiting"
    step = " (see `scrubjay turns list`)" if status.set_aside else ""
    yield "Set aside", f"{len(status.set_aside)}{step}"
    use = status.today
    tokens = f"{use.input_tokens:,} tokens in, {use.output_tokens:,} out"
    yield "Model today", f"{use.calls:,} calls, {tokens}, ${use.dollars:.2f}"
    yield "Cache hits", f"{use.cached_share:.0%} of input tokens"
