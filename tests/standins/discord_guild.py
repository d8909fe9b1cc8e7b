"""What a Discord guild holds: people, roles, channels and messages."""

import re
import time
from bisect import insort
from collections import defaultdict
from datetime import UTC, datetime

from .chat import Chat
from .discord_content import EPHEMERAL, HAS_THREAD
from .discord_gateway import GUILDS, Gateway

EPOCH_MS = 1_420_070_400_000
MANAGE_GUILD, VIEW, SEND, READ_HISTORY = 1 << 5, 1 << 10, 1 << 11, 1 << 16
USE_COMMANDS, START_THREADS, SEND_IN_THREADS = 1 << 31, 1 << 35, 1 << 38
ATTACH = 1 << 15
EVERYONE = VIEW | SEND | ATTACH | READ_HISTORY | USE_COMMANDS | START_THREADS | SEND_IN_THREADS
TEXT, FORUM = 0, 15
REPLY, THREAD_STARTER = 19, 21


class Guild(Chat):
    def __init__(self, validate=True):
        super().__init__(validate)
        self.message_content_allowed = True
        self.closed_dms = set()  # User ids.
        self.users, self.members, self.roles, self.channels, self.messages = {}, {}, {}, {}, {}
        self.commands = {}  # By guild id, or None for the global ones.
        self.thread_members = {}
        self.deleted = set()  # Message ids.
        self.timelines = defaultdict(list)  # Message ids by channel, oldest first.
        self._dms, self._last_id = {}, 0
        self._gateway = Gateway(self)
        self.guild_id = self.snowflake()
        # What the bot's list of servers shows. Only this guild is modelled beyond its name.
        self.joined = {self.guild_id: "Stand-in"}
        self.team_scope = f"team:discord:{self.guild_id}"
        self._add_role(self.guild_id, "@everyone", EVERYONE)
        self._admins = self.add_role("admins", MANAGE_GUILD)
        self.bot_id = self.add_user("scrubjay", bot=True)
        # An owner may do anything, so it is nobody whom a test adds.
        self.owner_id = self.add_user("owner")

    def user_scope(self, user):
        return f"user:discord:{user}"

    def channel_scope(self, channel):
        return f"channel:discord:{self.guild_id}:{channel}"

    def snowflake(self, age=0):
        self._last_id = max(self._last_id + 1, (time.time_ns() // 10**6 - EPOCH_MS) << 22)
        return self._free_id(self._last_id - (round(age * 1000) << 22))

    def _free_id(self, number):
        while any(str(number) in used for used in (self.messages, self.channels, self.deleted)):
            number += 1
        return str(number)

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

    def add_channel(self, name, members=None, private=False, roles=(), kind=TEXT):
        overwrites = []
        if private:
            if members is None:
                members = () if roles else self.members
            allowed = dict.fromkeys(roles, 0) | dict.fromkeys([self.bot_id, *members], 1)
            overwrites = [{"id": self.guild_id, "type": 0, "allow": "0", "deny": str(VIEW)}] + [
                {"id": key, "type": holder, "allow": str(VIEW), "deny": "0"}
                for key, holder in allowed.items()
            ]
        channel = {"id": self.snowflake(), "type": kind, "name": name, "parent_id": None}
        channel |= {"position": len(self.channels), "permission_overwrites": overwrites}
        return self._announce("CHANNEL_CREATE", channel)

    def add_forum(self, name, **access):
        return self.add_channel(name, kind=FORUM, **access)

    def add_thread(self, channel, private=False, members=(), name="thread", starter=None):
        if starter:
            return self.start_thread(starter.id, name, self.owner_id, members)
        return self.open_thread(self.snowflake(), channel, name, self.owner_id, members, private)

    def start_thread(self, key, name, owner, members=()):
        """A thread started from a message shares its id, and begins with a pointer to it."""
        starter = self.messages[key]
        self.open_thread(key, starter["channel_id"], name, owner, members)
        starter.update(flags=starter["flags"] | HAS_THREAD, thread=self.channels[key])
        # Dated with the starter, so that it stays ahead of replies that are given an age.
        pointer = self.store(key, owner, "", 0, {"message_id": key}, self._free_id(int(key)))
        pointer["type"] = THREAD_STARTER
        if self.echo or owner != self.bot_id:
            self.emit(pointer)
        return key

    def open_thread(self, key, channel, name, owner, members=(), private=False):
        thread = {
            "id": key,
            "type": 12 if private else 11,
            "name": name,
            "parent_id": channel,
            "owner_id": owner,
            "message_count": 0,
            "member_count": 1 + len(members),
            "thread_metadata": {
                "archived": False,
                "locked": False,
                "auto_archive_duration": 1440,
                "archive_timestamp": self.now(),
            },
        }
        self.thread_members[key] = dict.fromkeys([self.bot_id, *members], self.now())
        if self.channels[channel]["type"] == FORUM:
            self._note_latest(channel, key)
        return self._announce("THREAD_CREATE", thread, newly_created=True)

    def active_threads(self):
        threads = (self.channels[key] for key in self.thread_members)
        return [thread for thread in threads if not thread["thread_metadata"]["archived"]]

    def guild_channels(self):
        return [c for c in self.channels.values() if c["type"] in (TEXT, FORUM)]

    def _announce(self, event, channel, **news):
        channel.update(guild_id=self.guild_id, last_message_id=None)
        self.channels[channel["id"]] = channel
        self._gateway.dispatch(event, channel | news, GUILDS)
        return channel["id"]

    def dm_channel(self, user):
        if user not in self._dms:
            key = self._dms[user] = self.snowflake()
            self.channels[key] = {"id": key, "type": 1, "recipients": [self.users[user]]}
            self.channels[key]["last_message_id"] = None
        return self._dms[user]

    def recipients(self, channel):
        return self.channels[channel].get("recipients", ())

    def place(self, channel):
        """(channel, thread) as tests name them: a thread lies inside its parent channel."""
        parent = self.channels[channel].get("parent_id")
        return (parent, channel) if parent else (channel, None)

    def mentioned(self, text):
        keys = dict.fromkeys(re.findall(r"<@!?(\d+)>", text))
        return [self.users[key] for key in keys if key in self.users]

    def store(self, channel, user, text, flags=0, reference=None, key=None):
        key = key or self.snowflake()
        sent = datetime.fromtimestamp(((int(key) >> 22) + EPOCH_MS) / 1000, UTC)
        message = {
            "id": key,
            "type": 0,
            "channel_id": channel,
            "author": self.users[user],
            "content": text,
            "timestamp": sent.isoformat(),
            "edited_timestamp": None,
            "flags": flags,
            "mentions": self.mentioned(text),
            **{name: [] for name in ("mention_roles", "attachments", "embeds", "components")},
            **dict.fromkeys(("tts", "pinned", "mention_everyone"), False),
        }
        if reference and (target := self.messages.get(str(reference["message_id"]))):
            pointer = {"type": 0, "message_id": target["id"], "channel_id": target["channel_id"]}
            message |= {"type": REPLY, "message_reference": pointer}
            message["referenced_message"] = target | {"referenced_message": None}
        self.messages[key] = message
        if not flags & EPHEMERAL:
            insort(self.timelines[channel], key, key=int)
            self._note_latest(channel, key)
        if channel in self.thread_members:
            self.thread_members[channel].setdefault(user, message["timestamp"])
            self.channels[channel]["thread_metadata"]["archived"] = False
        return message

    def _note_latest(self, channel, key):
        """As on Discord, a deletion does not move `last_message_id` back."""
        channel = self.channels[channel]
        channel["last_message_id"] = max(channel["last_message_id"] or "0", key, key=int)

    def discard(self, key):
        message = self.messages.pop(key)
        self.deleted.add(key)
        if not message["flags"] & EPHEMERAL:
            self.timelines[message["channel_id"]].remove(key)
            self.requote(key)
        return message

    def requote(self, key):
        """Make the messages that quote this one show it as it now is."""
        target = self.messages.get(key)
        for message in self.messages.values():
            if (message.get("referenced_message") or {}).get("id") == key:
                message["referenced_message"] = target and target | {"referenced_message": None}

    def emit(self, message, kind="MESSAGE_CREATE"):
        channel = self.channels[message["channel_id"]]
        event = message | {"channel_type": channel["type"]}
        if "guild_id" in channel:
            event["guild_id"] = self.guild_id
            if member := self.members.get(message["author"]["id"]):
                event["member"] = {key: value for key, value in member.items() if key != "user"}
        self._gateway.dispatch_message(event, kind)
        return event

    def emit_deletion(self, message):
        event = {"id": message["id"], "channel_id": message["channel_id"]}
        if not self.recipients(message["channel_id"]):
            event["guild_id"] = self.guild_id
        self._gateway.dispatch_deletion(event)
