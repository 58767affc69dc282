"""The id under which a database records that a table has had a batch. Whoever owns the table can read and write it.

It is `dataset.branch~name.name/outline/hasher`, and begins with the batch's birthplace. The first name is made of that
and its hash, and tells nothing without the project's salt. The second is made of the hash alone, so that another
project knows it too. It is left out for confidential and restricted rows.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from . import births
from .access import Place
from .codec import digest

_PLACE = re.compile(r"([0-9]{1,15})\.([0-9]{1,15})~")

NOWHERE = (0, 0)
"""Stands for the birthplace of a batch that has none."""
Name = tuple[Place | None, str]
"""With the birthplace that its record gives, or None for another project's."""


def of_whole_loads(writer_id: int) -> Place:
    """Stands for the birthplace of a query's whole rows. No dataset is number 0."""
    return 0, writer_id


def is_whole(load: str) -> bool:
    found = _PLACE.match(load)
    return bool(found and int(found[1]) == 0 and int(found[2]))


def place_of(batch: str) -> Place:
    return births.place_of(batch) or NOWHERE


@dataclass(frozen=True)
class Naming:
    writer: str
    salt: str
    storable: bool
    meeting: Mapping[Place, Collection[Place | None]]
    """For each birthplace of the feed, those of the table with whose batches its own may be compared."""

    def _salted(self, text: str, place: Place) -> str:
        return _sign(self.salt) + digest(self.salt, place, self.writer, text)[:24]

    def _plain(self, batch: str) -> str:
        return digest(self.writer, births.hash_of(batch))

    def load(self, batch: str) -> str:
        place = place_of(batch)
        names = self._salted(births.hash_of(batch), place) + f".{self._plain(batch)}" * self.storable
        load, likeness = births.marked(names, place), births.likeness_of(batch)
        return f"{load}/{self._salted(likeness.outline, place)}/{likeness.hasher}" if likeness else load

    def names(self, batch: str) -> list[Name]:
        """All under which the table may have it."""
        return [
            (each, self._salted(births.hash_of(batch), each) if each else self._plain(batch))
            for each in self.meeting[place_of(batch)]
        ]

    def looks_like(self, batch: str, loads: Collection[str]) -> bool:
        """Whether one of them may have the same rows, which another DuckDB hashed."""
        if (likeness := births.likeness_of(batch)) is None:
            return False
        outlines = {self._salted(likeness.outline, each) for each in self.meeting[place_of(batch)] if each}
        theirs = (each.split("/")[1:] for each in loads if each.count("/") == 2)
        return any(outline in outlines and hasher != likeness.hasher for outline, hasher in theirs)

    def is_only_anothers(self, load: str) -> bool:
        """Whether only the project that recorded it can tell which batch it is."""
        return bool(_PLACE.match(load)) and not names_in(load)[1:] and not birthplace_in(load, self.salt)


def _sign(salt: str) -> str:
    return digest(salt)[:8]


def birthplace_in(load: str, salt: str) -> Place | None:
    """Another project's numbers mean nothing here."""
    found = _PLACE.match(load)
    return (int(found[1]), int(found[2])) if found and load.startswith(_sign(salt), found.end()) else None


def names_in(load: str) -> list[str]:
    return births.hash_of(load).partition("/")[0].split(".")
