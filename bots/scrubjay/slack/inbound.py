"""Slack's payloads as events."""

import json
from datetime import UTC, datetime
from typing import Any

from scrubjay.chat.events import Event, Kind, Place
from scrubjay.slack import blocks
from scrubjay.slack.api import Api

Payload = dict[str, Any]
_SPOKEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message")


def from_message(api: Api, message: Payload) -> Event | None:
    """A mention comes as `message` and as `app_mention`. Both give the same id."""
    user, ts = message.get("user") or message.get("bot_id"), message.get("ts")
    if (
        message.get("subtype") not in _SPOKEN
        or not user
        or not ts
        or user in (api.user, api.bot_id)
    ):
        return None
    channel, thread = message["channel"], message.get("thread_ts") or ""
    place = api.place(channel, thread)
    text, mention = blocks.read(message.get("text") or ""), f"<@{api.user}>"
    if message.get("edited"):
        return None
    called = place.direct or mention in text
    text = text.strip().removeprefix(mention).lstrip(" ,:\xa0").removesuffix(mention).strip()
    link = f"{api.url}archives/{channel}/p{ts.replace('.', '')}"
    return Event(
        kind=Kind.MESSAGE if called else Kind.OVERHEARD,
        id=f"slack:{api.team}:{channel}:{ts}",
        place=place.but(thread=thread or ts) if called and not place.direct else place,
        user=user,
        text=text or "Hello",
        at=datetime.fromtimestamp(float(ts), UTC),
        link=api.url and (f"{link}?thread_ts={thread}" if thread else link),
        from_bot=bool(message.get("bot_id")),
    )


def from_slash_command(api: Api, body: Payload) -> Event:
    return Event(
        kind=Kind.COMMAND,
        id=f"slack:{body['trigger_id']}",
        place=api.place(body["channel_id"]),
        user=body["user_id"],
        text=blocks.read(body.get("text") or ""),
        reply_to=body["response_url"],
    )


def from_click(api: Api, body: Payload) -> Event:
    action, container = body["actions"][0], body.get("container") or {}
    message = body.get("message") or {}
    channel = container.get("channel_id") or body["channel"]["id"]
    user = body["user"]["id"]
    return Event(
        kind=Kind.COMMAND,
        id=f"slack:{user}:{action.get('action_ts') or body['trigger_id']}",
        place=api.place(channel, container.get("thread_ts") or message.get("thread_ts") or ""),
        user=user,
        text=action["value"],
        reply_to=body.get("response_url") or "",
        clicked=container.get("message_ts") or message.get("ts") or "",
    )


def form_metadata(click: Event) -> str:
    return json.dumps([click.place.model_dump(), click.text, click.clicked])


def from_form(body: Payload) -> Event:
    view = body["view"]
    place, command, clicked = json.loads(view["private_metadata"])
    return Event(
        kind=Kind.COMMAND,
        id=f"slack:{view['id']}",
        place=Place.model_validate(place),
        user=body["user"]["id"],
        text=f"{command} {view['state']['values']['text']['text']['value'] or ''}",
        clicked=clicked,
    )
