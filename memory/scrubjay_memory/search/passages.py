"""Cuts a long text into passages that the embedding model can read whole."""

import re

from scrubjay_memory.note import LONGEST_LINE, LONGEST_TOPIC

_OVERLAP = 80
# The last break in a range: after a sentence if there is one, else after a word.
_BREAKS = (re.compile(r".*(?:[.!?]\s|[\n。！？])", re.S), re.compile(r".*\s", re.S))


def passages(text: str) -> list[str]:
    """They overlap, so that a phrase which spans a cut is whole in one of them."""
    text, start, found = text[:LONGEST_TOPIC], 0, []
    while len(text) - start > LONGEST_LINE:
        end = _break(text, start + LONGEST_LINE // 2, start + LONGEST_LINE)
        found.append(text[start:end])
        start = _break(text, end - 2 * _OVERLAP, end - _OVERLAP // 2)
    return [*found, text[start:]]


def _break(text: str, earliest: int, latest: int) -> int:
    matches = (pattern.match(text, earliest, latest) for pattern in _BREAKS)
    return next((match.end() for match in matches if match), latest)
