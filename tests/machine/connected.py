"""Random work on a watched folder, a cursor, an extractor of pages and their writers.

`python -m tests.machine.connected 200` is the soak.

It has no model. Each id enters once, so none may ever be anywhere twice, and a run that succeeds must bring them all.
"""

import os
import random
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from branchflow_jupyter import Refused, RunFailed, connect
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify

from ..support import ids
from .product import first_name

WAYS = {
    "fetched": ("copy", "near", "sent"),
    "dropped": ("sold", "far", "told"),
    "paged": ("bound", "lent", "filed"),
}
"""For each place where ids enter: its append step, that one's reader in another dataflow, and its writer's table."""
DATASETS = [*WAYS, *(step for step, _, _ in WAYS.values())]
PAGING = """
import json, pathlib, pyarrow

def transform(ctx):
    if (page := pathlib.Path({folder!r}, str(ctx.state.get("page", 0)))).exists():
        ctx.state["page"] = int(page.name) + 1
        return pyarrow.table({{"id": json.loads(page.read_text())}})
"""
"""An append extractor, which gives the same batches again whenever it starts over."""
WEIGHTS = {
    "add_a_page": 3,
    "insert": 5,
    "drop_a_file": 5,
    "move_a_file": 1,
    "import_by_hand": 1,
    "run": 8,
    "run_everything": 3,
    "restore": 2,
    "edit": 2,
    "clone": 2,
    "reset": 1,
    "discard": 1,
    "rebuild": 2,
    "rename": 1,
    "update": 1,
    "merge": 4,
    "clean": 1,
}


class Connected:
    def __init__(self, folder, seed):
        self.chance, self.home, self.drop = random.Random(seed), folder / "project", folder / "drop"
        self.entered, self.minute, self.went_back = {name: [] for name in WAYS}, 0, False
        self.database = sqlite3.connect(folder / "shop.db", isolation_level=None)
        self.database.execute("create table t (id int, at int)")
        self.drop.mkdir()
        self.pages = folder / "pages"
        self.pages.mkdir()
        project, self.url = connect(self.home, "ann"), f"sqlite:///{folder / 'shop.db'}"
        self.shop, report = project.create_dataflow("shop"), project.create_dataflow("report")
        self.main, self.report = self.shop.main, report.main
        self.insert(), self.drop_a_file(), self.add_a_page()
        self.main.add_connection("db", self.url)
        self.main.transform(
            "fetched", "select * from t", connection="db", cursor="at", lookback="2", mode="append"
        )
        self.main.watch("dropped", self.drop / "*.csv", settle="0")
        code = PAGING.format(folder=str(self.pages))
        self.main.transform("paged", code, language="python", mode="append")
        for source, (step, _, table) in WAYS.items():
            self.main.transform(step, f"select id from {source}", mode="append")
            self.main.transform(f"to_{table}", f"from {step}", to_connection="db", table=table, mode="append")
        self.shop.deploy(reference_all=True)
        for step, reader, _ in WAYS.values():
            self.report.transform(reader, f"from shop.{step}", mode="append")
        report.deploy()
        self._branch_anew()

    def _branch_anew(self):
        self.branch = self.shop.create_branch("change", again=True)
        self.branch.add_connection("db", self.url)

    def _names(self, branch):
        return {first_name(each.name): each.name for each in branch.datasets()}

    def _one_of(self, branch, names=DATASETS):
        return self._names(branch)[self.chance.choice(list(names))]

    def _new_ids(self, source):
        start = sum(map(len, self.entered.values()))
        self.entered[source] += (found := range(start, start + self.chance.randint(1, 3)))
        return found

    def insert(self):
        """Rows tie, and come late within the lookback."""
        self.minute += self.chance.choice([0, 0, 1, 5])
        rows = [(each, self.minute - self.chance.randrange(3)) for each in self._new_ids("fetched")]
        self.database.executemany("insert into t values (?, ?)", rows)

    def drop_a_file(self):
        found = self._new_ids("dropped")
        (path := self.drop / f"day{found[0]}.csv").write_text("".join(f"{x}\n" for x in ("id", *found)))
        os.utime(path, (found[0], found[0]))

    def add_a_page(self):
        (self.pages / str(len([*self.pages.iterdir()]))).write_text(str(list(self._new_ids("paged"))))

    def _a_file(self):
        return self.chance.choice(sorted(self.drop.iterdir()))

    def move_a_file(self):
        (path := self._a_file()).rename(path.with_stem(f"{path.stem}b"))

    def import_by_hand(self):
        self.main.import_file(self._names(self.main)["dropped"], self._a_file())

    def run(self):
        branch = self.chance.choice([self.main, self.main, self.branch, self.branch, self.report])
        branch.run(*[] if branch is self.report else [self._one_of(branch) + self.chance.choice(["", "+"])])

    def restore(self):
        name = self._one_of(branch := self.chance.choice([self.main, self.branch]))
        if history := branch.history(name, 3):
            self.went_back |= branch is self.main
            branch.restore_dataset(name, self.chance.choice(history).number)

    def edit(self):
        source = self.chance.choice(list(WAYS))
        query = f"select id from {self._names(self.branch)[source]} where id > -{self.chance.randint(1, 9)}"
        self.branch.transform(WAYS[source][0], query, overwrite=True)

    def clone(self):
        self.branch.clone(self._one_of(self.branch))

    def reset(self):
        self.branch.reset(self._one_of(self.branch))

    def discard(self):
        self.branch.discard(self._one_of(self.branch))

    def rebuild(self):
        name = self._one_of(self.branch)
        self.went_back |= (anew := self.chance.random() < 0.4) and first_name(name) in ("fetched", "paged")
        self.branch.rebuild(name, None if anew else f"from {name}", again=True)

    def rename(self):
        name = self._one_of(self.branch, WAYS)
        self.branch.rename(name, f"{first_name(name)}__{self.chance.randrange(10**6)}")

    def update(self):
        self.branch.update(lose_rows=True)

    def merge(self):
        request = self.branch.submit("Merge", delete_branch=True)
        try:
            request.approve(break_readers=True)
        finally:
            if request.show().status != "approved":
                request.close()
            self._branch_anew()

    def clean(self):
        with closing(Project(self.home)) as project:
            clean(project, "ann", retention=timedelta(0))
            assert verify(project).faults == ()

    def run_everything(self):
        """Only once production has gone back may a step refuse to go on."""
        try:
            paged = self._names(self.main)["paged"]
            while self.main.run(paged).info.steps[0].rows:
                pass
            self.main.run(*(f"{self._names(self.main)[name]}+" for name in WAYS))
            self.report.run()
        except RunFailed as failed:
            if self.went_back:
                raise
            raise AssertionError("Production is stuck") from failed
        held = self._held(self.main, self.report)
        for source, places in WAYS.items():
            for name in (source, *places):
                assert held[name] == self.entered[source], (
                    f"{name} has {held[name]} of {self.entered[source]}"
                )

    def _held(self, *branches):
        filled = ((b, each.name) for b in branches for each in b.datasets() if each.freshness != "not run")
        tables = {t: self.database.execute(f"select id from {t} order by 1") for _, _, t in WAYS.values()}
        return {first_name(name): ids(branch, name) for branch, name in filled} | {
            table: [each for (each,) in rows] for table, rows in tables.items()
        }

    def do(self, verb):
        try:
            getattr(self, verb)()
            outcome = "done"
        except (Refused, RunFailed):
            outcome = "refused"
        for held in (self._held(self.main, self.report), self._held(self.branch)):
            for name, found in held.items():
                assert len(set(found)) == len(found), f"{name} has {found}"
        return verb, outcome


def play(seed, length=40):
    """How often each operation had which outcome."""
    with tempfile.TemporaryDirectory(prefix="machine-") as folder:
        world, done = Connected(Path(folder), seed), []
        weights = WEIGHTS | {"restore": WEIGHTS["restore"] * (seed % 2)}
        with closing(world.database):
            for verb in (*world.chance.choices(list(weights), weights.values(), k=length), "run_everything"):
                try:
                    done.append(world.do(verb))
                except Exception as error:
                    raise AssertionError(f"Seed {seed}, in {verb} after {done}") from error
        return Counter(done)


if __name__ == "__main__":
    first = int(sys.argv[2]) if sys.argv[2:] else 0
    for outcome, count in sorted(sum(map(play, range(first, first + int(sys.argv[1]))), Counter()).items()):
        print(f"{count:8,}", *outcome)
