"""The branch loop: 10 chains of transformations over one table of 10,000 rows, and the steps that are timed."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

CHAINS = 10
ROWS = 10_000
EVENTS = f"select i as id, 'c' || (i % 7) as category, i % 100 as amount from range({ROWS}) t(i)"
STEPS = {
    "build": "First build",
    "branch": "Create a branch on which everything can be read",
    "leaf": "Edit a leaf and run it",
    "chain": "Edit the top of a chain and run it",
    "merge": "Submit and merge those",
    "nothing": "Run with nothing to do",
}


def name_of(chain: int, level: int) -> str:
    return f"m_{chain}_{level}"


def sql_of(parent: str, level: int, increment: int) -> str:
    """Each level drops a row and raises the amounts, so that an edit anywhere shows at the leaf."""
    columns = f"id, category, amount + {increment} as amount, amount > 50 as is_large"
    return f"select {columns}\nfrom {parent}\nwhere id <> {level}\n"


def total_of(depth: int, extra: int) -> int:
    """The sum of a leaf's amounts, where edits have raised each by `extra`."""
    return sum(row % 100 + depth + extra for row in range(depth, ROWS))


class Tool(Protocol):
    """One tool with a fresh project, in which the table of events is already loaded."""

    def save(self, chain: int, level: int, increment: int) -> None: ...
    def build(self) -> None: ...
    def create_branch(self) -> None: ...
    def run_on_branch(self) -> None:
        """Find what has been edited, and run that, and everything downstream."""
        ...

    def merge(self) -> None: ...
    def run_production(self) -> None: ...
    def total(self, where: str, name: str) -> int:
        """The sum of a dataset's amounts in "production", on the "new branch" or on the "edited branch"."""
        ...

    def close(self) -> None: ...


def one_round(tool: Tool, size: int) -> dict[str, float]:
    """Seconds for each step, saving included. The rows are checked after each, off the clock."""
    depth, seconds = size // CHAINS, {}

    def step(name: str, edits: list[tuple[int, int, int]], action: Callable[[], None], **extras: int) -> None:
        start = time.perf_counter()
        for edit in edits:
            tool.save(*edit)
        action()
        seconds[name] = time.perf_counter() - start
        for where, extra in extras.items():
            # Only the first chain is edited. dbt's edited branch has none of the others.
            for chain in range(1 if where == "edited_branch" else CHAINS):
                found = tool.total(where.replace("_", " "), name_of(chain, depth - 1))
                if found != (expected := total_of(depth, 0 if chain else extra)):
                    raise AssertionError(
                        f"After {name!r}, {where} has a total of {found} and not {expected}."
                    )

    step(
        "build",
        [(chain, level, 1) for chain in range(CHAINS) for level in range(depth)],
        tool.build,
        production=0,
    )
    step("branch", [], tool.create_branch, new_branch=0)
    if hasattr(tool, "warm_branch"):
        tool.warm_branch()  # dbt parses the project once for each target, which is no part of an edit.
    step(
        "leaf",
        [(0, depth - 1, 11)],
        tool.run_on_branch,
        production=0,
        edited_branch=10,
    )
    step("chain", [(0, 0, 101)], tool.run_on_branch, production=0, edited_branch=110)
    step("merge", [], tool.merge, production=110)
    step("nothing", [], tool.run_production, production=110)
    return seconds


def medians(make_tool: Callable[[Path], Tool], size: int, repeats: int) -> dict[str, float]:
    """Each round has a fresh project. A small one comes first, untimed, to warm the process."""
    rounds = []
    for round_size in (2 * CHAINS, *[size] * repeats):
        with tempfile.TemporaryDirectory(prefix="branch-loop-") as folder:
            tool = make_tool(Path(folder))
            try:
                rounds.append(one_round(tool, round_size))
            finally:
                tool.close()
    return {step: statistics.median(each[step] for each in rounds[1:]) for step in STEPS}
