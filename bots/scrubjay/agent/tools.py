"""What a tool is."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from scrubjay.chat.posts import Post
from scrubjay.turn.call import Call
from scrubjay_memory.note import Note

if TYPE_CHECKING:  # the MCP server uses some tools, and no model SDK
    from pydantic_ai.tools import ToolDefinition

    from scrubjay.agent.prompt import Prompt


class Result(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    text: str
    # Each with its media type.
    images: list[tuple[bytes, str]] = []
    # It comes from outside: it is marked as data, and from then on writes need a click.
    outside: bool = False
    # Its links come from the world, so they may be opened without asking.
    gives_links: bool = False
    # Said to people by Scrubjay itself, whatever the model makes of the result.
    posts: list[Post] = []
    # The notes that it showed or wrote, and the speakers of the messages that it showed.
    notes: list[Note] = []
    speakers: list[str] = []
    # Deferred tools that are offered from now on.
    loads: list[str] = []


@dataclass(frozen=True)
class Context:
    call: Call
    prompt: "Prompt"
    # The ids of this turn's messages, and the texts of those that code has made a note of.
    new: frozenset[str]
    remembered: list[str]
    outside_data: bool
    names: str
    # The calls so far in this turn: the arguments that the model wrote, and the result.
    earlier: Sequence[tuple[str, Result]]

    def given_links(self) -> set[str]:
        """The links that the model did not write, and so cannot have put a secret into."""
        written = ""
        texts = [m.text for m in self.prompt.messages if not (m.from_bot or m.by_model)]
        links = {*self.call.event.links, *_links(" ".join(texts))}
        for arguments, result in self.earlier:
            # A tool may echo what it is given, and the shell can put a link together.
            written += arguments
            if result.gives_links:
                links |= {
                    link for link in _links(result.text) if link.partition("//")[2] not in written
                }
        return links


class Tool(BaseModel):
    """The fields are its arguments, and the docstring is what the model is told."""

    model_config = ConfigDict(use_attribute_docstrings=True)
    name: ClassVar[str]
    safe_to_repeat: ClassVar[bool] = True
    seconds: ClassVar[float] = 120

    @classmethod
    def definition(cls) -> "ToolDefinition":
        return _definition(cls)

    async def draft(self, context: Context) -> str | None:
        """All that it will do, for the person to approve first; None if it needs no approval."""
        return None

    @abstractmethod
    async def run(self, context: Context) -> Result:
        """Raises Refused with what the model should be told."""


@dataclass(frozen=True)
class Offer:
    """The same from turn to turn, or the provider's cache is lost."""

    tools: Sequence[type[Tool]] = ()
    instructions: str = ""
    # With many of these, only their names and a line each are in the prompt until one is needed.
    deferrable: Sequence[type[Tool]] = ()


def _links(text: str) -> set[str]:
    """With and without the punctuation that may just end their sentence."""
    found = re.findall(r"https?://[^\s<>\"'`\]]+", text)
    return {*found, *(link.rstrip(".,;:!?)*_") for link in found)}


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@cache
def described(tool: type[BaseModel]) -> tuple[str, dict[str, Any]]:
    """What a model is told of it, and the schema of its arguments."""
    schema = tool.model_json_schema(schema_generator=_Untitled)
    del schema["title"], schema["description"]
    return " ".join(cleandoc(tool.__doc__ or "").split()), schema


def wrong_arguments(invalid: ValidationError) -> str:
    errors = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in invalid.errors())
    return f"Wrong arguments. {'; '.join(errors)}"


@cache
def _definition(tool: type[Tool]) -> "ToolDefinition":
    from pydantic_ai.tools import ToolDefinition

    description, schema = described(tool)
    return ToolDefinition(
        name=tool.name, description=description, parameters_json_schema=schema, strict=False
    )
