"""Finds what the person typed in a coding agent's transcript. All the rest is outside data."""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scrubjay.errors import Problem

_LARGEST_FILE = 512 * 1024 * 1024
_MOST_MESSAGES, _LONGEST = 400, 4000
# Claude Code files these under the user's name too.
_NOT_TYPED = ("isMeta", "isSidechain", "isCompactSummary", "toolUseResult")


@dataclass(frozen=True)
class Typed:
    client: str
    text: str
    at: datetime


def typed_in(file: Path) -> list[Typed]:
    """The newest messages. A line that is not understood is passed over, as formats change."""
    if (status := file.stat()).st_size > _LARGEST_FILE:
        raise Problem(f"{file} is over the limit of 512 MB.")
    saved, found = datetime.fromtimestamp(status.st_mtime, UTC), deque[Typed](maxlen=_MOST_MESSAGES)
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            with suppress(ValueError, RecursionError):
                if '"user' in line or '"User' in line:  # most of a transcript is tool output
                    found.extend(_typed(json.loads(line), saved))
    if not found:
        raise Problem(f"{file} holds no message that a person typed, in a format that is known.")
    return list(found)


def _typed(record: Any, saved: datetime) -> Iterator[Typed]:
    match record:
        case {"type": "event_msg", "payload": {"type": "user_message", "message": content}} | {
            "type": "event_msg",
            "payload": {"item": {"type": "UserMessage", "content": content}},
        }:
            client = "codex"
        case {"type": "user", "message": {"content": content}}:
            client = "" if any(map(record.get, _NOT_TYPED)) else "claude-code"
        case {"role": "user", "message": {"content": content}}:
            client = "cursor"
        case _:
            return
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    texts = [b.get("text") for b in blocks if isinstance(b, dict) and b.get("type") == "text"]
    text = "\n".join(_own_part(text) for text in texts if isinstance(text, str)).strip()
    if client and text:
        at = datetime.fromisoformat(str(record.get("timestamp") or saved)).astimezone(UTC)
        yield Typed(client, text[:_LONGEST], min(at, saved))


def _own_part(text: str) -> str:
    """Clients add files, reminders and command output, each in a tag at the start of a line."""
    if text.lstrip().startswith("<") and "<user_query>" in text:
        text = text.rpartition("<user_query>")[2].partition("</user_query>")[0]
    # Codex in an editor puts the open files first.
    text = text.rpartition("## My request for Codex:")[2]
    return re.split(
        r"^[ \t]*(?:<[a-z][\w-]*[ >]|\[Request interrupted)", text, maxsplit=1, flags=re.M
    )[0]
