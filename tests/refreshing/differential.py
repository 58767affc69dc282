"""Random pipelines take random changes, and after each every step must have the rows of a whole run in plain DuckDB.

A case is one step after one change. `python -m tests.refreshing.differential CASES [PROCESSES]` is the soak.
"""

import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import date, datetime, timedelta
from itertools import count
from pathlib import Path

import duckdb
import pyarrow as pa

from branchflow_jupyter import connect
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify

from ..support import catalog
from .queries import PARTITIONS, random_filter, random_query

STEPS, CHANGES = 5, 14
UNTIL = date(2024, 2, 1)
DAYS = (None, date(2023, 12, 31), *(date(2024, 1, 29) + timedelta(n) for n in range(5)), date(2024, 3, 1))
FACTS = pa.schema(
    {
        "id": pa.int64(),
        "day": pa.date32(),
        "ts": pa.timestamp("us"),
        "k": pa.int64(),
        "g": pa.string(),
        "v": pa.int64(),
    }
)
SOURCES = {"sales": "append", "stock": "replace", "visits": "upsert"}
_MOST_ROWS = 1_500


def rows_in(table):
    return sorted(map(repr, table.select(["day", "ts", "k", "g", "v"]).to_pylist()))


class Pipeline:
    def __init__(self, home, seed, cluster=None):
        self.random, self.ids, self.counts, self.log = random.Random(seed), count(), Counter(), []
        self.home, self.project = home, connect(home, "ann")
        self.dataflow = self.project.create_dataflow("flow")
        self.main = self.dataflow.main
        self.plain = duckdb.connect()
        self.rows, self.queries, self.past = (
            {name: [] for name in SOURCES},
            {},
            {name: {} for name in SOURCES},
        )
        self.main.set_variable("until", UNTIL)
        self.resize()
        for name, mode in SOURCES.items():
            key = {"key": "id", "deleted_when": "gone"} if mode == "upsert" else {}
            self.load(name, self.new_rows(12), mode=mode, partition_by=self.random.choice(PARTITIONS), **key)
        for number in range(STEPS):
            self.rewrite(self.main, f"s{number}")
        self.dataflow.deploy()

    def new_rows(self, most):
        days = self.random.sample(DAYS, self.random.randint(1, 3 if most < 10 else len(DAYS)))
        return [
            self.row(next(self.ids), self.random.choice(days)) for _ in range(self.random.randint(1, most))
        ]

    def row(self, number, day):
        choose = self.random.choice
        ts = day and datetime.combine(day, datetime.min.time()) + timedelta(hours=choose([0, 9, 23.99, 30]))
        return {
            "id": number,
            "day": day,
            "ts": ts,
            "k": choose([1, 2, 3, 4, None]),
            "g": choose(["a", "b", "c/'d", None]),
            "v": self.random.randint(0, 9),
        }

    def load(self, name, rows, deleted=(), extra=None, **options):
        self.log.append(("load", name, rows, deleted, extra, options))
        table, mode = pa.Table.from_pylist([*rows, *deleted], FACTS), SOURCES[name]
        if mode == "upsert":
            table = table.append_column("gone", pa.array([False] * len(rows) + [True] * len(deleted)))
        if extra:
            table = table.append_column(extra, table["id"])
        self.main.import_frame(name, table, again=True, accept_columns=True, **options)
        replaced = {row["id"] for row in (*rows, *deleted)}
        self.rows[name] = [
            row for row in self.rows[name] if mode != "replace" and row["id"] not in replaced
        ] + rows
        self.plain.register(name, pa.Table.from_pylist(self.rows[name], FACTS))
        self.past[name][self.main.history(name, 1)[0].number] = self.rows[name]

    def resize(self, *, only_notes=False):
        if not only_notes:
            keys = self.random.sample([1, 2, 3, 4, None], 4)
            self.sizes = {"k": keys, "size": [self.random.randint(1, 3) for _ in keys], "label": list("abba")}
        table = pa.table({**self.sizes, "note": [next(self.ids)] * 4})
        self.log.append(("sizes", self.sizes))
        self.main.import_frame("sizes", table)
        self.plain.register("sizes", table)

    def expected(self, query):
        return self.plain.sql(query.replace("$until", f"date '{UNTIL}'")).to_arrow_table()

    def rewrite(self, branch, name, query=None):
        earlier = [*self.random.sample(list(SOURCES), 3), *(each for each in self.queries if each < name)]
        while query is None:
            self.queries[name] = random_query(self.random, earlier)
            query = self.queries[name] if max(map(len, self.whole_run().values())) < _MOST_ROWS else None
        self.queries[name], partition_by = query, self.random.choice(PARTITIONS)
        self.log.append(("transform", name, query, partition_by))
        branch.transform(name, self.text_for(branch, name, query), partition_by=partition_by, overwrite=True)

    def text_for(self, branch, name, query):
        return query

    def whole_run(self):
        """It stops at a step that has grown too large."""
        found = {}
        for name, query in self.queries.items():
            self.plain.register(name, found.setdefault(name, self.expected(query)))
            if len(found[name]) >= _MOST_ROWS:
                break
        return found

    def check(self, branch, run):
        for step in run.info.steps:
            self.counts[kind_of(step.how)] += 1
        for name, table in (expected := self.whole_run()).items():
            self.counts["cases"] += 1
            assert rows_in(branch.read(name)) == rows_in(table), (
                name,
                {s.name: s.how for s in run.info.steps},
            )
        query = random_filter(self.random, self.random.choice([*SOURCES, *expected]))
        assert rows_in(branch.query(query).to_arrow()) == rows_in(self.expected(query)), query

    def change_rows(self):
        choose, kind = self.random.choice, self.random.random()
        name = choose(["stock", "visits"])
        some = self.random.sample(self.rows[name], min(len(self.rows[name]), 2))
        others = [row for row in self.rows[name] if row not in some] * (name == "stock")
        if kind < 0.4:
            self.load("sales", self.new_rows(3), extra=f"x{next(self.ids)}" if kind < 0.04 else None)
        elif kind < 0.5:
            self.load(name, others + some + self.new_rows(2))
        elif kind < 0.6:
            self.load(
                name,
                others + [self.row(row["id"], choose(DAYS)) for row in some] + self.new_rows(1) * (not some),
            )
        elif kind < 0.68:
            self.load(
                name, others + [{**row, "v": row["v"] + 1} for row in some] + self.new_rows(1) * (not some)
            )
        elif kind < 0.78 and some:
            gone = [row for row in self.rows[name] if row["day"] == some[0]["day"]] if kind < 0.74 else some
            staying = [row for row in self.rows[name] if row not in gone] * (name == "stock")
            self.load(name, staying, gone * (name == "visits"))
        elif kind < 0.83 and some:
            self.load(name, (others + some)[::-1], extra=f"x{next(self.ids)}")
        elif kind < 0.93:
            self.resize(only_notes=kind < 0.88)
        else:
            self.restore(choose(list(SOURCES)))

    def restore(self, name):
        number = self.random.choice(self.main.history(name, 4)).number
        self.log.append(("restore", name, number))
        self.main.restore_dataset(name, number)
        self.rows[name] = self.past[name][self.main.history(name, 1)[0].number] = self.past[name][number]
        self.plain.register(name, pa.Table.from_pylist(self.rows[name], FACTS))

    def merge(self):
        """Production moves on between the branch's run and the approval."""
        branch, name = (
            self.dataflow.create_branch(f"b{next(self.ids)}"),
            self.random.choice(list(self.queries)),
        )
        column = f"select *, 1 as n{next(self.ids)} from ({self.queries[name]})"
        self.rewrite(
            branch, name, self.random.choice([None, column, f"from ({self.queries[name]}) where true"])
        )
        branch.set_metadata(self.random.choice(list(SOURCES)), partition_by=self.random.choice(PARTITIONS))
        self.check(branch, branch.run())
        request = branch.submit("Change")
        self.change_rows()
        if self.random.random() < 0.5:
            self.main.run()
        approval = request.show().approve()
        self.counts.update(kind_of(step.how) for step in self.main.runs(1)[0].steps)
        assert approval.status == "approved"

    def play(self):
        for _ in range(CHANGES):
            if max(map(len, self.whole_run().values())) >= _MOST_ROWS:
                break
            if (kind := self.random.random()) < 0.12:
                self.merge()
            elif kind < 0.16:
                self.tend(lambda project: clean(project, "ann", retention=timedelta(0)))
            for _ in range(self.random.choice([1, 1, 1, 2])):
                self.change_rows()
            self.check(self.main, self.main.run())
        assert self.tend(verify).faults == ()
        tables = catalog(self.home)
        for name in self.queries:
            seen = tables.load_table(("flow", name)).scan(row_filter="day >= '2024-02-01'").to_arrow()
            assert rows_in(seen) == rows_in(
                self.main.query(f"from {name} where day >= '2024-02-01'").to_arrow()
            )
        tables.engine.dispose()

    def tend(self, action):
        project = Project(self.home)
        try:
            return action(project)
        finally:
            project.close()


def kind_of(how):
    if how.startswith(("whole, because it could not", "whole, because the change of its")):
        return "fell back"
    return (
        "partitions"
        if how[:1].isdigit()
        else {"only": "new rows"}.get(word := how.partition(" ")[0].strip(","), word)
    )


def play(seed):
    with tempfile.TemporaryDirectory(prefix="refreshing-") as folder:
        pipeline = Pipeline(Path(folder), seed)
        try:
            pipeline.play()
        except Exception as error:
            steps = "\n".join(str(each) for each in pipeline.log if each[0] == "transform")
            raise AssertionError(f"Seed {seed}: {error!r:.1500}\n{steps}\n{pipeline.log[-1]}") from error
        return pipeline.counts


def soak(cases, processes=1, first=1_000):
    counts, seeds = Counter(), count(first)
    with ProcessPoolExecutor(processes) as pool:
        while counts["cases"] < cases:
            for future in [pool.submit(play, next(seeds)) for _ in range(4 * processes)]:
                if error := future.exception():
                    print(error, flush=True)
                counts += Counter(failed=1) if error else future.result()
    print(dict(counts))
    return counts["failed"]


if __name__ == "__main__":
    sys.exit(bool(soak(*map(int, sys.argv[1:]))))
