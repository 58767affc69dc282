"""Saves a small project in today's format: `python -m tests.state.saved.make`. Earlier ones never change."""

import shutil
import tempfile
from datetime import date
from pathlib import Path

import pyarrow as pa

from branchflow_jupyter import connect
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up
from branchflow_jupyter.state.migrations import REVISIONS

from ...every_type import ALL_TYPES
from ...support import ORDERS, merge, python


def fill(project):
    shop = project.create_dataflow("shop")
    main = shop.main
    main.import_frame("orders", ORDERS, key="id", labels="old", sensitivity="confidential")
    main.import_frame("types", ALL_TYPES)
    main.import_frame("events", pa.table({"id": [1]}), mode="append")
    main.set_variable("least", 20)
    main.module("rates", "RATE = 2")
    main.transform("large", "from orders where amount >= $least")
    main.transform("log", "- from: events", language="steps", mode="append")
    python(
        main,
        "counter",
        "import rates\nctx.state['n'] = ctx.state.get('n', 0) + rates.RATE\nreturn pd.DataFrame([ctx.state])",
        "ctx",
        mode="append",
    )
    main.check("positive", "from large where amount < 0", on="large")
    main.describe("orders", "amount", "In euros")
    shop.deploy(reference="large")
    project.rename_label("old", "new")
    project.add_cluster("small", memory="1GB")
    main.set_schedule("0 6 29 2 *", "Europe/Paris")

    merged = shop.create_branch("merged")
    merged.transform("total", "select sum(amount) as amount from large")
    merge(merged, delete_branch=True)
    pending = project.as_user("bob").dataflow("shop").create_branch("pending")
    pending.use_cluster("small")
    pending.transform("large", "select *, 'x' as note from orders")
    pending.run()
    pending.submit("Everything").comment("Please")


def change(number, at, gone=False):
    return pa.table({"id": [number], "at": [date(2024, at, 1)], "gone": [gone]})


def fill_in_parts(project):
    """What format 0001 had none of."""
    dataflow = project.create_dataflow("parts")
    main, keyed = dataflow.main, {"key": "id", "latest_by": "at", "deleted_when": "gone"}
    main.import_frame("changes", change(0, 1), mode="append", partition_by="month(at)")
    main.transform("now", "from changes", mode="upsert", **keyed)
    main.transform("versions", "from changes", mode="history", **keyed)
    main.transform("counts", 'select "at", count(*) as n from changes group by 1', partition_by="month(at)")
    dataflow.deploy()
    for number in range(1, 12):
        main.import_frame("changes", change(number, 1))
    main.import_frame("changes", change(0, 5, gone=True))
    main.run()


def fill_and_correct(project):
    """What format 0002 had none of: a renamed dataset, a rebuild that can be reverted, and one that is proposed."""
    dataflow = project.create_dataflow("corrected")
    dataflow.main.import_frame("people", change(1, 1), mode="upsert", key="id")
    dataflow.deploy()
    branch = dataflow.create_branch("fix")
    branch.rename("people", "members")
    branch.rebuild("members", "select * replace (id + 100 as id) from members")
    branch.submit("Renumber").approve()
    dataflow.main.import_frame("members", change(2, 1))
    branch = dataflow.create_branch("open")
    branch.rebuild("members", "from members where id < 100", erase=True)
    branch.submit("Erase")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="branchflow-") as folder:
        fill(project := connect(Path(folder, "live"), "ann"))
        fill_in_parts(project)
        fill_and_correct(project)
        back_up(Project(Path(folder, "live")), Path(folder, "saved"), "ann")
        shutil.make_archive(str(Path(__file__).with_name(REVISIONS[-1])), "zip", Path(folder, "saved"))
