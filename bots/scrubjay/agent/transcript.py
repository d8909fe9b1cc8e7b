"""What the model has been told and has done within one turn."""

import json
from dataclasses import replace

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolReturnPart,
    UserPromptPart,
)

from scrubjay.agent import prompt
from scrubjay.agent.tools import Context, Result, Tool, run_tool
from scrubjay.call import Call
from scrubjay.chat.events import now
from scrubjay.exchange import Exchange
from scrubjay_memory.history import Message, repeated
from scrubjay_memory.note import Note, short_id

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
        asked = [call.as_message() for call in self._exchange.asked]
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
                # The person's words end it: small models answer whatever comes last.
                text = f"{self.prompt.context}\n\n{text}" if part is newest else text
                found = (image for m in part for image in self._exchange.images.get(m.id, ()))
                images = [BinaryContent(data, media_type=kind) for data, kind in found]
                part = ModelRequest([UserPromptPart([text, *images] if images else text)])
            messages.append(part)
        return messages

    async def drop_images(self) -> bool:
        """Many models take none. Says so, unless there were none."""
        if not any(self._exchange.images.values()):
            return False
        self._exchange.images.clear()
        told = self._exchange.asked[-1].reply(
            "The model did not take the image, so I answer without it."
        )
        await self._scene.say("no-images", [told])
        return True

    async def run_tools(self, step: int, response: ModelResponse, tools: list[type[Tool]]) -> None:
        returns = []
        for position, part in enumerate(response.tool_calls):
            call = replace(
                self._exchange.asked[-1],
                audience=self.prompt.audience,
                id=short_id(self._scene.turn.id, str(step), str(position)),
            )
            self._results.append(result := await run_tool(tools, part, self._context(call)))
            returns.append(ToolReturnPart(part.tool_name, result.text, part.tool_call_id))
        self._parts += [response, ModelRequest(returns)]
        self.rounds += 1

    async def record(self, id: str, reply: str) -> None:
        """Only the reply enters history: no tool result, and no note."""
        scene, audience = self._scene, self.prompt.audience
        asked = " ".join(call.event.text for call in self._exchange.asked)
        notes = self._notes_shown()
        repeats = [
            *repeated(reply, asked, notes),
            *(f"{audience.history}/{id}" for id in self._heard),
        ]
        message = Message(
            id=scene.place.message_id(id),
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

    def _notes_shown(self) -> list[Note]:
        return [*self.prompt.notes, *(note for result in self._results for note in result.notes)]

    def _context(self, call: Call) -> Context:
        messages, results = self.prompt.messages, self._results
        names = {message.speaker for message in messages}
        names |= {note.origin.name for note in self._notes_shown()}
        names |= {speaker for result in results for speaker in result.speakers}
        outside = any(m.outside for m in messages) or any(result.outside for result in results)
        heard, remembered = frozenset(self._heard), self._exchange.remembered
        return Context(call, self.prompt, heard, outside, " ".join(names), remembered)
