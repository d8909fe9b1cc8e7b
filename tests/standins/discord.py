"""A Discord guild, and what its people can do in it."""

import re
import time
from collections import defaultdict
from datetime import UTC, datetime

from aiohttp import web

from .chat import Chat, Said
from .discord_api import Interaction, RestApi, reply
from .discord_content import BUTTON, EPHEMERAL, filled_in
from .discord_gateway import GUILDS, TOKEN, Gateway
from .waiting import until

EPOCH_MS = 1_420_070_400_000
MANAGE_GUILD, VIEW, SEND, READ_HISTORY = 1 << 5, 1 << 10, 1 << 11, 1 << 16
USE_COMMANDS, START_THREADS, SEND_IN_THREADS = 1 << 31, 1 << 35, 1 << 38
EVERYONE = VIEW | SEND | READ_HISTORY | USE_COMMANDS | START_THREADS | SEND_IN_THREADS
COMMAND, CLICK, SUBMIT = 2, 3, 5


class Discord(Chat):
    name = "discord"

    def __init__(self, validate=True):
        super().__init__(validate)
        self.message_content_allowed = True
        self.closed_dms = set()  # User ids.
        self.users, self.members, self.roles, self.channels, self.messages = {}, {}, {}, {}, {}
        self.commands = {}  # By guild id, or None for the global ones.
        self.thread_members = {}
        self.timelines = defaultdict(list)  # Message ids by channel, oldest first.
        self._dms, self._last_id = {}, 0
        self._api, self._gateway = RestApi(self), Gateway(self)
        self.guild_id = self.snowflake()
        self.team_scope = f"team:discord:{self.guild_id}"
        self._add_role(self.guild_id, "@everyone", EVERYONE)
        self._admins = self.add_role("admins", MANAGE_GUILD)
        self.bot_id = self.add_user("scrubjay", bot=True)
        # An owner may do anything, so it is nobody whom a test adds.
        self.owner_id = self.add_user("owner")

    @property
    def env(self):
        return {
            "DISCORD_TOKEN": TOKEN,
            "SCRUBJAY_DISCORD__GUILDS": str(self.guild_id),
            "SCRUBJAY_DISCORD__API_URL": f"{self.url}/api/v10",
            "SCRUBJAY_DISCORD__GATEWAY_URL": self.url.replace("http", "ws") + "/gateway",
        }

    def routes(self):
        return [web.get("/gateway", self._gateway.serve), *self._api.routes()]

    def refuse(self, request, refusal):
        body = {"code": refusal.code, "message": refusal.detail}
        if refusal.status != 429:
            return reply(body, refusal.status)
        # Without Via, discord.py takes a 429 for a Cloudflare ban.
        headers = {"Retry-After": str(self.retry_after), "Via": "1.1 google"}
        return reply(body | {"retry_after": self.retry_after, "global": False}, 429, headers)

    def user_scope(self, user):
        return f"user:discord:{user}"

    def channel_scope(self, channel):
        return f"channel:discord:{self.guild_id}:{channel}"

    def snowflake(self):
        self._last_id = max(self._last_id + 1, (time.time_ns() // 10**6 - EPOCH_MS) << 22)
        return str(self._last_id)

    def now(self):
        return datetime.now(UTC).isoformat()

    def guild(self):
        roles = list(self.roles.values())
        return {"id": self.guild_id, "name": "Stand-in", "owner_id": self.owner_id, "roles": roles}

    def add_user(
        self, name, admin=False, guest=False, outsider=False, bot=False, roles=(), tz="UTC"
    ):
        """`tz` is accepted and unused: Discord tells bots nobody's time zone."""
        user = self.snowflake()
        self.users[user] = {
            "id": user,
            "username": name,
            "global_name": name,
            "discriminator": "0",
            "avatar": None,
            "bot": bot,
        }
        if not (guest or outsider):
            self.members[user] = {
                "user": self.users[user],
                "roles": [*roles, self._admins] if admin else list(roles),
                "joined_at": self.now(),
                "flags": 0,
            }
        return user

    def remove_user(self, user):
        self.members.pop(user, None)

    def add_role(self, name, permissions=0):
        return self._add_role(self.snowflake(), name, permissions)

    def _add_role(self, key, name, permissions):
        role = {"id": key, "name": name, "permissions": str(permissions)}
        self.roles[key] = role = role | {"position": len(self.roles)}
        created = {"guild_id": self.guild_id, "role": role}
        self._gateway.dispatch("GUILD_ROLE_CREATE", created, GUILDS)
        return key

    def add_channel(self, name, members=None, private=False, roles=()):
        overwrites = []
        if private:
            if members is None:
                members = () if roles else self.members
            allowed = dict.fromkeys(roles, 0) | dict.fromkeys([self.bot_id, *members], 1)
            overwrites = [{"id": self.guild_id, "type": 0, "allow": "0", "deny": str(VIEW)}] + [
                {"id": key, "type": kind, "allow": str(VIEW), "deny": "0"}
                for key, kind in allowed.items()
            ]
        channel = {"id": self.snowflake(), "type": 0, "name": name, "parent_id": None}
        channel |= {"position": len(self.channels), "permission_overwrites": overwrites}
        return self._announce("CHANNEL_CREATE", channel)

    def add_thread(self, channel, private=False, members=(), name="thread", on=None):
        """A thread started `on` a message shares that message's id."""
        thread = {
            "id": on or self.snowflake(),
            "type": 12 if private else 11,
            "name": name,
            "parent_id": channel,
            "owner_id": self.owner_id,
            "message_count": 0,
            "member_count": 1 + len(members),
            "thread_metadata": {
                "archived": False,
                "locked": False,
                "auto_archive_duration": 1440,
                "archive_timestamp": self.now(),
            },
        }
        self.thread_members[thread["id"]] = dict.fromkeys([self.bot_id, *members], self.now())
        return self._announce("THREAD_CREATE", thread)

    def _announce(self, event, channel):
        channel["guild_id"] = self.guild_id
        self.channels[channel["id"]] = channel
        self._gateway.dispatch(event, channel, GUILDS)
        return channel["id"]

    def dm_channel(self, user):
        if user not in self._dms:
            key = self._dms[user] = self.snowflake()
            self.channels[key] = {"id": key, "type": 1, "recipients": [self.users[user]]}
        return self._dms[user]

    def recipients(self, channel):
        return self.channels[channel].get("recipients", ())

    def place(self, channel):
        """(channel, thread) as tests name them: a thread lies inside its parent channel."""
        parent = self.channels[channel].get("parent_id")
        return (parent, channel) if parent else (channel, None)

    def store(self, channel, user, text, flags=0, reference=None):
        mentioned = dict.fromkeys(re.findall(r"<@!?(\d+)>", text))
        message = {
            "id": self.snowflake(),
            "type": 0,
            "channel_id": channel,
            "author": self.users[user],
            "content": text,
            "timestamp": self.now(),
            "edited_timestamp": None,
            "flags": flags,
            "mentions": [self.users[key] for key in mentioned if key in self.users],
            **{key: [] for key in ("mention_roles", "attachments", "embeds", "components")},
            **dict.fromkeys(("tts", "pinned", "mention_everyone"), False),
        }
        if reference and (target := self.messages.get(str(reference["message_id"]))):
            message["message_reference"] = {"message_id": target["id"], "channel_id": channel}
            message |= {"type": 19, "referenced_message": target | {"referenced_message": None}}
        self.messages[message["id"]] = message
        if not flags & EPHEMERAL:
            self.timelines[channel].append(message["id"])
        if channel in self.thread_members:
            self.thread_members[channel].setdefault(user, message["timestamp"])
        return message

    def emit(self, message):
        channel = self.channels[message["channel_id"]]
        event = message | {"channel_type": channel["type"]}
        if "guild_id" in channel:
            event["guild_id"] = self.guild_id
            if member := self.members.get(message["author"]["id"]):
                event["member"] = {key: value for key, value in member.items() if key != "user"}
        self._gateway.dispatch_message(event)
        return event

    async def connected(self, timeout=20):
        await until(self._gateway.lines, timeout)

    async def disconnect(self, resumable=True):
        await self._gateway.disconnect(resumable)

    async def dm(self, user, text, thread=None):
        """Discord's DMs have no threads, so `thread` names the message replied to."""
        return await self.say(user, self.dm_channel(user), text, reply_to=thread)

    async def mention(self, user, channel, text, thread=None):
        said = await self.say(user, channel, f"<@{self.bot_id}> {text}", thread)
        said.text = text
        return said

    async def say(self, user, channel, text, thread=None, reply_to=None):
        where = thread or channel
        assert user in self.members or self.recipients(where), "Only members speak in the guild"
        message = self.store(where, user, text, reference=reply_to and {"message_id": reply_to})
        return Said(message["id"], *self.place(where), text, [self.emit(message)])

    async def redeliver(self, said):
        for event in said.events:
            self._gateway.dispatch_message(event)

    def _interact(self, kind, user, channel, data, post=None):
        asked = Interaction(self.snowflake(), user, channel, post, submits_modal=kind == SUBMIT)
        event = {
            "id": asked.id,
            "application_id": self.bot_id,
            "type": kind,
            "token": f"token-{asked.id}",
            "version": 1,
            "data": data,
            "channel_id": channel,
            "channel": self.channels[channel],
            "attachment_size_limit": 10 << 20,
        }
        if self.recipients(channel):
            event |= {"context": 1, "user": self.users[user]}
        else:
            member, permissions = self.members[user], EVERYONE
            for role in member["roles"]:
                permissions |= int(self.roles[role]["permissions"])
            member = member | {"permissions": str(permissions)}
            event |= {"context": 0, "guild_id": self.guild_id, "member": member}
        if post:
            event["message"] = dict(self.messages[post.id])
        self._api.interactions[event["token"]] = asked
        self._gateway.dispatch("INTERACTION_CREATE", event)
        return asked

    async def slash(self, user, channel, text):
        channel = channel or self.dm_channel(user)
        # A guild's own commands are not offered in DMs.
        scopes = [None] if self.recipients(channel) else [self.guild_id, None]

        def jay_is_registered():
            offered = (command for scope in scopes for command in self.commands.get(scope, ()))
            return next((command for command in offered if command["name"] == "jay"), None)

        await self.connected()  # Discord never queues an interaction.
        command = await until(jay_is_registered)
        data = {key: command[key] for key in ("id", "name", "type", "guild_id") if key in command}
        data["options"] = [{"name": "text", "type": 3, "value": text}] if text else []
        return Said(self._interact(COMMAND, user, channel, data).id, *self.place(channel), text)

    async def click(self, user, post, label, typed=None):
        await self.connected()
        channel = post.thread or post.channel
        data = {"component_type": BUTTON, "custom_id": post.offered[label]}
        clicked = self._interact(CLICK, user, channel, data, post)
        await until(lambda: clicked.answered)
        if clicked.modal and typed is not None:
            form = clicked.modal.raw
            components = [filled_in(component, typed) for component in form["components"]]
            data = {"custom_id": form["custom_id"], "components": components}
            submitted = self._interact(SUBMIT, user, channel, data, post)
            await until(lambda: submitted.answered)
