from datetime import date

import pyarrow as pa
import pytest

JANUARY, FEBRUARY, MARCH = (date(2024, month, 10) for month in (1, 2, 3))


def sales(*rows):
    """Each row is a day, a shop and an amount."""
    schema = pa.schema({"day": pa.date32(), "shop": pa.int64(), "amount": pa.int64()})
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


def rows(branch, name):
    return sorted((tuple(row.values()) for row in branch.read(name).to_pylist()), key=repr)


def ways(run):
    return {step.name: step.how for step in getattr(run, "info", run).steps if step.how}


@pytest.fixture
def main(project):
    """A draft with three months of `sales`, appended, and their `shops`."""
    main = project.create_dataflow("shop").main
    first = sales((JANUARY, 1, 10), (JANUARY, 2, 20), (FEBRUARY, 1, 30), (MARCH, 2, 40))
    main.import_frame("sales", first, mode="append")
    main.import_frame("shops", pa.table({"shop": [1, 2], "town": ["Ayr", "Bath"], "floor": [1, 1]}))
    return main
