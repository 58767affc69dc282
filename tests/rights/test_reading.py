import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from branchflow_jupyter import BranchflowError, Invalid, NotFound, Refused, RunFailed, connect
from branchflow_jupyter.api.runs import ReadDetail
from branchflow_jupyter.model.parties import GROUPS_LAST, Person
from branchflow_jupyter.service.maintenance.gc import clean_if_due
from branchflow_jupyter.service.running.schedules import tick
from branchflow_jupyter.state import rights
from branchflow_jupyter.state.database import now
from branchflow_jupyter.state.migrations import REVISIONS

from ..support import as_user, column, merge, python, states
from .conftest import CLOSED, PEOPLE, bobs_branch, serve, staff


def can_read(branch, user, name, **options):
    try:
        as_user(branch, user).rows(name, **options).page()
    except Refused as refusal:
        assert CLOSED in refusal.message  # noqa: PT017
        return False
    return True


def readable(branch, user):
    return {each.name for each in branch.datasets() if can_read(branch, user, each.name)}


def test_a_grant_opens_a_dataset_and_what_is_made_from_it(hr):
    assert readable(hr, "bob") == {"teams"}

    hr.grant("pay", "BOB")
    bobs = bobs_branch(hr)
    bobs.transform("most", "select max(pay) as pay from pay, teams")
    bobs.run("most")

    assert readable(bobs, "bob") == {"teams", "pay", "total", "most"}
    hr.revoke("pay", "bob")
    assert readable(bobs, "bob") == {"teams"}
    hr.grant("people", "bob")
    assert readable(bobs, "bob") == {"teams", "people", "pay", "total", "most"}


def test_a_grant_on_a_derived_dataset_is_not_for_rows_that_other_code_makes(project, hr):
    hr.grant("total", "bob")
    anns, bobs = project.dataflow("hr").create_branch("anns"), bobs_branch(hr)
    for branch in (anns, bobs):
        branch.transform("total", "select pay::decimal(38, 0) as each from people")
    anns.run()
    request = bobs.submit("All")
    project.request(request.id).rehearse()

    with pytest.raises(RunFailed, match=CLOSED):
        bobs.run()
    with pytest.raises(Refused, match=CLOSED):
        request.diff("total")
    assert (can_read(hr, "bob", "total"), can_read(anns, "bob", "total")) == (True, False)


def test_two_grants_can_be_joined_and_each_source_needs_its_own(project, hr):
    cy = project.as_user("cy").create_dataflow("health")
    cy.main.import_frame("leave", PEOPLE, sensitivity="restricted")
    cy.main.transform("both", "select id from leave join hr.pay using (id) cross join hr.total")
    hr.grant("pay", "cy")
    cy.deploy(reference_all=True)

    cy.main.grant("both", "bob")
    with pytest.raises(Refused, match=r"'hr\.people', which is confidential") as caught:
        as_user(cy.main, "bob").read("both")
    hr.grant("health.both", "bob")

    assert "Ask ann" in caught.value.hint
    assert (readable(cy.main, "bob"), readable(cy.main, "ann")) == ({"both"}, set())


def test_only_an_owner_grants_and_a_branchs_metadata_makes_nobody_one(project, hr):
    bobs = bobs_branch(hr)
    bobs.set_metadata("people", owner="bob")
    hr.grant("people", "cy")
    for user in ("bob", "cy"):
        for attempt in (as_user(bobs, user).grant, as_user(bobs, user).revoke):
            with pytest.raises(Refused, match="Only ann can"):
                attempt("people", "cy")
    with pytest.raises(Refused, match="Everyone may read"):
        hr.grant("teams", "bob")
    with pytest.raises(NotFound, match="no grant"):
        hr.revoke("people", "cy", "dee")
    assert (can_read(bobs, "bob", "people"), can_read(hr, "cy", "people")) == (False, True)

    project.dataflow("hr").set_approvers("cy")
    request = bobs.submit("Mine", approver="cy")
    with pytest.raises(Refused, match="only the dataflow's owner, ann"):
        project.as_user("cy").approve(request.id)
    project.approve(request.id)

    bobs.grant("total", "dee")
    assert readable(hr, "dee") == {"teams", "total"}


def test_the_right_follows_rows_whatever_becomes_of_their_code(project, hr):
    anns = project.dataflow("hr").create_branch("anns")
    anns.transform("log", "select * from people", mode="append")
    anns.transform("left", "select * from people")
    anns.transform("remade", "select id from people")
    merge(anns)
    project.dataflow("hr").create_branch("later").transform("other", "select * from people")
    (later := project.dataflow("hr").branch("later")).run("other")
    later.transform("log", "select id from teams", mode="append")
    later.transform("remade", "select id from teams")
    later.delete_transformation("left")
    later.rename("pay", "wages")
    later.rebuild("teams", "select id, (select max(pay) from people) as top from teams")
    assert not can_read(later, "bob", "teams")
    later.undo_rebuild("teams")
    merge(later)

    bobs = bobs_branch(hr)
    for name in ("people", "log", "left"):
        bobs.clone(name)

    assert readable(hr, "bob") == readable(bobs, "bob") == {"teams", "remade"}
    assert not can_read(hr, "bob", "remade", version=1)
    assert not can_read(bobs, "bob", "other@later")
    with pytest.raises(BranchflowError, match=CLOSED):
        bobs.rebuild("people", "select id, name::int as name from people")


def test_rows_that_one_imports_on_a_branch_are_ones_own_until_they_are_merged(project, hr):
    bobs, made_up = bobs_branch(hr), PEOPLE.slice(0, 1)
    bobs.import_frame("people", made_up)
    bobs.import_frame("notes", made_up, sensitivity="restricted")
    bobs.run()
    bobs.grant("notes", "cy")

    assert column(bobs, "total", "pay") == [10]
    assert readable(bobs, "cy") == {"teams", "notes"}
    with pytest.raises(Refused, match=CLOSED):
        bobs.diff("people")
    assert bobs.diff_all().info.closed == ("pay", "people", "total")
    project.approve(bobs.submit("Notes").id)
    assert readable(hr, "bob") == readable(hr, "cy") == {"teams"}


def test_a_higher_level_reaches_all_that_was_made_and_a_lower_one_only_the_present_rows(project, service):
    main = staff(project, "internal")
    main.run()
    token = as_user(main, "bob").query("from pay")
    main.import_frame("people", PEOPLE.slice(1))
    main.transform("pay", "select id, 0 as pay from teams")

    main.set_metadata("people", sensitivity="confidential")

    assert (readable(main, "bob"), can_read(main, "bob", "people", version=1)) == ({"teams"}, False)
    with pytest.raises(Refused, match=CLOSED):
        token.page()
    main.set_metadata("people", sensitivity="internal")
    assert (readable(main, "bob"), can_read(main, "bob", "people", version=1)) == ({"teams", "people"}, False)


def test_a_new_dataset_or_dataflow_of_an_old_name_opens_nothing(project, hr):
    hr.grant("people", "bob")
    mine = project.as_user("bob").create_dataflow("mine")
    mine.main.transform("copy", "from hr.people")
    mine.main.run()
    mine.main.transform("copy", "select 1 as id")
    project.dataflow("hr").delete()

    again = staff(project.as_user("bob"))
    again.grant("people", "cy")
    again.import_frame("extra", PEOPLE, sensitivity="confidential")
    again.grant("extra", "cy")
    again.delete_dataset("extra")
    again.import_frame("extra", PEOPLE, sensitivity="confidential")

    assert [can_read(mine.main, user, "copy") for user in ("ann", "bob", "cy")] == [True, False, False]
    assert not can_read(again, "cy", "extra")


def test_checks_and_macros_are_no_oracle(hr):
    bobs = bobs_branch(hr)
    bobs.macro("top", "create macro top() as (select max(pay) from people)")
    bobs.check("guess", "from teams where top() > 25", on="teams")

    for attempt in (lambda: bobs.query("select top()"), lambda: bobs.import_frame("teams", PEOPLE.slice(1))):
        with pytest.raises(BranchflowError, match=CLOSED):
            attempt()


def test_a_dry_run_says_which_step_its_branchs_owner_may_not_run(hr):
    bobs = bobs_branch(hr)
    bobs.transform("pay", "select id, pay from people where id > 1")

    def refused(user):
        return {each.name: each.how for each in as_user(bobs, user).plan().steps if CLOSED in each.how}

    said = "refused, because it reads rows of 'hr.people', which is confidential and not granted to bob"
    assert refused("bob") == refused("ann") == {"pay": said}
    bobs.import_frame("people", PEOPLE.slice(1))
    assert refused("bob") == {}


def test_partitions_do_not_tell_which_guesses_are_right(project, hr):
    anns, bobs = project.dataflow("hr").create_branch("anns"), bobs_branch(hr)
    anns.set_metadata("pay", partition_by="id")
    merge(anns)
    bobs.set_metadata("people", partition_by="pay")
    with pytest.raises(RunFailed, match=CLOSED):
        bobs.run("people+")
    guessing = bobs_branch(hr, "guessing")

    guessing.import_frame("people", PEOPLE.set_column(2, "pay", [[10, 20, 31]]))

    hows = [steps[-1].how for steps in (guessing.plan("pay").steps, guessing.run("pay").info.steps)]
    assert hows == ["whole, because its earlier result was made from rows that are not granted"] * 2


def test_a_steps_log_error_and_state_are_for_those_who_may_read_its_inputs(project, hr):
    anns = project.dataflow("hr").create_branch("anns")
    body = "print(people)\nctx.state['last'] = people['name'][0]\nreturn people[['id']]"
    python(anns, "ids", body, "people, *, ctx")
    logged = merge(anns).run
    anns.transform("broken", "select name::int as n from people")
    with pytest.raises(RunFailed) as caught:
        anns.run("broken")
    hr.grant("ids", "bob")
    bob, bobs = project.as_user("bob"), bobs_branch(hr)
    bobs.clone("ids")
    python(bobs, "ids", "return pd.DataFrame({'told': [ctx.state['last']]})", "*, ctx")

    assert "Ada" in logged.log("ids")
    assert "Ada" in caught.value.whole
    assert "Ada" not in str(bob.run(caught.value.run.id).info)
    for attempt in (
        lambda: bob.run(logged.id).log("ids"),
        lambda: bob.call(ReadDetail(caught.value.detail)),
        lambda: bobs.debug_kit("ids"),
        lambda: bobs.run("ids"),
    ):
        with pytest.raises(BranchflowError, match=CLOSED):
            attempt()


def test_a_user_and_a_group_of_one_name_are_never_both_meant(team, hr):
    hr.grant("people", "audit")
    team("bob", "audit", "sales")
    team("audit")
    team("sales")

    with pytest.raises(Invalid, match="group:sales"):
        hr.grant("people", "sales")
    assert [can_read(hr, user, "people") for user in ("bob", "audit")] == [True, False]
    team("bob", "sales")
    hr.grant("people", "user:sales")
    assert [can_read(hr, user, "people") for user in ("bob", "sales")] == [False, True]


def test_a_schedule_has_its_owners_right_for_as_long_as_their_groups_are_remembered(team, service, hr):
    mine = team("bob", "sales").create_dataflow("mine")
    hr.grant("pay", "sales")
    mine.main.transform("copy", "select *, random() as luck from hr.pay")
    mine.deploy()
    mine.main.set_schedule("0 6 * * *")

    def scheduled(days):
        (run,) = tick(service.project, now() + timedelta(days=days))
        return mine.link.run(run).wait()

    assert scheduled(1).outcomes == {"copy": "computed"}
    with service.project.db.write() as tx:
        rights.meet(tx, Person("bob", ("sales",)), now() - GROUPS_LAST)
    with pytest.raises(RunFailed, match=CLOSED):
        scheduled(2)


def test_handing_over_moves_the_owners_right_and_keeps_the_grants(project, service, hr):
    hr.grant("total", "cy")
    project.dataflow("hr").set_owner("bob")
    clean_if_due(service.project, now() + timedelta(days=400))

    assert [len(readable(hr, user)) for user in ("ann", "bob", "cy")] == [1, 4, 2]


def test_the_audit_trail_has_grants_and_a_line_for_a_read_of_restricted_rows(project, service, tmp_path):
    main = staff(project, "restricted")
    project.dataflow("hr").deploy()
    main.grant("pay", "bob")
    bobs = as_user(main, "bob")
    bobs.dataset("total")
    assert not can_read(main, "bob", "people")
    assert project.audit(user="bob") == ()

    for offset in range(3):
        bobs.rows("pay").page(offset)
    bobs.export("pay", tmp_path / "pay.csv")
    main.revoke("pay", "bob")

    assert [(each.user, each.action, each.subject) for each in project.audit(dataflow="hr", limit=4)] == [
        ("ann", "dataset.revoke", "pay bob"),
        ("bob", "dataset.read", "people"),
        ("bob", "dataset.read", "people"),
        ("ann", "dataset.grant", "pay bob"),
    ]


def test_another_dataflows_production_leaves_a_line_for_restricted_rows(project, service):
    main = staff(project, "restricted")
    project.dataflow("hr").deploy(reference_all=True)
    main.grant("pay", "bob")
    mine = project.as_user("bob").create_dataflow("mine")
    mine.main.transform("one", "select 1 as id")
    mine.deploy()
    branch = mine.create_branch("more")
    branch.transform("copy", "from hr.pay")
    branch.submit("Copy").approve()

    assert [each.action for each in project.audit(dataflow="hr", user="bob")] == ["dataset.read"]


def test_rows_and_errors_from_before_a_team_used_the_project_are_closed_too(project, home):
    main = staff(project)
    main.transform("log", "from people", mode="append")
    main.transform("remade", "select id from people")
    main.import_frame("gone", PEOPLE, sensitivity="restricted")
    main.transform("kept", "from gone", mode="append")
    main.run()
    main.reset("pay")
    for name in ("log", "kept"):
        main.transform(name, "from teams", mode="append")
    main.transform("remade", "from teams")
    main.delete_dataset("gone")
    project.dataflow("hr").deploy(reference_all=True)
    main.grant("total", "cy")
    bobs = bobs_branch(main)
    bobs.clone("people")
    bobs.import_frame("notes", PEOPLE, sensitivity="confidential")
    mine = project.as_user("bob").create_dataflow("mine").main
    mine.transform("copy", "from hr.pay")
    mine.transform("broken", "select name::int as n from hr.people")
    with pytest.raises(RunFailed) as caught:
        mine.run()
    assert (len(readable(main, "bob")), can_read(mine, "bob", "copy")) == (7, True)

    serve(project, home)

    assert (readable(main, "bob"), len(readable(main, "ann"))) == ({"teams", "remade"}, 7)
    assert readable(main, "cy") == {"teams", "remade", "total"}
    assert readable(bobs, "bob") == {"teams", "remade", "notes"}
    assert (can_read(mine, "bob", "copy"), can_read(main, "bob", "remade", version=1)) == (False, False)
    with pytest.raises(Refused, match=CLOSED):
        mine.link.call(ReadDetail(caught.value.detail))
    main.grant("people", "bob")
    assert (can_read(mine, "bob", "copy"), can_read(main, "bob", "kept")) == (True, False)


def test_a_grant_on_a_derived_dataset_opens_what_was_made_from_it_before_a_team_used_the_project(
    project, home
):
    main = staff(project)
    project.dataflow("hr").deploy(reference_all=True)
    anns = project.dataflow("hr").create_branch("anns")
    anns.transform("pay", "from people")
    anns.run("pay")
    mine = project.as_user("bob").create_dataflow("mine").main
    mine.transform("log", "from hr.pay", mode="append")
    mine.transform("both", "select id from hr.pay join hr.people using (id)")
    mine.run()
    serve(project, home)

    main.grant("pay", "bob")
    main.import_frame("people", PEOPLE.slice(2))
    main.run("pay")
    mine.run("log")

    assert readable(main, "bob") == {"teams", "pay", "total"}
    assert (column(mine, "log", "id"), can_read(mine, "bob", "both")) == ([1, 2, 3, 3], False)
    assert not can_read(anns, "bob", "pay")


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_project_of_any_format_is_closed_once_a_team_uses_it(home, revision):
    shutil.unpack_archive(Path(__file__).parents[1] / "state" / "saved" / f"{revision}.zip", home)
    serve(project := connect(home, "ann"), home)
    main = project.dataflow("shop").main
    everything = {each.name for each in main.datasets()}

    assert readable(main, "bob") == {each.name for each in main.datasets() if each.sensitivity.storable}
    assert set(states(main).values()) == {"up to date"}
    main.grant("orders", "bob")
    assert readable(main, "bob") == readable(main, "ann") == everything
