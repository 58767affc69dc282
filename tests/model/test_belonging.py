import pytest

from branchflow_jupyter.model.belonging import Act, let_go

from .definitions import computed, defining, imported, orphan, source, step

SOURCE, STEP, ORPHAN, ABSENT = source("x"), step("x", "select 1"), orphan("x"), []


@pytest.mark.parametrize(
    ("before", "after", "rows", "act", "in_production", "stays"),
    [
        (STEP, step("x", "select 2"), computed(), Act.EDIT, False, True),
        (STEP, ORPHAN, computed(), Act.EDIT, False, True),
        (ORPHAN, STEP, computed(), Act.EDIT, False, True),
        (ORPHAN, SOURCE, computed(), Act.EDIT, False, False),
        (ORPHAN, STEP, imported(), Act.EDIT, False, False),
        (SOURCE, ABSENT, imported(), Act.EDIT, False, False),
        (ABSENT, SOURCE, imported(), Act.EDIT, False, False),
        (ABSENT, STEP, computed(), Act.UPDATE, False, False),
        (STEP, step("x", "select 1", "append"), computed(), Act.UPDATE, False, False),
        (SOURCE, ABSENT, imported(), Act.RESTORE, False, True),
        (ABSENT, SOURCE, imported(), Act.RESTORE, False, True),
        (ABSENT, SOURCE, computed(), Act.RESTORE, False, False),
        (STEP, SOURCE, computed(), Act.RESTORE, False, False),
        (SOURCE, STEP, imported(), Act.RESTORE, False, False),
        (SOURCE, STEP, imported(), Act.MERGE, False, False),
        (SOURCE, STEP, imported(), Act.MERGE, True, True),
        (ORPHAN, SOURCE, computed(), Act.MERGE, True, True),
        (ORPHAN, ABSENT, computed(), Act.EDIT, True, False),
    ],
)
def test_which_rows_stay(before, after, rows, act, in_production, stays):
    gone = let_go(defining(before), defining(after), ["x"], {"x": rows}.get, act, in_production=in_production)
    assert gone == (set() if stays else {"x"})
