"""Discord as a worker sees it: its directory, and sending each post once, over REST alone."""

import asyncio
import io
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

import discord
from aiohttp import TraceRequestEndParams
from discord.http import Route

from scrubjay.chat.events import Event, File, Place
from scrubjay.chat.http import lease_guard
from scrubjay.chat.platform import Pace, PanelSize
from scrubjay.chat.posts import Post
from scrubjay.discord import components, reading
from scrubjay.discord.client import discord_errors, logged_in
from scrubjay.discord.directory import Directory
from scrubjay.settings import Settings
from scrubjay_queue.outbox import RateLimited, Undeliverable, Unreachable

# Discord honours a nonce for "a few minutes". After this we look for the message ourselves.
_NONCE_HOLDS = 90
_NO_DIRECT = "That answer is private, and I cannot message you directly. Use /jay instead."


class DiscordPlatform(Directory):
    command_prefix = "!"
    # A channel takes five edits in five seconds, and a bot 50 requests a second in all.
    pace = Pace(first_draft=1.5, between_drafts=1.5, drafts=900, signs=300)
    # A message holds 2,000 characters and 25 buttons.
    panel = PanelSize(items=5, characters=280)
    split = staticmethod(components.split)

    def bucket(self, message: Post) -> str:
        return f"discord:{self._bot}:{message.place.thread or message.place.channel}"

    async def send(self, message: Post, delivery: str) -> str:
        if not message.only_for:
            return await self._send(message.place, message, delivery)
        if message.reply_to:
            with suppress(Undeliverable):  # its token lasts 15 minutes
                return await self._follow_up(message)
        with suppress(Undeliverable):
            if direct := await self.direct(message.only_for):
                return await self._send(direct, message.but(replaces=""), delivery)
        return await self._send(message.place, Post(place=message.place, text=_NO_DIRECT), delivery)

    async def find(self, message: Post, delivery: str, since: float) -> str | None:
        if message.replaces or time.time() - since < _NONCE_HOLDS:
            return None
        place = await self.direct(message.only_for) if message.only_for else message.place
        after, wanted = datetime.fromtimestamp(since - 1, UTC), components.content(message).strip()
        with suppress(Undeliverable), discord_errors():
            async for found in self._channel(place or message.place).history(
                after=after, limit=500
            ):
                if found.author == self._client.user and found.content.strip() == wanted:
                    return str(found.id)
        return None

    async def earlier(self, event: Event, limit: int) -> list[Event]:
        return await reading.earlier(self._client, event, limit)

    async def locate(self, event: Event, file: File) -> File:
        return await reading.locate(self._client, event, file)

    async def download(self, file: File, most: int) -> bytes:
        return await reading.download(file, most)

    async def show_working(self, event: Event, done: asyncio.Event) -> None:
        while not done.is_set():
            with discord_errors():
                await self._channel(event.place).typing()
            with suppress(TimeoutError):
                async with asyncio.timeout(8):  # the sign lasts ten seconds
                    await done.wait()

    def _channel(self, place: Place) -> discord.PartialMessageable:
        return reading.channel_of(self._client, place)

    async def _send(self, place: Place, post: Post, delivery: str) -> str:
        channel, text, view = self._channel(place), components.content(post), components.view(post)
        with discord_errors():
            if post.replaces:
                # discord.py's own edit sends no flags, which may bring link previews back.
                path = "/channels/{channel_id}/messages/{message_id}"
                route = Route("PATCH", path, channel_id=channel.id, message_id=post.replaces)
                await self._client.http.request(route, json=components.body(post))
                return post.replaces
            upload = post.upload
            files = [discord.File(io.BytesIO(upload.content), upload.name)] if upload else []
            sent = await channel.send(
                text, files=files, view=view, nonce=delivery, suppress_embeds=True
            )
        return str(sent.id)

    async def _follow_up(self, post: Post) -> str:
        assert self._client.application_id
        # discord.py offers these only on an Interaction, which a worker never has.
        method, path = ("PATCH", "/messages/@original") if post.replaces else ("POST", "")
        route = Route(
            method,
            "/webhooks/{webhook_id}/{webhook_token}" + path,
            webhook_id=self._client.application_id,
            webhook_token=post.reply_to,
        )
        body = components.body(post, ephemeral=not post.replaces)
        try:
            with discord_errors():
                await self._client.http.request(route, json=body)
        except Unreachable as error:
            if "401" in str(error):  # here it means that the token has run out
                raise Undeliverable(str(error)) from None
            raise
        return "private"


async def _leave_retries_to_the_outbox(_: object, __: object, end: TraceRequestEndParams) -> None:
    """discord.py would sleep and retry by itself, where other workers learn nothing of it."""
    response = end.response
    if response.status == 429 or response.status >= 500:
        response.release()
        if response.status == 429:
            raise RateLimited(float(response.headers.get("Retry-After", 1)))
        raise Unreachable(f"Discord answered {response.status}")


@asynccontextmanager
async def open_platform(settings: Settings, bot: str) -> AsyncIterator[DiscordPlatform]:
    trace = lease_guard()
    trace.on_request_end.append(_leave_retries_to_the_outbox)
    async with logged_in(settings, bot, discord.Intents(guilds=True), trace) as client:
        yield DiscordPlatform(client, settings, bot)
