"""Checks that each team has someone who can approve, and that its cards can reach them."""

import re
from dataclasses import dataclass
from typing import Protocol

from scrubjay.access import Person, may_review, person_at, team_of
from scrubjay.chat.events import Place, native_id
from scrubjay.chat.platform import Membership, Profile, Room
from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay.setup.report import Report
from scrubjay.store.connection import Store
from scrubjay_memory.switches import Switch

_IDS = {"slack": r"[UWS][A-Z0-9_]+", "discord": r"\d+"}
_NAME_ONE = "Put a member's id in SCRUBJAY_MANAGERS."


class Inspector(Protocol):
    """A platform's directory, and the few things more that only the doctor asks."""

    async def profile(self, user: str) -> Profile: ...

    async def room(self, place: Place) -> Room: ...

    async def can_read(self, place: Place, user: str) -> bool: ...

    async def likely_managers(self, workspace: str) -> list[str]: ...

    async def workspaces(self) -> dict[str, str]:
        """The names, by id, of those that the bot is in and answers."""

    async def has_group(self, workspace: str, id: str) -> bool: ...

    async def unlisted_groups(self, workspace: str) -> list[str]:
        """The managers' groups whose members `likely_managers` cannot list."""

    async def check_channel(self, place: Place) -> str:
        """Its name, if the bot can post there."""


@dataclass(frozen=True)
class _Seat:
    """One bot in one workspace, and the people and roles that may be managers there."""

    inspector: Inspector
    place: Place
    people: list[Person]
    roles: list[Person]


class Reviewers:
    def __init__(self, report: Report, settings: Settings, store: Store | None) -> None:
        self._report, self._settings, self._store = report, settings, store
        self._seats: list[_Seat] = []
        # Nothing is concluded about a platform where some bot could not look.
        self._unseen: set[str] = set()

    async def add(self, platform: str, bot: str, inspector: Inspector | None) -> None:
        with self._report.check(f"Managers in {platform.capitalize()}"):
            if inspector:
                for workspace in await inspector.workspaces():
                    place = Place(platform=platform, bot=bot, workspace=workspace, channel="")
                    self._seats.append(await self._seat(inspector, place))
                return
        self._unseen.add(platform)

    async def check(self) -> None:
        for id in self._settings.managers:
            await self._named(id)
        self._servers()
        for team in self._teams():
            with self._report.check(f"Approval in {team}") as passed:
                passed(self._approvers(team))
        for team, channel in self._settings.review_channels.items():
            await self._review_channel(team, channel)

    async def _seat(self, inspector: Inspector, place: Place) -> _Seat:
        settings = self._settings
        people = [
            person_at(settings, place, user, await inspector.profile(user))
            for user in await inspector.likely_managers(place.workspace)
        ]
        roles = []
        for role in await inspector.unlisted_groups(place.workspace):
            held = Membership(place.team_scope, groups=frozenset({role, *settings.discord.roles}))
            holder = Profile(f"anyone with the role {role}", memberships=[held])
            roles.append(person_at(settings, place, role, holder))
        return _Seat(inspector, place, people, roles)

    def _teams(self) -> list[str]:
        return sorted({team_of(self._settings, seat.place.team_scope) for seat in self._seats})

    async def _named(self, id: str) -> None:
        subject = f"Manager {id}"
        platform = next((name for name, form in _IDS.items() if re.fullmatch(form, id)), None)
        if platform is None:
            return self._report.skip(subject, "not an id, so it counts only in `scrubjay chat`")
        seats = [seat for seat in self._seats if seat.place.platform == platform]
        with self._report.check(subject) as passed:
            for seat in seats:
                if await seat.inspector.has_group(seat.place.workspace, id):
                    return passed("a user group" if platform == "slack" else "a role")
                if found := [one for one in seat.people if one.user == id and one.manages]:
                    return passed(found[0].name)
            if not seats or platform in self._unseen:
                return self._report.skip(subject, f"{platform.capitalize()} could not be asked")
            raise Problem(
                "No full member has this id, and no role or user group with members. "
                "Correct SCRUBJAY_MANAGERS."
            )

    def _servers(self) -> None:
        joined = {seat.place.workspace for seat in self._seats if seat.place.platform == "discord"}
        if not joined or "discord" in self._unseen:
            return
        for guild in self._settings.discord.guilds:
            with self._report.check(f"Discord server {guild}"):
                if guild not in joined:
                    raise Problem(
                        "No bot is in it. Invite one, or correct SCRUBJAY_DISCORD__GUILDS."
                    )

    def _approvers(self, team: str) -> str:
        everyone = [one for seat in self._seats for one in (*seat.people, *seat.roles)]
        names = {one.key: one.name for one in everyone if may_review(self._settings, one, team)}
        if not names:
            raise Problem(f"Nobody there can approve a note. {_NAME_ONE}")
        shown, more = list(names.values())[:5], len(names) - 5
        return ", ".join(shown) + (f" and {more} more" if more > 0 else "")

    async def _review_channel(self, team: str, channel: str) -> None:
        subject, platform = f"Review channel of {team}", channel.split(":")[1]
        if self._unseen & {platform, team.split(":")[1]}:
            self._report.skip(subject, "it waits for the failures above")
            return
        id = native_id(channel)
        seats = [s for s in self._seats if s.place.but(channel=id).channel_scope == channel]
        with self._report.check(subject):
            if team not in self._teams():
                raise Problem(
                    "No proposal belongs to that team. In review_channels, "
                    f"name one of: {', '.join(self._teams()) or 'none yet'}."
                )
            if not seats:
                raise Problem(f"No bot is in the workspace of {channel}. Correct review_channels.")
            # A card is posted by the bot that took the proposal, so each must be able to.
            for seat in seats:
                with self._report.check(f"{subject}, for {seat.place.bot}") as passed:
                    passed(await self._suits(seat, seat.place.but(channel=id), team))

    async def _suits(self, seat: _Seat, place: Place, team: str) -> str:
        """The same tests that a card passes before it is posted."""
        name = await seat.inspector.check_channel(place)
        room = await seat.inspector.room(place)
        if not (room.members_only or await self._allows_team_notes(place)):
            raise Problem(
                f"Guests or outsiders can read {name}, so no card goes there. "
                "Remove them, or choose another channel."
            )
        managers = [one.user for one in seat.people if may_review(self._settings, one, team)]
        if room.private:
            managers = [user for user in managers if await seat.inspector.can_read(place, user)]
        if not managers and room.groups.isdisjoint(self._settings.managers):
            raise Problem(f"No manager is known to see {name}. Add one to it.")
        return name

    async def _allows_team_notes(self, place: Place) -> bool:
        if self._store is None:
            return False
        return await self._store.memory.switches.is_on(Switch.TEAM_ALLOWED, place.channel_scope)
