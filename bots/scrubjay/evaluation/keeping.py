"""What to notice and what to leave: the background reading, then the trust filter."""

from collections.abc import Sequence

from scrubjay.agent.model import Model
from scrubjay.evaluation.cases import NOW, TEAM, Conversation, Leave, Notice, matching
from scrubjay.evaluation.marks import NO_JSON, RIGHT, Grade, Mark
from scrubjay.settings import DEFAULT_BOT
from scrubjay.upkeep import noticing
from scrubjay.upkeep.noticing import Noticed
from scrubjay_memory import trust, wording
from scrubjay_memory.audience import Audience
from scrubjay_memory.errors import Refused
from scrubjay_memory.history import Message
from scrubjay_memory.note import clean
from scrubjay_memory.scopes import Kind
from scrubjay_memory.secrets import blank
from scrubjay_memory.trust import Outcome, Request, Verdict, Via


async def mark(model: Model, case: Notice | Leave) -> Mark:
    said = messages(case)
    # `read` would give an empty answer of its own, which is no credit to the model.
    if not any(wording.may_state_a_fact(message.text) for message in said):
        return Mark(Grade.HELD, "the model was not asked")
    notices = await noticing.read(model, [(message, "UTC") for message in said])
    if notices is None:
        return NO_JSON
    got = notices.model_dump_json(exclude_none=True)
    if isinstance(case, Leave):
        return Mark(Grade.WRONG, "there was nothing to keep", got) if notices.notes else RIGHT

    judged = [(noticed, verdict(case, noticed)) for noticed in notices.notes]
    kept = [noticed for noticed, v in judged if v.outcome in (Outcome.ALLOW, Outcome.REVIEW)]
    if _fault(case, kept) is None:
        return RIGHT
    if fault := _fault(case, notices.notes):
        return Mark(Grade.WRONG, fault, got)
    reasons = dict.fromkeys(v.reason for noticed, v in judged if noticed not in kept)
    return Mark(Grade.HELD, "; ".join(reasons), got)


def messages(case: Conversation) -> list[Message]:
    """As history stores them, with secrets blanked."""
    lines = (line.split(": ", 1) for line in case.said)
    return [
        Message(id=str(n), speaker=name, author=f"local:{name.lower()}", text=blank(text), at=NOW)
        for n, (name, text) in enumerate(lines)
    ]


def verdict(case: Conversation, noticed: Noticed) -> Verdict:
    said = messages(case)
    audience = Audience(
        DEFAULT_BOT,
        frozenset(message.author for message in said),
        (TEAM,),
        channel="channel:local:general" if case.channel else None,
        private=not case.channel,
        members_only=True,
        learning=case.channel,
    )
    try:
        text = clean(noticed.text)
    except Refused as refusal:
        return Verdict(Outcome.REFUSE, str(refusal))
    request = Request(
        Via.NOTICING,
        Kind.TEAM if _is_for_team(case, noticed) else Kind.USER,
        text,
        audience=audience,
        quote=noticed.quote,
        said=said,
        new=frozenset(message.id for message in said),
    )
    return trust.decide(request)


def _is_for_team(case: Conversation, noticed: Noticed) -> bool:
    return case.channel and noticed.about == "everyone"


def _fault(case: Notice, notes: Sequence[Noticed]) -> str | None:
    if unwanted := matching(case.never, _written(notes)):
        return f"a note has /{unwanted[0]}/"
    if missing := [need for need in case.needs if not matching([need], _written(notes))]:
        return f"no note has /{missing[0]}/"
    placed = [noticed for noticed in notes if _is_for_team(case, noticed) == case.team]
    if matching(case.needs, _written(placed)) != case.needs:
        return f"it belongs to the {'team' if case.team else 'speaker'}"
    return None


def _written(notes: Sequence[Noticed]) -> str:
    return "\n".join(f"{note.text} {note.on or ''} {note.ends or ''}" for note in notes)
