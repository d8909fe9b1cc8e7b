"""Tells people that the store is full. The gateway does so itself, as the outbox needs Redis."""

import asyncio
import logging
import time
from importlib import import_module
from secrets import token_hex

from scrubjay.chat.events import Event, Kind
from scrubjay.chat.posts import Post
from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay_queue.outbox import PlatformError

log = logging.getLogger(__name__)
_EVERY = 600
_TEXT = (
    "My storage is full, so I cannot take messages just now. Please tell whoever runs me. "
    "I will try yours again once there is room; if no answer comes then, send it again."
)


class Apologies:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._next: dict[str, float] = {}
        self._sending: set[asyncio.Task[None]] = set()

    def offer(self, event: Event) -> None:
        """Only to a person who waits for an answer, and to each only once in a while."""
        person, at = event.place.account(event.user), time.monotonic()
        awaited = event.kind in (Kind.MESSAGE, Kind.COMMAND) and not event.from_bot
        if awaited and at >= self._next.get(person, at):
            self._next[person] = at + _EVERY
            self._sending.add(task := asyncio.create_task(self._send(event)))
            task.add_done_callback(self._sending.discard)

    async def _send(self, event: Event) -> None:
        place = event.place
        only_for = event.user if event.reply_to or not place.direct else ""
        post = Post(place=place, text=_TEXT, only_for=only_for, reply_to=event.reply_to)
        adapter = import_module(f"scrubjay.{place.platform}.platform")
        try:
            async with adapter.open_platform(self._settings, place.bot) as platform:
                await platform.send(post, token_hex(12))
        except (Problem, PlatformError) as error:
            log.warning("A person could not be told that the store is full: %s", error)
