"""The turn loop: ask the model, run its tools, hear interruptions, reply."""

import time
from functools import partial
from itertools import count

from pydantic import TypeAdapter
from pydantic_ai.messages import ModelResponse

from scrubjay.agent import prompt
from scrubjay.agent.compacting import compact
from scrubjay.agent.model import Model, Overflow
from scrubjay.agent.replying import reply
from scrubjay.agent.transcript import Transcript
from scrubjay.turn.draft import Draft
from scrubjay.turn.exchange import Exchange
from scrubjay_queue.errors import GiveUp
from scrubjay_queue.turn import Interruption

_RESPONSE = TypeAdapter(ModelResponse)
# Rounds of tool calls, and seconds of work.
IN_CHAT, FOR_A_HELPER = (12, 600), (60, 3600)
_LEAST_ROOM = 2000


async def converse(exchange: Exchange, model: Model) -> None:
    turn, draft, transcript = exchange.scene.turn, Draft(exchange.scene), Transcript(exchange)
    rounds, seconds = FOR_A_HELPER if exchange.helper_kind else IN_CHAT
    deadline = time.monotonic() + seconds
    ask = partial(_ask, model, transcript, None if exchange.helper_kind else draft)
    try:
        await transcript.hear()
        for step in count():
            outcome = await turn.interruptible(f"model:{step}", _RESPONSE, ask)
            if isinstance(outcome, Interruption):
                await exchange.take(outcome.entries)
                if not exchange.asked:  # someone said stop
                    return await draft.cut_short()
                await transcript.hear()
            elif outcome.tool_calls and transcript.rounds < rounds and time.monotonic() < deadline:
                await transcript.run_tools(step, outcome)
            else:
                return await reply(exchange, transcript, draft, _text(outcome, transcript.rounds))
    finally:
        await draft.abandon()


async def _ask(model: Model, transcript: Transcript, draft: Draft | None) -> ModelResponse:
    """Makes the prompt smaller until the model takes it."""
    call, keep = transcript.call, transcript.heard
    older = [m for m in transcript.prompt.opening.thread.messages if m.id not in keep]
    if prompt.size(older) > transcript.history_room and await compact(
        call, model, transcript.history_room, keep
    ):
        await transcript.hear()
    while True:
        try:
            return await model.ask(
                transcript.messages(), transcript.tools(), draft.show if draft else None
            )
        except Overflow:
            if transcript.history_room <= _LEAST_ROOM:
                raise
            transcript.history_room = min(transcript.history_room, prompt.size(older) + 1) // 2
            await compact(call, model, transcript.history_room, keep)
            await transcript.hear()
        except GiveUp:
            if not await transcript.drop_images():
                raise


def _text(response: ModelResponse, rounds: int) -> str:
    text = (response.text or "").strip()
    if response.tool_calls:
        return f"{text}\n\nI stopped after {rounds} steps. Ask me to go on.".strip()
    if response.finish_reason == "length":
        return f"{text}\n\n(Cut off at the model's length limit.)".strip()
    return text
