"""What a worker needs from a platform. Adapters report facts; `access` draws the conclusions."""

from dataclasses import dataclass, field
from typing import Protocol

from scrubjay.chat.events import Place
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


@dataclass(frozen=True)
class Drafting:
    """How a reply appears as it is written. Times are in seconds."""

    after: float
    every: float
    # Edits a minute that drafts may use, across all workers; None for no limit.
    allowance: int | None


class Platform(Sender[Post], Protocol):
    """One bot on one platform. Its methods raise the outbox's errors."""

    command_prefix: str
    drafting: Drafting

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
