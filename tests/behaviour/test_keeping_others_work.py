"""No merge, revert or resolution takes work away unseen."""

import pytest

from branchflow_jupyter import Refused

from ..support import ORDERS, as_user, batch, column, merge, python, take, total


def large(factor=1, least="$least"):
    return f"select\n  id,\n  amount * {factor} as amount\nfrom orders\nwhere true\n  and amount >= {least}"


def plus(n):
    return f"select sum(amount) + {n} as amount from large"


def undone(request):
    return [(each.request, each.names) for each in request.info.undone]


@pytest.fixture
def lines(shop):
    """Production has changed lines 3 and 6 in the request `theirs`, and the branch line 6."""
    start = shop.create_branch("start")
    start.transform("large", large())
    merge(start)
    mine, other = shop.create_branch("mine"), shop.create_branch("other")
    other.transform("large", large(2, 10))
    mine.transform("large", large(1, 30))
    return mine, merge(other)


def test_only_the_lines_that_both_changed_are_in_conflict(shop, lines):
    mine, theirs = lines
    request = mine.submit("Mine")
    (conflict,) = request.conflicts
    assert (conflict.lines.mine, conflict.lines.theirs, conflict.combined) == ((6,), (6,), large(2, 30))

    resolved = request.resolve("large", text=conflict.combined)

    assert undone(resolved) == [(theirs.id, ("large",))]
    assert undone(resolved.approve()) == undone(resolved)
    assert total(shop.main) == 60


@pytest.mark.parametrize("how", [{"choice": "mine"}, {"text": large(1, 25)}])
@pytest.mark.parametrize("by_update", [False, True])
def test_the_targets_other_edits_are_dropped_only_when_asked(shop, lines, how, by_update):
    mine, theirs = lines
    subject = mine.update() if by_update else mine.submit("Mine")

    with pytest.raises(Refused, match=r"not in conflict: 'amount \* 2 as amount'"):
        subject.resolve("large", **how)
    assert mine.submit("Mine").status == "conflict"
    subject.resolve("large", **how, drop_edits=True)

    assert undone(mine.submit("Mine")) == [(theirs.id, ("large",))]
    merge(mine)
    assert total(shop.main) == 30


def test_an_approver_must_see_that_a_request_has_come_to_undo_merged_work(project, shop, branch):
    bobs = as_user(shop, "bob").create_branch("bobs")
    bobs.transform("total", plus(2))
    request = project.request(bobs.submit("Two").id)
    branch.transform("total", plus(1))
    merge(branch)
    bobs.request().resolve("total", "mine")

    with pytest.raises(Refused, match="changed since"):
        request.approve()
    assert total(shop.main) == 51


def test_a_resolution_outlasts_descriptions_and_its_text_outlasts_the_resolution(shop, lines):
    mine, _ = lines
    request, other = mine.submit("Mine").resolve("large", text=large(2, 25)), shop.branch("other")
    mine.set_metadata("large", description="Mine")
    other.set_metadata("large", title="Theirs")
    merge(other)
    assert [each.resolved_text for each in request.show().info.resolved] == [large(2, 25)]

    other.transform("large", large(2, 11))
    merge(other)
    assert [each.earlier_text for each in request.show().conflicts] == [large(2, 25)]
    assert request.resolve("large", "theirs").info.resolved[0].earlier_text == large(2, 25)


def promoting(shop, least):
    branch = shop.create_branch(f"least-{least}")
    branch.set_variable("least", least)
    return branch


@pytest.mark.parametrize(("choice", "expected"), [("mine", 30), ("theirs", 60)])
def test_two_requests_that_promote_different_values_conflict(shop, choice, expected):
    first, second = (promoting(shop, least).submit("Least", promote="least") for least in (0, 30))
    first.approve()
    shop.branch("least-30").update()

    (conflict,) = second.show().conflicts
    assert (conflict.kind, conflict.fields[0].before, conflict.fields[0].after) == ("variable", "0", "30")
    with pytest.raises(Refused, match="in conflict over 'least'"):
        second.approve()
    assert undone(second.resolve("LEAST", choice)) == [(first.id, ("least",))] * (choice == "mine")
    second.approve()
    assert total(shop.main) == expected


def test_a_branch_promotes_again_without_a_conflict(shop):
    branch = promoting(shop, 0)
    merge(branch, promote="least")
    branch.set_variable("least", 30)

    merge(branch, promote="least")
    assert total(shop.main) == 30


@pytest.mark.parametrize("by_request", [True, False])
def test_reverting_a_promotion_conflicts_with_a_later_value(shop, by_request):
    first = merge(promoting(shop, 0), promote="least")
    if by_request:
        merge(promoting(shop, 30), promote="least")
    else:
        shop.main.set_variable("least", 30)

    undoing = first.revert()

    assert [(each.kind, each.name) for each in undoing.conflicts] == [("variable", "least")]
    undoing.resolve("least", "theirs").approve()
    assert [each.shown for each in shop.main.variables()] == ["30"]


@pytest.mark.parametrize("update", ["never", "before the revert", "after the revert"])
def test_a_branch_that_is_fixed_after_its_revert_merges_all_that_it_holds(shop, branch, update):
    branch.transform("large", large(2))
    branch.import_frame("rates", ORDERS)
    branch.transform("extra", "from rates")
    first = merge(branch)
    other = shop.create_branch("other")
    other.transform("later", "from orders")
    merge(other)
    if update == "before the revert":
        branch.update()
    first.revert().approve()
    if update == "after the revert":
        branch.update()
    branch.transform("total", plus(1))
    assert {each.name for each in branch.status().changes} == {"extra", "large", "rates", "total"}

    merge(branch)

    assert (total(shop.main), column(shop.main, "extra", "id")) == (101, [1, 2, 3])
    assert [each.name for each in shop.main.datasets() if each.orphaned] == []
    branch.transform("large", large(3))
    merge(branch)
    assert total(shop.main) == 151


def test_what_is_merged_a_second_time_can_be_reverted_and_fixed_again(shop, branch):
    for factor in (2, 3):
        branch.transform("large", large(factor))
        merge(branch).revert().approve()
        assert total(shop.main) == 50
    branch.transform("total", plus(1))

    merge(branch)
    assert total(shop.main) == 151


def test_another_branch_does_not_bring_reverted_work_back(shop, branch):
    branch.transform("large", large(2))
    first = merge(branch)
    other = shop.create_branch("other")
    first.revert().approve()
    other.transform("total", plus(1))

    merge(other)
    assert total(shop.main) == 51


def test_a_reverted_request_says_so_and_its_author_hears(project, shop):
    bobs = as_user(shop, "bob").create_branch("bobs")
    bobs.transform("total", plus(1))
    first = project.approve(bobs.submit("One").id)
    bobs.request()

    undoing = first.revert().approve()

    assert [each.reverted_by for each in bobs.link.whoami().inbox] == [undoing.id]
    assert (first.show().info.reverted_by, first.show().info.rights.revert) == (undoing.id, False)
    undoing.revert().approve()
    assert first.show().info.reverted_by is None


def test_a_revert_names_the_appended_rows_that_stay(shop, branch):
    branch.import_frame("daily", batch(1))
    branch.transform("log", "from daily", mode="append")
    branch.transform("unrelated", "from daily", mode="append")
    merge(branch)
    branch.transform("log", "select id * 10 as id from daily")
    wrong = merge(branch)
    take(shop.main, "daily", 2, 3)

    undoing = wrong.revert().approve()

    assert [(each.dataset, each.row_count) for each in undoing.info.staying] == [("log", 2)]
    assert column(shop.main, "log", "id") == [1, 20, 30]


def test_a_revert_names_the_rows_that_other_dataflows_appended(project, shop, branch):
    branch.import_frame("daily", batch(1))
    branch.transform("clean", "from daily")
    branch.reference("clean")
    merge(branch)
    report = project.create_dataflow("report")
    report.main.transform("log", "from shop.clean", mode="append")
    report.deploy()
    branch.transform("clean", "select id * 10 as id from daily")
    wrong = merge(branch)
    take(shop.main, "daily", 2)
    report.main.run()

    assert [(each.dataset, each.row_count) for each in wrong.revert().info.staying] == [("report.log", 1)]


def test_an_owner_is_known_whatever_the_case_of_their_name(shop, branch):
    mine = as_user(branch, "ANN")

    mine.transform("large", "from orders")
    request = mine.submit("All orders")

    assert as_user(shop.main, "Ann").link.request(request.id).approve().status == "approved"


def test_python_that_is_kept_over_the_targets_sql_is_still_pure(shop, branch):
    python(branch, "large", "return orders", "orders", pure=True)
    merge(branch)
    other = shop.create_branch("other")
    other.transform("large", "from orders")
    merge(other)
    python(branch, "large", "return orders[:1]", "orders", pure=True)

    request = branch.submit("One order")
    request.resolve("large", "mine")
    request.show().approve()

    assert shop.main.run("large").outcomes["large"] == "current"


def test_a_revert_with_nothing_to_undo_is_refused(shop, branch):
    branch.transform("total", plus(1))
    first = merge(branch)
    branch.transform("total", "select sum(amount) as amount from large")
    merge(branch)

    with pytest.raises(Refused, match="Nothing of request"):
        first.revert()
    assert shop.info().branches == ("main", "fix")
