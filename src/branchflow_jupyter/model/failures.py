"""Whether a step's last failure still says something about its dataset."""

from .plan import checks_identity, has_impure_checks
from .reading import Readings


def still_stands(readings: Readings, name: str, *, refused_by_check: bool) -> bool:
    """It does until the dataset is up to date and has passed its checks.

    A source is always up to date, so there a check that turned new rows away counts too.
    """
    reading, step = readings[name], readings.definitions.transformations.get(name)
    if (arrivals := readings.arrivals.get(name)) and (arrivals.new or arrivals.held):
        return True
    if step and (reading.stale is not None or not step.pure):
        return True
    checks = checks_identity(readings, name)
    unproven = reading.result is not None and reading.result.checked != checks
    turned_away = step is None and refused_by_check
    return bool(checks) and (unproven or turned_away or has_impure_checks(readings.definitions, name))
