"""The tables and the queries of TPC-H, a benchmark of the Transaction Processing Performance Council."""

import subprocess
from pathlib import Path

import duckdb

TABLES = ("lineitem", "orders", "customer", "part", "partsupp", "supplier", "nation", "region")
REWRITE = "select * replace (l_quantity + 1 as l_quantity) from {}"


def generate(folder: Path, table: str, scale: int) -> Path:
    into = folder / str(scale)
    command = ["tpchgen-cli", "parquet", "-s", str(scale), f"--tables={table}", f"--output-dir={into}"]
    subprocess.run(command, check=True, capture_output=True)
    return into / f"{table}.parquet"


def copy(plain: duckdb.DuckDBPyConnection, query: str, path: Path) -> str:
    plain.execute(f"copy ({query}) to '{path}' (format parquet, compression zstd, compression_level 1)")
    return f"'{path}'"


def queries() -> list[str]:
    return Path(__file__).with_suffix(".sql").read_text().split(";")[:-1]
