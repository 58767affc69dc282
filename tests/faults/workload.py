"""Work that can be cut short at any moment, and what must hold afterwards.

In `shop`, the append source `events` feeds the append dataset `log`. `left` and `right` both hold the number of the
last request that was merged, so a merge that was only half published would show. `log` feeds an upsert and a
history, and `totals` is refreshed from it by partition. Two more sources are keyed themselves. `events` and `log`
start with nearly enough files to be compacted.
"""

import random
import warnings
from collections import Counter
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from branchflow_jupyter import BranchflowError, connect
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify

from ..support import catalog
from . import correcting

SIDES = ("left_side", "right_side")
MODES = ("upsert", "history")
DATASETS = [
    "events",
    "log",
    "totals",
    "accounts",
    "entries",
    *SIDES,
    *MODES,
    *(f"{mode}_source" for mode in MODES),
]
PIECES = ("importing", "keying", "running", "merging", "correcting", "deploying", "cleaning")
BUCKETS, SHARED_KEY = 3, -1


def set_up(home):
    shop = connect(home, "ann").create_dataflow("shop")
    shop.main.import_frame("events", pa.table({"id": [0]}), mode="append")
    shop.main.transform("log", "from events", mode="append")
    for number in range(1, 9):
        shop.main.import_frame("events", pa.table({"id": [10**9 + number]}))
    for side in SIDES:
        shop.main.transform(side, "select 0::bigint as merged, count(*) as events from log")
    bucket = f"id % {BUCKETS} as bucket"
    shop.main.transform(
        "totals", f"select {bucket}, sum(id)::bigint as total from log group by all", partition_by="bucket"
    )
    for mode in MODES:
        shop.main.transform(mode, f"select {bucket}, id from log", mode=mode, key="bucket")
        shop.main.import_frame(f"{mode}_source", _keyed_batch(0), mode=mode, key="key")
    correcting.set_up(shop.main)
    shop.deploy()


def _keyed_batch(number):
    """It adds one key and changes another, so half of it would show."""
    return pa.table({"key": [number, SHARED_KEY], "id": [number, number]})


class Work:
    """Each method is one piece of work. What has been acknowledged is written down, before anything else happens."""

    def __init__(self, where, home, acknowledged):
        self.project, self.folder, self.acknowledged = (
            connect(where, "ann"),
            Project(Path(home)),
            Path(acknowledged),
        )
        self.shop = self.project.dataflow("shop")

    def acknowledge(self, what, number):
        with self.acknowledged.open("a") as file:
            file.write(f"{what} {number}\n")

    def importing(self, number):
        self.shop.main.import_frame("events", pa.table({"id": [number]}))
        self.acknowledge("imported", number)

    def keying(self, number):
        for mode in MODES:
            self.shop.main.import_frame(f"{mode}_source", _keyed_batch(number))
            self.acknowledge(mode, number)

    def running(self, number):
        self.shop.main.run()

    def merging(self, number):
        branch = self.shop.create_branch(f"b{number}")
        for side in SIDES:
            branch.transform(side, f"select {number}::bigint as merged, count(*) as events from log")
        request = branch.submit(str(number), delete_branch=True)
        if not request.conflicts:
            request.approve()
            self.acknowledge("merged", number)

    def correcting(self, number):
        self.approving(correcting.propose(self.shop, number, erase=number % 3 == 0).id, number)

    def approving(self, request, number):
        self.project.request(request).approve()
        self.acknowledge("corrected", number)

    def deploying(self, number):
        dataflow = self.project.create_dataflow(f"small{number % 3}", sandbox=True)
        dataflow.main.import_frame("people", pa.table({"id": [1, 2], "pin": ["a", "b"]}))
        dataflow.main.drop_column("people", "pin")
        dataflow.main.transform("copy", "from people")
        dataflow.deploy()

    def cleaning(self, number):
        clean(self.folder, "ann", retention=timedelta(0))

    def for_ever(self, seed, errors=BranchflowError):
        """A killed worker fails one piece of work, and the next goes on."""
        chance = random.Random(seed)
        for number in range(seed * 10_000 + 1, (seed + 1) * 10_000):
            piece = getattr(self, chance.choice([*PIECES, "importing", "running"]))
            try:
                self.acknowledge(piece.__name__, number)
                piece(number)
            except errors:
                continue


def acknowledged(path, what):
    lines = (line.split() for line in Path(path).read_text().splitlines()) if Path(path).exists() else ()
    return [int(line[1]) for line in lines if line[0] == what]


def check_while_working(home, acknowledgements):
    """What holds at every moment."""
    imported, merged = (acknowledged(acknowledgements, what) for what in ("imported", "merged"))
    assert verify(Project(home)).faults == ()
    shop = connect(home, "ann").dataflow("shop")
    statuses = {request.title: request.status for request in shop.requests()}
    assert {statuses[str(number)] for number in merged} <= {"approved"}
    tables = catalog(home).list_tables("shop")
    assert sorted(name for _, name in tables if not name.startswith("balance_")) == sorted(DATASETS)
    return imported


def check_at_rest(home, acknowledgements):
    """What holds once the work has been cut short, and that the next command works."""
    correcting.check(home, acknowledged(acknowledgements, "corrected"))
    imported = check_while_working(home, acknowledgements)
    project = connect(home, "ann")
    main = project.dataflow("shop").main
    with warnings.catch_warnings(action="ignore"):
        (left,), (right,) = (main.read(side).to_pylist() for side in SIDES)
        approved = [
            request.title for request in project.dataflow("shop").requests() if request.status == "approved"
        ]
        assert left == right
        assert f"select {left['merged']}::" in main.transformation(SIDES[0]).code
        assert str(left["merged"]) in ([title for title in approved if title.isdigit()] or ["0"])
        for info in project.dataflows():
            if info.sandbox:
                _check_sandbox(project.dataflow(info.name), home)
    for mode in MODES:
        _check_keyed_source(mode, _rows(main, f"{mode}_source", home), acknowledged(acknowledgements, mode))
    assert main.run().status == "succeeded"
    main.import_frame("events", pa.table({"id": [2 * 10**9 + main.read("events").num_rows]}))
    assert {step.name: step.how for step in main.run().info.steps}["totals"] == f"1 of {BUCKETS} partitions"
    events, log = (sorted(main.read(name)["id"].to_pylist()) for name in ("events", "log"))
    assert events == log == sorted(set(events))
    assert set(imported) <= set(events)
    assert sorted(catalog(home).load_table("shop.log").scan().to_arrow()["id"].to_pylist()) == log
    _check_what_log_feeds(main, home)
    for name in ("events", "log"):
        assert len(list(catalog(home).load_table(f"shop.{name}").scan().plan_files())) <= 10


def _rows(main, name, home):
    """Other tools must see the same."""
    rows, outside = main.read(name).to_pylist(), catalog(home).load_table(f"shop.{name}").scan().to_arrow()
    assert Counter(tuple(r.values()) for r in rows) == Counter(tuple(r.values()) for r in outside.to_pylist())
    return rows


def _ids_in_time(versions):
    """Of one key, whose versions must follow one another with no gap, up to one that is current."""
    versions = sorted(versions, key=lambda row: row["valid_from"])
    assert all(one["valid_to"] == following["valid_from"] for one, following in pairwise(versions))
    assert versions[-1]["valid_to"] is None
    return [row["id"] for row in versions]


def _check_keyed_source(mode, rows, imported):
    added, shared = (
        [row for row in rows if (row["key"] == SHARED_KEY) == wanted] for wanted in (False, True)
    )
    ids = [row["id"] for row in added]
    assert len(ids) == len(set(ids))
    assert set(imported) <= set(ids)
    if mode == "history":
        assert _ids_in_time(shared) == [row["id"] for row in sorted(added, key=lambda row: row["valid_from"])]
    else:
        # Rows are read in the order in which they were added.
        assert [row["id"] for row in shared] == ids[-1:]


def _check_what_log_feeds(main, home):
    events = main.read("events")["id"].to_pylist()
    buckets = {bucket: [each for each in events if each % BUCKETS == bucket] for bucket in range(BUCKETS)}
    totals, upsert, history = (_rows(main, name, home) for name in ("totals", *MODES))
    assert sorted((row["bucket"], row["total"]) for row in totals) == [
        (b, sum(ids)) for b, ids in buckets.items()
    ]
    assert sorted((row["bucket"], row["id"]) for row in upsert) == [
        (b, ids[-1]) for b, ids in buckets.items()
    ]
    assert {b: _ids_in_time(row for row in history if row["bucket"] == b) for b in buckets} == buckets


def _check_sandbox(dataflow, home):
    names, namespaces = [each.name for each in dataflow.main.datasets()], catalog(home).list_namespaces()
    if "people" in names:
        assert dataflow.main.read("people").to_pydict() in ({"id": [1, 2]}, {"id": [1, 2], "pin": ["a", "b"]})
    assert dataflow.info().deployed == ((dataflow.name,) in namespaces)
    if dataflow.info().deployed:
        assert len(catalog(home).list_tables(dataflow.name)) == len(names) == 2
