"""The helpers that are at work: starting one, its report, and calling it off."""

from collections.abc import Sequence

from pydantic import BaseModel

from scrubjay.chat.events import Event, Kind, Place, native_id, now
from scrubjay.store.connection import Store
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.secrets import blank
from scrubjay_queue.entry import Entry, Lane
from scrubjay_queue.inbox import Receipt

AT_ONCE, A_DAY = 3, 50


class Helper(BaseModel):
    id: str
    kind: str
    task: str
    place: Place
    # The users whose turn started it. It reads what a reply to all of them may.
    users: list[str]
    # What could be read when its task was written, and what that task gives away.
    scopes: tuple[str, ...]
    repeats: tuple[str, ...]

    @property
    def conversation(self) -> str:
        return f"{self.place.conversation}:helper:{self.id}"


async def running(store: Store, person: str) -> list[Helper]:
    stored = await store.redis.hvals(store.key("helpers", person))
    return sorted(map(Helper.model_validate_json, stored), key=lambda helper: helper.id)


async def find(store: Store, event: Event) -> Helper | None:
    """None once it has been cancelled."""
    stored = await store.redis.hget(
        store.key("helpers", event.place.account(event.user)), event.about
    )
    return Helper.model_validate_json(stored) if stored else None


async def start(call: Call, kind: str, task: str, links: set[str], repeats: list[str]) -> None:
    store, person = call.scene.app.store, call.person.key
    if len([h for h in await running(store, person) if h.id != call.id]) >= AT_ONCE:
        raise Refused(f"This person already has {AT_ONCE} helpers at work.")
    today, pipeline = store.key("helped", person, str(now().date())), store.redis.pipeline()
    pipeline.sadd(today, call.id)
    pipeline.expire(today, 2 * 24 * 3600)
    pipeline.scard(today)
    if (await pipeline.execute())[-1] > A_DAY:
        raise Refused(f"This person has had today's {A_DAY} helpers.")
    users = sorted(native_id(author) for author in call.audience.authors)
    helper = Helper(
        id=call.id,
        kind=kind,
        task=blank(task),
        place=call.event.place,
        users=users,
        scopes=call.audience.scopes,
        repeats=tuple(repeats),
    )
    key = store.key("helpers", person)
    is_new = await store.redis.hset(key, helper.id, helper.model_dump_json())
    event = _event(helper, call.person.user, Kind.TASK, helper.task)
    event = event.but(links=tuple(link for link in links if link in task))
    if await _send(store, helper.conversation, event) == Receipt.DUPLICATE and is_new:
        await store.redis.hdel(key, helper.id)  # this is a second try, and it has finished since


async def report(
    store: Store, task: Event, text: str, repeats: Sequence[str] = (), scopes: Sequence[str] = ()
) -> None:
    """The report waits its turn in the inbox, and interrupts nothing."""
    if helper := await find(store, task):
        asked = f"The {helper.kind} helper was asked: {helper.task[:300]}"
        event = _event(helper, task.user, Kind.REPORT, f"{asked}\nIts report:\n{blank(text)}")
        event = event.but(repeats=(*helper.repeats, *repeats), scopes=(*helper.scopes, *scopes))
        await _send(store, helper.place.conversation, event)
        await store.redis.hdel(store.key("helpers", task.place.account(task.user)), helper.id)


async def cancel(store: Store, person: str, helper: Helper) -> None:
    await store.redis.hdel(store.key("helpers", person), helper.id)
    await _send(store, helper.conversation, _event(helper, native_id(person), Kind.CALLED_OFF, ""))


def _event(helper: Helper, user: str, kind: Kind, text: str) -> Event:
    return Event(
        kind=kind,
        id=f"{kind}:{helper.id}",
        place=helper.place,
        user=user,
        text=text,
        about=helper.id,
    )


async def _send(store: Store, conversation: str, event: Event) -> Receipt:
    stops = event.kind == Kind.CALLED_OFF
    lane = Lane.GROUP if stops else Lane.BACKGROUND
    return await store.inbox.accept(
        conversation,
        Entry(id=event.id, payload=event.model_dump_json(), lane=lane, interrupts=stops),
    )
