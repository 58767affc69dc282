"""Data diffs. The rows are compared in a worker, and only counts come back."""

from dataclasses import dataclass, replace

from ...api import diffs as api
from ...api.rows import ColumnInfo, Origin, RowSet
from ...engines.pool import RunWorkers
from ...model import contract
from ...model.access import joined
from ...model.codec import digest, encode
from ...model.definitions import Sensitivity
from ...model.errors import Invalid, listed
from ...model.names import find
from ...model.results import Result
from ...model.types import Kind, Schema, Type, by_name, walk
from ...worker.protocol import Compare, Compared, Table
from ..core.access import admit
from ..core.project import Project
from ..core.rows import is_kept, keep_rows, row_set, scratch_rows, table_of
from ..core.workers import ask


@dataclass(frozen=True)
class Side:
    origin: Origin
    result: Result | None
    """None where the branch does not have the dataset."""
    level: Sensitivity

    @property
    def schema(self) -> Schema:
        return self.result.visible if self.result else ()


@dataclass(frozen=True)
class _Answer:
    found: Compared
    rows: RowSet


def check_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < 1:
        raise Invalid(
            f"A tolerance is at least 0 and less than 1, which {tolerance:g} is not.",
            "For float noise, try 1e-9.",
        )


def compare(
    project: Project,
    name: str,
    before: Side,
    after: Side,
    key: tuple[str, ...],
    workers: RunWorkers | None = None,
    *,
    tolerance: float = 0.0,
    reuse: bool = False,
) -> api.DiffInfo:
    check_tolerance(tolerance)
    shared = _shared_columns(before, after)
    key = tuple(find("key column on both sides", column, [field.name for field in shared]) for column in key)
    same = before.result and after.result and before.result.files == after.result.files
    trail = joined(*(side.result.trail for side in (before, after) if side.result))
    with project.db.read() as tx:
        admit(tx, trail)
        old, new = (
            Table(
                name,
                _as_stored(shared, side.schema),
                table_of(project, tx, name, side.result).files if side.result and not same else (),
            )
            for side in (before, after)
        )
    level = Sensitivity.highest([before.level, after.level])
    question = digest(encode(old).decode(), encode(new).decode(), key, tolerance, trail)
    answer = project.answers.find(question) if reuse else None
    if not (isinstance(answer, _Answer) and is_kept(project, answer.rows)):
        with scratch_rows(project) as path:
            task = Compare(project.confinement, old, new, key, tolerance, str(path))
            found = ask(project, task, Compared, workers)
        # A screen takes another token for other rows, and one question always gives the same.
        path = path.replace(path.with_stem(question))
        answer = _Answer(
            found, keep_rows(path, found.schema, found.added + found.removed + found.changed, level, trail)
        )
        project.answers.keep(question, answer)
    found = answer.found
    why = f"The key {listed(key)} repeats" if key else "There is no key"
    return api.DiffInfo(
        dataset=name,
        before=before.origin,
        after=after.origin,
        key=key if found.keyed else (),
        note=None
        if found.keyed
        else f"{why}, so rows are compared whole: a changed row counts as removed and added.",
        tolerance=tolerance,
        added=found.added,
        removed=found.removed,
        changed=found.changed,
        unchanged=(after.result.row_count if after.result else 0) - found.added - found.changed,
        added_columns=_lacking(after.schema, shared if before.schema else ()),
        removed_columns=_lacking(before.schema, shared if after.schema else ()),
        columns=tuple(
            api.ComparedColumn(field.name, *counts)
            for field, counts in zip(shared, found.columns, strict=True)
        ),
        rows=replace(answer.rows, sensitivity=level),
        before_rows=row_set(before.result, level) if before.result else None,
        after_rows=row_set(after.result, level) if after.result else None,
    )


def _shared_columns(before: Side, after: Side) -> Schema:
    """The columns on which rows are compared. Against an absent dataset, that is all of them."""
    if not (before.schema and after.schema):
        return after.schema or before.schema
    return _common(after.schema, before.schema)


def _common(one: Schema, other: Schema) -> Schema:
    theirs, common = by_name(other), []
    for field in one:
        match = theirs.get(field.name.lower())
        if match and {match.type.kind, field.type.kind} == {Kind.INTEGER, Kind.LONG}:
            common.append(replace(field, type=Type(Kind.LONG)))
        elif match and (match.type.kind, match.type.scale) == (field.type.kind, field.type.scale):
            members = _common(field.type.fields, match.type.fields)
            whole = len(members) == len(field.type.fields)
            if whole or (members and field.type.kind is Kind.STRUCT):
                digits = max(field.type.precision, match.type.precision)
                common.append(replace(field, type=replace(field.type, fields=members, precision=digits)))
    return tuple(common)


def _as_stored(shared: Schema, own: Schema) -> Schema:
    """The shared columns under one side's field ids, which a rehearsal's new columns do not share with a branch's."""
    stored = by_name(own)
    pairs = ((field, stored.get(field.name.lower(), field)) for field in shared)
    return tuple(
        replace(f, id=mine.id, type=replace(f.type, fields=_as_stored(f.type.fields, mine.type.fields)))
        for f, mine in pairs
    )


def _lacking(schema: Schema, other: Schema) -> tuple[ColumnInfo, ...]:
    types = {path: field.type for path, field in walk(schema)}
    return tuple(
        ColumnInfo(path, str(types[path]), types[path].kind) for path in contract.missing(schema, other)
    )


def usable_key(key: tuple[str, ...], before: Side, after: Side) -> tuple[str, ...]:
    """A dataset's own key, unless one side lacks a column of it."""
    shared = by_name(_shared_columns(before, after))
    return key if all(column.lower() in shared for column in key) else ()
