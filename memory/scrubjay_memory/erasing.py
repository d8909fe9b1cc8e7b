"""What cannot be undone: erasing a person, and deleting old history."""

import asyncio
import logging
from datetime import datetime

from redis import ResponseError
from redis.asyncio import Redis

from scrubjay_memory import terms
from scrubjay_memory.database import text
from scrubjay_memory.memory import Memory
from scrubjay_memory.review import State
from scrubjay_memory.scopes import user_scope

log = logging.getLogger(__name__)
_TABLES = (
    *("loaded", "archive", "texts", "changes", "log", "unjudged", "layout"),
    *("messages", "unread", "vectors", "dreamt", "dated", "lineage"),
)


async def erase(memory: Memory, person: str) -> list[str]:
    """Remove a person's notes, history and proposals. Returns the scopes that were theirs.

    Shared notes that they taught stay: those are the team's. Call `purge_disk` afterwards.
    """
    db = memory.database
    own = {user_scope(person), *await memory.scopes_of([person])}
    for scope in set(await db.members("spoke", person)) - own:
        messages = [message async for message in memory.history.everything(scope)]
        theirs = {f"{scope}/{message.id}" for message in messages if message.author == person}
        going = [
            message
            for message in messages
            if message.author == person
            or any(ref in theirs or ref.partition("/")[0] in own for ref in message.repeats)
        ]
        await memory.history.delete(scope, going)
    for proposal in await memory.review.everything():
        adopted = proposal.state == State.APPROVED and not proposal.asked
        if proposal.change.actor == person and not adopted:
            await memory.review.delete(proposal)
    for scope in own:
        await _erase_scope(memory, scope)
    await db.redis.delete(db.key("spoke", person))
    terms.forget_recent_text()
    return sorted(own)


async def delete_history(memory: Memory, before: datetime) -> int:
    deleted = 0
    for scope in await memory.database.members("scopes"):
        old = [message async for message in memory.history.everything(scope) if message.at < before]
        await memory.history.delete(scope, old)
        deleted += len(old)
    return deleted


async def purge_disk(redis: Redis) -> bool:
    """Rewrite the server's files, which hold deleted values until then. False if it will not."""
    try:
        if (await _when_not_saving(redis))["aof_enabled"]:
            await redis.bgrewriteaof()
            if (await _when_not_saving(redis))["aof_last_bgrewrite_status"] != "ok":
                return False
        if (await redis.config_get("save")).get("save"):
            await redis.bgsave()
            await _when_not_saving(redis)
    except ResponseError as refusal:
        if "in progress" in str(refusal):  # another erasure got there first, with older data
            return await purge_disk(redis)
        log.warning("Redis would not rewrite its files (%s). Run BGREWRITEAOF there.", refusal)
        return False
    return True


async def _when_not_saving(redis: Redis) -> dict[str, object]:
    busy = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
    while any(map((info := await redis.info("persistence")).get, busy)):
        await asyncio.sleep(0.02)
    return dict(info)


async def _erase_scope(memory: Memory, scope: str) -> None:
    db = memory.database
    keys = [db.key(table, scope) for table in _TABLES]
    for table in ("thread", "summary", "shown"):
        keys += [text(key) async for key in db.redis.scan_iter(db.key(table, f"{scope}/*"), 5000)]
    await db.run("erase", scope, *keys)
