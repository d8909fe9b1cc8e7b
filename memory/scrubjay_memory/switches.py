"""The on-off choices of people and managers. Each is off until someone sets it."""

from enum import StrEnum

from scrubjay_memory.database import Database


class Switch(StrEnum):
    MEMORY_OFF = "memory-off"  # of a bot scope
    LEARNING = "learning"  # of a channel
    TEAM_ALLOWED = "team-allowed"  # of a channel
    KEPT_OUT = "kept-out"  # of a channel
    MUTED = "muted"  # of a team and a person


class Switches:
    def __init__(self, database: Database) -> None:
        self._redis, self._key = database.redis, database.key("switches")

    async def turn(self, switch: Switch, subject: str, on: bool) -> None:
        await (self._redis.sadd if on else self._redis.srem)(self._key, f"{switch} {subject}")

    async def read(self, *switches: tuple[Switch, str]) -> list[bool]:
        members = [f"{switch} {subject}" for switch, subject in switches]
        return [bool(on) for on in await self._redis.smismember(self._key, members)]

    async def is_on(self, switch: Switch, subject: str) -> bool:
        return (await self.read((switch, subject)))[0]
