"""Discord's gateway. Only a resumed session replays events; a new one starts from nothing."""

import uuid
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from .server import Line

TOKEN = "stand-in-token"
DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 9, 10, 11
GUILDS, MEMBERS, PRESENCES = 1 << 0, 1 << 1, 1 << 8
GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1 << 9, 1 << 12, 1 << 15


@dataclass
class Session:
    intents: int
    line: Line | None
    frames: list = field(default_factory=list)

    def dispatch(self, event, data):
        self.frames.append({"op": DISPATCH, "t": event, "s": len(self.frames) + 1, "d": data})
        if self.line:
            self.line.send(self.frames[-1])


def _without_content(message):
    lists = message.keys() & {"attachments", "embeds", "components", "message_snapshots"}
    return message | {"content": ""} | {key: [] for key in lists}


class Gateway:
    def __init__(self, discord):
        self.discord = discord
        self.sessions = {}

    def lines(self):
        return [session.line for session in self.sessions.values() if session.line]

    def dispatch(self, event, data, intent=0):
        for session in self.sessions.values():
            if session.intents & intent == intent:
                session.dispatch(event, data)

    def dispatch_message(self, message, event="MESSAGE_CREATE"):
        in_guild = "guild_id" in message
        involved = [user["id"] for user in (message["author"], *message["mentions"])]
        exempt = not in_guild or self.discord.bot_id in involved
        for session in self.sessions.values():
            if session.intents & (GUILD_MESSAGES if in_guild else DIRECT_MESSAGES):
                readable = exempt or session.intents & MESSAGE_CONTENT
                session.dispatch(event, message if readable else _without_content(message))

    def dispatch_deletion(self, data):
        intent = GUILD_MESSAGES if "guild_id" in data else DIRECT_MESSAGES
        self.dispatch("MESSAGE_DELETE", data, intent)

    async def serve(self, request):
        socket = web.WebSocketResponse(timeout=1, compress=False)
        await socket.prepare(request)
        line = Line(socket)
        line.send({"op": HELLO, "d": {"heartbeat_interval": 41250}})
        try:
            async for message in socket:
                if message.type is WSMsgType.TEXT and (code := self._hear(line, message.json())):
                    await line.close(code)
        finally:
            self._detach(line)
            await line.close()
        return socket

    def _hear(self, line, frame):
        """Act on a frame, and return a close code if it ends the connection."""
        op, data = frame["op"], frame.get("d")
        if op == HEARTBEAT:
            line.send({"op": HEARTBEAT_ACK})
        elif op in (IDENTIFY, RESUME) and data["token"].removeprefix("Bot ") != TOKEN:
            return 4004
        elif op == IDENTIFY:
            content = 0 if self.discord.message_content_allowed else MESSAGE_CONTENT
            if data["intents"] & (MEMBERS | PRESENCES | content):
                return 4014
            self._identify(line, data["intents"])
        elif op == RESUME:
            self._resume(line, data)
        return None

    def _identify(self, line, intents):
        discord, key = self.discord, uuid.uuid4().hex
        # Forget the sessions of dead clients, or each restart would slow every dispatch.
        self.sessions = {key: session for key, session in self.sessions.items() if session.line}
        session = self.sessions[key] = Session(intents, line)
        ready = {
            "v": 10,
            "user": discord.users[discord.bot_id],
            "guilds": [{"id": discord.guild_id, "unavailable": True}],
            "session_id": key,
            "resume_gateway_url": discord.env["SCRUBJAY_DISCORD__GATEWAY_URL"],
            "application": {"id": discord.bot_id, "flags": 0},
        }
        session.dispatch("READY", ready)
        if intents & GUILDS:
            contents = {
                "unavailable": False,
                "member_count": len(discord.members),
                "members": [discord.members[discord.bot_id]],
                "channels": discord.guild_channels(),
                "threads": discord.active_threads(),
            }
            session.dispatch("GUILD_CREATE", discord.guild() | contents)

    def _resume(self, line, data):
        if not (session := self.sessions.get(data["session_id"])):
            line.send({"op": INVALID_SESSION, "d": False})
            return
        session.line = line
        for frame in session.frames[data["seq"] or 0 :]:
            line.send(frame)
        session.dispatch("RESUMED", {})

    def _detach(self, line):
        for session in self.sessions.values():
            if session.line is line:
                session.line = None

    async def disconnect(self, resumable=True):
        lines = self.lines()
        for line in lines:
            self._detach(line)
        if not resumable:
            self.sessions.clear()
        for line in lines:
            await line.close(4000)
