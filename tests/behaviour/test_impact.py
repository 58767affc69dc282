"""What a save, a dry run and a request say that a change breaks."""

import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed

from ..support import as_user, column, everything, merge, python, total

RENAMED = "select id as number, amount from orders where amount >= $least"


@pytest.fixture
def mart(project, shop):
    """Bob's dataflow, in production, which reads the ids of `shop.large`."""
    shop.main.reference("large")
    dataflow = project.as_user("bob").create_dataflow("mart")
    dataflow.main.transform("ids", "select id from shop.large")
    dataflow.deploy(reference=["ids"])
    return dataflow


def broken(request):
    return {each.name: each.owner for each in request.info.reached if each.problem}


def test_sql_that_does_not_bind_is_saved_and_says_so_until_it_is_mended(draft):
    (note,) = draft.transform("large", "select amont from orders").notes

    assert note.startswith("'large' cannot run as it is. Referenced column \"amont\" not found")
    assert 'Did you mean "amount"' in note
    assert draft.transformation("large").code == "select amont from orders"
    assert draft.plan().warnings == (note,)
    assert draft.transform("large", "select amount from orders").notes == ()
    assert draft.plan().warnings == ()


def test_a_save_binds_against_the_columns_that_inputs_will_have(branch):
    assert branch.transform("large", "select id, amount, amount * 2 as twice from orders").notes == ()
    assert branch.transform("total", "select sum(twice) as amount from large").notes == ()
    branch.transform("large", "select amount as twice from orders")

    assert "'ids' cannot run as it is" in branch.transform("ids", "select id from large").notes[0]
    assert branch.run("total").status == "succeeded"


def test_a_save_names_the_steps_and_checks_that_it_breaks_however_far_down(branch):
    branch.transform("copy", "from large")
    branch.transform("ids", "select id from copy")
    branch.transform("never", "select nosuch from large")
    branch.check("known", "from large where id is null", on="large")

    notes = branch.transform("large", RENAMED).notes

    assert [note.partition(". ")[0] for note in notes] == [
        "This breaks the check 'known'",
        "This breaks 'ids'",
    ]
    assert [each.partition(" cannot")[0] for each in branch.plan("ids").warnings] == [
        "The check 'known'",
        "'ids'",
    ]


def test_low_code_names_its_step_and_a_check_is_bound_too(draft):
    (note,) = draft.transform("picked", "- from: large\n- filter: nosuch > 1", language="steps").notes
    assert "Step 2" in note
    assert '"nosuch"' in note
    (note,) = draft.check("odd", "from total where id = 1", on="total").notes
    assert note.startswith("The check 'odd' cannot run as it is.")


def test_a_lost_key_is_named(draft):
    draft.transform("large", "from orders", key=["id"])

    assert draft.transform("large", RENAMED).notes == (
        "'large' cannot run as it is. It gives no column 'id', which is in its key.",
    )


def test_a_known_column_keeps_its_type_for_its_readers(branch):
    assert branch.transform("large", "select id, amount::varchar as amount from orders").notes == (
        "'large' cannot run as it is. Column 'amount' of 'large' is Long, but its code gives String.",
    )
    branch.transform("large", "select id, amount, 1 as rate from orders")
    branch.transform("total", "select sum(amount * rate) as amount from large")

    (note,) = branch.transform("large", "select id, amount, 'x' as rate from orders").notes
    assert note.startswith("This breaks 'total'. No function matches")


def test_nothing_is_said_of_columns_that_only_a_run_can_tell(draft):
    python(draft, "scored", "return large.assign(score=1)", "large")
    draft.transform("wide", "pivot orders on id using sum(amount)")
    assert draft.transform("scores", "select score from scored").notes == ()
    assert draft.transform("first", 'select "1" from wide').notes == ()
    draft.run()

    assert "cannot run" in draft.transform("scores", "select rank from scored").notes[0]
    python(draft, "scored", "return large.assign(rank=1)", "large")
    assert draft.plan().warnings == ()


def test_a_secret_is_never_bound(draft):
    draft.set_secret("token", "s3cr3t")

    assert draft.transform("top", "from orders limit $token").notes == ()
    assert draft.transform("odd", "select columns($token) from orders").notes == ()
    assert "s3cr3t" not in repr((draft.plan(), draft.lineage("odd").info))


def test_a_save_names_readers_in_other_dataflows(mart, branch):
    (note,) = branch.transform("large", RENAMED).notes

    assert note.startswith("Once merged, this breaks 'mart.ids'. Referenced column \"id\" not found")


def test_a_request_lists_what_it_reaches_and_needs_nothing_more_if_readers_still_bind(mart, shop, branch):
    mart.create_branch("idea").transform("other", "select amount from shop.large")
    branch.transform("large", "select id, amount, 1 as more from orders")

    request = branch.submit("All of them")

    assert [(each.name, each.owner, each.problem) for each in request.info.reached] == [
        ("total", None, None),
        ("mart.ids", "bob", None),
    ]
    assert request.approve().info.reached == request.info.reached
    assert (total(shop.main), mart.link.whoami().inbox) == (60, ())


def test_breaking_a_reader_needs_saying_so_and_tells_its_owner(mart, shop, branch):
    branch.transform("large", RENAMED)
    request, before, bob = branch.submit("Rename"), everything(shop.main), mart.link
    assert broken(request) == {"mart.ids": "bob"}

    with pytest.raises(Refused, match=r"(?s)'mart.ids': Referenced column \"id\".*--break-readers"):
        request.approve()
    assert (everything(shop.main), bob.whoami().inbox) == (before, ())

    assert broken(request.approve(break_readers=True)) == {"mart.ids": "bob"}
    assert [each.id for each in bob.whoami().inbox] == [request.id]
    assert "breaks 'mart.ids'" in bob.whoami().notices[0]
    assert broken(bob.request(request.id)) == {"mart.ids": "bob"}
    assert (bob.whoami().inbox, bob.whoami().notices) == ((), ())
    # People still see the retired column, as nulls. Steps do not.
    assert column(shop.main, "large", "id") == [None, None]
    with pytest.raises(RunFailed, match='"id" not found'):
        mart.main.run()


def test_a_reader_that_is_broken_already_holds_nothing_up(mart, shop, branch):
    branch.transform("large", RENAMED)
    branch.submit("Rename").approve(break_readers=True)
    later = shop.create_branch("later")
    later.transform("large", "select amount from orders")

    assert merge(later).status == "approved"


def test_a_break_is_followed_through_readers_that_take_every_column(project, mart, branch):
    passing = project.as_user("cat").create_dataflow("passing")
    passing.main.transform("copy", "from shop.large")
    passing.deploy(reference=["copy"])
    far = project.as_user("dan").create_dataflow("far").main
    far.transform("copy", "from passing.copy")
    far.check("known", "from copy where id is null", on="copy")
    python(far, "counted", "return copy", "copy")
    branch.transform("large", RENAMED)

    request = branch.submit("Rename")

    assert broken(request) == {"mart.ids": "bob", "far.known": "dan", "far.counted": "dan"}
    assert [each.name for each in request.info.reached if each.presumed] == ["far.counted"]


def test_readers_that_cannot_be_bound_for_sure_are_judged_too(project, mart, branch):
    odd = project.create_dataflow("odd").main
    odd.set_secret("token", "s3cr3t")
    odd.transform("signed", "select id || $token as signed from shop.large")
    odd.transform("amounts", "select amount || $token as signed from shop.large")
    odd.transform("wide", "pivot shop.large on id using sum(amount)")
    python(odd, "fetched", "return pd.DataFrame({'id': [1]})")
    odd.transform("joined", "from fetched join shop.large using (id)")
    branch.transform("large", RENAMED)

    reached = branch.submit("Rename").info.reached

    assert {each.name: each.presumed for each in reached if each.problem} == {
        "mart.ids": False,
        "odd.signed": False,
        "odd.wide": False,
        "odd.joined": True,
    }


def test_python_that_has_run_on_the_new_columns_or_keeps_the_old_is_not_suspected(project, mart, branch):
    far = project.create_dataflow("far").main
    python(far, "scored", "return large", "large", inputs={"large": "shop.large"})
    far.transform("copy", "from scored")
    python(branch, "counted", "return pd.DataFrame({'n': [len(total)]})", "total")
    merge(branch)
    branch.transform("large", "select id, amount from orders")
    assert "may break 'counted'" in branch.transform("total", "select sum(amount) as n from large").notes[0]
    branch.run()

    reached = branch.submit("More").info.reached

    assert "far.copy" in {each.name for each in reached}
    assert [each.name for each in reached if each.problem or each.undecided] == []


def test_a_request_into_a_branch_breaks_nobody_elsewhere(mart, shop, branch):
    shop.create_branch("next")
    branch.transform("large", RENAMED)

    request = merge(branch, into="next")

    assert (request.status, [each.name for each in request.info.reached]) == ("approved", ["total"])


def test_python_is_judged_by_its_run_on_the_branch_or_else_by_the_approvals(mart, shop, branch):
    python(branch, "large", "return orders.rename(columns={'id': 'number'})", "orders")
    request, before = branch.submit("Rename"), everything(shop.main)
    assert [each.name for each in request.info.reached if each.undecided] == ["total", "mart.ids"]

    with pytest.raises((Refused, RunFailed), match="--break-readers"):
        request.approve()
    assert everything(shop.main) == before

    branch.run()
    assert broken(request.show()) == {"mart.ids": "bob"}
    assert request.approve(break_readers=True).status == "approved"
    assert len(mart.link.whoami().inbox) == 1


def test_an_orphan_stays_readable(mart, shop, branch):
    branch.delete_transformation("total")
    branch.delete_transformation("large")

    request = merge(branch)

    assert [(each.name, each.problem) for each in request.info.reached] == [("mart.ids", None)]
    assert mart.main.run(all=True).status == "succeeded"


def test_a_revert_that_takes_a_column_back_names_its_new_readers(mart, shop, branch):
    branch.transform("large", "select id, amount, 1 as more from orders")
    added = merge(branch)
    using = as_user(mart, "bob").create_branch("use")
    using.transform("ids", "select id, more from shop.large")
    merge(using)

    assert broken(added.revert()) == {"mart.ids": "bob"}


def test_an_append_step_is_judged_by_its_new_code(project, shop):
    logging = shop.create_branch("logging")
    logging.transform("log", "from orders", mode="append")
    logging.reference("log")
    merge(logging)
    project.create_dataflow("audit").main.transform("ids", "select id from shop.log")
    branch = shop.create_branch("less")
    branch.transform("log", "select amount from orders")
    request = branch.submit("Less")

    assert broken(request) == {"audit.ids": "ann"}
    request.approve(break_readers=True)
    shop.main.import_frame("orders", pa.table({"id": [4], "amount": [40]}))
    assert "'ids' cannot run as it is" in project.dataflow("audit").main.plan().warnings[0]
    assert project.whoami().notices == ()
