"""Bob makes a right guess and a wrong one at Ann's rows, and must be told the same of both."""

import pytest

from branchflow_jupyter import BranchflowError

from ..support import batch, notes

MODES = pytest.mark.parametrize("mode", ["replace", "append"])
APART = "entered at different places"
GUESSES = (("hitting", 7), ("missing", 8))


def production(project, mode="append", level="confidential", daily=7):
    """daily → clean → log, where Bob is granted `clean`, which does not tell what `daily` has."""
    main = project.create_dataflow("hr").main
    main.import_frame("daily", batch(daily), sensitivity=level, mode=mode)
    main.import_frame("teams", batch(1))
    main.transform("clean", "select id // 10 as id from daily", mode=mode)
    main.transform("size", "select count(*) as n from daily")
    main.transform("log", "from clean", mode="append")
    project.dataflow("hr").deploy(reference_all=True)
    for name in ("clean", "size") * (level == "confidential"):
        main.grant(name, "bob")
    return main


def said(action):
    try:
        run = action()
    except BranchflowError as error:
        return str(error)
    return run.outcomes, notes(run)


def same_for_both(attempt):
    right, wrong = (str(attempt(name, guess)).replace(name, "") for name, guess in GUESSES)
    assert right == wrong
    return right
