"""Each way in and out, against the plain library doing the same work with the same compression."""

import itertools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl

from . import tpch
from .notebook import Notebook
from .timing import expect, header, medians, row

_NEW = (f"new{number}" for number in itertools.count())
_FILTER = "orders[orders.o_orderstatus == 'F']"


@dataclass
class Doors:
    cell: Notebook
    plain: duckdb.DuckDBPyConnection
    folder: Path

    def load(self) -> None:
        """Each side reads files that it wrote itself."""
        self.cell("%dataflow create doors")
        for table in tpch.TABLES:
            self.cell(f"%dataset import {table} {(given := tpch.generate(self.folder, table, 1))}")
            own = tpch.copy(self.plain, f"from '{given}'", self.folder / f"{table}.parquet")
            self.plain.execute(f"create view {table} as from {own}")

    def copy(self, query: str) -> None:
        tpch.copy(self.plain, query, self.folder / "plain.parquet")

    def save(self, frame: pd.DataFrame) -> None:
        frame.to_parquet(self.folder / "plain.parquet", compression="zstd", compression_level=1)

    def time(self, title: str, cell: str, plain: Callable[[], object], aim: float, repeats: int = 5) -> str:
        """`NEW` in the cell stands for a new name each time. The last is returned."""
        names = []

        def ours() -> None:
            names.append(next(_NEW))
            self.cell(cell.replace("NEW", names[-1]))

        row(title, *medians(ours, plain, repeats=repeats), aim)
        return names[-1]

    def has(self, name: str, query: str) -> None:
        count = self.plain.sql(f"select count(*) from ({query})").fetchall()[0][0]
        expect(self.cell(f"%dataset show {name}").row_count, count)

    def import_parquet(self) -> None:
        path = self.folder / "1" / "lineitem.parquet"
        title = "Import Parquet, 6M rows, against `COPY`"
        name = self.time(title, f"%dataset import NEW {path}", lambda: self.copy(f"from '{path}'"), 1.3, 3)
        self.has(name, "from lineitem")

    def import_frame(self) -> None:
        frame = self.cell.shell.user_ns["frame"] = self.plain.sql("from orders").df()
        title = "Import a pandas frame, 1.5M rows, against `to_parquet`"
        self.has(
            self.time(title, "%dataset import NEW --frame frame", lambda: self.save(frame), 1.5),
            "from orders",
        )

    def import_text(self, title: str, query: str, filename: str, reader: str, aim: float) -> None:
        self.plain.execute(f"copy ({query}) to '{(path := self.folder / filename)}'")
        read = f"from {reader}('{path}', sample_size=-1)"
        title = f"Import {title}, against `{reader}(sample_size=-1)` and `COPY`"
        self.has(self.time(title, f"%dataset import NEW {path}", lambda: self.copy(read), aim, 3), query)

    def export(self) -> None:
        csv, parquet = self.folder / "ours.csv", self.folder / "ours.parquet"
        plain_csv = f"copy orders to '{self.folder / 'plain.csv'}'"
        title = "Export {}, 1.5M rows, against `COPY`"
        self.time(
            title.format("CSV"), f"%dataset export orders {csv}", lambda: self.plain.execute(plain_csv), 1.3
        )
        self.time(
            title.format("Parquet"),
            f"%dataset export orders {parquet}",
            lambda: self.copy("from orders"),
            1.2,
        )
        self.has("orders", f"from '{csv}'")
        expect(self.plain.sql(f"from '{parquet}' except all from orders").fetchall(), [])

    def read(self) -> None:
        title, cell = (
            "Read 6M rows as Polars, against `read_parquet`",
            "frame = %dataset read lineitem --as polars",
        )
        self.time(title, cell, lambda: pl.read_parquet(self.folder / "lineitem.parquet"), 1.3)
        self.has("lineitem", f"from range({len(self.cell.shell.user_ns.pop('frame'))})")

    def pandas_step(self) -> None:
        def plain() -> None:
            orders = pd.read_parquet(self.folder / "orders.parquet", dtype_backend="pyarrow")
            self.save(orders[orders.o_orderstatus == "F"].reset_index(drop=True))

        self.cell(f"%%transform finished --python\ndef transform(orders):\n    return {_FILTER}")
        title = "A pandas step that filters 1.5M rows, against read, filter and write"
        self.time(title, "%run_transform finished --force", plain, 1.5)
        self.has("finished", "from orders where o_orderstatus = 'F'")

    def sql_step(self) -> None:
        self.cell(f"%%transform rewritten\n{(query := tpch.REWRITE.format('lineitem'))}")
        title = "A SQL step that rewrites `lineitem`, against `COPY`"
        self.time(title, "%run_transform rewritten --force", lambda: self.copy(query), 1.15)
        self.has("rewritten", query)

    def queries(self) -> None:
        named = {f"q{number}": query for number, query in enumerate(tpch.queries(), 1)}
        for name, query in named.items():
            self.cell(f"%%transform {name}\n{query}")
        title = "The 22 queries as steps, against the same over the Parquet files"
        cell = f"%run_transform {' '.join(named)} --force"
        self.time(title, cell, lambda: list(map(self.copy, named.values())), 1.25, 3)
        for name, query in named.items():
            self.has(name, query)

    def first_page(self) -> None:
        title = "The first page of `%query from lineitem`, against a preview"
        self.time(title, "%query from lineitem", lambda: self.cell("%dataset show lineitem"), 3, 11)

    def time_all(self) -> None:
        self.import_parquet()
        self.import_frame()
        self.import_text("CSV, 1.5M rows", "from orders", "orders.csv", "read_csv", 1.5)
        self.import_text(
            "JSON Lines, 300,000 rows", "from orders limit 300000", "orders.jsonl", "read_json", 2
        )
        self.export()
        self.read()
        self.pandas_step()
        self.sql_step()
        self.queries()
        self.first_page()


def main() -> None:
    header()
    with tempfile.TemporaryDirectory() as name, duckdb.connect() as plain:
        doors = Doors(Notebook(Path(name, "project")), plain, Path(name))
        doors.load()
        doors.time_all()
