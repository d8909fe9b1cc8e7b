"""The adapters' way into the inboxes."""

import asyncio
import logging
from collections.abc import Callable
from weakref import WeakValueDictionary

from redis import ResponseError

from scrubjay.chat.attention import attention
from scrubjay.chat.events import LOCAL, Event, Kind, route
from scrubjay.chat.syntax import command_in
from scrubjay.store.connection import Store
from scrubjay.store.room import TRY_AGAIN, explain
from scrubjay_memory.database import text
from scrubjay_memory.note import printable
from scrubjay_memory.scopes import personal_scopes
from scrubjay_memory.secrets import blank
from scrubjay_queue.entry import Entry, Lane
from scrubjay_queue.outages import REDIS_DOWN, is_full

log = logging.getLogger(__name__)
# More are left to redelivery and to catching up, or the gateway's memory would fill up too.
_MOST_HELD = 2000


class Intake:
    def __init__(self, store: Store, on_full: Callable[[Event], None] | None = None) -> None:
        """With `on_full`, events wait while the store is full. Without it they fail."""
        self.store, self._on_full = store, on_full
        self._full: ResponseError | None = None
        self._held = 0
        self._in_order: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._noted: set[tuple[str, str]] = set()

    async def accept(self, event: Event) -> None:
        """Returns once the event is stored, however long Redis is away or full."""
        texts = {"text": printable(event.text), "forwarded": printable(event.forwarded)}
        safe = {name: blank(words) for name, words in texts.items()}
        event = event.but(**safe, had_secret=safe != texts)
        in_order = self._in_order.setdefault(event.place.conversation, asyncio.Lock())
        if self._full and self._on_full and (in_order.locked() or self._held >= _MOST_HELD):
            self._on_full(event)
            if self._held >= _MOST_HELD:
                raise ResponseError(*self._full.args)
        self._held += 1
        try:
            async with in_order:
                await self._keep_trying(event)
        finally:
            self._held -= 1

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

    async def _keep_trying(self, event: Event) -> None:
        reported = False
        while True:
            try:
                return await self._append(event)
            except REDIS_DOWN as error:
                log.warning("Holding a message until Redis is back: %s", error)
            except ResponseError as error:
                if not (self._on_full and is_full(error)):
                    raise
                if not self._full:
                    log.error(explain(error, self.store.settings))
                if not reported:
                    self._on_full(event)
                self._full, reported = error, True
                await asyncio.sleep(TRY_AGAIN)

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
        rates = {} if unlimited else rates
        receipt = await self.store.inbox.accept(place.conversation, entry, rates)
        log.info(receipt, extra={"fields": {"messages": [entry.id], "kind": event.kind}})
        self._full = None
        chat = (route(place.platform, place.bot), place.channel)
        if place.direct and event.kind == Kind.MESSAGE and chat not in self._noted:
            await self.store.redis.sadd(self.store.key("directs", chat[0]), chat[1])
            self._noted.add(chat)
