"""The tools of one turn, and how a call of one runs as saved steps."""

import asyncio
from collections.abc import Sequence
from importlib import import_module

from pydantic import TypeAdapter, ValidationError
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition

from scrubjay.agent.memory_tools import READING, WRITING
from scrubjay.agent.tools import Context, Offer, Result, Tool, wrong_arguments
from scrubjay.turn import approvals
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.secrets import blank
from scrubjay_memory.snapshot import inert

LONGEST_RESULT = 20_000
_FEW_ENOUGH = 12
_RESULT = TypeAdapter(Result)
_DRAFT: TypeAdapter[str | Result | None] = TypeAdapter(str | Result | None)
_UNKNOWN = Result(
    text="It stopped midway, so it may or may not have taken effect. It was not run again. "
    "Check, or tell the person."
)


class Load(Tool):
    """Make some of the further tools in your instructions ready to call."""

    name = "load_tools"
    names: list[str]

    async def run(self, context: Context) -> Result:
        return Result(text="Those that exist can now be called.", loads=self.names)


class Toolbox:
    def __init__(self, offers: Sequence[Offer]) -> None:
        self._ready = [tool for offer in offers for tool in offer.tools]
        self._deferred = [tool for offer in offers for tool in offer.deferrable]
        parts = [offer.instructions for offer in offers]
        if len(self._deferred) <= _FEW_ENOUGH:
            self._ready, self._deferred = self._ready + self._deferred, []
        else:
            self._ready.append(Load)
            lines = [f"- {tool.name}: {_summary(tool)}" for tool in self._deferred]
            parts.append("\n".join(["Further tools, to load with load_tools first:", *lines]))
        self.instructions = "\n\n".join(filter(None, parts))

    @classmethod
    async def open(cls, call: Call, groups: Sequence[str], *, writes_memory: bool) -> "Toolbox":
        """Each group is a module of scrubjay.tools, imported when it is first needed."""
        memory = [*READING, *WRITING] if writes_memory else READING
        offers = [Offer(memory if call.audience.uses_memory else ())]
        offers += [await import_module(f"scrubjay.tools.{group}").offer(call) for group in groups]
        return cls(offers)

    def definitions(self, loaded: set[str]) -> list[ToolDefinition]:
        tools = [*self._ready, *(tool for tool in self._deferred if tool.name in loaded)]
        return [tool.definition() for tool in tools]

    async def run(self, part: ToolCallPart, context: Context) -> Result:
        call, step = context.call, f"tool:{context.call.id}"
        result = call.scene.turn.saved(step, _RESULT)
        if result is None:
            tool = self._parse(part)
            outcome = await _cleared(tool, context) if isinstance(tool, Tool) else tool
            unsafe = isinstance(outcome, Tool) and not outcome.safe_to_repeat
            result = await call.scene.turn.step(
                step,
                _RESULT,
                lambda: _run(outcome, context),
                if_unknown=_UNKNOWN if unsafe else None,
            )
        await call.scene.say(step, result.posts)
        return result

    def _parse(self, part: ToolCallPart) -> Tool | Result:
        tool = next((t for t in (*self._ready, *self._deferred) if t.name == part.tool_name), None)
        if tool is None:
            return Result(text=f"There is no tool {part.tool_name}.")
        try:
            return tool.model_validate_json(part.args_as_json_str())
        except ValidationError as invalid:
            return Result(text=wrong_arguments(invalid))


async def _cleared(tool: Tool, context: Context) -> Tool | Result:
    """The arguments come from a saved step, so what runs is exactly what was shown."""
    if type(tool).draft is Tool.draft:
        return tool

    async def draft() -> str | Result | None:
        try:
            return await tool.draft(context)
        except Refused as refusal:
            return Result(text=str(refusal))

    shown = await context.call.scene.turn.step(f"draft:{context.call.id}", _DRAFT, draft)
    if isinstance(shown, str):
        declined = await approvals.ask(context.call, shown)
        return Result(text=declined) if declined else tool
    return shown or tool


async def _run(tool: Tool | Result, context: Context) -> Result:
    if isinstance(tool, Result):
        return tool
    try:
        async with asyncio.timeout(tool.seconds):
            result = await tool.run(context)
    except Refused as refusal:
        return Result(text=str(refusal))
    except TimeoutError:
        late = f"It took over {tool.seconds:g} seconds."
        return Result(text=late if tool.safe_to_repeat else f"{late} {_UNKNOWN.text}")
    text = blank(result.text[: LONGEST_RESULT + 500])
    if len(result.text) > LONGEST_RESULT:
        text = f"{text[:LONGEST_RESULT]}\n[Cut at {LONGEST_RESULT:,} characters.]"
    marked = result.outside and not result.speakers  # recalled messages are marked already
    return result.model_copy(
        update={"text": f"<outside>\n{inert(text)}\n</outside>" if marked else text}
    )


def _summary(tool: type[Tool]) -> str:
    return inert(" ".join((tool.definition().description or "").partition("\n")[0].split())[:100])
