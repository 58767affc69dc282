"""Rebuilding a dataset on a branch or in a draft, and taking that back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...api import BranchRef
from ...api import datasets as api
from ...api.runs import RunInfo, StepInfo
from ...model import authoring, graph, rebuilding, rebuilds
from ...model.codec import digest, encode
from ...model.definitions import Dataset, Key, Rebuild, key_of
from ...model.edits import MetadataEdit
from ...model.errors import Invalid, Refused
from ...model.macros import AdHoc
from ...model.names import is_local
from ...model.places import counting_as_in
from ...model.plan import Plan, PlannedStep, Wanted, plan, with_checks_of_others
from ...model.reading import Readings
from ...model.status import Action, Outcome, RunKind
from ...model.unit_tests.selection import notes_on_copied_rows
from ...model.variables import Value
from ...state import rebuilds as stored_rebuilds
from ...state import versions
from ...state.database import new_id
from ...state.rebuilds import StoredQuery
from ..core.branch_views import BranchView, locate
from ..core.commits import readings_after
from ..core.dispatch import handles
from ..core.editing import save
from ..core.project import Call
from ..core.rebuilds import new_rebuild, to_undo, unmerged, with_rebuild
from ..core.rows import values_for
from ..running.erasing import execute_and_erase
from ..running.execution import Execution
from ..running.extent import Extent, extent_of
from ..running.queue import Job, enqueue, launch
from ..running.rebuilding import check_rebuildable

_Decide = Callable[[BranchView, Dataset], list[Dataset]]
"""Given the dataset that was named, those to save."""

_SEEN = (
    "This query has rebuilt it on this branch already. Use `%%dataset rebuild --again` to apply it once more."
)


@handles
def rebuild(call: Call, op: api.RebuildDataset) -> RunInfo:
    if op.name.endswith("+"):
        return _queue(
            call, op.on, op.name.removesuffix("+"), "Rebuild what is downstream of", partial(_downstream, op)
        )

    def decide(view: BranchView, before: Dataset) -> Dataset:
        dataset, name = authoring.edited_dataset(before, op.metadata), before.name
        asked = new_rebuild(view, name, None, erase=op.erase, exempt=op.exempt)
        if op.query is None:
            rebuilding.check_inputs_hold_all(view.readings, name, None)
            return with_rebuild(dataset, asked)
        if (earlier := None if op.again else _applied_before(view, name, op.query)) is None:
            return with_rebuild(dataset, replace(asked, query=_keep(view, name, op.query)))
        own, erases_now = unmerged(view, name), op.erase and not earlier.erase
        settings = any(getattr(dataset, each) != getattr(before, each) for each in rebuilds.SETTINGS)
        # An erasure in a draft has no approval to wait for, so it is done again as one.
        if earlier in own[-1:] and (settings or (erases_now and view.role == "draft")):
            line = rebuilds.going_back(
                dataset.rebuilds, dataset.rebuilds[: dataset.rebuilds.index(earlier)], new_id()
            )
            again = replace(asked, query=earlier.query, erase=asked.erase or earlier.erase)
            return with_rebuild(replace(dataset, rebuilds=line), again)
        if earlier in own and view.role == "branch":
            return with_rebuild(dataset, asked, earlier)
        return (
            with_rebuild(dataset, replace(asked, query=_keep(view, name, f'from "{name}"')))
            if erases_now
            else dataset
        )

    return _queue(call, op.on, op.name, "Rebuild", lambda view, before: [decide(view, before)])


def _downstream(op: api.RebuildDataset, view: BranchView, first: Dataset) -> list[Dataset]:
    """Every step from `first` on, but for those that a query has rebuilt here."""
    if op.query is not None or op.metadata != MetadataEdit():
        raise Invalid(
            f"A query or an option is for one dataset, and {op.name} is several.", "Leave out the `+`."
        )
    definitions, found = view.definitions, []
    for name in sorted(graph.downstream(definitions, [first.name]) & definitions.transformations.keys()):
        if name in definitions.datasets and not any(each.query for each in unmerged(view, name)[-1:]):
            asked = new_rebuild(view, name, None, erase=op.erase, exempt=op.exempt)
            found.append(with_rebuild(definitions.datasets[name], asked))
    if not found:
        raise Refused(
            f"No step from {first.name!r} on is left to compute anew.", "`%lineage` shows what reads it."
        )
    return found


def _applied_before(view: BranchView, name: str, text: str) -> Rebuild | None:
    """So that running a cell again does not apply it twice. Rows that a draft has imported since have not had it."""
    replaced = view.role == "draft" and not view.readings[name].refresh.accumulates
    if replaced and any(each.kind != RunKind.REBUILD for each in view.history(name, limit=1)):
        return None
    line = rebuilds.in_force(view.definitions.datasets[name].rebuilds)
    queries, wanted = stored_rebuilds.queries(view.tx, (each.query for each in line)), _read(view, text)[2]
    same = {each.id for each in queries.values() if (each.digest, each.branch_id) == (wanted, view.branch.id)}
    return next((each for each in reversed(line) if each.query in same), None)


def _keep(view: BranchView, name: str, text: str) -> str:
    """Store a query that may rebuild the dataset, and return its id."""
    asked, values, identity = _read(view, text)
    read = asked.needs.inputs
    for macro in (each for each in asked.macros if name in each.analysis.inputs):
        raise Refused(
            f"The macro {macro.name!r} reads {name!r}, which a rebuild goes through a part at a time.",
            f"Read {name!r} in the query itself.",
        )
    if name not in read:
        raise Refused(
            f"The query does not read {name!r}, so it would keep none of its rows.", f"Select from {name!r}."
        )
    for other in read:
        if other != name and ("@" in other or other in view.definitions.transformations):
            raise Refused(
                f"A rebuild comes before the rest of a run, so it cannot read {other!r}.",
                "Beside the dataset itself, read only sources and the library.",
            )
    if rebuilding.last_rows(view.readings, name) is None:
        raise view.readings.not_run(name)
    if view.role == "branch" and name in view.definitions.transformations and not view.in_production(name):
        raise Refused(
            f"Production has no rows of {name!r}, so approval computes it from its code and has nothing to correct.",
            f"Change the code, and compute it anew with `%dataset rebuild {name}`.",
        )
    if not rebuilds.can_be_executed(
        (*unmerged(view, name), Rebuild("", "")) if view.role == "branch" else ()
    ):
        raise rebuilds.query_after_computing(name)
    query = StoredQuery(
        id=new_id(),
        dataset_id=view.ensure_stored([name])[name].id,
        branch_id=view.branch.id,
        digest=identity,
        text=asked.script,
        inputs={each: view.definitions.id_of(each) for each in read},
        lookups={each: view.readings.rows(each).identity for each in read if each != name},
        variables=encode(values, dict[str, Value]).decode(),
    )
    return stored_rebuilds.keep_query(view.tx, query)


def _read(view: BranchView, text: str) -> tuple[AdHoc, dict[str, Value], str]:
    """A query, its variables' values, and what tells it from any other. Editing a macro does not make it another."""
    with counting_as_in(text):
        query = AdHoc.of(authoring.tidy(text), view.resolve_input, view.definitions)
    values = values_for(query.needs, view.state.variables)
    own = {name: each.identity for name, each in values.items() if name in query.analysis.variables}
    return query, values, digest(query.analysis.fingerprint, own)


@handles
def undo(call: Call, op: api.UndoRebuild) -> RunInfo:
    def decide(view: BranchView, dataset: Dataset) -> Dataset:
        place = dataset.rebuilds.index(last := to_undo(view, dataset.name))
        line = rebuilds.going_back(dataset.rebuilds, dataset.rebuilds[:place], new_id())
        then = _before(view, dataset, last)
        return replace(dataset, rebuilds=line, **{each: getattr(then, each) for each in rebuilds.SETTINGS})

    return _queue(call, op.on, op.name, "Undo the rebuild of", lambda view, before: [decide(view, before)])


def _before(view: BranchView, dataset: Dataset, rebuild: Rebuild) -> Dataset:
    """As the last version without a rebuild had it."""
    for version in versions.history(view.tx, view.branch.version_id, 2**31):
        datasets = versions.definitions_of(view.tx, version.id).datasets.values()
        then = next((each for each in datasets if each.id == dataset.id), dataset)
        if all(each.id != rebuild.id for each in then.rebuilds):
            return then
    return dataset


def _queue(call: Call, ref: BranchRef, address: str, verb: str, decide: _Decide) -> RunInfo:
    """Definitions change only with the rows, so a rebuild that fails leaves nothing behind."""

    def prepared(view: BranchView) -> tuple[dict[Key, Dataset], Readings, Extent | None]:
        if not is_local(address):
            raise Refused(
                f"{address!r} is not on this branch, so it cannot be rebuilt from here.",
                "Switch to where it is.",
            )
        before = view.definitions.dataset(address)
        view.standing(call.user).must_be_able_to_edit()
        changes = {key_of(each): each for each in decide(view, before)}
        readings = readings_after(view, changes)
        for _, name in changes:
            check_rebuildable(view, readings, name)
        if extent := extent_of(
            view, readings.definitions, rebuilds.brought_by(view.definitions, readings.definitions)
        ):
            extent.check()
        return changes, readings, extent

    def work(job: Job) -> None:
        with job.project.db.write(durable=False) as tx:
            changes, readings, extent = prepared(was := job.view(tx))
            name, planned = (
                was.definitions.dataset(address).name,
                _plan(readings, [name for _, name in changes], extent),
            )
            execution = Execution(job, was, readings, planned, is_production=False)

        def define(view: BranchView) -> None:
            if any(view.definitions.by_key.get(key) != was.definitions.by_key[key] for key in changes):
                raise Refused(
                    f"{name!r} was edited during its rebuild, so nothing was changed.", "Rebuild it again."
                )
            save(view, job.run.user, name, changes, verb, by_a_run=True)

        if not planned.steps:
            job.announce([StepInfo(name, Outcome.CURRENT, "it is up to date", notes=(_SEEN,))])
        execute_and_erase(execution, extent, define)
        if extent and (info := execution.infos.get(name)):
            job.report(replace(info, notes=(*info.notes, *notes_on_copied_rows(readings.definitions, name))))

    with call.project.db.write(durable=False) as tx:
        prepared(view := locate(tx, ref))
        run = enqueue(call, view, RunKind.REBUILD)
    return launch(call.project, run, work)


def _plan(readings: Readings, names: list[str], extent: Extent | None) -> Plan:
    """A query runs alone, since the step's code may have yet to be brought in line with it."""
    reading = readings[names[0]]
    if (
        extent is None
        and (reading.rebuilding or readings.definitions.datasets[reading.name].rebuilds)[-1].query
    ):
        steps = [PlannedStep(reading.name, Action.REBUILD, "it was given a query")] if reading.earlier else []
        return with_checks_of_others(readings, Plan(Wanted(), tuple(steps)), [reading.name])
    return plan(readings, Wanted(fresh=frozenset(names).union(extent.here if extent else ())))
