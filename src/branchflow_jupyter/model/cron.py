"""When a schedule is next due."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError

from .errors import Invalid, nearest

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIVE_FIELDS = (
    'Give minute, hour, day, month and weekday in quotes, as in "0 6 * * 1-5" for 06:00 on weekdays.'
)
_YEARS_AHEAD = 50


def check_new(cron: str) -> None:
    """Only for a schedule being set: one that is stored with a field for seconds goes on ticking."""
    if len(cron.split()) == 6:
        raise Invalid(
            f"{cron!r} has six fields, and a schedule takes five: it has no seconds or years.", _FIVE_FIELDS
        )


def next_tick(cron: str, timezone: str, after: datetime) -> datetime:
    """The first tick later than `after`.

    As in Debian's cron, a job at a set time runs once on a day whose clocks skip or repeat that time, and a job
    with `*` for its minute or hour runs whenever the clock shows a match.
    """
    zone, fields = _zone(timezone), _SHORTHANDS.get(cron, cron).split()
    at_set_time = len(fields) == 5 and not any(field.startswith("*") for field in fields[:2])
    # Clocks that are about to go back will show earlier times again.
    offset = min((after + timedelta(days)).astimezone(zone).utcoffset() or timedelta() for days in (0, 1))
    ticks: list[datetime] = []
    for time in _times(cron, (after.astimezone(UTC) + offset).replace(tzinfo=None)):
        moments = [_first_moment(time, zone)] if at_set_time else _moments(time, zone)
        ticks += (moment for moment in moments if moment > after)
        if moments and moments[0] > after:
            return min(ticks)
        if time.year > after.year + _YEARS_AHEAD:
            break
    raise Invalid(f"{cron!r} never comes round.", "Check its day and month.")


def meaning_of(cron: str) -> str:
    return _times(cron, datetime(2000, 1, 1)).explain()


def _zone(timezone: str) -> ZoneInfo:
    try:
        return ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        match = nearest(timezone, available_timezones())
        hint = f"Did you mean {match!r}?" if match else "Name it like Europe/Paris or UTC."
        raise Invalid(f"There is no time zone {timezone!r}.", hint) from None


def _times(cron: str, after: datetime) -> CronSim:
    """Times with no zone. Given one, CronSim goes back in time or never returns at some changes of clocks."""
    try:
        return CronSim(_SHORTHANDS.get(cron, cron), after)
    except CronSimError as error:
        raise Invalid(f"{cron!r} is not a cron expression: {str(error).lower()}.", _FIVE_FIELDS) from None


def _moments(time: datetime, zone: ZoneInfo) -> list[datetime]:
    """When the zone's clocks show `time`: never, once or twice."""
    moments = {time.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)}
    return sorted(moment for moment in moments if moment.astimezone(zone).replace(tzinfo=None) == time)


def _first_moment(time: datetime, zone: ZoneInfo) -> datetime:
    """When the zone's clocks first show `time`, or jump over it."""
    while not (moments := _moments(time, zone)):
        time += timedelta(minutes=1)
    return moments[0]
