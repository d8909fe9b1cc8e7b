"""Discord's file host, whose URLs are signed, expire and need no token."""

import time
import uuid
from urllib.parse import quote, urlencode

from aiohttp import web

from .server import require

LIFETIME = 24 * 3600


class Files:
    def __init__(self, discord):
        self.discord = discord
        self._files = {}  # By id: (message id, signature, type, bytes).

    def add(self, message, name, mimetype, data):
        key, now = self.discord.snowflake(), int(time.time())
        signature = {"ex": f"{now + LIFETIME:x}", "is": f"{now:x}", "hm": uuid.uuid4().hex}
        self._files[key] = message["id"], signature, mimetype, data
        path = f"attachments/{message['channel_id']}/{key}/{quote(name, safe='')}"
        url = f"{self.discord.url}/{path}?{urlencode(signature)}"
        described = {"id": key, "filename": name, "content_type": mimetype, "size": len(data)}
        return described | {"url": url, "proxy_url": url}

    async def serve(self, request):
        self.discord.calls.append(("GET /attachments", time.perf_counter()))
        require("Authorization" not in request.headers, 0, "The file host was sent a token")
        require(request.match_info["id"] in self._files, 0, "Unknown attachment", status=404)
        message, signature, mimetype, data = self._files[request.match_info["id"]]
        signed = all(request.query.get(name) == value for name, value in signature.items())
        require(signed, 0, "The URL has lost its signature", status=404)
        there = message in self.discord.messages and time.time() < int(signature["ex"], 16)
        require(there, 0, "This content is no longer available.", status=404, expected=True)
        return web.Response(body=data, headers={"Content-Type": mimetype})
