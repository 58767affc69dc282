"""A warehouse in an S3 server on loopback, against a local one. It needs `weed` on the PATH."""

import shutil
import tempfile
import time
from pathlib import Path

import pyarrow as pa

from branchflow_jupyter import connect
from tests.store.servers import Relay, move, new_uri, relay_to, running_store
from tests.support import use_store

from .notebook import Branchflow
from .timing import header, medians, row
from .tpch import REWRITE, generate
from .workload import STEPS
from .workload import medians as loop

DAYS = (40, 240, 480)


def in_store(home: Path) -> Path:
    move(home, new_uri())
    return home


def step(folder: Path) -> None:
    file, runs = generate(folder, "lineitem", 1), []
    for home in (folder / "local", in_store(folder / "apart")):
        main = connect(home, "ann").create_dataflow("tpch").main
        main.import_file("lineitem", file)
        main.transform("rewritten", REWRITE.format("lineitem"))
        runs.append(lambda main=main: main.run("rewritten", force=True))

    def cold() -> None:
        shutil.rmtree(folder / "apart" / "warehouse-cache")
        runs[1]()

    local, warm, emptied = medians(*runs, cold, repeats=3)
    row("A step that rewrites 6M rows", warm, local, 1.5)
    row("The same with an empty cache", emptied, local, 1.5)


def requests(folder: Path, relay: Relay) -> None:
    shop = connect(in_store(folder / "counted"), "ann").create_dataflow("shop")
    main, counts = shop.main, dict[str, list[float]]()
    main.import_frame("events", pa.table({"id": [0]}), mode="append")
    main.transform("log", "from events", mode="append")
    main.transform("total", "select sum(id)::bigint as amount from log")
    shop.deploy()

    def counted(name, action):
        with relay.counting() as asked:
            done = action()
            time.sleep(0.05)  # For the deletion of superseded metadata, which follows a run.
        counts.setdefault(name, []).append(asked.total())
        return done

    def day(number: int) -> None:
        counted(
            "Import a batch into production", lambda: main.import_frame("events", pa.table({"id": [number]}))
        )
        counted("Run two steps there", main.run)
        counted("Run with nothing to do, and preview", lambda: (main.run(), main.rows("log").page()))
        branch = counted("Create a branch", lambda: shop.create_branch(f"b{number}"))
        branch.transform("total", f"select sum(id)::bigint + {number} as amount from log")
        counted("Run a step on it", branch.run)
        counted("Merge that", lambda: branch.submit("Edit", delete_branch=True).approve())

    for number in range(1, DAYS[-1] + 1):
        day(number)
    print(f"\n| Requests, over the 20 days up to | {' | '.join(f'day {each}' for each in DAYS)} |")
    print("|---|" + "--:|" * len(DAYS))
    for name, found in counts.items():
        print(f"| {name} | {' | '.join(f'{sum(found[last - 20 : last]) / 20:.1f}' for last in DAYS)} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, running_store(Path(name, "store")) as store:
        use_store(store.endpoint)
        header()
        step(Path(name))
        local, apart = loop(Branchflow, 200, 2), loop(lambda home: Branchflow(in_store(home)), 200, 2)
        for each, title in STEPS.items():
            row(title, apart[each], local[each], 2)
        row("The whole loop", sum(apart.values()), sum(local.values()), 2)
        with relay_to(store) as relay:
            use_store(relay.endpoint)
            requests(Path(name), relay)
