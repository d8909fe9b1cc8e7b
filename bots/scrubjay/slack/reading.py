"""Reads back from Slack: what came before a message, what was missed, and files."""

from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from yarl import URL

from scrubjay.chat.events import Event, File, native_id
from scrubjay.chat.http import read_body
from scrubjay.slack import inbound
from scrubjay.slack.api import Api, slack_errors
from scrubjay_queue.outbox import Undeliverable

_FILE_HOSTS = ("files.slack.com", "files.slack-gov.com")
# New replies are looked for in the threads that began this long before an absence.
_THREADS_BACK = timedelta(days=14)


async def earlier(api: Api, event: Event, limit: int) -> list[Event]:
    channel, ts = event.place.channel, native_id(event.id)
    if event.stands_alone:
        with slack_errors():
            page = await api.client.conversations_history(channel=channel, latest=ts, limit=limit)
        messages = page["messages"][::-1]
    else:
        replies = api.pages(
            api.client.conversations_replies,
            "messages",
            channel=channel,
            ts=event.place.thread,
            latest=ts,
        )
        thread = list({message["ts"]: message async for message in replies}.values())
        messages = thread[:1] + thread[1:][1 - limit :]
    return [said for said in _events(api, channel, messages) if said.at < event.at]


async def said_since(api: Api, known: Iterable[str], since: datetime) -> AsyncIterator[Event]:
    client, oldest = api.client, since.timestamp()
    types = "im,mpim,public_channel,private_channel"
    joined = await _patiently(
        api, client.users_conversations, "channels", types=types, exclude_archived=True
    )
    channels = {*known, *(channel["id"] for channel in joined)}
    for channel in sorted(channels, key=lambda id: not id.startswith("D")):
        back = f"{(since - _THREADS_BACK).timestamp():.6f}"
        top = await _patiently(
            api, client.conversations_history, "messages", channel=channel, oldest=back
        )
        messages = list(top)
        for parent in top:
            if float(parent.get("latest_reply") or 0) > oldest:
                query = {"channel": channel, "ts": parent["ts"], "oldest": f"{oldest:.6f}"}
                messages += await _patiently(api, client.conversations_replies, "messages", **query)
        for event in sorted(_events(api, channel, messages), key=lambda event: event.at):
            if event.at > since:
                yield event


async def locate(api: Api, file: File) -> File:
    """In shared channels an event names only the file's id."""
    if file.url:
        return file
    with slack_errors():
        return inbound.as_file((await api.client.files_info(file=file.id))["file"])


async def download(api: Api, file: File, most: int) -> bytes:
    url, own = URL(file.url), URL(api.client.base_url)
    at_slack = url.scheme == "https" and url.host in _FILE_HOSTS
    if not (at_slack or (url.absolute and url.origin() == own.origin())):
        raise Undeliverable("it is kept outside Slack")  # the token goes nowhere else
    assert api.client.session
    with slack_errors():
        return await read_body(
            api.client.session, file, most, {"Authorization": f"Bearer {api.client.token}"}
        )


def _events(api: Api, channel: str, messages: list[Any]) -> list[Event]:
    return [event for m in messages if (event := inbound.from_message(api, channel, m))]


async def _patiently(api: Api, method: Any, key: str, **arguments: Any) -> list[Any]:
    """Waits out rate limits, and gives nothing for a channel that the bot has left."""
    with suppress(Undeliverable):
        return [item async for item in api.pages(method, key, patient=True, **arguments)]
    return []
