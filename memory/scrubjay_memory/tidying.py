"""Turns a model's suggestions for tidying a scope into one change that invents nothing."""

import re
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel

from scrubjay_memory.change import Action, Change
from scrubjay_memory.note import LONGEST_LINE, How, Note, Origin, clean, fingerprint, short_id
from scrubjay_memory.notes import Loaded
from scrubjay_memory.terms import term_set


class Topic(BaseModel):
    title: str
    notes: list[int]


class Suggestions(BaseModel):
    """The numbers count from one in the list that the model was shown."""

    duplicates: list[list[int]] = []
    contradictions: list[list[int]] = []
    topics: list[Topic] = []


def candidates(loaded: Loaded) -> list[Note]:
    """What people have pinned or typed is theirs to tidy."""
    return [note for note in loaded.notes if not note.stays_put and not note.is_topic]


def tidy(id: str, notes: Sequence[Note], suggestions: Suggestions, at: datetime) -> Change:
    """Every note that is kept keeps its exact words, and each is used at most once."""
    left = dict(enumerate(notes, 1))
    added: list[Note] = []
    dropped: list[Note] = []

    def group(numbers: list[int]) -> list[Note]:
        return [left[number] for number in sorted(set(numbers)) if number in left]

    def replace(going: list[Note], kept: Note) -> None:
        # Forgetting the survivor later must also hide the messages behind the others.
        messages = tuple(dict.fromkeys(ref for note in going for ref in note.origin.messages))
        added.append(kept.but(origin=kept.origin.but(messages=messages)))
        dropped.extend(going)
        for number in [number for number, note in left.items() if note in going]:
            del left[number]

    for numbers in suggestions.duplicates:
        if same := group(numbers):
            fullest = max(same, key=lambda note: (len(term_set(note.text)), note.origin.at))
            if len(covered := [note for note in same if _says_all_of(fullest, note)]) > 1:
                replace(covered, fullest)
    for numbers in suggestions.contradictions:
        pair = group(numbers)
        if len(pair) == 2 and term_set(pair[0].text) & term_set(pair[1].text):
            replace(pair, max(pair, key=lambda note: note.origin.at))
    for position, topic in enumerate(suggestions.topics):
        # A topic has no dates of its own, so dated notes stay out of it.
        fragments = [note for note in group(topic.notes) if not (note.ends or note.on)]
        if len(fragments) >= 3:
            replace(fragments, _fold(short_id(id, str(position)), topic.title, fragments))
    scope = notes[0].scope
    return Change(
        id=id,
        scope=scope,
        action=Action.TIDY,
        at=at,
        actor="",
        added=tuple(added),
        dropped=tuple(dropped),
    )


def summarise(
    id: str, loaded: Loaded, archived: Sequence[Note], prose: str, model: str, at: datetime
) -> Change:
    """A summary to load in place of archived notes, and of the summary before it."""
    note = Note(
        id=short_id(id),
        scope=loaded.scope,
        text=clean(prose[:LONGEST_LINE]),
        origin=Origin(how=How.NOTICED, at=at, name="a summary of older notes"),
        pinned=True,
        covers=tuple((note.id, fingerprint(note.text)) for note in archived),
        made_by=f"{model} at memory version {loaded.version}",
    )
    earlier = tuple(note for note in loaded.notes if note.covers)
    return Change(
        id=id,
        scope=loaded.scope,
        action=Action.TIDY,
        at=at,
        actor="",
        added=(note,),
        dropped=earlier,
    )


def _says_all_of(full: Note, other: Note) -> bool:
    missing = term_set(other.text) - term_set(full.text)
    same_dates = (full.on, full.ends) == (other.on, other.ends)
    has_number = any(char.isdigit() for term in missing for char in term)
    return same_dates and not has_number and 2 * len(missing) <= len(term_set(other.text))


def _fold(id: str, title: str, fragments: list[Note]) -> Note:
    """The title is the model's only contribution, and may use only the fragments' words."""
    known = frozenset().union(*(term_set(note.text) for note in fragments))
    words = [word for word in re.findall(r"\w+", title)[:6] if term_set(word) <= known]
    title = " ".join(words) or fragments[0].line[:40]
    lines = [f"- {note.text} ({note.origin.at.date()})" for note in fragments]
    newest = fragments[-1].origin.but(seen_in="", link="")
    slug = re.sub(r"[\W_]+", "-", title.lower())[:40].strip("-")
    text = "\n".join([f"# {title}", "", *lines])
    return Note(id=id, scope=fragments[0].scope, text=text, origin=newest, topic=f"{slug}-{id[:6]}")
