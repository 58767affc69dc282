"""A confidential source was deleted and cleaned away before there was a team, and some of its rows live on."""

from datetime import timedelta

import pytest

from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..support import batch, ids, merge, take
from .conftest import CLOSED, bobs_branch, serve
from .guessing import APART, said, same_for_both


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
    for _ in range(2):
        clean(Project(home), "ann", retention=timedelta(0))
    return main


@pytest.mark.parametrize("has_its_name", [False, True])
def test_the_right_to_other_sources_does_not_open_them(project, home, main, has_its_name):
    if has_its_name:
        bobs_branch(main).import_frame("gone", batch(0), sensitivity="confidential")
    serve(project, home)
    hers = project.as_user("bob").dataflow("hr").main

    main.grant("other", "bob")
    assert all(CLOSED in said(lambda name=name: hers.read(name)) for name in ("log", "total"))

    main.grant("log", "bob")
    assert ids(hers) == [1, 7]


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
