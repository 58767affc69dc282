"""Lineage through 500 transformations, and what binding adds to a save."""

import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path
from unittest.mock import patch

import duckdb

from branchflow_jupyter import connect
from branchflow_jupyter.client import Branch

from .timing import expect, medians, seconds
from .workload import CHAINS, EVENTS, name_of, sql_of

SIZE, REPEATS = 500, 20
DEPTH = SIZE // CHAINS


def trace(branch: Branch) -> None:
    """Each step filters by `id`, so it reaches every column of every step."""
    expect(len(branch.lineage("events", "id").downstream), 4 * SIZE)


def first_trace(folder: str) -> float:
    """In a process that has opened the project and done nothing else."""
    done = subprocess.run([sys.executable, "-m", __spec__.name, folder], stdout=subprocess.PIPE, check=True)
    return float(done.stdout)


def save(branch: Branch, chain: int, level: int, increment: int, more: str = "") -> None:
    parent = name_of(chain, level - 1) if level else "events"
    code = sql_of(parent, level, increment).replace("\nfrom", f"{more}\nfrom")
    expect(branch.transform(name_of(chain, level), code).notes, ())


def saving(branch: Branch, level: int, *, adding: bool = False) -> list[float]:
    """The seconds that an edit takes to save, and to save without binding it."""
    numbers = count(2)

    def bound() -> None:
        number = next(numbers)
        save(branch, 0, level, number, f", 1 as added_{number}" * adding)

    def unbound() -> None:
        handlers = "branchflow_jupyter.service.handlers.transforms"
        with patch(f"{handlers}.with_warnings", lambda _project, _on, saved, *_: saved):
            bound()

    return medians(bound, unbound, repeats=REPEATS)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        dataflow = connect(Path(folder)).create_dataflow("bench")
        dataflow.main.import_frame("events", duckdb.sql(EVENTS).to_arrow_table())
        for chain in range(CHAINS):
            for level in range(DEPTH):
                save(dataflow.main, chain, level, 1)
        traces = {"First in a process, before any step has run": first_trace(folder)}
        dataflow.deploy()
        traces["First in a process, in production"] = first_trace(folder)
        (traces["Again"],) = medians(lambda: trace(dataflow.main), repeats=5)
        print(f"| Lineage through {SIZE} transformations | Takes | Aim |\n|---|--:|--:|")
        for title, taken in traces.items():
            print(f"| {title} | {taken:.3f} s | under 1 s |")
        branch = dataflow.create_branch("edit")
        print("\n| Save | Takes | Without binding |\n|---|--:|--:|")
        for title, taken in {
            f"A leaf, {DEPTH} steps down": saving(branch, DEPTH - 1),
            "The top of a chain": saving(branch, 0),
            "The same, with other columns": saving(branch, 0, adding=True),
        }.items():
            print(f"| {title} | {' | '.join(f'{each * 1000:.1f} ms' for each in taken)} |")


if __name__ == "__main__":
    opened = connect(Path(sys.argv[1])).dataflow("bench").main
    opened.info()
    print(seconds(lambda: trace(opened)))
