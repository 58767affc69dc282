"""The id under which a database records that a table has had a batch. Whoever owns the table can read and write it.

It is `name.name/outline/hasher`, and one equal name makes two loads the same. The first name is only for a batch
from the same place, and tells nothing without the project's salt. The second is for equal rows from anywhere, so it
is left out if the writer's owner may not read the place where the batch was born.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from . import births
from .access import Place
from .codec import digest


@dataclass(frozen=True)
class Naming:
    salt: str
    closed: Collection[Place] = ()

    def load(self, writer: str, batch: str) -> str:
        plain = digest(writer, births.hash_of(batch))
        if (place := births.place_of(batch)) is None:
            return plain
        names = digest(self.salt, place, plain)[:32] + ("" if place in self.closed else f".{plain}")
        if likeness := births.likeness_of(batch):
            return f"{names}/{digest(self.salt, place, writer, likeness.outline)[:24]}/{likeness.hasher}"
        return names


def names_in(load: str) -> list[str]:
    return load.partition("/")[0].split(".")


def look_alike(ones: Iterable[str], others: Iterable[str]) -> bool:
    """Whether any two may have the same rows, which different DuckDBs hashed."""
    hashers = dict(each.split("/")[1:] for each in others if "/" in each)
    likenesses = (each.split("/")[1:] for each in ones if "/" in each)
    return any(hashers.get(outline, hasher) != hasher for outline, hasher in likenesses)
