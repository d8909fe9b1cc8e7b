"""How a proposal is shown, and to whom."""

from scrubjay.access import may_review, person_at
from scrubjay.app import App
from scrubjay.chat.events import Place, native_id
from scrubjay.chat.posts import Button, Post, quoted
from scrubjay_memory.change import Action, Change
from scrubjay_memory.review import Decision, Proposal, State
from scrubjay_memory.scopes import Kind, kind_of
from scrubjay_memory.switches import Switch

_MOST_MANAGERS = 10
# This many references fit a Discord button, for approving several at once.
AT_ONCE = 5
_READERS = {
    Kind.TEAM: "Everyone in the team will be able to read it.",
    Kind.CHANNEL: "Everyone in this channel will be able to read it.",
}


def reference(proposal: Proposal) -> str:
    """Names the proposal as it stands, so that a click on an outdated card can be told."""
    return f"{proposal.id}.{proposal.revision}" if proposal.revision else proposal.id


def wording(change: Change) -> str:
    """The exact texts that a change adds and takes away."""
    lines = [quoted(note.text) for note in change.added]
    lines += [f"Until {note.ends}." for note in change.added if note.ends]
    if change.superseded:
        lines += ["It replaces:"] if change.added else []
        lines += [quoted(note.text) for note in change.superseded]
    return "\n".join(lines)


def headline(proposal: Proposal) -> str:
    change, kind = proposal.change, kind_of(proposal.change.scope)
    who = f"{proposal.proposer_name} {'proposes' if proposal.waits else 'proposed'}"
    if change.action == Action.TIDY:
        summary = any(note.covers for note in change.added)
        return f"{who} {'a summary of archived' if summary else 'to tidy the'} {kind} notes:"
    if len(change.added) == len(change.dropped) == 1 and not change.superseded:
        before, after = change.dropped[0], change.added[0]
        if before.pinned != after.pinned:
            return f"{who} to {'pin' if after.pinned else 'unpin'} a {kind} note:"
    if change.action == Action.UNDO and change.added:
        return f"{who} to bring back a {kind} note:"
    return f"{who} {'' if change.added else 'to forget '}a {kind} note:"


def card(proposal: Proposal, place: Place) -> Post:
    change, decision, ref = proposal.change, proposal.decision, reference(proposal)
    lines, buttons = [headline(proposal), wording(change)], []
    if proposal.waits:
        lines += [_READERS[kind_of(change.scope)]] if change.added else []
        buttons = [Button(label="Approve", command=f"approve {ref}")]
        if len(change.added) == 1 and change.action == Action.WRITE:
            buttons.append(Button(label="Edit", command=f"edit {ref}", asks="Edit and approve"))
        buttons.append(Button(label="Reject", command=f"reject {ref}"))
    elif decision:
        lines.append(_verdict(proposal, decision))
        if proposal.state == State.REJECTED and not decision.reason:
            buttons = [Button(label="Give a reason", command=f"reject {ref}", asks="The reason")]
    link = next((note.origin.link for note in change.added if not proposal.private), "")
    return Post(
        place=place, text="\n".join(lines), buttons=tuple(buttons), link=link, card=proposal.id
    )


def digest(proposals: list[Proposal], place: Place) -> list[Post]:
    """One message for all that background work has proposed."""
    if len(proposals) == 1:
        return [card(proposals[0], place)]
    shown = proposals[:AT_ONCE]
    lines = [f"{len(proposals)} proposals wait for a manager."]
    for proposal in shown:
        readers = _READERS[kind_of(proposal.change.scope)]
        lines.append(f"\n{headline(proposal)}\n{wording(proposal.change)}\n{readers}")
    buttons = (
        Button(
            label=f"Approve these {len(shown)}",
            command=f"approve {' '.join(map(reference, shown))}",
        ),
        Button(label="Review one by one", command="review"),
    )
    return [Post(place=place, text="\n".join(lines), buttons=buttons)] if proposals else []


def outcome_for_proposer(proposal: Proposal) -> str:
    """Without what it replaces, which a proposer who is a guest may not read."""
    assert proposal.decision
    texts = [quoted(note.line) for note in proposal.change.added or proposal.change.dropped]
    what = "Your proposal:" if proposal.change.added else "Your proposal to forget:"
    return "\n".join([what, *texts, _verdict(proposal, proposal.decision)])


def _verdict(proposal: Proposal, decision: Decision) -> str:
    verb = "Edited and approved" if proposal.first_text else proposal.state.capitalize()
    return f"{verb} by {decision.name}" + (f": {decision.reason}" if decision.reason else ".")


async def updated_cards(app: App, proposal: Proposal) -> list[Post]:
    posted = map(Post.model_validate_json, await app.memory.review.cards(proposal.id))
    return [card(proposal, old.place).but(replaces=old.replaces) for old in posted]


async def card_places(app: App, proposal: Proposal) -> list[Place]:
    """Where an active manager can see the card, and nobody who may not read its texts."""
    source = Place.model_validate_json(proposal.place)
    for_team = kind_of(proposal.change.scope) == Kind.TEAM
    if for_team and (named := app.settings.review_channels.get(proposal.team)):
        channel = app.channel_place(named, source.bot)
        if channel and await _suits(app, proposal, channel):
            return [channel]
    elif not source.direct and await _suits(app, proposal, source):
        return [source]
    if not for_team:
        return []
    platform = app.platform(source)
    workspace = source.workspace or proposal.team.removeprefix(f"team:{source.platform}")[1:]
    managers = await _managers(app, proposal, source.but(workspace=workspace))
    return [place for user in managers[:_MOST_MANAGERS] if (place := await platform.direct(user))]


async def _suits(app: App, proposal: Proposal, place: Place) -> bool:
    platform = app.platform(place)
    room = await platform.room(place)
    if kind_of(proposal.change.scope) == Kind.TEAM and not (
        room.members_only
        or await app.memory.switches.is_on(Switch.TEAM_ALLOWED, place.channel_scope)
    ):
        return False
    if not room.groups.isdisjoint(app.settings.managers):  # a role's members cannot be listed
        return True
    managers = await _managers(app, proposal, place)
    return any([not room.private or await platform.can_read(place, user) for user in managers])


async def _managers(app: App, proposal: Proposal, place: Place) -> list[str]:
    platform = app.platform(place)
    users = await platform.likely_managers(place.workspace)
    proposer = native_id(proposal.change.actor)
    if proposer and place.account(proposer) == proposal.change.actor:
        users = [proposer, *users]
    managers = []
    for user in dict.fromkeys(users):
        person = person_at(app.settings, place, user, await platform.profile(user))
        if may_review(app.settings, person, proposal.team):
            managers.append(user)
    return managers
