"""A request from outside chat, as the same `Call` that a command in a direct chat gets."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar
from uuid import uuid4

from pydantic import TypeAdapter

from scrubjay.access import Person
from scrubjay.app import App
from scrubjay.chat.events import LOCAL, Event, Kind
from scrubjay.chat.posts import Post
from scrubjay.settings import DEFAULT_BOT
from scrubjay.terminal.platform import operator_name
from scrubjay.turn.call import Call
from scrubjay.turn.scene import Scene
from scrubjay.usage import charged_to
from scrubjay.visits import relay
from scrubjay.visits.visitor import Visitor
from scrubjay_memory import scopes
from scrubjay_memory.audience import Audience
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import new_id
from scrubjay_queue.outbox import PlatformError
from scrubjay_queue.turn import Turn

T = TypeVar("T")


class NotAMember(Refused):
    pass


class _Unsaved(Turn):
    """A visit is never run again, so its steps need no saving."""

    async def step(
        self,
        name: str,
        kind: TypeAdapter[T],
        work: Callable[[], Awaitable[T]],
        *,
        if_unknown: T | None = None,
    ) -> T:
        return await work()


async def visit(app: App, visitor: Visitor, client: str, project: str = "") -> Call:
    """Membership is checked for each one, so a person who has left has no more."""
    scene, event = _arrival(app, visitor, client, project)
    try:
        person = await scene.person(visitor.user)
    except PlatformError as error:
        raise Refused(f"Your membership cannot be checked just now: {error}.") from None
    if not person.admitted:
        raise NotAMember("Only this team's members can use its memory.")
    return Call(scene, event, person, await scene.audience([person]), new_id())


def operator_visit(app: App, client: str, reach: Sequence[str]) -> Call:
    """The operator, who may read and change the scopes in `reach` and manages those teams."""
    visitor = Visitor(platform=LOCAL, bot=DEFAULT_BOT, user=operator_name())
    scene, event = _arrival(app, visitor, client, "")
    shared = tuple(scope for scope in reach if not scopes.owner_of(scope))
    person = Person(
        key=visitor.account,
        accounts=(visitor.account,),
        user=visitor.user,
        name="the operator",
        zone=None,
        is_bot=False,
        admitted=True,
        teams=shared,
        manages=shared,
        may_automate=False,
    )
    personal = tuple(filter(scopes.owner_of, reach))
    audience = Audience(DEFAULT_BOT, frozenset([person.key]), shared, also_own=personal)
    return Call(scene, event, person, audience, new_id(), operator=True)


async def with_all_own_scopes(call: Call) -> Call:
    """Adds what the person keeps with other bots and for any project."""
    own = await call.memory.scopes_of(call.person.accounts)
    return replace(call, audience=replace(call.audience, also_own=own))


async def act(call: Call, command: Callable[[Call], Awaitable[list[Post]]]) -> list[Post]:
    """Returns what is for the visitor. Cards and news for others go out through the queue."""
    store, place = call.scene.app.store, call.event.place
    rate = store.settings.person_rate
    if not await call.scene.within_allowance(f"visits:{call.person.key}", rate):
        raise Refused(f"That is over {rate} changes a minute. Wait a little.")
    async with charged_to(store, place.bot, call.person.key):
        posts = await command(call)
    await relay.queue(store, call.id, [post for post in posts if post.place != place])
    return [post for post in posts if post.place == place]


def _arrival(app: App, visitor: Visitor, client: str, project: str) -> tuple[Scene, Event]:
    place = visitor.place(client, project)
    if not app.reaches(place):
        raise Refused(f"The bot {visitor.bot} has no {visitor.platform.capitalize()} tokens here.")
    event = Event(kind=Kind.COMMAND, id=f"visit:{uuid4().hex}", place=place, user=visitor.user)
    return Scene(app, _Unsaved(app.store.queue, place.conversation), place), event
