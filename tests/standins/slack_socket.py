"""Socket Mode: envelopes go to any one connection, and again until they are acked."""

import asyncio
import itertools
import time
import uuid

from aiohttp import WSMsgType, web

from .chat import ANSWER_WITHIN
from .server import Line, require


class SocketMode:
    def __init__(self):
        self.lines = []
        self.unacked = {}  # By envelope id, in the order first sent.
        self.acked = {}
        self._sent_at = {}
        self._on_ack = {}
        self._turn = itertools.count()

    def send(self, kind, payload, on_ack=None):
        key = str(uuid.uuid4())
        self.unacked[key] = {
            "envelope_id": key,
            "type": kind,
            "payload": payload,
            "accepts_response_payload": kind != "events_api",
            "retry_attempt": 0,
            "retry_reason": "",
        }
        if on_ack:
            self._on_ack[key] = on_ack
        if self.lines:
            self._deliver(key, self.lines[next(self._turn) % len(self.lines)])
        return key

    def _deliver(self, key, line):
        envelope = self.unacked[key]
        if key in self._sent_at:
            envelope.update(retry_attempt=envelope["retry_attempt"] + 1, retry_reason="timeout")
        self._sent_at[key] = time.monotonic()
        line.send(dict(envelope))

    async def _retry(self, line):
        while True:
            await asyncio.sleep(0.2)
            overdue = time.monotonic() - ANSWER_WITHIN
            for key in [key for key, at in self._sent_at.items() if at < overdue]:
                self._deliver(key, line)

    def _ack(self, frame):
        key = frame["envelope_id"]
        if key in self.unacked:
            self.acked[key] = self.unacked.pop(key)
            del self._sent_at[key]
            if on_ack := self._on_ack.pop(key, None):
                on_ack(frame.get("payload") or {})

    async def serve(self, request):
        require(len(self.lines) < 10, "too_many_websockets")
        socket = web.WebSocketResponse(heartbeat=10, timeout=1, compress=False)
        await socket.prepare(request)
        line = Line(socket)
        self.lines.append(line)
        line.send({"type": "hello", "num_connections": len(self.lines)})
        for key in self.unacked:
            self._deliver(key, line)
        retrying = asyncio.create_task(self._retry(line))
        try:
            async for message in socket:
                if message.type is WSMsgType.TEXT:
                    self._ack(message.json())
        finally:
            retrying.cancel()
            if line in self.lines:
                self.lines.remove(line)
            await line.close()
        return socket

    async def disconnect(self):
        lines, self.lines = self.lines, []
        for line in lines:
            await line.close(1001)
