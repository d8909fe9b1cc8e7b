"""When a routine is due. The clock is passed in."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AwareDatetime, NaiveDatetime

from scrubjay_memory.errors import Refused
from scrubjay_memory.value import Value

MINUTES_APART, YEARS_AHEAD = 15, 10
_DELAY = re.compile(r"\+\s*(?:(\d{1,4})d\s*)?(?:(\d{1,5})h\s*)?(?:(\d{1,6})m)?")
_FORMS = "Give five cron fields, a local time as YYYY-MM-DD HH:MM, or a delay such as +1h30m."


class Schedule(Value, frozen=True):
    zone: str
    cron: str = ""
    # For a one-off. A naive time is read on the person's clock, and moves with their zone.
    at: AwareDatetime | NaiveDatetime | None = None

    @property
    def needs_zone(self) -> bool:
        return self.at is None or self.at.tzinfo is None

    def next_after(self, moment: datetime) -> datetime | None:
        zone = ZoneInfo(self.zone)
        # Cron runs on a naive clock: given a zone, it fires `30 * * * *` twice in a doubled hour.
        start = moment.astimezone(zone).replace(tzinfo=None)
        times = [self.at] if self.at else CronSim(self.cron, start)
        return next((due for time in times if (due := _instant(time, zone)) > moment), None)

    def describe(self, due: datetime | None) -> str:
        repeats = CronSim(self.cron, datetime.min).explain() if self.cron else "Once"  # noqa: DTZ901
        if due is None:
            return repeats
        local = f"{due.astimezone(ZoneInfo(self.zone)):%a %Y-%m-%d %H:%M} ({self.zone})"
        return f"{repeats}, next on {local}" if self.cron else f"Once, on {local}"


def parse(when: str, zone: str, now: datetime) -> Schedule:
    """Refuses a schedule that is never due, or due too often."""
    schedule = _read(when.strip(), zone, now)
    if schedule.at and abs(schedule.at.year - now.year) > YEARS_AHEAD:
        raise Refused(f"That is more than {YEARS_AHEAD} years from now.")
    if schedule.next_after(now) is None:
        local = now.astimezone(ZoneInfo(zone))
        raise Refused(f"That time is past, or never comes. It is now {local:%Y-%m-%d %H:%M}.")
    return schedule


def _read(when: str, zone: str, now: datetime) -> Schedule:
    if delay := _DELAY.fullmatch(when):
        days, hours, minutes = map(int, delay.groups("0"))
        return Schedule(zone=zone, at=now + timedelta(days, hours=hours, minutes=minutes))
    if len(when.split()) == 5:
        _check_cron(when, now)
        return Schedule(zone=zone, cron=when)
    if ":" in when:  # a bare date would mean midnight, which nobody asked for
        with suppress(ValueError):
            return Schedule(zone=zone, at=datetime.fromisoformat(when))
    raise Refused(_FORMS)


def _check_cron(expression: str, now: datetime) -> None:
    try:
        cron = CronSim(expression, now)
    except CronSimError as error:
        raise Refused(f"{error}. {_FORMS}") from None
    times = sorted(60 * hour + minute for hour in cron.hours for minute in cron.minutes)
    if any(b - a < MINUTES_APART for a, b in pairwise([*times, times[0] + 24 * 60])):
        raise Refused(f"A routine can run at most every {MINUTES_APART} minutes.")


def _instant(time: datetime, zone: ZoneInfo) -> datetime:
    """A time that occurs twice is the first; one that is skipped is the moment of the jump."""
    if time.tzinfo:
        return time.astimezone(UTC)
    while True:
        instant = time.replace(tzinfo=zone, fold=0).astimezone(UTC)
        if instant.astimezone(zone).replace(tzinfo=None) == time:
            return instant
        time += timedelta(minutes=1)
