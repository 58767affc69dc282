from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from branchflow_jupyter.model.compaction import to_merge
from branchflow_jupyter.model.filesets import DataFile
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify

from ..support import batch, catalog, states
from .conftest import ways

APPENDS = 130


@given(st.lists(st.sampled_from([500, 50_000, 900_000]), min_size=1, max_size=5))
def test_few_small_files_are_left_and_a_byte_is_rewritten_only_a_few_times(sizes):
    files, rewritten, total = [], 0, 0
    for number in range(600):
        if small := to_merge(files, partitioned=False):
            assert files[-len(small) :] == small
            files[-len(small) :] = [DataFile(f"merged {number}", 1, sum(file.size for file in small))]
            rewritten += files[-1].size * (files[-1].size > 2**18)
        files.append(DataFile(str(number), 1, sizes[number % len(sizes)]))
        total += files[-1].size

    assert len(files) <= 10 + 10 * total // 2**22
    assert rewritten <= 6 * total


@pytest.fixture
def appended(project):
    dataflow = project.create_dataflow("shop")
    dataflow.main.import_frame("events", batch(0), mode="append")
    dataflow.main.transform("some", "from events where id >= 0")
    dataflow.deploy()
    return dataflow


def test_many_appends_stay_few_files_and_nothing_else_shows_it(appended, home):
    main = appended.main
    for number in range(1, APPENDS):
        main.import_frame("events", batch(number))
        if number < 25 or number == APPENDS - 1:
            count = 1 if number < 25 else APPENDS - 25
            assert ways(main.run())["some"].startswith(f"only the {count} new row")

    expected = list(range(APPENDS))
    assert main.read("events")["id"].to_pylist() == main.read("some")["id"].to_pylist() == expected
    assert len(main.history("events", 1000)) == APPENDS
    assert set(states(main).values()) == {"up to date"}
    table = catalog(home).load_table("shop.events")
    assert len(list(table.scan().plan_files())) <= 10
    assert {each.summary.operation.value for each in table.snapshots()} == {"append", "replace"}
    oldest = table.snapshots()[0]
    assert table.scan(snapshot_id=oldest.snapshot_id).to_arrow().num_rows == int(
        oldest.summary["total-records"]
    )
    metadata = (home / table.metadata_location.removeprefix("file://")).parent
    assert len(list(metadata.glob("*.json"))) <= 15
    assert len(list(metadata.glob("snap-*"))) <= 105


def test_a_step_can_still_take_each_batch_apart_after_cleaning(appended, home):
    for number in range(1, 14):
        appended.main.import_frame("events", batch(number))
    project = Project(home)
    clean(project, "ann", retention=timedelta(0))
    branch = appended.create_branch("late")
    branch.transform("last", "select 1 as k, id from events", mode="upsert", key="k")

    branch.run()

    assert branch.read("last").to_pylist() == [{"k": 1, "id": 13}]
    assert verify(project).faults == ()
    project.close()
