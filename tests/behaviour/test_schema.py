import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import NotFound, Refused, RunFailed

from ..support import (
    ORDERS,
    as_user,
    catalog,
    column,
    everything,
    files_of,
    merge,
    read,
    states,
    warehouse_of,
)


def test_a_known_column_keeps_its_type_or_the_write_is_rejected_whole(branch):
    branch.transform("large", "select id, amount / 2 as amount, 1 as extra from orders")

    with pytest.raises(
        RunFailed,
        match=r"(?s)'amount' of 'large' is Long on main, but this run produced Double.*cast\(amount as bigint\)",
    ):
        branch.run("large")

    assert [each.name for each in branch.dataset("large").columns] == ["id", "amount"]


def test_a_type_is_a_contract_across_branches_until_no_branch_has_the_column(shop, branch):
    branch.transform("large", "select *, 'x' as note from orders")
    branch.run("large")
    other = shop.create_branch("other")
    other.transform("large", "select *, 5 as NOTE from orders")

    assert read(shop.main, "large").column_names == ["id", "amount"]
    with pytest.raises(RunFailed, match="is String on fix, but this run produced Integer"):
        other.run("large")
    branch.drop_column("large", "note")
    other.run("large")
    assert column(other, "large", "NOTE") == [5, 5, 5]
    with pytest.raises(RunFailed, match="is Integer on other"):
        branch.run("large")  # Its stored result has the old type, and is not reused.


def test_a_failed_run_reserves_nothing(shop, branch):
    branch.transform("large", "select *, if(id < 3, 'x', error('no')) as note from orders")
    with pytest.raises(RunFailed):
        branch.run("large")

    other = shop.create_branch("other")
    other.transform("large", "select *, 5 as note from orders")
    assert other.run("large").status == "succeeded"


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_every_write_merges_schemas(draft, mode):
    draft.import_frame("t", pa.table({"a": [1], "s": [{"x": 1}]}), mode=mode)

    run = draft.import_frame("t", pa.table({"S": [{"y": "y"}], "b": [True]}))

    assert run.info.steps[0].notes == (
        "Added 's.y', 'b'.",
        "The new rows lack 'a', 's.x': filled with nulls.",
    )
    rows = [{"a": 1, "s": {"x": 1, "y": None}, "b": None}, {"a": None, "s": {"x": None, "y": "y"}, "b": True}]
    draft.transform("copy", "from t")
    draft.run("copy")
    assert read(draft, "t").to_pylist() == read(draft, "copy").to_pylist() == rows[mode == "replace" :]


def test_a_retired_column_is_empty_for_people_and_gone_for_steps(shop, branch, home):
    branch.transform("large", "select id from orders")
    with pytest.raises(RunFailed, match=r"'total' failed.*amount"):
        branch.run()
    branch.transform("total", "select count(*) as amount from large")
    merge(branch)

    assert [(each.name, each.retired) for each in shop.main.dataset("large").columns] == [
        ("id", False),
        ("amount", True),
    ]
    assert shop.main.query("select amount from large").to_arrow()["amount"].null_count == 3
    assert catalog(home).load_table("shop.large").scan().to_arrow().to_pydict() == {
        "id": [1, 2, 3],
        "amount": [None] * 3,
    }


def test_two_columns_of_one_name_are_refused(draft):
    draft.transform("large", "select id, amount as ID from orders")

    with pytest.raises(RunFailed, match="two columns of one name: 'id', 'ID'"):
        draft.run("large")


def test_deleting_a_column_follows_its_table(shop):
    branch = as_user(shop, "bob").create_branch("fix")
    branch.transform("large", "select *, 'x' as one, 'y' as two from orders")
    branch.transform("single", "select 1 as only_one")
    branch.run()
    before = everything(shop.main), everything(branch)

    for handle, name, doomed, message in (
        (shop.main, "large", "amount", "is in production"),
        (branch, "large", "AMOUNT", "is in production"),
        (branch, "single", "only_one", "the last one"),
        (as_user(branch, "cy"), "large", "one", "Only bob"),
    ):
        assert (
            message in {each.name: each for each in handle.dataset(name).columns}[doomed.lower()].undeletable
        )
        with pytest.raises(Refused, match=message):
            handle.drop_column(name, doomed)
    with pytest.raises(NotFound, match="Did you mean 'one'"):
        branch.drop_column("large", "onee")
    assert (everything(shop.main), everything(branch)) == before

    assert "next run brings it back" in branch.drop_column("large", "one").info.steps[0].notes[0]
    shop.branch("fix").drop_column("large", "two")
    assert (read(branch, "large").column_names, states(branch)["large"]) == (["id", "amount"], "stale")
    branch.run()
    assert column(branch, "large", "one") == ["x"] * 3


def test_deleted_values_never_come_back(project, draft, home):
    draft.import_frame("people", pa.table({"id": [1], "pin": [{"code": "private"}]}), mode="append")
    draft.import_frame("people", pa.table({"id": [2]}))
    earlier = files_of(home, "*.parquet")
    draft.drop_column("people", "pin")
    new = files_of(home, "*.parquet") - earlier
    assert len(new) == 2
    with warehouse_of(home) as warehouse:
        for each in new:
            with warehouse.fetched(each) as path:
                assert pq.read_schema(path).names == ["id"]
    assert read(draft, "people", version=1).to_pylist() == [{"id": 1}]

    draft.import_frame("people", pa.table({"id": [3], "pin": [{"code": "new"}]}))
    draft.restore_dataset("people", 2)
    draft.import_frame("people", pa.table({"id": [4], "pin": [{"code": "newer"}]}))
    project.dataflow("shop").deploy()

    expected = [{"id": 1, "pin": None}, {"id": 2, "pin": None}, {"id": 4, "pin": {"code": "newer"}}]
    outside = catalog(home).load_table("shop.people").scan().to_arrow()
    for rows in (read(draft, "people"), draft.query("from people").to_arrow(), outside):
        assert rows.sort_by("id").to_pylist() == expected


def test_a_schema_that_a_branch_took_from_another_can_lose_a_column(shop, branch):
    branch.import_frame("orders", ORDERS.append_column("note", pa.array(list("abc"))))
    branch.transform("large", "from orders")
    branch.run()
    child = shop.create_branch("child", parent="fix")

    child.drop_column("large", "note")

    assert ([each.name for each in child.dataset("large").columns], states(child)["large"]) == (
        ["id", "amount"],
        "not run",
    )
    assert column(branch, "large", "note") == ["a", "b", "c"]
