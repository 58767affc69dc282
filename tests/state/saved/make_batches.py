"""Saves a project with batches in every state, and what it showed: `python -m tests.state.saved.make_batches`.

`0001-batches.zip` was made by this with the `src` of commit 85e86cd first on `PYTHONPATH`. It never changes.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from branchflow_jupyter import connect
from branchflow_jupyter.state.migrations import REVISIONS

from ...support import batch, merge, python, read, take


def instant(nanoseconds):
    return pa.table({"at": pa.array([1_700_000_000_000_000_000 + nanoseconds], pa.timestamp("ns"))})


def fill(project):
    shop = project.create_dataflow("shop")
    main = shop.main
    main.import_frame("daily", batch(1))
    main.import_frame("events", batch(10), mode="append")
    main.import_frame("names", batch(0))
    main.import_frame("instants", instant(100), mode="append")
    main.set_variable("n", 100)
    main.transform("clean", "select id from daily")
    main.transform("named", "select daily.id from daily, names")
    main.transform("log", "from clean", mode="append")
    main.transform("a", "from events", mode="append")
    main.transform("b", "from a", mode="append")
    main.transform("copies", "from names", mode="append", feed="none")
    python(main, "fetched", "return pa.table({'id': [n]})", "*, n")
    main.transform("all_fetched", "from fetched", mode="append")
    main.transform("clock", 'select "current_timestamp" as at')
    shop.deploy(reference_all=True)

    archive = project.create_dataflow("archive")
    for name in ("daily", "clean", "named", "a"):
        archive.main.transform(f"of_{name}", f"from shop.{name}", mode="append")
    archive.deploy()

    take(main, "daily", 2)
    main.import_frame("events", batch(11))
    take(main, "events", 12)
    main.import_frame("events", batch(11), again=True)
    main.run()
    archive.main.run()
    merged = shop.create_branch("merged")
    merged.transform("total", "select sum(id) as id from log")
    merge(merged, delete_branch=True)

    cloned = shop.create_branch("cloned")
    cloned.clone("log")
    cloned.import_frame("daily", batch(50))

    adding, clashing = shop.create_branch("adding"), shop.create_branch("clashing")
    adding.import_frame("extra", batch(7), mode="append")
    adding.import_frame("extra", batch(8))
    adding.transform("extra_log", "from extra", mode="append")
    clashing.transform("total", "select max(id) as id from log")
    other = shop.create_branch("other")
    other.transform("total", "select min(id) as id from log")
    merge(other, delete_branch=True)
    adding.submit("Adding", approver="bob")
    clashing.submit("Clashing", approver="bob").resolve("total", "mine")
    project.as_user("bob").request(clashing.request().id)

    # `a` has taken 13 and `b` has not. Nothing has taken 14. Only `clean` and `named` have been made from 3.
    main.import_frame("events", batch(13))
    main.run("a")
    main.import_frame("events", batch(14))
    main.import_frame("daily", batch(3))
    main.run("clean", "named")

    draft = project.create_dataflow("draft").main
    draft.import_frame("daily", batch(1))
    draft.transform("log", "from daily", mode="append")
    draft.run()
    take(draft, "daily", 2)
    draft.import_frame("daily", batch(1))


def shown(project):
    """Every dataset of every branch: its state, its rows, and the rows of each of its versions."""

    def rows(branch, name, **options):
        return sorted(map(str, read(branch, name, **options).to_pylist()))

    found = {}
    for info in project.dataflows():
        for branch in map(project.dataflow(info.name).branch, info.branches):
            for each in branch.datasets():
                versions = branch.history(each.name)
                found[f"{info.name}.{each.name}@{branch.name}"] = {
                    "state": [each.freshness, each.origin.inherited],
                    "rows": each.freshness != "not run" and rows(branch, each.name),
                    "history": [
                        [v.number, v.run, rows(branch, each.name, version=v.number)] for v in versions
                    ],
                }
    return found


def save(fill, suffix):
    with tempfile.TemporaryDirectory(prefix="branchflow-") as folder:
        live, saved = Path(folder, "live"), Path(folder, "saved")
        fill(project := connect(live, "ann"))
        shutil.copytree(live / "warehouse", saved / "warehouse")
        with (
            closing(sqlite3.connect(live / "state.db")) as db,
            closing(sqlite3.connect(saved / "state.db")) as copy,
        ):
            db.backup(copy)
        (saved / "shown.json").write_text(json.dumps(shown(project)))
        shutil.make_archive(str(Path(__file__).with_name(f"{REVISIONS[-1]}-{suffix}")), "zip", saved)


if __name__ == "__main__":
    save(fill, "batches")
