import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed

from ..support import ORDERS, as_user, column, everything, merge, python, read, total


@pytest.fixture
def request_(project, shop):
    """Bob's request to take in every order, as Ann, its approver, has it."""
    branch = as_user(shop, "bob").create_branch("fix")
    branch.transform("large", "select *, id > 2 as late from orders", key="id")
    return project.request(branch.submit("All", description="Why").id)


def as_(user, request):
    return request.link.as_user(user).request(request.id)


def test_a_request_is_discussed_and_rejected_and_stays_listed(project, shop, request_):
    as_("cy", request_).comment("Looks <right>")
    with pytest.raises(Refused, match="Only ann can reject"):
        as_("bob", request_).reject()

    rejected = request_.reject("Not yet")

    assert [(each.author, each.text) for each in rejected.info.comments] == [
        ("cy", "Looks <right>"),
        ("ann", "Not yet"),
    ]
    assert ([each.status for each in shop.requests()], project.whoami().inbox) == (["rejected"], ())
    assert rejected.info.changes == request_.info.changes
    with pytest.raises(Refused, match="is rejected"):
        request_.approve()
    assert as_user(shop, "bob").branch("fix").submit("Again").id != request_.id


def test_its_author_closes_a_request_and_a_stranger_does_not(request_):
    with pytest.raises(Refused, match="Only its author"):
        as_("cy", request_).close()

    assert as_("bob", request_).close().status == "closed"


def test_commenting_is_not_looking(shop, request_):
    as_user(shop, "bob").branch("fix").transform("large", "from orders limit 1")
    request_.comment("Fine by me")

    with pytest.raises(Refused, match="changed since"):
        request_.approve()


def test_approval_is_bound_to_promoted_values_and_arriving_rows(project, shop):
    branch = as_user(shop, "bob").create_branch("fix")
    branch.set_variable("least", 0)
    branch.import_frame("extra", ORDERS)
    request = project.request(branch.submit("Both", promote="least").id)

    for change in (
        lambda: branch.set_variable("least", 30),
        lambda: branch.import_frame("extra", ORDERS.slice(2)),
    ):
        change()
        with pytest.raises(Refused, match="changed since"):
            request.approve()
        request.show()
    request.approve()

    assert (total(shop.main), column(shop.main, "extra", "id")) == (30, [3])


def test_a_request_into_another_branch_is_its_owners_to_approve(project, shop, branch):
    helper = as_user(shop, "bob").create_branch("help", parent="fix")
    helper.set_variable("least", 0)
    helper.transform("total", "select max(amount) + min(amount) as amount from large")
    with pytest.raises(Refused, match="Only ann, who owns 'fix'"):
        helper.submit("Help", into="fix", approver="cy")
    before = everything(shop.main)

    project.approve(helper.submit("Help", into="fix", promote="least", delete_branch=True).id)

    assert (total(branch), branch.variables()[0].scope, shop.info().branches) == (
        40,
        "local",
        ("main", "fix"),
    )
    assert everything(shop.main) == before


def test_a_rehearsal_shows_the_effect_on_todays_rows_and_approval_reuses_it(shop, request_):
    shop.main.import_frame("orders", pa.table({"id": [1, 2, 3, 4], "amount": [10, 25, 30, 5]}))
    before = everything(shop.main)
    with pytest.raises(Refused, match="only ann can start one"):
        as_("bob", request_).rehearse()

    rehearsal = request_.rehearse().info.rehearsal

    effects = [(e.dataset, e.added, e.removed, e.changed, e.added_columns) for e in rehearsal.effects]
    assert effects == [("large", 2, 0, 1, ("late",)), ("total", 1, 1, 0, ())]
    assert request_.diff("total").rows.to_arrow().to_pydict() == {
        "change": ["removed", "added"],
        "amount": [50, 70],
    }
    assert (everything(shop.main), rehearsal.outdated) == (before, False)
    assert request_.approve().run.outcomes == {"large": "reused", "total": "reused"}


def test_a_rehearsal_says_when_it_is_outdated_or_would_fail(shop, request_):
    request_.rehearse()
    shop.main.import_frame("orders", pa.table({"id": [1, 1], "amount": [1, 2]}))
    assert request_.show().info.rehearsal.outdated

    with pytest.raises(RunFailed, match="Approval would fail too"):
        request_.rehearse()
    assert request_.show().info.rehearsal.run.outcomes["large"] == "failed"


def test_a_rehearsal_touches_nothing_outside_and_is_not_taken_for_production(shop, branch):
    shop.main.set_secret("token", "s3cr3t")
    branch.transform("risky", "from large", unsafe=True)
    branch.transform("exclusive", "from large", main_only=True)
    branch.transform("keyed", "select length($token) as n")
    python(branch, "told", "return pd.DataFrame({'v': [f'{ctx.is_production} {ctx.branch}']})", "ctx")
    branch.mark_safe("risky")

    request = branch.submit("Risky").rehearse()

    assert request.info.rehearsal.run.outcomes == {
        **dict.fromkeys(["risky", "exclusive", "keyed"], "blocked"),
        "told": "computed",
    }
    assert request.diff("told").to_pandas().v.tolist() == ["False fix"]
    assert set(request.approve().run.outcomes.values()) == {"computed"}


def test_a_revert_undoes_one_request_and_keeps_later_work(project, shop, branch):
    branch.set_variable("least", 0)
    branch.transform("large", "select id, amount * 2 as amount\nfrom orders\nwhere amount >= $least")
    branch.transform("extra", "from large")
    first = merge(branch, promote="least")
    branch.transform("large", "select id, amount * 2 as amount\nfrom orders\nwhere amount > $least")
    branch.transform("total", "select sum(amount) + 1 as amount from large")
    merge(branch)

    undoing = as_("bob", first).revert()

    assert (undoing.info.author, undoing.info.approver, as_("bob", first).revert().id) == (
        "bob",
        "ann",
        undoing.id,
    )
    assert [(c.field, c.before, c.after) for c in undoing.info.promoted] == [("least", "0", "20")]
    assert total(shop.main) == 121
    project.approve(undoing.id)
    assert (total(shop.main), shop.main.dataset("extra").orphaned) == (31, True)
    assert read(shop.main, "extra").num_rows == 3


def test_reverting_what_later_work_changed_again_is_a_conflict(branch):
    branch.transform("total", "select 1::bigint as amount")
    first = merge(branch)
    branch.transform("total", "select 2::bigint as amount")
    open_request = branch.submit("Two")
    with pytest.raises(Refused, match="nothing to undo"):
        open_request.revert()
    open_request.approve()

    assert [conflict.name for conflict in first.revert().conflicts] == ["total"]


def test_a_revert_unsets_a_variable_that_the_request_brought_and_is_made_once(shop, branch):
    branch.set_variable("extra", 1)
    branch.transform("total", "select sum(amount) + $extra as amount from large")
    first = merge(branch, promote="extra")

    undoing = first.revert().approve()

    assert ([each.name for each in shop.main.variables()], total(shop.main)) == (["least"], 50)
    assert first.revert().id == undoing.id
    with pytest.raises(Refused, match=f"%merge revert {undoing.id}"):
        branch.submit("Again")
    undoing.revert().approve()
    assert total(shop.main) == 51


def test_a_rehearsal_names_what_it_could_not_foresee(branch):
    branch.transform("large", "from orders", main_only=True)

    assert branch.submit("All").rehearse().info.rehearsal.unknown == ("large", "total")
