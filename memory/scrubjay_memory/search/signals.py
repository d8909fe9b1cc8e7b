"""What is known about each candidate, as numbers for the ranking to weigh."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrubjay_memory.search.embedder import Vectors
from scrubjay_memory.search.index import Index, Rows
from scrubjay_memory.search.query import Query
from scrubjay_memory.search.relevance import Bits, Mask, Match, bits
from scrubjay_memory.terms import terms

Signals = dict[str, NDArray[Any]]
_REACH = 3
_WEAK = 0.4
_MOST_NEW_TERMS, _FURTHEST_POSITION = 8, 40


@dataclass(frozen=True)
class Candidates:
    rows: Rows
    # The relevant row that made each a candidate: itself, a neighbour, or else the best message.
    anchors: Rows
    signals: Signals


def candidates(index: Index, query: Query, found: Match, relevance: Vectors) -> Candidates:
    """The relevant rows, and the messages that may hold what a relevant one leads up to."""
    relevant = relevance >= 1
    of_messages = relevance * ~index.table["note"]
    best = of_messages.argmax()
    # Once history is known to touch on the subject, weaker matches are worth weighing.
    seeds = relevant | (of_messages >= _WEAK) if of_messages[best] >= 1 else relevant
    reached = np.zeros(len(seeds), dtype=np.bool_)
    reached[_windows(index, np.flatnonzero(seeds))] = True
    rows = np.flatnonzero(reached & found.usable)
    windows = _windows(index, rows)
    nearest = windows[relevant[windows].argmax(axis=0), np.arange(len(rows))]
    anchors = np.where(relevant[nearest], nearest, best)
    facts = index.table.take(rows)
    signals = (
        _subject(index, found, windows, facts)
        | _people(index, query, found.usable, rows, facts)
        | _time(index, query, found.usable, rows, facts)
        | _substance(facts)
    )
    return Candidates(rows, anchors, signals)


def _windows(index: Index, rows: Rows) -> Rows:
    """The rows themselves, then those 1 before, 1 after, 2 before and so on."""
    before, after = index.table["before"], index.table["after"]
    steps = [rows, before[rows], after[rows]]
    for _ in range(_REACH - 1):
        steps += [before[steps[-2]], after[steps[-1]]]
    return np.stack(steps)


def _in_stretch(index: Index, found: Bits, facts: NDArray[np.void]) -> Bits:
    rows, united = np.flatnonzero(found), np.zeros_like(found)
    np.bitwise_or.at(united, index.table["stretch"][rows], found[rows])
    return united.take(facts["stretch"])


def _subject(index: Index, found: Match, windows: Rows, facts: NDArray[np.void]) -> Signals:
    """An answer often has none of the question's words, while the talk around it does."""
    held, worth = found.terms[windows], found.worth
    keywords = worth[held]
    # Keywords stand in where there is no vector, so that a row which awaits one can compete.
    meaning = np.where(found.has_meaning[windows], found.meaning[windows], 0.5 * keywords)
    asked = meaning[1] * index.table["asks"][windows[1]]
    return {
        "keywords": np.sqrt(keywords[0]),
        "keywords with the two before": worth[held[0] | held[1] | held[3]],
        "keywords nearby": worth[np.bitwise_or.reduce(held)],
        "keywords in the stretch": worth[_in_stretch(index, found.terms, facts)],
        "meaning": meaning[0],
        "best meaning nearby": meaning.max(axis=0),
        # A note is its own question and answer.
        "meaning of the question before": np.where(facts["note"], meaning[0], asked),
    }


def _people(
    index: Index, query: Query, usable: Mask, rows: Rows, facts: NDArray[np.void]
) -> Signals:
    if not query.names:
        return {}
    spoke, mentioned = (bits(query.names, of, usable) for of in (index.said_by, index.mentioning))
    present = np.bitwise_count(_in_stretch(index, spoke | mentioned, facts)) / len(query.names)
    # Only a message can lack someone who was there. A note is about those whom it mentions.
    is_note = facts["note"]
    about = np.where(is_note, mentioned[rows], spoke[rows])
    return {
        "named people absent": (1 - present) * ~is_note,
        "said by the first named": about & 1,
        "said of themselves": (about > 0) & (facts["first_person"] | is_note),
    }


def _time(index: Index, query: Query, usable: Mask, rows: Rows, facts: NDArray[np.void]) -> Signals:
    signals: Signals = {"tells when": (facts["tells_when"] | facts["note"]) & query.asks_when}
    if query.date:
        in_month, after_day = query.date.nearness(facts["at"])
        words = terms(query.date.words)
        spelled_out = np.bitwise_count(bits(words, index.mentioning, usable)[rows]) == len(words)
        signals["in the named month"] = in_month | spelled_out
        signals["near the named day"] = np.maximum(after_day, spelled_out & bool(query.date.day))
    return signals


def _substance(facts: NDArray[np.void]) -> Signals:
    """News comes early in a talk, in new words. A note counts as the best of messages here."""
    is_note = facts["note"]
    new_terms = np.where(is_note, _MOST_NEW_TERMS, facts["new_terms"].clip(max=_MOST_NEW_TERMS))
    return {
        "new words": np.log1p(new_terms, dtype=np.float32),
        "late in the talk": np.log1p(facts["position"].clip(max=_FURTHEST_POSITION)),
        "asks": facts["asks"] & ~is_note,
        "specific": facts["specific"] | is_note,
    }
