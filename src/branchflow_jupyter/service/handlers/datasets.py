"""Listing, describing and opening datasets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...api import datasets as api
from ...api.changes import Saved
from ...api.rows import ColumnInfo
from ...model import contract, graph, limits
from ...model.authoring import edited_dataset
from ...model.definitions import Dataset, Sensitivity
from ...model.edits import MetadataEdit
from ...model.errors import Invalid, NotFound, Problem, refusal_of
from ...model.forecast import return_of_columns
from ...model.names import find, is_local
from ...model.partitions import partitioning_of
from ...model.status import RunKind
from ...model.types import Schema
from ...state import datasets, events, results
from ..core.access import why_closed
from ..core.branch_views import BranchView, locate, origin_of
from ..core.datasets import earlier_version, holder_of, rights_over, summarise, summarise_all
from ..core.dispatch import handles
from ..core.editing import save
from ..core.marking import shown_before_marking
from ..core.project import Call
from ..core.rebuilds import to_undo
from ..core.rows import columns_of, lend_table, row_set, table_of
from ..core.watched import look_at_folders


@handles
def list_datasets(call: Call, op: api.ListDatasets) -> tuple[api.DatasetSummary, ...]:
    with call.project.db.read() as tx:
        return summarise_all(look_at_folders(call.project, locate(tx, op.on)))


@handles
def get_dataset(call: Call, op: api.GetDataset) -> api.DatasetInfo:
    with call.project.db.read() as tx:
        asked = locate(tx, op.on)
        view, name = asked.home_of(op.name)
        if view.definitions.watched:
            look_at_folders(call.project, view, graph.upstream(view.definitions, [name]))
        address, dataset, reading = (
            asked.resolve(op.name),
            view.definitions.datasets[name],
            view.readings[name],
        )
        stored, rights = (
            view.stored([name]).get(name),
            rights_over(view, name, call.user),
        )
        step = view.definitions.transformations.get(name)

        def refusal(attempt: Callable[[], object]) -> str | None:
            return (
                refusal_of(attempt)
                if is_local(address)
                else f"{address!r} is read from elsewhere. Switch to where it is."
            )

        columns: tuple[ColumnInfo, ...] = tuple(
            replace(
                column,
                description=stored.descriptions.get(column.name) if stored else None,
                undeletable=refusal(partial(rights.delete_column, column.name, len(reading.schema))),
            )
            for column in columns_of(reading.schema, reading.result.visible if reading.result else None)
        )
        attempts = (
            rights.standing.must_be_able_to_edit,
            rights.describe,
            rights.reference,
            rights.reset,
            rights.restore,
            rights.clone,
        )
        return api.DatasetInfo(
            **vars(summarise(view, name, address)),
            on=asked.ref,
            columns=columns,
            rows=replace(row_set(reading.result, reading.sensitivity), columns=columns)
            if reading.result
            else None,
            title=dataset.title,
            description=dataset.description,
            owner=dataset.owner or view.dataflow.owner,
            labels=dataset.labels,
            key=dataset.key,
            referenced=name in view.referenced() | datasets.proposed_references_of(tx, view.branch.id),
            chooses_sensitivity=not (step and step.inputs),
            refusals=api.DatasetRefusals(*map(refusal, attempts)),
            columns_return=return_of_columns(on_branch=view.role == "branch") if step else None,
            can_undo_rebuild=bool(dataset.rebuilds) and refusal_of(partial(to_undo, view, name)) is None,
            awaits="update" if reading.behind else "rebuild" if reading.earlier else None,
            closed=Problem.of(closed) if (closed := why_closed(tx, reading.result)) else None,
            latest_by=dataset.latest_by,
            deleted_when=dataset.deleted_when,
            close_missing=dataset.close_missing,
            partition_by=dataset.partition_by,
            partitioned_by=tuple(map(str, reading.result.partitioning)) if reading.result else (),
            partitions=len({file.partition for file in results.files_of(tx, reading.result)})
            if reading.result and reading.result.partitioning
            else 0,
        )


@handles
def set_metadata(call: Call, op: api.SetMetadata) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        dataset = edited_dataset(view.definitions.dataset(op.name), op.edit)
        if op.edit.key and (columns := [field.name for field in view.readings[dataset.name].schema]):
            dataset = replace(dataset, key=tuple(find("column", column, columns) for column in dataset.key))
        _check_columns(view.readings[dataset.name].schema, dataset, op.edit)
        return save(view, call.user, dataset.name, {("dataset", dataset.name): dataset}, "Describe")


def _check_columns(schema: Schema, dataset: Dataset, edit: MetadataEdit) -> None:
    if edit.partition_by:
        partitioning_of(dataset.name, dataset.partition_by, schema)
    for column in filter(None, (edit.latest_by, edit.deleted_when) if schema else ()):
        find("column", column, [field.name for field in schema])


@handles
def describe_column(call: Call, op: api.DescribeColumn) -> None:
    if len(op.text) > limits.METADATA_CHARACTERS:
        raise Invalid(
            f"A description can have at most {limits.METADATA_CHARACTERS:,} characters.", "Shorten it."
        )
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        name = view.definitions.dataset(op.name).name
        rights_over(view, name, call.user).describe()
        columns = [field.name for field in view.readings[name].schema]
        column = find("column", op.column, columns, otherwise=f"{name!r} has no columns until it has run.")
        stored = view.ensure_stored([name])[name]
        described = {**stored.descriptions, column: op.text.strip()}
        datasets.change(tx, stored, descriptions={each: text for each, text in described.items() if text})
        events.record(
            tx, call.user, "column.describe", view.dataflow.name, view.branch.name, f"{name}.{column}"
        )


@handles
def list_history(call: Call, op: api.ListHistory) -> tuple[api.DatasetVersion, ...]:
    with call.project.db.read() as tx:
        view, name = locate(tx, op.on).home_of(op.name)
        entries = holder_of(view, name).history(name, limit=max(0, min(op.limit, 10_000)))
    return tuple(
        api.DatasetVersion(
            e.number, e.result.row_count, len(e.result.schema), RunKind(e.kind), e.run_id, e.user, e.at
        )
        for e in entries
    )


@handles
def open_dataset(call: Call, op: api.OpenDataset) -> api.OpenedRows:
    with call.project.db.read() as tx:
        asked = locate(tx, op.on)
        view, name = asked.home_of(op.name)
        address, reading = asked.resolve(op.name), view.readings[name]
        if op.version is None:
            if closed := why_closed(tx, reading.result):
                raise closed
            return api.OpenedRows(
                row_set(asked.readings.rows(address), reading.sensitivity), origin_of(address, reading)
            )
        result = earlier_version(view, name, op.version).result
        level = Sensitivity.highest([reading.sensitivity, result.sensitivity, result.taken_over])
        if level.storable and name in shown_before_marking(view):
            level = Sensitivity.CONFIDENTIAL
        # A deleted column's values do not come back through the history.
        table = replace(
            table_of(call.project, tx, name, result),
            schema=contract.surviving(result.schema, _last_columns(view, name, result.generation)),
        )
        if result.schema and not table.schema:
            raise NotFound(f"Every column of version {op.version} of {name!r} has been deleted since.")
        rows = lend_table(call.project, result, table, result.row_count, level)
        return api.OpenedRows(rows, replace(origin_of(address, reading), stale=None))


def _last_columns(view: BranchView, name: str, generation: str) -> Schema:
    reading = view.readings[name]
    if reading.result and reading.result.generation == generation:
        return reading.schema
    history = holder_of(view, name).history(name)
    return next(each.result.schema for each in history if each.result.generation == generation)
