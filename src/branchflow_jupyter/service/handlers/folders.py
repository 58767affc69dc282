"""Exporting a branch as files, and applying files to one."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from ...api import folders as api
from ...api.unit_tests import Verdict
from ...model import graph
from ...model.errors import NotFound, Refused
from ...model.folders import syncs as rules
from ...model.folders.entries import KINDS, MARKS, Files
from ...model.folders.exporting import Exporter
from ...model.folders.faults import Faults
from ...model.folders.reading import Folder, read_folder
from ...model.unit_tests.selection import chosen
from ...state import labels, syncs, versions
from ...state.database import Tx
from ..core.applying import Application, built_on
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.folders import entries_on, syncs_behind, types_of, variables_on
from ..core.outlooks import Around
from ..core.project import Call
from ..core.stand_ins import AloneView
from ..core.workers import workers_of_the_call
from ..review.updates import update_for
from ..running.unit_tests.verdicts import prepare, run_tests


@handles
def export_folder(call: Call, op: api.ExportFolder) -> api.FolderExport:
    folder = read_folder(op.files)
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        entries, variables, behind = entries_on(view), variables_on(view), syncs_behind(view, folder.marks)
        outside = {
            address: types_of(reading.result.visible if reading.result else reading.schema)
            for address in graph.external_inputs(view.definitions)
            for reading in [view.outside(address)]
        }
        bases = syncs.contents_of(tx, rules.latest(behind, view.branch.id))
        number, label_epoch = versions.number_of(tx, view.branch.version_id), labels.epoch(tx)
    export = Exporter(folder, entries, variables, outside).export(bases, keep_edits=op.keep_edits)
    write, remove = export.write, export.remove
    files = rules.identities(entries.values(), variables)
    # A folder that says it all already keeps its marks, so that git sees no change.
    mark = rules.mark_of(files) if write or remove or not folder.marks else ""
    if mark:
        remove += tuple(f"{MARKS}/{each}" for each in folder.marks if each != mark)
        write |= {} if mark in folder.marks else {f"{MARKS}/{mark}": ""}
    if op.overwrite or not export.unapplied:
        contents = rules.Contents.of(entries.values(), variables, files, label_epoch)
        with call.project.db.write() as tx:
            locate(tx, op.on)
            syncs.record(tx, view.branch, view.branch.version_id, mark, folder.marks, contents)
    unchanged = sum(each.path not in write and each.path not in remove for each in folder.filed.values())
    return api.FolderExport(view.branch.name, number, write, remove, export.unapplied, export.kept, unchanged)


@handles
def apply_folder(call: Call, op: api.ApplyFolder) -> api.Applied:
    folder = _read(op.files)
    folder.marks += () if op.on_disk else (rules.NO_FOLDER,)
    in_reading = list(folder.faults.found)
    with call.project.db.read() as tx:
        earlier = _checked(locate(tx, op.on), call, op)
        built, basis = built_on(earlier, folder), _basis(earlier)
    with _transaction(call, op) as (tx, keep):
        view = _checked(locate(tx, op.on), call, op)
        number = versions.number_of(tx, view.branch.version_id)
        update, contested = update_for(folder, view, call.user) if op.update else (None, {})
        view = locate(tx, op.on) if op.update else view
        if _basis(view) != basis:
            folder.faults = Faults(in_reading)
            built = built_on(view, folder)
        application = Application.of(view, folder, built)
        if faults := folder.faults.in_order():
            return api.Applied(view.branch.name, number, faults=faults)
        report = replace(application.report(contested), version=number)
        if update and update.status != "up to date":
            report = replace(report, updated=True, rows_lost=(*update.rows_lost, *report.rows_lost))
        if (report.overwritten and not op.overwrite) or (
            report.rows_lost and not (op.lose_rows or op.dry_run)
        ):
            return report
        if not op.dry_run:
            version_id = application.carry_out(call.user, op.message).branch.version_id
            report = replace(report, done=True, version=versions.number_of(tx, version_id))
            keep()
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        outlook = Around(view, across=False).outlook(application.readings_after(view))
        return replace(report, failing=application.failing(outlook))


@handles
def try_folder(call: Call, op: api.TryFolder) -> api.Tried:
    folder = _read(op.files)
    with call.project.db.read() as tx:
        draft = locate(tx, op.on)
        if draft.role != "draft" or draft.definitions.by_key:
            raise Refused("A folder is tried in an empty draft.", "Create one.")
        view = AloneView(tx, draft.dataflow, draft.branch, stand_ins=dict(folder.outside))
        application = Application.of(view, folder, built_on(view, folder), alone=True)
        if faults := folder.faults.in_order():
            return api.Tried(len(folder.filed), faults)
        outlook = view.outlook(application.readings_after(view))
        failing, notes = application.failing(outlook), application.report().notes
        tests = prepare(view, outlook, chosen(application.built.definitions))
    with workers_of_the_call(call) as workers:
        verdicts = run_tests(call.project, workers, tests).verdicts
    return api.Tried(len(folder.filed), failing, tuple(_placed(each, folder) for each in verdicts), notes)


def _placed(verdict: Verdict, folder: Folder) -> Verdict:
    if verdict.problem is None:
        return verdict
    return replace(verdict, problem=replace(verdict.problem, message=folder.placed(verdict.problem.message)))


def _read(files: Files) -> Folder:
    folder = read_folder(files)
    if not (folder.filed or folder.marks or folder.variables or folder.faults.found):
        raise NotFound(
            "The folder has no definitions.",
            f"Name the one that holds {', '.join(f'{each.folder}/' for each in KINDS.values())}.",
        )
    return folder


@contextmanager
def _transaction(call: Call, op: api.ApplyFolder) -> Iterator[tuple[Tx, Callable[[], None]]]:
    """With what keeps its writes. Without that they are undone, as an update must be after a dry run or a refusal."""
    begin = call.project.db.read if op.dry_run and not op.update else call.project.db.write
    with begin() as tx, closing(tx.connection.begin_nested()) as savepoint:
        yield tx, savepoint.commit


def _checked(view: BranchView, call: Call, op: api.ApplyFolder) -> BranchView:
    if not op.dry_run:
        view.standing(call.user).must_be_able_to_edit()
    return view


def _basis(view: BranchView) -> object:
    return view.dataflow, view.branch, view.main.branch
