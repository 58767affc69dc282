"""Whatever is done in a draft, and whenever it becomes a team's, nothing shows the values of a source that was marked.

Every import has a number of its own, which the steps pass on and their errors quote.
More seeds: `python -m tests.rights.test_any_draft FROM TO`.
"""

import itertools
import re
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import pytest

from branchflow_jupyter import BranchflowError, connect
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..support import batch
from .conftest import serve

SOURCES, STEPS = ("a", "b", "c"), ("x", "y", "z")
FAILING = "select ('value ' || id)::bigint as id from {}"


class Draft:
    def __init__(self, home, seed):
        self.home, self.chance, self.project = home, Random(seed), connect(home, "ann")
        self.main, self.numbers = self.project.create_dataflow("hr").main, itertools.count(1)
        self.marked, self.secret, self.had = set(), set(), {}
        """By each source that is left, the numbers that it has had."""
        appending = STEPS[self.chance.randint(1, 3) :]
        self.modes = {name: "append" if name in appending else "replace" for name in STEPS}
        for name in SOURCES[:2]:
            self.add(name)
        for name, read in zip(STEPS, ("a", "x", "y"), strict=True):
            self._save(name, f"from {read}")
        self.main.run()

    def _save(self, step, code):
        self.main.transform(step, code, mode=self.modes[step], overwrite=True)

    def _input(self, step):
        return self.chance.choice([*self.had, *STEPS[: STEPS.index(step)]])

    def add(self, name=None):
        self.main.import_frame(name := name or self.chance.choice(SOURCES), batch(n := next(self.numbers)))
        self.had.setdefault(name, set()).add(n)
        self.secret.update([n] * (name in self.marked))

    def mark(self):
        self.main.set_metadata(name := self.chance.choice(list(self.had)), sensitivity="confidential")
        self.marked.add(name)
        self.secret |= self.had[name]

    def point(self):
        self._save(step := self.chance.choice(STEPS), f"from {self._input(step)}")
        self.main.run(step)

    def rename(self):
        old, new = self.chance.sample(SOURCES, 2)
        if old in self.had:
            self.main.rename(old, new)
            self.had[new] = self.had.pop(old)
            self.marked = {new if each == old else each for each in self.marked}

    def delete(self):
        if len(self.had) > 1:
            name = self.chance.choice(list(self.had))
            for step in (each.name for each in self.main.transformations() if name in each.inputs):
                self._save(step, f"from {self.chance.choice([each for each in self.had if each != name])}")
            self.main.delete_dataset(name)
            del self.had[name]
            self.marked.discard(name)

    def fail(self):
        self.main.transform("bad", FAILING.format(self._input(STEPS[-1])))
        try:
            self.main.run("bad")
        finally:
            self.main.delete_transformation("bad")

    def fail_in_a_check(self):
        read, step = self._input(STEPS[-1]), self.chance.choice(STEPS)
        by_its_rows = "select 'value ' || id as id from {}"
        self.main.check("c", (by_its_rows if step == STEPS[1] else FAILING).format(read), on=step)
        try:
            self.main.run(step)
        finally:
            self.main.delete_check("c")

    def run(self):
        self.main.run()

    def clean(self):
        clean(Project(self.home), "ann")

    def happen(self):
        acts = [self.add, self.point, self.rename, self.delete, self.fail, self.fail_in_a_check, self.run]
        before, after = (self.chance.choices(acts, [3, 5, 1, 2, 1, 1, 2], k=k) for k in (7, 5))
        past = [*before, self.mark, *after, *[self.clean] * self.chance.randint(0, 1)]
        past.insert(self.chance.randint(0, 2 * len(past)), partial(serve, self.project, self.home))
        for act in past:
            with suppress(BranchflowError):
                act()


def shown_to(bob, draft):
    """Where, and a way to get the numbers there."""
    main = bob.dataflow("hr").main
    for name in (each.name for each in main.datasets()):
        for version in (None, *(each.number for each in main.history(name))):
            yield f"{name} {version}", partial(numbers_in, main, name, version)
    for run in (bob.run(each.id) for each in draft.main.runs()):
        yield f"run {run.id}", lambda run=run: quoted(repr(run.info))
        for step in run.info.steps:
            yield f"log {run.id} {step.name}", lambda run=run, step=step: quoted(run.log(step.name))


def numbers_in(branch, name, version):
    return branch.rows(name, version=version).to_arrow()["id"].to_pylist()


def quoted(text):
    return [int(each) for each in re.findall(r"value (\d+)", text)]


def check(home, seed):
    (draft := Draft(home, seed)).happen()
    counts = Counter()
    for where, numbers in shown_to(draft.project.as_user("bob"), draft):
        try:
            found = numbers()
        except BranchflowError as error:
            counts["closed"] += "confidential" in str(error)
        else:
            assert draft.secret.isdisjoint(found), f"seed {seed}: {where} shows {found}"
            counts["open"] += bool(found)
    return counts


@pytest.mark.parametrize("seed", [2, 25, 29, 41, 79])
def test_nothing_shows_a_marked_sources_values(home, seed):
    counts = check(home, seed)

    assert min(counts["closed"], counts["open"]) > 0


@pytest.mark.parametrize("deleted", [False, True])
def test_a_mark_that_is_gone_closes_nothing_that_came_later(project, home, deleted):
    (main := project.create_dataflow("hr").main).import_frame("a", batch(1))
    main.set_metadata("a", sensitivity="confidential")
    if deleted:
        main.delete_dataset("a")
    else:
        main.set_metadata("a", sensitivity="internal")
    main.import_frame("a", batch(2))
    main.transform("log", "from a", mode="append")
    main.run()

    serve(project, home)

    assert numbers_in(project.as_user("bob").dataflow("hr").main, "log", None) == [2]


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
