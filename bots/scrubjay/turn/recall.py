"""Notes for a turn, beyond the snapshot."""

import asyncio
from contextlib import suppress

from scrubjay.chat.events import now
from scrubjay.commands.browsing import listing
from scrubjay.turn.call import Call
from scrubjay_memory.note import Note
from scrubjay_memory.terms import term_set


async def own_notes_in_a_group(call: Call) -> list[Note]:
    """The personal notes that the audience rule lets into a group turn."""
    audience = call.audience
    loaded = await call.memory.notes.loaded(*audience.personal) if audience.channel else []
    notes = (note for scope in loaded for note in scope.notes)
    return [note for note in notes if audience.may_read(note) and not note.expired(now())]


async def matching_notes(call: Call, question: str) -> str:
    """What can be said without a model."""
    memory, scopes = call.memory, call.audience.scopes
    if not call.audience.uses_memory:
        return "Memory is off."
    with suppress(TimeoutError):  # it may still be loading
        async with asyncio.timeout(5):
            await memory.embedder.wait()
    hits = await memory.search.find(question, scopes, limit=5, notes_only=True, patience=2)
    notes = [hit.item for hit in hits if isinstance(hit.item, Note)]
    notes += [n for n in await own_notes_in_a_group(call) if term_set(n.text) & term_set(question)]
    return f"These notes match:\n{listing(notes)}" if notes else "No note matches that."
