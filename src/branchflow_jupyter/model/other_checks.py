"""Which checks of other datasets a change of rows must pass."""

from collections.abc import Collection

from . import graph
from .definitions import Check
from .names import is_local
from .reading import Readings


def checks_of_others(
    readings: Readings, changing: Collection[str], settled: Collection[str]
) -> dict[str, tuple[Check, ...]]:
    """By the dataset that they guard, those that read one of `changing`.

    `settled` are the datasets that will be up to date, and see to their own checks. A check is left out if it would
    compare new rows with old: if it reads a dataset that is stale, or that the change makes so. It runs with that one.
    """
    definitions = readings.definitions
    reading = [
        check
        for name, checks in sorted(definitions.checks_on.items())
        if name not in settled
        for check in checks
        if any(each in changing for each in check.inputs)
    ]
    below = graph.downstream(definitions, changing) if reading else set()

    def is_ready(name: str) -> bool:
        if name in settled:
            return True
        outdated = is_local(name) and (name in below or readings[name].stale is not None)
        return readings[name].result is not None and not outdated

    found: dict[str, tuple[Check, ...]] = {}
    for check in reading:
        if all(map(is_ready, (check.on, *check.inputs))):
            found[check.on] = (*found.get(check.on, ()), check)
    return found
