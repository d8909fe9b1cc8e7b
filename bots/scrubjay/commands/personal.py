"""A person's own memory: `about`, `change`, `pin`, `unpin`, `why` and `forget me`."""

import json
from typing import Any

from scrubjay.changes import writes
from scrubjay.changes.erasure import erase_person
from scrubjay.chat.events import now
from scrubjay.chat.posts import Button, Post, quoted
from scrubjay.commands.browsing import PAGE, listing, provenance
from scrubjay.turn.call import Call
from scrubjay_memory.change import Action, Change
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import How, Note, clean
from scrubjay_memory.scopes import Kind, kind_of

# So that only an answer to the question can erase.
_CONFIRM_WITHIN = 600


async def about(call: Call, words: str) -> list[Post]:
    word, _, rest = words.partition(" ")
    removes = word.lower() == "remove"
    replaced: list[Post] = []
    if note := await call.memory.notes.find(call.own_scopes, (rest if removes else words).lower()):
        await _edit(call, note, about_me=not removes)
    elif removes:
        raise Refused(f"You have no note with that id. {call.command('about')} lists them.")
    elif words:
        done = await writes.write(call, writes.by_person(call, Kind.USER, words), about_me=True)
        replaced = done.posts[-1:] if done.change.removed else []
    loaded = await call.memory.notes.loaded(*call.own_scopes)
    notes = [note for scope in loaded for note in scope.notes if note.about_me]
    add, remove = call.command("about TEXT"), call.command("about remove ID")
    heading = "About me, which every bot may use when you talk to it in a group:"
    return [
        *replaced,
        call.privately(
            f"{heading}\n{listing(notes) or 'Nothing yet.'}\nChange it with {add} or {remove}."
        ),
    ]


async def change(call: Call, words: str) -> list[Post]:
    id, text = [*words.split(maxsplit=1), "", ""][:2]
    note = await call.memory.notes.find(call.private_scopes, id.lower())
    if note is None or not text:
        raise Refused(f"Give a note's id and its new text: {call.command('change ID TEXT')}")
    return await reword(call, note, text)


async def reword(call: Call, note: Note, text: str) -> list[Post]:
    text = clean(text, keep_lines=bool(note.topic))
    if (same := await call.memory.notes.saying(note.scope, text)) and same.id != note.id:
        raise Refused("Another note already says that, so nothing was changed.")
    # The new words were not said wherever the old ones were.
    origin = note.origin.but(how=How.TOLD, at=now(), seen_in="", link="").but(
        author=call.person.key, name=call.person.name, client=call.event.place.client
    )
    done = await _edit(call, note, text=text, origin=origin, covers=())
    return (
        done.posts
        if note.scope not in call.own_scopes
        else [call.privately(p.text, *p.buttons) for p in done.posts]
    )


async def pin(call: Call, id: str, pinned: bool = True) -> list[Post]:
    note = await call.memory.notes.find(call.private_scopes, id.lower())
    if note is None:
        raise Refused(f"Give a note's id. {call.command('memory')} lists them.")
    done = await _edit(call, note, pinned=pinned)
    told = f"{'Pinned, so it always loads' if pinned else 'Unpinned'}:\n{quoted(note.line)}"
    return [call.privately(told)] if note.scope in call.own_scopes else done.posts


async def unpin(call: Call, id: str) -> list[Post]:
    return await pin(call, id, pinned=False)


async def why(call: Call, words: str) -> list[Post]:
    memory, scopes = call.memory, call.private_scopes
    if words:
        named = await memory.notes.find(scopes, words.lower())
        hits = (
            []
            if named
            else await memory.search.find(words, scopes, limit=3, notes_only=True, patience=2)
        )
        notes = [named] if named else [hit.item for hit in hits if isinstance(hit.item, Note)]
        return [_explain(call, note) for note in notes] or [call.privately("No note matches that.")]
    store = call.scene.app.store
    refs = json.loads(
        await store.redis.get(store.key("given", call.event.place.conversation)) or "[]"
    )
    wanted = [ref.split("/") for ref in refs if ref.partition("/")[0] in scopes]
    notes = [note for scope, id in wanted[:PAGE] if (note := await memory.notes.find([scope], id))]
    if not notes:
        return [call.privately("My last reply here was given no notes that you can see.")]
    lines = [
        f"{listing([note])}\n   {provenance(call, note)} {note.origin.link}".rstrip()
        for note in notes
    ]
    rest = (
        [f"And {len(wanted) - PAGE} more, which load into every turn."]
        if len(wanted) > PAGE
        else []
    )
    return [call.privately("\n".join(["My last reply here was given these notes:", *lines, *rest]))]


async def forget_me(call: Call, confirmed: bool) -> list[Post]:
    store = call.scene.app.store
    asked = store.key("erasing", call.person.key)
    if not (confirmed and await store.redis.exists(asked)):
        await store.redis.set(asked, 1, ex=_CONFIRM_WITHIN)
        question = (
            "This erases all your notes and all that you have said to me. It cannot be undone."
        )
        return [
            call.privately(question, Button(label="Erase for good", command="forget me confirm"))
        ]
    return [call.privately(await erase_person(store, call.person.key))]


async def _edit(call: Call, note: Note, **fields: Any) -> writes.Done:
    change = Change(
        id=call.id,
        scope=note.scope,
        action=Action.WRITE,
        at=now(),
        actor=call.person.key,
        added=(note.but(**fields),),
        dropped=(note,),
    )
    return await writes.amend(call, change)


def _explain(call: Call, note: Note) -> Post:
    what = f"an event on {note.on}" if note.on else "a lasting fact"
    details = f"A {kind_of(note.scope)} note ({note.id}), {what}. {provenance(call, note)}"
    text = f"{quoted(note.line)}\n{details}"
    return call.privately(text).but(link=note.origin.link)
