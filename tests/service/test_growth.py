"""Work that changes nothing leaves nothing behind."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify
from branchflow_jupyter.service.running.schedules import tick

from ..support import ORDERS, batch, catalog, column, eventually, ids, python, read, take


def data_files(home):
    return list((home / "warehouse").rglob("*.parquet"))


def stored_rows(home):
    with closing(sqlite3.connect(home / "state.db")) as db:
        tables = [name for (name,) in db.execute("select name from sqlite_master where type = 'table'")]
        return {name: db.execute(f"select count(*) from {name}").fetchone()[0] for name in tables}


def test_unchanged_rows_make_no_version_and_no_file(project, draft, home):
    draft.transform("fetched", "select unnest([1, 2, 3]) as id order by random()")
    draft.transform("impure", "from orders where random() < 2")
    project.dataflow("shop").deploy()
    files = data_files(home)

    for _ in range(20):
        assert set(draft.run("fetched", "impure").outcomes.values()) == {"computed"}

    assert [len(draft.history(name)) for name in ("fetched", "impure")] == [1, 1]
    assert (len(catalog(home).load_table("shop.fetched").snapshots()), data_files(home)) == (1, files)


@pytest.mark.parametrize("name", ["orders", "fetched"])
def test_the_same_rows_mend_a_damaged_file_and_are_no_new_batch(draft, home, name):
    draft.transform("fetched", "select unnest([1, 2, 3]) as id order by random()")
    draft.transform("log", f"from {name}", mode="append")
    before = set(data_files(home))
    draft.run("fetched") if name == "fetched" else None
    draft.run("log")
    # The oldest file is the source's, and the oldest new one the extractor's.
    candidates = before if name == "orders" else set(data_files(home)) - before
    min(candidates, key=lambda path: path.stat().st_mtime_ns).write_bytes(b"damaged")

    draft.run("fetched") if name == "fetched" else draft.import_frame("orders", ORDERS)
    draft.run("log")
    assert ids(draft, name) == ids(draft) == [1, 2, 3]


def test_cleaning_frees_all_but_the_last_trials_of_a_branch_and_none_of_its_imports(shop, branch, home):
    before = len(data_files(home))
    for number in range(50):
        branch.transform("total", f"select {number}::bigint as amount from orders limit 1")
        branch.run("total")
    for number in range(5):
        branch.import_frame("extra", batch(number))

    clean(Project(home), "ann")

    assert len(data_files(home)) == before + 3 + 5
    assert [each.number for each in branch.history("total")] == [50, 49, 48]
    assert (column(branch, "total", "amount"), read(branch, "extra", version=1).to_pydict()) == (
        [49],
        {"id": [0]},
    )


def test_cleaning_frees_the_records_of_a_deleted_branchs_batches(shop, branch, home):
    before = stored_rows(home)
    branch.import_frame("s", batch(0), mode="append")
    branch.transform("log", "from orders", mode="append")
    take(branch, "s", 1, 2)
    for number in (7, 8):
        branch.import_frame("orders", batch(number))
    branch.delete()
    clean(Project(home), "ann")

    after = stored_rows(home)
    for table in ("results", "file_sets", "ledger_entries", "kept_batches", "feeds"):
        assert after[table] == before[table]
    assert verify(Project(home)).faults == ()


def test_an_idle_schedule_does_not_grow_the_database(project, draft, home):
    python(draft, "fetched", "return pa.table({'id': [1]})")
    draft.transform("log", "from fetched", mode="append")
    project.dataflow("shop").deploy()
    server, due = Project(home), draft.set_schedule("0 * * * *", "UTC").due
    hours = iter(range(100))

    def ticks(count):
        for _ in range(count):
            (started,) = tick(server, due + timedelta(hours=next(hours)))
            project.run(started).wait()
            eventually(lambda: not server.stoppers)
        return started

    draft.import_frame("orders", ORDERS.slice(2))
    busy = ticks(1)
    ticks(12)
    before = stored_rows(home)
    last = ticks(5)

    assert stored_rows(home) == before
    assert (project.run(busy).info.published, draft.schedule().last.id) == (True, last)
    assert {"schedule.set", "import.succeeded"} < {each.action for each in project.audit(limit=1000)}
