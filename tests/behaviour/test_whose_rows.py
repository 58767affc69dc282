"""When definitions change, rows stay with the dataset that they belong to, and production loses none."""

import pyarrow as pa
import pytest

from branchflow_jupyter import NotFound, Refused
from branchflow_jupyter.api.requests import ApproveRequest
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..support import batch, catalog, ids, merge, python, read, states, take


def test_a_deleted_append_source_that_is_imported_again_keeps_its_rows(shop, branch, home):
    branch.import_frame("s", batch(1), mode="append")
    merge(branch)
    take(shop.main, "s", 2)
    branch.delete_dataset("s")
    merge(branch)

    again = shop.create_branch("again")
    for number in (1, 3):
        again.import_frame("s", batch(number))
    merge(again)

    assert ids(shop.main, "s") == [1, 2, 3]
    assert sorted(catalog(home).load_table("shop.s").scan().to_arrow()["id"].to_pylist()) == [1, 2, 3]


@pytest.mark.parametrize(("choice", "expected"), [("mine", [1, 2, 99]), ("theirs", [1, 2])])
def test_a_second_addition_of_an_append_source_takes_no_rows_from_production(shop, branch, choice, expected):
    other = shop.create_branch("other")
    other.import_frame("s", batch(1), mode="append")
    other.transform("log", "from s", mode="append")
    branch.import_frame("s", batch(99), mode="append")
    merge(other)
    take(shop.main, "s", 2)

    branch.submit("Mine").resolve("s", choice).approve()
    assert ids(shop.main, "s") == ids(shop.main) == expected


@pytest.mark.parametrize(("choice", "is_source"), [("mine", False), ("theirs", True)])
def test_going_back_to_an_orphan_against_a_new_source_is_chosen_whole(shop, branch, choice, is_source):
    branch.import_frame("s", batch(1), mode="append")
    merge(branch)
    branch.delete_dataset("s")
    merge(branch)
    first, second = shop.create_branch("first"), shop.create_branch("second")
    (orphaned,) = first.versions(1)
    for each, number in ((first, 2), (second, 3)):
        each.import_frame("s", batch(number))
    merge(first)
    second.submit("Mine").resolve("s", "mine").approve()

    first.restore(orphaned.number)
    first.submit("Back").resolve("s", choice).approve()
    assert [each.source for each in shop.main.datasets() if each.name == "s"] == [is_source]
    assert ids(shop.main, "s") == [1, 2, 3]


@pytest.mark.parametrize("order", [1, -1])
def test_a_step_and_a_new_source_that_replace_one_source_are_in_conflict(shop, branch, order):
    branch.import_frame("s", batch(1))
    merge(branch)
    branch.delete_dataset("s")
    merge(branch)
    (orphaned,) = shop.main.versions(1)
    again = shop.create_branch("again")
    again.import_frame("s", batch(1))
    merge(again)
    importing, computing = shop.create_branch("importing"), shop.create_branch("computing")
    for each in (importing, computing):
        each.restore(orphaned.number)
    importing.import_frame("s", batch(2))
    computing.transform("s", "select 3::bigint as id")

    first, second = (importing, computing)[::order]
    merge(first)
    assert [each.name for each in second.submit("Second").conflicts] == ["s"]


@pytest.mark.parametrize("work", ["import", "variable", "reset"])
def test_work_on_a_branch_during_its_approval_keeps_the_branch(shop, branch, gate, project, work):
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    request = branch.submit("A change", delete_branch=True)
    approving = request.link.call(ApproveRequest(request.id))
    gate.wait_until_reached()
    {
        "import": lambda: branch.import_frame("orders", batch(9)),
        "variable": lambda: branch.set_variable("least", 1),
        "reset": lambda: branch.reset("orders"),
    }[work]()
    gate.open()
    project.run(approving.id).wait()

    assert (request.show().status, "fix" in shop.info().branches) == ("approved", True)
    assert ids(branch, "orders") == {"import": [9], "variable": [1, 2, 3], "reset": []}[work]


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_restored_source_never_shows_a_steps_rows_nor_a_step_a_sources(draft, mode):
    draft.import_frame("x", batch(1), mode=mode)
    as_source = draft.info().version
    draft.delete_dataset("x")
    as_step = draft.transform("x", "select 7::bigint as id", mode=mode).version
    draft.run("x")

    draft.restore(as_source)
    assert states(draft)["x"] == "not run"
    draft.import_frame("x", batch(2))
    draft.restore(as_step)
    assert states(draft)["x"] == "not run"
    draft.run("x")
    assert ids(draft, "x") == [7]


def test_a_source_that_a_step_took_over_comes_back_only_with_rows(shop, branch):
    branch.import_frame("x", batch(1))
    merge(branch)
    as_source = branch.info().version
    branch.delete_dataset("x")
    merge(branch)
    branch.update()
    branch.transform("x", "select 7::bigint as id")
    merge(branch)

    branch.restore(as_source)
    assert states(branch)["x"] == "not run"
    with pytest.raises(Refused, match="no rows on 'fix' to arrive with"):
        merge(branch)
    branch.import_frame("x", batch(1))
    merge(branch)
    assert ids(shop.main, "x") == [1]
    with pytest.raises(Refused, match="written by a transformation"):
        shop.main.restore_dataset("x", 2)


def test_rows_that_were_cleaned_away_say_so(branch, home, tmp_path):
    branch.import_frame("orders", batch(1))
    held = [branch.rows("orders"), branch.rows("orders", version=1)]
    assert [rows.to_arrow()["id"].to_pylist() for rows in held] == [[1], [1]]
    branch.delete()
    clean(Project(home), "ann")

    for rows in held:
        for attempt in (rows.to_arrow, rows.page, lambda rows=rows: rows.export(tmp_path / "rows.csv")):
            with pytest.raises(NotFound, match="no longer kept"):
                attempt()
    assert not (tmp_path / "rows.csv").exists()


@pytest.mark.parametrize("mode", ["replace", "append"])
@pytest.mark.parametrize("runs_again", [True, False])
def test_a_deploy_drops_the_columns_that_a_draft_has_retired(project, draft, home, mode, runs_again):
    draft.transform("counted", "select count(*) from orders", mode=mode)
    draft.run()
    draft.describe("counted", "count_star()", "How many")
    draft.transform("counted", "select count(*) as n from orders")
    if mode == "append":
        draft.reset("counted")
    if runs_again:
        draft.run()
    project.dataflow("shop").deploy()

    assert read(draft, "counted").to_pylist() == [{"n": 3}]
    assert catalog(home).load_table("shop.counted").schema().column_names == ["n"]


def test_a_deploy_keeps_a_retired_column_that_holds_earlier_batches_values(project, draft):
    draft.transform("log", "select id as old from orders where id = 1", mode="append")
    draft.run()
    draft.transform("log", "select id as new from orders")
    draft.import_frame("orders", pa.table({"id": [2], "amount": [0]}))
    project.dataflow("shop").deploy()
    assert read(draft, "log").to_pydict() == {"old": [1, None], "new": [None, 2]}


def test_a_retired_column_that_is_deleted_takes_its_values_with_it(draft):
    draft.import_frame("s", batch(1), mode="append")
    draft.transform("log", "select id, 'private' as pin from s", mode="append")
    draft.transform("copy", "select id from log", mode="append")
    draft.run("log")
    draft.transform("log", "from s")
    take(draft, "s", 2)
    draft.drop_column("log", "pin")

    draft.transform("log", "select id, 0 as pin from s")
    take(draft, "s", 3)
    assert read(draft, "log").to_pydict() == {"id": [1, 2, 3], "pin": [None, None, 0]}
    assert ids(draft, "copy") == [1, 2, 3]


@pytest.mark.parametrize("successor", ["source", "extractor"])
def test_rows_that_are_taken_over_keep_their_sensitivity(shop, branch, successor):
    branch.import_frame("s", batch(666), sensitivity="restricted")
    branch.transform("x", "from s", mode="append")
    merge(branch)
    branch.delete_transformation("x")
    merge(branch)

    again = shop.create_branch("again")
    if successor == "source":
        again.import_frame("x", batch(1))
    else:
        again.transform("x", "select 1::bigint as id")
    merge(again)
    shop.main.import_frame("x", batch(2)) if successor == "source" else shop.main.run("x")

    assert 666 in ids(shop.main, "x")
    assert shop.main.dataset("x").sensitivity == "restricted"


def test_rows_merged_into_a_branch_do_not_lower_its_own(shop, branch):
    other = shop.create_branch("other")
    branch.import_frame("s", batch(666), mode="append", sensitivity="restricted")
    other.import_frame("s", batch(1), mode="append", sensitivity="public")
    other.submit("Mine", into="fix").resolve("s", "mine").approve()
    merge(branch)
    assert (ids(shop.main, "s"), shop.main.dataset("s").sensitivity) == ([1, 666], "restricted")


def test_a_restore_lowers_no_sensitivity(draft):
    for name, number in (("s", 1), ("t", 2)):
        draft.import_frame(name, batch(number), sensitivity="public")
    draft.transform("log", "from s", mode="append")
    draft.run("log")
    draft.set_metadata("s", sensitivity="restricted")
    draft.transform("log", "from t")
    draft.run("log")
    draft.restore_dataset("log", 1)
    assert draft.dataset("log").sensitivity == "restricted"


def test_a_version_from_before_a_takeover_can_be_restored_anywhere(shop, branch):
    branch.import_frame("x", batch(9), mode="append")
    merge(branch)
    branch.delete_dataset("x")
    branch.transform("x", "select id from orders", mode="append")
    merge(branch)

    later = shop.create_branch("later")
    later.restore_dataset("x", 1)
    assert (ids(later, "x"), ids(shop.main, "x")) == ([9], [1, 2, 3, 9])


def test_a_deploy_leaves_no_version_that_cannot_be_read(project, draft):
    for sql in ("select {a: 1, b: 2} as st", "select {a: 2} as st", "select {a: 3} as st"):
        draft.transform("x", sql)
        draft.run("x")
    project.dataflow("shop").deploy()
    versions = [read(draft, "x", version=each.number)["st"].to_pylist() for each in draft.history("x")]
    assert versions == [[{"a": 3}], [{"a": 3}], [{"a": 2}]]
