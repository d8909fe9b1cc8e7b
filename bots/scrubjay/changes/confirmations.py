"""What a person is told, or asked, about a change."""

from scrubjay.changes import cards
from scrubjay.chat.posts import Button, Post, quoted
from scrubjay.turn.call import Call
from scrubjay_memory.change import Action, Change
from scrubjay_memory.note import How
from scrubjay_memory.review import Proposal
from scrubjay_memory.scopes import kind_of, owner_of


def confirmation(call: Call, change: Change) -> list[Post]:
    """For a change to the person's own notes."""
    undo = Button(label="Undo", command=f"undo {change.id}")
    if change.action == Action.WRITE:
        return _saved(call, change, undo)
    opening = "Restored:" if change.added else "Forgotten:"
    opening = "I tidied your notes, and kept:" if change.action == Action.TIDY else opening
    return [call.privately(f"{opening}\n{cards.wording(change)}", undo)]


def question(call: Call, proposal: Proposal) -> Post:
    change, ref = proposal.change, cards.reference(proposal)
    verb, whose = "save" if change.added else "forget", "your notes"
    if not owner_of(change.scope):
        verb, whose = f"ask a manager to {verb}", f"the {kind_of(change.scope)}'s notes"
    return call.privately(
        f"Shall I {verb} this, in {whose}?\n{cards.wording(change)}",
        Button(label="Confirm", command=f"confirm {ref}"),
        Button(label="Cancel", command=f"cancel {ref}"),
    )


async def ask_for_zone(call: Call) -> list[Post]:
    """Discord does not tell. The person is asked once, when it first matters."""
    store, year = call.scene.app.store, 365 * 24 * 3600
    if call.person.zone or not await store.first_time(f"zone:{call.person.key}", call.id, year):
        return []
    button = Button(label="Set time zone", command="timezone", asks="Your city or time zone")
    return [call.privately("Which time zone are you in? Until you tell me, I use UTC.", button)]


def _saved(call: Call, change: Change, undo: Button) -> list[Post]:
    note = change.added[0]
    details = [quoted(old.line) for old in change.removed]
    if details:
        details.insert(0, "It replaces:")
    if note.ends:
        details.append(f"It loads until {note.ends}.")
    if note.is_topic:
        details.append("It is long, so I keep it as a topic and read it when needed.")
    if change.archived:
        details.append(f"{len(change.archived)} moved to the archive, which search still finds.")

    def text(opening: str, *rest: str) -> str:
        return "\n".join([opening, quoted(note.line), *rest])

    if note.origin.how == How.NOTICED:
        return [call.privately(text("I noticed this, and saved it for you only:", *details), undo)]
    if call.event.place.direct:
        return [call.reply(text("Saved:", *details), undo)]
    opening = f"Saved for you only, {call.person.name}:"
    teach = Button(label="Teach", command=f"share {note.id}")
    if call.in_the_open and change.removed:  # what it replaces was said somewhere else
        return [call.reply(text(opening), teach), call.privately(text(opening, *details), undo)]
    return [call.reply(text(opening, *details), teach, undo)]
