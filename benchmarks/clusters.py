"""What grows with the data, on a standalone Spark cluster and a store, and how much one server takes."""

import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pyarrow as pa

from branchflow_jupyter import connect
from tests.spark import servers
from tests.store.servers import move, new_uri, running_store
from tests.support import use_store

from . import tpch
from .notebook import jupyter_server
from .timing import seconds

ROWS = (1_000_000, 10_000_000)
TPCH_SCALE = 0.1
MAKE = "select range as id, range % 1000 as shop, (range * 7919) % 1000003 as amount from range({})"


def _size(folder: Path, pattern: str) -> float:
    return sum(path.stat().st_size for path in folder.glob(pattern)) / 1e6


def on_spark(folder: Path) -> None:
    (hidden := folder / "hidden").mkdir()
    with running_store(folder / "store") as store:
        use_store(store.endpoint)
        with servers.standalone(folder / "spark", hidden) as master:
            move(home := hidden / "project", uri := new_uri())
            project = connect(home, "ann")
            project.add_cluster(
                "spark", spark=master, memory="900MB", conf={"spark.sql.shuffle.partitions": "4"}
            )
            taken = tpch.build(
                project.create_dataflow("tpch").main, folder, TPCH_SCALE, range(1, 23), "spark"
            )
            print(f"TPC-H's 22 queries at scale {TPCH_SCALE} have DuckDB's answers, after {taken:.0f} s.\n")
            print(
                "| Rows | Run | In the store | Fetched by the server | Its memory grows by |\n|--:|--:|--:|--:|--:|"
            )
            for rows in ROWS:
                shutil.rmtree(home / "warehouse-cache", ignore_errors=True)
                (main := project.create_dataflow(f"rows{rows}").main).use_cluster("spark")
                main.transform("sales", MAKE.format(rows), key="id")
                main.transform("shops", "select shop, sum(amount)::bigint as amount from sales group by all")
                main.check(on="sales", not_null="amount")
                stored, memory = sum(store.keys(uri).values()), psutil.Process().memory_info().rss
                taken = seconds(main.run)
                figures = (
                    (sum(store.keys(uri).values()) - stored) / 1e6,
                    _size(home, "warehouse-cache/*"),
                    (psutil.Process().memory_info().rss - memory) / 1e6,
                )
                print(
                    f"| {rows:,} | {taken:.0f} s | {' | '.join(f'{each:.0f} MB' for each in figures)} |",
                    flush=True,
                )


def one_server(folder: Path) -> None:
    """Each analyst edits a step of a dataflow of their own, runs it and looks at its first page, with no pause."""
    print("\n| Analysts at once | Rounds a second | Each takes |\n|--:|--:|--:|")
    with jupyter_server(folder) as url:

        def work(name: str) -> float:
            main = connect(url, "ann").create_dataflow(name).main
            main.import_frame("events", pa.table({"id": pa.arange(0, 10_000)}))
            start = time.perf_counter()
            for number in range(rounds):
                main.transform("step", f"select id + {number} as id from events")
                main.run()
                main.rows("step").page()
            return (time.perf_counter() - start) / rounds

        rounds = 20
        work("warming")
        for count in (1, 4, 16):
            with ThreadPoolExecutor(count) as threads:
                each = sum(threads.map(work, [f"of{count}_{n}" for n in range(count)])) / count
            print(f"| {count} | {count / each:.0f} | {each:.2f} s |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        on_spark(Path(name))
        one_server(Path(name))
