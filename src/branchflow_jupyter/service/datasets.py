"""Listing, describing and opening datasets."""

from dataclasses import replace

from ..api import datasets as api
from ..api.rows import ColumnInfo
from ..model import graph
from ..model.definitions import Sensitivity
from ..model.errors import NotFound
from ..state import datasets, pointers
from ..state.pointers import HistoryEntry
from .dispatch import handles
from .places import Place, locate, origin_of
from .project import Call
from .rows import columns_of, row_set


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


@handles
def get_dataset(call: Call, op: api.GetDataset) -> api.DatasetInfo:
    with call.project.db.read() as tx:
        asked = locate(tx, op.on)
        place, name = asked.home_of(op.name)
        dataset, reading = place.definitions.datasets[name], place.readings[name]
        stored = datasets.find(tx, place.dataflow, [name]).get(name)
        descriptions = stored.descriptions if stored else {}
        columns: tuple[ColumnInfo, ...] = tuple(
            replace(column, description=descriptions.get(column.name))
            for column in columns_of(reading.schema, reading.result.visible if reading.result else None)
        )
        return api.DatasetInfo(
            **vars(summarise(place, name, asked.resolve(op.name))),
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
            referenced=stored is not None and stored.referenced,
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
        return api.OpenedRows(row_set(result, level), replace(origin_of(address, reading), stale=None))
