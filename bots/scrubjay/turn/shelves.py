"""Turns that are set aside or parked, and should now never go on."""

from collections.abc import Callable, Sequence

from scrubjay.chat.events import Event
from scrubjay.store.connection import Store
from scrubjay_queue import aside


async def discard_turns(
    store: Store,
    unwanted: Callable[[list[Event]], bool],
    conversation: str | None = None,
    shelves: Sequence[aside.Shelf] = ("aside", "parked"),
) -> int:
    discarded = 0
    for shelf in shelves:
        for turn in await aside.list_set_aside(store.queue, shelf):
            if conversation in (None, turn.conversation):
                entries = await aside.entries_of(store.queue, turn.id)
                if unwanted([Event.model_validate_json(entry.payload) for entry in entries]):
                    discarded += await aside.discard(store.queue, turn.id, shelf)
    return discarded
