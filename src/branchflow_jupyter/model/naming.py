"""Which name each dataset has on either side of a comparison or a merge. Its id says that it is the same one."""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from .definitions import Dataset, Definitions
from .errors import Refused
from .merge import Cause, Clash, Conflict, Resolution, three_way

Names = Mapping[str, str]
"""The new name of each dataset that gets another."""


def _by_id(definitions: Definitions) -> dict[str, str]:
    return {each.id: name for name, each in definitions.datasets.items()}


def renames(before: Definitions, after: Definitions) -> dict[str, str]:
    if not (before.any_renamed or after.any_renamed):
        return {}
    now = _by_id(after)
    return {name: now[each] for each, name in _by_id(before).items() if now.get(each, name) != name}


def names_as_in(other: Definitions, own: Definitions) -> dict[str, str]:
    """What `own` must be called to be compared with `other`. One whose name another has there steps aside."""
    if not (own.any_renamed or other.any_renamed):
        return {}
    names = renames(own, other)
    taken = {*other.datasets, *own.datasets, *own.transformations}
    for name in own.datasets.keys() | own.transformations.keys():
        theirs = other.datasets.get(name)
        if name not in names and theirs and (theirs.id != own.id_of(name) or name in names.values()):
            names[name] = _aside(name, taken)
    return names


def _aside(name: str, taken: Collection[str]) -> str:
    return next(each for number in itertools.count(2) if (each := f"{name}_{number}") not in taken)


@dataclass(frozen=True)
class Agreement:
    sides: tuple[Names, ...]
    """How to rename the base, mine and theirs, so that they can be merged by name."""
    conflicts: tuple[Conflict, ...] = ()
    clashing: tuple[str, ...] = ()
    """The names that two different datasets would have."""


def agree(
    base: Definitions, mine: Definitions, theirs: Definitions, resolutions: Mapping[str, Resolution]
) -> Agreement:
    if not (base.any_renamed or mine.any_renamed or theirs.any_renamed):
        return Agreement(({}, {}, {}))
    was, here, there = sides = tuple(map(_by_id, (base, mine, theirs)))
    final, conflicts = {}, []
    for each in sorted(here.keys() & there.keys() & was.keys()):
        name = three_way(was[each], here[each], there[each])
        if isinstance(name, Clash):
            conflicts.append(conflict := _conflict(name, resolutions))
            name = (
                there[each] if conflict.resolution and conflict.resolution.choice == "theirs" else here[each]
            )
        final[each] = name or ""
    staying = final | {each: name for side in (there, here) for each, name in side.items() if each not in was}
    going = {
        each: here.get(each) or there.get(each) or name for each, name in was.items() if each not in staying
    }
    taken, owners, clashing = {name for side in sides for name in side.values()}, dict[str, str](), []
    # Where two want one name, the target's keeps it.
    for each, name in (
        *sorted(staying.items(), key=lambda pair: there.get(pair[0]) != pair[1]),
        *going.items(),
    ):
        if owners.setdefault(name, each) != each:
            clashing += [name] * (each in staying)
            taken.add(name := _aside(name, taken))
            final[each] = name
        elif each in was:
            final[each] = name
    renamed = (
        {name: final[each] for each, name in side.items() if final.get(each, name) != name} for side in sides
    )
    return Agreement(tuple(renamed), tuple(conflicts), tuple(clashing))


def _conflict(names: Clash[str], resolutions: Mapping[str, Resolution]) -> Conflict:
    base, mine, theirs = (
        (None, Dataset(name or "", source=False)) for name in (names.base, names.mine, names.theirs)
    )
    bare = Conflict("dataset", names.mine or "", Cause.RENAMED, base, mine, theirs, ("name",))
    return Conflict(
        bare.kind, bare.name, bare.cause, base, mine, theirs, bare.fields, resolutions.get(bare.basis)
    )


def check_no_clash(clashing: Collection[str]) -> None:
    for name in clashing:
        raise Refused(
            f"The two branches have different datasets that would both be called {name!r}.",
            f"Give this branch's another name, with `%dataset rename {name} NEW`.",
        )


def check_ids_differ(definitions: Definitions) -> None:
    names: dict[str, str] = {}
    for name, each in definitions.datasets.items() if definitions.any_renamed else ():
        if (other := names.setdefault(each.id, name)) != name:
            raise Refused(
                f"{other!r} and {name!r} began on two branches under one name, so they cannot be told apart.",
                "Delete the one that is not in production, and make it again under the name that it has now.",
            )
