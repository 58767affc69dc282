"""TPC-H, against plain DuckDB doing the same work."""

import subprocess
import tempfile
from pathlib import Path

import duckdb

from .notebook import Notebook
from .timing import expect, header, medians, row, seconds

REWRITE = "select * replace (l_quantity + 1 as l_quantity) from {}"
EDIT = "select * replace (o_shippriority + (o_orderkey % 100 = 0)::int as o_shippriority) from {}"


def generate(folder: Path, table: str, scale: int) -> Path:
    command = [
        "tpchgen-cli",
        "parquet",
        "-s",
        str(scale),
        f"--tables={table}",
        f"--output-dir={folder / str(scale)}",
    ]
    subprocess.run(command, check=True, capture_output=True)
    return folder / str(scale) / f"{table}.parquet"


def copy(plain: duckdb.DuckDBPyConnection, query: str, path: Path) -> str:
    plain.execute(f"copy ({query}) to '{path}' (format parquet, compression zstd, compression_level 1)")
    return f"'{path}'"


def rewrite(cell: Notebook, plain: duckdb.DuckDBPyConnection, folder: Path) -> float:
    lineitem = generate(folder, "lineitem", 1)
    cell(f"%dataflow create rewrite\n%dataset import lineitem {lineitem}")
    cell(f"%%transform rewritten\n{REWRITE.format('lineitem')}")
    source = copy(plain, f"from '{lineitem}'", folder / "source.parquet")
    ours, theirs = medians(
        lambda: cell("%run_transform rewritten --force"),
        lambda: copy(plain, REWRITE.format(source), folder / "rewritten.parquet"),
        repeats=3,
    )
    expect(cell("%dataset show rewritten").row_count, 6_001_215)
    row("A step that rewrites `lineitem` at scale 1, against `COPY`", ours, theirs, 1.25)
    return ours


def preview(cell: Notebook) -> None:
    cell("%%run_transform few\nfrom rewritten limit 10000")
    large, small = medians(
        lambda: cell("%dataset show rewritten"), lambda: cell("%dataset show few"), repeats=11
    )
    row("The first page of 6 million rows, against 10,000", large, small, 2)


def diff(cell: Notebook, plain: duckdb.DuckDBPyConnection, folder: Path) -> None:
    orders = generate(folder, "orders", 1)
    cell(f"%dataflow create compare\n%dataset import raw {orders}")
    cell("%%transform orders\nfrom raw")
    cell("%dataflow deploy\n%branch create edit")
    cell(f"%%run_transform orders\n{EDIT.format('raw')}")
    before = copy(plain, f"from '{orders}'", folder / "before.parquet")
    after = copy(plain, EDIT.format(before), folder / "after.parquet")
    differs = " or ".join(
        f"a.{name} is distinct from b.{name}" for name in plain.sql(f"from {before}").columns[1:]
    )
    by_hand = (
        f"select count_if(a.o_orderkey is null), count_if(b.o_orderkey is null), count_if({differs}) "
        f"from {before} a full join {after} b on a.o_orderkey = b.o_orderkey"
    )
    ours, theirs = medians(
        lambda: cell("%diff orders --key o_orderkey"), lambda: plain.sql(by_hand).fetchall(), repeats=5
    )
    found = cell("%diff orders --key o_orderkey")
    expect([(found.added, found.removed, found.changed)], plain.sql(by_hand).fetchall())
    row("A keyed diff of `orders` with 1% changed, against one join", ours, theirs, 2.5)


def at_scale_10(cell: Notebook, folder: Path, at_scale_1: float) -> None:
    cell(f"%dataflow create large\n%dataset import lineitem {generate(folder, 'lineitem', 10)}")
    cell("%cluster add small --memory 2GB\n%cluster use small")
    cell(f"%%transform rewritten\n{REWRITE.format('lineitem')}")
    taken = seconds(lambda: cell("%run_transform rewritten"))
    expect(cell("%dataset show rewritten").row_count, 59_986_052)
    row("That step at scale 10 in 2 GB, against scale 1", taken, at_scale_1, 12)


def main() -> None:
    header()
    with tempfile.TemporaryDirectory() as name, duckdb.connect() as plain:
        folder, cell = Path(name), Notebook(Path(name, "project"))
        at_scale_1 = rewrite(cell, plain, folder)
        preview(cell)
        diff(cell, plain, folder)
        at_scale_10(cell, folder, at_scale_1)
