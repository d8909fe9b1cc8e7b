"""Helpers: long work in a background conversation of its own, which reports back."""

import shutil
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from pydantic import BaseModel

from scrubjay.chat.events import Event, Kind, Place, native_id, now
from scrubjay.chat.posts import Button, Post
from scrubjay.settings import HelperSettings, Settings
from scrubjay.store.connection import Store
from scrubjay.turn.call import Call
from scrubjay.workspace.availability import available
from scrubjay_memory.errors import Refused
from scrubjay_memory.secrets import blank
from scrubjay_queue.entry import Entry, Lane

AT_ONCE, A_DAY = 3, 50


class Helper(BaseModel):
    id: str
    kind: str
    task: str
    place: Place
    # The users whose turn started it. It reads what a reply to all of them may.
    users: list[str]

    @property
    def conversation(self) -> str:
        return f"{self.place.conversation}:helper:{self.id}"


def kinds(settings: Settings) -> dict[str, HelperSettings]:
    """Those whose programs are installed."""
    return {
        name: k
        for name, k in (_shipped() | settings.helpers).items()
        if all(map(_installed, k.needs))
    }


async def usable_kinds(settings: Settings) -> dict[str, HelperSettings]:
    """Bubblewrap can be installed and yet be forbidden to run."""
    return {
        n: k
        for n, k in kinds(settings).items()
        if "bwrap" not in k.needs or await available(settings)
    }


async def running(store: Store, person: str) -> list[Helper]:
    stored = await store.redis.hvals(store.key("helpers", person))
    return sorted(map(Helper.model_validate_json, stored), key=lambda helper: helper.id)


async def find(store: Store, event: Event) -> Helper | None:
    """None once it has been cancelled."""
    stored = await store.redis.hget(
        store.key("helpers", event.place.account(event.user)), event.about
    )
    return Helper.model_validate_json(stored) if stored else None


async def start(call: Call, kind: str, task: str, links: set[str]) -> Helper:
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
    helper = Helper(id=call.id, kind=kind, task=blank(task), place=call.event.place, users=users)
    await store.redis.hset(store.key("helpers", person), helper.id, helper.model_dump_json())
    await _send(
        store,
        helper.conversation,
        _event(helper, call.person.user, Kind.TASK, helper.task).but(
            links=tuple(link for link in links if link in task)
        ),
    )
    return helper


async def report(store: Store, task: Event, text: str, repeats: Sequence[str] = ()) -> None:
    """The report waits its turn in the inbox, and interrupts nothing."""
    if helper := await find(store, task):
        summary = (
            f"The {helper.kind} helper was asked: {helper.task[:300]}\nIts report:\n{blank(text)}"
        )
        await _send(
            store,
            helper.place.conversation,
            _event(helper, task.user, Kind.REPORT, summary).but(repeats=tuple(repeats)),
        )
        await store.redis.hdel(store.key("helpers", task.place.account(task.user)), helper.id)


async def cancel(store: Store, person: str, helper: Helper) -> None:
    await store.redis.hdel(store.key("helpers", person), helper.id)
    await _send(store, helper.conversation, _event(helper, native_id(person), Kind.CALLED_OFF, ""))


async def command(call: Call, words: str) -> list[Post]:
    """`helpers`, and `helpers cancel ID`."""
    store = call.scene.app.store
    helpers = await running(store, call.person.key)
    if words.lower().startswith("cancel"):
        chosen = [helper for helper in helpers if words.lower().split()[1:] in ([helper.id], [])]
        for helper in chosen:
            await cancel(store, call.person.key, helper)
        return [call.privately("Cancelled." if chosen else "No such helper is at work.")]
    lines = [f"• {h.kind}: {' '.join(h.task.split())[:200]} ({h.id})" for h in helpers]
    buttons = [Button(label=f"Cancel {h.id}", command=f"helpers cancel {h.id}") for h in helpers]
    return [call.privately("\n".join(lines) or "No helper is at work for you.", *buttons)]


def _event(helper: Helper, user: str, kind: Kind, text: str) -> Event:
    return Event(
        kind=kind,
        id=f"{kind}:{helper.id}",
        place=helper.place,
        user=user,
        text=text,
        about=helper.id,
    )


async def _send(store: Store, conversation: str, event: Event) -> None:
    stops = event.kind == Kind.CALLED_OFF
    lane = Lane.GROUP if stops else Lane.BACKGROUND
    await store.inbox.accept(
        conversation,
        Entry(id=event.id, payload=event.model_dump_json(), lane=lane, interrupts=stops),
    )


@cache
def _shipped() -> dict[str, HelperSettings]:
    table = tomllib.loads((files(__package__) / "helpers.toml").read_text())
    return {name: HelperSettings.model_validate(kind) for name, kind in table.items()}


@cache
def _installed(programs: str) -> bool:
    return any(map(shutil.which, programs.split("|")))
