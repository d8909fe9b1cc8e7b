"""Proposals: changes that wait for a manager's approval, or for their author to confirm them."""

import json
from enum import StrEnum
from typing import Any

from pydantic import AwareDatetime, BaseModel

from scrubjay_memory.change import Action, Change
from scrubjay_memory.database import Database
from scrubjay_memory.errors import Refused, Stale
from scrubjay_memory.note import clean, fingerprint
from scrubjay_memory.notes import AlreadyDecided, Notes
from scrubjay_memory.terms import term_set
from scrubjay_memory.value import Value

MOST_PENDING = 25


class State(StrEnum):
    PENDING = "pending"
    CONFIRMED = "confirmed"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


class Decision(BaseModel, frozen=True):
    # The id of the command that decided, so that running it again finds its own decision.
    id: str
    by: str
    name: str
    at: AwareDatetime
    reason: str = ""


class Proposal(Value, frozen=True):
    change: Change
    proposer_name: str
    state: State = State.PENDING
    # It is a question to its author, and no manager sees it.
    asked: bool = False
    # Whose managers decide it.
    team: str = ""
    # Made in a direct chat or a private channel: no link to it may be shown elsewhere.
    private: bool = True
    # Where it was made, in a form that only the application reads.
    place: str = ""
    # Grows whenever the card has to be shown again, so that a click on an old one is not applied.
    revision: int = 0
    # What the proposer wrote, if a manager edited it.
    first_text: str = ""
    decision: Decision | None = None

    @property
    def id(self) -> str:
        return self.change.id

    @property
    def waits(self) -> bool:
        return self.state == State.PENDING


class Changed(Refused):
    """The notes that a proposal touches have changed, so it has to be looked at again."""

    def __init__(self, proposal: Proposal) -> None:
        super().__init__("What this touches has changed since it was proposed.")
        self.proposal = proposal


class Review:
    """Keeps proposals and makes each decision once. The caller checks who may decide."""

    def __init__(self, database: Database, notes: Notes) -> None:
        self._db, self._notes = database, notes

    async def get(self, id: str) -> Proposal | None:
        stored = await self._db.redis.hget(self._db.key("proposals"), id)
        return Proposal.model_validate_json(stored) if stored else None

    async def waiting(self, team_or_person: str) -> list[Proposal]:
        """What a team's managers have to review, or a person to confirm, oldest first."""
        ids: list[Any] = await self._db.redis.zrange(self._db.key("waiting", team_or_person), 0, -1)
        stored = await self._db.redis.hmget(self._db.key("proposals"), ids) if ids else []
        waiting = []
        for proposal in map(Proposal.model_validate_json, filter(None, stored)):
            summaries = [note for note in proposal.change.added if note.covers]
            if all([await self._notes.is_current(summary) for summary in summaries]):
                waiting.append(proposal)
            else:  # it may repeat a note that is forgotten
                await self._swap(proposal, proposal.but(state=State.WITHDRAWN))
        return waiting

    async def teams(self) -> list[str]:
        """Those for which a proposal may be waiting."""
        return await self._db.members("reviewing")

    async def count_waiting(self) -> int:
        """For all teams' managers together."""
        pipeline = self._db.redis.pipeline(transaction=False)
        for team in await self.teams():
            pipeline.zcard(self._db.key("waiting", team))
        return sum(await pipeline.execute())

    async def everything(self) -> list[Proposal]:
        scan = self._db.redis.hscan_iter(self._db.key("proposals"), count=500)
        found = {id: Proposal.model_validate_json(proposal) async for id, proposal in scan}
        return sorted(found.values(), key=lambda proposal: proposal.change.at)

    async def open(self, proposal: Proposal) -> Proposal:
        """Store a new proposal. If the same change already waits, that one is returned."""
        if earlier := await self.get(proposal.id):
            return earlier
        others = await self.waiting(_list_of(proposal))
        for other in others:
            if _gist(other.change) == _gist(proposal.change):
                return other
        own = [other for other in others if other.change.actor == proposal.change.actor]
        if len(own) >= MOST_PENDING:
            if not proposal.asked:
                raise Refused(
                    f"You have {MOST_PENDING} proposals waiting. "
                    "A manager has to decide some before you can add more."
                )
            await self._swap(own[0], own[0].but(state=State.WITHDRAWN))
        if not proposal.asked:
            await self._db.redis.sadd(self._db.key("reviewing"), proposal.team)
        await self._swap(None, proposal)
        return proposal

    async def approve(self, proposal: Proposal, decision: Decision, edited: str = "") -> Proposal:
        """Make the change live, together with the decision."""
        if proposal.decision and proposal.decision.id == decision.id:
            return proposal
        _must_wait(proposal)
        change, first_text = proposal.change.but(approved_by=decision.by, at=decision.at), ""
        if edited:
            if len(change.added) != 1 or change.action != Action.WRITE:
                raise Refused("Only a proposal for one new note can be edited.")
            first_text = change.added[0].text
            change = change.but(added=(change.added[0].but(text=clean(edited)),))
        approved = proposal.but(
            state=State.APPROVED,
            decision=decision,
            change=change.but(at=proposal.change.at),  # the log has when it took effect
            first_text=first_text,
        )
        try:
            await self._notes.apply(change, exact=True, proposal=_swap(proposal, approved))
        except Stale:
            raise Changed(await self._refresh(proposal)) from None
        # Two managers at once: the store has whichever came first.
        stored = await self.get(proposal.id)
        if stored is None or stored.decision is None or stored.decision.id != decision.id:
            raise AlreadyDecided("Someone else has just decided this.")
        return stored

    async def close(self, proposal: Proposal, state: State, decision: Decision) -> Proposal:
        """Reject or withdraw it. A rejection takes its source messages out of history."""
        if proposal.decision and proposal.decision.id == decision.id:
            return proposal
        _must_wait(proposal)
        return await self._swap(proposal, proposal.but(state=state, decision=decision))

    async def revise(self, proposal: Proposal, change: Change) -> Proposal:
        """Put another change in its place, which needs a fresh look."""
        revised = proposal.but(change=change, revision=proposal.revision + 1)
        return await self._swap(proposal, revised)

    async def explain(self, proposal: Proposal, reason: str) -> Proposal:
        """Add the reason to a rejection."""
        assert proposal.decision
        decision = proposal.decision.model_copy(update={"reason": reason})
        return await self._swap(proposal, proposal.but(decision=decision))

    async def blank_out(self, id: str) -> None:
        """Keep the record of a closed proposal, without the text that it would have added."""
        if proposal := await self.get(id):
            await self._swap(proposal, proposal.but(change=proposal.change.but(added=())))

    async def was_rejected(self, change: Change) -> bool:
        key = self._db.key("rejected", change.scope)
        return bool(await self._db.redis.sismember(key, _loosely(change)))

    async def add_card(self, id: str, card: str) -> None:
        """Note where a card was posted, in a form that only the application reads."""
        await self._db.redis.sadd(self._db.key("cards", id), card)

    async def cards(self, id: str) -> list[str]:
        return await self._db.members("cards", id)

    async def delete(self, proposal: Proposal) -> None:
        pipeline = self._db.redis.pipeline()
        pipeline.hdel(self._db.key("proposals"), proposal.id)
        pipeline.zrem(self._db.key("waiting", _list_of(proposal)), proposal.id)
        pipeline.delete(self._db.key("cards", proposal.id))
        await pipeline.execute()

    async def _refresh(self, proposal: Proposal) -> Proposal:
        change = proposal.change
        if any(note.covers for note in change.added):
            await self._swap(proposal, proposal.but(state=State.WITHDRAWN))
            raise Refused("The notes that this sums up have changed, so it is withdrawn.")
        current = await self._notes.get(change.scope, [note.id for note in change.dropped])
        # A target that was itself replaced lives on in its successor.
        lost = {note.id for note in change.dropped} - current.keys()
        for later in await self._notes.log(change.scope, -200) if lost else ():
            if later.action == Action.WRITE and lost & {note.id for note in later.removed}:
                lost |= {note.id for note in later.added}
        current |= await self._notes.get(change.scope, list(lost))
        return await self.revise(proposal, change.but(dropped=tuple(current.values())))

    async def _swap(self, before: Proposal | None, after: Proposal) -> Proposal:
        if not await self._db.run("propose", json.dumps(_swap(before, after))):
            raise AlreadyDecided("Someone else has just decided this.")
        if after.state == State.REJECTED and after.change.added:
            key = self._db.key("rejected", after.change.scope)
            await self._db.redis.sadd(key, _loosely(after.change))
        return after


def _must_wait(proposal: Proposal) -> None:
    if not proposal.waits:
        by = f" by {proposal.decision.name}" if proposal.decision else ""
        raise AlreadyDecided(f"This was already {proposal.state}{by}.")


def _loosely(change: Change) -> str:
    """The same for a fact that is put in another order, or another tense."""
    if change.action == Action.TIDY:
        words = {n.id for n in change.removed} | {id for n in change.added for id, _ in n.covers}
    else:
        words = {term for note in change.added for term in term_set(note.text)}
    return fingerprint(" ".join(sorted(words)))


def _gist(change: Change) -> tuple[str, set[str], set[str]]:
    added = {fingerprint(note.text) for note in change.added}
    return change.scope, added, set() if added else {note.id for note in change.dropped}


def _list_of(proposal: Proposal) -> str:
    return proposal.change.actor if proposal.asked else proposal.team


def _swap(before: Proposal | None, after: Proposal) -> dict[str, Any]:
    change = after.change
    rejected = after.state == State.REJECTED and change.action == Action.WRITE
    edited = {note.id for note in change.dropped}
    new = tuple(note for note in change.added if note.id not in edited)
    return {
        "id": after.id,
        "before": before.model_dump_json(exclude_defaults=True) if before else "",
        "after": after.model_dump_json(exclude_defaults=True),
        "list": _list_of(before or after),
        "waits": after.waits,
        "at": change.at.timestamp(),
        "hide": change.hiding(new) if rejected else {},
    }
