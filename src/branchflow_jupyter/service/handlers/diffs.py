"""Comparing a dataset, or a whole branch, with another branch."""

from dataclasses import replace

from ...api import diffs as api
from ...api.rows import Origin
from ...model.definitions import Sensitivity
from ...model.errors import Refused
from ...model.names import MAIN, Address, spelled
from ..core.access import why_closed
from ..core.branch_views import BranchView, locate, origin_of
from ..core.changes import changes_between
from ..core.dispatch import handles
from ..core.project import Call
from ..review.diffs import Side, check_tolerance, compare, usable_key


def _side(view: BranchView, name: str, asked: BranchView) -> Side:
    if name not in view.definitions.datasets:
        return Side(Origin(name, view.branch.name), None, Sensitivity.PUBLIC)
    address = name if view.branch == asked.branch else f"{name}@{view.branch.name}"
    reading = view.readings[name]
    return Side(
        origin_of(address, reading),
        reading.result or asked.readings.rows(_as_stored(view, address)),
        reading.sensitivity,
    )


def _as_stored(view: BranchView, address: str) -> str:
    at = Address.parse(address)
    return str(
        replace(at, dataset=next((old for old, new in view.renames.items() if new == at.dataset), at.dataset))
    )


def _other(view: BranchView, against: str | None) -> BranchView:
    other = view.sibling(against or MAIN)
    if other.branch == view.branch:
        raise Refused(
            f"This would compare {view.branch.name!r} with itself.",
            "Compare it from another branch. In a cell: name the other side with `--against BRANCH`.",
        )
    return other.named_as(view.definitions)


def _own_key(name: str, before: Side, after: Side, *views: BranchView) -> tuple[str, ...]:
    keys = (view.definitions.datasets[name].key for view in views if name in view.definitions.datasets)
    return usable_key(next((key for key in keys if key), ()), before, after)


@handles
def diff_dataset(call: Call, op: api.DiffDataset) -> api.DiffInfo:
    with call.project.db.read() as tx:
        asked, address = locate(tx, op.on), Address.parse(op.name)
        if address.dataflow:
            raise Refused(
                f"{op.name!r} is in the library, which has no branches to compare.",
                "Open its dataflow first.",
            )
        view = asked.sibling(address.branch) if address.branch else asked
        other = _other(view, op.against)
        name = (
            spelled(address.dataset, other.definitions.datasets)
            or view.definitions.dataset(address.dataset).name
        )
        before, after = _side(other, name, asked), _side(view, name, asked)
        key = _own_key(name, before, after, view, other) if op.key is None else op.key
    return compare(call.project, name, before, after, key, tolerance=op.tolerance, reuse=op.reuse)


@handles
def diff_branch(call: Call, op: api.DiffBranch) -> api.BranchDiff:
    check_tolerance(op.tolerance)
    identical, not_run, closed, pending = [], [], [], []
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        other = _other(view, op.against)
        for name in sorted({*view.definitions.datasets, *other.definitions.datasets}):
            held = [each.readings[name].result for each in (other, view) if name in each.definitions.datasets]
            if None in held:
                not_run.append(name)
            elif len(held) == 2 and len({(result.files, result.visible) for result in held if result}) == 1:
                identical.append(name)
            elif why_closed(tx, *held):
                closed.append(name)
            else:
                before, after = _side(other, name, view), _side(view, name, view)
                pending.append((name, before, after, _own_key(name, before, after, view, other)))
        changes = changes_between(other.as_stored.definitions, view.definitions)
    diffs = [compare(call.project, *each, tolerance=op.tolerance, reuse=op.reuse) for each in pending]
    differing = tuple(
        diff for diff in diffs if diff.rows.row_count or diff.added_columns or diff.removed_columns
    )
    identical += (diff.dataset for diff in diffs if diff not in differing)
    return api.BranchDiff(
        view.ref,
        other.branch.name,
        op.tolerance,
        changes,
        differing,
        tuple(sorted(identical)),
        tuple(not_run),
        tuple(closed),
    )
