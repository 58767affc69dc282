"""Applying a folder of 2,000 transformations, against `dbt parse` of the same project."""

import compileall
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import branchflow_jupyter
from branchflow_jupyter import connect
from branchflow_jupyter.model.folders.entries import Entry
from branchflow_jupyter.model.folders.writing import files_of

from .branch_loop import peer
from .timing import expect, header, row, seconds
from .workload import CHAINS, name_of, sql_of

SIZE, REPEATS = 2000, 3
LEAF = name_of(0, SIZE // CHAINS - 1)
COMMAND = Path(sys.executable).with_name("branchflow")


def write(folder: Path) -> None:
    columns = {"id": "bigint", "category": "varchar", "amount": "bigint"}
    entries = [Entry("source", "events", columns=columns)]
    entries += (
        Entry("transformation", name_of(chain, level), sql_of(parent, level, 1))
        for chain in range(CHAINS)
        for level in range(SIZE // CHAINS)
        for parent in [name_of(chain, level - 1) if level else "events"]
    )
    for path, text in files_of(entries).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def applying(root: Path) -> dict[str, float]:
    """Each is the whole command, in a process of its own."""
    write(folder := root / "folder")
    connect(root / "project").create_dataflow("bench")

    def apply(changes: int) -> None:
        command = [COMMAND, "apply", "bench", folder, "--home", root / "project", "--json"]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        expect((len(report["changes"]), report["failing"]), (changes, []))

    first = seconds(lambda: apply(2 * SIZE + 1))
    with (folder / f"transformations/{LEAF}.sql").open("a") as file:
        file.write("  and amount > 0\n")
    return {"first": first, "edit": seconds(lambda: apply(1))}


def main() -> None:
    dbt = peer("dbt", "benchmarks.parsing", str(SIZE), str(REPEATS))
    # As an installation has it, and as dbt is.
    compileall.compile_dir(Path(branchflow_jupyter.__file__).parent, quiet=1)
    turns = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            turns.append(applying(Path(folder)))
    print(f"Against dbt {dbt['version']}\n")
    header()
    for step, title, most in (
        ("first", f"{SIZE:,} new transformations", 0.33),
        ("edit", "One of them edited", 1),
    ):
        row(title, statistics.median(each[step] for each in turns), dbt["seconds"][step], most)
