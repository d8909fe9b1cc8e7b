"""Tokens, sign-in links and sessions. Only a hash of each is stored."""

import hashlib
import secrets
from enum import StrEnum

from pydantic import AwareDatetime, Field

from scrubjay.chat.events import now
from scrubjay.store.connection import Store
from scrubjay.visits.visitor import Visitor
from scrubjay_memory.database import text
from scrubjay_memory.value import Value


class Use(StrEnum):
    TOKEN = "token"  # for MCP over HTTP
    LINK = "link"  # good for one sign-in to the console
    SESSION = "session"


SECONDS = {Use.TOKEN: None, Use.LINK: 600, Use.SESSION: 12 * 3600}


class Pass(Value, frozen=True):
    use: Use
    # None for the operator.
    visitor: Visitor | None
    read_only: bool = False
    at: AwareDatetime = Field(default_factory=now)


async def issue(store: Store, new: Pass) -> str:
    secret = f"sjay_{secrets.token_hex(24)}"
    pipeline = store.redis.pipeline()
    pipeline.set(store.key("pass", digest(secret)), new.model_dump_json(), ex=SECONDS[new.use])
    if new.visitor:
        await held_by(store, new.visitor.account)  # which drops those that have run out
        pipeline.sadd(store.key("passes", new.visitor.account), digest(secret))
    await pipeline.execute()
    return secret


async def check(store: Store, secret: str, use: Use) -> Pass | None:
    """This uses a link up."""
    key = store.key("pass", digest(secret))
    stored = await store.redis.get(key)
    if not stored or (found := Pass.model_validate_json(stored)).use != use:
        return None
    return found if use != Use.LINK or await store.redis.delete(key) else None


async def held_by(store: Store, account: str) -> dict[str, Pass]:
    """By digest."""
    held, key = {}, store.key("passes", account)
    for one in map(text, await store.redis.smembers(key)):
        if stored := await store.redis.get(store.key("pass", one)):
            held[one] = Pass.model_validate_json(stored)
        else:
            await store.redis.srem(key, one)
    return held


async def revoke(store: Store, *digests: str) -> None:
    if digests:
        await store.redis.delete(*(store.key("pass", one) for one in digests))


async def sign_in_link(store: Store, visitor: Visitor | None) -> str:
    secret = await issue(store, Pass(use=Use.LINK, visitor=visitor))
    return f"{store.settings.console.address}/sign-in/{secret}"


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
