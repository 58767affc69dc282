"""Whether work streams: the same jobs at two sizes, ten times apart."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import duckdb
import psutil

from branchflow_jupyter import connect
from branchflow_jupyter.engines.pool import shared_pool

SIZES = (600_000, 6_000_000)
ROWS = """
    select i as id, md5(i::varchar) as reference, 'customer ' || (i % 5000) as customer, (i % 9973) / 100 as amount,
        date '2020-01-01' + (i % 1500)::int as day, i % 3 = 0 as paid
    from range({}) t(i)
"""
LAZY = """
import polars as pl

def transform(rows: pl.LazyFrame):
    return rows.with_columns(twice=pl.col("amount") * 2)
"""


def measure(job: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the most megabytes that this process or any one worker held. Workers start afresh."""
    shared_pool().close()
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.02):
            for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        job()
        return time.perf_counter() - start, peak / 1e6
    finally:
        done.set()
        watcher.join()


def jobs(size: int) -> Iterator[tuple[str, tuple[float, float]]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        with duckdb.connect() as connection:
            connection.sql(ROWS.format(size)).write_csv(str(path))
        main = connect(Path(folder, "project")).create_dataflow("bench").main
        yield "Import a CSV file", measure(lambda: main.import_file("rows", path))
        main.transform("by_sql", "select *, amount * 2 as twice from rows")
        yield "A SQL step", measure(lambda: main.run("by_sql"))
        main.transform("by_polars", LAZY, language="python")
        yield "A Polars LazyFrame step", measure(lambda: main.run("by_polars"))
        if {dataset.row_count for dataset in main.datasets()} != {size}:
            raise AssertionError("Rows were lost.")


def main() -> None:
    small, large = (dict(jobs(size)) for size in SIZES)
    print(f"| Work | {SIZES[0]:,} rows | {SIZES[1]:,} rows | Time | Memory |\n|---|--:|--:|--:|--:|")
    for name, (seconds, megabytes) in small.items():
        more_seconds, more_megabytes = large[name]
        print(
            f"| {name} | {seconds:.1f} s, {megabytes:.0f} MB | {more_seconds:.1f} s, {more_megabytes:.0f} MB "
            f"| {more_seconds / seconds:.1f}× | {more_megabytes / megabytes:.1f}× |"
        )
