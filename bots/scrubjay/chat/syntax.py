"""Tells commands from talk."""

import re

from scrubjay.chat.events import LOCAL, Event, Kind

# Those worth suggesting as someone types.
COMMAND_WORDS = (
    *("remember", "teach", "forget", "memory", "panel", "why", "about", "share", "undo", "flush"),
    *("dream", "review", "learning on", "learning off", "routines", "helpers", "link", "timezone"),
    *("console", "token", "stop", "new", "help"),
)
_WORD = r"([A-Za-z][A-Za-z0-9-]*)(?:\s+(.*))?"
_BARE = re.compile(_WORD, re.DOTALL)
_IN_CHAT = re.compile(rf"(?:!|/jay\s+){_WORD}", re.DOTALL)
_IN_TERMINAL = re.compile(rf"(?:!|/jay\s+|/){_WORD}", re.DOTALL)


def command_in(event: Event) -> tuple[str, str] | None:
    """The command's word and the text after it."""
    text = event.text.strip()
    if event.kind not in (Kind.COMMAND, Kind.MESSAGE):
        return None
    if event.kind == Kind.COMMAND:
        found = _BARE.fullmatch(text.lstrip("!/"))
    elif text.lower().rstrip(".!") == "stop":
        return "stop", ""
    else:
        found = (_IN_TERMINAL if event.place.platform == LOCAL else _IN_CHAT).fullmatch(text)
    if found:
        return found[1].lower(), found[2] or ""
    return ("help", "") if event.kind == Kind.COMMAND else None
