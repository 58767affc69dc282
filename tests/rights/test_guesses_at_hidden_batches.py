"""Batches whose birthplace is gone, was never recorded or is none confirm no guess, and their readers go on."""

from datetime import timedelta

import pytest

from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..state.saved.unmarked import in_an_earlier_format
from ..support import batch, ids, merge, take
from .conftest import serve
from .guessing import APART, MODES, production, said, same_for_both


def takes_both(own, *feeds):
    for feed in feeds:
        own.transform("log", f"select 0::bigint as id from {feed}", mode="append")
        told = said(lambda: own.run("log"))
    return told, ids(own)


@MODES
def test_at_a_source_that_was_deleted_before_there_was_a_team(project, home, mode):
    main = production(project, mode)
    anns = project.dataflow("hr").create_branch("anns")
    for name in ("clean", "size"):
        anns.transform(name, "select 0::bigint as id where false")
    anns.transform("log", "select 0::bigint as id where false", feed="none")
    anns.delete_dataset("daily")
    merge(anns)
    main.delete_dataset("daily")
    anns.delete()
    for _ in range(2):
        clean(Project(home), "ann", retention=timedelta(0))
    serve(project, home)
    main.grant("log", "bob")

    def attempt(name, guess):
        own = project.as_user("bob").create_dataflow(name).main
        own.import_frame("mine", batch(guess), mode="append")
        return takes_both(own, "mine", "hr.log")

    assert APART in same_for_both(attempt)


def test_at_derived_rows_that_stand_for_their_own_batch(project, bob):
    def rebuilt_to_append(project, name, guess, level):
        flow = project.create_dataflow(name)
        flow.main.import_frame("daily", batch(guess), sensitivity=level)
        flow.main.transform("clean", "select id // 10 as id from daily")
        flow.deploy(reference_all=True)
        owner = project.whoami().user
        (branch := flow.create_branch("orphan")).delete_transformation("clean")
        branch.submit("An orphan", approver=owner).approve()
        (branch := flow.create_branch("append")).rebuild("clean", "from clean", mode="append")
        branch.submit("Append", approver=owner).approve()
        return flow.main

    rebuilt_to_append(project, "hr", 7, "confidential").grant("clean", "bob")

    def attempt(name, guess):
        rebuilt_to_append(bob, f"{name}_copy", guess, "internal")
        return takes_both(bob.create_dataflow(name).main, f"{name}_copy.clean", "hr.clean")

    same_for_both(attempt)


@MODES
def test_by_derived_rows_that_have_the_bytes_of_a_batch(project, bob, mode):
    production(project, mode)

    def attempt(name, guess):
        flow = bob.create_dataflow(name)
        flow.main.import_frame("seed", batch(0), mode="append")
        flow.main.transform("mine", query := f"select {guess}::bigint as id")
        flow.deploy()
        (branch := flow.create_branch("derived")).transform("mine", f"{query} from seed")
        merge(branch, approver="bob")
        (branch := flow.create_branch("orphan")).delete_transformation("mine")
        merge(branch, approver="bob")
        return takes_both(flow.create_branch("guess"), "mine", "hr.clean")

    same_for_both(attempt)


def two_sources_of_one_name(project, home, mode, dans, cys):
    with in_an_earlier_format(project):
        main = production(project)
        for user, number, level in (("dan", 1, dans), ("cy", 7, cys)):
            own = project.as_user(user).dataflow(main.ref.dataflow).create_branch(f"{user}s")
            own.import_frame("extra", batch(number), mode=mode, sensitivity=level)
            own.transform("tens", "select id // 10 as id from extra", mode="append")
            own.run("tens")
    serve(project, home)
    return own


def test_at_a_branchs_source_whose_name_another_branch_gave_to_open_rows(project, home):
    two_sources_of_one_name(project, home, "append", "internal", "confidential").grant("tens", "bob")

    def attempt(name, guess):
        own = project.as_user("bob").dataflow("hr").create_branch(name)
        own.import_frame("mine", batch(guess), mode="append")
        return takes_both(own, "mine", '"tens@cys"')

    assert APART in same_for_both(attempt)


@MODES
@pytest.mark.parametrize("level", ["internal", "confidential"])
def test_a_branch_goes_on_with_its_source_whose_name_another_gave_to_closed_rows(project, home, mode, level):
    cys = two_sources_of_one_name(project, home, mode, "confidential", level)

    cys.import_frame("extra", batch(10))
    cys.run("tens")

    assert ids(cys, "tens") == [0, 1]


def test_all_who_had_batches_of_a_deleted_dataflow_go_on_in_a_team(project, home):
    production(project)
    readers = [project.as_user(user).create_dataflow(f"{user}s").main for user in ("bob", "cy")]
    for own in readers:
        own.import_frame("mine", batch(5), mode="append")
        takes_both(own, "hr.clean", "mine")
    project.dataflow("hr").delete()
    serve(project, home)

    project.as_user("cy").dataflow("cys").set_owner("dan")
    readers[1] = project.as_user("dan").dataflow("cys").main

    for own in readers:
        take(own, "mine", 6)

    assert list(map(ids, readers)) == [[0, 0, 0]] * 2
