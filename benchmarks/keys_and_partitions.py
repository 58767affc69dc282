"""Upsert, history, file skipping and repartitioning on TPC-H, against plain DuckDB doing the same work on Parquet."""

import itertools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb

from . import tpch
from .notebook import Notebook
from .timing import expect, header, medians, row

_TURNS = 3
_CHANGED = "o_orderkey % 101 = {}"
"""One order in a hundred, all over the table."""


@dataclass
class Orders:
    cell: Notebook
    plain: duckdb.DuckDBPyConnection
    folder: Path
    given: Path

    def copy(self, query: str, name: str) -> str:
        return tpch.copy(self.plain, query, self.folder / f"{name}.parquet")

    def batches(self, title: str, name: str, options: str, batch: Callable[[int], str], by_hand: str) -> None:
        """`by_hand` makes the next table of `held` and `batch`. The first batch only fills it."""
        files = [self.copy(batch(turn), f"{name}-batch{turn}").strip("'") for turn in range(_TURNS + 1)]
        self.cell(f"%dataset import {name} {files[0]} --key o_orderkey {options}")
        self.cell(f"%dataset export {name} {self.folder / f'{name}0.parquet'}")
        our_turns, their_turns = itertools.count(1), itertools.count(1)

        def theirs() -> None:
            turn = next(their_turns)
            held = self.folder / f"{name}{turn - 1}.parquet"
            tables = f"with held as not materialized (from '{held}'), batch as not materialized (from '{files[turn]}')"
            self.copy(f"{tables} from ({by_hand})", f"{name}{turn}")

        def ours() -> None:
            self.cell(f"%dataset import {name} {files[next(our_turns)]}")

        row(title, *medians(ours, theirs, repeats=_TURNS - 1), 2)
        ended = "count(valid_to)" if "history" in options else "0"
        self.agree(f"select count(*), sum(o_totalprice), {ended} from {{}}", name, f"{name}{_TURNS}.parquet")

    def agree(self, query: str, name: str, files: str) -> None:
        ours = self.cell(f"%query {query.format(name)}").to_arrow().to_pylist()
        theirs = self.plain.sql(query.format(f"'{self.folder / files}'")).fetchall()
        expect([tuple(each.values()) for each in ours], theirs)

    def upsert(self) -> None:
        def batch(turn: int) -> str:
            raised = f"select * replace ((o_totalprice + {turn})::decimal(15, 2) as o_totalprice)"
            return f"{raised} from '{self.given}' where {_CHANGED.format(turn) if turn else 'true'}"

        by_hand = "from held anti join batch using (o_orderkey) union all from batch"
        title = "Upsert 1% of 1.5M orders, against an anti join and `COPY`"
        self.batches(title, "latest", "--mode upsert", batch, by_hand)

    def history(self) -> None:
        def snapshot(turn: int) -> str:
            price = f"(o_totalprice + (o_orderkey % 101 between 1 and {turn})::integer)::decimal(15, 2)"
            return f"select * replace ({price} as o_totalprice), date '2024-01-01' + {turn} as seen from '{self.given}'"

        same = " and ".join(
            f"batch.{name} is not distinct from held.{name}"
            for name in self.plain.sql(f"from '{self.given}'").columns
        )
        by_hand = f"""
            with fresh as materialized (from batch anti join (from held where valid_to is null) as held on {same}),
            missing as materialized (
                select o_orderkey from held anti join batch using (o_orderkey) where valid_to is null
            ),
            ended as (select o_orderkey, (select max(seen) from batch) as ending from (
                select o_orderkey from fresh union all from missing
            ))
            select held.* replace (coalesce(valid_to, ending) as valid_to) from held left join ended using (o_orderkey)
            union all select *, seen, null from fresh"""
        title = "A history takes a snapshot of 1.5M orders with 1% changed, against joins and `COPY`"
        self.batches(title, "versions", "--mode history --latest-by seen --close-missing", snapshot, by_hand)

    def repartition(self) -> None:
        self.cell(f"%dataset import orders {self.given}")
        own = self.copy(f"from '{self.given}'", "orders")
        our_units, their_units = (itertools.cycle(["month", "year"]) for _ in range(2))

        def ours() -> None:
            self.cell(f'%dataset set orders --partition-by "{next(our_units)}(o_orderdate)"\n%run_transform')

        def theirs() -> None:
            self.plain.execute(
                f"copy (select *, date_trunc('{next(their_units)}', o_orderdate)::date as part from {own}) "
                f"to '{self.folder / 'parts'}' (format parquet, compression zstd, compression_level 1, "
                "partition_by (part), overwrite)"
            )

        def twice(action: Callable[[], None]) -> Callable[[], object]:
            return lambda: (action(), action())

        ours()
        theirs()
        title = "Repartition 1.5M orders by year and then by month, against a partitioned `COPY`"
        row(title, *medians(twice(ours), twice(theirs), repeats=1), 1.5)
        self.agree("select count(*), sum(o_totalprice) from {}", "orders", "parts/*/*.parquet")

    def skip(self) -> None:
        """Plain DuckDB is given the same filter, and so goes by the files' statistics."""
        query = (
            "select o_orderpriority, sum(o_totalprice) as total from {} "
            "where o_orderdate between '1995-03-01' and '1995-05-31' group by 1 order by 1"
        )
        self.cell(f"%%transform quarter\n{query.format('orders')}")
        theirs = query.format(f"'{self.folder / 'parts/*/*.parquet'}'")
        times = medians(
            lambda: self.cell("%run_transform quarter --force"),
            lambda: self.copy(theirs, "quarter"),
            repeats=11,
        )
        row("A step that reads 3 of 80 months, against the same over the partitioned files", *times, 2)
        self.agree("from {} order by 1", "quarter", "quarter.parquet")


def main() -> None:
    header()
    with tempfile.TemporaryDirectory() as name, duckdb.connect() as plain:
        folder = Path(name)
        orders = Orders(Notebook(folder / "project"), plain, folder, tpch.generate(folder, "orders", 1))
        orders.cell("%dataflow create orders")
        orders.upsert()
        orders.history()
        orders.repartition()
        orders.skip()
