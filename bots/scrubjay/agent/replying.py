"""Sends a turn's answer, and keeps it in history."""

import asyncio
import json

from scrubjay.agent.transcript import Transcript
from scrubjay.chat.events import Kind, now
from scrubjay.chat.posts import Post
from scrubjay.helpers import roster
from scrubjay.turn.draft import REPLY, Draft
from scrubjay.turn.exchange import Exchange
from scrubjay_memory.history import Message, repeated

_WEEK = 7 * 24 * 3600


async def reply(exchange: Exchange, transcript: Transcript, draft: Draft, text: str) -> None:
    scene, audience, notes = exchange.scene, transcript.prompt.audience, transcript.notes_shown
    store = scene.app.store
    drawn_on = repeated(text, exchange.question, notes)
    drawn_on += [ref for call in exchange.asked for ref in call.event.repeats]
    if exchange.helper_kind:
        text = text or "It gave no report."
        await roster.report(store, transcript.call.event, text, drawn_on, audience.scopes)
        return
    if not text and not draft.is_posted and any(result.posts for result in transcript.results):
        return  # the tools have said it all
    text = text or "The model gave an empty answer."
    id = await draft.finish(REPLY, Post(place=scene.place, text=text, markdown=True))

    # Only the reply enters history: no tool result, and no note.
    answered = [f"{audience.history}/{id}" for id in sorted(transcript.heard)]
    question = next((c.event.id for c in exchange.asked if c.event.kind == Kind.MESSAGE), "")
    message = Message(
        id=scene.place.message_id(id or scene.turn.id),
        speaker=scene.place.bot.capitalize(),
        text=text,
        at=now(),
        thread=scene.place.conversation,
        # With no message of theirs to go with, it has to be erased as their own.
        author="" if question else transcript.call.person.key,
        from_bot=True,
        unlisted=bool(audience.memory_off),
        repeats=tuple(dict.fromkeys(drawn_on + answered)),
    )
    # For `why`: the notes that it drew on come first, then the recalled ones.
    given = list(dict.fromkeys([*drawn_on, *(note.ref for note in notes[::-1])]))
    await asyncio.gather(
        scene.memory.history.record(audience.history, [message], answers=question),
        store.redis.set(store.key("given", scene.place.conversation), json.dumps(given), ex=_WEEK),
    )
