import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed

from ..support import (
    ORDERS,
    as_user,
    catalog,
    column,
    everything,
    files_of,
    merge,
    python,
    read,
    states,
    total,
)

ALL = "select id, amount\nfrom orders"


def test_a_merge_reuses_the_branchs_pure_results_when_main_has_not_moved(shop, branch, home):
    branch.transform("large", ALL)
    branch.run()
    files = files_of(home, "*.parquet")

    request = merge(branch)

    assert (request.status, request.run.outcomes) == ("approved", {"large": "reused", "total": "reused"})
    assert total(shop.main) == 60
    assert files_of(home, "*.parquet") == files


def test_a_merge_recomputes_when_mains_rows_differ(shop, branch):
    branch.transform("large", ALL)
    branch.run()
    shop.main.import_frame("orders", ORDERS.slice(0, 1))

    assert merge(branch).run.outcomes == {"large": "computed", "total": "computed"}
    assert total(shop.main) == 10


def test_a_merge_recomputes_with_mains_own_variables_and_data(shop, branch):
    branch.set_variable("least", 0)
    branch.import_frame("orders", pa.table({"id": [9], "amount": [900]}))
    branch.transform("total", "select sum(amount) + 1 as amount from large")
    branch.run()

    assert merge(branch).run.outcomes == {"total": "computed"}
    assert (total(shop.main), column(shop.main, "orders", "id")) == (51, [1, 2, 3])


def test_python_is_reused_only_when_declared_pure(branch):
    python(branch, "promised", "return orders", "orders", pure=True)
    python(branch, "unknown", "return orders", "orders")
    branch.run()

    assert merge(branch).run.outcomes == {"promised": "reused", "unknown": "computed"}


def test_a_failed_approval_leaves_every_dataset_as_it_was(project, shop, branch, home):
    branch.set_variable("limit_", 0)
    branch.import_frame("arriving", ORDERS)
    branch.transform("large", "select *, 'new' as note from orders")
    branch.transform("picky", "select if(amount > $limit_, error('too much'), 0) as x from total")
    request = branch.submit("Picky", promote="limit_")

    def tables():
        return {
            name: catalog(home).load_table(name).metadata_location
            for name in catalog(home).list_tables("shop")
        }

    before = everything(shop.main), tables()
    with pytest.raises(RunFailed, match="too much"):
        request.approve()

    assert (everything(shop.main), tables()) == before
    shown = project.request(request.id)
    assert (shown.status, shown.run.outcomes["picky"]) == ("open", "failed")


def test_approval_executes_what_changed_and_leaves_the_rest_of_production_alone(project, draft):
    draft.import_frame("other", ORDERS)
    draft.transform("unrelated", "from other")
    shop = project.dataflow("shop")
    shop.deploy()
    shop.main.import_frame("other", ORDERS.slice(1))
    shop.main.import_frame("orders", ORDERS.slice(2))
    branch = shop.create_branch("fix")
    branch.transform("total", "select sum(amount) + 1 as amount from large")

    request = branch.submit("One more")

    assert [step.name for step in request.info.plan] == ["large", "total"]
    assert request.approve().run.outcomes == {"large": "computed", "total": "computed"}
    assert states(shop.main)["unrelated"] == "stale"


def test_a_new_source_arrives_with_its_rows(shop, branch):
    branch.import_frame("rates", pa.table({"rate": [2]}))
    branch.transform("total", "select sum(amount * rate) as amount from large, rates")

    request = branch.submit("Convert")
    assert [(each.dataset, each.row_count) for each in request.info.arriving] == [("rates", 1)]
    request.approve()

    assert (column(shop.main, "rates", "rate"), total(shop.main)) == ([2], 100)


def test_edits_to_different_transformations_both_land(shop, branch):
    other = shop.create_branch("other")
    other.transform("total", "select sum(amount) + 1 as amount from large")
    branch.transform("large", ALL)
    requests = other.submit("One more"), branch.submit("All")

    assert [request.approve().status for request in requests] == ["approved", "approved"]
    assert total(shop.main) == 61


def test_the_same_line_changed_differently_is_a_conflict(shop, branch):
    other = shop.create_branch("other")
    other.transform("total", "select sum(amount) + 1 as amount from large")
    branch.transform("total", "select sum(amount) + 2 as amount from large")
    request = branch.submit("Two more")
    merge(other)

    shown = request.show()
    assert (shown.status, [conflict.name for conflict in shown.conflicts]) == ("conflict", ["total"])
    assert [each.status for each in shop.requests()] == ["approved", "conflict"]
    with pytest.raises(Refused, match="in conflict over 'total'"):
        request.approve()
    assert total(shop.main) == 51


def test_submitting_and_approving_again_do_nothing(shop, branch):
    branch.transform("large", ALL)
    request = branch.submit("All")
    assert branch.submit("All").id == request.id
    approved = request.approve()
    before = everything(shop.main), shop.main.runs()

    assert (request.approve().run.id, branch.submit("All").id) == (approved.run.id, request.id)
    assert (everything(shop.main), shop.main.runs()) == before


def test_only_the_approver_approves_and_only_the_owner_names_themself(project, shop):
    branch = as_user(shop, "bob").create_branch("fix")
    branch.transform("large", ALL)
    with pytest.raises(Refused, match="may approve their own"):
        branch.submit("All", approver="bob")
    request = branch.submit("All")
    assert [each.id for each in project.whoami().inbox] == [request.id]

    with pytest.raises(Refused, match="Only ann can approve"):
        request.approve()
    branch.submit("All", approver="cy")
    with pytest.raises(Refused, match="Only cy can approve"):
        project.approve(request.id)
    assert project.as_user("cy").approve(request.id).status == "approved"


def test_approval_applies_to_what_was_shown(project, shop):
    branch = as_user(shop, "bob").create_branch("fix")
    branch.transform("large", ALL)
    request = branch.submit("All")
    branch.transform("large", f"{ALL} limit 1")
    branch.submit("All")

    with pytest.raises(Refused, match="changed since you last saw it"):
        project.approve(request.id)
    assert total(shop.main) == 50
    assert project.request(request.id).approve().status == "approved"


def test_code_that_needs_a_variable_the_target_lacks_cannot_be_approved_until_it_is_promoted(shop, branch):
    branch.set_variable("extra", 5)
    branch.set_variable("least", 0)
    branch.transform("total", "select sum(amount) + $extra as amount from large")

    with pytest.raises(Refused, match="--promote extra"):
        merge(branch)
    request = branch.submit("Extra", promote=["extra", "least"])
    assert [(c.field, c.before, c.after) for c in request.info.promoted] == [
        ("extra", None, "5"),
        ("least", "20", "0"),
    ]
    request.approve()

    assert total(shop.main) == 65


def test_a_merge_brings_only_the_columns_that_the_merged_code_produces(shop, branch):
    branch.transform("large", "select *, 'x' as trial from orders")
    branch.run()
    branch.transform("large", "select id, amount, 'y' as kept from orders")
    branch.run()
    assert read(branch, "large").column_names == ["id", "amount", "trial", "kept"]

    assert merge(branch).run.outcomes["large"] == "reused"
    assert read(shop.main, "large").column_names == ["id", "amount", "kept"]
