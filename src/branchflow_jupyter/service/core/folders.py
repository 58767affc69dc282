"""A branch as its folder would have it, and what the two last agreed on."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

from ...model.definitions import Definitions, Key
from ...model.folders import syncs as rules
from ...model.folders.entries import Entry, entries_of
from ...model.folders.syncs import Sync
from ...model.keying import given_columns
from ...model.merge import merge
from ...model.reading import Reading
from ...model.types import Schema
from ...model.variables import Value
from ...state import syncs, versions
from .branch_views import BranchView


def entries_on(view: BranchView) -> dict[Key, Entry]:
    entries, stored = entries_of(view.definitions), view.stored(view.definitions.datasets)
    for name in view.definitions.datasets:
        if name not in view.definitions.transformations:
            entries["dataset", name] = replace(
                entries["dataset", name], columns=columns_of(view.readings[name])
            )
        if name in stored and (described := stored[name].descriptions):
            entries["dataset", name] = replace(entries["dataset", name], column_descriptions=described)
    return entries


def columns_of(reading: Reading) -> dict[str, str]:
    """Those that an import would bring."""
    schema = reading.earlier.schema if reading.earlier else reading.schema
    return types_of(given_columns(reading.dataset, schema) if reading.dataset else schema)


def types_of(schema: Schema) -> dict[str, str]:
    return {field.name: field.type.sql for field in schema}


def variables_on(view: BranchView) -> dict[str, Value]:
    return {name: value for name, value in view.state.variables.items() if not value.secret}


def is_behind(view: BranchView) -> bool:
    """Whether production has a version that is not in the branch's past."""
    head = view.main.branch.version_id
    return not view.branch.is_main and versions.latest_common(view.tx, view.branch.version_id, head) != head


def syncs_behind(view: BranchView, marks: Collection[str]) -> list[Sync]:
    return rules.behind(marks, syncs.of_dataflow(view.tx, view.dataflow.id))


def edited_since(view: BranchView, behind: list[Sync], wanted: Mapping[Key, Entry]) -> dict[Key, str]:
    """The label of each definition that was edited in Branchflow, and that `wanted` would change again."""
    base, held = entries_of(_last_agreed(view, behind)), entries_of(view.definitions)
    keys = rules.edited_definitions(base, held, wanted)
    return {key: each.label for key in keys if (each := held.get(key) or base.get(key))}


def variables_edited_since(view: BranchView, behind: list[Sync], wanted: Mapping[str, Value]) -> set[str]:
    """The same for variables."""
    bases = [each.unversioned for each in syncs.contents_of(view.tx, rules.latest(behind, view.branch.id))]
    return rules.edited_since(bases, rules.unversioned((), variables_on(view)), rules.unversioned((), wanted))


def _last_agreed(view: BranchView, behind: list[Sync]) -> Definitions:
    """The definitions that the branch would have if nothing had been edited in Branchflow since."""
    tx = view.tx
    seen = rules.last_seen(view.branch.version_id, behind, versions.parents_in(tx, view.dataflow.id))
    agreed = versions.definitions_of(tx, seen[0] if seen else versions.EMPTY)
    for one, other in pairwise(seen):
        base = versions.definitions_of(tx, versions.latest_common(tx, one, other))
        agreed = merge(base, versions.definitions_of(tx, other), agreed, lambda each: each, {}).definitions
    return agreed
