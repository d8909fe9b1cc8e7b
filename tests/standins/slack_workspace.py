"""What a Slack workspace holds: people, conversations and messages."""

import itertools
import time
from bisect import insort
from collections import defaultdict

from .chat import Chat

KINDS = ("channels", "groups", "im", "mpim")
SCOPES = {"chat:write", "app_mentions:read", "users:read", "im:write", "usergroups:read"}
SCOPES |= {"commands", "files:read", "files:write", "reactions:write"}
SCOPES |= {f"{kind}:{right}" for kind in KINDS for right in ("history", "read")}
TOMBSTONE = {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}


class Workspace(Chat):
    """A subclass gives `send(kind, payload)`, which carries a payload to the app."""

    team_scope = "team:slack:T1"

    def __init__(self, validate=True):
        super().__init__(validate)
        self.scopes = set(SCOPES)
        self.users, self.groups, self.channels, self.kinds = {}, {}, {}, {}
        self.messages = {}  # By (channel, ts).
        self.deleted = set()  # Of (channel, ts).
        self.timelines = defaultdict(list)  # By (channel, thread or None), oldest first.
        self._members, self._dms = {}, {}
        self._ids, self._clock = itertools.count(1), 0
        self.bot_id = self.add_user("scrubjay", bot=True)

    def user_scope(self, user):
        return f"user:slack:T1:{user}"

    def channel_scope(self, channel):
        return f"channel:slack:T1:{channel}"

    def new_id(self, prefix):
        return f"{prefix}{next(self._ids):08}"

    def stamp(self, age=0):
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        seconds, fraction = divmod(self._clock - round(age * 10**6), 10**6)
        return f"{seconds}.{fraction:06}"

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
        self.kinds[channel] = kind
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
        insort(self.timelines[channel, thread], message, key=lambda stored: float(stored["ts"]))
        self._count_replies(channel, thread)
        return message

    def discard(self, channel, ts):
        """Delete a message. One that has replies leaves a tombstone, which keeps its thread."""
        message = self.messages[channel, ts]
        before = dict(message)
        self.deleted.add((channel, ts))
        if message.get("reply_count"):
            message.clear()
            message.update(TOMBSTONE, type="message", ts=ts, hidden=True)
            self._count_replies(channel, ts)
        else:
            thread = self.messages.pop((channel, ts)).get("thread_ts")
            self.timelines[channel, thread].remove(message)
            self._count_replies(channel, thread)
        return before

    def _count_replies(self, channel, thread):
        parent = self.messages.get((channel, thread))
        if not parent or parent.get("thread_ts", thread) != thread:
            return
        if replies := self.timelines[channel, thread]:
            parent.update(thread_ts=thread, reply_count=len(replies))
            parent["latest_reply"] = replies[-1]["ts"]
        else:
            for key in ("thread_ts", "reply_count", "latest_reply"):
                parent.pop(key, None)

    def envelop(self, event):
        return {
            "type": "event_callback",
            "team_id": "T1",
            "api_app_id": "A1",
            "event": event,
            "event_id": self.new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [{"team_id": "T1", "user_id": self.bot_id, "is_bot": True}],
            "is_ext_shared_channel": self.channels[event["channel"]]["is_ext_shared"],
        }

    def emit(self, channel, message):
        event = message | {"channel": channel, "event_ts": message["ts"]}
        if event["type"] == "message":
            event["channel_type"] = self.kinds[channel]
        payload = self.envelop(event)
        self.send("events_api", payload)
        return payload

    def emit_change(self, channel, before, after=None):
        """Tell of an edit or, without `after`, a deletion."""
        event = {"type": "message", "hidden": True, "ts": self.stamp(), "previous_message": before}
        if after:
            event |= {"subtype": "message_changed", "message": dict(after)}
        else:
            event |= {"subtype": "message_deleted", "deleted_ts": before["ts"]}
        return self.emit(channel, event)
