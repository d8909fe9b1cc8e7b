"""A scripted language model behind OpenAI's and Anthropic's APIs."""

import asyncio
import inspect
import json
import time
from collections import deque
from functools import partial

from aiohttp import web

from .answers import Cut, Fail, play
from .model_replies import REPLIES
from .model_requests import read
from .server import Server, hang_up, require

KEY = "stand-in-key"
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def _error(status, message, retry_after=None):
    # One body suits both providers' SDKs.
    body = {"type": "error", "error": {"type": ERRORS.get(status, "api_error"), "message": message}}
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return web.json_response(body, status=status, headers=headers)


class Model(Server):
    stops_on_hang_up = True

    def __init__(self, validate=True):
        super().__init__(validate)
        self.requests = []
        self.script = lambda request: "OK"
        self._queued = deque()

    @property
    def env(self):
        return {"SCRUBJAY_MODEL": "stand-in", "SCRUBJAY_MODEL_BASE_URL": f"{self.url}/v1"}

    @property
    def anthropic_env(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": f"{self.url}/anthropic"}

    @property
    def openai_env(self):
        return {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{self.url}/openai/v1"}

    def then(self, *answers):
        self._queued.extend(answers)

    def routes(self):
        apis = {
            "/v1/chat/completions": "chat",
            "/v1/responses": "responses",
            "/openai/v1/chat/completions": "chat",
            "/openai/v1/responses": "responses",
            "/anthropic/v1/messages": "anthropic",
        }
        return [web.post(path, partial(self._serve, api)) for path, api in apis.items()]

    def refuse(self, request, refusal):
        return _error(refusal.status, refusal.detail)

    async def _serve(self, api, http):
        key = http.headers.get("Authorization", "").removeprefix("Bearer ")
        if api == "anthropic":
            key = http.headers.get("x-api-key", key)
        known = key == KEY or http.path.startswith("/v1/")  # A local server takes any key.
        require(known, "authentication_error", "invalid API key", status=401, expected=True)
        request = read(api, await http.json(), self.validate)
        request.key = key
        self.requests.append(request)
        try:
            answer = self._queued.popleft() if self._queued else self.script(request)
            if inspect.isawaitable(answer):
                answer = await answer
            respond = _stream if request.stream else _send_whole
            return await respond(http, REPLIES[api](request), play(answer, request.stream))
        except (asyncio.CancelledError, ConnectionError):
            request.cancelled_at = time.perf_counter()
            raise


async def _send_whole(http, reply, pieces):
    async for piece in pieces:
        if isinstance(piece, Fail):
            return _error(piece.status, piece.message, piece.retry_after)
        if isinstance(piece, Cut):
            reply.add(piece.text)
            response = web.StreamResponse(headers={"Content-Type": "application/json"})
            await response.prepare(http)
            await response.write(json.dumps(reply.whole()).encode()[:-20])
            hang_up(http)
            return response
        reply.add(piece)
    return web.json_response(reply.whole())


async def _stream(http, reply, pieces):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    opening = reply.start()

    async def write(events):
        if not response.prepared:  # Put off until now, so that a late Fail can set the status.
            await response.prepare(http)
            events = [*opening, *events]
        await response.write("".join(map(reply.frame, events)).encode())

    async for piece in pieces:
        if isinstance(piece, Fail) and not response.prepared:
            return _error(piece.status, piece.message, piece.retry_after)
        if isinstance(piece, Fail | Cut):
            await write(reply.add(piece.text if isinstance(piece, Cut) else ""))
            hang_up(http)
            return response
        await write(reply.add(piece))
    await write(reply.finish())
    return response
