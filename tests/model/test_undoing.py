import pytest

from branchflow_jupyter.model.definitions import Analysis, Dataset, Module
from branchflow_jupyter.model.promotions import Promotion, changed_by_others
from branchflow_jupyter.model.undoing import lost_edits, undoes
from branchflow_jupyter.model.variables import value_of


@pytest.mark.parametrize(
    ("before", "after", "text", "lost"),
    [
        ("if(x > 200, 20)", "if(x > 200, 30)", "if(x > 100, 30)", ()),
        ("if(x > 200, 20)", "if(x > 200, 30)", "if(x > 100, 20)", ("if(x > 200, 30)",)),
        ("if(x > 200, 20)", "if(x > 200, 30)", "if(x > 200, 40)", ("if(x > 200, 30)",)),
        ("a\nc", "a\nb\nc", "x\na\nb\nc", ()),
        ("a\nc", "a\nb\nc", "a\nc\nd", ("b",)),
        ("a\nb\nc", "a\nc", "a\nc\nd", ()),
        ("a\nb\nc", "a\nc", "A\nb\nc", ("b",)),
        ("if a:\n  b\nc", "if a:\n  b\n  c", "if A:\n  b\nc", ("c",)),
    ],
)
def test_which_edits_a_text_has_lost(before, after, text, lost):
    assert lost_edits(before, after, text) == lost


def code(text):
    return Module("m", text, Analysis(text))


def titled(title, **more):
    return Dataset("d", source=False, title=title, **more)


@pytest.mark.parametrize(
    ("before", "after", "now", "merged", "expected"),
    [
        (code("a b"), code("a B"), code("a B"), code("A B"), False),
        (code("a b"), code("a B"), code("a B"), code("A b"), True),
        (code("a b"), code("a B"), code("a c"), code("a d"), False),
        (code("a"), code("b"), code("b"), None, True),
        (code("a"), None, None, code("b"), True),
        (code("a"), None, code("b"), code("c"), False),
        (titled("a"), titled("b"), titled("b"), titled("c"), True),
        (titled("a"), titled("b"), titled("b"), titled("b", owner="cy"), False),
        (None, titled(None), titled(None), titled("b"), False),
    ],
)
def test_what_undoes_an_earlier_change(before, after, now, merged, expected):
    assert undoes(before, after, now, merged) is expected


@pytest.mark.parametrize(
    ("history", "now", "changed"),
    [
        ([], 5, False),
        ([(1, False)], 2, True),
        ([(1, False), (2, False)], 1, False),
        ([(1, False), (2, True)], 3, False),
        ([(1, True), (2, False)], 3, True),
    ],
)
def test_when_others_have_changed_a_variable(history, now, changed):
    promotions = [Promotion({"x": value_of(replaced)}, own) for replaced, own in history]

    assert changed_by_others(promotions, {"x": value_of(now)}) == ({"x"} if changed else set())
