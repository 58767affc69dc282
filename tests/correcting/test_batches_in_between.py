"""Batches that wait for a step while its dataset, or its feed, is rebuilt or renamed."""

import random

import pyarrow as pa
import pytest

from branchflow_jupyter import Refused

from ..support import merge, read
from .conftest import events, rows


def ids(branch, name):
    return [row[0] for row in rows(branch, name)]


def test_a_batch_of_which_a_query_leaves_no_row_reaches_no_reader(project, shop, main, branch):
    report = project.create_dataflow("report")
    report.main.transform("seen", "from shop.daily", mode="append")
    report.deploy()
    other = shop.create_branch("other")
    other.clone("days")
    main.import_frame("daily", events((3, "cy", 3)))

    branch.rebuild("daily", "from daily where customer <> 'cy'")
    merge(branch)
    other.update()
    for each in (main, other, report.main):
        each.run()

    assert (ids(main, "days"), ids(other, "days"), ids(report.main, "seen")) == ([1, 2], [1, 2], [2])


def test_a_step_that_is_rebuilt_still_takes_the_branchs_own_imports(branch):
    for number in (3, 4):
        branch.import_frame("daily", events((number, "cy", number)))

    branch.rebuild("days", "from days where id > 1")
    branch.run()

    assert ids(branch, "days") == [2, 3, 4]


def test_a_source_is_renamed_while_its_batch_is_on_the_way_to_another_dataflow(project, shop, main, branch):
    branch.transform("clean", "from daily")
    branch.reference("clean")
    merge(branch)
    report = project.create_dataflow("report")
    report.main.transform("seen", "from shop.clean", mode="append")
    report.deploy()
    for number in (3, 4):
        main.import_frame("daily", events((number, "cy", number)))

    branch.rename("daily", "inbox")
    merge(branch)
    main.run()
    report.main.run()

    assert ids(report.main, "seen") == [2, 3, 4]


def test_a_step_keeps_its_columns_through_a_rebuild_that_was_undone(branch):
    branch.rebuild("totals")
    branch.undo_rebuild("totals")
    branch.discard("totals")
    branch.import_frame("events", events((4, "cy", 40)))
    branch.run()

    branch.reset("totals")

    assert [column.retired for column in branch.rows("totals").columns] == [False, False]


def test_a_feed_that_was_reset_no_longer_holds_its_batch(project):
    main = project.create_dataflow("draft").main
    main.import_frame("daily", events((1, "ada", 1)))
    main.transform("days", "from daily", mode="append")
    main.run()
    main.reset("daily")

    with pytest.raises(Refused, match="would lose rows"):
        main.rebuild("days")


def test_large_batches_that_were_merged_are_rebuilt_once_and_stay_apart(project):
    shop = project.create_dataflow("large")
    main, noise = shop.main, random.Random(1)
    for number in range(11):
        ids = range(number * 500, (number + 1) * 500)
        batch = {"id": list(ids), "note": [noise.randbytes(600).hex() for _ in ids]}
        main.import_frame("events", pa.table(batch), mode="append")

    main.rebuild("events", "from events where id % 2 = 0")
    main.transform("sizes", "select min(id) as id, count(*) as n from events", mode="upsert", key=["id"])
    main.import_frame("events", pa.table({"id": [9000], "note": ["late"]}))
    main.run()

    assert read(main, "events")["id"].to_pylist() == [*range(0, 5500, 2), 9000]
    assert set(rows(main, "sizes")) == {(9000, 1), *((number * 500, 250) for number in range(11))}


def test_a_branch_that_rebuilds_a_feed_and_its_step_at_once_takes_no_uncorrected_batch(shop, main):
    branch = shop.create_branch("fix")
    branch.rebuild("daily", "from daily where customer <> 'cy'")
    branch.rebuild("days", "from days where customer <> 'cy'")
    branch.discard("days")
    branch.discard("daily")
    main.import_frame("daily", events((3, "cy", 3)))
    main.import_frame("daily", events((4, "di", 4)))

    branch.run()

    assert (ids(branch, "days"), branch.dataset("days").info.freshness) == ([1, 2, 4], "up to date")
