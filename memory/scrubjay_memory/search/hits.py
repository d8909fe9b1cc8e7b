"""A search's results, and the rules of order that need their text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.terms import term_set

_ALIKE = 0.7
_ABOUT_AS_RELEVANT = 4.0


@dataclass(frozen=True)
class Hit:
    scope: str
    item: Note | Message
    score: float
    # The part of a long text that matched; all of a short one.
    passage: str = ""


def newer_first(hits: Sequence[Hit], query: str, now: datetime) -> list[Hit]:
    """Moves each note ahead of the first one that it updates. Scores stay with the places."""
    asked = term_set(query)
    ordered: list[Hit] = []
    for hit in hits:
        outdated = (
            place for place, other in enumerate(ordered) if _updates(hit, other, asked, now)
        )
        ordered.insert(next(outdated, len(ordered)), hit)
    return [
        hit if hit is was else replace(hit, score=was.score)
        for hit, was in zip(ordered, hits, strict=True)
    ]


def _updates(new: Hit, old: Hit, asked: frozenset[str], now: datetime) -> bool:
    """Whether a later note says the same thing as an earlier one, with another value."""
    if not (isinstance(new.item, Note) and isinstance(old.item, Note)):
        return False
    if new.item.origin.at <= old.item.origin.at or old.score - new.score > _ABOUT_AS_RELEVANT:
        return False
    ours, theirs = term_set(new.passage), term_set(old.passage)
    shared = len(ours & theirs)
    same_thing = theirs & asked <= ours and shared * 2 >= min(len(ours), len(theirs)) and shared > 0
    return same_thing and not new.item.expired(now)


def is_near_duplicate(hit: Hit, earlier: Sequence[Hit]) -> bool:
    """One look-alike may be the other side of a change. More than one is a crowd."""
    ours = term_set(hit.passage)
    others = (term_set(other.passage) for other in earlier)
    return sum(len(ours & theirs) > _ALIKE * max(len(ours), len(theirs)) for theirs in others) > 1
