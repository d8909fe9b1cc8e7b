"""What the model has been told and has done within one turn."""

import json
from dataclasses import replace

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolReturnPart,
    UserPromptPart,
)

from scrubjay.agent import prompt
from scrubjay.agent.tools import Context, Result, Tool, run_tool
from scrubjay.chat.events import now
from scrubjay.exchange import Exchange, as_message
from scrubjay_memory.history import Message, repeated
from scrubjay_memory.note import short_id

_WEEK = 7 * 24 * 3600


class Transcript:
    prompt: prompt.Prompt

    def __init__(self, exchange: Exchange) -> None:
        self._exchange, self._scene = exchange, exchange.scene
        self._parts: list[ModelMessage | list[Message]] = []
        self._heard: set[str] = set()
        self._results: list[Result] = []
        self.rounds = 0

    @property
    def has_posted(self) -> bool:
        return any(result.posts for result in self._results)

    async def hear(self) -> None:
        """Take in the messages that are new. The finished tool calls stay where they are."""
        before = self.prompt.audience if self._heard else None
        self.prompt = await prompt.build(self._exchange)
        asked = [as_message(call) for call in self._exchange.asked]
        # After a stop, or with other readers, earlier results may be ones that must not show.
        if before != self.prompt.audience or not self._heard <= {m.id for m in asked}:
            self._parts, self._heard, self._results = [], set(), []
        if new := [message for message in asked if message.id not in self._heard]:
            if self._parts and isinstance(self._parts[-1], list):
                self._parts[-1] += new
            else:
                self._parts.append(new)
            self._heard |= {message.id for message in new}

    def messages(self) -> list[ModelMessage]:
        newest = [part for part in self._parts if isinstance(part, list)][-1]
        messages = list(self.prompt.opening)
        for part in self._parts:
            if isinstance(part, list):
                text = prompt.spoken(part, self.prompt.audience)
                closing = f"\n\n{self.prompt.closing}" if part is newest else ""
                part = ModelRequest([UserPromptPart(text + closing)])
            messages.append(part)
        return messages

    async def run_tools(self, step: int, response: ModelResponse, tools: list[type[Tool]]) -> None:
        returns = []
        for position, part in enumerate(response.tool_calls):
            call = replace(
                self._exchange.asked[-1],
                audience=self.prompt.audience,
                id=short_id(self._scene.turn.id, str(step), str(position)),
            )
            outside = self.prompt.holds_outside_data or any(r.outside for r in self._results)
            context = Context(
                call, self.prompt, frozenset(self._heard), outside, self._exchange.remembered
            )
            self._results.append(result := await run_tool(tools, part, context))
            returns.append(ToolReturnPart(part.tool_name, result.text, part.tool_call_id))
        self._parts += [response, ModelRequest(returns)]
        self.rounds += 1

    async def record(self, reply: str) -> None:
        """Only the reply enters history: no tool result, and no note."""
        scene, audience = self._scene, self.prompt.audience
        asked = " ".join(call.event.text for call in self._exchange.asked)
        notes = [*self.prompt.notes, *(note for r in self._results for note in r.notes)]
        repeats = [
            *repeated(reply, asked, notes),
            *(f"{audience.history}/{id}" for id in self._heard),
        ]
        message = Message(
            id=f"reply:{scene.turn.id}",
            speaker=scene.place.bot.capitalize(),
            text=reply,
            at=now(),
            thread=scene.place.conversation,
            from_bot=True,
            unlisted=bool(audience.memory_off),
            repeats=tuple(dict.fromkeys(repeats)),
        )
        await scene.memory.history.record(audience.history, [message])
        # For `why`: the notes that it drew on come first, then the recalled ones.
        given = sorted(
            dict.fromkeys(note.ref for note in notes[::-1]), key=lambda r: r not in repeats
        )
        store = scene.app.store
        await store.redis.set(
            store.key("given", scene.place.conversation), json.dumps(given), ex=_WEEK
        )
