"""TPC-H, against plain DuckDB doing the same work."""

import tempfile
from pathlib import Path

import duckdb

from .notebook import Notebook
from .timing import expect, header, medians, row, seconds
from .tpch import REWRITE, copy, generate

EDIT = "select * replace (o_shippriority + (o_orderkey % 100 = 0)::int as o_shippriority) from {}"


def rewrite(cell: Notebook, folder: Path) -> float:
    cell(f"%dataflow create rewrite\n%dataset import lineitem {generate(folder, 'lineitem', 1)}")
    cell(f"%%transform rewritten\n{REWRITE.format('lineitem')}")
    return medians(lambda: cell("%run_transform rewritten --force"), repeats=1)[0]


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
    row("A step that rewrites `lineitem` at scale 10 in 2 GB, against scale 1", taken, at_scale_1, 12)


def main() -> None:
    header()
    with tempfile.TemporaryDirectory() as name, duckdb.connect() as plain:
        folder, cell = Path(name), Notebook(Path(name, "project"))
        at_scale_1 = rewrite(cell, folder)
        preview(cell)
        diff(cell, plain, folder)
        at_scale_10(cell, folder, at_scale_1)
