"""A Slack workspace, and what its people can do in it."""

import itertools
import time
from collections import defaultdict

from aiohttp import web

from .chat import ANSWER_WITHIN, Chat, Said
from .slack_api import APP_TOKEN, BOT_TOKEN, WebApi
from .slack_content import escape
from .slack_socket import SocketMode
from .waiting import until

KINDS = ("channels", "groups", "im", "mpim")
SCOPES = {"chat:write", "app_mentions:read", "users:read", "im:write", "usergroups:read"}
SCOPES |= {"commands", *(f"{kind}:{right}" for kind in KINDS for right in ("history", "read"))}


class Slack(Chat):
    name = "slack"
    team_scope = "team:slack:T1"

    def __init__(self, validate=True):
        super().__init__(validate)
        self.scopes = set(SCOPES)
        self.users, self.groups, self.channels = {}, {}, {}
        self.messages = {}  # By (channel, ts).
        self.timelines = defaultdict(list)  # By (channel, thread or None), oldest first.
        self._members, self._kinds, self._dms = {}, {}, {}
        self._ids, self._clock = itertools.count(1), 0
        self._api, self._socket = WebApi(self), SocketMode()
        self.unacked, self.acked = self._socket.unacked, self._socket.acked
        self.bot_id = self.add_user("scrubjay", bot=True)

    @property
    def env(self):
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "SCRUBJAY_SLACK__API_URL": f"{self.url}/api/",
        }

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._api.serve),
            web.post("/respond/{key}", self._api.serve_response_url),
            web.get("/socket", self._socket.serve),
        ]

    def refuse(self, request, refusal):
        status, body = refusal.status, {"ok": False, "error": refusal.code}
        if status == 429:
            headers = {"Retry-After": str(self.retry_after)}
            return web.json_response(body | {"error": "ratelimited"}, status=429, headers=headers)
        if status == 500:
            body["error"] = "internal_error"
        # The Web API reports ordinary errors under status 200.
        plain = status == 400 and request.path.startswith("/api/")
        return web.json_response(body, status=200 if plain else status)

    def user_scope(self, user):
        return f"user:slack:T1:{user}"

    def channel_scope(self, channel):
        return f"channel:slack:T1:{channel}"

    def new_id(self, prefix):
        return f"{prefix}{next(self._ids):08}"

    def stamp(self):
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        return f"{self._clock // 10**6}.{self._clock % 10**6:06}"

    def add_user(
        self, name, admin=False, guest=False, outsider=False, bot=False, roles=(), tz="UTC"
    ):
        user = self.new_id("U")
        self.users[user] = {
            "id": user,
            "team_id": "T2" if outsider else "T1",
            "name": name,
            "real_name": name,
            "profile": {"display_name": name, "real_name": name},
            "tz": tz,
            "deleted": False,
            "is_admin": admin,
            "is_owner": False,
            "is_bot": bot,
            "is_restricted": guest,
            "is_ultra_restricted": False,
        }
        for role in roles:
            self.groups[role].append(user)
        return user

    def remove_user(self, user):
        self.users[user]["deleted"] = True
        for members in self.groups.values():
            members[:] = [member for member in members if member != user]

    def add_role(self, name):
        role = self.new_id("S")
        self.groups[role] = []
        return role

    def add_channel(self, name, members=None, private=False, shared=False):
        kind = "group" if private else "channel"
        return self._add(kind, members, name=name, is_ext_shared=shared, is_shared=shared)

    def add_group_dm(self, members):
        return self._add("mpim", members, name="mpdm-" + "--".join(members))

    def dm_channel(self, user):
        if user not in self._dms:
            self._dms[user] = self._add("im", [user], user=user)
        return self._dms[user]

    def _add(self, kind, members, **details):
        channel = self.new_id("D" if kind == "im" else "C")
        self.channels[channel] = {
            "id": channel,
            "is_channel": kind in ("channel", "group"),
            "is_im": kind == "im",
            "is_mpim": kind == "mpim",
            "is_private": kind != "channel",
            "is_member": True,
            "is_archived": False,
            "is_ext_shared": False,
            **details,
        }
        self._kinds[channel] = kind
        self._members[channel] = None if members is None else {self.bot_id, *members}
        return channel

    def is_member(self, user, channel):
        info, members = self.users.get(user), self._members[channel]
        if not info or info["deleted"]:
            return False
        if members is None:
            return info["team_id"] == "T1" and not info["is_restricted"]
        return user in members

    def members(self, channel):
        candidates = sorted(self._members[channel] or self.users)
        return [user for user in candidates if self.is_member(user, channel)]

    def store(self, channel, user, ts, thread, content):
        author = self.users[user]
        message = {"type": "message", "user": user, "team": author["team_id"], "ts": ts, **content}
        if author["is_bot"]:
            message["bot_id"] = "B" + user
        if thread:
            message["thread_ts"] = thread
        self.messages[channel, ts] = message
        self.timelines[channel, thread].append(message)
        return message

    def emit(self, channel, message):
        event = message | {"channel": channel, "event_ts": message["ts"]}
        if event["type"] == "message":
            event["channel_type"] = self._kinds[channel]
        payload = {
            "type": "event_callback",
            "team_id": "T1",
            "api_app_id": "A1",
            "event": event,
            "event_id": self.new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [{"team_id": "T1", "user_id": self.bot_id, "is_bot": True}],
            "is_ext_shared_channel": self.channels[channel]["is_ext_shared"],
        }
        self._socket.send("events_api", payload)
        return payload

    async def connected(self, timeout=20):
        await until(lambda: self._socket.lines, timeout)

    async def disconnect(self):
        await self._socket.disconnect()

    async def dm(self, user, text, thread=None):
        return await self.say(user, self.dm_channel(user), text, thread)

    async def mention(self, user, channel, text, thread=None):
        said = await self.say(user, channel, f"<@{self.bot_id}> {text}", thread)
        said.text = text
        return said

    async def say(self, user, channel, text, thread=None):
        message = self.store(channel, user, self.stamp(), thread, {"text": escape(text)})
        events = [self.emit(channel, message)]
        if f"<@{self.bot_id}>" in text and self._kinds[channel] != "im":
            events.append(self.emit(channel, message | {"type": "app_mention"}))
        return Said(message["ts"], channel, thread, text, [("events_api", e) for e in events])

    async def redeliver(self, said):
        for kind, payload in said.events:
            self._socket.send(kind, payload)

    def _handles(self, user, channel, post=None):
        """The trigger and the response URL that come with a command or a click."""
        key = self.new_id("trigger")
        self._api.triggers[key] = user, time.monotonic()
        target = {"user": user, "channel": channel, "post": post, "uses": 0, "at": time.monotonic()}
        self._api.response_urls[key] = target
        return {"trigger_id": key, "response_url": f"{self.url}/respond/{key}"}

    async def slash(self, user, channel, text):
        channel = channel or self.dm_channel(user)
        payload = {
            "command": "/jay",
            "text": escape(text),
            "team_id": "T1",
            "api_app_id": "A1",
            "channel_id": channel,
            "channel_name": self.channels[channel].get("name", "directmessage"),
            "user_id": user,
            "user_name": self.users[user]["name"],
            **self._handles(user, channel),
        }

        def on_ack(body):
            if body.get("text") or body.get("blocks"):
                self._api.respond(self._api.response_urls[payload["trigger_id"]], body)

        self._socket.send("slash_commands", payload, on_ack)
        return Said(payload["trigger_id"], channel, None, text, [("slash_commands", payload)])

    async def _interact(self, user, kind, details):
        info = self.users[user]
        who = {"id": user, "username": info["name"], "team_id": info["team_id"]}
        payload = {"type": kind, "team": {"id": "T1"}, "user": who, "api_app_id": "A1", **details}
        key = self._socket.send("interactive", payload)
        await until(lambda: key in self.acked)

    async def click(self, user, post, label, typed=None):
        await self.connected()
        container = {"type": "message", "message_ts": post.id, "channel_id": post.channel}
        container["is_ephemeral"] = bool(post.only_for)
        if post.thread:
            container["thread_ts"] = post.thread
        details = self._handles(user, post.channel, post) | {
            "container": container,
            "channel": {"id": post.channel},
            "actions": [{"action_id": "auto", **post.offered[label], "action_ts": self.stamp()}],
        }
        if message := self.messages.get((post.channel, post.id)):  # Never for an ephemeral one.
            details["message"] = dict(message)
        await self._interact(user, "block_actions", details)
        if typed is None:
            return
        try:  # The modal may follow the ack, for as long as the trigger lives.
            modal = await until(lambda: self._api.opened.get(details["trigger_id"]), ANSWER_WITHIN)
        except TimeoutError:
            return
        (block,) = (block for block in modal.raw["blocks"] if block["type"] == "input")
        entry = {"type": "plain_text_input", "value": typed or None}
        values = {block.get("block_id", "auto"): {block["element"].get("action_id", "auto"): entry}}
        details = {"view": modal.raw | {"state": {"values": values}}, "response_urls": []}
        details["trigger_id"] = self._handles(user, post.channel)["trigger_id"]
        await self._interact(user, "view_submission", details)
