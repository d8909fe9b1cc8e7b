"""One person asking for one thing, by a command or through the model."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import TypeAdapter

from scrubjay.access import Person
from scrubjay.chat.events import Event, Kind, native_id
from scrubjay.chat.posts import Button, Post
from scrubjay.turn.scene import Scene
from scrubjay_memory.audience import Audience
from scrubjay_memory.errors import Refused
from scrubjay_memory.history import Message
from scrubjay_memory.memory import Memory
from scrubjay_memory.scopes import personal_scopes

T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    scene: Scene
    event: Event
    person: Person
    audience: Audience
    # The same on every try, which makes what it writes idempotent.
    id: str
    # In the console, signed in by the link that the shell printed.
    operator: bool = False

    @property
    def memory(self) -> Memory:
        return self.scene.memory

    @property
    def own_scopes(self) -> tuple[str, ...]:
        own = personal_scopes(self.event.place.bot, self.person.accounts)
        return tuple(dict.fromkeys(own + self.audience.also_own))

    @property
    def private_scopes(self) -> tuple[str, ...]:
        """What an answer that only this person sees may show."""
        teams = [team for team in self.audience.teams if team in self.person.teams]
        return (*self.own_scopes, *filter(None, [self.audience.channel]), *teams)

    @property
    def in_the_open(self) -> bool:
        """Whether a channel saw it asked."""
        return not self.event.place.direct and self.event.kind != Kind.COMMAND

    def as_message(self) -> Message:
        event, person = self.event, self.person
        return Message(
            id=event.id,
            speaker="a helper" if event.kind == Kind.REPORT else person.name,
            text=event.text,
            at=event.at,
            thread=event.place.conversation,
            author=person.key,
            link=event.link,
            repeats=event.repeats,
            by_model=event.kind in (Kind.TASK, Kind.REPORT, Kind.ROUTINE),
            outside=person.is_bot or not person.admitted or event.kind == Kind.REPORT,
            trusted=person.is_bot and person.user in self.scene.settings.trusted_bots,
            unlisted=person.key in self.audience.memory_off,
        )

    def command(self, words: str) -> str:
        """As this person would type it."""
        return f"{self.scene.platform.command_prefix}{words}"

    def reply(self, text: str, *buttons: Button) -> Post:
        """Seen by those who saw the request."""
        return self.publicly(text, *buttons) if self.in_the_open else self.privately(text, *buttons)

    def publicly(self, text: str, *buttons: Button) -> Post:
        return Post(place=self.event.place, text=text, buttons=buttons)

    def privately(self, text: str, *buttons: Button) -> Post:
        event = self.event
        if event.place.direct and (event.clicked or not event.reply_to):
            return self.publicly(text, *buttons)
        return self.publicly(text, *buttons).but(only_for=event.user, reply_to=event.reply_to)

    async def settle(self, kind: TypeAdapter[T], look_up: Callable[[], Awaitable[T]]) -> T:
        """Save what the request refers to, so that a retry cannot pick something else."""
        return await self.scene.turn.step(f"target:{self.id}", kind, look_up)

    async def on_behalf_of(self, author: str) -> "Call":
        if author == self.person.key:
            return self
        person = await self.scene.person(native_id(author))
        if not person.admitted and person.user not in self.scene.settings.trusted_bots:
            raise Refused("Its author is not a member.")
        return replace(self, person=person, event=self.event.but(user=person.user, reply_to=""))

    def require_manager(self) -> None:
        if self.scene.team not in self.person.manages:
            raise Refused("Only a manager can do that.")
