"""All that touches the MCP SDK, which takes over a second to import."""

import json
import os
from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from scrubjay.settings import McpSettings
from scrubjay.tools.mcp_listing import Answer, Listed
from scrubjay.turn.reading import LARGEST_IMAGE

_MOST_PAGES, _MOST_IMAGES = 20, 4
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Session:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def tools(self) -> list[Listed]:
        tools: dict[str, Listed] = {}
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            tools |= {tool.name: _listed(tool) for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        return [tools[name] for name in sorted(tools)]

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        try:
            result = await self._client.call_tool(tool, arguments)
        except (ConnectionClosedError, SessionNotFoundError):
            raise
        except MCPError as error:
            return Answer(error.message, failed=True)
        texts = [_text(block) for block in result.content]
        if not texts and result.structured_content is not None:
            texts = [json.dumps(result.structured_content, ensure_ascii=False)]
        images = [image for block in result.content if (image := _image(block))]
        return Answer("\n".join(texts), images[:_MOST_IMAGES], result.is_error)


@asynccontextmanager
async def open_session(server: McpSettings) -> AsyncIterator[Session]:
    async with AsyncExitStack() as stack:
        if server.url:
            headers = {name: value.get_secret_value() for name, value in server.headers.items()}
            http = httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(10, read=300))
            await stack.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http)
        else:
            # The SDK adds only HOME, PATH and the like. The folder is empty because many servers
            # load any .env that they find, and what they print may hold people's words.
            parameters = StdioServerParameters(
                command=server.command[0],
                args=server.command[1:],
                env={name: value.get_secret_value() for name, value in server.env.items()},
                cwd=stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)),
            )
            nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
            transport = stdio_client(parameters, nowhere)
        client = Client(transport, cache=None, validate_tool_results=False)
        yield Session(await stack.enter_async_context(client))


def _listed(tool: types.Tool) -> Listed:
    return Listed(
        name=tool.name,
        description=tool.description or "",
        parameters=tool.input_schema,
        read_only=bool(tool.annotations and tool.annotations.read_only_hint),
    )


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name} <{block.uri}>"
    return f"[{block.type}]"


def _image(block: types.ContentBlock) -> tuple[bytes, str] | None:
    if isinstance(block, types.ImageContent) and block.mime_type in _IMAGES:
        with suppress(ValueError):
            if len(data := b64decode(block.data)) <= LARGEST_IMAGE:
                return data, block.mime_type
    return None
