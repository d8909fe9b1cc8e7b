"""Keeps a scope's notes true and few: settles what waits to be judged, tidies, and sums up."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, TypeAdapter

from scrubjay.changes import writes
from scrubjay.chat.events import now
from scrubjay.turn.call import Call
from scrubjay.upkeep.telling import Told, tell
from scrubjay_memory import tidying
from scrubjay_memory.change import Action, Change
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import LONGEST_LINE, Note, short_id
from scrubjay_memory.scopes import Kind, kind_of
from scrubjay_memory.writing import outdated_by

if TYPE_CHECKING:
    from scrubjay.agent.model import Model

_PATIENCE = 180.0
_JUDGED_AT_ONCE, _SUMMED_UP = 20, 200
# The daily dream waits for this many changes.
_ENOUGH_CHANGES, _DAY = 20, 24 * 3600
_TOLD = TypeAdapter(Told)
_CHANGES: TypeAdapter[list[Change] | None] = TypeAdapter(list[Change] | None)


class _Summary(BaseModel):
    summary: str = Field(min_length=20, max_length=LONGEST_LINE)


async def keep_up(call: Call, model: "Model", *, asked: bool) -> int | None:
    """Returns how many changes came of it, or None if the model could not be used."""
    total, failed = Told(), False
    for scope in call.audience.scopes:
        jobs = [_settle]
        if asked or await _is_due(call, scope):
            jobs += [_tidy, _sum_up] if kind_of(scope) == Kind.TEAM else [_tidy]
        for job in jobs:
            id, turn = short_id(call.id, scope, job.__name__), call.scene.turn
            changes = await turn.step(f"plan:{id}", _CHANGES, partial(job, call, model, scope, id))
            failed |= changes is None
            for change in changes or []:
                one = replace(call, id=change.id)
                total += await turn.step(
                    f"tidy:{change.id}", _TOLD, partial(_carry_out, one, change)
                )
    await tell(replace(call, id=short_id(call.id, "dream")), total)
    return None if failed and not total.count else total.count


async def _is_due(call: Call, scope: str) -> bool:
    if await call.memory.notes.changes_since_tidying(scope) < _ENOUGH_CHANGES:
        return False
    return await call.scene.app.store.first_time(f"dream:{scope}", call.id, _DAY)


async def _carry_out(call: Call, change: Change) -> Told:
    try:
        return Told.of((await writes.upkeep(call, change)).posts)
    except Refused:  # someone has changed those notes meanwhile
        return Told()


async def _settle(call: Call, model: "Model", scope: str, id: str) -> list[Change] | None:
    """Judges the notes that were written while the model was away, or at the same time."""
    notes = call.memory.notes
    changes: list[Change] = []
    for note in await notes.unjudged(scope, _JUDGED_AT_ONCE):
        outdated = await outdated_by(call.memory.search, model, note)
        if outdated is None:
            return changes or None
        if outdated:
            changes.append(
                Change(
                    id=short_id(id, note.id),
                    scope=scope,
                    action=Action.TIDY,
                    at=now(),
                    actor="",
                    added=(note,),
                    dropped=(note, *outdated),
                )
            )
        else:
            await notes.mark_judged(note)
    return changes


async def _tidy(call: Call, model: "Model", scope: str, id: str) -> list[Change] | None:
    (loaded,) = await call.memory.notes.loaded(scope)
    if len(notes := tidying.candidates(loaded)) < 2:
        return []
    suggestions = await model.fill(tidying.Suggestions, "dreaming", _numbered(notes), _PATIENCE)
    if suggestions is None:
        return None
    await call.memory.notes.mark_tidied(scope)
    change = tidying.tidy(id, notes, suggestions, now())
    return [change] if change.dropped else []


async def _sum_up(call: Call, model: "Model", scope: str, id: str) -> list[Change] | None:
    (loaded,) = await call.memory.notes.loaded(scope)
    # A note with an end date would go on loading through the summary.
    archived = [n for n in await call.memory.notes.archived(scope) if not n.ends][-_SUMMED_UP:]
    waiting = [n for p in await call.memory.review.waiting(scope) for n in p.change.added]
    covered = {id for note in (*loaded.notes, *waiting) for id, _ in note.covers}
    if {note.id for note in archived} <= covered:
        return []
    answer = await model.fill(_Summary, "summary", _numbered(archived), _PATIENCE)
    if answer is None:
        return None
    return [tidying.summarise(id, loaded, archived, answer.summary, model.name, now())]


def _numbered(notes: list[Note]) -> str:
    return "\n".join(
        f"{n}. {note.line} ({note.origin.at.date()})" for n, note in enumerate(notes, 1)
    )
