"""When routines are due."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubjay.routines.schedule import Schedule, parse
from scrubjay_memory.errors import Refused

NOW = datetime(2026, 3, 27, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
# Days on which clocks change: by an hour, by half an hour, at midnight, and by a whole day.
CHANGES = [
    ("Europe/Oslo", "2026-03-29"),
    ("Europe/Oslo", "2026-10-25"),
    ("America/New_York", "2026-03-08"),
    ("America/New_York", "2026-11-01"),
    ("Australia/Lord_Howe", "2026-04-05"),
    ("Australia/Lord_Howe", "2026-10-04"),
    ("America/Santiago", "2026-04-05"),
    ("America/Santiago", "2026-09-06"),
    ("Pacific/Apia", "2011-12-30"),
]


@given(
    st.sampled_from(CHANGES),
    st.sets(st.sampled_from([0, 15, 30, 45]), min_size=1),
    st.none() | st.sets(st.sampled_from([0, 1, 2, 3, 9, 23]), min_size=1),
)
def test_a_time_fires_once_when_the_clock_first_reaches_or_passes_it(change, minutes, hours):
    zone, day = change
    fields = [",".join(map(str, minutes)), ",".join(map(str, hours)) if hours else "*"]
    schedule = Schedule(zone=zone, cron=f"{' '.join(fields)} * * *")
    start = datetime.fromisoformat(f"{day}T00:00Z") - timedelta(days=1)
    moments = [start + 15 * MINUTE * step for step in range(4 * 72)]

    expected, reached = [], start.astimezone(ZoneInfo(zone)).replace(tzinfo=None)
    for moment in moments:
        passed = []
        while reached < moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None):
            passed.append(reached := reached + 15 * MINUTE)
        if any(time.minute in minutes and time.hour in (hours or range(24)) for time in passed):
            expected.append(moment)

    for moment in (moment for moment in moments if moment < expected[-1]):
        assert schedule.next_after(moment) == next(due for due in expected if due > moment)


@pytest.mark.parametrize(
    ("when", "due"),
    [
        ("0 9 * * 1-5", "2026-03-30T07:00Z"),
        ("0 9 L * *", "2026-03-31T07:00Z"),
        ("2026-03-28 09:00", "2026-03-28T08:00Z"),
        ("2026-03-29T02:30", "2026-03-29T01:00Z"),
        ("2026-10-25 02:30", "2026-10-25T00:30Z"),
        ("2026-03-28T09:00-05:00", "2026-03-28T14:00Z"),
        ("+2d 1h30m", "2026-03-29T13:30Z"),
    ],
)
def test_each_form_is_read_on_the_persons_clock_and_survives_storage(when, due):
    stored = parse(when, "Europe/Oslo", NOW).model_dump_json()
    assert Schedule.model_validate_json(stored).next_after(NOW) == datetime.fromisoformat(due)


@pytest.mark.parametrize(
    ("when", "reason"),
    [
        ("*/5 * * * *", "every 15 minutes"),
        ("0,50 * * * *", "every 15 minutes"),
        ("0 9 31 2 *", "Bad day-of-month"),
        ("* * * * * *", "five cron fields"),
        ("tomorrow", "five cron fields"),
        ("2026-04-01", "five cron fields"),
        ("2026-03-27 12:30", "past"),
        ("+0m", "past"),
        ("9999-12-31 23:59", "10 years"),
    ],
)
def test_a_schedule_that_cannot_be_kept_is_refused_with_the_reason(when, reason):
    with pytest.raises(Refused, match=reason):
        parse(when, "Europe/Oslo", NOW)
