"""Marking a source also closes its rows where they went by another way: a request, a merged branch, a deletion."""

from contextlib import suppress

import pytest

from branchflow_jupyter import BranchflowError, Refused
from branchflow_jupyter.api.rows import ReadPage

from ..support import batch, merge, python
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
