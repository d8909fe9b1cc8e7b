"""`helpers`, and `helpers cancel [ID]`."""

from scrubjay.chat.posts import Button, Post
from scrubjay.helpers import roster
from scrubjay.turn.call import Call


async def helpers(call: Call, words: str) -> list[Post]:
    store = call.scene.app.store
    running = await roster.running(store, call.person.key)
    match words.lower().split():
        case ["cancel", *ids]:
            chosen = [helper for helper in running if helper.id in ids or not ids]
            for helper in chosen:
                await roster.cancel(store, call.person.key, helper)
            return [call.privately("Cancelled." if chosen else "No such helper is at work.")]
    lines = [f"• {h.kind}: {' '.join(h.task.split())[:200]} ({h.id})" for h in running]
    buttons = [Button(label=f"Cancel {h.id}", command=f"helpers cancel {h.id}") for h in running]
    return [call.privately("\n".join(lines) or "No helper is at work for you.", *buttons)]
