"""What the model has been told and has done within one turn."""

import json
from dataclasses import dataclass, replace

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from scrubjay.agent import prompt
from scrubjay.agent.toolbox import Toolbox
from scrubjay.agent.tools import Context, Result
from scrubjay.turn.call import Call
from scrubjay.turn.exchange import Exchange
from scrubjay_memory.history import Message
from scrubjay_memory.note import Note, short_id

_CALLS_A_ROUND = 10
# Messages in a context. Only the first turns past the mark ask for compaction, in case it fails.
_TOO_LONG = range(70, 74)
_OUTDATED = {
    "text": "[Done, but memory has changed since. Look again if you need to.]",
    "notes": [],
}
_DROPPED = Result(text="[This result no longer fits the context.]")


@dataclass
class _Round:
    response: ModelResponse
    results: list[Result]


class Transcript:
    prompt: prompt.Prompt
    call: Call

    def __init__(self, exchange: Exchange) -> None:
        self._exchange, self._scene = exchange, exchange.scene
        self._parts: list[_Round | list[Message]] = []
        self._sees_images = True
        self.history_room = prompt.room(exchange.scene)
        self.rounds = 0

    @property
    def heard(self) -> frozenset[str]:
        return frozenset(self._exchange.heard)

    @property
    def _rounds(self) -> list[_Round]:
        return [part for part in self._parts if isinstance(part, _Round)]

    @property
    def results(self) -> list[Result]:
        return [result for part in self._rounds for result in part.results]

    @property
    def notes_shown(self) -> list[Note]:
        return [*self.prompt.notes, *(note for result in self.results for note in result.notes)]

    async def hear(self) -> None:
        """Take in the messages that are new. The finished tool calls stay where they are."""
        exchange, before = self._exchange, self.prompt.audience if self._exchange.heard else None
        self.call = await exchange.joint_call()
        kind = exchange.helper_kind
        groups = kind.tools if kind else self._scene.settings.bot(self._scene.place.bot).tools
        self._toolbox = await Toolbox.open(self.call, groups, writes_memory=kind is None)
        about_tools = f"{kind.instructions if kind else ''}\n\n{self._toolbox.instructions}".strip()
        self.prompt = await prompt.build(exchange, self.call, about_tools, self.history_room)
        exchange.is_long = len(self.prompt.opening.thread.messages) in _TOO_LONG
        asked = [call.as_message() for call in exchange.asked]
        # After a stop, or with other readers, earlier results may be ones that must not show.
        if before != self.prompt.audience or not self._exchange.heard <= {m.id for m in asked}:
            self._parts, self._exchange.heard = [], set()
        await self._drop_forgotten()
        if new := [message for message in asked if message.id not in self._exchange.heard]:
            if self._parts and isinstance(self._parts[-1], list):
                self._parts[-1] += new
            else:
                self._parts.append(new)
            self._exchange.heard |= {message.id for message in new}

    def tools(self) -> list[ToolDefinition]:
        return self._toolbox.definitions({name for result in self.results for name in result.loads})

    def messages(self) -> list[ModelMessage]:
        """Built from the end, since the newest results are the ones to keep if not all fit."""
        messages: list[ModelMessage] = []
        context, room = f"{self.prompt.context}\n\n", self.history_room
        for part in reversed(self._parts):
            if isinstance(part, list):
                # The person's words end it: small models answer whatever comes last.
                text, context = context + prompt.spoken(part, self.prompt.audience), ""
                images = [i for message in part for i in self._exchange.images.get(message.id, ())]
                messages.append(ModelRequest([self._with_images(text, images)]))
                continue
            results = part.results if room > 0 else [_DROPPED] * len(part.results)
            room -= sum(len(result.text) + 4000 * len(result.images) for result in results)
            calls = zip(part.response.tool_calls, results, strict=True)
            returns = [
                ToolReturnPart(c.tool_name, result.text, c.tool_call_id) for c, result in calls
            ]
            images = [image for result in results for image in result.images]
            shown = (
                [self._with_images("The images from that:", images)]
                if images and self._sees_images
                else []
            )
            messages += [ModelRequest([*returns, *shown]), part.response]
        return [*self.prompt.opening.messages, *messages[::-1]]

    async def drop_images(self) -> bool:
        """Many models take none. Says so, unless there were none."""
        any_shown = any(self._exchange.images.values()) or any(r.images for r in self.results)
        if not (any_shown and self._sees_images):
            return False
        self._sees_images = False
        told = self.call.publicly("The model did not take the image, so I answer without it.")
        await self._scene.say("no-images", [told])
        return True

    async def run_tools(self, step: int, response: ModelResponse) -> None:
        self._parts.append(current := _Round(response, []))
        for position, part in enumerate(response.tool_calls):
            call = replace(self.call, id=short_id(self._scene.turn.id, str(step), str(position)))
            result = Result(text=f"Not run: a step takes {_CALLS_A_ROUND} calls.")
            if position < _CALLS_A_ROUND:
                result = await self._toolbox.run(part, self._context(call))
            current.results.append(result)
        self.rounds += 1

    async def _drop_forgotten(self) -> None:
        notes = self._scene.memory.notes
        for part in self._rounds:
            for position, result in enumerate(part.results):
                if not all([await notes.find([note.scope], note.id) for note in result.notes]):
                    part.results[position] = result.model_copy(update=_OUTDATED)

    def _with_images(self, text: str, images: list[tuple[bytes, str]]) -> UserPromptPart:
        shown = [BinaryContent(data, media_type=kind) for data, kind in images if self._sees_images]
        return UserPromptPart([text, *shown] if shown else text)

    def _context(self, call: Call) -> Context:
        results = self.results
        names = {message.speaker for message in self.prompt.messages}
        names |= {note.origin.name for note in self.notes_shown}
        names |= {speaker for result in results for speaker in result.speakers}
        arguments = [_as_written(c) for one in self._rounds for c in one.response.tool_calls]
        return Context(
            call,
            self.prompt,
            new=self.heard,
            remembered=self._exchange.remembered,
            outside_data=self.prompt.outside_data or any(result.outside for result in results),
            names=" ".join(names),
            earlier=list(zip(arguments, results, strict=False)),
        )


def _as_written(call: ToolCallPart) -> str:
    """Without the escapes with which a model could disguise a link."""
    return json.dumps(call.args_as_dict(), ensure_ascii=False)
