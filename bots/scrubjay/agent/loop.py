"""The turn loop: ask the model, run its tools, hear interruptions, reply."""

from functools import partial
from itertools import count

from pydantic import TypeAdapter
from pydantic_ai.messages import ModelResponse

from scrubjay.agent.memory_tools import MEMORY_TOOLS
from scrubjay.agent.model import Model
from scrubjay.agent.tools import Tool, definition
from scrubjay.agent.transcript import Transcript
from scrubjay.chat.posts import Post
from scrubjay.draft import REPLY, Draft
from scrubjay.exchange import Exchange
from scrubjay_queue.errors import GiveUp
from scrubjay_queue.turn import Interruption

_RESPONSE = TypeAdapter(ModelResponse)
MOST_ROUNDS = 12


async def converse(exchange: Exchange, model: Model) -> None:
    scene, draft, transcript = exchange.scene, Draft(exchange.scene), Transcript(exchange)
    try:
        await transcript.hear()
        for step in count():
            tools = MEMORY_TOOLS if transcript.prompt.audience.uses_memory else []
            ask = partial(_ask, model, transcript, tools, draft)
            outcome = await scene.turn.interruptible(f"model:{step}", _RESPONSE, ask)
            if isinstance(outcome, Interruption):
                await exchange.take(outcome.entries)
                if not exchange.asked:  # someone said stop
                    return await draft.cut_short()
                await transcript.hear()
            elif outcome.tool_calls and transcript.rounds < MOST_ROUNDS:
                await transcript.run_tools(step, outcome, tools)
            else:
                text = _reply(outcome, transcript) or ("Done." if draft.is_posted else "")
                break
        if text:
            id = await draft.finish(REPLY, Post(place=scene.place, text=text, markdown=True))
            await transcript.record(id or scene.turn.id, text)
    finally:
        await draft.abandon()


async def _ask(
    model: Model, transcript: Transcript, tools: list[type[Tool]], draft: Draft
) -> ModelResponse:
    try:
        return await model.ask(transcript.messages(), [*map(definition, tools)], draft.show)
    except GiveUp:
        if not await transcript.drop_images():
            raise
    return await _ask(model, transcript, tools, draft)


def _reply(response: ModelResponse, transcript: Transcript) -> str:
    text = (response.text or "").strip()
    if response.tool_calls:
        return f"{text}\n\nI stopped after {MOST_ROUNDS} steps. Ask me to go on.".strip()
    if response.finish_reason == "length":
        return f"{text}\n\n(Cut off at the model's length limit.)".strip()
    return text or ("" if transcript.has_posted else "The model gave an empty answer.")
