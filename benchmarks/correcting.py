"""A rebuild by query, an erasure and a rename of 6M rows, through the magics."""

import itertools
import tempfile
from pathlib import Path

import duckdb

from . import tpch
from .notebook import Notebook
from .timing import expect, header, medians, row, seconds

_QUERY = "select * replace (l_linenumber::bigint as l_linenumber) from {} where l_suppkey <> {}"


def _load(cell: Notebook, plain: duckdb.DuckDBPyConnection, folder: Path) -> str:
    """`whole` is one batch, and `monthly` has one for each month."""
    given = tpch.generate(folder, "lineitem", 1)
    cell(f"%dataflow create corrections\n%dataset import whole {given}")
    by_month = "select *, date_trunc('month', l_shipdate) as month"
    plain.execute(
        f"copy ({by_month} from '{given}') to '{folder / 'months'}' (format parquet, partition_by month)"
    )
    for path in sorted((folder / "months").glob("*/*.parquet")):
        cell(f'%dataset import monthly "{path}" --mode append')
    cell("%dataflow deploy")
    return tpch.copy(plain, f"from '{given}'", folder / "own.parquet")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="branchflow-") as name, duckdb.connect() as plain:
        folder, numbers = Path(name), itertools.count(1)
        cell = Notebook(folder / "project")
        own = _load(cell, plain, folder)

        def copy() -> None:
            tpch.copy(plain, _QUERY.format(own, 1), folder / "plain.parquet")

        def rebuild(dataset: str, options: str = "") -> None:
            cell(f"%branch create fix{(number := next(numbers))} --from main")
            cell(f"%%dataset rebuild {dataset} {options}\n{_QUERY.format(dataset, number)}")

        header()
        for dataset, batches in (("whole", "one batch"), ("monthly", "84 batches")):
            times = medians(lambda dataset=dataset: rebuild(dataset), copy, repeats=3)
            row(f"Rebuild 6M rows in {batches} by query, against `COPY`", *times, 1.5)
        rebuild("whole", "--erase")
        cell("%merge submit --title Erase")
        row("Approve the same with `--erase`", seconds(lambda: cell("%merge approve")), times[1], 1.5)
        left = plain.sql(f"select count(*) from ({_QUERY.format(own, next(numbers) - 1)})").fetchall()[0][0]
        expect(cell("%dataset show whole@main").row_count, left)
        cell("%branch create rename --from main")
        renaming = "%dataset rename monthly lines\n%merge submit --title Rename\n%merge approve"
        print(f"\nRenaming 6M rows, submitted and approved, takes {seconds(lambda: cell(renaming)):.3f} s.")
