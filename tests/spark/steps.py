"""Steps that the tests of several kinds of cluster run."""

import psutil
import pytest

from branchflow_jupyter import BranchflowError

from ..every_type import ALL_TYPES, ALL_TYPES_SQL, SHOWN
from ..support import eventually, read

_IMPORTS = "import pyspark.pandas as ps\nfrom pyspark.sql import DataFrame, functions as F\n"


def pyspark(branch, name, body, parameters="", **options):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return branch.transform(
        name, f"{_IMPORTS}def transform({parameters}):\n{lines}", language="python", **options
    )


def pass_every_type(branch, first=""):
    """Save steps that each give `ALL_TYPES`, and return their names. Those in PySpark begin with the lines `first`."""
    branch.import_frame("given", ALL_TYPES)
    branch.transform("by_sql", "from given")
    branch.transform("by_constants", ALL_TYPES_SQL)
    pyspark(branch, "by_pyspark", f"{first}return by_sql.repartition(3)", "by_sql: DataFrame, ctx")
    body = f"{first}return by_pyspark[by_pyspark.row > 0]"
    pyspark(branch, "by_pandas_on_spark", body, "by_pyspark: ps.DataFrame, ctx")
    code = "import polars as pl\ndef transform(by_pyspark: pl.LazyFrame): return by_pyspark"
    branch.transform("by_polars", code, language="python")
    branch.transform("by_pandas", "def transform(by_polars): return by_polars", language="python")
    return ["by_sql", "by_constants", "by_pyspark", "by_pandas_on_spark", "by_polars", "by_pandas"]


def assert_every_type(branch, name):
    assert {column.name: column.type for column in branch.dataset(name).columns} == SHOWN
    assert read(branch, name).sort_by("row").to_pylist() == ALL_TYPES.to_pylist()


def assert_cancelling_ends_the_task(branch, folder):
    """The task never ends by itself, so its process goes only if Spark is told to stop it."""
    mark = folder / "pid"
    body = f"""def stall(batches):
    import os, pathlib, time
    pathlib.Path({str(mark)!r}).write_text(f"{{os.getpid()}}.")
    time.sleep(600)
    yield from batches
return ctx.spark.range(1, numPartitions=1).mapInArrow(stall, "id long")"""
    pyspark(branch, "endless", body, "ctx")
    run = branch.run("endless", background=True)
    task = psutil.Process(int(eventually(lambda: mark.exists() and mark.read_text(), 180).rstrip(".")))

    run.cancel()

    with pytest.raises(BranchflowError, match="cancelled"):
        run.wait()
    eventually(lambda: not task.is_running() or task.status() == psutil.STATUS_ZOMBIE)
