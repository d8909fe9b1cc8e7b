"""The trust filter. Every write, from any source, is decided by `decide`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from scrubjay_memory import wording
from scrubjay_memory.audience import Audience
from scrubjay_memory.history import Message
from scrubjay_memory.scopes import Kind, kind_of, owner_of


class Via(StrEnum):
    OPERATOR = "operator"  # the shell, the Markdown folder or the operator's console
    PERSON = "person"  # a command, a click, or an agent that holds their token
    MODEL = "model"  # a tool call in a turn
    NOTICING = "noticing"  # the background reading of a quiet conversation
    UPKEEP = "upkeep"  # merging and settling the notes that a scope already has


class Outcome(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    REVIEW = "review"
    REFUSE = "refuse"


@dataclass(frozen=True)
class Request:
    via: Via
    # An existing note's scope, or for a new note a kind of scope.
    target: str
    text: str = ""
    forgets: bool = False
    audience: Audience | None = None
    actor: str = ""
    names_team: bool = False
    # For a model's write: its quote, this conversation's messages, and the ids of the new ones.
    quote: str = ""
    said: Sequence[Message] = ()
    new: frozenset[str] = frozenset()
    outside_data: bool = False
    # All the display names that the model was shown.
    names: str = ""

    @property
    def learning(self) -> bool:
        return self.audience is not None and self.audience.learning


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    scope: str = ""
    author: str = ""
    source: Message | None = None


def decide(request: Request) -> Verdict:
    if request.via == Via.OPERATOR:
        return Verdict(
            Outcome.ALLOW, "the operator counts as a manager", request.target, request.actor
        )
    if request.via == Via.UPKEEP:
        return _by_scope(request.target, request.actor, "upkeep of existing notes")
    if request.via == Via.PERSON:
        return _place(request, request.actor, request.names_team, "the person asked for it")

    source = _quoted(request)
    if source is None or source.outside:
        return _from_outside(request, source)
    passage = wording.passage(source.text, request.quote)
    names_team = wording.names_team(passage)
    verdict = _place(request, source.author, names_team, "the person's own words support it")
    if verdict.outcome == Outcome.REFUSE:
        return verdict
    if refusal := _never(request, passage):
        return Verdict(Outcome.REFUSE, refusal)
    if doubt := _doubt(request, source, passage, verdict.scope):
        verdict = replace(verdict, outcome=Outcome.ASK, reason=doubt)
    return replace(verdict, source=source)


def _quoted(request: Request) -> Message | None:
    """The latest message that holds the quote. Its author is the note's author."""
    for message in reversed(request.said):
        usable = message.author and not (message.from_bot or message.by_model or message.unlisted)
        if usable and wording.passage(message.text, request.quote):
            return message
    return None


def _from_outside(request: Request, source: Message | None) -> Verdict:
    """No trusted person wrote the quote."""
    audience = request.audience
    if source and source.trusted and (request.via == Via.MODEL or request.learning):
        verdict = _place(request, source.author, False, "a trusted bot said it")
        if verdict.outcome == Outcome.REVIEW:
            return replace(verdict, source=source)
    if request.via == Via.MODEL and request.outside_data and audience and audience.author:
        verdict = _place(request, audience.author, False, "it comes from outside content")
        refused = verdict.outcome == Outcome.REFUSE
        return verdict if refused else replace(verdict, outcome=Outcome.ASK)
    return Verdict(Outcome.REFUSE, "the quote is not something that a person wrote here")


def _place(request: Request, author: str, names_team: bool, reason: str) -> Verdict:
    audience = request.audience
    if audience is None or not author:
        return Verdict(Outcome.REFUSE, "nobody is known to have asked for it")
    if author in audience.memory_off:
        return Verdict(Outcome.REFUSE, "memory is off; `memory on` turns it on")
    if request.target in tuple(Kind):
        scope = audience.target(Kind(request.target), author, names_team)
        if scope is None:
            return Verdict(Outcome.REFUSE, f"there is no one {request.target} to give it to here")
    else:
        scope = request.target
        is_theirs = owner_of(scope) in audience.accounts(author)
        if not is_theirs and scope not in (*audience.teams, audience.channel):
            return Verdict(Outcome.REFUSE, "that note is not theirs to change")
    return _by_scope(scope, author, reason)


def _by_scope(scope: str, author: str, reason: str) -> Verdict:
    return Verdict(Outcome.ALLOW if owner_of(scope) else Outcome.REVIEW, reason, scope, author)


def _never(request: Request, passage: str) -> str | None:
    in_group = request.audience is not None and request.audience.channel is not None
    if request.via == Via.NOTICING and in_group and not request.learning:
        return "learning is off in this channel"
    if request.forgets or wording.asks_to_keep(passage):
        return None
    if wording.is_question_or_task(passage):
        return "a question or a task is not a preference"
    return None


def _doubt(request: Request, source: Message, passage: str, scope: str) -> str | None:
    """Why the author has to confirm a model's write, if they do."""
    in_group = request.audience is not None and request.audience.channel is not None
    if request.outside_data:
        return "outside content is in the context"
    if not wording.passage(wording.own_words(source.text), request.quote):
        return "the words are quoted from elsewhere"
    if source.id not in request.new and (in_group or request.forgets):
        return "the words are from an earlier turn"
    if request.forgets:
        asked = wording.asks_to_forget(passage, request.text)
        return None if asked else "the quote does not ask to forget this note"
    if not wording.supports(passage, request.text, source.speaker, names=request.names):
        return "the quote does not support the note"
    if in_group and not request.learning and not wording.asks_to_keep(passage):
        return "learning is off here, and nobody asked to keep it"
    leaves_its_audience = kind_of(scope) == Kind.TEAM and (
        request.audience is None or request.audience.private
    )
    # With no leeway, or the model could slip in other words from that private place.
    if leaves_its_audience and not (
        wording.asks_to_tell_team(passage)
        and wording.supports(passage, request.text, source.speaker, leeway=0)
    ):
        return "it was said in private"
    return None
