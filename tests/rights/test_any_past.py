"""Whatever was done before there was a team, a grant on a source opens only that source's rows.

Every import has a number of its own, which the steps pass on.
More seeds: `python -m tests.rights.test_any_past FROM TO`.
"""

import itertools
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from branchflow_jupyter import BranchflowError, connect

from ..support import batch, ids, merge
from .conftest import serve
from .test_sources_that_are_gone import clean_away

SOURCES, STEPS = ("a", "b", "c"), ("x", "y", "z")


class Past:
    """Ann's `hr` and `report`, and Bob's branch of `hr`."""

    def __init__(self, home, seed):
        self.home, self.chance, self.project = home, Random(seed), connect(home, "ann")
        self.numbers, self.branches = itertools.count(1), (f"b{each}" for each in itertools.count())
        self.main = (flow := self.project.create_dataflow("hr")).main
        self.had = {name: set() for name in SOURCES[:2]}
        """By each source that is left, the numbers that it has had."""
        self.modes = dict.fromkeys(STEPS, "replace") | dict.fromkeys(
            STEPS[self.chance.randint(0, 3) :], "append"
        )
        for name in self.had:
            self.had[name].add(self._import(self.main, name))
        for name, read in zip(STEPS, ("a", "x", "y"), strict=True):
            self.main.transform(name, f"from {read}", mode=self.modes[name])
        flow.deploy(reference_all=True)
        self.flow, self.report = flow, self.project.create_dataflow("report").main
        self.bobs = self.project.as_user("bob").dataflow("hr").create_branch("bobs")

    def _import(self, branch, name):
        branch.import_frame(name, batch(number := next(self.numbers)), sensitivity="confidential")
        return number

    def _change(self, edit):
        branch = self.flow.create_branch(next(self.branches))
        try:
            done = edit(branch)
            merge(branch, delete_branch=False)
        finally:
            branch.delete()
        return done

    def _point(self, branch, step, *others):
        read = self.chance.choice([*others, *STEPS[: STEPS.index(step)]] or ["nothing"])
        code = f"from {read}" if read != "nothing" else "select 0::bigint as id"
        branch.transform(step, code, mode=self.modes[step], overwrite=True)

    def add(self):
        if (name := self.chance.choice(SOURCES)) in self.had:
            self.had[name].add(self._import(self.main, name))
        else:
            self.had[name] = {self._change(lambda branch: self._import(branch, name))}

    def point(self):
        self._change(lambda branch: self._point(branch, self.chance.choice(STEPS), *self.had))

    def rename(self):
        old, new = self.chance.sample(SOURCES, 2)
        if old in self.had and new not in self.had:
            self._change(lambda branch: branch.rename(old, new))
            self.had[new] = self.had.pop(old)

    def delete(self):
        if len(self.had) < 2:
            return
        name = self.chance.choice(list(self.had))

        def edit(branch):
            for step in branch.transformations():
                if name in step.inputs:
                    self._point(branch, step.name, *(each for each in self.had if each != name))
            branch.delete_dataset(name)

        self._change(edit)
        self.main.delete_dataset(name)
        del self.had[name]

    def copy(self):
        branch, prefix = self.chance.choice([(self.report, "hr."), (self.bobs, "")])
        name, read = self.chance.choice(["log", "copy"]), self.chance.choice([*self.had, *STEPS])
        mode = "append" if name == "log" else "replace"
        branch.transform(name, f"from {prefix}{read}", mode=mode, overwrite=True)
        branch.run(name)

    def clone(self):
        self.bobs.clone(self.chance.choice(STEPS))

    def update(self):
        self.bobs.update()

    def run(self):
        self.main.run()

    def clean(self):
        clean_away(self.home)

    def happen(self):
        acts = [
            self.add,
            self.point,
            self.rename,
            self.delete,
            self.copy,
            self.clone,
            self.update,
            self.run,
            self.clean,
        ]
        for act in (
            *self.chance.choices(acts, [4, 3, 2, 4, 4, 1, 1, 1, 1], k=16),
            *[self.clean] * self.chance.randint(0, 1),
        ):
            with suppress(BranchflowError):
                act()


def check(home, seed):
    """Counts the datasets that Bob could read, and those that he could not."""
    (past := Past(home, seed)).happen()
    serve(past.project, home)
    bob, counts = past.project.as_user("bob"), Counter()
    for granted in (*([name] for name in past.had), list(past.had)):
        for name in granted:
            past.main.grant(name, "bob")
        allowed = {0}.union(*(past.had[name] for name in granted))
        for branch in (bob.dataflow("hr").main, bob.dataflow("report").main, past.bobs):
            for name in (*SOURCES, *STEPS, "log", "copy"):
                try:
                    rows = set(ids(branch, name))
                except BranchflowError as error:
                    counts["closed"] += "not granted" in str(error)
                else:
                    assert rows <= allowed, f"seed {seed}: {granted} opened {name} on {branch.ref}"
                    counts["open"] += name not in SOURCES
        for name in granted:
            past.main.revoke(name, "bob")
    return counts


@pytest.mark.parametrize("seed", [8, 21, 25, 38, 50, 53])
def test_a_grant_opens_no_other_sources_rows(home, seed):
    assert check(home, seed)["closed"]


if __name__ == "__main__":
    total = Counter()
    for number in range(*map(int, sys.argv[1:])):
        with tempfile.TemporaryDirectory() as folder:
            try:
                total += check(Path(folder) / "home", number)
            except AssertionError as fault:
                print(fault, flush=True)
                total["faults"] += 1
    print(dict(total))
    sys.exit(bool(total["faults"]))
