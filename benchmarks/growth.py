"""Whether the loop slows as a project grows, and what Python costs."""

import itertools
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa

from branchflow_jupyter import connect

from .notebook import Branchflow, Notebook
from .timing import expect, header, medians, row, seconds
from .workload import CHAINS, name_of, total_of

EARLY, LATE, AROUND = 20, 2000, 5


def a_leaf_among(size: int, folder: Path) -> float:
    tool, depth, increments = Branchflow(folder / f"leaf{size}"), size // CHAINS, itertools.count(2)
    for chain, level in itertools.product(range(CHAINS), range(depth)):
        tool.save(chain, level, 1)
    tool.build()
    tool.create_branch()

    def edit_and_run() -> None:
        tool.save(0, depth - 1, next(increments))
        tool.cell(f"%run_transform {name_of(0, depth - 1)}")

    (taken,) = medians(edit_and_run, repeats=11)
    expect(tool.total("edited branch", name_of(0, depth - 1)), total_of(depth, next(increments) - 2))
    return taken


def around(times: list[float], number: int) -> float:
    return statistics.median(times[number - 1 - AROUND : number + AROUND])


def appends(cell: Notebook, home: Path) -> None:
    def append(number: int) -> float:
        cell.shell.user_ns["batch"] = pa.table({"id": [number]})
        return seconds(lambda: cell("%dataset import events --frame batch --mode append\n%run_transform"))

    cell("%dataflow create appends")
    append(0)
    cell("%%transform log --mode append\nfrom events")
    cell("%dataflow deploy")
    times = [append(number) for number in range(1, LATE + AROUND + 1)]
    expect(cell("%dataset show log").row_count, len(times) + 1)
    row(
        "The 2,000th import and append in production, against the 20th",
        around(times, LATE),
        around(times, EARLY),
        2,
    )
    compacted(cell, home)


def compacted(cell: Notebook, home: Path) -> None:
    cell("rows = %dataset read log --as arrow\n%dataflow create once\n%dataset import log --frame rows")
    logs = [connect(home).dataflow(name).main for name in ("appends", "once")]
    reads = medians(*(partial(each.read, "log") for each in logs), repeats=11)
    row("Reading those 2,000 appends, against one file", *reads, 3)
    previews = medians(*(lambda each=each: each.rows("log").page() for each in logs), repeats=11)
    row("A preview of them, against one file", *previews, 3)
    files = list((home / "warehouse").rglob("*.*"))
    metadata, rows = (
        sum(p.stat().st_size for p in files if (p.suffix == ".parquet") == data) for data in (False, True)
    )
    sizes = f"{metadata / 1e6:.1f} MB | {rows / 1e6:.1f} MB | {metadata / rows:.2f}×"
    print(f"| Their Iceberg metadata, against their data files | {sizes} | at most 3× |")


def versions(cell: Notebook) -> None:
    cell("%dataflow create versions\n%dataset import events --frame batch")
    times = []
    for number in range(LATE + AROUND):
        times.append(
            seconds(lambda number=number: cell(f"%%run_transform edited\nselect {number} as n from events"))
        )
    expect(cell("%dataset read edited").n[0], len(times) - 1)
    row("An edit and a run after 2,000 versions, against 20", around(times, LATE), around(times, EARLY), 2)


def in_a_new_python(before: str, timed: str) -> float:
    script = (
        f"{before}\nimport time\nstart = time.perf_counter()\n{timed}\nprint(time.perf_counter() - start)"
    )
    return statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(7))


def python(cell: Notebook) -> None:
    pandas = in_a_new_python("", "import pandas")
    cell("%%transform tiny --python\ndef transform(events):\n    return events.assign(twice=events.id * 2)")
    row(
        "A tiny Python step, run back to back, against `import pandas`",
        medians(lambda: cell("%run_transform tiny"), repeats=11)[0],
        pandas,
        1,
    )
    shell = "import IPython\nshell = IPython.InteractiveShell.instance()"
    row(
        "`%load_ext`, against `import pandas`",
        in_a_new_python(shell, "shell.run_cell('%load_ext branchflow_jupyter')"),
        pandas,
        1,
    )


def main() -> None:
    header()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = (a_leaf_among(size, folder) for size in (200, 2000))
        row("Editing and running a leaf among 2,000, against 200", large, small, 3)
        cell = Notebook(folder / "project")
        appends(cell, folder / "project")
        versions(cell)
        python(cell)
