"""Carries out the trust filter's verdicts: a change at once, a question, or a proposal."""

from dataclasses import dataclass, replace
from typing import Any

from scrubjay.changes import cards
from scrubjay.changes.confirmations import ask_for_zone, confirmation, question
from scrubjay.chat.events import now
from scrubjay.chat.posts import Post
from scrubjay.turn.call import Call
from scrubjay.upkeep import timers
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
    via = Via.OPERATOR if call.operator else Via.PERSON
    return Request(via, target, text, audience=call.audience, actor=call.person.key, **fields)


async def write(call: Call, request: Request, **details: Any) -> Done:
    """Add a note. `details` are fields of the note."""
    request = replace(request, text=clean(request.text))
    verdict, call = await _decide(call, request)
    source, memory, event = verdict.source, call.memory, call.event
    said_in = source.id if source else event.about or event.id
    if request.via != Via.NOTICING:  # or it would be learned a second time, in other words
        await memory.history.mark_read(call.audience.history, event.place.conversation, [said_in])
    # Sharing a note that was told in private gives away its text and author, and no more.
    linkable = owner_of(verdict.scope) or not call.audience.private
    origin = Origin(
        how=How.NOTICED if request.via == Via.NOTICING else How.TOLD,
        at=now(),
        author=verdict.author,
        name=call.person.name,
        bot=event.place.bot,
        client=event.place.client,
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
        await call.scene.app.model(event.place.bot),
        call.id,
        note.but(**details),
    )
    if request.via == Via.NOTICING and await memory.review.was_rejected(change):
        raise Refused("A manager has rejected that before.")
    if not change.added:
        known = f"The {kind_of(note.scope)} already has that note."
        told = call.reply(known) if note.scope in call.audience.scopes else call.privately(known)
        return Done([told], "Nothing more is needed.", change)
    done = await _carry_out(call, verdict, change)
    if details.get("ends"):
        done.posts.extend(await ask_for_zone(call))
    return done


async def forget(call: Call, request: Request, note: Note) -> Done:
    verdict, call = await _decide(call, request)
    asked_in = (f"{call.audience.history}/{verdict.source.id}",) if verdict.source else ()
    return await _carry_out(call, verdict, _forgetting(call, note).but(asked_in=asked_in))


async def drop(call: Call, note: Note) -> Done:
    """Forget a note that the person has picked."""
    return await amend(call, _forgetting(call, note))


async def amend(call: Call, change: Change) -> Done:
    """A person's own undo or edit. Tidying up stays possible while their memory is off."""
    audience = replace(call.audience, memory_off=frozenset())
    verdict, _ = await _decide(call, replace(by_person(call, change.scope), audience=audience))
    return await _carry_out(call, verdict, change, exact=True)


async def upkeep(call: Call, change: Change) -> Done:
    """Tidying that a model suggested. Only its cards or its confirmation are posted."""
    verdict = trust.decide(Request(Via.UPKEEP, change.scope))
    if await call.memory.review.was_rejected(change):
        raise Refused("A manager has rejected that before.")
    done = await _carry_out(call, verdict, change, exact=True)
    for note in change.added:
        await call.memory.notes.mark_judged(note)
    return replace(done, posts=[post for post in done.posts if post.buttons])


async def propose(call: Call, proposal: Proposal) -> list[Post]:
    """Open a proposal and show its card."""
    if await call.memory.switches.is_on(Switch.MUTED, f"{proposal.team} {proposal.change.actor}"):
        raise Refused("A manager has turned off proposals from you.")
    opened = await call.memory.review.open(proposal)
    if opened.id != proposal.id:
        return [call.privately("That is already waiting for a manager.")]
    await timers.remind_later(call.scene.app.store, call.event, opened.team)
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


def _forgetting(call: Call, note: Note) -> Change:
    return Change(
        id=call.id,
        scope=note.scope,
        action=Action.FORGET,
        at=now(),
        actor=call.person.key,
        dropped=(note,),
    )


async def _decide(call: Call, request: Request) -> tuple[Verdict, Call]:
    verdict = trust.decide(request)
    await call.memory.verdicts.record(call.id, request, verdict)
    if verdict.outcome == Outcome.REFUSE:
        raise Refused(f"Nothing was changed: {verdict.reason}.")
    call = await call.on_behalf_of(verdict.author)
    erased_at = (await call.memory.people.identity(call.person.key)).erased_at  # as of now
    if replace(call.person, erased_at=erased_at).has_erased(call.event.at):
        raise Refused("Nothing was changed: they have asked to be forgotten since.")
    may_teach = verdict.scope in call.person.teams or call.person.is_bot
    if kind_of(verdict.scope) == Kind.TEAM and not may_teach:
        raise Refused("Only the team's members can propose changes to its notes.")
    return verdict, call


async def _carry_out(call: Call, verdict: Verdict, change: Change, exact: bool = False) -> Done:
    change = change.but(reason=verdict.reason)
    if verdict.outcome == Outcome.ALLOW:
        change = await call.memory.notes.apply(change, exact=exact)
        if not (change.added or change.dropped):
            return Done([call.privately("That was already so.")], "Nothing had to change.", change)
        return Done(confirmation(call, change), "Done, and the person has been shown it.", change)
    through = f" (in {call.event.place.client})" if call.event.place.client else ""
    proposal = Proposal(
        change=change,
        proposer_name=call.person.name + through if change.actor else "Scrubjay",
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
