"""Changes to one dataset that no transformation makes: reset, clone, discard, restore, and deletions."""

from dataclasses import replace

from ...api import datasets as api
from ...api.runs import RunInfo
from ...model import contract, graph
from ...model.definitions import Definition, Key, Mode
from ...model.errors import Refused, listed
from ...model.names import MAIN, find
from ...model.reading import Reading
from ...model.results import Result
from ...model.status import RunKind
from ...model.types import Schema, field_ids
from ...state import catalog, datasets, pointers, results, versions
from ...state.database import new_id
from ..core.branch_views import BranchView, every_view
from ..core.datasets import earlier_version
from ..core.dispatch import handles
from ..core.editing import check_unread, removal_of, save
from ..core.project import Call
from ..running.batches import check_no_batch_is_lost
from ..running.checks import Checks
from ..running.dataset_actions import Change, Subject, queue_action


def _emptied(reading: Reading, schema: Schema) -> Result:
    held = reading.result
    visible = contract.surviving(held.visible, schema) if held else schema
    blank = Result(new_id(), new_id(), schema, visible, mode=reading.mode, voided="it was reset")
    return replace(blank, remembered=held.remembered) if held else blank


@handles
def reset(call: Call, op: api.ResetDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        subject.rights.reset()
        if not subject.reading.schema:
            return Change(f"{subject.name!r} has never been written, so there was nothing to reset.")
        return Change(
            f"Emptied {subject.name!r}, and kept its columns.",
            _emptied(subject.reading, subject.reading.schema),
        )

    return queue_action(call, op.on, op.name, RunKind.RESET, decide)


@handles
def clone(call: Call, op: api.CloneDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        subject.rights.change_copy("clone")
        theirs = subject.view.main.state.results.get(subject.name)
        if theirs is None or theirs.mode is not subject.reading.mode:
            raise Refused(f"Production has no {subject.name!r} to clone.", "Fill it with a run or an import.")
        return Change(
            f"{subject.name!r} has production's rows and state. No data was copied.",
            replace(theirs, id=new_id()),
        )

    return queue_action(call, op.on, op.name, RunKind.CLONE, decide)


@handles
def discard(call: Call, op: api.DiscardDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        subject.rights.change_copy("discard")
        note = f"This branch has no copy of {subject.name!r} now."
        return Change(note, alongside=lambda view: pointers.drop(view.tx, view.branch, [subject.name]))

    return queue_action(call, op.on, op.name, RunKind.DISCARD, decide)


@handles
def restore(call: Call, op: api.RestoreDataset) -> RunInfo:
    def decide(subject: Subject) -> Change:
        subject.rights.restore()
        view, held = subject.view, subject.reading.result
        old = earlier_version(view, subject.name, op.version).result
        schema = subject.reading.schema
        result = replace(old, id=new_id(), schema=schema, visible=schema)
        if deleted := not field_ids(old.schema) <= field_ids(schema):
            result = replace(result, data_id=new_id())
        if old.mode is Mode.REPLACE and held and held.batch != old.batch and not op.overwrite:
            check_no_batch_is_lost(view, subject.reading)
        # It keeps the number of its batch, so a step that has taken those rows does not take them again.
        result = replace(result, batches=held.batches if held else old.batches)
        note = f"{subject.name!r} has the rows of version {op.version} again."
        if held and (feed := old.taken.feed) and held.taken.batch > old.taken.batch:
            note += (
                f" Its next run takes the later batches that {feed!r} still has."
                f" To drop those, first restore {feed!r} too, with `--overwrite`."
            )
        return Change(note, result, rewrite=deleted, checks=Checks.of(view.readings, subject.name))

    return queue_action(call, op.on, op.name, RunKind.RESTORE, decide)


@handles
def drop_column(call: Call, op: api.DropColumn) -> RunInfo:
    def decide(subject: Subject) -> Change:
        reading, name = subject.reading, subject.name
        column = find("column", op.column, [field.name for field in reading.schema])
        subject.rights.delete_column(column, len(reading.schema))
        remaining = tuple(field for field in reading.schema if field.name != column)
        note = f"Deleted the column {column!r} of {name!r}."

        def undescribe(view: BranchView) -> None:
            datasets.change(
                view.tx,
                subject.stored,
                descriptions={c: t for c, t in subject.stored.descriptions.items() if c != column},
            )

        if (held := reading.result) is None:
            return Change(note, alongside=lambda view: _lend(view, subject, _emptied(reading, remaining)))
        visible = contract.surviving(held.visible, remaining) or remaining
        result = replace(held, id=new_id(), schema=remaining, visible=visible)
        if produced := visible != held.visible:
            result = replace(result, data_id=new_id())
        if name in subject.view.definitions.transformations:
            # An append step that was stale would append its last batch again.
            result = replace(
                result, voided=None if held.mode is Mode.APPEND else "one of its columns was deleted"
            )
            note += " If its code still produces the column, the next run brings it back." * produced
        return Change(note, result, rewrite=produced, alongside=undescribe)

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
    changes: dict[Key, Definition | None] = removal_of(view, name)
    versions.commit(view.tx, view.branch, view.definitions.changed(changes), changes, user, f"Delete {name}")
    pointers.drop(view.tx, view.branch, [name])
    catalog.drop_table(view.tx, view.dataflow, name)
