"""Who people are in a workspace, and who can read its channels."""

import asyncio
import re
from contextlib import suppress
from typing import Any

from scrubjay.chat.cache import Cache
from scrubjay.chat.events import Place
from scrubjay.chat.platform import Membership, Profile, Room
from scrubjay.settings import Settings
from scrubjay.slack.api import Api, SlackRefused, slack_errors
from scrubjay_queue.outbox import Undeliverable

User = dict[str, Any]
# Being a guest rarely changes, and Slack allows only 100 look-ups a minute. Who is in the
# channel is looked up far more often.
_GUEST_STATUS = 600.0
_MOST_SINGLE_LOOKUPS = 40


class Directory:
    def __init__(self, api: Api, settings: Settings) -> None:
        self._api, self._client = api, api.client
        self._groups = [id for id in settings.managers if re.fullmatch(r"S[A-Z0-9]+", id)]
        self._named = [id for id in settings.managers if re.fullmatch(r"[UW][A-Z0-9_]+", id)]
        self._any_named = bool(settings.managers)
        self._users = Cache(self._fetch_user)
        self._readers = Cache(self._users.get, _GUEST_STATUS)
        self._everyone = Cache(self._fetch_everyone, _GUEST_STATUS)
        self._group_members = Cache(self._fetch_group)
        self._members = Cache(self._fetch_members)
        self._rooms = Cache(self._fetch_room)
        self._directs = Cache(self._open_direct, _GUEST_STATUS)

    def serves(self, workspace: str) -> bool:
        return workspace == self._api.team

    async def profile(self, user: str, *, fresh: bool = False) -> Profile:
        found = await self._users.get(user, fresh=fresh)
        groups = [g for g in self._groups if user in await self._group_members.get(g, fresh=fresh)]
        admin = bool(found.get("is_admin") or found.get("is_owner"))
        membership = Membership(f"team:slack:{self._api.team}", admin, frozenset(groups))
        names = found.get("profile") or {}
        return Profile(
            name=names.get("display_name") or found.get("real_name") or found.get("name") or user,
            zone=found.get("tz"),
            is_bot=bool(found.get("is_bot")) or user == "USLACKBOT",
            memberships=[membership] if self._is_member(found) else [],
            active=not found.get("deleted"),
        )

    async def room(self, place: Place) -> Room:
        return await self._rooms.get(place.channel)

    async def can_read(self, place: Place, user: str) -> bool:
        try:
            return user in await self._members.get(place.channel)
        except Undeliverable:
            return False

    async def direct(self, user: str) -> Place | None:
        try:
            return self._api.place(await self._directs.get(user))
        except Undeliverable:
            return None

    async def partner(self, direct: Place) -> str:
        with slack_errors():
            return str(
                (await self._client.conversations_info(channel=direct.channel))["channel"]["user"]
            )

    async def likely_managers(self, workspace: str) -> list[str]:
        if self._any_named:
            groups = [await self._group_members.get(group) for group in self._groups]
            return [*self._named, *(user for members in groups for user in members)]
        with suppress(Undeliverable):
            everyone = await self._everyone.get("")
            return [user["id"] for user in everyone if user.get("is_admin") or user.get("is_owner")]
        return []

    def _is_member(self, user: User) -> bool:
        teams = [user.get("team_id"), *(user.get("enterprise_user") or {}).get("teams", [])]
        limited = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")
        return self._api.team in teams and not any(user.get(flag) for flag in limited)

    async def _fetch_user(self, user: str) -> User:
        try:
            with slack_errors():
                return dict((await self._client.users_info(user=user))["user"])
        except SlackRefused as refusal:
            if refusal.code not in ("user_not_found", "user_not_visible"):
                raise
            return {"is_bot": user.startswith("B")}

    async def _fetch_everyone(self, _: str) -> list[User]:
        everyone = [user async for user in self._api.pages(self._client.users_list, "members")]
        for user in everyone:
            self._readers.put(user["id"], user)
        return everyone

    async def _fetch_group(self, group: str) -> list[str]:
        with suppress(Undeliverable), slack_errors():
            return list((await self._client.usergroups_users_list(usergroup=group))["users"])
        return []

    async def _fetch_members(self, channel: str) -> list[str]:
        pages = self._api.pages(self._client.conversations_members, "members", channel=channel)
        return [member async for member in pages]

    async def _fetch_room(self, channel: str) -> Room:
        try:
            with slack_errors():
                info = (await self._client.conversations_info(channel=channel))["channel"]
            private = bool(info.get("is_private") or info.get("is_mpim") or info.get("is_im"))
            shared = ("is_ext_shared", "is_pending_ext_shared", "is_org_shared", "is_shared")
            if any(info.get(flag) for flag in shared):
                return Room(private, members_only=False)
            members = await self._members.get(channel)
            if sum(not self._readers.has(member) for member in members) > _MOST_SINGLE_LOOKUPS:
                await self._everyone.get("", fresh=True)
            readers = await asyncio.gather(*map(self._readers.get, members))
        except Undeliverable:
            return Room()
        inside = (
            self._is_member(user) or user.get("deleted") or user.get("is_bot") for user in readers
        )
        return Room(private, members_only=all(inside))

    async def _open_direct(self, user: str) -> str:
        with slack_errors():
            return str((await self._client.conversations_open(users=user))["channel"]["id"])
