"""Drafts: an action waits, holding no worker, until the person who asked approves it."""

from pydantic import BaseModel

from scrubjay.chat.events import Event, Kind
from scrubjay.chat.posts import Button, Post, quoted
from scrubjay.store.connection import Store
from scrubjay.turn.call import Call
from scrubjay.upkeep import timers
from scrubjay_memory.errors import Refused
from scrubjay_queue.errors import GiveUp
from scrubjay_queue.turn import TEXT

LASTS = 24 * 3600
_YES, _NO, _LAPSED = "approved", "cancelled", "lapsed"
_TOLD = {
    _NO: "The person cancelled it, so it was not done. Do not try it another way.",
    _LAPSED: "Nobody approved it within a day, so it was not done.",
}


class _Waiting(BaseModel):
    turn: str
    person: str


async def ask(call: Call, shown: str) -> str | None:
    """None once approved; otherwise what to tell the model."""
    scene, store, step = call.scene, call.scene.app.store, f"approval:{call.id}"
    if call.audience.author is None:
        return "Not done: it needs approval, and several people asked at once. One must ask alone."

    async def open_it() -> str:
        waiting = _Waiting(turn=scene.turn.id, person=call.person.key).model_dump_json()
        await store.redis.set(store.key("draft", call.id), waiting)  # until its timer fires
        await timers.lapse(store, call.event, call.id, LASTS)
        return " ".join(call.audience.scopes)

    readable = await scene.turn.step(f"ask:{call.id}", TEXT, open_it)
    buttons = (
        Button(label="Approve", command=f"allow {call.id}"),
        Button(label="Cancel", command=f"deny {call.id}"),
    )
    await scene.say(
        step, [call.publicly(f"{call.person.name}, shall I do this?\n{quoted(shown)}", *buttons)]
    )
    answer = (await scene.turn.wait_for(step)).partition(" ")[0]
    if not call.audience.covers(readable.split()):
        raise GiveUp("who can read this conversation changed while I waited")
    return _TOLD.get(answer)


async def allow(call: Call, id: str) -> list[Post]:
    return await _answer(call, id, _YES)


async def deny(call: Call, id: str) -> list[Post]:
    return await _answer(call, id, _NO)


async def lapse(store: Store, event: Event) -> None:
    assert event.kind == Kind.LAPSED
    if waiting := await _waiting(store, event.about):
        await store.inbox.answer(waiting.turn, f"approval:{event.about}", _LAPSED)
        await store.redis.delete(store.key("draft", event.about))


async def _answer(call: Call, id: str, answer: str) -> list[Post]:
    store = call.scene.app.store
    waiting = await _waiting(store, id.lower())
    if waiting is None or waiting.person != call.person.key:
        raise Refused("Only the person who asked can decide that, and only within a day.")
    own = f"{answer} {call.id}"
    if await store.inbox.answer(waiting.turn, f"approval:{id.lower()}", own) != own:
        raise Refused("That has already been decided.")
    return [call.privately(f"{answer.capitalize()}.")]


async def _waiting(store: Store, id: str) -> _Waiting | None:
    stored = await store.redis.get(store.key("draft", id))
    return _Waiting.model_validate_json(stored) if stored else None
