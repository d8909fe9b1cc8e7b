"""The adapters' way into the inboxes."""

import asyncio
import logging
from weakref import WeakValueDictionary

from scrubjay.chat.attention import attention
from scrubjay.chat.events import LOCAL, Event, Kind
from scrubjay.chat.syntax import command_in
from scrubjay.store.connection import Store
from scrubjay_memory.note import printable
from scrubjay_memory.secrets import blank
from scrubjay_queue.attempt import REDIS_DOWN
from scrubjay_queue.entry import Entry, Lane

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._in_order: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def accept(self, event: Event) -> None:
        """Returns once the event is stored, however long Redis is away."""
        text = printable(event.text)
        safe = blank(text)
        event = event.but(text=safe, had_secret=safe != text)
        async with self._in_order.setdefault(event.place.conversation, asyncio.Lock()):
            while True:
                try:
                    return await self._append(event)
                except REDIS_DOWN as error:
                    log.warning("Holding a message until Redis is back: %s", error)

    async def prefill(self, command: str) -> str:
        """The text that a button's form opens with."""
        word, _, reference = command.partition(" ")
        if word == "edit":
            proposal = await self._store.memory.review.get(reference.partition(".")[0])
            if proposal and proposal.waits and proposal.change.added:
                return proposal.change.added[0].text
        return ""

    async def _append(self, event: Event) -> None:
        place, settings = event.place, self._store.settings
        if not place.direct and event.kind in (Kind.MESSAGE, Kind.OVERHEARD):
            if (kind := await attention(self._store, event)) is None:
                return
            event = event.but(kind=kind)
        entry = Entry(
            id=f"{place.bot}:{event.id}",
            payload=event.model_dump_json(exclude_defaults=True),
            lane=Lane.DIRECT if place.direct else Lane.GROUP,
            interrupts=place.direct or command_in(event) == ("stop", ""),
        )
        rates = {place.account(event.user): settings.person_rate}
        if not place.direct:
            rates[place.channel_scope] = settings.channel_rate
        unlimited = place.platform == LOCAL or event.kind not in (Kind.MESSAGE, Kind.COMMAND)
        await self._store.inbox.accept(place.conversation, entry, {} if unlimited else rates)
