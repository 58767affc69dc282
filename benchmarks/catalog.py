"""The REST catalog, through pyiceberg, on a dataflow of 2,000 tables of which one is large."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from pyiceberg.catalog.rest import RestCatalog

from branchflow_jupyter import connect

from .timing import expect, medians, seconds

TABLES, ROWS, PARTITIONS, REPEATS = 2000, 6_000_000, 1000, 7
COMMAND = Path(sys.executable).with_name("branchflow")


def build(home: Path) -> None:
    dataflow = connect(home).create_dataflow("bench")
    large = f"select range as id, range // {ROWS // PARTITIONS} as part from range({ROWS})"
    dataflow.main.transform("large", large, partition_by="part")
    for number in range(1, TABLES):
        dataflow.main.transform(f"t{number}", f"select {number} as n")
    dataflow.deploy()
    dataflow.create_branch("fix")


def measure(uri: str, token: str) -> None:
    catalogs = [
        RestCatalog("bench", uri=uri, token=token, warehouse=each) for each in ("branchflow", "bench@fix")
    ]
    expect([len(each.list_tables("bench")) for each in catalogs], [TABLES, TABLES])

    def row(title: str, times: list[float]) -> None:
        print(f"| {title} | {times[0]:.3f} s | {times[1]:.3f} s |", flush=True)

    def loading(name: str) -> list[partial[object]]:
        return [partial(each.load_table, f"bench.{name}") for each in catalogs]

    print("| Work | Production | A branch |\n|---|--:|--:|")
    listing = (partial(each.list_tables, "bench") for each in catalogs)
    row(f"List {TABLES:,} tables", medians(*listing, repeats=REPEATS))
    row("Load a small one", medians(*loading("t1"), repeats=REPEATS))
    row(
        f"Load one of {ROWS:,} rows in {PARTITIONS:,} files, the first time",
        [*map(seconds, loading("large"))],
    )
    row("Load it again", medians(*loading("large"), repeats=REPEATS))


def serve_and_measure(home: Path) -> None:
    with subprocess.Popen(
        [COMMAND, "catalog", "--port=0", "--home", home], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            measure(*(server.stdout.readline().split()[1] for _ in range(2)))
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        serve_and_measure(Path(folder))
