"""The adapters' way into the inboxes."""

import asyncio
import logging
from weakref import WeakValueDictionary

from scrubjay.chat.attention import attention
from scrubjay.chat.events import LOCAL, Event, Kind, route
from scrubjay.chat.syntax import command_in
from scrubjay.store.connection import Store
from scrubjay_memory.database import text
from scrubjay_memory.note import printable
from scrubjay_memory.scopes import personal_scopes
from scrubjay_memory.secrets import blank
from scrubjay_queue.attempt import REDIS_DOWN
from scrubjay_queue.entry import Entry, Lane

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._in_order: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._noted: set[tuple[str, str]] = set()

    async def accept(self, event: Event) -> None:
        """Returns once the event is stored, however long Redis is away."""
        texts = {"text": printable(event.text), "forwarded": printable(event.forwarded)}
        safe = {name: blank(words) for name, words in texts.items()}
        event = event.but(**safe, had_secret=safe != texts)
        async with self._in_order.setdefault(event.place.conversation, asyncio.Lock()):
            while True:
                try:
                    return await self._append(event)
                except REDIS_DOWN as error:
                    log.warning("Holding a message until Redis is back: %s", error)

    async def prefill(self, click: Event) -> str:
        """The text that a button's form opens with."""
        memory, (word, _, reference) = self.store.memory, click.text.partition(" ")
        if word == "edit":
            proposal = await memory.review.get(reference.partition(".")[0])
            if proposal and proposal.waits and proposal.change.added:
                return proposal.change.added[0].text
        if word == "change":
            identity = await memory.people.identity(click.place.account(click.user))
            scopes = personal_scopes(click.place.bot, identity.accounts)
            if note := await memory.notes.find(scopes, reference):
                return note.text
        return ""

    async def direct_chats(self, route: str) -> list[str]:
        """Those that the bot has heard from, to look through after an absence."""
        return [
            text(id) for id in await self.store.redis.smembers(self.store.key("directs", route))
        ]

    async def _append(self, event: Event) -> None:
        place, settings = event.place, self.store.settings
        if not place.direct and event.kind in (Kind.MESSAGE, Kind.OVERHEARD, Kind.EDITED):
            if (kind := await attention(self.store, event)) is None:
                return
            event = event.but(kind=kind)
        entry = Entry(
            id=f"{place.bot}:{event.id}",
            payload=event.model_dump_json(exclude_defaults=True),
            lane=Lane.DIRECT if place.direct else Lane.GROUP,
            interrupts=(place.direct and event.kind in (Kind.MESSAGE, Kind.COMMAND))
            or command_in(event) == ("stop", ""),
        )
        rates = {place.account(event.user): settings.person_rate}
        if not place.direct:
            rates[place.channel_scope] = settings.channel_rate
        unlimited = place.platform == LOCAL or event.kind not in (Kind.MESSAGE, Kind.COMMAND)
        await self.store.inbox.accept(place.conversation, entry, {} if unlimited else rates)
        chat = (route(place.platform, place.bot), place.channel)
        if place.direct and event.kind == Kind.MESSAGE and chat not in self._noted:
            await self.store.redis.sadd(self.store.key("directs", chat[0]), chat[1])
            self._noted.add(chat)
