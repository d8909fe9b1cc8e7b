"""The terminal as a platform. Posts wait in a mailbox until their person's chat shows them."""

import asyncio
import getpass
import re
from collections.abc import AsyncIterator
from typing import Any

import tzlocal

from scrubjay.chat.events import LOCAL, Event, File, Place
from scrubjay.chat.platform import Membership, Pace, PanelSize, Profile, Room
from scrubjay.chat.posts import Post
from scrubjay.store.connection import Store
from scrubjay_queue.outbox import Undeliverable

_DAY = 24 * 3600


def operator_name() -> str:
    try:
        return re.sub(r"\W", "_", getpass.getuser().lower())[:64]
    except (KeyError, OSError):  # a container's user may have no name
        return "operator"


def place_of(user: str, bot: str) -> Place:
    return Place(platform=LOCAL, bot=bot, channel=user, direct=True)


class TerminalPlatform:
    command_prefix = "/"
    pace = Pace(first_draft=0.05, between_drafts=0.08)
    panel = PanelSize(items=10, characters=600)

    def __init__(self, store: Store, bot: str) -> None:
        self._store, self._bot = store, bot

    def serves(self, workspace: str) -> bool:
        return True

    def split(self, post: Post) -> list[Post]:
        return [post.flattened()]

    async def profile(self, user: str, *, fresh: bool = False) -> Profile:
        zone = tzlocal.get_localzone_name()
        return Profile(user, zone, memberships=[Membership("team:local", user == operator_name())])

    async def room(self, place: Place) -> Room:
        return Room()

    async def can_read(self, place: Place, user: str) -> bool:
        return place.channel == user

    async def direct(self, user: str) -> Place:
        return place_of(user, self._bot)

    async def likely_managers(self, workspace: str) -> list[str]:
        named = [name for name in self._store.settings.managers if name.islower()]
        return named or [operator_name()]

    async def partner(self, direct: Place) -> str:
        return direct.channel

    async def earlier(self, event: Event, limit: int) -> list[Event]:
        return []

    async def locate(self, event: Event, file: File) -> File:
        return file

    async def download(self, file: File, most: int) -> bytes:
        raise Undeliverable("the terminal takes no attachments")

    async def show_working(self, event: Event, done: asyncio.Event) -> None:
        """The draft is sign enough."""

    def bucket(self, message: Post) -> str:
        return LOCAL

    async def send(self, message: Post, delivery: str) -> str:
        if message.card and message.replaces:  # a printed card cannot be updated
            return message.replaces
        if message.upload:
            message = Post(place=message.place, text=f"The file is at {message.upload.path}")
        pipeline = self._store.redis.pipeline()
        pipeline.xadd(self._mailbox(message.place), {"post": message.model_dump_json()})
        pipeline.set(self._store.key("shown", delivery), 1, ex=_DAY)
        await pipeline.execute()
        return message.replaces or delivery

    async def find(self, message: Post, delivery: str, since: float) -> str | None:
        return (
            delivery if await self._store.redis.exists(self._store.key("shown", delivery)) else None
        )

    async def collect(self, place: Place) -> AsyncIterator[Post]:
        """The posts that wait now. Each leaves the mailbox once the caller has shown it."""
        entries: Any = await self._store.redis.xrange(self._mailbox(place))
        for id, fields in entries:
            yield Post.model_validate_json(fields[b"post"])
            await self._store.redis.xdel(self._mailbox(place), id)

    async def wait_for_mail(self, place: Place) -> None:
        await self._store.redis.xread({self._mailbox(place): "0"}, count=1, block=2000)

    def _mailbox(self, place: Place) -> str:
        return self._store.key("mailbox", place.channel, place.bot)
