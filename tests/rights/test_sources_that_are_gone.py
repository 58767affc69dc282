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
