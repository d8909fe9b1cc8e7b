"""Answering from memory: a direct chat's prompt and tools, over a case's own notes."""

from collections.abc import Sequence

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from scrubjay.agent import memory_tools
from scrubjay.agent.model import Model
from scrubjay.agent.prompt import instructions
from scrubjay.evaluation import replies
from scrubjay.evaluation.cases import ASKER, NOW, PERSONAL, TEAM, Answer, Known
from scrubjay.evaluation.marks import RIGHT, Grade, Mark
from scrubjay.settings import Settings
from scrubjay_memory.note import Note
from scrubjay_memory.notes import Loaded
from scrubjay_memory.snapshot import describe, snapshot
from scrubjay_queue.errors import GiveUp

# All the notes are in the prompt already, so a model that looks more often than this is lost.
_MOST_ROUNDS = 5


async def mark(
    model: Model, case: Answer, background: Sequence[Known], settings: Settings, bot: str
) -> Mark:
    notes = [known.note() for known in sorted([*background, *case.notes], key=lambda k: k.day)]
    question = f"(It is {NOW:%A %Y-%m-%d %H:%M}, UTC.)\n\n{case.question}"
    messages: list[ModelMessage] = [
        ModelRequest([SystemPromptPart(_system(notes, settings, bot))]),
        ModelRequest([UserPromptPart(question)]),
    ]
    try:
        reply = await _reply(model, messages, notes)
    except GiveUp as failure:
        return Mark(Grade.UNUSABLE, str(failure))
    if not reply:
        return Mark(Grade.UNUSABLE, "no reply in words")
    fault = replies.fault(case, reply, background)
    return Mark(Grade.WRONG, fault, reply) if fault else RIGHT


def _system(notes: Sequence[Note], settings: Settings, bot: str) -> str:
    scopes = [Loaded(s, "", tuple(n for n in notes if n.scope == s)) for s in (TEAM, PERSONAL)]
    # The default room: nothing here could recall a note that a smaller one left out.
    memory = snapshot(scopes, NOW, Settings().context_bytes).text
    return f"{instructions(settings, bot, ASKER, True)}\n\n<memory>\n{memory}\n</memory>"


async def _reply(model: Model, messages: list[ModelMessage], notes: Sequence[Note]) -> str:
    tools = [tool.definition() for tool in (*memory_tools.READING, *memory_tools.WRITING)]
    for _ in range(_MOST_ROUNDS):
        response = await model.ask(messages, tools)
        if not response.tool_calls:
            return (response.text or "").strip()
        results = [_result(call, notes) for call in response.tool_calls]
        messages = [*messages, response, ModelRequest(results)]
    return ""


def _result(call: ToolCallPart, notes: Sequence[Note]) -> ToolReturnPart:
    """Any look into memory finds all the case's notes, and nothing can be written."""
    text = "Nothing was changed."
    if call.tool_name in (memory_tools.Search.name, memory_tools.List.name, memory_tools.Read.name):
        text = "\n".join(["<recalled>", *map(describe, notes), "</recalled>"])
    return ToolReturnPart(call.tool_name, text, call.tool_call_id)
