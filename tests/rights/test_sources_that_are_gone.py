"""A confidential source was deleted and cleaned away before there was a team, and some of its rows live on."""

from datetime import timedelta

import pytest

from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..support import batch, ids, merge, take
from .conftest import CLOSED, bobs_branch, serve
from .guessing import APART, said, same_for_both


def clean_away(home):
    for _ in range(2):
        clean(Project(home), "ann", retention=timedelta(0))


@pytest.fixture
def main(project, home):
    """`log` has 7 from `gone`, and goes on from `other`. So does Bob's, from `mine`."""
    main = (flow := project.create_dataflow("hr")).main
    for name, number in (("gone", 7), ("other", 1)):
        main.import_frame(name, batch(number), mode="append", sensitivity="confidential")
    main.transform("log", "from gone", mode="append")
    main.transform("total", "select sum(id)::bigint as id from log")
    flow.deploy(reference_all=True)
    own = project.as_user("bob").create_dataflow("bobs").main
    own.import_frame("mine", batch(5), mode="append")
    for feed in ("hr.gone", "mine"):
        own.transform("log", f"from {feed}", mode="append")
        own.run()
    (branch := flow.create_branch("change")).transform("log", "from other")
    branch.delete_dataset("gone")
    merge(branch, delete_branch=True)
    main.delete_dataset("gone")
    clean_away(home)
    return main


@pytest.mark.parametrize("has_its_name", [False, True])
def test_the_right_to_other_sources_does_not_open_them(project, home, main, has_its_name):
    if has_its_name:
        bobs_branch(main).import_frame("gone", batch(0), sensitivity="confidential")
    (copying := bobs_branch(main, "copying")).transform("copy", "from log")
    copying.run("copy")
    serve(project, home)
    hers = project.as_user("bob").dataflow("hr").main

    main.grant("other", "bob")
    assert all(CLOSED in said(lambda name=name: hers.read(name)) for name in ("log", "total"))
    assert CLOSED in said(lambda: copying.read("copy"))

    main.grant("log", "bob")
    assert (ids(hers), ids(hers, "total"), ids(copying, "copy")) == ([1, 7], [8], [1, 7])


def test_having_had_them_opens_nothing_of_a_new_source_of_that_name(project, home, main):
    serve(project, home)
    bob = project.as_user("bob")
    take(own := bob.dataflow("bobs").main, "mine", 6)
    branch = project.dataflow("hr").create_branch("again")
    branch.import_frame("gone", batch(7, 7), mode="append", sensitivity="confidential")
    branch.transform("tens", "select id // 10 as id from gone", mode="append")
    merge(branch)
    main.grant("tens", "bob")

    def attempt(name, guess):
        (bobs := bobs_branch(main, name)).import_frame("mine", batch(guess, guess), mode="append")
        for feed in ("mine", "tens"):
            bobs.transform("guess", f"from {feed}", mode="append")
            told = said(lambda: bobs.run("guess"))
        return told

    assert ids(own) == [5, 6, 7]
    assert CLOSED in said(lambda: bob.dataflow("hr").main.read("gone"))
    assert APART in same_for_both(attempt)


def test_one_that_was_read_through_a_step_which_has_gone_on_from_another(project, home):
    main = (flow := project.create_dataflow("hr")).main
    for name, number in (("gone", 7), ("other", 1)):
        main.import_frame(name, batch(number), sensitivity="confidential")
    main.transform("clean", "from gone")
    main.transform("log", "from clean", mode="append")
    flow.deploy()
    (branch := flow.create_branch("change")).transform("clean", "from other")
    branch.delete_dataset("gone")
    merge(branch, delete_branch=True)
    main.delete_dataset("gone")
    clean_away(home)
    serve(project, home)

    main.grant("other", "bob")

    assert ids(hers := project.as_user("bob").dataflow("hr").main, "clean") == [1]
    assert CLOSED in said(lambda: hers.read("log"))


@pytest.mark.parametrize("mode", ["replace", "append"])
@pytest.mark.parametrize("deleted", [False, True])
def test_an_empty_source_and_one_that_only_a_branch_read_are_not_gone(project, home, mode, deleted):
    main = (flow := project.create_dataflow("hr")).main
    main.import_frame("people", batch(7), sensitivity="confidential")
    main.import_frame("leavers", batch())
    main.transform("pay", "from people anti join leavers using (id)")
    main.transform("log", "from pay", mode=mode, feed="people" if mode == "append" else None)
    flow.deploy()
    (bobs := bobs_branch(main)).import_frame("extra", batch(1), sensitivity="confidential")
    bobs.transform("pay", "from people anti join extra using (id)")
    bobs.run("pay")
    if deleted:
        bobs.delete()
        clean_away(home)
    serve(project, home)

    main.grant("people", "cy")

    assert ids(project.as_user("cy").dataflow("hr").main) == [7]


def test_the_right_to_a_later_source_of_that_name_does_not_open_them(project, home, main):
    branch = project.dataflow("hr").create_branch("again")
    branch.import_frame("gone", batch(3), mode="append", sensitivity="confidential")
    branch.transform("later", "from gone", mode="append")
    merge(branch)
    serve(project, home)

    for name in ("gone", "other"):
        main.grant(name, "bob")

    assert ids(hers := project.as_user("bob").dataflow("hr").main, "later") == [3]
    assert CLOSED in said(lambda: hers.read("log"))


def test_nor_does_owning_a_later_dataflow_of_that_name(project, home):
    main = project.create_dataflow("archive").main
    main.import_frame("other", batch(1), mode="append")

    def deploy(owner, number):
        flow = project.as_user(owner).create_dataflow("hr")
        flow.main.import_frame("gone", batch(number), mode="append", sensitivity="confidential")
        flow.deploy(reference_all=True)
        return flow

    anns = deploy("ann", 7)
    for feed in ("hr.gone", "other"):
        main.transform("log", f"from {feed}", mode="append")
        main.run()
    anns.delete()
    deploy("bob", 3)
    serve(project, home)

    assert CLOSED in said(lambda: project.as_user("bob").dataflow("archive").main.read("log"))


def change(flow, edit):
    edit(branch := flow.create_branch("change", again=True))
    merge(branch, delete_branch=True)


def deployed(project, mode="replace"):
    """people → pay"""
    main = (flow := project.create_dataflow("hr")).main
    main.import_frame("people", batch(7), sensitivity="confidential")
    main.transform("pay", "from people", mode=mode)
    flow.deploy(reference_all=True)
    return flow, main


def has_a_successor(branch, query="select id from people"):
    branch.import_frame("people", batch(3), sensitivity="confidential")
    branch.transform("pay", query)


def begin_a_team(project, home, main):
    clean_away(home)
    serve(project, home)
    main.grant("people", "bob")
    return project.as_user("bob")


def test_one_that_was_renamed_before_another_took_its_name(project, home):
    flow, main = deployed(project, "append")
    change(flow, lambda branch: branch.rename("people", "old"))
    change(flow, has_a_successor)
    change(flow, lambda branch: branch.delete_dataset("old"))
    main.delete_dataset("old")

    hers = begin_a_team(project, home, main).dataflow("hr").main

    assert CLOSED in said(lambda: hers.read("pay"))
    main.grant("pay", "bob")
    assert ids(hers, "pay") == [3, 7]


def test_stale_rows_behind_a_step_that_has_gone_on_from_its_successor(project, home):
    flow, main = deployed(project)
    report, bobs = project.create_dataflow("report").main, bobs_branch(main)
    for branch, query in ((report, "from hr.pay"), (bobs, "from pay")):
        branch.transform("copy", query)
        branch.run("copy")
    change(
        flow,
        lambda branch: (branch.transform("pay", "select 0::bigint as id"), branch.delete_dataset("people")),
    )
    main.delete_dataset("people")
    change(flow, has_a_successor)

    bob = begin_a_team(project, home, main)

    assert ids(bob.dataflow("hr").main, "pay") == [3]
    for branch in (bob.dataflow("report").main, bobs):
        assert CLOSED in said(lambda branch=branch: branch.read("copy"))
    bobs.run("copy")
    assert ids(bobs, "copy") == [3]


def test_a_clone_of_an_orphan(project, home):
    flow, main = deployed(project)
    change(flow, lambda branch: (branch.delete_transformation("pay"), branch.delete_dataset("people")))
    main.delete_dataset("people")
    change(flow, lambda branch: branch.import_frame("people", batch(3), sensitivity="confidential"))
    (bobs := bobs_branch(main)).clone("pay")

    begin_a_team(project, home, main)

    assert CLOSED in said(lambda: bobs.read("pay"))


def test_a_clone_beside_ones_own_source_of_its_name(project, home, main):
    (bobs := bobs_branch(main)).import_frame("gone", batch(0), sensitivity="confidential")
    bobs.clone("log")
    serve(project, home)

    main.grant("other", "bob")

    assert CLOSED in said(lambda: bobs.read("log"))


@pytest.mark.parametrize("becomes", ["empty", "derived"])
def test_one_that_has_its_name_and_none_of_its_rows(project, home, becomes):
    main = project.create_dataflow("hr").main
    main.import_frame("people", batch(3), sensitivity="confidential")
    main.transform("fetched", "select 7::bigint as id", sensitivity="confidential")
    main.transform("log", "from fetched left join people using (id)", mode="append", feed="none")
    main.run("log")
    main.transform("fetched", "from people" if becomes == "derived" else "select 7::bigint as id where false")
    main.run("fetched")

    hers = begin_a_team(project, home, main).dataflow("hr").main

    assert (ids(main), CLOSED in said(lambda: hers.read("log"))) == ([7], True)


def test_a_refusal_does_not_ask_for_a_grant_on_what_was_deleted(project, home):
    serve(project, home)
    flow, main = deployed(project)
    change(flow, lambda branch: (branch.delete_transformation("pay"), branch.delete_dataset("people")))
    main.delete_dataset("people")
    hers = project.as_user("bob").dataflow("hr").main

    assert "grant the dataset that you read" in said(lambda: hers.read("pay"))
    main.grant("pay", "bob")
    assert ids(hers, "pay") == [7]


def test_what_a_step_said_of_them(project, home):
    flow, _ = deployed(project)
    report = project.create_dataflow("report").main
    report.transform("copy", "from hr.people")
    report.transform("say", "def transform(copy):\n    print(copy)\n    return copy", language="python")
    report.transform("bad", "select ('secret ' || id)::int from hr.people")
    said(lambda: report.run("say", "bad"))
    for name in ("say", "bad", "copy"):
        report.delete_transformation(name)
    flow.delete()
    serve(project, home)

    run = report.runs()[0].id

    for name, quoted in (("say", "7"), ("bad", "secret 7")):
        assert quoted in project.run(run).log(name)
        assert "only for ann" in said(lambda name=name: project.as_user("bob").run(run).log(name))


def test_one_that_went_when_a_version_was_restored(project, home):
    main = project.create_dataflow("hr").main
    main.import_frame("other", batch(1))
    main.transform("log", "from other", mode="append")
    before = main.info().version
    main.import_frame("people", batch(7), sensitivity="confidential")
    main.transform("log", "from people")
    main.run()
    main.restore(before)
    clean_away(home)
    main.import_frame("people", batch(3), sensitivity="confidential")

    hers = begin_a_team(project, home, main).dataflow("hr").main

    assert (ids(main), CLOSED in said(lambda: hers.read("log"))) == ([7], True)


def test_a_deleted_branchs_beside_ones_own_of_its_name(project, home):
    flow, main = deployed(project)
    for number, branch in enumerate((anns := flow.create_branch("anns"), bobs_branch(main, "own"))):
        branch.import_frame("extra", batch(number), sensitivity="confidential")
    (bobs := bobs_branch(main)).transform("log", "select 1::bigint as id", sensitivity="confidential")
    for query in ("select 1::bigint as id", 'from "extra@anns"'):
        bobs.transform("log", query)
        bobs.run("log")
    anns.delete()

    begin_a_team(project, home, main)

    assert CLOSED in said(lambda: bobs.read("log"))


def test_a_rename_and_a_step_without_rows_are_no_loss(project, home):
    main = project.create_dataflow("hr").main
    main.import_frame("staff", batch(7), mode="append", sensitivity="confidential")
    main.transform("skip", "select 1::bigint as id where false")
    main.transform("log", "from staff anti join skip using (id)", mode="append", feed="staff")
    main.run()
    main.rename("staff", "people")

    assert ids(begin_a_team(project, home, main).dataflow("hr").main) == [7]
