"""Marking a source also closes its rows where they went by another way: a request, a merged branch, a deletion."""

from contextlib import suppress

import pytest

from branchflow_jupyter import BranchflowError, Refused
from branchflow_jupyter.api.rows import DatasetRef, FindSensitive, ReadPage
from branchflow_jupyter.api.runs import ReadDetail

from ..support import batch, ids, merge, python
from .conftest import serve
from .test_marking_reach import deployed
from .test_old_logs import FAILING, failed

PRINTING = "print('secret', staff.id[0])\nreturn staff"


def shows_it(project, user):
    """Whether any run's record or log gives the user the value."""
    texts, viewer = [], project.as_user(user)
    for number in range(1, 20):
        with suppress(BranchflowError):
            texts.append(repr((run := viewer.run(number)).info))
            for step in run.info.steps:
                with suppress(Refused):
                    texts.append(run.log(step.name))
    return "secret 777" in "".join(texts)


def closes(project, branch, how=None):
    assert shows_it(project, "cy")
    how() if how else branch.set_metadata("staff", sensitivity="confidential")
    assert (shows_it(project, "ann"), shows_it(project, "cy")) == (True, False)


@pytest.fixture(params=["in a team", "before a team"])
def be_a_team(request, project, home):
    """It is one from the start, or from when this is called."""
    if request.param == "in a team":
        serve(project, home)
    return lambda: serve(project, home)


@pytest.mark.parametrize("action", ["rehearse", "approve"])
@pytest.mark.parametrize("fetched", [False, True])
def test_the_error_of_a_requests_run(project, be_a_team, action, fetched):
    branch = deployed(project).create_branch("b")
    if fetched:
        branch.transform("staff", "select 700 + 77 as id")
    else:
        branch.import_frame("staff", batch(777))
    branch.transform("y", "from staff")
    branch.run()
    branch.transform("y", FAILING.format("staff"))
    with pytest.raises(BranchflowError):
        getattr(branch.submit("Staff"), action)()
    be_a_team()

    closes(project, branch)


def test_the_rows_that_failed_a_check_in_an_approval(project, bob):
    (branch := (flow := deployed(project)).create_branch("b")).import_frame("staff", batch(777))
    branch.transform("y", "from staff")
    branch.check("c", "from y", on="y")
    run = failed(flow.main, branch.submit("Staff").approve)
    (token,) = (step.offending.token for step in bob.run(run).info.steps if step.offending)
    assert bob.call(ReadPage(token)).rows == (("777",),)

    branch.set_metadata("staff", sensitivity="confidential")

    with pytest.raises(Refused, match="not granted to bob"):
        bob.call(ReadPage(token))


@pytest.mark.parametrize("merged", [False, True])
def test_the_log_of_a_rehearsal(project, service, merged):
    (branch := deployed(project).create_branch("b")).import_frame("staff", batch(777))
    python(branch, "y", PRINTING, "staff")
    branch.submit("Staff").rehearse()

    closes(project, branch)

    if merged:
        merge(branch)
        assert not shows_it(project, "cy")


def test_a_namesakes_rehearsal_stays_open(project, bob):
    (branch := deployed(project).create_branch("b")).import_frame("staff", batch(777))
    python(branch, "y", PRINTING, "staff")
    branch.submit("Staff").rehearse()
    (bobs := bob.dataflow("hr").create_branch("bobs")).import_frame("staff", batch(6))
    bobs.submit("Other staff")

    bobs.set_metadata("staff", sensitivity="confidential")

    assert shows_it(project, "cy")


@pytest.mark.parametrize("depth", [1, 2])
def test_the_error_on_a_branch_that_was_merged_into_it(project, be_a_team, depth):
    line = [(flow := deployed(project)).create_branch("b0")]
    for each in range(depth):
        line.append(flow.create_branch(f"b{each + 1}", parent=f"b{each}"))
    (last := line[-1]).import_frame("staff", batch(777))
    last.transform("y", FAILING.format("staff"))
    failed(last, last.run)
    last.delete_transformation("y")
    for each in reversed(range(depth)):
        line[each + 1].submit("Staff", into=f"b{each}").approve()
    be_a_team()

    closes(project, line[0])


@pytest.mark.parametrize("in_a_draft", [False, True])
@pytest.mark.parametrize("first_called", ["staff", "people"])
def test_the_error_from_before_it_was_deleted_and_imported_again(
    project, be_a_team, in_a_draft, first_called
):
    branch = project.create_dataflow("hr").main if in_a_draft else deployed(project).create_branch("b")
    branch.import_frame(first_called, batch(777))
    branch.transform("y", FAILING.format(first_called))
    failed(branch, branch.run)
    branch.delete_transformation("y")
    if first_called != "staff":
        branch.rename(first_called, "staff")
    branch.delete_dataset("staff")
    be_a_team()

    closes(project, branch, lambda: branch.import_frame("staff", batch(777), sensitivity="confidential"))


def test_the_rows_that_once_had_its_name_stay_open(project, bob):
    (main := project.create_dataflow("hr").main).import_frame("staff", batch(1))
    main.rename("staff", "sample")

    main.import_frame("staff", batch(777), sensitivity="confidential")

    assert bob.dataflow("hr").main.rows("sample").to_arrow()["id"].to_pylist() == [1]


def test_the_error_over_fetched_rows_that_were_not_kept(project, be_a_team):
    (branch := deployed(project).create_branch("b")).transform("staff", "select 700 + 77 as id")
    branch.transform("y", FAILING.format("staff"), mode="append")
    failed(branch, branch.run)
    be_a_team()

    closes(project, branch)


def test_the_error_of_a_check_that_could_not_run_in_a_restore(project, be_a_team):
    (main := project.create_dataflow("hr").main).import_frame("staff", batch(777))
    for each in (1, 2):
        main.import_frame("x", batch(each))
    main.check("c", FAILING.format("staff"), on="x")
    failed(main, lambda: main.restore_dataset("x", 1))
    be_a_team()

    closes(project, main)


@pytest.mark.parametrize("code", [FAILING, FAILING.replace("::bigint", "")], ids=["its query", "its rows"])
def test_a_checks_error_from_before_it_was_deleted_and_imported_again(project, be_a_team, code):
    (branch := deployed(project).create_branch("b")).import_frame("staff", batch(777))
    branch.transform("x", "select 1 as id")
    branch.check("c", code.format("staff"), on="x")
    failed(branch, branch.run)
    branch.delete_check("c")
    branch.delete_dataset("staff")
    be_a_team()

    closes(project, branch, lambda: branch.import_frame("staff", batch(777), sensitivity="confidential"))


def test_what_was_made_from_a_deleted_namesake_is_closed_and_not_saved(project, bob):
    main = project.create_dataflow("hr").main
    for name in ("staff", "other"):
        main.import_frame(name, batch(777))
        main.transform("log", f"from {name}", mode="append")
        main.run()
    main.delete_dataset("staff")

    main.import_frame("staff", batch(777), sensitivity="confidential")

    with pytest.raises(Refused, match="not granted to bob"):
        ids(bob.dataflow("hr").main, "log")
    shown = (DatasetRef(main.ref, "log"), DatasetRef(main.ref, "other"))
    assert project.call(FindSensitive(shown)) == shown[:1]


@pytest.mark.parametrize("action", ["rehearse", "approve"])
def test_the_part_of_a_requests_error_that_was_withheld_for_another_source(project, bob, action):
    main = (flow := project.create_dataflow("hr")).main
    main.import_frame("people", batch(1), sensitivity="confidential")
    flow.deploy()
    main.grant("people", "bob")
    (branch := flow.create_branch("b")).import_frame("staff", batch(777))
    branch.transform("y", FAILING.format("(select staff.id from staff, people)"))
    run = failed(main, getattr(branch.submit("Staff"), action))
    (detail,) = (ReadDetail(each.problem.detail) for each in bob.run(run).info.steps if each.problem)
    assert "secret 777" in repr(bob.call(detail))

    branch.set_metadata("staff", sensitivity="confidential")

    with pytest.raises(Refused, match="not granted to bob"):
        bob.call(detail)


def test_a_rehearsals_diff_that_is_on_a_screen(project, bob):
    (branch := deployed(project).create_branch("b")).import_frame("staff", batch(777))
    branch.transform("y", "from staff")
    page = ReadPage(bob.request(branch.submit("Staff").rehearse().id).diff("y").info.rows.token)
    assert bob.call(page).rows == (("added", "777"),)

    branch.set_metadata("staff", sensitivity="confidential")

    with pytest.raises(Refused, match="not granted to bob"):
        bob.call(page)


@pytest.mark.parametrize("marked_on", ["b0", "b1"])
def test_once_merged_the_rows_and_the_approvals_log_are_the_targets(project, bob, marked_on):
    deployed(project)
    b0 = bob.dataflow("hr").create_branch("b0")
    (b1 := project.as_user("cy").dataflow("hr").create_branch("b1", parent="b0")).import_frame(
        "staff", batch(777)
    )
    python(b1, "y", PRINTING, "staff")
    run = bob.request(b1.submit("Staff", into="b0", delete_branch=False).id).show().approve().run.id

    {"b0": b0, "b1": b1}[marked_on].set_metadata("staff", sensitivity="confidential")
    if marked_on == "b0":
        b0.grant("staff", "dee")

    for user in (bob, project.as_user("dee")):
        assert ids(user.dataflow("hr").branch("b0"), "y") == [777]
        assert "secret 777" in user.run(run).log("y")


def test_a_namesake_on_a_branch_that_merged_something_else_stays_open(project, bob):
    b0 = (flow := deployed(project)).create_branch("b0")
    b1 = flow.create_branch("b1", parent="b0")
    b1.transform("t", "from rows")
    b1.submit("T", into="b0", delete_branch=False).approve()
    b1.import_frame("staff", batch(5))

    b0.import_frame("staff", batch(777), sensitivity="confidential")

    assert ids(bob.dataflow("hr").branch("b1"), "staff") == [5]


def test_productions_logs_from_before_the_team_stay_open(project, home):
    (main := (flow := project.create_dataflow("hr")).main).import_frame("rows", batch(1))
    main.transform("x", "from rows")
    python(main, "report", "print('Harmless')\nreturn x", "x")
    run = main.run().id
    flow.deploy()
    serve(project, home)
    (branch := flow.create_branch("b")).import_frame("staff", batch(6))
    branch.transform("x", "from staff")

    branch.set_metadata("staff", sensitivity="confidential")

    assert "Harmless" in project.as_user("cy").run(run).log("report")
