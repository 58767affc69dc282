import pyarrow as pa
import pytest

from ..support import read

SCHEMA = pa.schema({"id": pa.int32(), "customer": pa.string(), "amount": pa.int64()})


def events(*rows):
    """Each row is an id, a customer and an amount."""
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)


def rows(branch, name, **options):
    return sorted((tuple(row.values()) for row in read(branch, name, **options).to_pylist()), key=repr)


def types(branch, name):
    return {column.name: column.type for column in branch.dataset(name).columns}


@pytest.fixture
def shop(project):
    """In production: events (append) → log (append), events → totals, and daily (replace) → days (append)."""
    dataflow = project.create_dataflow("shop")
    main = dataflow.main
    main.import_frame("events", events((1, "ada", 10), (2, "bo", 20)), mode="append")
    main.import_frame("daily", events((1, "ada", 1)))
    main.transform("log", "select id, customer, amount from events", mode="append")
    main.transform("days", "from daily", mode="append")
    main.transform("totals", "select customer, sum(amount)::bigint as amount from events group by all")
    dataflow.deploy(reference_all=True)
    main.import_frame("events", events((3, "ada", 30)))
    main.import_frame("daily", events((2, "bo", 2)))
    main.run()
    return dataflow


@pytest.fixture
def main(shop):
    return shop.main
