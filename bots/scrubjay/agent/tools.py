"""What a tool is, and how one call of it runs as a saved step."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cache
from inspect import cleandoc
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition

from scrubjay.agent.prompt import Prompt
from scrubjay.call import Call
from scrubjay.chat.posts import Post
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import Note

_LONGEST_RESULT = 20_000


class Result(BaseModel):
    text: str
    # Said to people by Scrubjay itself, whatever the model makes of the result.
    posts: list[Post] = []
    # The notes that it showed or wrote.
    notes: list[Note] = []
    outside: bool = False
    speakers: list[str] = []


@dataclass(frozen=True)
class Context:
    call: Call
    prompt: Prompt
    new: frozenset[str]
    outside_data: bool
    names: str
    remembered: list[str]


class Tool(BaseModel):
    """The fields are its arguments, and the docstring is what the model is told."""

    model_config = ConfigDict(use_attribute_docstrings=True)
    name: ClassVar[str]
    safe_to_repeat: ClassVar[bool] = True

    @abstractmethod
    async def run(self, context: Context) -> Result: ...


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@cache
def definition(tool: type[Tool]) -> ToolDefinition:
    schema = tool.model_json_schema(schema_generator=_Untitled)
    del schema["title"], schema["description"]
    description = " ".join(cleandoc(tool.__doc__ or "").split())
    return ToolDefinition(
        name=tool.name, description=description, parameters_json_schema=schema, strict=False
    )


_RESULT = TypeAdapter(Result)
_UNKNOWN = Result(
    text="The worker stopped during this call, so it may or may not have taken effect. "
    "It was not run again. Check, or tell the person."
)


async def run_tool(tools: list[type[Tool]], part: ToolCallPart, context: Context) -> Result:
    tool = next((tool for tool in tools if tool.name == part.tool_name), None)

    async def work() -> Result:
        if tool is None:
            return Result(text=f"There is no tool {part.tool_name}.")
        try:
            result = await tool.model_validate_json(part.args_as_json_str()).run(context)
        except ValidationError as invalid:
            errors = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in invalid.errors())
            return Result(text=f"Wrong arguments. {'; '.join(errors)}")
        except Refused as refusal:
            return Result(text=str(refusal))
        if len(result.text) > _LONGEST_RESULT:
            result.text = f"{result.text[:_LONGEST_RESULT]}\n[Cut at {_LONGEST_RESULT} characters.]"
        return result

    scene, step = context.call.scene, f"tool:{context.call.id}"
    if_unknown = None if tool is None or tool.safe_to_repeat else _UNKNOWN
    result = await scene.turn.step(step, _RESULT, work, if_unknown=if_unknown)
    await scene.say(step, result.posts)
    return result
