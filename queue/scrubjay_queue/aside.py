"""Turns that kept failing, kept for the operator."""

from datetime import datetime

from pydantic import BaseModel

from scrubjay_queue.scripts import Scripts


class SetAside(BaseModel):
    id: str
    conversation: str
    reason: str
    at: datetime


async def list_set_aside(scripts: Scripts) -> list[SetAside]:
    records = await scripts.redis.hvals(f"{scripts.prefix}aside")
    return sorted(map(SetAside.model_validate_json, records), key=lambda turn: turn.at)


async def retry(scripts: Scripts, turn_id: str) -> bool:
    """Run the turn again, from its last saved step."""
    return bool(await scripts.run("retry", turn_id))


async def discard(scripts: Scripts, turn_id: str) -> bool:
    if not await scripts.redis.hdel(f"{scripts.prefix}aside", turn_id):
        return False
    await scripts.redis.delete(f"{scripts.prefix}turn:{turn_id}")
    return True
