"""Slack over HTTP: signed requests to the app, of which only events are retried."""

import asyncio
import hashlib
import hmac
import json
import time
import uuid
from contextlib import nullcontext
from urllib.parse import urlencode, urlsplit

import aiohttp

from .chat import ANSWER_WITHIN

SIGNING_SECRET = "stand-in-signing-secret"
RETRY_AFTER = (0, 1, 5)  # Seconds here; Slack waits as many minutes.


async def _post(url, body, secret=None, age=0, headers=None):
    assert urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1"), f"{url} is not loopback"
    if not isinstance(body, str | bytes):
        body = json.dumps(body)
    data = body.encode() if isinstance(body, str) else body
    stamp = str(int(time.time() - age))
    key = (SIGNING_SECRET if secret is None else secret).encode()
    digest = hmac.new(key, f"v0:{stamp}:".encode() + data, hashlib.sha256).hexdigest()
    kind = "json" if data.startswith((b"{", b"[")) else "x-www-form-urlencoded"
    headers = {
        "Content-Type": f"application/{kind}",
        "X-Slack-Request-Timestamp": stamp,
        "X-Slack-Signature": f"v0={digest}",
        **(headers or {}),
    }
    timeout = aiohttp.ClientTimeout(total=ANSWER_WITHIN)
    async with aiohttp.request(
        "POST", url, data=data, headers=headers, timeout=timeout, allow_redirects=False
    ) as response:
        return response.status, await response.text()


async def post_signed(url, body, secret=None, age=0):
    """Sign and post a JSON value, or text or bytes as they are, and return the status."""
    return (await _post(url, body, secret, age))[0]


def _encoded(kind, payload):
    if kind == "events_api":
        return json.dumps(payload)
    return urlencode(payload if kind == "slash_commands" else {"payload": json.dumps(payload)})


class SignedHttp:
    def __init__(self, unacked, acked):
        self.url = None
        self.unacked, self.acked = unacked, acked
        self._deliveries = set()
        self._in_order = asyncio.Lock()

    def send(self, kind, payload, on_ack=None):
        key = str(uuid.uuid4())
        self.unacked[key] = {"type": kind, "payload": payload, "retry_attempt": 0}
        self._deliveries.add(asyncio.create_task(self._deliver(key, on_ack)))
        return key

    async def _deliver(self, key, on_ack):
        record = self.unacked[key]
        is_event, body = record["type"] == "events_api", _encoded(record["type"], record["payload"])
        async with self._in_order if is_event else nullcontext():
            failure, answer = await self._attempt(body)
        for number, pause in enumerate(RETRY_AFTER if is_event else (), 1):
            if not failure:
                break
            await asyncio.sleep(pause)
            record["retry_attempt"] = number
            headers = {"X-Slack-Retry-Num": str(number), "X-Slack-Retry-Reason": failure}
            failure, answer = await self._attempt(body, headers)
        if not failure:
            self.acked[key] = self.unacked.pop(key)
            if on_ack:
                on_ack(json.loads(answer) if answer.startswith("{") else {"text": answer})

    async def _attempt(self, body, headers=None):
        """(Slack's name for the failure or None, the app's answer)"""
        try:
            status, answer = await _post(self.url, body, headers=headers)
        except TimeoutError:
            return "http_timeout", ""
        except aiohttp.ClientError:
            return "connection_failed", ""
        return None if 200 <= status < 300 else "http_error", answer

    async def close(self):
        """Stop delivering, and return what went wrong inside any delivery."""
        for task in self._deliveries:
            task.cancel()
        results = await asyncio.gather(*self._deliveries, return_exceptions=True)
        return [f"Delivery over HTTP: {r!r}" for r in results if isinstance(r, Exception)]
