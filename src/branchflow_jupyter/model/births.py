"""A batch's id is `mark~hash`. Two batches are one if their hashes are equal, and the mark says who may be told so.

A mark is `dataset.branch`, the place where the batch was born. That of a step's own batch goes on with
`.outline.hasher` if it has many rows. Derived rows that have no batch stand for one by their data id, with no mark.
In a team no other dataset can get that, so comparing it confirms no guess.
"""

from typing import NamedTuple

from . import contents
from .access import Place
from .codec import digest
from .errors import Refused


class Likeness(NamedTuple):
    """Batches with one outline and different hashers may be the same, though their hashes differ."""

    outline: str
    hasher: str


def marked(batch: str, place: Place, likeness: Likeness | None = None) -> str:
    return ".".join(map(str, (*place, *(likeness or ())))) + f"~{hash_of(batch)}"


def hash_of(batch: str) -> str:
    return contents.unveiled(batch)


def _mark(batch: str) -> list[str]:
    return batch.rpartition("~")[0].split(".")


def place_of(batch: str) -> Place | None:
    return (int(mark[0]), int(mark[1])) if (mark := _mark(batch))[1:] else None


def likeness_of(batch: str) -> Likeness | None:
    return Likeness(*rest) if (rest := _mark(batch)[2:]) else None


def is_from(batch: str, dataset_id: int) -> bool:
    """Whether it may have been born in that dataset, on any branch."""
    return (place := place_of(batch)) is None or place[0] == dataset_id


def is_named_for(batch: str | None, content: str) -> bool:
    """Whether it is known by its rows alone, which one that was imported `--again` is not."""
    return batch is not None and hash_of(batch) == contents.unveiled(content)


def after(last: str | None, content: str, place: Place) -> str:
    link = last and hash_of(last)
    outline, *rest = (content := contents.unveiled(content)).split("-")
    likeness = Likeness(digest(link, outline)[:24], rest[0]) if rest else None
    return marked(digest(link, content), place, likeness)


def from_other_places(batches: str, instead: str) -> Refused:
    return Refused(
        f"{batches} entered at different places. "
        "Only those who may read each source can tell whether they are the same.",
        f"Ask for a grant on the source itself. {instead}".strip(),
    )
