"""What a request shows of the datasets that it rebuilds."""

from collections.abc import Iterable
from dataclasses import replace

from ...api.requests import RebuildInfo
from ...model import contract, erasure, rebuild_effects
from ...model.errors import listed
from ...model.rebuilds import Line, in_force, to_execute
from ...model.results import Result
from ...model.unit_tests.selection import notes_on_copied_rows
from ...state import rebuilds
from ...state.database import Tx
from ...state.rebuilds import StoredQuery
from ..core.outlooks import Around
from .proposals import Proposal


def describe_rebuilds(proposal: Proposal) -> tuple[RebuildInfo, ...]:
    return with_queries(
        proposal.source.tx, (_describe(proposal, *each) for each in proposal.rebuilds.items())
    )


def _describe(proposal: Proposal, name: str, line: Line) -> RebuildInfo:
    source, target = proposal.source, proposal.target
    before = proposal.readings()[name].earlier
    after = source.readings[name].result if name in source.state.results else None
    effects = [rebuild_effects.unknown(source.branch.name)] if before else []
    if before and after and after.generation != before.generation:
        counts = rebuild_effects.rows(before, after, source.branch.name, target.branch.name)
        effects = [*rebuild_effects.columns(before, after), *counts]
    warnings, erases = [], any(each.erase for each in in_force(line))
    if erases and (extent := proposal.extent):
        derived = [*sorted(extent.here.difference(extent.erased)), *extent.elsewhere]
        warnings = rebuild_effects.of_erasing(
            derived, sorted(erasure.exempted(proposal.rebuilds) - extent.here)
        )
        warnings = [*warnings, *notes_on_copied_rows(proposal.definitions, name)]
    elif erases:
        warnings = ["It erases nothing until it is merged into production."]
    if (
        before
        and after
        and proposal.extent
        and name in proposal.extent.here
        and rebuild_effects.drops_nothing(before, after)
    ):
        warnings.insert(
            0, "Its query drops no row and no column, so it keeps every value that the query does not change."
        )
    warnings = [*_about_the_code(proposal, name, line, after), *warnings]
    how, ids = rebuild_effects.how(line, target.branch.name), (each.query for each in to_execute(line))
    return RebuildInfo(
        name, erases and bool(proposal.extent), how, tuple(effects), tuple(warnings), tuple(filter(None, ids))
    )


def _about_the_code(proposal: Proposal, name: str, line: Line, after: Result | None) -> list[str]:
    """A step that has no batch to take does not execute at approval, so nothing else would show this."""
    if not (after and line[-1].query and name in proposal.definitions.transformations):
        return []
    expected = Around(proposal.target).outlook(proposal.readings(), [proposal.source.readings])[name]
    if expected.problem:
        return [f"Its next batch would fail. {expected.problem}"]
    back = list(contract.missing(expected.columns, after.schema)) if expected.known else []
    return [f"Its code still gives {listed(back)}, so its next batch brings that back."] * bool(back)


def with_queries(tx: Tx, infos: Iterable[RebuildInfo]) -> tuple[RebuildInfo, ...]:
    """The texts are looked up each time, so that no record keeps what an erasure takes out of them."""
    infos = list(infos)
    stored = rebuilds.queries(tx, (each for info in infos for each in info.query_ids))
    return tuple(
        replace(info, queries=tuple(_shown(stored[each]) for each in info.query_ids)) for info in infos
    )


def _shown(query: StoredQuery) -> str:
    return "\n".join([query.text, *(f"-- ${name} is {value!s}" for name, value in query.values.items())])
