"""Splits a long post at sensible places, closing and reopening code fences."""

import re
from collections.abc import Callable

from scrubjay.chat.markdown import for_chat
from scrubjay.chat.posts import Post

_FENCE = re.compile(r"^[ \t]{0,8}(`{3,10}|~{3,10})([^`\n]*)$", re.MULTILINE)
_BREAKS = ("\n\n", "\n", ". ", " ")


def split_post(post: Post, limit: int, size: Callable[[str], int] = len) -> list[Post]:
    """`size` measures a text as it will be sent, escapes included."""
    text = for_chat(post.text) if post.markdown else post.text
    *firsts, last = split_text(text, limit, size, fences=post.markdown)
    if post.replaces:  # a card that was split has its buttons on the last part
        return [post.but(text=last)]
    bare = post.but(buttons=(), link="", card="", sections=())
    return [*(bare.but(text=text) for text in firsts), post.but(text=last)]


def split_text(text: str, limit: int, size: Callable[[str], int], *, fences: bool) -> list[str]:
    parts, start, opening = [], 0, ""
    while len(text) - start > limit or size(opening + text[start:]) > limit:
        length = limit
        while True:
            end = start + _best_break(text[start : start + length])
            part = opening + text[start:end]
            fence = _open_fence(part) if fences else None
            part = part.rstrip("\n") + (f"\n{fence[0]}" if fence else "")
            if (excess := size(part) - limit) <= 0:
                break
            length = max(length // 2, min(length, end - start) - excess)
        parts.append(part)
        start, opening = end, f"{fence[0]}{fence[1][:20]}\n" if fence else ""
    parts.append(opening + text[start:])
    return [part for part in parts if part.strip()] or ["…"]


def _best_break(window: str) -> int:
    for separator in _BREAKS:
        if (position := window.rfind(separator, len(window) // 2)) > 0:
            return position + len(separator)
    return len(window)


def _open_fence(text: str) -> tuple[str, str] | None:
    """The marker and language of the code block that is open at the end of the text."""
    fence = None
    for marker, language in _FENCE.findall(text):
        if fence is None:
            fence = (marker, language.strip())
        elif marker.startswith(fence[0]) and not language.strip():
            fence = None
    return fence
