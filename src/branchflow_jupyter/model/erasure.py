"""How far an erasure reaches, and what stands in its way."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from . import graph
from .definitions import Definitions
from .errors import Refused, listed
from .modes import refresh_of
from .rebuilds import Line, in_force
from .results import Result
from .sql_tree import expands


class Copy(NamedTuple):
    """A dataset on one branch."""

    branch_id: int
    dataset: str
    """Its id, which a rename keeps."""


def erasing(brought: Mapping[str, Line]) -> list[str]:
    return [name for name, line in brought.items() if any(each.erase for each in in_force(line))]


def exempted(brought: Mapping[str, Line]) -> set[str]:
    return {name for line in brought.values() for each in line for name in each.exempt}


def reached(
    start: Iterable[Copy], readers: Mapping[Copy, Collection[Copy]], exempt: Collection[Copy]
) -> set[Copy]:
    found, waiting = set[Copy](), list(start)
    while waiting:
        if (copy := waiting.pop()) not in found:
            found.add(copy)
            waiting += (each for each in readers.get(copy, ()) if each not in exempt)
    return found


def keeps_old_rows(held: Result | None, *, has_step: bool) -> bool:
    """Whether no run would replace its rows: it gathers batches, or has no step."""
    if held is None or not (held.row_count or held.marks or held.ledger):
        return False
    return refresh_of(held.mode).accumulates or not has_step


def named_by_values(definitions: Definitions, names: Iterable[str]) -> set[str]:
    """Those of `names` that a PIVOT gives columns, and all below them. Only a rebuild takes a column's name away."""
    steps = (definitions.transformations.get(name) for name in names)
    pivots = [step.name for step in steps if step and step.in_duckdb and expands(step.sql)]
    return graph.downstream(definitions, pivots) if pivots else set()


def in_the_way(erased: Collection[str], here: Collection[str], elsewhere: Collection[str]) -> Refused:
    names = [*sorted(here), *sorted(elsewhere)]
    hints = [f"Rebuild {listed(sorted(here))} too, with `%dataset rebuild {names[0]}`."] * bool(here)
    hints += ["A dataset of another dataflow is its owner's to erase."] * bool(elsewhere)
    return Refused(
        f"{listed(names)} would keep the values that are erased from {listed(erased)}.",
        f"{' '.join(hints)} To leave the values there, give the erasure `--exempt {' '.join(names)}`.",
    )
