"""What people can do in a Slack workspace, and how the app hears of it."""

import copy
import re
import time

from aiohttp import web

from .chat import ANSWER_WITHIN, Post, Said, nested
from .slack_api import WebApi
from .slack_arguments import APP_TOKEN, BOT_TOKEN
from .slack_content import escape, shared_message
from .slack_files import Files
from .slack_http import SIGNING_SECRET, SignedHttp, post_signed
from .slack_socket import SocketMode
from .slack_workspace import Workspace
from .waiting import until

REAL_HOST = re.compile(r"https://[\w.-]*slack\.com/")


class Slack(Workspace):
    name = "slack"
    post_signed = staticmethod(post_signed)

    def __init__(self, validate=True):
        super().__init__(validate)
        self.homes = {}  # By user.
        self.files = Files(self)
        self._api, self._socket = WebApi(self), SocketMode()
        self.unacked, self.acked = self._socket.unacked, self._socket.acked
        self._http = SignedHttp(self.unacked, self.acked)

    async def __aexit__(self, *error):
        self.violations += await self._http.close()
        await super().__aexit__(*error)

    @property
    def env(self):
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "SCRUBJAY_SLACK__API_URL": f"{self.url}/api/",
        }

    @property
    def http_env(self):
        env = {name: value for name, value in self.env.items() if name != "SLACK_APP_TOKEN"}
        return env | {"SLACK_SIGNING_SECRET": SIGNING_SECRET}

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._api.serve),
            web.post("/respond/{key}", self._api.serve_response_url),
            web.get("/files-pri/{path:.+}", self.files.serve),
            web.post("/upload/{key}", self.files.receive),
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

    async def add_headers(self, request, response):
        response.headers["x-oauth-scopes"] = ",".join(sorted(self.scopes))

    def deliver_to(self, url):
        """From now on, send signed requests to this URL instead of using Socket Mode."""
        self._http.url = url

    def send(self, kind, payload, on_ack=None):
        return (self._http if self._http.url else self._socket).send(kind, payload, on_ack)

    async def connected(self, timeout=20):
        await until(lambda: self._http.url or self._socket.lines, timeout)

    async def disconnect(self):
        await self._socket.disconnect()

    async def _until_acked(self, key):
        await until(lambda: key in self.acked)

    async def emit_raw(self, payload):
        """Send any payload over Socket Mode. Its links to Slack's hosts lead here instead."""
        payload = copy.deepcopy(payload)
        who = payload.get("user")
        user = who.get("id") if isinstance(who, dict) else payload.get("user_id")
        channel = next((p["channel_id"] for p in nested(payload) if "channel_id" in p), "")
        if trigger := payload.get("trigger_id"):
            self._api.triggers.setdefault(trigger, (user, time.monotonic()))
        for part in nested(payload):
            if REAL_HOST.match(str(part.get("response_url"))):
                part["response_url"] = self._handles(user, channel)["response_url"]
            for key in part.keys() & {"url_private", "url_private_download"}:
                part[key] = part[key] and REAL_HOST.sub(f"{self.url}/", part[key])
        kind = "slash_commands" if "command" in payload else "interactive"
        if "event" in payload or payload.get("type") in ("event_callback", "app_rate_limited"):
            kind = "events_api"
        await self._until_acked(self._socket.send(kind, payload))

    async def dm(self, user, text, thread=None, **extras):
        return await self.say(user, self.dm_channel(user), text, thread, **extras)

    async def say(
        self,
        user,
        channel,
        text,
        thread=None,
        *,
        files=(),
        check_file_info=False,
        forwarded=None,
        rich=None,
        missed=False,
        age=0,
    ):
        content = {"text": escape(text)}
        if files:
            shared = [self.files.add(user, *file, withheld=check_file_info) for file in files]
            content |= {"subtype": "file_share", "upload": False, "files": shared}
        if forwarded:
            content["attachments"] = [shared_message(forwarded, self.stamp(age + 60))]
        if rich:
            section = {"type": "section", "text": {"type": "mrkdwn", "text": escape(rich)}}
            content["blocks"] = [section | {"block_id": self.new_id("b")}]
        message = self.store(channel, user, self.stamp(age), thread, content)
        events = [] if missed else [self.emit(channel, message), *self._ping(channel, message)]
        return Said(message["ts"], channel, thread, text, [("events_api", e) for e in events])

    def _ping(self, channel, message, before=""):
        """The app_mention event, if the message has come to mention the bot."""
        mention = f"<@{self.bot_id}>"
        if mention not in message["text"] or mention in before or self.kinds[channel] == "im":
            return []
        event = {key: value for key, value in message.items() if key != "subtype"}
        return [self.emit(channel, event | {"type": "app_mention"})]

    async def edit(self, said, text, missed=False):
        message = self.messages[said.channel, said.id]
        before, said.text = dict(message), text
        message["text"] = escape(said.prefix + text)
        message["edited"] = {"user": message["user"], "ts": self.stamp()}
        if not missed:
            self.emit_change(said.channel, before, message)
            self._ping(said.channel, message, before["text"])

    async def delete(self, said, missed=False):
        if isinstance(said, Post):
            said.deleted = True
            if said.only_for:  # Dismissing an ephemeral message tells nobody.
                return
        before = self.discard(said.channel, said.id)
        self.files.remove(before.get("files", ()))
        if not missed:
            self.emit_change(said.channel, before)

    async def redeliver(self, said):
        for kind, payload in said.events:
            self.send(kind, payload)

    def _trigger(self, user):
        key = self.new_id("trigger")
        self._api.triggers[key] = user, time.monotonic()
        return key

    def _handles(self, user, channel, post=None):
        """The trigger and the response URL that come with a command or a click."""
        key = self._trigger(user)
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

        self.send("slash_commands", payload, on_ack)
        return Said(payload["trigger_id"], channel, None, text, [("slash_commands", payload)])

    async def _interact(self, user, kind, details):
        info = self.users[user]
        who = {"id": user, "username": info["name"], "team_id": info["team_id"]}
        payload = {"type": kind, "team": {"id": "T1"}, "user": who, "api_app_id": "A1", **details}
        await self._until_acked(self.send("interactive", payload))
        return payload

    async def click(self, user, post, label, typed=None):
        await self.connected()
        container = {"type": "message", "message_ts": post.id, "channel_id": post.channel}
        container["is_ephemeral"] = bool(post.only_for)
        if post.thread:
            container["thread_ts"] = post.thread
        details = self._handles(user, post.channel, post) | {
            "container": container,
            "channel": {"id": post.channel},
            "actions": [post.offered[label] | {"action_ts": self.stamp()}],
        }
        if message := self.messages.get((post.channel, post.id)):  # Never for an ephemeral one.
            details["message"] = dict(message)
        await self._interact(user, "block_actions", details)
        await self._fill_in(user, details["trigger_id"], typed)

    async def shortcut(self, user, said, name="Teach Scrubjay", typed=None):
        """`name` is accepted and unused: Slack tells the app only the callback id."""
        await self.connected()
        channel = said.channel
        details = self._handles(user, channel) | {
            "callback_id": "teach",
            "channel": {"id": channel, "name": self.channels[channel].get("name", "directmessage")},
            "message": dict(self.messages[channel, said.id]),
            "message_ts": said.id,
            "action_ts": self.stamp(),
        }
        payload = await self._interact(user, "message_action", details)
        await self._fill_in(user, details["trigger_id"], typed)
        return Said(details["trigger_id"], channel, said.thread, name, [("interactive", payload)])

    async def open_home(self, user):
        """Returns once the event is acked, which may be before the app publishes."""
        await self.connected()
        event = {"type": "app_home_opened", "user": user, "tab": "home", "event_ts": self.stamp()}
        event["channel"] = self.dm_channel(user)
        if user in self.homes:
            event["view"] = self.homes[user].raw
        await self._until_acked(self.send("events_api", self.envelop(event)))

    async def click_home(self, user, label, beside=None, typed=None):
        await self.connected()
        home = self.homes[user]
        details = {  # A view lies in no channel, so there is no response URL.
            "trigger_id": self._trigger(user),
            "container": {"type": "view", "view_id": home.id},
            "view": home.raw,
            "actions": [home.action(label, beside) | {"action_ts": self.stamp()}],
        }
        await self._interact(user, "block_actions", details)
        await self._fill_in(user, details["trigger_id"], typed)

    async def _fill_in(self, user, trigger, typed):
        """Submit the modal that the trigger opens, if there is anything to type."""
        if typed is None:
            return
        try:  # The modal may follow the ack, for as long as the trigger lives.
            modal = await until(lambda: self._api.opened.get(trigger), ANSWER_WITHIN)
        except TimeoutError:
            return
        (block,) = (block for block in modal.raw["blocks"] if block["type"] == "input")
        entry = {"type": "plain_text_input", "value": typed or None}
        values = {block.get("block_id", "auto"): {block["element"].get("action_id", "auto"): entry}}
        details = {"view": modal.raw | {"state": {"values": values}}, "response_urls": []}
        details["trigger_id"] = self._trigger(user)
        await self._interact(user, "view_submission", details)
