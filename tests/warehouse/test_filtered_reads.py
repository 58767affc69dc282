"""Statistics that are wrong make readers skip rows that they were asked for."""

import polars as pl
import pyarrow as pa
import pytest
from pyiceberg.expressions import EqualTo, GreaterThan, IsNaN

from branchflow_jupyter.worker.parquet import BATCH_ROWS

from ..support import catalog, python

LONG, EMOJI = "z" * 9000, "🙂" * 3000


@pytest.mark.parametrize("writer", ["imported", "by_sql", "by_polars"])
def test_long_text_and_nan_are_found_in_any_row_group(project, home, writer):
    dataflow = project.create_dataflow("odd")
    main, filler = dataflow.main, BATCH_ROWS + 10
    main.import_frame(
        "imported", pa.table({"s": ["a"] * filler + [LONG, EMOJI], "f": [1.0] * filler + [float("nan"), 9.0]})
    )
    if writer == "by_sql":
        main.transform(writer, "from imported")
    elif writer == "by_polars":
        python(main, writer, "return imported", "imported: pl.LazyFrame")
    dataflow.deploy()
    table = catalog(home).load_table(f"odd.{writer}")

    filters = [EqualTo("s", LONG), EqualTo("s", EMOJI), IsNaN("f"), GreaterThan("f", 5.0)]
    assert [len(table.scan(row_filter=each).to_arrow()) for each in filters] == [1] * 4
    predicates = [pl.col("s") == LONG, pl.col("f").is_nan(), pl.col("f") > 100]
    assert [len(pl.scan_iceberg(table).filter(each).collect()) for each in predicates] == [1] * 3
    assert [
        main.query(f"from {writer} where {test}").row_count for test in ("isnan(f)", "f > 100", "f <> 1")
    ] == [1, 1, 2]
