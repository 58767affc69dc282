"""When a schedule is next due."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError

from .errors import Invalid, nearest

_SHORTHANDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


def _ticks(cron: str, timezone: str, after: datetime) -> CronSim:
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        match = nearest(timezone, available_timezones())
        hint = f"Did you mean {match!r}?" if match else "Name it like Europe/Paris or UTC."
        raise Invalid(f"There is no time zone {timezone!r}.", hint) from None
    try:
        return CronSim(_SHORTHANDS.get(cron, cron), after.astimezone(zone))
    except CronSimError as error:
        raise Invalid(
            f"{cron!r} is not a cron expression: {str(error).lower()}.",
            'Give minute, hour, day, month and weekday in quotes, as in "0 6 * * 1-5" for 06:00 on weekdays.',
        ) from None


def next_tick(cron: str, timezone: str, after: datetime) -> datetime:
    tick = next(_ticks(cron, timezone, after), None)
    if tick is None:
        raise Invalid(f"{cron!r} never comes round.", "Check its day and month.")
    return tick.astimezone(UTC)


def meaning_of(cron: str) -> str:
    return _ticks(cron, "UTC", datetime(2000, 1, 1, tzinfo=UTC)).explain()
