"""The MCP server, the same over any transport."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError
from redis import RedisError

from scrubjay.agent.tools import described, wrong_arguments
from scrubjay.app import App
from scrubjay.coding import tools
from scrubjay.store.room import explain
from scrubjay.turn.call import Call
from scrubjay.visits.visit import visit
from scrubjay.visits.visitor import Visitor
from scrubjay_memory.errors import Refused

Context = ServerRequestContext[Any, Any]
_HANDSHAKES = ("initialize", "server/discover")


@dataclass(frozen=True)
class Agent:
    visitor: Visitor
    project: str
    read_only: bool

    @property
    def tools(self) -> dict[str, tools.Offered]:
        offered = (*tools.READING, *(() if self.read_only else tools.CHANGING))
        return {tool.name: tool for tool in offered}


def memory_server(app: App, agent_of: Callable[[Context], Agent]) -> Server[Any]:
    async def call_of(context: Context) -> Call:
        agent = agent_of(context)
        return await visit(app, agent.visitor, _client_name(context), agent.project)

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(t) for t in agent_of(context).tools.values()])

    async def call_tool(context: Context, ask: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if (tool := agent_of(context).tools.get(ask.name)) is None:
                known = ask.name in [tool.name for tool in tools.CHANGING]
                raise Refused(
                    "This connection is read-only." if known else "There is no such tool."
                )
            arguments = tool.model_validate(ask.arguments or {})
            return _result(await tools.use(arguments, await call_of(context)))
        except ValidationError as invalid:
            return _result(wrong_arguments(invalid), failed=True)
        except Refused as refusal:
            return _result(str(refusal), failed=True)
        except RedisError as error:
            return _result(explain(error, app.settings), failed=True)

    async def with_snapshot(ctx: Context, call_next: CallNext) -> HandlerResult:
        """The SDK's own instructions are the same for everyone."""
        try:
            result = await call_next(ctx)
            if ctx.method not in _HANDSHAKES or not isinstance(result, dict):
                return result
            loaded = await app.memory.notes.loaded(*(await call_of(ctx)).audience.scopes)
        except Refused as refusal:
            raise MCPError(types.INVALID_REQUEST, str(refusal)) from None
        most = app.settings.mcp_server.snapshot_bytes
        return result | {"instructions": tools.instructions(loaded, most)}

    server = Server(
        "scrubjay", version=version("scrubjay"), on_list_tools=list_tools, on_call_tool=call_tool
    )
    server.middleware.append(with_snapshot)
    return server


async def over_stdio(app: App, agent: Agent) -> None:
    call = await visit(app, agent.visitor, "an agent", agent.project)  # a wrong --user ends it here
    await app.store.mirror.sync(*call.audience.scopes)
    server = memory_server(app, lambda _: agent)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _client_name(context: Context) -> str:
    """The client chooses it, and cards and prompts show it."""
    said = context.session.client_params
    name = re.sub(r"[^\w.-]+", "-", said.client_info.name[:40] if said else "").strip("-")
    return name or "a coding agent"


def _listed(tool: tools.Offered) -> types.Tool:
    description, schema = described(tool)
    hints = types.ToolAnnotations(
        read_only_hint=tool not in tools.CHANGING, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(
        name=tool.name, description=description, input_schema=schema, annotations=hints
    )


def _result(text: str, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)
