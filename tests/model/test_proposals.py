import pytest

from branchflow_jupyter.model import proposals
from branchflow_jupyter.model.reading import BranchState
from branchflow_jupyter.model.variables import Value, VariableType, value_of

from .definitions import computed, defining, imported, orphan, source, step

MINE = source("x", origin="first")


@pytest.mark.parametrize(
    ("theirs", "their_rows", "my_rows", "is_new"),
    [
        ([], None, imported(), True),
        (source("x", origin="first", title="Old"), imported(), imported(), False),
        (source("x", origin="other"), imported(), imported(), True),
        (orphan("x", origin="first"), imported(), None, False),
        (orphan("x", origin="first"), imported(), imported(), True),
        (orphan("x", origin="first"), computed(), None, True),
    ],
)
def test_which_sources_must_arrive_with_their_rows(theirs, their_rows, my_rows, is_new):
    mine, target = (
        BranchState("", defining(each), results={"x": rows} if rows else {})
        for each, rows in ((MINE, my_rows), (theirs, their_rows))
    )
    changes = target.definitions.changes_to(mine.definitions)
    assert proposals.new_sources(changes, mine, target) == ["x"] * is_new


def test_a_merge_leaves_what_it_deletes_in_production_as_orphans():
    merged = proposals.with_orphans(
        defining(source("s")), defining(source("s"), source("t"), step("x", "from t"))
    )
    assert {name: merged.orphaned(name) for name in merged.datasets} == {"s": False, "t": True, "x": True}


def test_a_secret_is_never_promoted():
    local = {"least": value_of(1), "key": Value(VariableType.TEXT, "name", secret=True), "other": value_of(2)}
    assert proposals.promoted(local, ["least", "key"], ["old"]) == {"least": value_of(1), "old": None}


BEFORE = defining(
    source("s"),
    source("t"),
    step("a", "from s where id > $least"),
    step("log", "from a", "append"),
    step("b", "from t"),
)


@pytest.mark.parametrize(
    ("saved", "promoted", "arriving", "fresh", "tried"),
    [
        (step("b", "FROM t -- tidied"), {}, [], set(), set()),
        (step("a", "from s"), {}, [], {"a", "log"}, {"a"}),
        (step("a", "from t"), {}, [], {"a", "log"}, {"a", "log"}),
        ([], {"least": value_of(1)}, [], {"a", "log"}, {"a"}),
        ([], {}, ["t"], {"t", "b"}, set()),
        (source("s", key=("id",)), {}, [], {"s"}, set()),
    ],
)
def test_what_approval_runs(saved, promoted, arriving, fresh, tried):
    after = defining(BEFORE, saved)
    wanted = proposals.wanted(BEFORE, after, BEFORE.changes_to(after), promoted, arriving)
    assert (wanted.fresh, wanted.tried) == (fresh, tried)
