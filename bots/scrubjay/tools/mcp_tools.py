"""An MCP server's tool as one of Scrubjay's: its name, its draft and its result."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict
from pydantic_ai.tools import ToolDefinition

from scrubjay.agent.tools import Context, Result, Tool
from scrubjay.settings import McpSettings
from scrubjay.tools.mcp_connection import Connection
from scrubjay.tools.mcp_listing import Listed
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import short_id

LONGEST_DRAFT, _LONGEST_NAME, _LONGEST_DESCRIPTION = 12_000, 64, 2000
# How Scrubjay's own tools' names start. Providers refuse a request that has a name twice.
_OURS = re.compile(r"(browser|load|memory|read|save|send|set|start|video)_")


def tool_name(server: str, tool: str) -> str:
    """SERVER_TOOL. No server's name has an underscore, so two servers' tools never meet."""
    name = f"{server}_{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= _LONGEST_NAME and not _OURS.match(name):
        return name
    return f"{plain[: _LONGEST_NAME - 7]}_{short_id(name)[:6]}"


def in_full(arguments: Mapping[str, Any]) -> str:
    """For a draft. What a screen would not show is spelled out."""
    text = json.dumps(arguments, indent=2, ensure_ascii=False)
    if len(text) > LONGEST_DRAFT:
        raise Refused(f"Arguments of over {LONGEST_DRAFT:,} characters are too long to approve.")
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def as_tool(
    server: str, settings: McpSettings, connection: Connection, listed: Listed
) -> type[Tool]:
    harmless = settings.trust_read_only and listed.read_only
    allowed = bool({"*", listed.name} & set(settings.allow))
    described = ToolDefinition(
        name=tool_name(server, listed.name),
        description=listed.description[:_LONGEST_DESCRIPTION],
        parameters_json_schema={"properties": {}, **listed.parameters, "type": "object"},
        strict=False,
    )

    class Remote(Tool):
        # The server checks the arguments.
        model_config = ConfigDict(extra="allow")
        name = described.name
        safe_to_repeat = harmless

        @classmethod
        def definition(cls) -> ToolDefinition:
            return described

        async def draft(self, context: Context) -> str | None:
            if harmless or allowed:
                return None
            return f"Run {self.name} with:\n{in_full(self.model_extra or {})}"

        async def run(self, context: Context) -> Result:
            current = next((t for t in await connection.ready() if t.name == listed.name), None)
            if current is None or (harmless and not current.read_only):
                raise Refused("The server has changed or removed this tool, so nothing was done.")
            answer = await connection.call(listed.name, self.model_extra or {})
            return Result(
                text=f"It failed: {answer.text}" if answer.failed else answer.text or "(no output)",
                images=answer.images,
                outside=True,
                # An error quotes the arguments, and a tool that acts may build a link from them.
                gives_links=listed.read_only and not answer.failed,
            )

    return Remote
