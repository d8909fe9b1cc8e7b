"""A real MCP server. Run as a script, it speaks over stdio."""

import json
import os
from pathlib import Path

from mcp.server.mcpserver import Image, MCPServer
from mcp.types import ToolAnnotations


def shop(orders):
    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def stock() -> str:
        """Count the buns."""
        return "7 buns"

    @server.tool()
    def order(name: str, extras: dict) -> str:
        orders.append((name, extras))
        return "Ordered"

    @server.tool(name="shelf.photo")
    def photo() -> Image:
        return Image(data=b"\x89PNG", format="png")

    @server.tool()
    def process() -> str:
        return json.dumps([os.getpid(), sorted(os.environ), [*map(str, Path().iterdir())]])

    @server.tool()
    def crash() -> str:
        assert __name__ == "__main__"
        os._exit(1)

    return server


if __name__ == "__main__":
    shop([]).run()
