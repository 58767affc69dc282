import re
from contextlib import suppress

import pytest

from branchflow_jupyter import BranchflowError, Refused, RunFailed
from branchflow_jupyter.api.clusters import AddCluster
from branchflow_jupyter.api.datasets import GetExpectedTypes
from branchflow_jupyter.api.runs import ListRuns
from branchflow_jupyter.service.review import rehearsals
from branchflow_jupyter.service.running import queue
from branchflow_jupyter.service.running.erasing import resume, unfinished_erasures

from ..support import column, merge


@pytest.fixture
def bobs(team, hr):
    branch = team("bob", "leads").dataflow("hr").create_branch("bobs")
    branch.transform("pay", "select id, pay from people where id > 1")
    return branch


def test_by_default_the_owner_alone_approves(project, team, bobs):
    with pytest.raises(Refused, match="Only ann can approve into the production"):
        bobs.submit("Fewer", approver="cy")
    with pytest.raises(Refused, match="Only ann, who owns"):
        bobs.link.dataflow("hr").set_approvers("cy")
    request = bobs.submit("Fewer")

    for attempt in (team("cy").request(request.id).approve, team("cy").request(request.id).reject):
        with pytest.raises(Refused, match="Only ann can"):
            attempt()
    assert project.approve(request.id).status == "approved"


def test_any_approver_but_the_author_decides_and_needs_no_right_to_the_rows(project, team, hr, bobs):
    cy = team("cy", "leads")
    project.dataflow("hr").set_approvers("leads")
    request = bobs.submit("Fewer", approver="leads")
    assert [len(each.whoami().inbox) for each in (project, bobs.link, cy)] == [0, 0, 1]
    for attempt in (request.approve, request.rehearse):
        with pytest.raises(Refused, match=r"[Oo]nly"):
            attempt()

    (shown := cy.request(request.id)).rehearse()
    diff = shown.diff("pay", key=["pay"])

    assert (diff.removed, diff.info.key) == (1, ())
    assert "Ask ann" in diff.info.closed.hint
    with pytest.raises(Refused, match="not granted to cy"):
        diff.rows.page()
    shown.approve()
    assert (column(hr, "total", "pay"), project.dataflow("hr").requests()[0].approver) == ([50], "cy")


def test_an_open_request_goes_to_the_owner_once_its_approver_is_none(project, team, bobs):
    project.dataflow("hr").set_approvers("cy")
    request = bobs.submit("Fewer", approver="cy")

    project.dataflow("hr").set_approvers()

    with pytest.raises(Refused, match="Only ann can approve"):
        team("cy").approve(request.id)
    assert [len(each.whoami().inbox) for each in (project, team("cy"))] == [1, 0]


def test_an_approver_approves_a_revert_but_no_rebuild(project, team, hr, bobs):
    project.dataflow("hr").set_approvers("cy")
    cy, request = team("cy"), bobs.submit("Fewer")
    cy.approve(request.id)
    cy.approve(request.revert().id)
    erasing = bobs.link.dataflow("hr").create_branch("erasing")
    erasing.rebuild("teams", "from teams where id > 1", erase=True)

    with pytest.raises(Refused, match="only the dataflow's owner"):
        cy.approve(erasing.submit("Erase", approver="cy").id)
    assert column(hr, "total", "pay") == [60]


def test_outside_a_team_a_request_names_any_approver(project, shop, branch):
    shop.set_approvers("dee")
    branch.transform("large", "from orders")

    assert project.as_user("cy").approve(branch.submit("All", approver="cy").id).status == "approved"


def test_a_call_is_no_administrators_unless_it_says_so(service):
    with pytest.raises(Refused, match="Only an administrator"):
        service.call(AddCluster("small", memory="1GB"), "ann")


def test_a_rehearsal_runs_only_the_code_that_its_approver_has_seen(project, bobs):
    request = bobs.submit("Fewer")
    shown = project.request(request.id)
    bobs.transform("turned", "pivot people on name")

    for stale in (shown, project.request(request.id, glance=True)):
        with pytest.raises(Refused, match="changed since you last saw it"):
            stale.rehearse()
    assert shown.show().rehearse().info.rehearsal.run.outcomes["turned"] == "computed"


def test_nor_does_one_that_waits_for_its_turn(project, bobs, monkeypatch):
    shown, wait_for_turn = project.request(bobs.submit("Fewer").id), queue._wait_for_turn
    monkeypatch.setattr(
        queue,
        "_wait_for_turn",
        lambda job: (bobs.transform("turned", "pivot people on name"), wait_for_turn(job)),
    )

    with pytest.raises(Refused, match="changed since you last saw it"):
        shown.rehearse()


def test_what_is_saved_during_a_rehearsal_is_not_approved_unseen(project, bobs, monkeypatch):
    shown, compare = project.request(bobs.submit("Fewer").id), rehearsals.compare

    def saving(*arguments):
        bobs.transform("turned", "pivot people on name")
        return compare(*arguments)

    monkeypatch.setattr(rehearsals, "compare", saving)
    rehearsed = shown.rehearse()

    for attempt in (rehearsed.approve, rehearsed.rehearse, lambda: project.approve(shown.id)):
        with pytest.raises(Refused, match="changed since you last saw it"):
            attempt()


@pytest.mark.parametrize("way", ["columns", "count", "check", "warning"])
def test_a_rehearsal_tells_no_value_to_an_author_without_the_right(project, team, hr, way):
    bobs, secret = (
        team("bob").dataflow("hr").create_branch("bobs"),
        "range((select sum(pay) * 123 from people)::int)",
    )
    if way in ("columns", "count"):
        bobs.transform("told", "pivot people on name" if way == "columns" else f"from {secret}")
    else:
        bobs.check(
            "told", f"select range from teams, {secret} where id = 1", on="teams", warn=way == "warning"
        )
    request = bobs.submit("Harmless")
    with suppress(RunFailed):
        project.request(request.id).rehearse()

    def tells(user):
        rehearsal = user.request(request.id).info.rehearsal
        said = [rehearsal, user.run(rehearsal.run.id).info, user.call(ListRuns(hr.ref))]
        try:
            said.append(user.request(request.id).diff("told", key="x").info)
        except BranchflowError as error:
            said.append((error.message, error.hint))
        return bool(re.search(r"'Ada'|(?<![\w.])7,?380\b", str(said)))

    assert (tells(project), tells(bobs.link)) == (True, False)
    hr.grant("people", "bob")
    assert tells(bobs.link)


def test_its_author_is_not_told_that_open_rows_are_closed_or_that_it_failed_for_want_of_a_grant(
    project, bobs
):
    bobs.transform("open", "from teams")
    request = bobs.submit("Fewer")
    project.request(request.id).rehearse()
    with pytest.raises(Refused, match=r"^The rehearsal read rows of 'hr\.people'"):
        request.diff("open")

    bobs.transform("broken", "select name::int as n from people")
    with pytest.raises(RunFailed):
        project.request(request.id).rehearse()

    problem = request.show().info.rehearsal.run.problem
    assert problem.message.startswith("Its error is not shown to you.")
    assert problem.hint == "Ask ann, who ran it, what it says."


def test_a_rehearsals_columns_are_not_shown_while_it_runs(project, bobs, monkeypatch):
    bobs.transform("turned", "pivot people on name")
    told, compare = [], rehearsals.compare

    def peeking(*arguments):
        told.append(bobs.link.call(GetExpectedTypes(bobs.ref, "turned")))
        return compare(*arguments)

    monkeypatch.setattr(rehearsals, "compare", peeking)
    project.request(bobs.submit("Turned").id).rehearse()

    assert set(told) == {()}


@pytest.fixture
def unfinished(project, team, hr):
    """Bob's dataflow, which an erasure could not compute again since he has lost the right."""
    hr.grant("pay", "bob")
    mine = team("bob").create_dataflow("mine")
    mine.main.transform("copy", "from hr.pay")
    mine.deploy()
    hr.revoke("pay", "bob")
    erasing = project.dataflow("hr").create_branch("erasing")
    erasing.rebuild("people", "from people where id > 1", erase=True)

    with pytest.raises(RunFailed, match=r"'mine\.copy' could not be computed again.*not granted to bob"):
        erasing.submit("Erase").approve()
    return mine


def test_an_erasure_runs_no_code_of_someone_who_has_lost_the_right(service, hr, unfinished):
    with pytest.raises(RunFailed, match="not granted to bob"):
        unfinished.main.run()
    hr.grant("pay", "bob")
    resume(service.project, waiting=True)

    assert column(unfinished.main, "copy", "id") == [2, 3]


def test_an_erasure_is_not_finished_by_leaving_its_values_in_an_orphan(service, unfinished):
    def left():
        resume(service.project, waiting=True)
        with service.project.db.read() as tx:
            return unfinished_erasures(service.project, tx)

    branch = unfinished.create_branch("without")
    branch.delete_transformation("copy")
    merge(branch)

    assert "'mine.copy'" in "".join(left())
    unfinished.main.delete_dataset("copy")
    assert left() == []
