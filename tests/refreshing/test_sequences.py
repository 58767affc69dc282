"""Sequences of batches that once left a dataset with the wrong rows."""

from datetime import timedelta

import pyarrow as pa
import pytest

from branchflow_jupyter import RunFailed
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..support import ids, merge


@pytest.fixture
def main(project):
    return project.create_dataflow("shop").main


def record(main, *batches, **options):
    """Each row is an id, a time, a town and perhaps a floor. Returns the versions, as towns and their times."""
    for batch in batches:
        frame = pa.Table.from_pylist(
            [dict(zip(("id", "at", "town", "floor"), r, strict=False)) for r in batch]
        )
        main.import_frame("people", frame, mode="history", key="id", latest_by="at", again=True, **options)
    found = main.query("select town, valid_from, valid_to from people where id = 1 order by 2, 3, 1")
    return [tuple(row.values()) for row in found.to_arrow().to_pylist()]


def test_a_correction_can_be_corrected_back(main):
    found = record(main, [(1, 1, "Ayr")], [(1, 1, "Bath")], [(1, 1, "Ayr")])

    assert found == [("Ayr", 1, 1), ("Bath", 1, 1), ("Ayr", 1, None)]


def test_the_version_of_a_key_that_came_back_outlasts_its_next_change(main):
    other = (2, 3, "Cork")
    snapshots = [(1, 1, "Ayr")], [other], [(1, 1, "Ayr"), other], [(1, 5, "Bath"), other]

    assert record(main, *snapshots, close_missing=True) == [("Ayr", 1, 3), ("Ayr", 3, 5), ("Bath", 5, None)]


def test_a_row_seen_again_without_one_of_its_columns_never_becomes_a_version(main):
    found = record(main, [(1, 1, "Ayr", 7)], [(1, 3, "Ayr")], [(1, 5, "Bath", 7)])

    assert found == [("Ayr", 1, 5), ("Bath", 5, None)]


@pytest.mark.parametrize("options", [{"mode": "append"}, {"mode": "history", "key": "id"}])
def test_a_step_that_fails_after_taking_an_earlier_batch_fails_the_approval(project, main, options):
    main.set_variable("day", 1)
    main.transform("fetched", "select $day as id, 1 as old")
    main.transform("log", "select id, old from fetched", **options)
    project.dataflow("shop").deploy()
    main.set_variable("day", 2)
    main.run()
    main.restore_dataset("log", 1)
    branch = project.dataflow("shop").create_branch("rename")
    branch.transform("fetched", "select $day as id, 1 as new")

    with pytest.raises(RunFailed, match="'log' failed"):
        merge(branch)
    assert main.transformation("fetched").code.endswith("old")


def test_an_extractors_last_rows_outlast_cleaning_while_it_gives_none(project, home, main):
    main.set_variable("open", True)
    main.transform("fetched", "select 1 as id where $open")
    main.transform("log", "select id from fetched", mode="append")
    main.run()
    main.set_variable("open", False)
    main.run()
    clean(folder := Project(home), "ann", retention=timedelta(0))
    folder.close()

    main.transform("fetched", "select 1 as id, 2 as extra")
    main.run()

    assert ids(main) == [1]
