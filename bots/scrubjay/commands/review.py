"""Deciding proposals: a manager's `review`, `approve`, `edit` and `reject`; `confirm`, `cancel`."""

import re

from pydantic import TypeAdapter

from scrubjay.access import may_review
from scrubjay.changes import cards, writes
from scrubjay.changes.confirmations import confirmation, question
from scrubjay.chat.events import Place, native_id, now
from scrubjay.chat.posts import Button, Post
from scrubjay.commands.browsing import paged
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import short_id
from scrubjay_memory.review import Changed, Decision, Proposal, State
from scrubjay_memory.scopes import Kind, kind_of, owner_of

_PAGE = cards.AT_ONCE
_REFERENCES = TypeAdapter(list[str])
_NOT_A_MANAGER = "Only a manager can review proposals. Nothing was changed."


async def review(call: Call, words: str) -> list[Post]:
    word, _, rest = words.partition(" ")
    if decide := {"approve": approve, "edit": edit, "reject": reject}.get(word.lower()):
        return await decide(call, rest.strip())
    waiting = await waiting_for(call)
    start = (paged(words)[1] - 1) * _PAGE
    named = [proposal for proposal in waiting if proposal.id == words.lower()]
    shown = named or waiting[start : start + _PAGE]
    if not shown:
        return [call.privately("Nothing is waiting for review.")]
    posts = []
    for proposal in shown:
        card = cards.card(proposal, call.event.place)
        posts.append(call.privately(card.text, *card.buttons).but(link=card.link, card=card.card))
    if len(waiting) > 1 and not named:
        all_shown = f"approve {' '.join(map(cards.reference, shown))}"
        buttons = [Button(label=f"Approve these {len(shown)}", command=all_shown)]
        if len(waiting) > start + _PAGE:
            buttons.append(Button(label="More", command=f"review page {start // _PAGE + 2}"))
        counts = f"Shown: {start + 1} to {start + len(shown)} of {len(waiting)} waiting."
        posts.append(call.privately(counts, *buttons))
    return posts


async def waiting_for(call: Call) -> list[Proposal]:
    """What this person may decide from here."""
    settings = call.scene.settings
    teams = dict.fromkeys([*call.person.manages, *settings.review_channels])
    teams_to_review = [team for team in teams if may_review(settings, call.person, team)]
    if not teams_to_review:
        raise Refused(_NOT_A_MANAGER)
    waiting = [p for team in teams_to_review for p in await call.memory.review.waiting(team)]
    return [proposal for proposal in waiting if _in_reach(call, proposal)]


def may_decide(call: Call, proposal: Proposal) -> bool:
    manages = may_review(call.scene.settings, call.person, proposal.team)
    return manages and not proposal.asked and _in_reach(call, proposal)


async def approve(call: Call, references: str) -> list[Post]:
    posts = []
    for reference in references.replace(",", " ").split()[:50] or [""]:
        try:
            posts += await _decide(call, reference, State.APPROVED)
        except Refused as refusal:
            posts.append(call.privately(str(refusal)))
    return list(dict.fromkeys(posts))


async def edit(call: Call, words: str) -> list[Post]:
    reference, text = [*words.split(maxsplit=1), "", ""][:2]
    if not text:
        raise Refused(f"Give the proposal and its new text: {call.command('edit ID TEXT')}")
    return await _decide(call, reference, State.APPROVED, text)


async def reject(call: Call, words: str) -> list[Post]:
    reference, reason = [*words.split(maxsplit=1), "", ""][:2]
    if not re.fullmatch(r"\w{10}(\.\d+)?", reference):
        reference, reason = "", words
    return await _decide(call, reference, State.REJECTED, " ".join(reason.split()))


async def confirm(call: Call, reference: str) -> list[Post]:
    proposal = await _own_question(call, reference)
    if proposal.waits and reference != cards.reference(proposal):
        return [question(call, proposal)]
    if owner_of(proposal.change.scope):
        try:
            approved = await call.memory.review.approve(proposal, _decision(call))
        except Changed as changed:
            return [question(call, changed.proposal)]
        return confirmation(call, approved.change)
    await call.memory.review.close(proposal, State.CONFIRMED, _decision(call))
    change = proposal.change.but(id=short_id(proposal.id, "review"))
    pending = proposal.but(change=change, state=State.PENDING, asked=False, decision=None)
    return await writes.propose(call, pending)


async def cancel(call: Call, reference: str) -> list[Post]:
    proposal = await _own_question(call, reference)
    await call.memory.review.close(proposal, State.WITHDRAWN, _decision(call))
    return [call.privately("Cancelled. Nothing was changed.")]


async def withdraw(call: Call, proposal: Proposal) -> list[Post]:
    withdrawn = await call.memory.review.close(proposal, State.WITHDRAWN, _decision(call))
    told = call.privately(cards.outcome_for_proposer(withdrawn))
    return [*await cards.updated_cards(call.scene.app, withdrawn), told]


async def _own_question(call: Call, reference: str) -> Proposal:
    proposal = await call.memory.review.get(reference.lower().partition(".")[0])
    if not proposal or proposal.change.actor != call.person.key or not proposal.asked:
        raise Refused("I have not asked you about that.")
    return proposal


async def _decide(call: Call, reference: str, state: State, text: str = "") -> list[Post]:
    review = call.memory.review
    reference = reference.lower() or await _the_only_one(call)
    proposal = await review.get(reference.partition(".")[0])
    if not proposal or proposal.asked:
        raise Refused(f"There is no such proposal. {call.command('review')} lists what waits.")
    if not may_review(call.scene.settings, call.person, proposal.team):
        raise Refused(_NOT_A_MANAGER)
    if not _in_reach(call, proposal):
        raise Refused("That is decided in the channel where it was proposed.")
    try:
        if proposal.waits and reference != cards.reference(proposal):
            raise Changed(proposal)
        if state == State.APPROVED:
            proposal = await review.approve(proposal, _decision(call), edited=text)
        elif proposal.state == State.REJECTED and text:
            own = proposal.decision and proposal.decision.by == call.person.key
            signed = text[:500] if own else f"{text[:500]} (says {call.person.name})"
            proposal = await review.explain(proposal, signed)
        else:
            proposal = await review.close(proposal, state, _decision(call, text[:500]))
    except Changed as changed:
        again = cards.card(changed.proposal, call.event.place)
        told = call.privately(f"{changed} Nothing was applied.\n{again.text}", *again.buttons)
        return [*await cards.updated_cards(call.scene.app, changed.proposal), told]
    return await _announce(call, proposal)


async def _announce(call: Call, proposal: Proposal) -> list[Post]:
    app = call.scene.app
    posts = await cards.updated_cards(app, proposal)
    outcome = cards.card(proposal, call.event.place)
    if call.event.clicked not in [post.replaces for post in posts]:
        posts.append(call.privately(outcome.text, *outcome.buttons))
    source, proposer = Place.model_validate_json(proposal.place), proposal.change.actor
    if proposer not in ("", call.person.key) and app.reaches(source):
        direct = await app.platform(source).direct(native_id(proposer))
        posts += (
            []
            if direct is None
            else [Post(place=direct, text=cards.outcome_for_proposer(proposal))]
        )
    return posts


async def _the_only_one(call: Call) -> str:
    async def look() -> list[str]:
        return [cards.reference(proposal) for proposal in await waiting_for(call)]

    references = await call.settle(_REFERENCES, look)
    if len(references) != 1:
        several = f"Several are waiting. {call.command('review')} lists their ids."
        raise Refused(several if references else "Nothing is waiting for review.")
    return references[0]


def _in_reach(call: Call, proposal: Proposal) -> bool:
    """Managers see a channel's proposals only from inside it."""
    scope = proposal.change.scope
    return call.operator or kind_of(scope) == Kind.TEAM or scope == call.audience.channel


def _decision(call: Call, reason: str = "") -> Decision:
    return Decision(id=call.id, by=call.person.key, name=call.person.name, at=now(), reason=reason)
