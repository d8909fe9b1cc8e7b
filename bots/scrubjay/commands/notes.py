"""Commands that change notes: `remember`, `teach`, `share`, `forget` and `undo`."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from pydantic import TypeAdapter

from scrubjay.changes import writes
from scrubjay.chat.events import now
from scrubjay.chat.posts import Button, Post
from scrubjay.commands.browsing import listing
from scrubjay.commands.personal import forget_me
from scrubjay.commands.review import withdraw
from scrubjay.turn.call import Call
from scrubjay_memory.change import Change
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import Note, short_id
from scrubjay_memory.review import State
from scrubjay_memory.scopes import Kind
from scrubjay_memory.terms import term_set

_NOTES = TypeAdapter(list[Note])
_CHANGES = TypeAdapter(list[Change])
_FOR_WHOM = re.compile(
    r"(?:the |this )?(team(?::(?:slack:\w+|discord:\d+|local))?|channel):\s*", re.IGNORECASE
)


async def remember(call: Call, text: str) -> list[Post]:
    if not text:
        raise Refused(f"What shall I remember? For example: {call.command('remember I like tea')}")
    request = writes.by_person(call, Kind.USER, text)
    return (await writes.write(call, request, **_end_date(text))).posts


async def teach(call: Call, text: str) -> list[Post]:
    named = None if call.event.about else _FOR_WHOM.match(text)  # someone else wrote that
    target, text = (named[1], text[named.end() :]) if named else (Kind.TEAM, text)
    if not text:
        raise Refused(
            f"What shall I learn? For example: {call.command('teach We ship on Tuesdays')}"
        )
    teams = call.audience.teams
    if target.lower() == Kind.TEAM and len(teams) > 1:
        choices = " or ".join(call.command(f"teach {team}: TEXT") for team in teams)
        raise Refused(f"You are in several teams. Use {choices}")
    target = target if ":" in target else target.lower()
    request = writes.by_person(call, target, text, names_team=bool(named))
    return (await writes.write(call, request, **_end_date(text))).posts


async def share(call: Call, ids: str) -> list[Post]:
    own = [n for loaded in await call.memory.notes.loaded(*call.own_scopes) for n in loaded.notes]
    if not ids:
        how = f"Choose with {call.command('share ID ID …')}. A manager sees the text and your name."
        return [call.privately(f"{listing(own[-20:])}\n{how}" if own else "You have no notes yet.")]
    wanted = list(dict.fromkeys(ids.replace(",", " ").split()))
    chosen = [note for id in wanted if (note := await call.memory.notes.find(call.own_scopes, id))]
    if len(chosen) < len(wanted):
        raise Refused("You can share only your own notes, by the ids that memory lists.")
    posts, proposed, known, stopped = [], 0, 0, ""
    for note in chosen:
        one = replace(call, id=short_id(call.id, note.id))
        try:
            request = writes.by_person(one, Kind.TEAM, note.text)
            done = await writes.write(one, request, ends=note.ends, on=note.on, yearly=note.yearly)
        except Refused as refusal:
            stopped = f" {refusal}"
            break
        proposed, known = proposed + bool(done.change.added), known + (not done.change.added)
        posts += [post for post in done.posts if post.card or len(chosen) == 1]
    total = sum([await call.memory.notes.count(scope) for scope in call.own_scopes])
    counts = (
        f"{proposed} proposed, {known} already shared, {total - proposed - known} kept private."
    )
    return [*posts, call.privately(counts + stopped)]


async def forget(call: Call, words: str) -> list[Post]:
    if not words:
        raise Refused(f"Which note? Give its words or its id; {call.command('memory')} lists them.")
    if words.lower().rstrip(".!") in ("me", "me confirm"):
        return await forget_me(call, confirmed="confirm" in words.lower())
    notes = await call.settle(_NOTES, lambda: _named(call, words))
    if len(notes) == 1:
        return (await writes.drop(call, notes[0])).posts
    if not notes:
        hits = await call.memory.search.find(
            words, call.private_scopes, limit=5, notes_only=True, patience=5
        )
        notes = [hit.item for hit in hits if isinstance(hit.item, Note)]
    if not notes:
        return [call.privately("No note matches that, so nothing was forgotten.")]
    buttons = [Button(label=f"Forget {note.id}", command=f"forget {note.id}") for note in notes[:5]]
    return [call.privately(f"Nothing is forgotten yet. Which one?\n{listing(notes[:5])}", *buttons)]


async def undo(call: Call, id: str) -> list[Post]:
    changes = await call.settle(_CHANGES, lambda: _to_undo(call, id))
    proposal = await call.memory.review.get(changes[0].id) if changes else None
    if proposal and proposal.state != State.APPROVED:
        return await withdraw(call, proposal)
    if not changes:
        return [call.privately("There is no such change of yours." if id else "Nothing to undo.")]
    return (await writes.amend(call, changes[0].reversed(call.id, call.person.key, now()))).posts


async def _named(call: Call, words: str) -> list[Note]:
    """The notes that the words plainly name: by id, by their text, or by holding every term."""
    memory, scopes = call.memory, call.private_scopes
    if note := await memory.notes.find(scopes, words.lower()):
        return [note]
    for scope in scopes:
        if note := await memory.notes.saying(scope, words):
            return [note]
    wanted = term_set(words)
    hits = await memory.search.find(words, scopes, notes_only=True, patience=5) if wanted else []
    found = [hit.item for hit in hits if isinstance(hit.item, Note)]
    return [note for note in found if wanted <= term_set(note.text)]


async def _to_undo(call: Call, id: str) -> list[Change]:
    notes = call.memory.notes
    if id:
        if found := [c for s in call.private_scopes if (c := await notes.change(s, id.lower()))]:
            return found
        elsewhere = await call.memory.scopes_of(call.person.accounts)  # such as a project
        return [c for scope in elsewhere if (c := await notes.change(scope, id.lower()))]
    recent = [c for scope in call.private_scopes for c in await notes.undoable(scope)]
    own = [c for c in recent if c.actor == call.person.key or c.scope in call.own_scopes]
    lists = dict.fromkeys([*call.person.teams, call.scene.team])
    waiting = [p.change for team in lists for p in await call.memory.review.waiting(team)]
    proposed = [c for c in waiting if c.actor == call.person.key and c.scope in call.private_scopes]
    last = max(own[::-1], key=lambda change: change.at, default=None)
    made = await notes.change(last.scope, last.id) if last else None
    return sorted(filter(None, [made, *proposed]), key=lambda change: change.at)[-1:]


def _end_date(text: str) -> dict[str, Any]:
    if found := re.search(r"\buntil (\d{4}-\d\d-\d\d)\b", text, re.IGNORECASE):
        with suppress(ValueError):
            # A date that has passed tells of the past; it does not end the note.
            if ((ends := date.fromisoformat(found[1])) - now().date()).days >= -1:
                return {"ends": ends}
    return {}
