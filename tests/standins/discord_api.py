"""Discord's REST API. Routes are spelt as in its OpenAPI description."""

import json
import time
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import unquote

from aiohttp import web

from . import discord_content as content
from .chat import ANSWER_WITHIN, Modal, Post
from .discord_content import EPHEMERAL, LOADING, TEXT_INPUT, valid
from .discord_gateway import TOKEN
from .discord_guild import ATTACH, EVERYONE, FORUM
from .reference import check_discord
from .server import require

REPLY, DEFER_REPLY, DEFER_UPDATE, UPDATE, CHOICES, MODAL = 4, 5, 6, 7, 8, 9
NONCE_WINDOW = 120  # Seconds; Discord promises only "a few minutes".
LARGEST_FILE = 10 << 20
MESSAGES = "/channels/{channel_id}/messages"
WEBHOOK = "/webhooks/{webhook_id}/{webhook_token}"


@dataclass
class Interaction:
    id: str
    user: str
    channel: str
    clicked: Post | None
    submits_modal: bool = False
    completes: bool = False
    at: float = field(default_factory=time.monotonic)
    answered: bool = False
    original: Post | None = None
    modal: Modal | None = None
    choices: list = field(default_factory=list)


def reply(data, status=200, headers=None):
    if data is None:
        return web.Response(status=204)
    # discord.py parses only this exact content type, with no charset.
    headers = {"Content-Type": "application/json", **(headers or {})}
    return web.Response(body=json.dumps(data).encode(), status=status, headers=headers)


async def _read(request):
    """The JSON body, and the bytes of any files by name."""
    if request.content_type != "multipart/form-data":
        return await request.json() if request.can_read_body else {}, {}
    form = await request.post()
    parts = [part for name, part in form.items() if name.startswith("files[")]
    files = {}
    for part in parts:
        with part.file:
            files[unquote(part.filename)] = part.file.read()
    return json.loads(form["payload_json"]), files


def _known(table, key, code, what):
    require(key in table, code, f"Unknown {what}", status=404, expected=True)
    return table[key]


class RestApi:
    def __init__(self, discord):
        self.discord = discord
        self.interactions = {}  # By token.
        self._posts, self._nonces = {}, {}

    def routes(self):
        discord = self.discord
        table = [
            ("GET", "/users/@me", lambda *_: discord.users[discord.bot_id]),
            ("GET", "/users/@me/guilds", self.guilds),
            ("GET", "/users/{user_id}", self.user),
            ("POST", "/users/@me/channels", self.open_dm),
            ("GET", "/oauth2/applications/@me", self.application),
            ("GET", "/applications/@me", self.application),
            ("PUT", "/applications/{application_id}/commands", self.register),
            ("PUT", "/applications/{application_id}/guilds/{guild_id}/commands", self.register),
            ("GET", "/guilds/{guild_id}", lambda *_: discord.guild()),
            ("GET", "/guilds/{guild_id}/roles", lambda *_: discord.guild()["roles"]),
            ("GET", "/guilds/{guild_id}/channels", lambda *_: discord.guild_channels()),
            ("GET", "/guilds/{guild_id}/threads/active", self.active_threads),
            ("GET", "/guilds/{guild_id}/members/{user_id}", self.member),
            ("GET", "/channels/{channel_id}", lambda args, _: discord.channels[args["channel_id"]]),
            ("GET", "/channels/{channel_id}/thread-members/{user_id}", self.thread_member),
            ("POST", "/channels/{channel_id}/typing", self.typing),
            ("GET", MESSAGES, self.history),
            ("POST", MESSAGES, self.send, "post"),
            ("GET", MESSAGES + "/{message_id}", self.message),
            ("PATCH", MESSAGES + "/{message_id}", self.edit, "edit"),
            ("DELETE", MESSAGES + "/{message_id}", self.delete),
            ("POST", MESSAGES + "/{message_id}/threads", self.start_thread),
            ("POST", "/interactions/{interaction_id}/{interaction_token}/callback", self.callback),
            ("POST", WEBHOOK, self.follow_up, "post"),
            ("GET", WEBHOOK + "/messages/{message_id}", self.message),
            ("PATCH", WEBHOOK + "/messages/{message_id}", self.edit, "edit"),
            ("DELETE", WEBHOOK + "/messages/{message_id}", self.delete),
        ]
        return [self._route(*row) for row in table]

    def _route(self, method, route, handler, kind=None):
        return web.route(method, "/api/v10" + route, partial(self._serve, route, handler, kind))

    async def _serve(self, route, handler, kind, request):
        discord, args = self.discord, {**request.query, **request.match_info}
        discord.calls.append((f"{request.method} {route}", time.perf_counter()))
        body, args["files"] = await _read(request)
        if "_token}" not in route:
            authorised = request.headers.get("Authorization") == f"Bot {TOKEN}"
            require(authorised, 0, "401: Unauthorized", status=401, expected=True)
        if "guild_id" in args:
            _known({discord.guild_id: None}, args["guild_id"], 10004, "Guild")
        if "channel_id" in args:
            _known(discord.channels, args["channel_id"], 10003, "Channel")
        if discord.validate and request.body_exists:
            check_discord(request.method, route, body)
        return discord.under_fault(kind, request, lambda: reply(handler(args, body)))

    def user(self, args, body):
        return _known(self.discord.users, args["user_id"], 10013, "User")

    def member(self, args, body):
        return _known(self.discord.members, args["user_id"], 10007, "Member")

    def thread_member(self, args, body):
        thread, user = args["channel_id"], args["user_id"]
        joined = _known(self.discord.thread_members.get(thread, {}), user, 10007, "Member")
        return {"id": thread, "user_id": user, "join_timestamp": joined, "flags": 0}

    def guilds(self, args, body):
        valid(1 <= int(args.get("limit", 200)) <= 200, "limit is 1 to 200")
        plain = {"icon": None, "banner": None, "owner": False, "features": []}
        return [
            plain | {"id": key, "name": name, "permissions": str(EVERYONE)}
            for key, name in self.discord.joined.items()
            if int(args.get("after", 0)) < int(key) < int(args.get("before", 1 << 64))
        ]

    def active_threads(self, args, body):
        threads, me = self.discord.active_threads(), {"user_id": self.discord.bot_id}
        joined = [self.thread_member(me | {"channel_id": t["id"]}, None) for t in threads]
        return {"threads": threads[::-1], "members": joined, "has_more": False}

    def typing(self, args, body):
        self.discord.working.append((self.discord.place(args["channel_id"])[0], True))

    def open_dm(self, args, body):
        user = self.user({"user_id": str(body["recipient_id"])}, None)
        return self.discord.channels[self.discord.dm_channel(user["id"])]

    def application(self, args, body):
        return {
            "id": self.discord.bot_id,
            "name": "Scrubjay",
            "description": "",
            "icon": None,
            "bot_public": False,
            "bot_require_code_grant": False,
            "owner": self.discord.users[self.discord.owner_id],
            "verify_key": "",
            "flags": 1 << 19 if self.discord.message_content_allowed else 0,
        }

    def register(self, args, body):
        discord, guild = self.discord, args.get("guild_id")
        owner = {"application_id": discord.bot_id} | ({"guild_id": guild} if guild else {})
        discord.commands[guild] = [
            {"type": 1, "description": "", **c, **owner, "id": discord.snowflake()} for c in body
        ]
        return discord.commands[guild]

    def history(self, args, body):
        ids, limit = self.discord.timelines[args["channel_id"]], int(args.get("limit", 50))
        valid(1 <= limit <= 100, "limit is 1 to 100")
        if "after" in args:
            start = bisect_right(ids, int(args["after"]), key=int)
            chosen = ids[start : start + limit]
        else:
            end = bisect_left(ids, int(args.get("before", 1 << 64)), key=int)
            chosen = ids[max(0, end - limit) : end]
        return [self.discord.messages[key] for key in reversed(chosen)]  # Always newest first.

    def message(self, args, body):
        key = args["message_id"]
        if "webhook_token" in args:
            original = self._answered(args).original
            key = original.id if original and key == "@original" else key
        message = _known(self.discord.messages, key, 10008, "Message")
        if "channel_id" in args:
            here = message["channel_id"] == args["channel_id"] and not message["flags"] & EPHEMERAL
            # A thread shares its starter's id, so a client may look for the starter inside it.
            starter = key == args["channel_id"]
            require(here, 10008, "Unknown Message", status=404, expected=starter)
        return message

    def _own(self, args):
        post = self._posts.get(self.message(args, None)["id"])
        require(post, 50005, "Cannot edit a message authored by another user", status=403)
        return post

    def _check(self, body, before=None):
        content.check_message(body, before)
        if (before is None or body.get("content")) and content.parses_mentions(body):
            self.discord.violations.append(f"allowed_mentions lets mentions ping: {body}"[:300])

    def _create(self, channel, body, user=None, flags=0, files=()):
        discord = self.discord
        flags |= body.get("flags") or 0
        if not flags & LOADING:
            self._check(body)
        message = discord.store(channel, discord.bot_id, "", flags, body.get("message_reference"))
        post = self._posts[message["id"]] = Post(message["id"], *discord.place(channel))
        post.files = dict(files)
        post.only_for = user if flags & EPHEMERAL else None
        post.delivery = str(body["nonce"]) if "nonce" in body else None
        content.show(post, message, body)
        if not flags & LOADING:
            discord.record(post)
            if discord.echo and not post.only_for:
                discord.emit(message)
        return post

    def _edit(self, post, body):
        message = _known(self.discord.messages, post.id, 10008, "Message")
        self._check(body, message)
        content.show(post, message, body)
        if message["flags"] & LOADING:  # A deferred reply becomes a post once it says something.
            message["flags"] &= ~LOADING
            post.at = time.perf_counter()
            self.discord.record(post)
        else:
            post.edited()
            message["edited_timestamp"] = self.discord.now()
            if self.discord.echo and not post.only_for:
                self.discord.emit(message, "MESSAGE_UPDATE")
        return message

    def send(self, args, body):
        discord, channel, nonce = self.discord, args["channel_id"], body.get("nonce")
        closed = any(u["id"] in discord.closed_dms for u in discord.recipients(channel))
        require(not closed, 50007, "Cannot send messages to this user", status=403, expected=True)
        require(discord.channels[channel]["type"] != FORUM, 50008, "Not a text channel")
        if files := args["files"]:
            granted = int(discord.roles[discord.guild_id]["permissions"]) & ATTACH
            allowed = granted or discord.recipients(channel)
            require(allowed, 50013, "Missing Permissions", status=403, expected=True)
            small = all(len(data) <= LARGEST_FILE for data in files.values())
            require(small, 40005, "Request entity too large", status=413)
        reference = body.get("message_reference")
        if reference and reference.get("fail_if_not_exists", True):
            key = str(reference["message_id"])
            here = discord.messages.get(key, {}).get("channel_id") == channel
            detail = "Invalid Form Body: message_reference: Unknown message"
            require(here, 50035, detail, expected=key in discord.deleted)
        post = self._nonces.get(str(nonce)) if body.get("enforce_nonce") else None
        if not post or time.perf_counter() - post.at > NONCE_WINDOW:
            post = self._create(channel, body, files=files)
        if nonce is None:
            return discord.messages[post.id]
        self._nonces[str(nonce)] = post
        return _known(discord.messages, post.id, 10008, "Message") | {"nonce": nonce}

    def edit(self, args, body):
        return self._edit(self._own(args), body)

    def delete(self, args, body):
        post = self._own(args)
        post.deleted = True
        message = self.discord.discard(post.id)
        if self.discord.echo and not post.only_for:
            self.discord.emit_deletion(message)

    def start_thread(self, args, body):
        discord, key = self.discord, self.message(args, None)["id"]
        require(discord.channels[args["channel_id"]]["type"] == 0, 50024, "Wrong channel type")
        require(key not in discord.channels, 160004, "Thread already created", expected=True)
        valid(0 < len(body["name"]) <= 100, "a name holds 100 characters")
        return discord.channels[discord.start_thread(key, body["name"], discord.bot_id)]

    def callback(self, args, body):
        asked = self.interactions.get(args["interaction_token"])
        require(asked, 10062, "Unknown interaction", status=404)
        require(not asked.answered, 40060, "Interaction has already been acknowledged")
        timely = time.monotonic() - asked.at <= ANSWER_WITHIN
        require(timely, 10062, "Unknown interaction (answered too late)", status=404)
        kind, data = body["type"], body.get("data") or {}
        valid((kind == CHOICES) == asked.completes, f"callback type {kind}")
        if kind == CHOICES:
            asked.choices = data.get("choices") or []
            content.check_choices(asked.choices)
        elif kind in (REPLY, DEFER_REPLY):
            flags = LOADING if kind == DEFER_REPLY else 0
            asked.original = self._create(asked.channel, data, asked.user, flags)
        elif kind in (DEFER_UPDATE, UPDATE):
            valid(asked.clicked, "a command has no message to update")
            asked.original = asked.clicked
            if kind == UPDATE:
                self._edit(asked.clicked, data)
        else:
            valid(kind == MODAL and not asked.submits_modal, f"callback type {kind}")
            content.check_modal(data)
            initial = next((p.get("value") for p in content.parts(data, TEXT_INPUT)), None)
            asked.modal = Modal(asked.user, data["title"], initial or "", data)
            self.discord.modals.append(asked.modal)
        asked.answered = True
        result = {"interaction": {"id": asked.id}, "resource": {"type": kind}}
        if kind in (REPLY, UPDATE):
            result["interaction"]["response_message_id"] = asked.original.id
            result["resource"]["message"] = self.discord.messages[asked.original.id]
        return result if args.get("with_response") in ("1", "true") else None

    def _answered(self, args):
        asked = self.interactions.get(args["webhook_token"])
        ours = args["webhook_id"] == self.discord.bot_id
        require(ours and asked and asked.answered, 10015, "Unknown Webhook", status=404)
        require(time.monotonic() - asked.at < 900, 50027, "Invalid Webhook Token", status=401)
        return asked

    def follow_up(self, args, body):
        asked, messages = self._answered(args), self.discord.messages
        original = asked.original and messages.get(asked.original.id)
        if original and original["flags"] & LOADING:
            # The first follow-up fills the deferred reply, whose audience it cannot change.
            return self._edit(asked.original, body)
        return messages[self._create(asked.channel, body, asked.user).id]
