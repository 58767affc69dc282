"""Changes to one dataset that no transformation makes: reset, clone, discard, restore, and deletions."""

from collections.abc import Callable
from dataclasses import replace

from ...api import datasets as api
from ...api.runs import RunInfo
from ...model import contract, graph, writes
from ...model.belonging import Act, belongs
from ...model.errors import NotFound, Refused, listed
from ...model.forecast import run_identity
from ...model.names import MAIN, find
from ...model.results import Result
from ...model.status import RunKind
from ...model.types import field_ids
from ...state import catalog, datasets, events, pointers, requests, results, takers
from ...state.database import new_id
from ...state.retracting import retract
from ..core.branch_views import BranchView, every_view, locate
from ..core.commits import commit
from ..core.datasets import earlier_version, holder_of
from ..core.dispatch import handles
from ..core.editing import check_unread, removal_of, save
from ..core.project import Call
from ..running.checks import Checks, OtherChecks
from ..running.dataset_actions import Change, Subject, queue_action
from ..running.keeping import take_productions_place
from ..running.routing import untaken


def _every(batch: str) -> bool:
    return True


def _dropping(subject: Subject, gives_up: Callable[[str], bool], *, refuse: bool = False) -> str:
    """What to say of the batches that a change takes away before their steps have had them."""
    losers = [route for route, waiting in untaken(subject.view, subject.name) if any(map(gives_up, waiting))]
    if refuse and (labels := sorted({route.label for route in losers if route.in_production})):
        raise Refused(
            f"{listed(labels)} has yet to take a batch of {subject.name!r} that this would drop.",
            f"Use `%run_transform {labels[0].rpartition('.')[2]}` first. In a cell: `--overwrite` drops the batch.",
        )
    return (
        f" This drops what {listed(sorted({each.label for each in losers}))} had yet to take."
        if losers
        else ""
    )


@handles
def reset(call: Call, op: api.ResetDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        subject.rights.reset()
        if not subject.reading.schema:
            return Change(f"{subject.name!r} has never been written, so there was nothing to reset.")
        return Change(
            f"Emptied {subject.name!r}, and kept its columns.{_dropping(subject, _every)}",
            writes.emptied(new_id(), subject.reading, subject.reading.schema),
            gives_up=_every,
        )

    return queue_action(call, op.on, op.name, RunKind.RESET, decide)


@handles
def clone(call: Call, op: api.CloneDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        subject.rights.clone()
        theirs = subject.view.main.state.results.get(subject.name)
        if theirs is None or not belongs(theirs, subject.name, subject.view.definitions):
            raise Refused(f"Production has no {subject.name!r} to clone.", "Fill it with a run or an import.")
        return Change(
            f"{subject.name!r} has production's rows and state. No data was copied.{_dropping(subject, _every)}",
            replace(theirs, id=new_id()),
            gives_up=_every,
            alongside=lambda view: take_productions_place(view, subject.name, cloned=True),
        )

    return queue_action(call, op.on, op.name, RunKind.CLONE, decide)


@handles
def discard(call: Call, op: api.DiscardDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        subject.rights.change_copy("discard")

        def drop(view: BranchView) -> None:
            take_productions_place(view, subject.name, cloned=False)
            pointers.drop(view.tx, view.branch, [subject.name])

        note = f"This branch has no copy of {subject.name!r} now.{_dropping(subject, _every)}"
        return Change(note, gives_up=_every, alongside=drop)

    return queue_action(call, op.on, op.name, RunKind.DISCARD, decide)


@handles
def restore(call: Call, op: api.RestoreDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        subject.rights.restore()
        view, name, reading = subject.view, subject.name, subject.reading
        old = earlier_version(view, name, op.version).result
        history = holder_of(view, name).history(name)
        later = {each.result.batch for each in history if each.number > op.version} - {old.batch}
        note = f"{name!r} has the rows of version {op.version} again."
        note += _dropping(subject, later.__contains__, refuse=view.role == "production" and not op.overwrite)
        if gone := list(contract.missing(old.filled, contract.surviving(old.filled, reading.schema))):
            note += f" They come without {listed(gone)}, which it no longer has."
        if (feed := old.intake.feed) and reading.result and reading.result.ledger != old.ledger:
            note += (
                f" Its next run takes the later batches that {feed!r} still has."
                f" To drop those, first restore {feed!r} too."
            )
        return Change(
            note,
            writes.restored(new_id(), reading, old, is_source=view.definitions.datasets[name].source),
            rewrite=not field_ids(old.filled) <= field_ids(reading.schema),
            gives_up=later.__contains__,
            checks=Checks.of(view.readings, name),
            others=OtherChecks.of(view.readings, name),
        )

    return queue_action(call, op.on, op.name, RunKind.RESTORE, decide)


@handles
def drop_batch(call: Call, op: api.DropBatch) -> tuple[str, ...]:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        view.standing(call.user).must_own_branch("drop its batches")
        of_feed = [
            (name, each)
            for name, kept in view.state.kept.items()
            for each in kept
            if each.feed.lower() == op.feed.lower()
        ]
        if (batch := next((each.batch for _, each in of_feed if each.id == op.id), None)) is None:
            raise NotFound(
                f"No batch {op.id} of {op.feed!r} is kept on {view.branch.name!r}.",
                "A run that fails on a kept batch gives its number.",
            )
        names = {name for name, each in of_feed if each.batch == batch}
        takers.release(
            tx, [each.id for name in names for each in view.state.kept[name] if each.batch == batch]
        )
        events.record(tx, call.user, "batch.drop", view.dataflow.name, view.branch.name, f"{op.feed} {op.id}")
        return tuple(sorted(names))


@handles
def drop_column(call: Call, op: api.DropColumn) -> RunInfo:
    def decide(subject: Subject) -> Change:
        reading, name = subject.reading, subject.name
        column = find("column", op.column, [field.name for field in reading.schema])
        subject.rights.delete_column(column, len(reading.schema))
        remaining = tuple(field for field in reading.schema if field.name != column)
        note = f"Deleted the column {column!r} of {name!r}."

        def alongside(view: BranchView) -> None:
            if held and produced:
                requests.note_deleted_column(view.tx, view.branch, name, column, run_identity(held))
            retract(view.tx, view.dataflow.id, [name], "a deleted column")
            datasets.change(
                view.tx,
                subject.stored,
                descriptions={c: t for c, t in subject.stored.descriptions.items() if c != column},
            )

        if (held := reading.result) is None:
            return Change(
                note,
                alongside=lambda view: _lend(view, subject, writes.emptied(new_id(), reading, remaining)),
            )
        if produced := not reading.source and column in (field.name for field in held.visible):
            note += " If its code still produces the column, the next run brings it back."
        result, has_values = (
            writes.without_column(new_id(), reading, remaining),
            column in (f.name for f in held.filled),
        )
        return Change(note, result, rewrite=has_values, alongside=alongside)

    return queue_action(call, op.on, op.name, RunKind.DROP_COLUMN, decide)


def _lend(view: BranchView, subject: Subject, shell: Result) -> None:
    results.store(view.tx, subject.stored.id, shell)
    pointers.point(
        view.tx, view.branch, {subject.name: shell}, {subject.name: subject.stored}, has_rows=False
    )


@handles
def delete(call: Call, op: api.DeleteDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        view, name = subject.view, subject.name
        if name in view.definitions.transformations:
            raise Refused(
                f"{name!r} is written by a transformation.", f"Delete that with `%transform delete {name}`."
            )
        check_unread(view.definitions, name)
        if view.role == "production" and view.definitions.orphaned(name):
            subject.rights.delete_orphan()
            _check_unread_elsewhere(view, name)
            return Change(
                f"Deleted {name!r} from production.",
                alongside=lambda now: _delete_orphan(now, name, call.user),
            )
        view.standing(call.user).must_be_able_to_edit()
        if view.definitions.orphaned(name) and view.in_production(name):
            raise Refused(
                f"{name!r} is in production, and a merge never deletes rows there.",
                "Once it is orphaned, its owner deletes it on main.",
            )
        note = (
            f"Deleted {name!r}."
            + " Once this is merged, production keeps it as an orphan." * view.in_production(name)
        )

        def remove(now: BranchView) -> None:
            save(now, call.user, name, removal_of(now, name), "Delete")

        return Change(note, alongside=remove)

    return queue_action(call, op.on, op.name, RunKind.DELETE, decide)


def _check_unread_elsewhere(main: BranchView, name: str) -> None:
    readers = [
        f"{other.dataflow.name}.{reader}@{other.branch.name}"
        for other in every_view(main.tx)
        for address in (f"{main.dataflow.name}.{name}", f"{name}@{MAIN}")[
            : 1 + (other.dataflow == main.dataflow)
        ]
        for reader in graph.readers_of(other.definitions, address)
    ]
    if readers:
        raise Refused(f"{name!r} is read by {listed(readers)}.", "Ask their owners to stop reading it.")


def _delete_orphan(view: BranchView, name: str, user: str) -> None:
    _check_unread_elsewhere(view, name)
    stored = view.ensure_stored([name])[name]
    commit(view, removal_of(view, name), Act.EDIT, user, f"Delete {name}")
    catalog.drop_table(view.tx, view.dataflow, stored)
