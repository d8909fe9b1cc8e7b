"""Who belongs to the named servers, and who can read their channels."""

from contextlib import suppress

import discord
from discord.abc import GuildChannel

from scrubjay.chat.cache import Cache
from scrubjay.chat.events import Place
from scrubjay.chat.platform import Membership, Profile, Room
from scrubjay.discord.client import discord_errors
from scrubjay.settings import Settings
from scrubjay_queue.outbox import Undeliverable


class Directory:
    def __init__(self, client: discord.Client, settings: Settings, bot: str) -> None:
        self._client, self._settings, self._bot = client, settings, bot
        self._guilds = Cache(self._fetch_guild)
        self._members = Cache(self._fetch_member)
        self._strangers = Cache(self._fetch_stranger)
        self._channels = Cache(self._fetch_channel)
        self._directs = Cache(self._open_direct, 600)

    def serves(self, workspace: str) -> bool:
        return workspace in self._settings.discord.guilds

    async def profile(self, user: str, *, fresh: bool = False) -> Profile:
        if not user.isdigit():
            return Profile(user, active=False)
        members = []
        for guild in self._settings.discord.guilds:
            await self._guilds.get(guild, fresh=fresh)  # its roles carry the permissions
            if member := await self._members.get(f"{guild}:{user}", fresh=fresh):
                members.append(member)
        if not members:
            return await self._strangers.get(user)
        memberships = [
            Membership(
                f"team:discord:{member.guild.id}",
                member.guild_permissions.manage_guild,
                frozenset(str(role.id) for role in member.roles),
            )
            for member in members
            if not (member.pending or member.flags.guest)
        ]
        return Profile(members[0].display_name, None, members[0].bot, memberships)

    async def room(self, place: Place) -> Room:
        channel = await self._channels.get(f"{place.workspace}:{place.channel}")
        if channel is None:
            return Room()
        guild = channel.guild
        public = channel.permissions_for(guild.default_role).view_channel
        # Anyone can look into a discoverable server, and other servers follow announcements.
        open_to_all = (public and "DISCOVERABLE" in guild.features) or (
            isinstance(channel, discord.TextChannel) and channel.is_news()
        )
        members_only = not open_to_all and await self._only_named_roles_read(channel)
        roles = [] if place.private_thread else guild.roles
        groups = frozenset(str(r.id) for r in roles if channel.permissions_for(r).view_channel)
        return Room(place.private_thread or not public, members_only, groups)

    async def can_read(self, place: Place, user: str) -> bool:
        channel = await self._channels.get(f"{place.workspace}:{place.channel}")
        member = await self._members.get(f"{place.workspace}:{user}")
        if not (channel and member and channel.permissions_for(member).view_channel):
            return False
        if not place.private_thread or channel.permissions_for(member).manage_threads:
            return True
        with suppress(Undeliverable), discord_errors():
            return bool(await self._client.http.get_thread_member(place.thread, user))
        return False

    async def direct(self, user: str) -> Place | None:
        try:
            channel = await self._directs.get(user)
        except Undeliverable:
            return None
        return Place(platform="discord", bot=self._bot, channel=channel, direct=True)

    async def partner(self, direct: Place) -> str:
        with discord_errors():
            channel = await self._client.fetch_channel(int(direct.channel))
        return str(channel.recipients[0].id) if isinstance(channel, discord.DMChannel) else ""

    async def likely_managers(self, workspace: str) -> list[str]:
        """A role's members cannot be listed without a privileged intent."""
        guild = await self._guilds.get(workspace) if self.serves(workspace) else None
        if guild is None:
            return []
        named = [
            id for id in self._settings.managers if id.isdigit() and not guild.get_role(int(id))
        ]
        return [*named, str(guild.owner_id)]

    async def _only_named_roles_read(self, channel: GuildChannel) -> bool:
        named = {int(role) for role in self._settings.discord.roles}
        if not named:
            return True
        for role in channel.guild.roles:
            exempt = role.id in named or role.is_bot_managed() or role.permissions.administrator
            if not exempt and channel.permissions_for(role).view_channel:
                return False
        for target, overwrite in channel.overwrites.items():
            if overwrite.view_channel and not channel.guild.get_role(target.id):
                member = await self._members.get(f"{channel.guild.id}:{target.id}")
                if member and not member.bot and named.isdisjoint(role.id for role in member.roles):
                    return False
        return True

    async def _fetch_guild(self, id: str) -> discord.Guild | None:
        with suppress(Undeliverable), discord_errors():
            return await self._client.fetch_guild(int(id), with_counts=False)
        return None

    async def _fetch_member(self, key: str) -> discord.Member | None:
        guild_id, user = key.split(":")
        if guild := await self._guilds.get(guild_id):
            with suppress(Undeliverable), discord_errors():
                return await guild.fetch_member(int(user))
        return None

    async def _fetch_stranger(self, user: str) -> Profile:
        with suppress(Undeliverable), discord_errors():
            found = await self._client.fetch_user(int(user))
            return Profile(found.display_name, is_bot=found.bot)
        return Profile(user, is_bot=True)  # a webhook

    async def _fetch_channel(self, key: str) -> GuildChannel | None:
        guild_id, id = key.split(":")
        if self.serves(guild_id) and (guild := await self._guilds.get(guild_id)):
            with suppress(Undeliverable), discord_errors():
                channel = await guild.fetch_channel(int(id))
                return channel if isinstance(channel, GuildChannel) else None
        return None

    async def _open_direct(self, user: str) -> str:
        with discord_errors():
            return str((await self._client.create_dm(discord.Object(user))).id)
