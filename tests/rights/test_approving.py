import pytest

from branchflow_jupyter import Refused, RunFailed
from branchflow_jupyter.api.clusters import AddCluster
from branchflow_jupyter.service.running.erasing import resume

from ..support import column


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


def test_an_erasure_runs_no_code_of_someone_who_has_lost_the_right(project, team, service, hr):
    hr.grant("pay", "bob")
    mine = team("bob").create_dataflow("mine")
    mine.main.transform("copy", "from hr.pay")
    mine.deploy()
    hr.revoke("pay", "bob")
    erasing = project.dataflow("hr").create_branch("erasing")
    erasing.rebuild("people", "from people where id > 1", erase=True)

    with pytest.raises(RunFailed, match=r"'mine\.copy' could not be computed again"):
        erasing.submit("Erase").approve()
    with pytest.raises(RunFailed, match="not granted to bob"):
        mine.main.run()
    hr.grant("pay", "bob")
    resume(service.project, waiting=True)

    assert column(mine.main, "copy", "id") == [2, 3]
