"""What a person changed in a scope's files, worked out from what each file was known to show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from scrubjay_memory.files.listing import Line
from scrubjay_memory.note import short_id

_TOPIC_LINK = re.compile(r"\[[^\]]*\](\(memory/.+\.md\))")
_MOST_PAIRED = 200


class Shown(NamedTuple):
    """A note's line was in the file from revision `since`, and if `until` is set, before that."""

    note: str
    since: int
    until: int = 0


@dataclass
class Edits:
    # Words that are new, each with the id of the note that they are a rewording of, or "".
    typed: dict[str, str] = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)


def key(words: str) -> str:
    """A topic's line is known by its link, whatever title it is given."""
    link = _TOPIC_LINK.fullmatch(words)
    return short_id(link[1] if link else words)


def find_edits(lines: list[Line], revision: int | None, shown: Mapping[str, Shown]) -> Edits:
    """A file without a revision may be half saved, so nothing counts as deleted from it."""
    present = {key(line.words): line.words for line in lines if line.words}
    edits = Edits()
    for line_key, words in present.items():
        known = shown.get(line_key)
        typed_again = known and known.until and revision is not None and revision >= known.until
        if (known is None or typed_again) and not _TOPIC_LINK.fullmatch(words):
            edits.typed[words] = ""
    if revision is not None:
        edits.deleted = [
            line.note
            for line_key, line in shown.items()
            if line_key not in present and not line.until and line.since <= revision
        ]
    return edits


def pair_up(edits: Edits, deleted_texts: Mapping[str, str]) -> None:
    """A line that went and a like one that came are one note, reworded."""
    candidates = {text: id for id, text in deleted_texts.items()}
    if len(candidates) * len(edits.typed) > _MOST_PAIRED**2:
        return
    for words in edits.typed:
        for match in get_close_matches(words, candidates, n=1, cutoff=0.6):
            edits.typed[words] = candidates.pop(match)


def updated(
    shown: Mapping[str, Shown], lines: Mapping[str, str], typed: Mapping[str, int], revision: int
) -> dict[str, Shown]:
    """The entries that change when the file comes to show `lines`, a map of key to note.

    `typed` has the revision in which a person typed or deleted a line: their editor knows of that.
    """
    changes = {
        line_key: line._replace(until=typed.get(line_key) or revision)
        for line_key, line in shown.items()
        if not line.until and line_key not in lines
    }
    for line_key, note in lines.items():
        known = shown.get(line_key)
        if known is None or known.until or known.note != note:
            changes[line_key] = Shown(note, typed.get(line_key, revision))
    return changes
