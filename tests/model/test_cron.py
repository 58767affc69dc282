import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from branchflow_jupyter import Invalid
from branchflow_jupyter.model.cron import check_new, meaning_of, next_tick

ZONES = [
    "America/New_York",
    "Europe/Dublin",
    "Australia/Lord_Howe",
    "America/Havana",
    "America/Santiago",
    "Pacific/Chatham",
    "Antarctica/Troll",
]
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def changes_of_clocks(zone):
    hours = (datetime(2027, 1, 1, tzinfo=UTC) + n * HOUR for n in range(365 * 24))
    found = [
        b for a, b in pairwise(hours) if len({t.astimezone(ZoneInfo(zone)).utcoffset() for t in (a, b)}) > 1
    ]
    assert len(found) == 2
    return found


def test_a_time_that_has_passed_once_in_a_repeated_hour_is_next_due_tomorrow():
    asked = datetime(2027, 11, 7, 6, 10, tzinfo=UTC)

    assert next_tick("30 1 * * *", "America/New_York", asked) == datetime(2027, 11, 8, 6, 30, tzinfo=UTC)


@pytest.mark.parametrize("zone", ZONES)
def test_the_next_tick_is_always_later_than_the_moment_asked(zone):
    draw = random.Random(zone)
    for change in changes_of_clocks(zone) * 500:
        minute = draw.choice(["*", "*/7", "0", "30", "15,45", "0-59"])
        hour = draw.choice(["*", "*/2", "0", "1", "2", "3", "23", "0-3"])
        cron = f"{draw.choice(['', '', '20 '])}{minute} {hour} * * *"
        asked = change + timedelta(seconds=draw.uniform(-3, 3) * 3600)

        assert asked < next_tick(cron, zone, asked) < asked + 2 * DAY, (cron, asked)


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(
    "cron", ["0 0 * * *", "30 0 * * *", "45 1 * * *", "30 2 * * *", "50 2 * * *", "30 23 * * *"]
)
def test_a_daily_job_runs_once_on_the_day_that_clocks_change(zone, cron):
    for change in changes_of_clocks(zone):
        moments = (change + n * timedelta(minutes=10) for n in range(-300, 300))
        ticks = sorted({next_tick(cron, zone, moment) for moment in moments})

        assert all(DAY - 2 * HOUR <= later - tick <= DAY + 2 * HOUR for tick, later in pairwise(ticks))


@pytest.mark.parametrize("zone", ZONES)
def test_a_frequent_job_keeps_its_pace_while_clocks_change(zone):
    quarter = timedelta(minutes=15)
    for change in changes_of_clocks(zone):
        for moment in (change + n * quarter for n in range(-16, 16)):
            assert next_tick("*/15 * * * *", zone, moment) == moment + quarter


@pytest.mark.parametrize(
    ("cron", "due"), [("@yearly", (2028, 1, 1)), ("@annually", (2028, 1, 1)), ("@midnight", (2027, 3, 5))]
)
def test_shorthands_are_accepted(cron, due):
    check_new(cron)

    assert next_tick(cron, "UTC", datetime(2027, 3, 4, tzinfo=UTC)) == datetime(*due, tzinfo=UTC)
    assert "00:00" in meaning_of(cron)


def test_six_fields_are_refused_when_set(shop):
    with pytest.raises(Invalid, match="has six fields"):
        shop.main.set_schedule("0 6 * * * *", "UTC")

    assert shop.main.schedule() is None


def test_six_fields_that_are_stored_go_on_ticking():
    asked = datetime(2027, 3, 4, tzinfo=UTC)

    assert next_tick("30 0 6 * * *", "UTC", asked) == asked + timedelta(hours=6, seconds=30)
    assert "06:00:30" in meaning_of("30 0 6 * * *")
