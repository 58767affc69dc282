"""Production as other tools see it: the rows of Iceberg's SQL catalog."""

from collections.abc import Mapping

import sqlalchemy as sa

from ..model.errors import REPAIR, Refused
from . import datasets
from .database import Tx
from .dataflows import Dataflow
from .datasets import StoredDataset
from .tables import iceberg_namespaces, iceberg_tables

CATALOG = "branchflow"

_LOCATION = sa.select(iceberg_tables.c.metadata_location).where(
    iceberg_tables.c.catalog_name == CATALOG,
    iceberg_tables.c.table_namespace == sa.bindparam("namespace"),
    iceberg_tables.c.table_name == sa.bindparam("name"),
)


def add_namespace(tx: Tx, dataflow: Dataflow) -> None:
    tx.put(
        iceberg_namespaces,
        catalog_name=CATALOG,
        namespace=dataflow.name,
        property_key="exists",
        property_value="true",
    )


def drop_namespace(tx: Tx, dataflow: Dataflow) -> None:
    tx.execute(iceberg_tables.delete().where(iceberg_tables.c.table_namespace == dataflow.name))
    tx.execute(iceberg_namespaces.delete().where(iceberg_namespaces.c.namespace == dataflow.name))


def location_of(tx: Tx, dataflow: Dataflow, name: str) -> str | None:
    location: str | None = tx.execute(_LOCATION, {"namespace": dataflow.name, "name": name}).scalar()
    return location


def swap(tx: Tx, dataflow: Dataflow, dataset: StoredDataset, location: str) -> None:
    """Point the catalog at a new metadata file, unless something else has moved it since Branchflow did."""
    if location_of(tx, dataflow, dataset.name) != dataset.metadata_location:
        raise Refused(
            f"Another tool has changed the production table {dataflow.name}.{dataset.name}. Nothing was published.",
            f"Save what that tool wrote. {REPAIR} Have tools open the catalog read-only.",
        )
    point(tx, dataflow, dataset, location)


def point(tx: Tx, dataflow: Dataflow, dataset: StoredDataset, location: str) -> None:
    tx.put(
        iceberg_tables,
        catalog_name=CATALOG,
        table_namespace=dataflow.name,
        table_name=dataset.name,
        metadata_location=location,
        previous_metadata_location=dataset.metadata_location,
        iceberg_type="TABLE",
    )
    datasets.change(tx, dataset, metadata_location=location)


def leave_to_another_tool(tx: Tx, dataflow: Dataflow, name: str, location: str | None) -> None:
    row = (iceberg_tables.c.table_namespace == dataflow.name) & (iceberg_tables.c.table_name == name)
    tx.execute(
        iceberg_tables.update().where(row).values(metadata_location=location)
        if location
        else iceberg_tables.delete().where(row)
    )


def drop_table(tx: Tx, dataflow: Dataflow, dataset: StoredDataset) -> None:
    """Take a table out of production and out of the library."""
    leave_to_another_tool(tx, dataflow, dataset.name, None)
    datasets.change(tx, dataset, metadata_location=None, referenced=False, descriptions={})


def rename_tables(tx: Tx, dataflow: Dataflow, names: Mapping[str, str]) -> None:
    tx.rename(iceberg_tables.c.table_name, names, iceberg_tables.c.table_namespace == dataflow.name)
