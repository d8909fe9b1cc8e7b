"""The Slack app's manifest: what Scrubjay asks of Slack, and why."""

import json
from typing import Any
from urllib.parse import quote

from scrubjay.settings import DEFAULT_BOT

_KINDS = ("channels", "groups", "im", "mpim")
_HISTORY = tuple(f"{kind}:history" for kind in _KINDS)
_READ = tuple(f"{kind}:read" for kind in _KINDS)
# Every Web API method that this package calls. A test compares the list with the source.
METHODS: dict[str, tuple[str, ...]] = {
    "apps.connections.open": (),  # takes the app-level token
    "auth.test": (),
    "chat.postEphemeral": ("chat:write",),
    "chat.postMessage": ("chat:write",),
    "chat.update": ("chat:write",),
    "conversations.history": _HISTORY,
    "conversations.info": _READ,
    "conversations.members": _READ,
    "conversations.open": ("im:write",),
    "conversations.replies": _HISTORY,
    "files.completeUploadExternal": ("files:write",),
    "files.getUploadURLExternal": ("files:write",),
    "files.info": ("files:read",),
    "reactions.add": ("reactions:write",),
    "reactions.remove": ("reactions:write",),
    "usergroups.users.list": ("usergroups:read",),
    "users.conversations": _READ,
    "users.info": ("users:read",),
    "users.list": ("users:read",),
    "views.open": (),
    "views.publish": (),
}
EVENTS: dict[str, tuple[str, ...]] = {
    "app_home_opened": (),
    "app_mention": ("app_mentions:read",),
    **{f"message.{kind}": (f"{kind}:history",) for kind in _KINDS},
}
# `commands` is for the slash command and the shortcut.
SCOPES = sorted({"commands"}.union(*METHODS.values(), *EVENTS.values()))
_EVENTS_PATH = "/slack/events"


def manifest(bot: str = DEFAULT_BOT, url: str | None = None) -> dict[str, Any]:
    """For Socket Mode, or for HTTP if `url` says where Slack can reach the gateway."""
    endpoint = url and url.rstrip("/").removesuffix(_EVENTS_PATH) + _EVENTS_PATH
    requests = {"request_url": endpoint} if endpoint else {}
    name = bot.capitalize()
    command = {
        # Apps in one workspace cannot share a command.
        "command": "/jay" if bot == DEFAULT_BOT else f"/{bot}"[:32],
        "description": "Remember, teach, forget, review and more",
        "usage_hint": "remember I like tea",
        "should_escape": True,  # so that people and channels arrive as ids
    }
    shortcut = {
        "name": f"Teach {name}"[:24],
        "type": "message",
        "callback_id": "teach",
        "description": "Propose this message as a shared note",
    }
    return {
        "display_information": {
            "name": name,
            "description": "An AI teammate with memory that a team can trust",
        },
        "features": {
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": bot, "always_online": True},
            "shortcuts": [shortcut],
            "slash_commands": [command | ({"url": endpoint} if endpoint else {})],
        },
        "oauth_config": {"scopes": {"bot": SCOPES}},
        "settings": {
            "event_subscriptions": {"bot_events": sorted(EVENTS), **requests},
            "interactivity": {"is_enabled": True, **requests},
            "org_deploy_enabled": False,
            "socket_mode_enabled": not endpoint,
            "token_rotation_enabled": False,
        },
    }


def creation_link(bot: str = DEFAULT_BOT, url: str | None = None) -> str:
    compact = json.dumps(manifest(bot, url), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"
