"""A pipeline's ordinary days, in Branchflow with plain queries and in its peers with incremental models."""

import tempfile
from datetime import date
from pathlib import Path

from branchflow_jupyter import connect

from . import tpch
from .branch_loop import PEERS, peer
from .daily_workload import MODELS, SOURCES, STEPS, TENTH, UNUSED_COLUMN, measure
from .timing import header, row

AIMS = {"build": 1.25, "day": 2, "column": 1.25}


class Branchflow:
    def __init__(self, home: Path) -> None:
        self.dataflow = connect(home).create_dataflow("bench")

    def load(self, name: str, path: Path) -> None:
        self.dataflow.main.import_file(name, path, mode="append" if name == "lineitem" else "replace")

    def query(self, name: str, extra: str = "") -> str:
        return MODELS[name].query.format(
            **{each: each for each in (*SOURCES, *MODELS)}, where="", extra=extra
        )

    def build(self, day: date) -> None:
        for name, model in MODELS.items():
            self.dataflow.main.transform(
                name, self.query(name), partition_by="month(day)" if model.by else ()
            )
        self.dataflow.deploy()

    def refresh(self, day: date) -> None:
        self.dataflow.main.run()

    def add_column(self, day: date) -> None:
        branch = self.dataflow.create_branch("dev")
        branch.transform("lines", self.query("lines", UNUSED_COLUMN))
        branch.run()

    def total(self) -> object:
        return sum(self.dataflow.main.read("totals")["revenue"].to_pylist())


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (data,) = {tpch.generate(folder, table, 1).parent for table in SOURCES}
        peers = {name: peer(name, "benchmarks.daily_peers", str(data)) for name in PEERS}
        short = measure(Branchflow(folder / "short"), data, TENTH)
        ours = measure(Branchflow(folder / "long"), data)
    names = " | ".join(f"{name} {found['version']}" for name, found in peers.items())
    print(f"| Step | {names} | Branchflow | Ahead by | Aim |\n|---|{'--:|' * 5}")
    for step, title in STEPS.items():
        theirs = [found["seconds"][step] for found in peers.values()]
        cells = " | ".join(f"{seconds:.3f} s" for seconds in (*theirs, ours[step]))
        print(f"| {title} | {cells} | {min(theirs) / ours[step]:.2f}× | {AIMS[step]}× |")
    print()
    header()
    row("That day, against the same on a tenth of the history", ours["day"], short["day"], 1.5)
