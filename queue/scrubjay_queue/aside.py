"""Turns that are out of their conversation: set aside after failing, or parked."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from scrubjay_queue.entry import ENTRIES, Entry
from scrubjay_queue.scripts import Scripts

Shelf = Literal["aside", "parked"]


class SetAside(BaseModel):
    id: str
    conversation: str
    reason: str
    at: datetime


async def list_set_aside(scripts: Scripts, shelf: Shelf = "aside") -> list[SetAside]:
    records = await scripts.redis.hvals(f"{scripts.prefix}{shelf}")
    return sorted(map(SetAside.model_validate_json, records), key=lambda turn: turn.at)


async def entries_of(scripts: Scripts, turn_id: str) -> list[Entry]:
    fields: Any = await scripts.redis.hgetall(f"{scripts.prefix}turn:{turn_id}")
    added = [saved[1:] for name, saved in fields.items() if name[:5] + saved[:1] == b"step:i"]
    return [
        e for text in (fields.get(b"entries", "[]"), *added) for e in ENTRIES.validate_json(text)
    ]


async def retry(scripts: Scripts, turn_id: str) -> bool:
    """Run the turn again, from its last saved step."""
    return bool(await scripts.run("retry", turn_id))


async def discard(scripts: Scripts, turn_id: str, shelf: Shelf = "aside") -> bool:
    if not await scripts.redis.hdel(f"{scripts.prefix}{shelf}", turn_id):
        return False
    await scripts.redis.delete(f"{scripts.prefix}turn:{turn_id}")
    return True
