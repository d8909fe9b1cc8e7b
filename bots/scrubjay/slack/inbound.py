"""Slack's payloads as events."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from scrubjay.chat.events import Event, File, Kind, Place
from scrubjay.slack import blocks
from scrubjay.slack.api import Api

Payload = dict[str, Any]
_SPOKEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message")


def from_event(api: Api, event: Payload) -> Event | None:
    match event.get("type"), event.get("subtype"):
        case "app_home_opened", _ if event.get("tab") == "home":
            id, user = f"slack:home:{event['user']}:{event.get('event_ts')}", event["user"]
            return Event(kind=Kind.COMMAND, id=id, place=api.home(user), user=user, text="panel")
        case "message", "message_changed" | "message_deleted":
            return _from_change(api, event)
        # Editing a message to add a mention sends app_mention. Only new words start a turn.
        case "message" | "app_mention", _ if not event.get("edited"):
            return from_message(api, event["channel"], event)
    return None


def from_message(api: Api, channel: str, message: Payload) -> Event | None:
    """A mention comes as `message` and as `app_mention`. Both give the same id."""
    user, ts = message.get("user") or message.get("bot_id"), message.get("ts")
    if (
        message.get("subtype") not in _SPOKEN
        or not user
        or not ts
        or user in (api.user, api.bot_id)
    ):
        return None
    thread = "" if message.get("thread_ts") == ts else message.get("thread_ts") or ""
    place, text, mention = api.place(channel, thread), _text_of(message), f"<@{api.user}>"
    called = place.direct or mention in text
    text = text.strip().removeprefix(mention).lstrip(" ,:\xa0").removesuffix(mention).strip()
    files = tuple(map(as_file, message.get("files") or ()))
    # A link's preview is not something that the person forwarded.
    shared = [
        a
        for a in message.get("attachments") or ()
        if a.get("is_share") or not a.get("original_url")
    ]
    return Event(
        kind=Kind.MESSAGE if called else Kind.OVERHEARD,
        id=place.message_id(ts),
        place=place.but(thread=thread or ts) if called and not place.direct else place,
        user=user,
        text=text or ("(See what is attached.)" if files or shared else "Hello"),
        at=datetime.fromtimestamp(float(ts), UTC),
        link=_link(api, channel, ts, thread),
        from_bot=bool(message.get("bot_id")),
        files=files,
        forwarded="\n".join(dict.fromkeys(_words(shared))),
    )


def as_file(file: Payload) -> File:
    return File(
        id=file.get("id") or "",
        name=file.get("name") or "a file",
        type=file.get("mimetype") or "",
        size=file.get("size") or 0,
        url=file.get("url_private") or "",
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


def from_shortcut(api: Api, body: Payload) -> Event:
    message, channel = body["message"], body["channel"]["id"]
    place = api.place(channel, message.get("thread_ts") or "")
    words = _text_of(message) or "\n".join(dict.fromkeys(_words(message.get("attachments"))))
    return Event(
        kind=Kind.COMMAND,
        id=f"slack:{body['trigger_id']}",
        place=place,
        user=body["user"]["id"],
        text=f"teach {words}",
        about=place.message_id(message["ts"]),
        link=_link(api, channel, message["ts"], place.thread),
        reply_to=body.get("response_url") or "",
    )


def from_click(api: Api, body: Payload) -> Event:
    action, container = body["actions"][0], body.get("container") or {}
    message, user = body.get("message") or {}, body["user"]["id"]
    channel = container.get("channel_id") or (body.get("channel") or {}).get("id")
    thread = container.get("thread_ts") or message.get("thread_ts") or ""
    return Event(
        kind=Kind.COMMAND,
        id=f"slack:{user}:{action.get('action_ts') or body['trigger_id']}",
        place=api.place(channel, thread) if channel else api.home(user),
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


def _from_change(api: Api, event: Payload) -> Event | None:
    before, after = event.get("previous_message") or {}, event.get("message") or {}
    ts = event.get("deleted_ts") or after.get("ts") or before.get("ts")
    # A deleted message that has replies lives on as a tombstone.
    deleted = event["subtype"] == "message_deleted" or after.get("subtype") == "tombstone"
    message = (before or {"user": "?"}) if deleted else after
    said = from_message(api, event["channel"], message | {"ts": ts})
    if deleted and said is None:  # the bot's own
        place = api.place(event["channel"], before.get("thread_ts") or "")
        said = Event(id=place.message_id(ts or ""), place=place)
    if said is None or not ts or (not deleted and _text_of(before) == _text_of(after)):
        return None
    kind = Kind.DELETED if deleted else Kind.EDITED
    return Event(
        kind=kind,
        id=f"{said.id}:{kind}:{event.get('ts')}",
        place=said.place,
        user=said.user,
        text="" if deleted else said.text,
        about=said.id,
    )


def _text_of(message: Payload) -> str:
    """A person's `text` is complete. A bot's is often just a stand-in for its blocks."""
    text = blocks.read(message.get("text") or "")
    if text and not message.get("bot_id"):
        return text
    return "\n".join(dict.fromkeys(filter(None, [text, *_words(message.get("blocks"))])))


def _words(value: Any) -> Iterator[str]:
    """The readable text in blocks or attachments, in order."""
    if isinstance(value, list):
        for item in value:
            yield from _words(item)
    elif isinstance(value, dict) and value.get("type") not in ("actions", "button"):
        for key, item in value.items():
            if key in ("text", "pretext", "title", "value", "url") and isinstance(item, str):
                yield blocks.read(item)
            else:
                yield from _words(item)


def _link(api: Api, channel: str, ts: str, thread: str) -> str:
    link = f"{api.url}archives/{channel}/p{ts.replace('.', '')}"
    return api.url and (f"{link}?thread_ts={thread}" if thread else link)
