"""A pipeline's ordinary days: four models over TPC-H's `lineitem`, which gains a day at a time."""

import statistics
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple, Protocol

import duckdb

FIRST, LAST, DAYS = date(1992, 1, 1), date(1998, 6, 30), 5
TENTH = LAST - (LAST - FIRST) / 10
"""Each tool first does a round that starts here, which also warms its process."""
SOURCES = ("lineitem", "supplier", "nation")
UNUSED_COLUMN = ", l_tax"
STEPS = {
    "build": "Load and build",
    "day": "Load a day and refresh",
    "column": "Add an unused column to the big model, on a branch",
}


class Model(NamedTuple):
    query: str
    by: str | None = None
    """The input's column by which a peer's model is incremental. Ours is then partitioned by month."""


MODELS = {
    "lines": Model(
        "select l_shipdate as day, l_orderkey, l_partkey, l_suppkey, l_shipmode, n_name as nation, l_quantity, "
        "l_comment, (l_extendedprice * (1 - l_discount))::decimal(18, 4) as revenue{extra} "
        "from {lineitem} join {supplier} on l_suppkey = s_suppkey join {nation} on s_nationkey = n_nationkey {where}",
        "l_shipdate",
    ),
    "by_nation": Model(
        "select day, nation, l_shipmode, sum(revenue) as revenue, count(distinct l_orderkey) as orders "
        "from {lines} {where} group by 1, 2, 3",
        "day",
    ),
    "top_parts": Model(
        "select day, l_partkey, sum(revenue) as revenue from {lines} {where} group by 1, 2 "
        "qualify row_number() over (partition by day order by sum(revenue) desc, l_partkey) <= 10",
        "day",
    ),
    "totals": Model("select nation, sum(revenue) as revenue from {by_nation} {where} group by 1"),
}


class Tool(Protocol):
    """One tool with a fresh project. Each step is told the last day that has been loaded."""

    def load(self, name: str, path: Path) -> None: ...
    def build(self, day: date) -> None: ...
    def refresh(self, day: date) -> None: ...
    def add_column(self, day: date) -> None: ...
    def total(self) -> object: ...


def file_of(data: Path, first: date, last: date) -> Path:
    if not (path := data / f"{first} {last}.parquet").exists():
        rows = f"from '{data}/lineitem.parquet' where l_shipdate between '{first}' and '{last}' order by l_shipdate"
        duckdb.execute(f"copy ({rows}) to '{path}'")
    return path


def measure(tool: Tool, data: Path, first: date = FIRST, days: int = DAYS) -> dict[str, float]:
    """Seconds for each step, loading included. The total is checked after each, off the clock."""

    def timed(day: date, action: Callable[[date], None], **files: Path) -> float:
        start = time.perf_counter()
        for name, path in files.items():
            tool.load(name, path)
        action(day)
        seconds = time.perf_counter() - start
        ((expected,),) = duckdb.execute(
            f"select sum(l_extendedprice * (1 - l_discount)) from '{data}/lineitem.parquet' "
            f"where l_shipdate between '{first}' and '{day}'"
        ).fetchall()
        if (found := tool.total()) != expected:
            raise AssertionError(f"On {day} the total is {found}, and not {expected}.")
        return seconds

    lookups = {name: data / f"{name}.parquet" for name in SOURCES[1:]}
    following = [LAST + timedelta(number + 1) for number in range(days)]
    return {
        "build": timed(LAST, tool.build, lineitem=file_of(data, first, LAST), **lookups),
        "day": statistics.median(
            timed(day, tool.refresh, lineitem=file_of(data, day, day)) for day in following
        ),
        "column": timed(following[-1], tool.add_column),
    }
