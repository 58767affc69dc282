"""The tables and the queries of TPC-H, a benchmark of the Transaction Processing Performance Council."""

import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

import duckdb

from branchflow_jupyter.client import Branch

from .timing import expect, seconds

TABLES = ("lineitem", "orders", "customer", "part", "partsupp", "supplier", "nation", "region")
REWRITE = "select * replace (l_quantity + 1 as l_quantity) from {}"


def generate(folder: Path, table: str, scale: float) -> Path:
    into = folder / str(scale)
    command = ["tpchgen-cli", "parquet", "-s", str(scale), f"--tables={table}", f"--output-dir={into}"]
    subprocess.run(command, check=True, capture_output=True)
    return into / f"{table}.parquet"


def copy(plain: duckdb.DuckDBPyConnection, query: str, path: Path) -> str:
    plain.execute(f"copy ({query}) to '{path}' (format parquet, compression zstd, compression_level 1)")
    return f"'{path}'"


def queries() -> list[str]:
    return Path(__file__).with_suffix(".sql").read_text().split(";")[:-1]


def build(branch: Branch, folder: Path, scale: float, numbers: Sequence[int], cluster: str) -> float:
    """The seconds in which `cluster` computes these queries as steps. Their rows must be plain DuckDB's."""
    plain, chosen = duckdb.connect(), {f"q{number}": queries()[number - 1] for number in numbers}
    for table in (
        each for each in TABLES if any(re.search(rf"\b{each}\b", text) for text in chosen.values())
    ):
        branch.import_file(table, path := generate(folder, table, scale))
        plain.execute(f"create view {table} as from '{path}'")
    for name, text in chosen.items():
        branch.transform(name, text)
    branch.use_cluster(cluster)
    taken = seconds(branch.run)
    for name, text in chosen.items():
        found, wanted = branch.read(name).to_pylist(), plain.sql(text).fetchall()
        expect((name, [_rounded(row.values()) for row in found]), (name, list(map(_rounded, wanted))))
    return taken


def _rounded(row: Iterable[object]) -> list[object]:
    """The last digits of an average depend on the order of its terms."""
    return [f"{each:.10g}" if isinstance(each, float) else each for each in row]
