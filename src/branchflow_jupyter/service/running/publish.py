"""The one way in which a branch's data changes: new pointers, in one transaction."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ...model.belonging import belongs
from ...model.definitions import Definitions
from ...model.naming import Names
from ...model.results import Result
from ...model.status import RunKind, RunStatus
from ...state import catalog, datasets, pointers, runs, takers
from ..core.branch_views import BranchView
from ..core.renames import rename
from .execution import Execution
from .keeping import Handover, keep_for_branches, release_taken, settle, take_productions_place
from .queue import Job, finish
from .routing import routes_through
from .tables import TableCommit, clear_superseded, only_moves, write_all

Alongside = Callable[[BranchView], None]
"""Whatever else must change in the same transaction. It may refuse, and then nothing changes."""


Deploying = Callable[[Mapping[str, Result]], Mapping[str, Result]]
"""Gives the results to publish with those that a deploy's run wrote."""

_STAYS = {
    RunKind.APPROVAL: "The request is merged, and what was published stays. Run the writer again on the target.",
    RunKind.DEPLOY: "The dataflow is in production, and what was published stays.",
}


def execute_and_publish(
    execution: Execution,
    *,
    atomic: bool,
    alongside: Alongside | None = None,
    deploying: Deploying | None = None,
    final: bool = True,
) -> None:
    """The path of every run, deploy and approval, once it has its plan. Without `final`, the run goes on after it."""
    job, definitions = execution.job, execution.readings.definitions
    execution.compute()
    nothing = f"Nothing was published{' but the rows of the watched files' * job.took_files}."
    if failure := execution.failure(nothing if atomic else ""):
        if atomic:
            raise failure
        alongside = deploying = None
    elif job.run.kind in (RunKind.RUN, RunKind.SCHEDULE):
        execution.report_left_out()
    written = {**execution.arriving, **execution.written}
    written |= deploying(written) if deploying else {}
    if written or alongside or execution.catch_up.handover.delivered:
        final = final and not (failure or execution.writers)
        publish(
            job,
            written,
            definitions,
            alongside=alongside,
            handover=execution.handover,
            renames=execution.renames,
            deploying=deploying is not None,
            final=final,
            despite_cancel=bool(failure),
        )
    if execution.writers and not (failure and execution.setting.is_production):
        if completed := execution.call_writers():
            publish(job, completed, definitions, final=False, despite_cancel=True)
        failure = execution.failure(
            _STAYS.get(job.run.kind, "What was published stays.") if written or alongside else ""
        )
    if failure:
        raise failure


def publish(
    job: Job,
    written: Mapping[str, Result],
    definitions: Definitions,
    *,
    alongside: Alongside | None = None,
    handover: Handover | None = None,
    renames: Names | None = None,
    deploying: bool = False,
    final: bool = True,
    despite_cancel: bool = False,
) -> None:
    """Point the job's branch at `written`, results that were made under `definitions`.

    In production the Iceberg catalog moves in the same transaction. With `final`, so does the run's status.
    """
    with job.project.db.read() as tx:
        view = replace(job.view(tx), renames=renames or {})
        held = view.state.results
        changed = {
            name: result
            for name, result in written.items()
            if _shows(definitions, name, held.get(name), result)
        }
        tables = {**held, **written} if deploying else changed if view.role == "production" else {}
        tables = {
            name: result for name, result in tables.items() if name in definitions.datasets and result.schema
        }
        stored = datasets.find(tx, view.dataflow, definitions, {*written, *tables})
        moved = {name for name, result in changed.items() if only_moves(tx, held.get(name), result)}
        commits = [
            TableCommit.of(tx, stored[name], None if deploying else held.get(name), tables[name])
            for name in tables
        ]
    locations = dict(zip(tables, write_all(job.project, commits), strict=True))
    with job.project.db.write() as tx:
        if not despite_cancel:
            job.check_not_cancelled(tx)
        handover = handover or Handover()
        moving = {*written, *handover.given_up, *handover.passed}
        takers.replace_rows(tx, handover.rebuilt)
        if renames:
            rename(job.view(tx), renames, job.run.user)
        view = job.view(tx)
        if view.role == "production":
            # A step that is up to date has its inputs' latest batch. As an orphan it has only the one that it ran on.
            moving |= view.definitions.transformations.keys() - definitions.transformations.keys()
        routes = routes_through(view, moving)
        release_taken(view, moving)
        if view.role == "production":
            keep_for_branches(view, held, written, handover)
        if alongside:
            alongside(view)
            view = job.view(tx)
        # Definitions can be edited during a run. Rows for a dataset that has since become another are let go.
        kept = {
            name: result
            for name, result in written.items()
            if belongs(result, name, view.definitions, in_production=view.role == "production")
            and definitions.id_of(name) == view.definitions.id_of(name)
        }
        for name in kept.keys() & handover.cloned:
            take_productions_place(view, name, cloned=True, written=kept)
        pointers.point(tx, view.branch, kept, stored)
        for name in definitions.rebuilt & kept.keys() if view.branch.is_main else ():
            if (
                name in held
                and held[name].generation != kept[name].generation
                and (last := kept[name].rebuilt)
            ):
                datasets.pass_on_descriptions(tx, stored[name], dict(last.renamed))
        for name in kept.keys() & held.keys():
            if held[name].generation != kept[name].generation:
                pointers.close_history(tx, view.branch, name, held[name])
        pointers.add_history(
            tx,
            view.branch,
            {name: kept[name] for name in changed if name in kept and name not in moved},
            job.run.id,
        )
        for name in moved & kept.keys():
            pointers.amend_history(tx, view.branch, stored[name], kept[name])
        settle(replace(view), moving, routes, handover)
        for name, line in locations.items():
            catalog.swap(tx, view.dataflow, stored[name], line[-1])
        if changed or deploying:
            runs.change(tx, job.run.id, published=True)
        if final:
            finish(job.project, tx, job.run.id, RunStatus.SUCCEEDED)
    clear_superseded(job.project, locations.values())


def _shows(definitions: Definitions, name: str, before: Result | None, after: Result) -> bool:
    """Whether a reader could tell the two apart. A new state or a passed check makes no new version of the rows."""
    return name in definitions.datasets and (
        before is None
        or (before.files, before.schema, before.partitioning, before.generation)
        != (after.files, after.schema, after.partitioning, after.generation)
    )
