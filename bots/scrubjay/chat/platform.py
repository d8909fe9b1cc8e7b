"""What a worker needs from a platform. Adapters report facts; `access` draws the conclusions."""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol

from scrubjay.chat.events import Event, File, Place
from scrubjay.chat.posts import Post
from scrubjay_queue.outbox import Sender


@dataclass(frozen=True)
class Membership:
    team: str
    admin: bool = False
    # Slack user groups or Discord roles.
    groups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Profile:
    name: str
    zone: str | None = None
    is_bot: bool = False
    # Where this is a full, active member. A guest or an outsider has none.
    memberships: list[Membership] = field(default_factory=list)
    active: bool = True


@dataclass(frozen=True)
class Room:
    """Who can read a channel. The defaults are what is assumed when that cannot be found out."""

    private: bool = True
    members_only: bool = False
    # The Discord roles that can read it.
    groups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Pace:
    """How a reply appears as it is written, in seconds."""

    first_draft: float
    between_drafts: float
    # How many edits and signs of work all workers together may use a minute; None for any number.
    drafts: int | None = None
    signs: int | None = None


@dataclass(frozen=True)
class PanelSize:
    items: int
    characters: int


class Platform(Sender[Post], Protocol):
    """One bot on one platform. Its methods raise the outbox's errors."""

    command_prefix: str
    pace: Pace
    panel: PanelSize

    def serves(self, workspace: str) -> bool: ...

    def split(self, post: Post) -> list[Post]:
        """Parts that fit the platform's limits, with the buttons on the last."""

    async def profile(self, user: str, *, fresh: bool = False) -> Profile: ...

    async def room(self, place: Place) -> Room: ...

    async def can_read(self, place: Place, user: str) -> bool: ...

    async def direct(self, user: str) -> Place | None:
        """The bot's direct chat with a user, unless the user cannot be reached."""

    async def likely_managers(self, workspace: str) -> list[str]:
        """The named managers and the admins, as far as the platform can list them."""

    async def partner(self, direct: Place) -> str:
        """The user whose direct chat it is."""

    async def earlier(self, event: Event, limit: int) -> list[Event]:
        """What others said before it, in its thread or else its channel, oldest first."""

    async def locate(self, event: Event, file: File) -> File:
        """The file with its details, and a URL that works now."""

    async def download(self, file: File, most: int) -> bytes: ...

    async def show_working(self, event: Event, done: asyncio.Event) -> None: ...
