"""Importing a pattern against DuckDB's own, and what a watch costs as its folder grows."""

import itertools
import os
import tempfile
from pathlib import Path

import duckdb

from branchflow_jupyter import connect

from .timing import expect, header, medians, row, seconds

_ROWS = (
    "select range as id, date '2024-01-01' + (range % 365)::int as day, 'shop ' || range % 50 as shop, "
    "(range % 1000) / 4 as amount from range({}, {})"
)


def _write(folder: Path, numbers: range, rows: int) -> str:
    folder.mkdir(exist_ok=True)
    with duckdb.connect() as plain:
        for number in numbers:
            path = folder / f"part{number}.csv"
            plain.execute(f"copy ({_ROWS.format(number * rows, (number + 1) * rows)}) to '{path}'")
            os.utime(path, (number, number))
    return f"{folder}/*.csv"


def importing(folder: Path, rows: int) -> None:
    pattern, names = _write(folder / f"of{rows}", range(100), rows), map("new{}".format, itertools.count())
    main, plain = connect(folder / "project").create_dataflow(f"of{rows}").main, duckdb.connect()
    copy = (
        f"copy (from read_csv('{pattern}', union_by_name=true, sample_size=-1)) "
        f"to '{folder}/plain.parquet' (compression zstd, compression_level 1)"
    )
    times = medians(lambda: main.import_file(next(names), pattern), lambda: plain.execute(copy), repeats=3)
    row(f"Import 100 CSV files of {rows:,} rows, against `read_csv` and `COPY`", *times, 2)
    expect(main.dataset("new0").row_count, 100 * rows)


def watching(folder: Path, count: int) -> None:
    project, drop = connect(folder / "project"), folder / "drop"
    main, pattern = project.create_dataflow("watching").main, _write(drop, range(count), 10)
    print(f"\n| With {count:,} files of 10 rows in the folder | Takes |\n|---|--:|")

    def say(title: str, taken: float) -> None:
        print(f"| {title} | {taken:.2f} s |", flush=True)

    say("Importing them all", seconds(lambda: main.import_file("sales", pattern, mode="append")))
    main.watch("sales", pattern)
    say(
        "The first run of a watch, which finds that it has them", seconds(project.dataflow("watching").deploy)
    )
    say("A run with no new file", *medians(main.run, repeats=3))
    say("`status`", *medians(main.status, repeats=3))
    _write(drop, range(count, count + 1), 10)
    say("A run with one new file", seconds(main.run))
    _write(drop, range(count + 1, count + 201), 10)
    say("A run with 200 new files", seconds(main.run))
    expect(main.dataset("sales").row_count, 10 * (count + 201))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header()
        for rows in (100, 15_000):
            importing(Path(folder), rows)
        watching(Path(folder), 10_000)
