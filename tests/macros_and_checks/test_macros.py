"""Macros in a project."""

import datetime

import pyarrow as pa
import pytest

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed
from branchflow_jupyter.api.dataflows import CompleteSql
from branchflow_jupyter.api.graph import GetGraph
from branchflow_jupyter.api.lowcode import PreviewSteps
from branchflow_jupyter.model.lowcode.text import read_steps

from ..support import ORDERS, batch, column, everything, ids, merge, states, total

TAXED = "select id, taxed(amount) as amount\nfrom orders\nwhere amount >= $least"


def macro(branch, text, **options):
    return branch.macro(text.partition("(")[0], f"create macro {text}", **options)


def value(branch, sql):
    return branch.query(sql).to_arrow()[0][0].as_py()


@pytest.fixture
def taxing(project, draft):
    """The shop in production, where each large order is doubled through two macros. Its total is 100."""
    macro(draft, "factor() as 2")
    macro(draft, "taxed(x) as x * factor()")
    draft.transform("large", TAXED)
    (shop := project.dataflow("shop")).deploy()
    return shop


def test_a_macro_is_part_of_its_callers_code_from_a_branch_to_a_revert(taxing):
    main, branch = taxing.main, taxing.create_branch("fix")
    macro(branch, "factor() as 2 -- by law")
    assert states(branch)["total"] == "inherited, up to date"

    macro(branch, "factor() as 3")
    assert states(branch)["total"] == "not run"
    assert [node.name for node in branch.link.call(GetGraph(branch.ref)).nodes if node.changed] == ["large"]
    branch.run()
    # One worker answers all of these.
    assert [value(each, "select taxed(1)") for each in (branch, main, branch)] == [3, 2, 3]
    assert (total(branch), total(main)) == (150, 100)

    request = merge(branch)
    assert [(each.kind, each.name) for each in request.info.changes] == [("macro", "factor")]
    assert (request.run.outcomes, total(main)) == ({"large": "reused", "total": "reused"}, 150)
    request.revert().show().approve()
    assert total(main) == 100


def test_a_worker_keeps_no_macro_and_no_columns_that_one_gave(taxing):
    branch = taxing.create_branch("fix")
    for text, columns in (("select 1 as a", ["a"]), ("select 1 as a, 'x' as b", ["a", "b"])):
        macro(branch, f"made() as table {text}")
        branch.transform("shaped", "from made()")
        branch.run("shaped")
        assert branch.read("shaped").column_names == columns
    macro(branch, "mine() as error('no')")
    with pytest.raises(Invalid, match="no"):
        branch.query("select mine()")

    with pytest.raises(Invalid, match="mine does not exist"):
        taxing.main.query("select mine()")
    assert "mine does not exist" in taxing.create_branch("other").transform("n", "select mine()").notes[0]


def test_a_merge_pairs_one_sides_macro_with_the_others_new_caller(taxing):
    editing, calling, deleting = map(taxing.create_branch, ("editing", "calling", "deleting"))
    editing.import_frame("rates", pa.table({"rate": [5]}))
    macro(editing, "factor() as (from rates)")
    calling.transform("each", "select taxed(amount) as amount from orders")
    calling.run()
    deleting.transform("large", "from orders")
    deleting.delete_macro("taxed")
    merge(editing)
    merge(calling)

    assert column(taxing.main, "each", "amount") == [50, 100, 150]
    assert taxing.main.transformation("each").inputs == ("orders", "rates")
    with pytest.raises(Refused, match="'taxed' would be deleted, but is called by 'each'"):
        merge(deleting)


def test_two_edits_of_a_macro_conflict_and_two_macros_cannot_merge_into_a_circle(taxing):
    first, second = taxing.create_branch("first"), taxing.create_branch("second")
    macro(first, "factor() as 3")
    macro(first, "a() as b()")
    macro(second, "factor() as 4")
    macro(second, "b() as a()")
    merge(first)
    request = second.submit("Mine")
    assert [(each.kind, each.name) for each in request.conflicts] == [("macro", "factor")]

    request = request.resolve("factor", text="create macro factor() as 7")
    assert "cannot call itself" in request.info.obstacle.message
    macro(second, "b() as 1")
    merge(second)
    assert total(taxing.main) == 350


def test_a_macro_may_come_after_its_caller_and_cannot_go_before_it(draft):
    assert "taxed does not exist" in draft.transform("large", TAXED).notes[0]
    with pytest.raises(RunFailed, match="taxed"):
        draft.run()
    macro(draft, "taxed(x) as x + $least")
    draft.run()
    assert (total(draft), draft.macros()[0].used_by) == (90, ("large",))

    draft.set_variable("least", 30)
    draft.run()
    assert total(draft) == 60
    with pytest.raises(Refused, match="called by 'large'"):
        draft.delete_macro("taxed")
    assert "'large' cannot run as it is" in macro(draft, "taxed(x, y) as x").notes[0]
    assert "In the macro 'taxed'" in macro(draft, "taxed(x) as y").notes[0]
    assert "cannot be called as it is" in macro(draft, "lonely() as table select nope from orders").notes[0]
    with pytest.raises(RunFailed, match="In the macro 'taxed'"):
        draft.run()


def test_what_a_table_macro_reads_is_an_input_of_its_callers(draft):
    draft.import_frame("people", pa.table({"id": [1], "age": [40]}), sensitivity="restricted")
    macro(draft, "picked() as table from orders")
    draft.transform("shown", "with people as (select 7 as id) select id from picked()")
    draft.transform("below", "select id from shown")
    draft.run()
    before = everything(draft)
    with pytest.raises(Refused, match="cycle"):
        macro(draft, "picked() as table from below")
    assert everything(draft) == before

    macro(draft, "picked() as table from people")
    draft.run()
    assert (ids(draft, "below"), draft.dataset("below").sensitivity) == ([1], "restricted")
    assert draft.query("from picked()").row_set.sensitivity == "restricted"
    assert "people" in str(draft.lineage("below", "id").upstream)
    with pytest.raises(Refused, match="read by 'picked', 'shown'"):
        draft.delete_dataset("people")

    draft.rename("people", "staff")
    assert draft.macros()[0].code.endswith("from staff")
    assert set(states(draft).values()) == {"up to date"}


def test_feeds_and_partial_refreshes_go_through_a_macro(draft):
    draft.import_frame("events", batch(1), mode="append")
    macro(draft, "fresh() as table from events")
    macro(draft, "next_of(x) as x + 1")
    draft.transform("log", "from fresh()", mode="append")
    draft.transform("later", "select next_of(id) as id from fresh()")
    draft.run()
    draft.import_frame("events", batch(2))
    how = {step.name: step.how for step in draft.run().info.steps}
    assert (ids(draft), ids(draft, "later")) == ([1, 2], [2, 3])
    assert how["later"] == "only the 1 new row of 'events'"

    with pytest.raises(Refused, match="feed"):
        macro(draft, "fresh() as table from events union all select id from orders")
    with pytest.raises(Refused, match="clock"):
        macro(draft, "fresh() as table from events where now() > '2000-01-01'")
    macro(draft, "next_of(x) as x + count(*) over ()")
    draft.run()
    draft.import_frame("events", batch(3))
    draft.run()
    assert ids(draft, "later") == [4, 5, 6]


def test_a_filter_in_a_macro_skips_the_partitions_that_it_rules_out_now(draft):
    days = [datetime.date(2024, 1, day) for day in (1, 2)]
    draft.import_frame("sales", pa.table({"day": days, "id": [1, 2]}), partition_by="day")
    for day, expected in zip(days, (1, 2), strict=True):
        macro(draft, f"wanted(d) as d = '{day}'")
        assert value(draft, "select id from sales where wanted(day)") == expected


def test_low_code_and_checks_call_macros_and_a_secret_stays_out_of_queries(draft):
    steps = "- from: orders\n- filter: big(amount)"
    macro(draft, "big(x) as x > $least")
    draft.transform("picked", steps, language="steps")
    draft.check("small", "from orders where big(amount - 10)", on="orders")
    draft.run()
    assert ids(draft, "picked") == [3]
    assert draft.link.call(PreviewSteps(draft.ref, read_steps(steps))).rows.row_count == 1

    macro(draft, "big(x) as x >= $least")
    with pytest.raises(RunFailed, match="'small' failed on 1 row"):
        draft.run()
    draft.set_secret("token", "s3cr3t")
    macro(draft, "peek() as $token")
    with pytest.raises(Refused, match="is a secret"):
        draft.query("select peek()")


def test_approval_asks_for_a_variable_that_only_a_macro_uses(taxing):
    branch = taxing.create_branch("fix")
    branch.set_variable("rate", 4)
    macro(branch, "factor() as $rate")

    with pytest.raises(Refused, match="'large' needs the variable 'rate'"):
        merge(branch)
    merge(branch, promote=["rate"])
    assert total(taxing.main) == 200


def test_a_rebuilds_query_keeps_its_macros_as_they_were(shop, branch):
    branch.import_frame("gone", batch(1))
    macro(branch, "fixed(x) as x + $least")
    macro(branch, "is_gone(k) as k in (from gone)")
    macro(branch, "own() as table from orders")
    with pytest.raises(Refused, match="a part at a time"):
        branch.rebuild("orders", "from own()")
    query = "select id, fixed(amount) as amount from orders where not is_gone(id)"
    branch.rebuild("orders", query)
    macro(branch, "fixed(x) as 0")
    branch.rebuild("orders", query)

    assert "x + $least" in merge(branch).info.rebuilds[0].queries[0]
    assert column(shop.main, "orders", "amount") == [40, 50]


def test_an_erasure_reaches_what_reads_through_a_macro(draft):
    draft.import_frame("events", ORDERS, mode="append")
    macro(draft, "fresh() as table from events")
    draft.transform("log", "from fresh()", mode="append")
    draft.run()

    with pytest.raises(Refused, match="'log' would keep"):
        draft.rebuild("events", "from events where id > 1", erase=True)


def test_a_lookup_compares_its_own_column_with_the_callers(draft):
    draft.import_frame("people", batch(1, 3))
    macro(draft, "known(x) as exists (from people where id = x)")
    draft.transform("ours", "from orders where known(id)")
    draft.check("strangers", "from orders where not known(id)", on="orders", warn=True)

    assert [each.rows.row_count for each in draft.run().warnings] == [1]
    assert ids(draft, "ours") == [1, 3]


def test_tab_offers_the_macros_that_can_stand_there(draft):
    macro(draft, "taxed(x) as x * 2")
    macro(draft, "tall() as table from orders")

    def offered(before):
        return [each.text for each in draft.link.call(CompleteSql(draft.ref, before, "")).options]

    assert [offered(each) for each in ("select ta", "from TA", "select o.ta")] == [["taxed("], ["tall("], []]


def test_macros_and_checks_over_http(served_project):
    main = served_project.create_dataflow("shop").main
    main.import_frame("orders", ORDERS)
    macro(main, "above(n) as table from orders where amount > n")
    main.transform("large", "from above(15)")
    main.check(on="large", column="id", accepted=[2, None], warn=True)

    (warning,) = main.run().warnings
    assert (warning.check, warning.rows.row_count) == ("large_id_accepted", 1)
    assert main.checks()[0].options == {"on": "large", "warn": True, "column": "id", "accepted": ("2",)}
    main.delete_transformation("large")
    main.delete_macro("above")
    assert main.macros() == ()


def test_the_magics(notebook, draft):
    notebook("%dataflow use shop")
    assert "No macros" in notebook.text("%sql_macro")
    cell = "%%sql_macro cents\ncreate macro cents(x) as x * 100"
    assert "Saved cents" in notebook.text(cell)
    assert "3000" in str(notebook("%query select max(cents(amount)) from orders").to_arrow())
    assert "as x * 100" in notebook.text("%sql_macro show cents")
    assert draft.macros()[0].cell == cell
    with pytest.raises(NotFound, match="line 3:\n    from order_s"):
        notebook("%%sql_macro m\ncreate macro m() as table\nfrom order_s")
    with pytest.raises(Refused, match="--yes"):
        notebook("%sql_macro delete cents")
    notebook("%sql_macro delete cents --yes")
    assert draft.macros() == ()
