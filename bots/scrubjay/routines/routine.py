"""A routine and its changes of state. Each is safe to apply twice."""

from datetime import datetime, timedelta

from pydantic import AwareDatetime

from scrubjay.chat.events import Place
from scrubjay.chat.posts import Button
from scrubjay.routines.schedule import MINUTES_APART, Schedule
from scrubjay_memory.note import short_id
from scrubjay_memory.value import Value

FAILURES = 3
# Starts the id of every firing's event.
FIRING = "routine:"


class Routine(Value, frozen=True):
    id: str
    place: Place
    user: str
    text: str
    # Run as a turn, where a reminder is only posted.
    is_task: bool = False
    links: tuple[str, ...] = ()
    schedule: Schedule
    paused: bool = False
    failures: int = 0
    due: AwareDatetime | None = None
    # Ids of firings: the awaited one, the last that began, and the last whose outcome counted.
    # A timer with any other id is stale and does nothing.
    awaited: str = ""
    begun: str = ""
    counted: str = ""

    @property
    def owner(self) -> str:
        return self.place.account(self.user)

    @property
    def gist(self) -> str:
        line = " ".join(self.text.split())
        return line if len(line) <= 100 else f"{line[:99]}…"

    def button(self, label: str) -> Button:
        return Button(label=label, command=f"routines {label.lower()} {self.id}")

    def started(self, now: datetime, cause: str) -> "Routine":
        """A one-off whose time has passed is due at once."""
        return self._due_at(self.schedule.next_after(now) or now, cause)

    def stopped(self) -> "Routine":
        return self.but(paused=True, due=None, awaited="")

    def resumed(self, now: datetime, cause: str) -> "Routine":
        return self.but(paused=False, failures=0).started(now, cause) if self.paused else self

    def moved_to(self, zone: str, now: datetime, cause: str) -> "Routine":
        if zone == self.schedule.zone:
            return self
        moved = self._in(zone)
        # One that is already due must still have its run.
        return moved.started(now, cause) if self.due and self.due > now else moved

    def fired(self, firing: str, now: datetime, zone: str | None = None) -> "Routine":
        if firing != self.awaited or self.due is None:
            return self
        begun = self._in(zone or self.schedule.zone).but(begun=firing)
        # From now, so that all that were missed run once. Redis's clock may be ahead of ours.
        due = begun.schedule.next_after(max(now, self.due)) if self.schedule.cron else None
        return begun._due_at(due, firing)

    def ended(self, firing: str, now: datetime, *, failed: bool) -> "Routine | None":
        """None for a one-off that is done."""
        if firing != self.begun or firing == self.counted:
            return self
        counted = self.but(counted=firing, failures=self.failures + 1 if failed else 0)
        if counted.failures >= FAILURES:
            return counted.stopped()
        if self.schedule.cron or (failed and self.paused):
            return counted
        return counted._due_at(now + timedelta(minutes=MINUTES_APART), firing) if failed else None

    def _due_at(self, due: datetime | None, cause: str) -> "Routine":
        return self.but(due=due, awaited=FIRING + short_id(self.id, cause) if due else "")

    def _in(self, zone: str) -> "Routine":
        return self.but(schedule=self.schedule.but(zone=zone))
