"""What the verbs of a branch, which are split by subject, have in common."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypedDict, TypeVar

from ..api import BranchRef
from ..model.definitions import Classification, Mode, Sensitivity
from ..model.edits import MetadataEdit
from ..model.errors import Invalid, suggest
from .link import Link

E = TypeVar("E", bound=StrEnum)


@dataclass(frozen=True)
class OnBranch:
    link: Link = field(repr=False)
    ref: BranchRef


class Metadata(TypedDict, total=False):
    """A dataset's metadata, as keyword arguments. One that is left out keeps its value, and None removes it."""

    mode: str | None
    key: Iterable[str] | None
    title: str | None
    description: str | None
    owner: str | None
    classification: str | None
    labels: Iterable[str] | None
    sensitivity: str | None


def metadata_edit(given: Metadata) -> MetadataEdit:
    for name in given.keys() - Metadata.__annotations__.keys():
        raise Invalid(f"There is no option {name!r}.", suggest(name, Metadata.__annotations__))
    key, labels = given.get("key"), given.get("labels")
    return MetadataEdit(
        mode=choice(Mode, given.get("mode")),
        key=None if key is None else several(key),
        title=given.get("title"),
        description=given.get("description"),
        owner=given.get("owner"),
        classification=choice(Classification, given.get("classification")),
        labels=None if labels is None else several(labels),
        sensitivity=choice(Sensitivity, given.get("sensitivity")),
        remove=tuple(name for name, value in given.items() if value is None),
    )


def choice(choices: type[E], value: str | None) -> E | None:
    try:
        return None if value is None else choices(value)
    except ValueError:
        raise Invalid(
            f"{value!r} is not a {choices.__name__.lower()}.", suggest(str(value), map(str, choices))
        ) from None


def several(names: Iterable[str]) -> tuple[str, ...]:
    """One name is one name, and not its letters."""
    return (names,) if isinstance(names, str) else tuple(names)
