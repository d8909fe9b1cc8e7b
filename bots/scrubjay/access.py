"""The access rule: who is answered, which teams they belong to, and which they manage."""

from dataclasses import dataclass
from datetime import datetime

from scrubjay.chat.events import LOCAL, Place
from scrubjay.chat.platform import Membership, Profile
from scrubjay.settings import Settings


@dataclass(frozen=True)
class Person:
    key: str
    # This account, and those linked to it. They share personal notes, and nothing else.
    accounts: tuple[str, ...]
    user: str
    name: str
    zone: str | None
    is_bot: bool
    admitted: bool
    teams: tuple[str, ...]
    manages: tuple[str, ...]
    # May have routines, helpers and the shell.
    may_automate: bool
    erased_at: datetime | None = None

    def has_erased(self, said_at: datetime) -> bool:
        return self.erased_at is not None and said_at <= self.erased_at


def team_of(settings: Settings, team: str) -> str:
    return settings.teams.get(team, team)


def person_at(settings: Settings, place: Place, user: str, profile: Profile) -> Person:
    memberships = [m for m in profile.memberships if not profile.is_bot and _counts(settings, m)]
    here = [m for m in memberships if place.direct or m.team == place.team_scope]
    managed = [m for m in memberships if _manages(settings, place, user, m)]
    return Person(
        key=place.account(user),
        accounts=(place.account(user),),
        user=user,
        name=" ".join(profile.name.split())[:80] or user,
        zone=profile.zone,
        is_bot=profile.is_bot,
        admitted=profile.active and (bool(here) or user in settings.allow),
        teams=tuple(dict.fromkeys(team_of(settings, m.team) for m in memberships)),
        manages=tuple(dict.fromkeys(team_of(settings, m.team) for m in managed)),
        # A Discord server may be open to anyone.
        may_automate=any(
            place.platform != "discord" or not m.groups.isdisjoint(settings.discord.tool_roles)
            for m in here
        ),
    )


def may_review(settings: Settings, person: Person, team: str) -> bool:
    """A team's own managers may, and so may those of the workspace that its cards are sent to."""
    if team in person.manages:
        return True
    channel = settings.review_channels.get(team)
    host = channel and f"team:{channel.removeprefix('channel:').rpartition(':')[0]}"
    return bool(host and team_of(settings, host) in person.manages)


def _counts(settings: Settings, membership: Membership) -> bool:
    if not membership.team.startswith("team:discord:"):
        return True
    roles = settings.discord.roles
    return not roles or not membership.groups.isdisjoint(roles)


def _manages(settings: Settings, place: Place, user: str, membership: Membership) -> bool:
    if place.platform == LOCAL:
        # Whoever has the shell is the operator, unless they chat under a name that is not named.
        named = {name.lower() for name in settings.managers}
        return membership.admin or not named or user in named
    if not settings.managers:
        return membership.admin
    return not {user, *membership.groups}.isdisjoint(settings.managers)
