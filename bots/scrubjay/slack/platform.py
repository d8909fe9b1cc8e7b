"""Slack as a worker sees it: its directory, and sending each post once."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from scrubjay.chat.events import Event, File, native_id
from scrubjay.chat.platform import Pace, PanelSize
from scrubjay.chat.posts import Post
from scrubjay.settings import Settings
from scrubjay.slack import blocks, reading, uploading
from scrubjay.slack.api import SlackRefused, open_api, slack_errors
from scrubjay.slack.directory import Directory
from scrubjay_queue.outbox import RateLimited, Undeliverable, Unreachable

# Our clock and Slack's may differ by this many seconds.
_SKEW = 120


class SlackPlatform(Directory):
    command_prefix = "!"
    # A minute allows 50 edits, of which each draft needs one for its final text, and 20
    # reactions to be removed.
    pace = Pace(first_draft=1.5, between_drafts=2.0, drafts=25, signs=20)
    # A message holds 50 blocks, and an item takes two.
    panel = PanelSize(items=15, characters=600)
    split = staticmethod(blocks.split)

    def bucket(self, message: Post) -> str:
        if message.replaces or message.only_for:
            return f"slack:{self._api.bot}:{'update' if message.replaces else 'ephemeral'}"
        return f"slack:{self._api.bot}:{message.place.channel}"

    async def send(self, message: Post, delivery: str) -> str:
        if message.upload:
            return await uploading.upload(self._api, message, delivery)
        try:
            return await self._send(message, delivery, blocks.message(message))
        except SlackRefused as refusal:
            # Slack expands Markdown into blocks, which can then pass its own limits.
            if not message.markdown or "blocks" not in refusal.code:
                raise
        return await self._send(message, delivery, blocks.message(message, as_markdown=False))

    async def find(self, message: Post, delivery: str, since: float) -> str | None:
        # An edit is safe to repeat, and Slack keeps no record of a private message.
        if message.replaces or message.only_for or message.place.home:
            return None
        place, client = message.place, self._client
        query: dict[str, Any] = {"ts": place.thread} if place.thread else {}
        async for found in self._api.pages(
            client.conversations_replies if place.thread else client.conversations_history,
            "messages",
            channel=place.channel,
            oldest=f"{since - _SKEW:.6f}",
            include_all_metadata=True,
            **query,
        ):
            marked = ((found.get("metadata") or {}).get("event_payload") or {}).get("id")
            if marked == delivery or uploading.carries(found, delivery):
                return str(found["ts"])
        if message.upload and time.time() - since < uploading.SHARED_WITHIN:
            raise Unreachable("Slack may still be sharing the file")
        return None

    async def earlier(self, event: Event, limit: int) -> list[Event]:
        return await reading.earlier(self._api, event, limit)

    async def locate(self, event: Event, file: File) -> File:
        return await reading.locate(self._api, file)

    async def download(self, file: File, most: int) -> bytes:
        return await reading.download(self._api, file, most)

    async def show_working(self, event: Event, done: asyncio.Event) -> None:
        """A reaction works everywhere; a status needs a thread, and an app declared as an agent."""
        eyes: dict[str, Any] = {
            "channel": event.place.channel,
            "timestamp": native_id(event.id),
            "name": "eyes",
        }
        with suppress(SlackRefused), slack_errors():  # a try that crashed may have left it there
            await self._client.reactions_add(**eyes)
        await done.wait()
        with slack_errors():
            await self._client.reactions_remove(**eyes)

    async def _send(self, post: Post, delivery: str, content: dict[str, Any]) -> str:
        channel, thread = post.place.channel, post.place.thread or None
        if post.place.home:
            with slack_errors():
                view = {"type": "home", "blocks": content["blocks"]}
                await self._client.views_publish(user_id=channel, view=view)
            return "home"
        if post.only_for:
            return await self._send_privately(post, content)
        with slack_errors():
            if post.replaces:
                await self._client.chat_update(channel=channel, ts=post.replaces, **content)
                return post.replaces
            sent = await self._client.chat_postMessage(
                channel=channel,
                thread_ts=thread,
                metadata={"event_type": "scrubjay_delivery", "event_payload": {"id": delivery}},
                unfurl_links=False,
                unfurl_media=False,
                **content,
            )
        return str(sent["ts"])

    async def _send_privately(self, post: Post, content: dict[str, Any]) -> str:
        try:
            with slack_errors():
                await self._client.chat_postEphemeral(
                    channel=post.place.channel,
                    user=post.only_for,
                    thread_ts=post.place.thread or None,
                    **content,
                )
        except SlackRefused:
            # A slash command also works where the bot is not a member.
            if not post.reply_to:
                raise
            await self._respond(post.reply_to, content)
        return "private"

    async def _respond(self, url: str, content: dict[str, Any]) -> None:
        assert self._client.session
        body = content | {"response_type": "ephemeral", "replace_original": False}
        with slack_errors():
            async with self._client.session.post(url, json=body) as response:
                if response.status == 429:
                    raise RateLimited(float(response.headers.get("Retry-After", 1)))
                if not response.ok:
                    error = Unreachable if response.status >= 500 else Undeliverable
                    raise error(f"Slack answered {response.status}")


@asynccontextmanager
async def open_platform(settings: Settings, bot: str) -> AsyncIterator[SlackPlatform]:
    async with open_api(settings, bot) as api:
        yield SlackPlatform(api, settings)
