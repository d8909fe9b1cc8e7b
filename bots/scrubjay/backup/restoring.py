"""Restores a backup: it is loaded beside the store, brought up to date there, and swapped in."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

from scrubjay.backup import since
from scrubjay.backup.archive import Part, parts
from scrubjay.backup.unpacking import unpacking
from scrubjay.backup.working_copy import EXPIRED, Copy, working_copy
from scrubjay.chat.events import Event, now
from scrubjay.errors import Problem
from scrubjay.routines import roster
from scrubjay.routines.routine import Routine
from scrubjay.store.connection import Store
from scrubjay_memory import erasing
from scrubjay_memory.database import text
from scrubjay_queue.entry import Entry

# The rest is only true until the deployment next runs: a waiting turn may have been answered
# since, a catch-up mark passed, or a token revoked.
_LASTING = (
    *("m:", "a:routines:", "q:timers", "q:due"),
    *("a:following:", "a:directs:", "a:usage:", "a:once:"),
)
_USED = "--resume needs a store that has never been used. Nothing was changed."


@dataclass
class Outcome:
    erased: set[str] = field(default_factory=set)
    paused: int = 0
    kept: list[Path] = field(default_factory=list)
    purged: bool = True


async def is_used(store: Store) -> bool:
    signs = ("scopes", "people", "proposals", "switches")
    keys = (f"{store.queue.prefix}serial", *map(store.memory.database.key, signs))
    return bool(await store.redis.exists(*keys))


async def restore(store: Store, archive: ZipFile, *, resume: bool = False) -> Outcome:
    """With `resume`, the deployment has not run since the backup, so all of it still holds."""
    if resume and await is_used(store):
        raise Problem(_USED)
    outcome = Outcome()
    with unpacking(store.settings) as unpacked:
        async with working_copy(store, "restore") as copy:
            await copy.write(_carried(parts(archive), resume))
            people, outcome.erased = await since.repeat_in(copy.store, store)
            unpacked.fill(archive, outcome.erased)
            if not resume:
                await _drop_timers(copy.store, outcome.erased)
                outcome.paused = await _skip_missed_runs(copy)
            while (result := await copy.run("swap", json.dumps(people), int(resume))) == "moved":
                people, erased = await since.repeat_in(copy.store, store)
                outcome.erased |= erased
            if result != "done":
                raise Problem(_USED if result == "used" else EXPIRED)
            outcome.kept = unpacked.put_in_place(outcome.erased)
    await store.mirror.sync_all()
    if outcome.erased:  # the working copy passed through the server's files
        outcome.purged = await erasing.purge_disk(store.redis)
    return outcome


def _carried(stored: Iterable[Part], resume: bool) -> Iterator[Part]:
    for part in stored:
        if part.key.startswith("m:feed:"):  # as few entries, since the swap has to number them anew
            items = [
                i for _, name, value in part.rows if name == b"items" for i in json.loads(value)
            ]
            part.rows = [[b"*", b"items", json.dumps(items).encode()]]
        elif part.key.startswith("q:state:"):  # its rq job is named for the old prefix
            part.rows = [[k, b"lost-0" if k == b"job" else v] for k, v in part.rows]
        elif part.key == "q:due" and not resume:
            part.rows = [row for row in part.rows if row[0].startswith(b"t:")]
        if part.rows and (resume or part.key.startswith(_LASTING)):
            yield part


async def _drop_timers(copy: Store, erased: set[str]) -> None:
    async for name, timer in copy.redis.hscan_iter(f"{copy.queue.prefix}timers"):
        event = Event.model_validate_json(Entry.model_validate_json(json.loads(timer)[1]).payload)
        if name.startswith(b"draft:") or event.place.account(event.user) in erased:
            await copy.inbox.cancel(text(name))


async def _skip_missed_runs(copy: Copy) -> int:
    """A run that fell due after the backup may have been posted. Returns how many are paused."""

    def skipped(routine: Routine) -> Routine:
        return routine.started(now(), uuid4().hex) if routine.schedule.cron else routine.stopped()

    paused = 0
    for name in await copy.names("a:routines:*"):
        for routine in await roster.owned_by(copy.store, name.removeprefix("a:routines:")):
            if not routine.paused and (routine.due is None or routine.due <= now()):
                await roster.change(copy.store, routine.owner, routine.id, skipped)
                paused += not routine.schedule.cron
    return paused
