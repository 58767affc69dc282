import datetime

import pyarrow as pa
import pytest

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed
from branchflow_jupyter.client.datasets import StaleWarning
from branchflow_jupyter.warehouse.folders import Folder

from ..support import ORDERS, as_user, column, everything, files_of, merge, states, total, warehouse_of

ALL = "select id, amount\nfrom orders"
INHERITED = "inherited, up to date"


def test_a_new_branch_reads_production_and_touches_no_file(shop, home, tmp_path):
    before, saved = files_of(home), Folder(tmp_path)
    with warehouse_of(home) as warehouse:
        for path in before:
            warehouse.copy_file(path, saved)
        warehouse.remove_files(before)
        branch = as_user(shop, "bob").create_branch("fix/dates")
        assert states(branch) == dict.fromkeys(["orders", "large", "total"], INHERITED)
        assert files_of(home) == set()
        for path in before:
            saved.copy_file(path, warehouse)

    assert total(branch) == 50


def test_a_branch_follows_productions_current_rows(shop, branch):
    shop.main.import_frame("orders", ORDERS.slice(2))
    with pytest.warns(StaleWarning, match="its input 'large' is stale"):
        assert branch.read("total")["amount"].to_pylist() == [50]
    shop.main.run()

    assert total(branch) == 30


def test_an_edit_leaves_the_dataset_and_everything_downstream_not_run(branch):
    branch.transform("large", ALL)

    assert states(branch) == {"orders": INHERITED, "large": "not run", "total": "not run"}
    shown = branch.dataset("large")
    assert ([each.name for each in shown.columns], shown.row_count) == (["id", "amount"], 0)
    for reading in (lambda: branch.read("total"), lambda: branch.query("from total")):
        with pytest.raises(Refused, match="%run_transform total"):
            reading()


def test_a_variable_that_differs_on_either_side_ends_inheritance(shop, branch):
    shop.main.set_variable("least", 30)
    assert states(branch)["total"] == "not run"

    branch.set_variable("least", 30)
    assert states(branch)["total"] == "inherited, stale"


def test_a_private_import_ends_inheritance_downstream(shop, branch):
    branch.import_frame("orders", pa.table({"id": [9], "amount": [900]}))

    assert states(branch) == {"orders": "up to date", "large": "not run", "total": "not run"}
    branch.run()
    assert (total(branch), total(shop.main)) == (900, 50)


def test_a_copy_with_productions_rows_keeps_inheritance_downstream(branch):
    branch.run("large", force=True)

    assert states(branch) == {"orders": INHERITED, "large": "up to date", "total": INHERITED}


def test_nothing_done_on_a_branch_changes_another(shop, branch):
    other = shop.create_branch("other")
    before = everything(shop.main), everything(other)

    branch.import_frame("orders", pa.table({"id": [9], "amount": [900], "note": ["x"]}))
    branch.set_variable("least", 1)
    branch.transform("large", "select *, 1 as extra from orders")
    branch.transform("new", "from large")
    branch.run()
    branch.delete()

    assert (everything(shop.main), everything(other)) == before


def test_a_branch_of_a_branch_takes_definitions_variables_and_schemas_but_no_rows(shop, branch):
    branch.set_variable("least", 0)
    branch.transform("large", "select *, 'x' as note from orders where amount >= $least")
    branch.run()

    child = shop.create_branch("child", parent="fix")

    assert [each.name for each in child.dataset("large").columns] == ["id", "amount", "note"]
    assert states(child)["large"] == "not run"
    assert child.run().outcomes == {"large": "reused", "total": "reused"}
    assert total(child) == 60


def test_everyone_reads_a_branch_and_only_its_owner_changes_it(shop, branch):
    branch.transform("large", ALL)
    branch.run()
    bob = as_user(branch, "bob")

    assert total(bob) == 60
    assert column(shop.main, "total@fix", "amount") == [60]
    assert shop.main.query('from "total@FIX"').origins[0].branch == "fix"
    for attempt in (
        lambda: bob.transform("large", "from orders"),
        bob.run,
        bob.delete,
        lambda: bob.submit("Mine"),
    ):
        with pytest.raises(Refused, match="Only ann"):
            attempt()


def test_branch_names_are_unique_whatever_their_case(shop, branch):
    assert shop.create_branch("fix").ref == branch.ref
    for dataflow, name in ((shop, "FIX"), (as_user(shop, "bob"), "fix"), (shop, "Main")):
        with pytest.raises(Refused, match="already"):
            dataflow.create_branch(name)
    with pytest.raises(Invalid, match="letters, digits"):
        shop.create_branch("a@b")


def test_deleting_closes_requests_and_a_new_branch_of_that_name_inherits_nothing(project, shop):
    branch = as_user(shop, "bob").create_branch("fix")
    branch.set_variable("least", 0)
    branch.transform("large", ALL)
    branch.run()
    request = branch.submit("Everything")

    shop.branch("fix").delete()
    again = shop.create_branch("fix")

    assert project.request(request.id).status == "closed"
    assert (again.runs(), total(again), again.variables()[0].shown) == ((), 50, "20")
    with pytest.raises(NotFound, match="has no request"):
        again.request()


def test_a_name_that_was_merged_and_deleted_needs_again(shop, branch):
    branch.transform("large", ALL)
    merge(branch, delete_branch=True)

    with pytest.raises(Refused, match="--again"):
        shop.create_branch("fix")
    assert total(shop.create_branch("fix", again=True)) == 60


def test_production_reads_a_branch_only_when_declared_and_then_keeps_it_alive(shop, branch):
    reader = shop.create_branch("reader")
    reader.transform("peek", 'from "total@fix"')
    with pytest.raises(Refused, match="--allow-branch-inputs"):
        merge(reader)

    reader.transform("peek", 'from "total@fix"', allow_branch_inputs=True)
    merge(reader)

    assert column(shop.main, "peek", "amount") == [50]
    with pytest.raises(Refused, match="Production reads 'total@fix'"):
        branch.delete()


def test_a_run_never_crosses_into_another_branch(shop, branch):
    reader = shop.create_branch("reader")
    reader.transform("peek", 'from "total@fix"')
    branch.transform("large", ALL)
    branch.transform("back", 'from "peek@reader"')

    with pytest.raises(RunFailed, match="'total' is not run on 'fix'"):
        reader.run("peek")
    branch.run("total")
    assert reader.run().outcomes == {"peek": "computed"}
    assert branch.run().outcomes == {"back": "computed"}


def test_every_change_makes_a_version_and_any_can_be_restored(branch):
    first = branch.info().version
    saved = branch.transform("large", ALL)
    assert "-where amount >= $least" in saved.changes[0].diff
    assert branch.transform("large", f"\n{ALL}\r\n").changes == ()
    branch.import_frame("extra", ORDERS)
    last = branch.info().version

    restored = branch.restore(first)

    assert [each.number for each in branch.versions()][:3] == [restored.version, last, saved.version]
    assert states(branch) == dict.fromkeys(["orders", "large", "total"], INHERITED)
    branch.restore(last)
    assert column(branch, "extra", "id") == [1, 2, 3]


def test_an_old_cell_does_not_undo_later_work(shop, branch):
    old = branch.transformation("large").code
    branch.transform("large", ALL)
    branch.transform("large", old)  # Going back over your own save is just editing.
    branch.transform("large", ALL)
    merge(branch)
    later = shop.create_branch("later")

    with pytest.raises(Refused, match=r"(?s)earlier version.*\+where amount >= \$least"):
        later.transform("large", old)
    assert later.transformation("large").code == ALL
    assert later.transform("large", old, overwrite=True).changes


def test_a_local_variable_hides_the_global_and_never_merges(shop, branch):
    info = branch.set_variable("least", 30)
    branch.transform("total", "select sum(amount) + 1 as amount from large")
    branch.run()
    merge(branch)

    assert (info.scope, info.hides, total(branch), total(shop.main)) == ("local", "20", 31, 51)
    branch.unset_variable("least")
    assert [(each.shown, each.scope) for each in branch.variables()] == [("20", "global")]
    with pytest.raises(Refused, match="is global"):
        branch.unset_variable("least")


@pytest.mark.parametrize(
    "value", ["it's; --", 7, 0.25, True, datetime.date(2024, 2, 29), ["a", "b'"], [1, 2]]
)
def test_variables_are_bound_as_typed_values(draft, value):
    draft.set_variable("v", value)

    assert draft.query("select $v as v").to_arrow()["v"].to_pylist() == [value]
