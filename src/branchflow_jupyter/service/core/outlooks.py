"""Loads what the rules of lineage read, and words what a save or a dry run warns of."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property

from ...api import BranchRef
from ...api.changes import Saved
from ...model import graph
from ...model.definitions import Analysis, Check, Definitions, Macro, Transformation
from ...model.errors import NotFound
from ...model.lineage.impact import broken_by_saving, cannot_run
from ...model.lineage.outlook import Code, Outlook, Reader, Surroundings, dataflow_of
from ...model.reading import Readings
from ...state import branches, dataflows
from . import binder
from .branch_views import BranchView, locate
from .project import Project


class Around:
    """The project around a branch, loaded on demand, and so only while the transaction is open."""

    def __init__(self, view: BranchView, *, across: bool = True, subject: str = "") -> None:
        """Without `across`, no other dataflow counts. `subject` is a dataset of the library whose readers do too."""
        self._view = view
        self._subject = {dataflow_of(subject)} - {""}
        self._surroundings = Surroundings(binder, cache(self._branch), lambda: self.readers if across else ())

    def outlook(self, readings: Readings | None = None, ran: Sequence[Readings] = ()) -> Outlook:
        """Of the branch as it is, or as it would read."""
        return Outlook(readings or self._view.readings, self._surroundings, ran)

    @cached_property
    def readers(self) -> dict[str, BranchView]:
        """The `main` of each dataflow that reads from this one, however indirectly."""
        tx, home = self._view.tx, self._view.dataflow
        others = [
            BranchView(tx, flow, branches.main(tx, flow.id))
            for flow in (dataflows.every(tx) if home.deployed or self._subject else ())
            if flow.id != home.id
        ]
        read = [(view, set(map(dataflow_of, graph.external_inputs(view.definitions)))) for view in others]
        found = {view.dataflow.name: view for view in others if view.dataflow.name in self._subject}
        while more := {
            view.dataflow.name: view
            for view, names in read
            if view.dataflow.name not in found and names & {home.name, *found}
        }:
            found |= more
        return found

    def _branch(self, dataflow: str, branch: str) -> Readings | None:
        try:
            return locate(self._view.tx, BranchRef(dataflow, branch)).readings
        except NotFound:
            return None


def with_warnings(
    project: Project, on: BranchRef, saved: Saved, code: Transformation | Check, before: Definitions
) -> Saved:
    """With a note if what was saved cannot run, and for all that it breaks. Call it once the write lock is free."""
    with project.db.read() as tx:
        view = locate(tx, on)
        after = (around := Around(view)).outlook()
        notes = cannot_run(after, [Reader(code.name, view.definitions.linked(code))])
        if (
            isinstance(code, Transformation)
            and code.name in before.datasets
            and _may_be_read(view, code.name)
        ):
            earlier = view.readings_of(replace(view.state, definitions=before))
            notes += broken_by_saving(around.outlook(earlier), after, code.name)
    return replace(saved, notes=saved.notes + notes)


def with_warnings_of_callers(
    project: Project, on: BranchRef, saved: Saved, macro: Macro, before: Definitions
) -> Saved:
    """The same for a macro, and for the steps and checks that call it."""
    with project.db.read() as tx:
        view = locate(tx, on)
        codes: list[Code] = [*view.definitions.transformations.values(), *view.definitions.checks.values()]
        callers = [Reader(each.name, each) for each in codes if macro in each.macros]
        after = (around := Around(view)).outlook()
        earlier = around.outlook(view.readings_of(replace(view.state, definitions=before)))
        steps = [each.address for each in callers if isinstance(each.code, Transformation)]
        notes = cannot_run(after, callers) + broken_by_saving(earlier, after, *steps)
        # Binding any query that has the macro creates it, which is when DuckDB reads its body.
        probe = view.definitions.linked(Check("", "", "select 1", Analysis("", calls=(macro.name.lower(),))))
        if not notes and (problem := after.problem_of(Reader("", probe))):
            notes = (f"It cannot be called as it is. {problem}",)
    return replace(saved, notes=saved.notes + notes)


def _may_be_read(view: BranchView, name: str) -> bool:
    definitions = view.definitions
    return bool(name in definitions.checks_on or graph.readers_of(definitions, name) or name in view.listed())


def failing_among(view: BranchView, names: Iterable[str]) -> tuple[str, ...]:
    """A sentence for each of these steps, and of the checks on them, that is sure to fail."""
    outlook = Around(view).outlook()
    readers = (each for name in names for each in (outlook.step(name), *outlook.checks_on(name)))
    return cannot_run(outlook, filter(None, readers))
