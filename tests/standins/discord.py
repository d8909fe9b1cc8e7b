"""What people can do in a Discord guild, and how the bot hears of it."""

from aiohttp import web

from .chat import Post, Said
from .discord_api import Interaction, RestApi, reply
from .discord_content import BUTTON, EPHEMERAL, HAS_SNAPSHOT, filled_in, snapshot
from .discord_files import Files
from .discord_gateway import TOKEN
from .discord_guild import EVERYONE, FORUM, Guild
from .waiting import until

COMMAND, CLICK, AUTOCOMPLETE, SUBMIT = 2, 3, 4, 5
SLASH, MESSAGE_MENU = 1, 3


class Discord(Guild):
    name = "discord"

    def __init__(self, validate=True):
        super().__init__(validate)
        self._api, self._files = RestApi(self), Files(self)

    @property
    def env(self):
        return {
            "DISCORD_TOKEN": TOKEN,
            "SCRUBJAY_DISCORD__GUILDS": str(self.guild_id),
            "SCRUBJAY_DISCORD__API_URL": f"{self.url}/api/v10",
            "SCRUBJAY_DISCORD__GATEWAY_URL": self.url.replace("http", "ws") + "/gateway",
        }

    def routes(self):
        return [
            web.get("/gateway", self._gateway.serve),
            web.get("/attachments/{channel}/{id}/{name}", self._files.serve),
            *self._api.routes(),
        ]

    def refuse(self, request, refusal):
        body = {"code": refusal.code, "message": refusal.detail}
        if refusal.status != 429:
            return reply(body, refusal.status)
        # Without Via, discord.py takes a 429 for a Cloudflare ban.
        headers = {"Retry-After": str(self.retry_after), "Via": "1.1 google"}
        return reply(body | {"retry_after": self.retry_after, "global": False}, 429, headers)

    async def connected(self, timeout=20):
        await until(self._gateway.lines, timeout)

    async def disconnect(self, resumable=True):
        await self._gateway.disconnect(resumable)

    async def dm(self, user, text, thread=None, **extras):
        """Discord's DMs have no threads, so `thread` names the message replied to."""
        return await self.say(user, self.dm_channel(user), text, **{"reply_to": thread} | extras)

    async def say(
        self, user, channel, text, thread=None, reply_to=None, *, missed=False, age=0, **extras
    ):
        """`reply_to` is a Post, a Said or an id. `extras` are those of `_attach`."""
        where = thread or channel
        assert user in self.members or self.recipients(where), "Only members speak in the guild"
        assert self.channels[where]["type"] != FORUM, "A forum holds only posts"
        reference = reply_to and {"message_id": getattr(reply_to, "id", reply_to)}
        message = self.store(where, user, text, reference=reference, key=self.snowflake(age))
        answered = message.get("referenced_message")
        if answered and answered["author"] not in message["mentions"]:  # A reply pings by default.
            message["mentions"].append(answered["author"])
        self._attach(message, **extras)
        return Said(message["id"], *self.place(where), text, [] if missed else [self.emit(message)])

    def _attach(self, message, files=(), forwarded=None, rich=None, check_file_info=False):
        """`check_file_info` is accepted and unused: Discord always describes an attachment."""
        message["attachments"] = [self._files.add(message, *file) for file in files]
        if rich:
            message["embeds"] = [{"type": "rich", "description": rich}]
        if forwarded:
            assert "message_reference" not in message, "A forward cannot be a reply too"
            source = {"message_id": self.snowflake(), "channel_id": self.snowflake()}
            message["message_reference"] = {"type": 1, **source}
            message["message_snapshots"] = [snapshot(forwarded, message["timestamp"])]
            message["flags"] |= HAS_SNAPSHOT

    async def forum_post(self, user, forum, title, text, mention=True, **extras):
        """A post is a thread whose first message shares its id."""
        key = self.open_thread(self.snowflake(), forum, title, user, [user])
        prefix = f"<@{self.bot_id}> " if mention else ""
        message = self.store(key, user, prefix + text, key=key)
        self._attach(message, **extras)
        return Said(key, forum, key, text, [self.emit(message)], prefix)

    async def edit(self, said, text, missed=False):
        message, said.text = self.messages[said.id], text
        content = said.prefix + text
        message.update(content=content, mentions=self.mentioned(content))
        message["edited_timestamp"] = self.now()
        self.requote(said.id)
        if not missed:
            self.emit(message, "MESSAGE_UPDATE")

    async def delete(self, said, missed=False):
        if isinstance(said, Post):
            said.deleted = True
        message = self.discard(said.id)
        if not (missed or message["flags"] & EPHEMERAL):
            self.emit_deletion(message)

    async def redeliver(self, said):
        for event in said.events:
            self._gateway.dispatch_message(event)

    def _interact(self, kind, user, channel, data, post=None):
        asked = Interaction(self.snowflake(), user, channel, post)
        asked.submits_modal, asked.completes = kind == SUBMIT, kind == AUTOCOMPLETE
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

    async def _command(self, channel, name, kind):
        """The command, once it is registered, and the data that names it in an interaction."""
        # A guild's own commands are not offered in DMs.
        scopes = [None] if self.recipients(channel) else [self.guild_id, None]

        def is_registered():
            offered = (command for scope in scopes for command in self.commands.get(scope, ()))
            return next((c for c in offered if (c["name"], c["type"]) == (name, kind)), None)

        await self.connected()  # Discord never queues an interaction.
        command = await until(is_registered)
        return command, {k: command[k] for k in ("id", "name", "type", "guild_id") if k in command}

    async def slash(self, user, channel, text):
        channel = channel or self.dm_channel(user)
        _, data = await self._command(channel, "jay", SLASH)
        data["options"] = [{"name": "text", "type": 3, "value": text}] if text else []
        return Said(self._interact(COMMAND, user, channel, data).id, *self.place(channel), text)

    async def autocomplete(self, user, typed, channel=None):
        channel = channel or self.dm_channel(user)
        command, data = await self._command(channel, "jay", SLASH)
        options = {option["name"]: option for option in command.get("options") or ()}
        assert options["text"].get("autocomplete"), "/jay is registered without autocomplete"
        data["options"] = [{"name": "text", "type": 3, "value": typed, "focused": True}]
        asked = self._interact(AUTOCOMPLETE, user, channel, data)
        await until(lambda: asked.answered)
        return [choice["value"] for choice in asked.choices]

    async def shortcut(self, user, said, name="Teach Scrubjay", typed=None):
        channel = said.thread or said.channel
        _, data = await self._command(channel, name, MESSAGE_MENU)
        resolved = {"messages": {said.id: dict(self.messages[said.id])}}
        data |= {"target_id": said.id, "resolved": resolved}
        asked = self._interact(COMMAND, user, channel, data)
        await self._fill_in(asked, typed)
        return Said(asked.id, *self.place(channel), name)

    async def click(self, user, post, label, typed=None):
        await self.connected()
        channel = post.thread or post.channel
        data = {"component_type": BUTTON, "custom_id": post.offered[label]}
        await self._fill_in(self._interact(CLICK, user, channel, data, post), typed)

    async def _fill_in(self, asked, typed):
        """Wait for the answer, and submit it if it is a modal and there is anything to type."""
        await until(lambda: asked.answered)
        if asked.modal and typed is not None:
            form = asked.modal.raw
            components = [filled_in(component, typed) for component in form["components"]]
            data = {"custom_id": form["custom_id"], "components": components}
            submitted = self._interact(SUBMIT, asked.user, asked.channel, data, asked.clicked)
            await until(lambda: submitted.answered)
