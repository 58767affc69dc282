"""Someone without the right is told the same of a right guess as of a wrong one."""

import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed

from ..support import batch, column, ids, merge, notes, states, take
from .conftest import CLOSED, PEOPLE, bobs_branch, staff
from .guessing import said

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
        with pytest.raises(RunFailed, match=CLOSED) as caught:
            branch.run("boss")
        answers.append(told(branch, caught.value.run))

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


def test_an_import_that_a_step_has_taken_is_not_taken_again_once_the_right_is_lost(project, service):
    main = project.create_dataflow("hr").main
    main.import_frame("daily", batch(1), sensitivity="confidential")
    main.transform("log", "from daily", mode="append")
    project.dataflow("hr").deploy()
    bobs = bobs_branch(main)

    for change in (main.grant, main.revoke):
        change("daily", "bob")
        take(bobs, "daily", 7, 8)

    assert ids(bobs) == [7, 8]


@pytest.mark.parametrize("granted_first", [False, True])
def test_nor_are_an_extractors_rows_when_the_right_comes_or_goes(project, service, granted_first):
    main = project.create_dataflow("hr").main
    main.transform("daily", "select 1 as id where random() < 2", sensitivity="confidential")
    main.transform("log", "from daily", mode="append")
    project.dataflow("hr").deploy()
    bobs = bobs_branch(main)
    bobs.transform("daily", "select 7 as id where random() < 2")
    if granted_first:
        main.grant("daily", "bob")

    bobs.run("daily+")
    (main.revoke if granted_first else main.grant)("daily", "bob")
    bobs.run("daily+")

    assert ids(bobs) == [7]


def test_production_knows_its_own_rows_from_code_that_ran_first_without_the_right(project, service):
    main = project.create_dataflow("hr").main
    main.transform("daily", "select 7 as id", sensitivity="confidential")
    main.transform("log", "from daily", mode="append")
    project.dataflow("hr").deploy()
    bobs = bobs_branch(main)
    bobs.transform("daily", "select 3 + 4 as id")
    bobs.run("daily")

    project.approve(bobs.submit("The same rows").id)

    assert ids(main) == [7]


@pytest.mark.parametrize("approver", ["bob", "cy"])
def test_a_request_into_a_branch_counts_no_closed_rows_for_its_approver(project, hr, approver):
    target = project.as_user(approver).dataflow("hr").create_branch("target")
    bobs = bobs_branch(hr)
    bobs.transform("total", "select sum(range * 0 + 60) as pay from range(1), teams where id = 1")
    bobs.run("total")
    request = target.link.request(bobs.submit("A guess", into="target").id)

    with pytest.raises(Refused, match=CLOSED):
        request.diff("total")


def test_nor_does_ones_own_request_once_the_right_is_lost(project, hr):
    hr.grant("total", "bob")
    mine = project.as_user("bob").create_dataflow("mine")
    mine.main.transform("copy", "from hr.total")
    mine.deploy()
    hr.revoke("total", "bob")
    branch = mine.create_branch("guess")
    branch.transform("copy", "select sum(range * 0 + 60) as pay from range(1), hr.teams where id = 1")
    branch.run()

    with pytest.raises(Refused, match=CLOSED):
        branch.submit("A guess").diff("copy")


def in_place_of_an_extractor(project, mode, *numbers):
    """Production, and Bob's branch that makes a source of its confidential extractor."""
    main = project.create_dataflow("hr").main
    main.transform("daily", "select 7::bigint as id", sensitivity="confidential", mode=mode)
    project.dataflow("hr").deploy()
    bobs = bobs_branch(main)
    bobs.delete_transformation("daily")
    for number in numbers:
        bobs.import_frame("daily", batch(number), sensitivity="confidential", mode=mode)
    return main, bobs


def test_a_rehearsal_does_not_tell_how_arriving_rows_differ_from_closed_ones(project, service):
    request = in_place_of_an_extractor(project, "replace", 8)[1].submit("By file")

    assert project.request(request.id).rehearse().info.rehearsal.effects[0].removed == 1
    rehearsal = request.show().info.rehearsal
    assert (rehearsal.effects, CLOSED in rehearsal.closed.message) == ((), True)


def test_no_batch_arrives_among_rows_that_the_targets_owner_may_not_read(project, service):
    main, bobs = in_place_of_an_extractor(project, "append", 7)
    bobs_branch(main, "target").clone("daily")

    with pytest.raises(Refused, match=CLOSED):
        bobs.submit("A guess", into="target").approve()


def test_production_knows_a_batch_that_arrived_from_an_author_without_the_right(project, service):
    main, bobs = in_place_of_an_extractor(project, "append", 8)
    project.approve(bobs.submit("By file").id)

    main.import_frame("daily", batch(8))

    assert ids(main, "daily") == [7, 8]


def test_rows_that_production_has_passed_on_do_not_arrive_as_a_new_batch(project, service):
    main = project.create_dataflow("hr").main
    main.transform("daily", "select 7::bigint as id", sensitivity="confidential")
    main.transform("log", "from daily", mode="append")
    project.dataflow("hr").deploy()
    bobs = bobs_branch(main)
    for name in ("log", "daily"):
        bobs.delete_transformation(name)
    bobs.import_frame("daily", batch(7), sensitivity="confidential")
    bobs.transform("log", "from daily", mode="append")

    project.approve(bobs.submit("By file").id)
    main.run()

    assert ids(main) == [7]


def test_nor_do_those_that_an_orphan_has(project, service):
    main = project.create_dataflow("hr").main
    main.import_frame("log", batch(7), sensitivity="confidential", mode="append")
    project.dataflow("hr").deploy()
    anns = project.dataflow("hr").create_branch("anns")
    anns.delete_dataset("log")
    merge(anns)
    bobs = bobs_branch(main)
    for number in (7, 8):
        bobs.import_frame("log", batch(number), sensitivity="confidential", mode="append")

    project.approve(bobs.submit("Again").id)

    assert ids(main) == [7, 8]


@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_a_step_knows_a_batch_that_arrived_from_such_an_author_when_it_is_imported_again(
    project, service, mode
):
    main, options = (
        project.create_dataflow("hr").main,
        {"sensitivity": "confidential", "mode": mode, "key": "id"},
    )
    main.transform("daily", "select 7::bigint as id where false", **options)
    project.dataflow("hr").deploy()
    bobs = bobs_branch(main)
    bobs.delete_transformation("daily")
    bobs.import_frame("daily", batch(8), **options)
    bobs.transform("log", "from daily", mode="append")
    project.approve(bobs.submit("By file").id)

    main.restore_dataset("daily", main.history("daily")[-1].number)
    take(main, "daily", 8)

    assert (ids(main, "daily"), ids(main)) == ([8], [8])


def test_and_one_that_it_took_before_that_arrived(project, service):
    main = project.create_dataflow("hr").main
    for number in (6, 7):
        main.import_frame("daily", batch(number), sensitivity="confidential", mode="append")
    main.transform("log", "from daily", mode="append")
    project.dataflow("hr").deploy()
    main.restore_dataset("daily", main.history("daily")[-1].number)
    anns = project.dataflow("hr").create_branch("anns")
    anns.transform("log", "select 0::bigint as id where false", mode="append", feed="none")
    anns.delete_dataset("daily")
    merge(anns)
    bobs = bobs_branch(main)
    bobs.delete_transformation("log")
    for number in (7, 8):
        bobs.import_frame("daily", batch(number), sensitivity="confidential", mode="append")
    bobs.transform("log", "from daily", mode="append", overwrite=True)

    project.approve(bobs.submit("By file").id)

    assert ids(main) == [6, 7, 8]


def guessing_under_another_name(project, mode):
    """Bob's branches with a right and a wrong guess in `mine` at the one batch of `daily`, which `log` has."""
    main = project.create_dataflow("hr").main
    main.import_frame("daily", batch(7), sensitivity="confidential", mode=mode)
    main.transform("log", "from daily", mode="append")
    project.dataflow("hr").deploy()
    for name, guess in (("right", 7), ("wrong", 8)):
        (bobs := bobs_branch(main, name)).import_frame("mine", batch(guess), mode=mode)
        yield bobs, guess


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_step_that_has_taken_a_guess_and_is_pointed_at_closed_rows(project, service, mode):
    answers = []
    for bobs, _ in guessing_under_another_name(project, mode):
        bobs.transform("probe", "from mine", mode="append")
        bobs.run("probe")
        bobs.transform("probe", "from daily", mode="append")
        plan = [step.action for step in bobs.plan("probe").steps]
        answers.append((states(bobs), plan, said(lambda bobs=bobs: bobs.rebuild("probe"))))

    assert answers[0] == answers[1]


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_clone_of_closed_rows_that_is_pointed_at_a_guess(project, service, mode):
    answers = []
    for bobs, guess in guessing_under_another_name(project, mode):
        bobs.clone("log")
        bobs.transform("log", "from mine", mode="append")
        before = states(bobs)
        rebuilt = said(lambda bobs=bobs: bobs.rebuild("mine", "select distinct * from mine"))
        # The wrong guess becomes the right one.
        told = notes(bobs.import_frame("mine", batch(guess - 1), overwrite=True))
        answers.append((before, rebuilt, told))

    assert answers[0] == answers[1]


def test_a_step_with_a_closed_lookup_is_up_to_date_for_everyone(project, service):
    main = staff(project)
    main.transform("log", "select id, pay from teams join people using (id)", mode="append", feed="teams")
    project.dataflow("hr").deploy()
    bobs = bobs_branch(main)
    assert states(bobs)["log"] == "inherited, up to date"

    bobs.clone("log")

    assert states(bobs)["log"] == "up to date"


def seen(branch, name):
    return states(branch), [step.action for step in branch.plan(name).steps]


@pytest.mark.parametrize("cloned", [False, True])
def test_a_guess_that_a_step_makes_from_an_open_lookup(project, service, cloned):
    main = project.create_dataflow("hr").main
    main.import_frame("teams", batch(1))
    main.transform("daily", "select 7::bigint as id", sensitivity="confidential", mode="append")
    main.transform("log", "select daily.id from daily, teams", mode="append", feed="daily")
    project.dataflow("hr").deploy()
    answers = []
    for name, guess in (("right", 7), ("wrong", 8)):
        bobs = bobs_branch(main, name)
        bobs.transform("mine", f"select {guess}::bigint as id from teams", mode="append", feed="none")
        bobs.run("mine")
        if cloned:
            bobs.clone("log")
        bobs.transform("log", "from mine", mode="append", feed="mine")
        answers.append((seen(bobs, "log"), said(lambda bobs=bobs: bobs.rebuild("log"))))

    assert answers[0] == answers[1]


def test_a_guess_at_what_a_source_had_before_its_level_was_lowered(project, service):
    main = project.create_dataflow("hr").main
    main.import_frame("daily", batch(7), sensitivity="confidential")
    main.transform("log", "from daily", mode="append")
    main.run()
    main.set_metadata("daily", sensitivity="internal")
    take(main, "daily", 2)
    project.dataflow("hr").deploy()
    answers = []
    for name, guess in (("right", 7), ("wrong", 8)):
        bobs = bobs_branch(main, name)
        for number in (guess, 2):
            bobs.import_frame("mine", batch(number), mode="append")
        bobs.transform("probe", "select mine.id from mine, daily", mode="append", feed="mine")
        bobs.run("probe")
        bobs.transform("probe", "from log", feed="log")
        answers.append(seen(bobs, "probe"))

    assert answers[0] == answers[1]
