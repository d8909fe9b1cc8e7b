"""The on-off choices of people and managers. Each is off until someone sets it."""

from enum import StrEnum

from scrubjay_memory.database import Database


class Switch(StrEnum):
    MEMORY_OFF = "memory-off"  # of a bot scope
    LEARNING = "learning"  # of a channel
    TEAM_ALLOWED = "team-allowed"  # of a channel
    KEPT_OUT = "kept-out"  # of a channel
    MUTED = "muted"  # of a team and a person


_PERMISSIONS = (Switch.LEARNING, Switch.TEAM_ALLOWED)


class Switches:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._redis, self._key = database.redis, database.key("switches")

    async def turn(self, switch: Switch, subject: str, on: bool) -> None:
        if not on and switch in _PERMISSIONS:
            await self._redis.sadd(self._db.key("scopes"), subject)  # so that a restore can tell
        await (self._redis.sadd if on else self._redis.srem)(self._key, f"{switch} {subject}")

    async def read(self, *switches: tuple[Switch, str]) -> list[bool]:
        members = [f"{switch} {subject}" for switch, subject in switches]
        return [bool(on) for on in await self._redis.smismember(self._key, members)]

    async def is_on(self, switch: Switch, subject: str) -> bool:
        return (await self.read((switch, subject)))[0]

    async def be_as_strict_as(self, other: "Switches") -> None:
        """Take on its bans, and give up permissions that it lacks for a channel that it knows."""
        theirs, known = await other._db.members("switches"), await other._db.members("scopes")
        for member in {*theirs, *await self._db.members("switches")}:
            switch, _, subject = member.partition(" ")
            if switch not in _PERMISSIONS:
                await self.turn(Switch(switch), subject, True)
            elif member not in theirs and subject in known:
                await self.turn(Switch(switch), subject, False)
