"""What `init` and `doctor` ask Discord. A check says what it found, or raises a Problem."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import discord

from scrubjay.chat.events import Place
from scrubjay.discord.client import discord_errors, logged_in
from scrubjay.discord.directory import Directory
from scrubjay.discord.invite import invite_link, lacking
from scrubjay.errors import Problem
from scrubjay.settings import Settings


class DiscordInspector(Directory):
    """Uses REST alone: a bot may start only so many gateway sessions a day."""

    @property
    def name(self) -> str:
        return str(self._client.user)

    @property
    def invite(self) -> str:
        assert self._client.application_id
        return invite_link(self._client.application_id)

    async def joined(self) -> dict[str, str]:
        with discord_errors():
            return {str(g.id): g.name async for g in self._client.fetch_guilds(limit=None)}

    async def workspaces(self) -> dict[str, str]:
        return {id: name for id, name in (await self.joined()).items() if self.serves(id)}

    async def check_intent(self) -> str:
        flags = self._client.application_flags
        if not (flags.gateway_message_content or flags.gateway_message_content_limited):
            raise Problem(
                "The Message Content intent is off. Turn it on under Bot in the Developer Portal."
            )
        return "Message Content is on"

    async def check_servers(self) -> str:
        joined = await self.joined()
        if not joined:
            raise Problem(f"The bot is in no server. Invite it: {self.invite}")
        if not (named := [id for id in joined if self.serves(id)]):
            servers = ", ".join(f"{name} ({id})" for id, name in joined.items())
            raise Problem(
                f"The settings name none of the bot's servers: {servers}. "
                "Pick some with `scrubjay init`, or set SCRUBJAY_DISCORD__GUILDS."
            )
        for id in named:
            if missing := await self._lacking_in(id):
                raise Problem(
                    f"In {joined[id]} the bot lacks {missing}. Invite it again: {self.invite}"
                )
        return ", ".join(joined[id] for id in named)

    async def has_group(self, workspace: str, id: str) -> bool:
        guild = await self._guilds.get(workspace)
        return bool(guild and id.isdigit() and guild.get_role(int(id)))

    async def unlisted_groups(self, workspace: str) -> list[str]:
        return [id for id in self._settings.managers if await self.has_group(workspace, id)]

    async def check_channel(self, place: Place) -> str:
        channel = await self._channels.get(f"{place.workspace}:{place.channel}")
        me = await self._me(place.workspace)
        if not (me and isinstance(channel, discord.TextChannel)):
            raise Problem(
                "The bot sees no text channel with that id. Give it View Channel there, "
                "or correct review_channels."
            )
        if missing := lacking(channel.permissions_for(me)):
            raise Problem(f"In #{channel.name} the bot lacks {missing}. Allow that there.")
        return f"#{channel.name}"

    async def _me(self, guild: str) -> discord.Member | None:
        assert self._client.user
        return await self._members.get(f"{guild}:{self._client.user.id}")

    async def _lacking_in(self, guild: str) -> str:
        me = await self._me(guild)
        if not (me and (missing := lacking(me.guild_permissions))):
            return ""
        # Some servers grant nothing by role, and all channel by channel.
        with discord_errors():
            channels = await me.guild.fetch_channels()
        return missing if all(lacking(one.permissions_for(me)) for one in channels) else ""


@asynccontextmanager
async def open_inspector(settings: Settings, bot: str) -> AsyncIterator[DiscordInspector]:
    async with logged_in(settings, bot, discord.Intents(guilds=True)) as client:
        yield DiscordInspector(client, settings, bot)
