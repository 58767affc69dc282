"""Whom a right is given to: a user, or a group of the Hub."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from .errors import Invalid
from .names import check_user_name, is_among

Kind = Literal["user", "group", ""]
GROUPS_LAST = timedelta(days=30)
"""How long after a user's last call their groups still count, for the runs that start without them."""


@dataclass(frozen=True)
class Person:
    name: str
    groups: tuple[str, ...] = ()

    def kind_of(self, name: str) -> Kind:
        return "user" if is_among(name, self.name) else "group" if is_among(name, *self.groups) else ""


@dataclass(frozen=True)
class Party:
    name: str
    kind: Kind = ""
    """Empty until someone who bears the name has called."""

    @classmethod
    def parse(cls, text: str) -> "Party":
        """`ann`, `user:ann` or `group:finance`."""
        prefix, _, name = text.partition(":")
        kinds: dict[str, Kind] = {"user": "user", "group": "group"}
        party = cls(name, kinds[prefix]) if prefix in kinds and prefix != text else cls(text)
        check_user_name(party.name)
        return party

    def __str__(self) -> str:
        return f"group:{self.name}" if self.kind == "group" else self.name

    def includes(self, person: Person) -> bool:
        names = {"user": (person.name,), "group": person.groups, "": (person.name, *person.groups)}
        return is_among(self.name, *names[self.kind])

    def may_be(self, other: "Party") -> bool:
        return is_among(self.name, other.name) and (self.kind == other.kind or not (self.kind and other.kind))

    def settled(self, known: Iterable[Person]) -> "Party":
        """A bare name is the user's or the group's that bears it, and never both."""
        if self.kind:
            return self
        people = list(known)
        user = any(is_among(self.name, each.name) for each in people)
        group = any(is_among(self.name, *each.groups) for each in people)
        if user and group:
            raise Invalid(
                f"Both a user and a group are called {self.name!r}.",
                f"Write `user:{self.name}` or `group:{self.name}`.",
            )
        return Party(self.name, "user" if user else "group" if group else "")


def either(names: Collection[object]) -> str:
    *first, last = map(str, names)
    return f"{', '.join(first)} or {last}" if first else last
