"""The steps that a run leaves out unless they are named, though data may wait for them."""

from collections.abc import Iterable
from dataclasses import dataclass

from .reading import Readings


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str
    waiting: bool
    """Whether data is known to wait. An extractor cannot tell without executing."""


def left_out(readings: Readings, names: Iterable[str]) -> tuple[LeftOut, ...]:
    """Those among `names`. What is stale is not, since any run executes it, nor what may not run here."""
    found = []
    for name in names:
        step = readings.definitions.transformations.get(name)
        if (arrivals := readings.arrivals.get(name)) and arrivals.held and arrivals.on_request:
            found.append(LeftOut(name, arrivals.held, waiting=True))
        if step is None or (reading := readings[name]).stale or reading.blocked:
            continue
        if reading.waiting:
            found.append(LeftOut(name, reading.waiting, waiting=True))
        elif step.fetches:
            found.append(LeftOut(name, "it is an extractor, and may have new rows", waiting=False))
    return tuple(found)
