"""Listing, describing and opening datasets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..api import datasets as api
from ..api.changes import Saved
from ..api.rows import ColumnInfo
from ..model import contract, graph, limits
from ..model.authoring import edited_dataset
from ..model.dataset_rights import DatasetRights, refusal_of
from ..model.definitions import Sensitivity
from ..model.errors import Invalid, NotFound
from ..model.names import find, is_local
from ..model.status import RunKind
from ..state import datasets, events, pointers
from ..state.pointers import HistoryEntry
from .dispatch import handles
from .editing import save
from .places import Place, locate, origin_of
from .project import Call
from .rows import columns_of, lend_table, row_set
from .writing import table_of


def summarise(place: Place, name: str, address: str | None = None) -> api.DatasetSummary:
    definitions, reading = place.definitions, place.readings[name]
    dataset, step = definitions.datasets[name], definitions.transformations.get(name)
    return api.DatasetSummary(
        name=address or name,
        source=dataset.source,
        orphaned=definitions.orphaned(name),
        mode=dataset.mode,
        classification=dataset.classification,
        sensitivity=reading.sensitivity,
        freshness=reading.freshness,
        origin=origin_of(address or name, reading),
        row_count=reading.result.row_count if reading.result else 0,
        inputs=step.inputs if step else (),
    )


def summarise_all(place: Place) -> tuple[api.DatasetSummary, ...]:
    """In running order."""
    names = graph.upstream(place.definitions, sorted(place.definitions.datasets))
    return tuple(summarise(place, name) for name in names)


@handles
def list_datasets(call: Call, op: api.ListDatasets) -> tuple[api.DatasetSummary, ...]:
    with call.project.db.read() as tx:
        return summarise_all(locate(tx, op.on))


def rights_over(place: Place, name: str, user: str) -> DatasetRights:
    dataset = place.definitions.datasets[name]
    if not place.in_production(name):
        return DatasetRights(place.standing(user), dataset, None)
    # Naming yourself its owner on a branch gives you no right over production's.
    owner = place.main.definitions.datasets[name].owner
    return DatasetRights(
        place.standing(user), replace(dataset, owner=owner), place.main.readings[name].schema
    )


@handles
def get_dataset(call: Call, op: api.GetDataset) -> api.DatasetInfo:
    with call.project.db.read() as tx:
        asked = locate(tx, op.on)
        place, name = asked.home_of(op.name)
        address, dataset, reading = (
            asked.resolve(op.name),
            place.definitions.datasets[name],
            place.readings[name],
        )
        stored, rights = (
            datasets.find(tx, place.dataflow, [name]).get(name),
            rights_over(place, name, call.user),
        )
        step = place.definitions.transformations.get(name)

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
        )
        return api.DatasetInfo(
            **vars(summarise(place, name, address)),
            on=asked.ref,
            columns=columns,
            rows=replace(row_set(reading.result, reading.sensitivity), columns=columns)
            if reading.result
            else None,
            title=dataset.title,
            description=dataset.description,
            owner=dataset.owner or place.dataflow.owner,
            labels=dataset.labels,
            key=dataset.key,
            referenced=name
            in datasets.referenced(tx, place.dataflow) | datasets.proposed_references_of(tx, place.branch.id),
            chooses_sensitivity=not (step and step.inputs),
            refusals=api.DatasetRefusals(*map(refusal, attempts)),
        )


@handles
def set_metadata(call: Call, op: api.SetMetadata) -> Saved:
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        dataset = edited_dataset(place.definitions.dataset(op.name), op.edit)
        if op.edit.key and (columns := [field.name for field in place.readings[dataset.name].schema]):
            dataset = replace(dataset, key=tuple(find("column", column, columns) for column in dataset.key))
        return save(place, call.user, dataset.name, {("dataset", dataset.name): dataset}, "Describe")


@handles
def describe_column(call: Call, op: api.DescribeColumn) -> None:
    if len(op.text) > limits.METADATA_CHARACTERS:
        raise Invalid(
            f"A description can have at most {limits.METADATA_CHARACTERS:,} characters.", "Shorten it."
        )
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        name = place.definitions.dataset(op.name).name
        rights_over(place, name, call.user).describe()
        columns = [field.name for field in place.readings[name].schema]
        column = find("column", op.column, columns, otherwise=f"{name!r} has no columns until it has run.")
        stored = datasets.ensure(tx, place.dataflow, [name])[name]
        described = {**stored.descriptions, column: op.text.strip()}
        datasets.change(tx, stored, descriptions={each: text for each, text in described.items() if text})
        events.record(
            tx, call.user, "column.describe", place.dataflow.name, place.branch.name, f"{name}.{column}"
        )


@handles
def list_history(call: Call, op: api.ListHistory) -> tuple[api.DatasetVersion, ...]:
    with call.project.db.read() as tx:
        place, name = locate(tx, op.on).home_of(op.name)
        entries = pointers.history_of(
            tx, holder_of(place, name).branch, name, limit=max(0, min(op.limit, 10_000))
        )
    return tuple(
        api.DatasetVersion(
            e.number, e.result.row_count, len(e.result.schema), RunKind(e.kind), e.run_id, e.user, e.at
        )
        for e in entries
    )


def holder_of(place: Place, name: str) -> Place:
    """The branch whose history a dataset has here."""
    return place.main if place.readings[name].inherited else place


def earlier_version(place: Place, name: str, number: int) -> HistoryEntry:
    holder = holder_of(place, name)
    if 0 < number < 2**31 and (found := pointers.history_of(place.tx, holder.branch, name, number=number)):
        return found[0]
    raise NotFound(
        f"{name!r} has no version {number} on {holder.branch.name!r}.",
        f"`%dataset history {name}` lists them.",
    )


@handles
def open_dataset(call: Call, op: api.OpenDataset) -> api.OpenedRows:
    with call.project.db.read() as tx:
        asked = locate(tx, op.on)
        place, name = asked.home_of(op.name)
        address, reading = asked.resolve(op.name), place.readings[name]
        if op.version is None:
            return api.OpenedRows(
                row_set(asked.readings.rows(address), reading.sensitivity), origin_of(address, reading)
            )
        result = earlier_version(place, name, op.version).result
        level = Sensitivity.highest([reading.sensitivity, result.sensitivity])
        # A deleted column's values do not come back through the history.
        table = replace(
            table_of(call.project, tx, name, result), schema=contract.surviving(result.schema, reading.schema)
        )
        rows = lend_table(call.project, table, result.row_count, level)
        return api.OpenedRows(rows, replace(origin_of(address, reading), stale=None))
