"""When promoting a variable would overwrite someone else's value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .codec import digest
from .merge import Resolution
from .proposals import Promoted
from .variables import Value


@dataclass(frozen=True)
class Promotion:
    """What one approved request did to its target's variables."""

    replaced: Promoted
    own: bool
    """Whether it came from the branch in question, or reverted a request that did."""


@dataclass(frozen=True)
class VariableConflict:
    name: str
    mine: Value | None
    theirs: Value | None
    resolution: Resolution | None = None

    @property
    def basis(self) -> str:
        return digest("variable", self.name, [each and each.identity for each in (self.mine, self.theirs)])


def changed_by_others(promotions: Sequence[Promotion], target: Mapping[str, Value]) -> set[str]:
    """The variables that other branches have given another value. `promotions` are oldest first."""
    known: dict[str, Value | None] = {}
    for promotion in promotions:
        for name, earlier in promotion.replaced.items():
            if promotion.own:
                known.pop(name, None)
            else:
                known.setdefault(name, earlier)
    return {name for name, value in known.items() if target.get(name) != value}


def conflicts(
    asked: Promoted, target: Mapping[str, Value], changed: set[str], resolutions: Mapping[str, Resolution]
) -> tuple[VariableConflict, ...]:
    sides = ((name, asked[name], target.get(name)) for name in sorted(changed & asked.keys()))
    return tuple(
        VariableConflict(name, mine, theirs, resolutions.get(VariableConflict(name, mine, theirs).basis))
        for name, mine, theirs in sides
        if mine != theirs
    )


def settled(asked: Promoted, found: Sequence[VariableConflict]) -> Promoted:
    """What is still promoted, once the target's value has been taken for some."""
    yielded = {each.name for each in found if each.resolution and each.resolution.choice == "theirs"}
    return {name: value for name, value in asked.items() if name not in yielded}
