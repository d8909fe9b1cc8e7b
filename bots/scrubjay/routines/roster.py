"""Each person's routines in Redis, and their timers."""

from collections.abc import Callable

from redis import WatchError

from scrubjay.chat.events import Event, Kind, now
from scrubjay.routines.routine import Routine
from scrubjay.store.connection import Store
from scrubjay_memory.errors import Refused
from scrubjay_queue.entry import Entry, Lane

A_PERSON = 30


async def owned_by(store: Store, person: str) -> list[Routine]:
    """The soonest first."""
    stored = await store.redis.hvals(store.key("routines", person))
    routines = map(Routine.model_validate_json, stored)
    return sorted(routines, key=lambda r: (r.due is None, r.due, r.id))


async def add(store: Store, routine: Routine) -> Routine:
    def unless_added(stored: Routine | None, count: int) -> Routine:
        if stored is None and count >= A_PERSON:
            raise Refused(f"This person has {A_PERSON} routines, the limit. They can delete one.")
        return stored or routine

    return await _write(store, routine.owner, routine.id, unless_added) or routine


async def change(
    store: Store, person: str, id: str, how: Callable[[Routine], Routine | None]
) -> Routine | None:
    """`how` returns None to delete it. The result is None if there is no such routine now."""
    return await _write(store, person, id, lambda stored, _: how(stored) if stored else None)


async def delete(store: Store, person: str, id: str) -> None:
    await change(store, person, id, lambda _: None)


async def move(store: Store, person: str, zone: str, cause: str) -> None:
    """Keep a person's routines at the same times on their new clock."""
    for routine in await owned_by(store, person):
        await change(store, person, routine.id, lambda r: r.moved_to(zone, now(), cause))


async def _write(
    store: Store, person: str, id: str, how: Callable[[Routine | None, int], Routine | None]
) -> Routine | None:
    # A firing and a click run in different conversations, so no lease keeps them apart.
    key = store.key("routines", person)
    while True:
        async with store.redis.pipeline() as pipeline:
            try:
                await pipeline.watch(key)
                stored = await pipeline.hget(key, id)
                old = Routine.model_validate_json(stored) if stored else None
                new = how(old, await pipeline.hlen(key))
                pipeline.multi()
                if new:
                    pipeline.hset(key, id, new.model_dump_json())
                else:
                    pipeline.hdel(key, id)
                await pipeline.execute()
                break
            except WatchError:
                continue
    # Even if nothing changed: this may be the replay of a step that crashed just here.
    if new and new.due:
        await _set_timer(store, new)
    if old and old.awaited and not (new and new.awaited == old.awaited):
        await store.inbox.cancel(old.awaited)
    return new


async def _set_timer(store: Store, routine: Routine) -> None:
    assert routine.due
    event = Event(
        kind=Kind.ROUTINE,
        id=routine.awaited,
        place=routine.place,
        user=routine.user,
        at=routine.due,
        about=routine.id,
        links=routine.links,
    )
    entry = Entry(id=event.id, payload=event.model_dump_json(), lane=Lane.BACKGROUND)
    seconds = max(0, (routine.due - now()).total_seconds())
    await store.inbox.schedule(event.id, seconds, routine.place.conversation, entry)
