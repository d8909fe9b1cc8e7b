"""Carries out the trust filter's verdicts: a change at once, a question, or a proposal."""

from dataclasses import dataclass, replace
from typing import Any

from scrubjay import cards
from scrubjay.call import Call
from scrubjay.chat.events import now
from scrubjay.chat.posts import Button, Post, quoted
from scrubjay_memory import trust
from scrubjay_memory.change import Action, Change
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import How, Note, Origin, clean, short_id
from scrubjay_memory.review import Proposal
from scrubjay_memory.scopes import Kind, kind_of, owner_of
from scrubjay_memory.switches import Switch
from scrubjay_memory.trust import Outcome, Request, Verdict, Via
from scrubjay_memory.writing import plan_write


@dataclass(frozen=True)
class Done:
    posts: list[Post]
    # Safe for the conversation's audience, so the model may be told it.
    summary: str
    change: Change


def by_person(call: Call, target: str, text: str = "", **fields: Any) -> Request:
    return Request(
        Via.PERSON, target, text, audience=call.audience, actor=call.person.key, **fields
    )


async def write(call: Call, request: Request, **details: Any) -> Done:
    """Add a note. `details` are fields of the note."""
    request = replace(request, text=clean(request.text))
    verdict, call = await _decide(call, request)
    source, memory, event = verdict.source, call.memory, call.event
    said_in = source.id if source else event.id
    # Sharing a note that was told in private gives away its text and author, and no more.
    linkable = owner_of(verdict.scope) or not call.audience.private
    origin = Origin(
        how=How.NOTICED if request.via == Via.NOTICING else How.TOLD,
        at=now(),
        author=verdict.author,
        name=call.person.name,
        bot=event.place.bot,
        seen_in=(call.audience.channel or "") if source or call.in_the_open else "",
        link=(source.link if source else event.link) if linkable else "",
        messages=(f"{call.audience.history}/{said_in}",),
    )
    zone = call.person.zone or "UTC"
    note = Note(
        id=short_id(call.id), scope=verdict.scope, text=request.text, origin=origin, zone=zone
    )
    change = await memory.notes.change(note.scope, call.id) or await plan_write(
        memory.notes,
        memory.search,
        await call.scene.app.judge(event.place.bot),
        call.id,
        note.but(**details),
    )
    if not change.added:
        known = f"The {kind_of(note.scope)} already has that note."
        told = call.reply(known) if note.scope in call.audience.scopes else call.privately(known)
        return Done([told], "Nothing more is needed.", change)
    return await _carry_out(call, verdict, change)


async def forget(call: Call, request: Request, note: Note) -> Done:
    verdict, call = await _decide(call, request)
    asked_in = (f"{call.audience.history}/{verdict.source.id}",) if verdict.source else ()
    change = Change(
        id=call.id,
        scope=note.scope,
        action=Action.FORGET,
        at=now(),
        actor=verdict.author,
        dropped=(note,),
        asked_in=asked_in,
    )
    return await _carry_out(call, verdict, change)


async def amend(call: Call, change: Change) -> Done:
    """A person's own undo or edit. Tidying up stays possible while their memory is off."""
    audience = replace(call.audience, memory_off=frozenset())
    verdict, _ = await _decide(call, replace(by_person(call, change.scope), audience=audience))
    return await _carry_out(call, verdict, change, exact=True)


async def propose(call: Call, proposal: Proposal) -> list[Post]:
    """Open a proposal and show its card."""
    if await call.memory.switches.is_on(Switch.MUTED, f"{proposal.team} {call.person.key}"):
        raise Refused("A manager has turned off proposals from you.")
    opened = await call.memory.review.open(proposal)
    if opened.id != proposal.id:
        return [call.privately("That is already waiting for a manager.")]
    places = await cards.card_places(call.scene.app, opened)
    posts = [cards.card(opened, place) for place in places]
    if not places:
        step = "Ask whoever runs Scrubjay to name one in SCRUBJAY_MANAGERS"
        if kind_of(opened.change.scope) == Kind.CHANNEL:
            step = "Invite one to this channel"
        unseen = "It is saved for review, but no manager can see it."
        posts = [call.reply(f"{unseen} {step}; they can then use {call.command('review')}.")]
    elif call.event.place not in places or (call.event.reply_to and not call.event.clicked):
        posts.append(call.reply("Sent to a manager for review. I will tell you what they decide."))
    return posts


def confirmation(call: Call, change: Change) -> list[Post]:
    """What a person is told about a change to their own notes."""
    undo = Button(label="Undo", command=f"undo {change.id}")
    if not change.added:
        return [call.privately(f"Forgotten:\n{cards.wording(change)}", undo)]
    if change.action == Action.UNDO:
        return [call.privately(f"Restored:\n{cards.wording(change)}")]
    note = change.added[0]
    details = [f"It loads until {note.ends}."] if note.ends else []
    details += ["It is long, so I keep it as a topic and read it when needed."] * note.is_topic
    if change.archived:
        details.append(
            f"{len(change.archived)} older moved to the archive, which search still finds."
        )
    replaced = ["It replaces:", *(quoted(old.line) for old in change.removed)] * bool(
        change.removed
    )
    if note.origin.how == How.NOTICED:
        return [
            call.privately(
                "\n".join(
                    [
                        "I noticed this, and saved it for you only:",
                        quoted(note.line),
                        *replaced,
                        *details,
                    ]
                ),
                undo,
            )
        ]
    if call.event.place.direct:
        return [call.reply("\n".join(["Saved:", quoted(note.line), *replaced, *details]), undo)]
    teach = Button(label="Teach", command=f"share {note.id}")
    saved = [f"Saved for you only, {call.person.name}:", quoted(note.line)]
    if not call.in_the_open:
        return [call.privately("\n".join([*saved, *replaced, *details]), teach, undo)]
    # What it replaces was said somewhere else.
    aside = [call.privately("\n".join([*saved, *replaced]), undo)] if replaced else []
    return [call.reply("\n".join(saved), teach, undo), *aside]


async def _decide(call: Call, request: Request) -> tuple[Verdict, Call]:
    verdict = trust.decide(request)
    await call.memory.verdicts.record(call.id, request, verdict)
    if verdict.outcome == Outcome.REFUSE:
        raise Refused(f"Nothing was changed: {verdict.reason}.")
    return verdict, await call.on_behalf_of(verdict.author)


async def _carry_out(call: Call, verdict: Verdict, change: Change, exact: bool = False) -> Done:
    change = change.but(reason=verdict.reason)
    if verdict.outcome == Outcome.ALLOW:
        change = await call.memory.notes.apply(change, exact=exact)
        if not (change.added or change.dropped):
            return Done([call.privately("That was already so.")], "Nothing had to change.", change)
        return Done(confirmation(call, change), "Done, and the person has been shown it.", change)
    proposal = Proposal(
        change=change,
        proposer_name=call.person.name,
        team=change.scope if kind_of(change.scope) == Kind.TEAM else call.scene.team,
        private=call.audience.private,
        place=call.event.place.model_dump_json(),
    )
    if verdict.outcome == Outcome.REVIEW:
        return Done(
            await propose(call, proposal), "Not in effect yet: it waits for a manager.", change
        )
    asked = await call.memory.review.open(proposal.but(asked=True))
    summary = f"Not done: {verdict.reason}. The person has been asked to confirm it; do not retry."
    return Done([question(call, asked)], summary, change)


def question(call: Call, proposal: Proposal) -> Post:
    change, ref = proposal.change, cards.reference(proposal)
    verb = "save" if change.added else "forget"
    if not owner_of(change.scope):
        verb = f"ask a manager to {verb}"
    whose = "your notes" if owner_of(change.scope) else f"the {kind_of(change.scope)}'s notes"
    return call.privately(
        f"Shall I {verb} this, in {whose}?\n{cards.wording(change)}",
        Button(label="Confirm", command=f"confirm {ref}"),
        Button(label="Cancel", command=f"cancel {ref}"),
    )
