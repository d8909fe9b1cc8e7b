"""What an MCP server says, in types that do not need its SDK."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel


class Listed(BaseModel):
    name: str
    description: str
    parameters: dict[str, Any]
    # The server's own claim.
    read_only: bool


@dataclass(frozen=True)
class Answer:
    text: str
    images: list[tuple[bytes, str]] = field(default_factory=list)
    failed: bool = False
