"""Fourteen types, by each writer and by each reader."""

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import connect
from branchflow_jupyter.frames.pandas_frames import to_pandas

from ..every_type import ALL_TYPES, ALL_TYPES_SQL, CASES, SHOWN
from ..support import catalog, python

pytestmark = pytest.mark.xdist_group("every type")

FRAMES = {"pandas": "pd.DataFrame", "polars": "pl.DataFrame", "lazy": "pl.LazyFrame", "arrow": "pa.Table"}
IMPORTS = ["arrow_frame", "pandas_frame", "polars_frame", "parquet_file"]
WRITERS = [*IMPORTS, "sql_literals", "sql_step", *(f"{name}_step" for name in FRAMES)]
STEP_READERS = ["sql", *FRAMES]
READERS = [
    *(f"{name} step" for name in STEP_READERS),
    "arrow",
    "pandas",
    "polars",
    "query",
    "pyiceberg",
    "scan_iceberg",
]


def copy(main, name, source, how):
    if how == "sql":
        main.transform(name, f"from {source}")
    else:
        python(main, name, "return rows", f"rows: {FRAMES[how]}", inputs={"rows": source})


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """For each writer and reader, the types that the dataset has and the table that the reader got."""
    folder = tmp_path_factory.mktemp("types")
    dataflow = connect(folder / "project", "ann").create_dataflow("types")
    main = dataflow.main
    pq.write_table(ALL_TYPES, folder / "all.parquet")
    main.import_frame("arrow_frame", ALL_TYPES)
    main.import_frame("pandas_frame", to_pandas(ALL_TYPES))
    main.import_frame("polars_frame", pl.from_arrow(ALL_TYPES))
    main.import_file("parquet_file", folder / "all.parquet")
    main.transform("sql_literals", ALL_TYPES_SQL)
    for how in STEP_READERS:
        copy(main, f"{how}_step", "arrow_frame", how)
    for writer in WRITERS:
        for how in STEP_READERS:
            copy(main, f"{writer}_by_{how}", writer, how)
    dataflow.deploy()

    def read(writer, reader):
        name = f"{writer}_by_{reader.split()[0]}" if reader.endswith("step") else writer
        table = catalog(folder / "project").load_table(f"types.{name}")
        rows = {
            "pandas": lambda: pa.Table.from_pandas(main.read(name, "pandas", exact=True)),
            "polars": lambda: main.read(name, "polars").to_arrow(),
            "query": lambda: main.query(f"from {name}").to_arrow(),
            "pyiceberg": lambda: table.scan().to_arrow(),
            "scan_iceberg": lambda: pl.scan_iceberg(table).collect().to_arrow(),
        }.get(reader, lambda: main.read(name))()
        return {column.name: column.type for column in main.dataset(name).columns}, rows

    return read


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("writer", WRITERS)
def test_every_type_passes_unchanged(found, writer, reader):
    types, rows = found(writer, reader)

    assert types == SHOWN
    assert {name: rows[name].to_pylist() for name, *_ in CASES} == {
        name: values for name, _, _, values, _ in CASES
    }
