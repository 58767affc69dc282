"""An approval applies to what its sender saw, and a request shows only what approval gives."""

import pyarrow as pa
import pytest

from branchflow_jupyter import Refused

from ..support import as_user, batch, column, merge, read, total

ALL = "select id, amount\nfrom orders"


def plus(n):
    return f"select sum(amount) + {n} as amount from large"


@pytest.fixture
def bobs(shop):
    branch = as_user(shop, "bob").create_branch("bobs")
    branch.transform("total", plus(1))
    return branch


@pytest.mark.parametrize("looked", [True, False])
def test_naming_another_approver_and_then_the_first_again_shows_them_nothing(project, shop, bobs, looked):
    id_ = bobs.submit("One").id
    if looked:
        project.request(id_)
    bobs.transform("total", plus(1000))
    bobs.submit("One", approver="cy")
    bobs.submit("One", approver="ann")

    for sender in (project, project.as_user("ann")):
        with pytest.raises(Refused, match="changed since you last saw it"):
            sender.approve(id_)
    assert total(shop.main) == 50


def test_someone_who_looked_before_being_named_approves_only_what_they_saw(project, shop, bobs):
    id_ = bobs.submit("One").id
    bobs.transform("total", plus(2))
    project.as_user("cy").request(id_)
    bobs.transform("total", plus(1))
    bobs.submit("One", approver="cy")

    with pytest.raises(Refused, match="changed since"):
        project.as_user("cy").approve(id_)
    project.as_user("cy").request(id_)
    assert project.as_user("cy").approve(id_).status == "approved"


def test_a_look_from_elsewhere_does_not_stand_for_what_the_sender_showed(project, shop, bobs):
    request = project.request(bobs.submit("One").id)
    bobs.transform("total", plus(1000))
    project.as_user("ann").request(request.id)

    for approve in (request.approve, request.comment("Fine").approve, lambda: project.approve(request.id)):
        with pytest.raises(Refused, match="changed since"):
            approve()
    request.rehearse()
    with pytest.raises(Refused, match="changed since"):
        request.approve()
    assert total(shop.main) == 50


def test_an_edit_made_on_the_target_since_the_approvers_look_is_not_overwritten_unseen(project, shop, bobs):
    target = shop.create_branch("target")
    request = bobs.submit("One", into="target")
    seen = project.request(request.id)
    target.transform("total", plus(2))
    request.resolve("total", "mine")

    with pytest.raises(Refused, match="changed since"):
        seen.approve()
    assert project.request(request.id).approve().status == "approved"


def test_a_value_set_on_the_target_since_the_approvers_look_is_not_overwritten_unseen(project, shop, bobs):
    bobs.set_variable("least", 0)
    seen = project.request(bobs.submit("All", promote="least").id)
    shop.main.set_variable("least", 30)

    with pytest.raises(Refused, match="changed since"):
        seen.approve()
    shop.main.set_variable("least", 20)
    shop.main.set_variable("unrelated", 1)
    assert seen.approve().status == "approved"


def reasons(request):
    return {each.dataset: each.reason for each in request.info.unknown_rows}


def test_the_branchs_rows_are_shown_when_they_are_the_ones_that_approval_gives(shop, branch):
    branch.transform("large", ALL)
    branch.run()
    request = branch.submit("All")

    assert (request.info.differing, reasons(request)) == (("large", "total"), {})
    assert request.diff("total").to_pandas().amount.tolist() == [50, 60]
    request.approve()
    assert total(shop.main) == 60


def resolved_otherwise(shop, branch):
    other = shop.create_branch("other")
    other.transform("total", plus(7))
    merge(other)
    branch.run()
    branch.submit("Mine").resolve("total", text=plus(8))


def with_a_local_variable(_, branch):
    branch.set_variable("least", 0)
    branch.run()


def with_its_own_import(_, branch):
    branch.import_frame("orders", pa.table({"id": [9], "amount": [900]}))
    branch.run()


def on_another_cluster(shop, branch):
    shop.link.add_cluster("small", memory="1GB")
    branch.use_cluster("small")
    branch.run()


@pytest.mark.parametrize(
    ("prepare", "reason", "approved"),
    [
        (resolved_otherwise, "the merged code is not the code that last ran on fix", 58),
        (with_a_local_variable, "other rows of 'large'", 51),
        (with_its_own_import, "other rows of 'large'", 51),
        (on_another_cluster, "main runs on another cluster", 51),
        (lambda *_: None, "no complete run on fix", 51),
    ],
)
def test_other_rows_are_never_shown_and_a_rehearsal_gives_the_right_ones(
    shop, branch, prepare, reason, approved
):
    branch.transform("total", plus(1))
    prepare(shop, branch)
    request = branch.submit("Mine")

    assert request.info.differing == ()
    assert reason in reasons(request)["total"]
    with pytest.raises(Refused, match=reason):
        request.diff("total")
    assert request.rehearse().diff("total").to_pandas().amount.tolist()[-1] == approved
    request.approve()
    assert total(shop.main) == approved


def test_a_local_variable_gives_the_approved_rows_once_it_is_promoted(branch):
    branch.set_variable("least", 0)
    branch.transform("large", f"{ALL}\nwhere amount > $least")
    branch.run()

    assert reasons(branch.submit("Above")) == {
        "large": "it last ran on fix with another value of 'least' than main will have",
        "total": "the rows of its input 'large' are not known",
    }
    assert branch.submit("Above", promote="least").info.differing == ("large", "total")


def test_an_impure_steps_rows_are_not_promised_even_by_a_rehearsal(branch):
    branch.transform("lucky", "select random() as x")
    branch.run()
    request = branch.submit("Luck")

    assert "not pure" in reasons(request)["lucky"]
    assert request.rehearse().info.rehearsal.impure == ("lucky",)


def test_an_append_steps_rows_are_not_shown_as_corrected(shop, branch):
    branch.transform("log", "select id, amount from orders", mode="append", key="id")
    merge(branch)
    fix = shop.create_branch("correct")
    fix.transform("log", "select id, amount * 2 as amount from orders")
    fix.reset("log")
    fix.run()
    request = fix.submit("Double")

    assert (column(fix, "log", "amount"), request.info.differing) == ([20, 40, 60], ())
    assert "main keeps the rows that it has" in reasons(request)["log"]
    request.approve()
    assert column(shop.main, "log", "amount") == [10, 20, 30]


def test_an_outdated_rehearsal_shows_no_rows(shop, branch):
    branch.transform("large", ALL)
    request = branch.submit("All").rehearse()
    shop.main.import_frame("orders", pa.table({"id": [9], "amount": [900]}))

    assert request.show().info.rehearsal.effects == ()
    with pytest.raises(Refused, match="are not known"):
        request.diff("large")


@pytest.mark.parametrize("decision", ["approved", "rejected", "closed"])
def test_the_author_hears_of_each_decision_until_they_look(project, bobs, decision):
    request, bob = project.request(bobs.submit("One").id), project.as_user("bob")
    {"approved": request.approve, "rejected": request.reject, "closed": request.close}[decision]()

    assert [(each.id, each.status) for each in bob.whoami().inbox] == [(request.id, decision)]
    bob.request(request.id)
    assert (bob.whoami().inbox, project.whoami().inbox) == ((), ())


def test_names_match_whatever_their_case(project, shop, bobs):
    bobs.set_variable("least", 0)
    with pytest.raises(Refused, match="may approve their own"):
        bobs.submit("One", approver="BOB")
    assert bobs.submit("One", approver="Ann").info.approver == "ann"

    request, cy = bobs.submit("One", approver="Cy", promote="LEAST", into="MAIN"), project.as_user("cy")

    assert [each.id for each in cy.whoami().inbox] == [request.id]
    cy.request(request.id).approve()
    assert total(shop.main) == 61


def test_a_request_with_no_changes_is_refused(shop, branch):
    branch.import_frame("orders", batch(9))
    branch.set_variable("least", 20)

    with pytest.raises(Refused, match="nothing to approve"):
        branch.submit("Nothing", promote="least")
    assert shop.requests() == ()


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_deleted_column_that_the_code_still_produces_is_announced(shop, branch, mode):
    branch.transform("noted", "select id, 'x' as note from orders", mode=mode)
    branch.run()
    assert "can never be deleted" in branch.dataset("noted").info.columns_return
    assert branch.dataset("orders").info.columns_return is None
    branch.drop_column("noted", "note")

    request = branch.submit("Noted")

    assert [(each.dataset, each.column) for each in request.info.returning] == [("noted", "note")]
    request.approve()
    assert read(shop.main, "noted").column_names == ["id", "note"]


def test_a_deleted_column_is_not_announced_once_the_code_has_run_without_it(shop, branch):
    branch.transform("noted", "select id, 'x' as note from orders")
    branch.run()
    branch.drop_column("noted", "note")
    branch.transform("noted", "select id from orders")
    branch.run()

    assert branch.submit("Noted").info.returning == ()
