"""Someone without the right is told the same of a right guess as of a wrong one."""

import pyarrow as pa
import pytest

from ..support import column, merge, notes, states
from .conftest import PEOPLE, bobs_branch, staff

OTHERS = PEOPLE.set_column(2, "pay", [[10, 20, 31]])


def told(branch, run):
    whole = branch.diff_all().info
    plan = [(step.name, step.action, step.how) for step in branch.plan().steps]
    return run.outcomes, notes(run), states(branch), whole.identical, whole.closed, plan


@pytest.mark.parametrize("first", [None, "clone", "reset"])
def test_an_import(hr, first):
    answers = []
    for name, guess in (("right", PEOPLE), ("wrong", OTHERS)):
        branch = bobs_branch(hr, name)
        if first:
            getattr(branch, first)("people")
        answers.append(told(branch, branch.import_frame("people", guess)))

    assert answers[0] == answers[1]
    assert column(branch, "people", "pay") == [10, 20, 31]


def test_a_step(hr):
    answers = []
    for name, guess in (("right", 60), ("wrong", 61)):
        branch = bobs_branch(hr, name)
        branch.transform("total", f"select sum(range * 0 + {guess}) as pay from range(1), teams where id = 1")
        answers.append(told(branch, branch.run("total")))

    assert answers[0] == answers[1]


def test_an_extractor(project, service):
    def code(pay):
        return f"select {pay} as pay where random() < 2"

    main = project.create_dataflow("hr").main
    main.transform("boss", code(30), sensitivity="confidential")
    main.transform("log", "from boss", mode="append")
    project.dataflow("hr").deploy()
    answers = []
    for name, guess in (("right", 30), ("wrong", 31)):
        branch = bobs_branch(main, name)
        branch.clone("log")
        branch.transform("boss", code(f"0 + {guess}"))
        answers.append(told(branch, branch.run("boss")))

    assert answers[0] == answers[1]


def test_a_dry_run_over_rows_that_have_taken_the_place_of_ones_own(project, hr):
    anns = project.dataflow("hr").create_branch("anns")
    anns.set_metadata("pay", partition_by="id")
    merge(anns)
    answers = []
    for name, pay in (("right", [10, 20, 0]), ("wrong", [10, 0, 0])):
        branch = bobs_branch(hr, name)
        branch.import_frame("people", PEOPLE.set_column(2, "pay", [pay]))
        branch.run("pay")
        branch.discard("people")
        answers.append([step.how for step in branch.plan("pay").steps])

    assert answers[0] == answers[1]


def test_ones_own_batches_are_still_known_when_the_right_comes_and_goes(project, service):
    main = staff(project)
    main.import_frame("log", PEOPLE, sensitivity="confidential", mode="append")
    project.dataflow("hr").deploy()
    bobs, first, second = bobs_branch(main), pa.table({"id": [7]}), pa.table({"id": [8]})

    bobs.import_frame("log", first)
    main.grant("log", "bob")
    for _ in range(2):
        bobs.import_frame("log", first)
        bobs.import_frame("log", second)
        main.grant("log", "bob")
        main.revoke("log", "bob")

    assert column(bobs, "log", "id") == [7, 8]
