"""Changes to one dataset that no transformation makes: reset, clone, discard, restore, and deletions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..api import BranchRef
from ..api import datasets as api
from ..api.runs import RunInfo, StepInfo
from ..model import contract, graph
from ..model.dataset_rights import DatasetRights
from ..model.definitions import Definition, Key, Mode
from ..model.errors import Refused, listed
from ..model.names import MAIN, find, is_local
from ..model.plan import Outcome
from ..model.reading import Reading
from ..model.results import DataFile, Result
from ..model.status import RunKind
from ..model.types import Schema, field_ids
from ..state import catalog, datasets, events, pointers, results, versions
from ..state.database import new_id
from ..state.datasets import StoredDataset
from ..worker.protocol import Rewrite, Table, Written
from .batches import check_no_batch_is_lost
from .checks import CheckFailed, Checks
from .datasets import earlier_version, rights_over
from .dispatch import handles
from .editing import check_unread, removal_of, save
from .places import Place, every_place, locate
from .project import Call
from .publish import Alongside, publish
from .queue import Job, enqueue, launch
from .rows import ask


@dataclass(frozen=True)
class _Subject:
    """The dataset in question, once it is the run's turn."""

    place: Place
    name: str
    rights: DatasetRights
    reading: Reading
    stored: StoredDataset


@dataclass(frozen=True)
class _Change:
    note: str
    result: Result | None = None
    rewrite: bool = False
    """Whether the result's files hold values that its schema no longer has."""
    checks: Checks | None = None
    alongside: Alongside | None = None


def _queue(
    call: Call, ref: BranchRef, address: str, kind: RunKind, decide: Callable[[_Subject], _Change]
) -> RunInfo:
    """`decide` is asked twice: now, so that a refusal starts no run, and again when it is the run's turn."""

    def subject(place: Place) -> _Subject:
        if not is_local(address):
            raise Refused(
                f"{address!r} is not on this branch, so it cannot be changed from here.",
                "Switch to where it is.",
            )
        name = place.definitions.dataset(address).name
        stored = datasets.ensure(place.tx, place.dataflow, [name])[name]
        return _Subject(place, name, rights_over(place, name, call.user), place.readings[name], stored)

    def work(job: Job) -> None:
        with job.project.db.write(durable=False) as tx:
            found = subject(job.place(tx))
            change = decide(found)
        _apply(job, found, change)

    with call.project.db.write(durable=False) as tx:
        place = locate(tx, ref)
        decide(subject(place))
        run = enqueue(call, place, kind)
    return launch(call.project, run, work)


def _apply(job: Job, subject: _Subject, change: _Change) -> None:
    info, result = StepInfo(subject.name, Outcome.RUNNING, str(job.run.kind)), change.result
    job.announce([info])
    if result and change.rewrite:
        result = replace(result, last_file=_rewritten(job, subject.stored, result))
    if result and change.checks:
        try:
            change.checks.run(job, result)
        except CheckFailed as failed:
            raise failed.error from None
        result = replace(result, checked=change.checks.identity)

    def alongside(place: Place) -> None:
        if result:
            results.store(place.tx, subject.stored.id, result)
        if change.alongside:
            change.alongside(place)
        events.record(
            place.tx,
            job.run.user,
            f"dataset.{job.run.kind}",
            place.dataflow.name,
            place.branch.name,
            change.note,
        )

    job.report(
        replace(
            info, outcome=Outcome.COMPUTED, rows=result.row_count if result else None, notes=(change.note,)
        )
    )
    publish(job, {subject.name: result} if result else {}, subject.place.definitions, alongside=alongside)


def _rewritten(job: Job, dataset: StoredDataset, result: Result) -> str | None:
    """Copy each file with only the result's columns. File by file, so that an append dataset keeps its batches."""
    project, previous = job.project, None
    with project.db.read() as tx:
        files, contents = results.files_of(tx, result), results.contents_of(tx, result)
    for file in files:
        path = project.warehouse.new_data_file(dataset.folder)
        table = Table(dataset.name, result.visible, (project.warehouse.path(file.path),))
        written = ask(
            project, Rewrite(project.confinement, table, project.warehouse.path(path)), Written, job.crew
        )
        copy = project.warehouse.sealed(DataFile(path, written.rows, written.size, file.batch))
        with project.db.write(durable=False) as tx:
            results.add_file(tx, dataset.id, copy, previous, contents[file.path])
        previous = path
    return previous


def _emptied(reading: Reading, schema: Schema) -> Result:
    held = reading.result
    visible = contract.surviving(held.visible, schema) if held else schema
    blank = Result(new_id(), new_id(), schema, visible, mode=reading.mode, voided="it was reset")
    return replace(blank, remembered=held.remembered) if held else blank


@handles
def reset(call: Call, op: api.ResetDataset) -> RunInfo:
    def decide(subject: _Subject) -> _Change:
        subject.rights.reset()
        if not subject.reading.schema:
            return _Change(f"{subject.name!r} has never been written, so there was nothing to reset.")
        return _Change(
            f"Emptied {subject.name!r}, and kept its columns.",
            _emptied(subject.reading, subject.reading.schema),
        )

    return _queue(call, op.on, op.name, RunKind.RESET, decide)


@handles
def clone(call: Call, op: api.CloneDataset) -> RunInfo:
    def decide(subject: _Subject) -> _Change:
        subject.rights.change_copy("clone")
        theirs = subject.place.main.holdings.results.get(subject.name)
        if theirs is None or theirs.mode is not subject.reading.mode:
            raise Refused(f"Production has no {subject.name!r} to clone.", "Fill it with a run or an import.")
        return _Change(
            f"{subject.name!r} has production's rows and state. No data was copied.",
            replace(theirs, id=new_id()),
        )

    return _queue(call, op.on, op.name, RunKind.CLONE, decide)


@handles
def discard(call: Call, op: api.DiscardDataset) -> RunInfo:
    def decide(subject: _Subject) -> _Change:
        subject.rights.change_copy("discard")
        note = f"This branch has no copy of {subject.name!r} now."
        return _Change(note, alongside=lambda place: pointers.drop(place.tx, place.branch, [subject.name]))

    return _queue(call, op.on, op.name, RunKind.DISCARD, decide)


@handles
def restore(call: Call, op: api.RestoreDataset) -> RunInfo:
    def decide(subject: _Subject) -> _Change:
        subject.rights.restore()
        place, held = subject.place, subject.reading.result
        old = earlier_version(place, subject.name, op.version).result
        schema = subject.reading.schema
        result = replace(old, id=new_id(), schema=schema, visible=schema)
        if deleted := not field_ids(old.schema) <= field_ids(schema):
            result = replace(result, data_id=new_id())
        if old.mode is Mode.REPLACE and held and held.batch != old.batch and not op.overwrite:
            check_no_batch_is_lost(place, subject.reading)
        # It keeps the number of its batch, so a step that has taken those rows does not take them again.
        result = replace(result, batches=held.batches if held else old.batches)
        note = f"{subject.name!r} has the rows of version {op.version} again."
        if held and (feed := old.taken.feed) and held.taken.batch > old.taken.batch:
            note += (
                f" Its next run takes the later batches that {feed!r} still has."
                f" To drop those, first restore {feed!r} too, with `--overwrite`."
            )
        return _Change(note, result, rewrite=deleted, checks=Checks.of(place.readings, subject.name))

    return _queue(call, op.on, op.name, RunKind.RESTORE, decide)


@handles
def drop_column(call: Call, op: api.DropColumn) -> RunInfo:
    def decide(subject: _Subject) -> _Change:
        reading, name = subject.reading, subject.name
        column = find("column", op.column, [field.name for field in reading.schema])
        subject.rights.delete_column(column, len(reading.schema))
        remaining = tuple(field for field in reading.schema if field.name != column)
        note = f"Deleted the column {column!r} of {name!r}."

        def undescribe(place: Place) -> None:
            datasets.change(
                place.tx,
                subject.stored,
                descriptions={c: t for c, t in subject.stored.descriptions.items() if c != column},
            )

        if (held := reading.result) is None:
            return _Change(note, alongside=lambda place: _lend(place, subject, _emptied(reading, remaining)))
        visible = contract.surviving(held.visible, remaining) or remaining
        result = replace(held, id=new_id(), schema=remaining, visible=visible)
        if produced := visible != held.visible:
            result = replace(result, data_id=new_id())
        if name in subject.place.definitions.transformations:
            # An append step that was stale would append its last batch again.
            result = replace(
                result, voided=None if held.mode is Mode.APPEND else "one of its columns was deleted"
            )
            note += " If its code still produces the column, the next run brings it back." * produced
        return _Change(note, result, rewrite=produced, alongside=undescribe)

    return _queue(call, op.on, op.name, RunKind.DROP_COLUMN, decide)


def _lend(place: Place, subject: _Subject, shell: Result) -> None:
    results.store(place.tx, subject.stored.id, shell)
    pointers.point(
        place.tx, place.branch, {subject.name: shell}, {subject.name: subject.stored}, has_rows=False
    )


@handles
def delete(call: Call, op: api.DeleteDataset) -> RunInfo:
    def decide(subject: _Subject) -> _Change:
        place, name = subject.place, subject.name
        if name in place.definitions.transformations:
            raise Refused(
                f"{name!r} is written by a transformation.", f"Delete that with `%transform delete {name}`."
            )
        check_unread(place.definitions, name)
        if place.role == "production" and place.definitions.orphaned(name):
            subject.rights.delete_orphan()
            _check_unread_elsewhere(place, name)
            return _Change(
                f"Deleted {name!r} from production.",
                alongside=lambda now: _delete_orphan(now, name, call.user),
            )
        place.standing(call.user).must_be_able_to_edit()
        if place.definitions.orphaned(name) and place.in_production(name):
            raise Refused(
                f"{name!r} is in production, and a merge never deletes rows there.",
                "Once it is orphaned, its owner deletes it on main.",
            )
        note = (
            f"Deleted {name!r}."
            + " Once this is merged, production keeps it as an orphan." * place.in_production(name)
        )

        def remove(now: Place) -> None:
            save(now, call.user, name, removal_of(now, name), "Delete")

        return _Change(note, alongside=remove)

    return _queue(call, op.on, op.name, RunKind.DELETE, decide)


def _check_unread_elsewhere(main: Place, name: str) -> None:
    readers = [
        f"{other.dataflow.name}.{reader}@{other.branch.name}"
        for other in every_place(main.tx)
        for address in (f"{main.dataflow.name}.{name}", f"{name}@{MAIN}")[
            : 1 + (other.dataflow == main.dataflow)
        ]
        for reader in graph.readers_of(other.definitions, address)
    ]
    if readers:
        raise Refused(f"{name!r} is read by {listed(readers)}.", "Ask their owners to stop reading it.")


def _delete_orphan(place: Place, name: str, user: str) -> None:
    _check_unread_elsewhere(place, name)
    changes: dict[Key, Definition | None] = removal_of(place, name)
    versions.commit(
        place.tx, place.branch, place.definitions.changed(changes), changes, user, f"Delete {name}"
    )
    pointers.drop(place.tx, place.branch, [name])
    catalog.drop_table(place.tx, place.dataflow, name)
