"""A project saved in any released format opens whole."""

import shutil
from pathlib import Path

import pyarrow as pa
import pytest

from branchflow_jupyter import connect
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.verify import verify
from branchflow_jupyter.state.migrations import REVISIONS

from ..every_type import ALL_TYPES
from ..support import catalog, column, read, states, total
from .saved.make import change


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_saved_project_opens_whole_and_work_goes_on(home, revision):
    shutil.unpack_archive(Path(__file__).with_name("saved") / f"{revision}.zip", home)
    project = connect(home, "ann")
    shop = project.dataflow("shop")
    main, orders = shop.main, shop.main.dataset("orders")

    assert verify(Project(home)).faults == ()
    assert set(states(main).values()) == {"up to date"}
    assert read(main, "types").equals(ALL_TYPES)
    assert (orders.info.labels, orders.sensitivity, orders.columns[1].description) == (
        ("new",),
        "confidential",
        "In euros",
    )
    assert ([entry.name for entry in project.library()], main.schedule().timezone) == (
        ["shop.large"],
        "Europe/Paris",
    )
    assert (total(main), total(shop.branch("pending")), shop.branch("pending").cluster().name) == (
        50,
        60,
        "small",
    )

    assert "Skipped" in main.import_frame("events", pa.table({"id": [1]})).info.steps[0].notes[-1]
    main.import_frame("events", pa.table({"id": [2]}))
    main.run(all=True)
    assert (column(main, "log", "id"), column(main, "counter", "n")) == ([1, 2], [2, 4])
    pending, merged = shop.requests()
    assert project.approve(pending.id).info.comments[0].text == "Please"
    assert catalog(home).load_table("shop.total").scan().to_arrow().to_pylist() == [{"amount": 60}]
    assert [change.name for change in project.request(merged.id).revert().info.changes] == ["total"]


@pytest.mark.parametrize("revision", REVISIONS[1:])
def test_partitions_merged_files_and_remembered_deletions_go_on_too(home, revision):
    shutil.unpack_archive(Path(__file__).with_name("saved") / f"{revision}.zip", home)
    main = connect(home, "ann").dataflow("parts").main

    main.import_frame("changes", change(0, 3))
    main.run()

    assert column(main, "now", "id") == list(range(1, 12))
    assert main.query("from versions where valid_to is null").row_count == 11
    assert column(main, "counts", "n") == [1, 1, 12]
    assert catalog(home).load_table("parts.changes").scan(row_filter="at > '2024-02-01'").count() == 2


@pytest.mark.parametrize("revision", REVISIONS[2:])
@pytest.mark.parametrize(("branch", "name", "ids"), [("fix", "people", [1, 2]), ("open", "members", [2])])
def test_a_rebuild_can_still_be_reverted_or_approved(home, revision, branch, name, ids):
    shutil.unpack_archive(Path(__file__).with_name("saved") / f"{revision}.zip", home)
    dataflow = connect(home, "ann").dataflow("corrected")
    request = dataflow.branch(branch).request()

    (request.revert() if request.status == "approved" else request).approve()

    assert column(dataflow.main, name, "id") == ids
