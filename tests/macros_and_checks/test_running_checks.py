"""Checks that only warn, and the checks of other datasets that read a changed one."""

import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed
from branchflow_jupyter.client import Rows
from branchflow_jupyter.widgets.formatters import as_text

from ..leaks.searching import in_database
from ..support import ORDERS, batch, everything, ids, merge, states, total

MODEST = "The check 'modest' on 'large' failed on 1 row."


def messages(run):
    return [each.message for each in run.warnings]


def test_a_warning_stops_no_run_and_no_deploy_until_it_is_made_to_block(project, draft):
    draft.check("modest", "from large where amount > 25", on="large", warn=True)
    run = draft.run()
    assert (messages(run), total(draft)) == ([MODEST], 50)
    assert Rows(project, run.warnings[0].rows).to_arrow()["id"].to_pylist() == [3]
    assert MODEST in as_text(run)
    assert "with 1 warning" in as_text(run)
    assert (draft.run().outcomes, messages(draft.run("large"))) == ({}, [MODEST])

    draft.check("modest", "from large where amount > 25", warn=False)
    with pytest.raises(RunFailed, match="'modest' failed"):
        draft.run()
    draft.check("modest", "from large where amount > 25", warn=True)
    draft.run()
    assert messages(project.dataflow("shop").deploy()) == [MODEST]


def test_a_request_shows_the_warnings_of_its_branch_its_rehearsal_and_its_approval(shop, branch):
    branch.import_frame("extra", batch(1, 1))
    branch.check("once", on="extra", unique="id", warn=True)
    branch.check("modest", "from large where amount > 25", on="large", warn=True)
    branch.transform("large", "from orders")
    branch.run()
    both = ["The check 'once' on 'extra' failed on 1 row.", MODEST]

    request = branch.submit("More")
    assert [each.message for each in request.info.warnings] == both
    request.rehearse()
    assert as_text(request.show()).count(MODEST) == 2
    branch.transform("large", "from orders where id > 0")
    assert [each.check for each in request.show().info.warnings] == ["once"]
    request = request.approve()
    assert (messages(request.run), total(shop.main)) == (both, 60)
    assert MODEST in as_text(request)


def test_a_warning_quotes_no_row_even_if_its_check_cannot_run(home, draft):
    draft.import_frame("people", pa.table({"name": ["first"]}), sensitivity="confidential")
    draft.check("named", "from people", on="people", warn=True)
    draft.check("numbers", "from people where name::int > 0", on="people", warn=True)
    draft.check("early", "from large", on="people", warn=True)

    run = draft.import_frame("people", pa.table({"name": ["rowmarker"]}))

    assert [(each.check, each.rows and each.rows.sensitivity) for each in run.warnings] == [
        ("early", None),
        ("named", "confidential"),
        ("numbers", None),
    ]
    assert "'numbers' on 'people' could not run" in as_text(run)
    assert "rowmarker" not in repr(run.info)
    assert not in_database(home, "rowmarker")


@pytest.fixture
def related(project):
    """In production, each of `orders` refers to one of `known`, which is a copy of `ids`."""
    main = project.create_dataflow("shop").main
    main.import_frame("orders", ORDERS)
    main.import_frame("ids", batch(1, 2, 3))
    main.transform("known", "from ids")
    main.check("is_known", on="orders", column="id", references="known")
    project.dataflow("shop").deploy()
    return main


def test_a_run_publishes_no_parent_that_leaves_orphans(project, related):
    related.import_frame("ids", batch(1, 2))
    before = everything(related)
    assert [(each.name, each.action) for each in related.plan("known").steps] == [
        ("known", "execute"),
        ("orders", "check"),
    ]

    with pytest.raises(RunFailed, match=r"'orders' failed\. The check 'is_known' failed on 1 row"):
        related.run("known")
    assert everything(related) == before

    branch = project.dataflow("shop").create_branch("fix")
    with pytest.raises(RunFailed, match="'is_known' failed"):
        branch.run("known")
    assert ids(branch, "known") == [1, 2]
    branch.check("is_known", column="id", references="known", warn=True)
    assert len(merge(branch).run.warnings) == 1
    related.import_frame("ids", batch(1))
    assert messages(related.run("known")) == ["The check 'is_known' on 'orders' failed on 2 rows."]


def test_it_runs_only_the_checks_that_read_new_rows_and_compares_none_with_stale_ones(draft):
    draft.transform("known", "select id from orders where amount < 100")
    draft.transform("copy", "from known")
    draft.check("agrees", "from copy anti join known using (id)", on="copy")
    draft.check("is_known", on="large", column="id", references="known")
    draft.run()
    draft.check("unrelated", "from large", on="large")

    draft.transform("known", "select id from orders where id > 1")
    assert draft.run("known").outcomes == {"known": "computed", "large": "current"}
    draft.set_variable("least", 30)
    draft.transform("known", "select id from orders where id > 2")
    assert draft.run("known").outcomes == {"known": "computed"}
    assert states(draft)["large"] == "stale"


def test_an_import_that_breaks_anothers_check_must_say_so_and_then_holds_back_its_readers(project, draft):
    draft.import_frame("ids", batch(1, 2, 3))
    draft.check("is_known", on="orders", column="id", references="ids")
    project.dataflow("shop").deploy()
    before = everything(draft)

    with pytest.raises(Refused, match="'is_known' on 'orders' fails on 1 row") as caught:
        draft.import_frame("ids", batch(1, 2, 4))
    assert everything(draft) == before
    assert Rows(project, caught.value.run.info.steps[0].offending).to_arrow()["id"].to_pylist() == [3]

    assert len(draft.import_frame("ids", batch(1, 2, 4), break_checks=True).warnings) == 1
    with pytest.raises(RunFailed, match="'is_known' failed"):
        draft.run("total")
    draft.import_frame("orders", pa.table({"id": [4], "amount": [40]}))
    draft.run()
    assert total(draft) == 40
    assert messages(draft.restore_dataset("ids", 1)) == ["The check 'is_known' on 'orders' failed on 1 row."]


def test_a_rebuild_by_a_query_passes_the_checks_of_others(draft):
    draft.import_frame("ids", batch(1, 2, 3, 4))
    draft.check("is_known", on="orders", column="id", references="ids")

    with pytest.raises(RunFailed, match="'is_known' failed"):
        draft.rebuild("ids", "from ids where id > 1")
    draft.rebuild("ids", "from ids where id < 4")
    assert ids(draft, "ids") == [1, 2, 3]
