"""The id under which a database records that a table has had a batch. Whoever owns the table can read and write it.

It is `dataset.branch~name.name/outline/hasher`, and begins with the batch's birthplace. The first name is made of that
and its hash, and tells nothing without the project's salt. The second is made of the hash alone, so it is left out
if the writer's owner may not read that place. With no birthplace, it is the whole id.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from . import births
from .access import Place
from .codec import digest

_PLACE = re.compile(r"([0-9]{1,15})\.([0-9]{1,15})~")


@dataclass(frozen=True)
class Naming:
    salt: str
    found: Mapping[str, Place] = field(default_factory=dict)
    """Where batches with no mark were born."""
    closed: Collection[Place] = ()
    meeting: Mapping[Place | None, Collection[Place | None]] = field(default_factory=dict)
    """For each birthplace of the feed, those of the table with whose batches its own may be compared."""

    def place_of(self, batch: str) -> Place | None:
        return births.place_of(batch) or self.found.get(batch)

    def _name(self, writer: str, batch: str, place: Place | None) -> str:
        plain = digest(writer, births.hash_of(batch))
        return digest(self.salt, place, plain)[:32] if place else plain

    def load(self, writer: str, batch: str) -> str:
        if (place := self.place_of(batch)) is None:
            return self._name(writer, batch, None)
        names = (self._name(writer, batch, each) for each in [place, *[None] * (place not in self.closed)])
        load = births.marked(".".join(names), place)
        if likeness := births.likeness_of(batch):
            return f"{load}/{digest(self.salt, place, writer, likeness.outline)[:24]}/{likeness.hasher}"
        return load

    def names(self, writer: str, batch: str) -> list[str]:
        """All under which the table may have it."""
        place = self.place_of(batch)
        places = {place, *self.meeting[place], *[None] * (place not in self.closed)}
        return [self._name(writer, batch, each) for each in places]


def birthplace_in(load: str) -> Place | None:
    return (int(found[1]), int(found[2])) if (found := _PLACE.match(load)) else None


def names_in(load: str) -> list[str]:
    return births.hash_of(load).partition("/")[0].split(".")


def look_alike(ones: Iterable[str], others: Iterable[str]) -> bool:
    """Whether any two may have the same rows, which different DuckDBs hashed."""
    hashers = dict(each.split("/")[1:] for each in others if each.count("/") == 2)
    likenesses = (each.split("/")[1:] for each in ones if "/" in each)
    return any(hashers.get(outline, hasher) != hasher for outline, hasher in likenesses)
