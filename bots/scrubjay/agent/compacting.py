"""Replaces the older part of a conversation's context by a summary. History itself stays."""

import asyncio
from contextlib import suppress

from pydantic_ai.messages import ModelRequest, UserPromptPart

from scrubjay.agent import prompt
from scrubjay.agent.model import Model, prompt_text
from scrubjay.agent.toolbox import Toolbox
from scrubjay.helpers import roster
from scrubjay.turn.call import Call
from scrubjay.usage import OverCap
from scrubjay_memory.history import Summary, repeated
from scrubjay_memory.secrets import blank
from scrubjay_queue.errors import GiveUp

_KEPT, _LONG = 10, 40
_LONGEST_SUMMARY = 4000


async def compact_if_long(call: Call, model: Model) -> None:
    """For a conversation that has gone idle."""
    thread = await call.memory.history.recent(call.audience.history, call.event.place.conversation)
    if len(thread.messages) >= _LONG or 2 * prompt.size(thread.messages) > prompt.room(call.scene):
        await compact(call, model, prompt.room(call.scene))


async def compact(call: Call, model: Model, room: int, keep: frozenset[str] = frozenset()) -> bool:
    """Reads up to `room` bytes of history, worded as the last prompt was, which is cached."""
    scene, audience = call.scene, call.audience
    tools = await Toolbox.open(call, scene.settings.bot(scene.place.bot).tools, writes_memory=True)
    opening = await prompt.opening(call, tools.instructions, room, without=keep)
    messages, thread = opening.earlier, opening.thread
    kept = prompt.fitting(thread.messages[-_KEPT:], room // 4) or thread.messages[-1:]
    kept = [m for m in thread.messages if m in kept or m.id in keep]
    if not messages or kept[0] == thread.messages[0]:
        return False
    request = ModelRequest([UserPromptPart(prompt_text("compacting"))])
    text = ""
    with suppress(GiveUp, OverCap, TimeoutError):
        async with asyncio.timeout(180):
            text = (
                await model.ask([*opening.messages, request], tools.definitions(set()))
            ).text or ""
    if not text.strip():
        return False

    at_work = [
        h for h in await roster.running(scene.app.store, call.person.key) if h.place == scene.place
    ]
    text = "\n".join(
        [
            blank(text.strip()[:_LONGEST_SUMMARY]),
            *(f"A helper was started on: {h.task[:200]}" for h in at_work),
        ]
    )
    before = thread.summary
    # Messages of this scope are covered by its count of corrections; notes are named one by one.
    refs = {ref for m in messages for ref in m.repeats if ":" not in ref.partition("/")[2]}
    summary = Summary(
        text=text,
        scopes=list(audience.scopes),
        corrections=thread.corrections,
        repeats=sorted(
            {*refs, *repeated(text, "", opening.notes), *(before.repeats if before else ())}
        ),
        outside=any(message.outside for message in messages) or bool(before and before.outside),
    )
    return await call.memory.history.compact(
        audience.history, scene.place.conversation, kept[0].id, summary
    )
