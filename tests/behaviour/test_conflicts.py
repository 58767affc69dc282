import pytest

from branchflow_jupyter import BranchflowError, Refused
from branchflow_jupyter.model.merge import Cause

from ..support import ORDERS, as_user, column, everything, merge, python, states, total

LARGE = "select id, amount\nfrom orders\nwhere amount >= $least"


def plus(n):
    return f"select sum(amount) + {n} as amount from large"


@pytest.fixture
def other(shop):
    return shop.create_branch("other")


@pytest.fixture
def conflicted(branch, other):
    """Production adds 1 to the total, and the branch asks to add 2."""
    other.transform("total", plus(1))
    merge(other)
    branch.transform("total", plus(2))
    return branch.submit("Two more")


def test_edits_to_different_lines_and_fields_combine(shop, branch, other):
    other.transform("large", LARGE.replace("id, amount", "id, amount * 2 as amount"), title="Large")
    branch.transform("large", LARGE.replace(">=", ">"), description="Above the least")
    request = branch.submit("Strictly")
    merge(other)

    with pytest.raises(Refused, match="changed since you last saw it"):
        request.approve()
    request.show().approve()

    info = shop.main.dataset("large").info
    assert (total(shop.main), info.title, info.description) == (60, "Large", "Above the least")


KINDS = {
    Cause.SAME_LINES: (lambda b: b.transform("total", plus(1)), lambda b: b.transform("total", plus(2))),
    Cause.FIELDS: (
        lambda b: b.set_metadata("total", title="One"),
        lambda b: b.set_metadata("total", title="Two"),
    ),
    Cause.BOTH_ADDED: (lambda b: b.import_frame("new", ORDERS), lambda b: b.transform("new", "from large")),
    Cause.DELETED_HERE: (lambda b: b.transform("total", plus(1)), lambda b: b.delete_transformation("total")),
    Cause.DELETED_THERE: (
        lambda b: b.delete_transformation("total"),
        lambda b: b.transform("total", plus(2)),
    ),
    Cause.LANGUAGE: (
        lambda b: b.transform("total", plus(1)),
        lambda b: python(b, "total", "return large", "large"),
    ),
}


@pytest.mark.parametrize("cause", KINDS)
def test_each_kind_of_conflict_is_named_and_the_targets_side_can_be_taken(shop, branch, other, cause):
    theirs, mine = KINDS[cause]
    theirs(other)
    mine(branch)
    merge(other)
    before = everything(shop.main)[:3]

    request = branch.submit("Mine")
    (conflict,) = request.conflicts
    assert (request.status, conflict.cause) == ("conflict", cause)

    assert request.resolve(conflict.name, "theirs").approve().status == "approved"
    assert everything(shop.main)[:3] == before


def test_edits_that_combine_into_invalid_code_are_a_conflict(branch, other):
    code = "import math\n\n\ndef convert(x):\n    return x"
    branch.module("money", code)
    merge(branch)
    other.update()
    other.module("money", code.replace("import math", "# nothing to import"))
    merge(other)
    branch.module("money", code.replace("return x", "return math.floor(x)"))

    assert [(each.kind, each.cause) for each in branch.submit("Floor").conflicts] == [
        ("module", Cause.INVALID)
    ]


@pytest.mark.parametrize(("choice", "text", "expected"), [("mine", None, 52), ("edited", plus(3), 53)])
def test_a_resolution_is_what_gets_merged(shop, conflicted, choice, text, expected):
    resolved = conflicted.resolve("total", choice, text)

    assert (resolved.status, resolved.info.resolved[0].resolution) == ("open", choice)
    resolved.approve()
    assert total(shop.main) == expected


def test_only_the_sources_owner_resolves_and_only_with_valid_code(project, conflicted):
    with pytest.raises(Refused, match="Only ann"):
        project.as_user("bob").request(conflicted.id).resolve("total", "mine")
    for text, message in (("selec 1", "syntax error"), ("from nowhere", "no dataset 'nowhere'")):
        with pytest.raises(BranchflowError, match=message):
            conflicted.resolve("total", text=text)

    assert conflicted.show().status == "conflict"


def test_a_resolution_lapses_when_either_side_changes_that_definition_again(branch, other, conflicted):
    conflicted.resolve("total", "mine")
    other.transform("large", "from orders")
    merge(other)
    assert conflicted.show().status == "open"

    other.transform("total", plus(4))
    merge(other)
    assert conflicted.show().status == "conflict"
    conflicted.resolve("total", "mine")
    branch.transform("total", plus(5))
    assert conflicted.show().status == "conflict"


def test_a_branch_that_is_merged_edited_and_merged_again_raises_no_false_conflict(shop, branch, conflicted):
    conflicted.resolve("total", "mine").approve()

    for n in (3, 4):
        branch.transform("total", plus(n))
        assert merge(branch).status == "approved"

    assert total(shop.main) == 54


def test_a_merged_graph_with_a_cycle_or_a_missing_input_cannot_be_approved(shop, branch):
    for name in ("one", "two"):
        branch.transform(name, "from orders")
    merge(branch)
    other, reader, remover = (shop.create_branch(name) for name in ("other", "reader", "remover"))
    other.transform("one", "from two")
    branch.transform("two", "from one")
    reader.transform("copy", "from total")
    remover.delete_transformation("total")
    merge(other)
    merge(remover)

    for source, message in ((branch, "cycle"), (reader, "'total', which is deleted")):
        request = source.submit("Too late")
        assert message in request.info.obstacle.message
        with pytest.raises(Refused, match=message):
            request.approve()


def test_an_update_brings_definitions_and_globals_and_executes_nothing(shop, branch, other):
    other.transform("total", plus(1))
    merge(other)
    shop.main.set_variable("least", 30)
    branch.transform("copy", "from total")
    assert [change.name for change in branch.status().behind] == ["total"]

    update = branch.update()

    assert (update.status, [c.name for c in update.info.changes], update.info.variables[0].after) == (
        "updated",
        ["total"],
        "30",
    )
    assert (branch.runs(), states(branch)["total"], branch.update().status) == (
        (),
        "inherited, stale",
        "up to date",
    )
    assert [change.name for change in branch.submit("Copy").info.changes] == ["copy", "copy"]
    with pytest.raises(Refused, match="Only ann"):
        as_user(branch, "bob").update()


def test_an_update_waits_for_its_conflicts_and_then_settles_the_request_too(branch, conflicted):
    update = branch.update()
    assert (update.status, branch.transformation("total").code) == ("conflict", plus(2))

    assert update.resolve("total", text=plus(3)).status == "updated"

    branch.run()
    assert (column(branch, "total", "amount"), conflicted.show().status, conflicted.show().info.resolved) == (
        [53],
        "open",
        (),
    )


@pytest.mark.parametrize(("choice", "expected"), [("mine", [3]), ("theirs", [1])])
def test_two_sources_of_one_name_with_different_rows_are_a_conflict(shop, branch, other, choice, expected):
    other.import_frame("extra", ORDERS.slice(0, 1))
    branch.import_frame("extra", ORDERS.slice(2).select(["id"]))
    merge(other)

    request = branch.submit("Mine")
    assert [(each.name, each.cause) for each in request.conflicts] == [("extra", Cause.BOTH_ADDED)]
    request.resolve("extra", choice).approve()

    assert (column(shop.main, "extra", "id"), len(shop.main.dataset("extra").columns)) == (expected, 2)


def test_a_source_never_reaches_production_without_its_rows(shop, branch):
    branch.import_frame("extra", ORDERS)
    child = shop.create_branch("child", parent="fix")
    with pytest.raises(Refused, match="no rows on 'child'"):
        merge(child)
    merge(branch)
    branch.delete_dataset("extra")
    merge(branch)

    branch.update()
    branch.import_frame("extra", ORDERS.slice(2))
    merge(branch)

    assert (column(shop.main, "extra", "id"), shop.main.dataset("extra").orphaned) == ([3], False)


def test_taking_the_targets_dataset_drops_rows_written_in_another_mode(branch, other):
    branch.transform("log", "select 100::bigint as id")
    branch.run()
    other.transform("log", "select id from large", mode="append")
    merge(other)

    branch.update().resolve("log", "theirs")
    branch.run("log")

    assert column(branch, "log", "id") == [2, 3]
