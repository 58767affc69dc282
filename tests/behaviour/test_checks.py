import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed
from branchflow_jupyter.api.graph import GetGraph
from branchflow_jupyter.client import Rows

from ..support import ORDERS, column, everything, merge, states, total


def test_a_failed_check_stops_the_rows_and_shows_them(project, draft):
    draft.check("modest", "from large where amount > 100", on="large")
    project.dataflow("shop").deploy()
    draft.import_frame("orders", pa.table({"id": [1, 2], "amount": [50, 500]}))
    before = everything(draft)

    with pytest.raises(RunFailed, match=r"'modest' failed on 1 row\.\n +id=2, amount=500") as caught:
        draft.run()

    assert everything(draft) == before
    assert Rows(project, caught.value.run.info.steps[0].offending).to_arrow().to_pylist() == [
        {"id": 2, "amount": 500}
    ]


def test_sensitive_rows_stay_out_of_the_message(draft):
    draft.set_metadata("orders", sensitivity="restricted")
    draft.check("modest", "select amount || ' euros' as amount from large where amount > 25", on="large")

    with pytest.raises(RunFailed, match="restricted") as caught:
        draft.run()

    assert "30 euros" not in str(caught.value)


@pytest.mark.parametrize(("ids", "message"), [([4, None], "never null"), ([1], "is unique")])
def test_a_key_is_checked_over_the_whole_dataset(draft, ids, message):
    draft.import_frame("log", ORDERS, mode="append", key="id")

    with pytest.raises(Refused, match=message):
        draft.import_frame("log", pa.table({"id": ids}))

    assert column(draft, "log", "id") == [1, 2, 3]


def test_a_reused_result_is_checked_too(shop, branch):
    branch.transform("large", "from orders")
    branch.run()
    other = shop.create_branch("other")
    other.transform("large", "from orders")
    other.check("big", "from large where amount < 20", on="large")

    with pytest.raises(RunFailed, match="'big' failed"):
        other.run()
    assert states(other)["large"] == "not run"


def test_a_new_check_runs_on_rows_that_are_up_to_date_and_at_the_merge(shop, branch):
    branch.check("big", "from orders where amount < $least", on="orders")
    with pytest.raises(RunFailed, match="'big' failed"):
        branch.run()
    with pytest.raises(RunFailed, match="'big' failed"):
        merge(branch)

    branch.check("big", "from orders where amount < 0")
    assert merge(branch).run.outcomes == {"orders": "current"}
    assert (shop.main.run().outcomes, len(shop.main.history("orders"))) == ({}, 1)
    with pytest.raises(Refused, match="'big' failed"):
        shop.main.import_frame("orders", pa.table({"id": [1], "amount": [-1]}))


def test_a_check_waits_for_the_other_datasets_that_it_reads(draft):
    draft.transform("known", "select id from orders where id < 3")
    draft.check("all_known", "from large anti join known using (id)", on="large")

    with pytest.raises(RunFailed, match="id=3"):
        draft.run("total")
    with pytest.raises(Refused, match="cycle"):
        draft.check("all_known", "from total", on="large")
    draft.delete_check("all_known")
    draft.run()
    assert total(draft) == 50


def test_a_check_runs_again_when_another_dataset_or_a_variable_that_it_reads_changes(project, draft):
    draft.transform("known", "select id from orders")
    draft.set_variable("most", 30)
    draft.check(
        "all_known",
        "from large anti join known using (id) union all from large where amount > $most",
        on="large",
    )
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("fix")
    branch.transform("known", "select id from orders where id < 3")

    with pytest.raises(RunFailed, match="'all_known' failed"):
        merge(branch)
    assert draft.run().outcomes == {}
    draft.set_variable("most", 29)
    with pytest.raises(RunFailed, match="'all_known' failed"):
        draft.run()


def test_a_column_of_the_key_cannot_be_deleted(draft):
    draft.set_metadata("orders", key="ID")

    with pytest.raises(Refused, match="in the dataset's key"):
        draft.drop_column("orders", "id")


def test_the_graph_has_each_failure_until_it_is_put_right(project, draft):
    def failures():
        nodes = project.call(GetGraph(draft.ref)).nodes
        return {node.name: node.failed.problem.message.split(" failed")[0] for node in nodes if node.failed}

    draft.run()
    for name in ("orders", "large"):
        draft.check("modest", f"from {name} where amount > 25", on=name)
        with pytest.raises(RunFailed):
            draft.run(f"{name}+")
        assert failures() == {name: "The check 'modest'"}

    draft.check("modest", "from orders where amount > 100", on="orders")
    draft.run("orders+")
    assert failures() == {}
    with pytest.raises(Refused, match="modest"):
        draft.import_frame("orders", pa.table({"id": [1], "amount": [500]}))
    assert failures() == {"orders": "The check 'modest'"}
    draft.import_frame("orders", pa.table({"id": [1], "amount": [50]}))
    assert failures() == {}
