"""Sets the timers for background work."""

from uuid import uuid4

from scrubjay.chat.events import Event, Kind
from scrubjay.store.connection import Store
from scrubjay_queue.entry import Entry, Lane

REMIND_AFTER = 24 * 3600.0


async def when_quiet(store: Store, last: Event, *, now: bool = False) -> None:
    """Each new message moves the timer on."""
    timer = f"quiet:{last.place.conversation}"
    await _set(
        store, timer, 0 if now else store.settings.quiet_seconds, last, Kind.QUIET, "", keep=False
    )


async def read_now(store: Store, last: Event) -> None:
    await store.inbox.accept(last.place.upkeep, _entry(last, Kind.QUIET, ""))


async def remind_later(store: Store, cause: Event, team: str) -> None:
    await _set(store, f"remind:{team}", REMIND_AFTER, cause, Kind.REMINDER, team, keep=True)


async def lapse(store: Store, cause: Event, draft: str, seconds: float) -> None:
    await _set(store, f"draft:{draft}", seconds, cause, Kind.LAPSED, draft, keep=True)


async def at_once(store: Store, command: Event) -> None:
    """Moves a slow command out of its conversation's way."""
    id = f"{command.place.bot}:{command.id}:upkeep"
    entry = Entry(id=id, payload=command.model_dump_json(), lane=Lane.GROUP)
    await store.inbox.accept(command.place.upkeep, entry)


async def _set(
    store: Store, timer: str, seconds: float, cause: Event, kind: Kind, about: str, keep: bool
) -> None:
    entry = _entry(cause, kind, about)
    await store.inbox.schedule(timer, seconds, cause.place.upkeep, entry, keep=keep)


def _entry(cause: Event, kind: Kind, about: str) -> Entry:
    event = Event(kind=kind, id=uuid4().hex, place=cause.place, user=cause.user, about=about)
    payload = event.model_dump_json(exclude_defaults=True)
    return Entry(id=event.id, payload=payload, lane=Lane.BACKGROUND)
