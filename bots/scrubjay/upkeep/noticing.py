"""Reads what is new in a conversation, and writes down what is worth keeping."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, TypeAdapter

from scrubjay.changes import writes
from scrubjay.chat.events import native_id
from scrubjay.turn.call import Call
from scrubjay.upkeep.telling import Told, tell
from scrubjay_memory import wording
from scrubjay_memory.errors import Refused
from scrubjay_memory.history import Message
from scrubjay_memory.note import short_id
from scrubjay_memory.scopes import Kind
from scrubjay_memory.snapshot import inert
from scrubjay_memory.trust import Request, Via

if TYPE_CHECKING:
    from scrubjay.agent.model import Model

_BATCH, _LONGEST = 40, 2000
_PATIENCE = 120.0


class Noticed(BaseModel):
    text: str
    about: Literal["speaker", "everyone"] = "speaker"
    quote: str
    on: date | None = None
    ends: date | None = None


class Notices(BaseModel):
    notes: list[Noticed] = Field(max_length=_BATCH)


_IDS, _TOLD = TypeAdapter(list[str]), TypeAdapter(Told)
_NOTICES: TypeAdapter[Notices | None] = TypeAdapter(Notices | None)


async def read(model: "Model", said: Sequence[tuple[Message, str]]) -> Notices | None:
    """`said` pairs each message with its speaker's time zone. None if the model is no use now."""
    worth_a_call = [pair for pair in said if wording.may_state_a_fact(pair[0].text)]
    if not worth_a_call:
        return Notices(notes=[])
    lines = [
        f'<message from="{escape(m.speaker)}" day="{m.at.astimezone(ZoneInfo(zone)):%A %Y-%m-%d}">'
        f"{inert(wording.own_words(m.text)[:_LONGEST])}</message>"
        for m, zone in worth_a_call
    ]
    return await model.fill(Notices, "noticing", "\n".join(lines), _PATIENCE)


async def notice(call: Call, model: "Model") -> int | None:
    """Returns how many things were noticed, or None if the model could not be used."""
    history, scope = call.memory.history, call.audience.history
    thread, turn = call.event.place.conversation, call.scene.turn
    unread = await turn.step(f"unread:{call.id}", _IDS, lambda: history.unread(scope, thread))
    total = Told()
    for start in range(0, len(unread), _BATCH):
        ids, batch = unread[start : start + _BATCH], replace(call, id=short_id(call.id, str(start)))
        told = await _notice_batch(batch, model, ids)
        if told is not None:
            total += told
            await history.mark_read(scope, thread, ids)
    await tell(call, total)
    failed = await history.unread(scope, thread)
    # A model that only ever answers nonsense must not make the backlog grow without end.
    await history.mark_read(scope, thread, failed[:-_BATCH])
    return None if set(failed) & set(unread) and not total.count else total.count


async def _notice_batch(call: Call, model: "Model", ids: list[str]) -> Told | None:
    scene = call.scene

    async def ask() -> Notices | None:
        said = await _still_there(call, ids)
        zones = [(await scene.person(native_id(m.author))).zone or "UTC" for m in said]
        return await read(model, list(zip(said, zones, strict=True)))

    notices = await scene.turn.step(f"notice:{call.id}", _NOTICES, ask)
    if notices is None:
        return None
    told = Told()
    for position, noticed in enumerate(notices.notes):
        one = replace(call, id=short_id(call.id, str(position)))
        told += await scene.turn.step(f"keep:{one.id}", _TOLD, partial(_keep, one, noticed, ids))
    return told


async def _still_there(call: Call, ids: list[str]) -> list[Message]:
    """Looked up for each write: a switch, a deletion or an erasure may have come meanwhile."""
    history, scope = call.memory.history, call.audience.history
    waiting = set(await history.unread(scope, call.event.place.conversation))
    return sorted(await history.get(scope, [id for id in ids if id in waiting]), key=lambda m: m.at)


async def _keep(call: Call, noticed: Noticed, ids: list[str]) -> Told:
    said = await _still_there(call, ids)
    if not said:
        return Told()
    people = [await call.scene.person(user) for user in {native_id(m.author) for m in said}]
    audience = await call.scene.audience(people)
    wider = Kind.TEAM if audience.channel else Kind.PROJECT if audience.project else Kind.USER
    request = Request(
        Via.NOTICING,
        wider if noticed.about == "everyone" else Kind.USER,
        noticed.text,
        audience=audience,
        quote=noticed.quote,
        said=said,
        new=frozenset(ids),
        names=" ".join(message.speaker for message in said),
        outside_data=any(message.outside and not message.trusted for message in said),
    )
    try:
        done = await writes.write(
            replace(call, audience=audience), request, on=noticed.on, ends=noticed.ends
        )
    except Refused:
        return Told()
    return Told.of(done.posts) if done.change.added else Told()
