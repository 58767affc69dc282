"""A table's owner can read and write its record of loads. Neither confirms a guess at rows behind a granted dataset."""

from datetime import timedelta

import pytest

from branchflow_jupyter import connect
from branchflow_jupyter.model.load_ids import names_in
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..state.saved.unmarked import in_an_earlier_format
from ..support import batch, ids, merge, take
from .conftest import serve
from .guessing import APART, MODES, production, said, same_for_both

WAYS = pytest.mark.parametrize(("mode", "feed"), [("append", None), ("replace", "none")])


def send(project, database, dataflow, feed):
    own = project.as_user("bob").create_dataflow(dataflow).main
    own.add_connection("db", database.url())
    own.transform("send", "from hr.clean", to_connection="db", table=dataflow, mode="append", feed=feed)
    return own, said(lambda: own.run("send"))


@WAYS
@pytest.mark.parametrize("earlier_format", [False, True])
@pytest.mark.usefixtures("service")
def test_a_record_that_was_worked_out_in_another_project(
    project, postgresql, tmp_path, mode, feed, earlier_format
):
    with in_an_earlier_format(project, earlier_format):
        production(project, mode)

    def attempt(name, guess):
        production(laptop := connect(tmp_path / name, "bob"), mode, "internal", guess)
        send(laptop, postgresql, name, feed)
        for load in postgresql.column("branchflow_loads"):
            postgresql(f"update branchflow_loads set id = '{names_in(load)[-1]}' where id = '{load}'")
        return send(project, postgresql, name, feed)[1], postgresql.column(name)

    same_for_both(attempt)


@WAYS
@pytest.mark.parametrize("earlier_format", [False, True])
def test_no_record_of_confidential_rows_can_be_worked_out_elsewhere(
    project, postgresql, tmp_path, mode, feed, earlier_format
):
    with in_an_earlier_format(project, earlier_format):
        production(project, mode)
    production(laptop := connect(tmp_path / "laptop", "bob"), mode, "internal")
    send(laptop, postgresql, "t", feed)
    (guessed,) = postgresql.column("branchflow_loads")
    postgresql("drop table t", "drop table branchflow_loads")

    own, _ = send(project, postgresql, "t", feed)
    own.run("send", force=True)

    (recorded,) = postgresql.column("branchflow_loads")
    assert (set(names_in(recorded)) & set(names_in(guessed)), postgresql.column("t")) == (set(), [0])


@WAYS
def test_whoever_may_read_the_source_goes_on_from_a_record_of_an_earlier_format(
    project, home, postgresql, mode, feed
):
    with in_an_earlier_format(project):
        main = production(project, mode, "internal")
        own, _ = send(project, postgresql, "t", feed)
    (load,) = postgresql.column("branchflow_loads")
    postgresql(f"update branchflow_loads set id = '{names_in(load)[-1]}'")
    serve(project, home)

    own.run("send", force=True)
    take(main, "daily", 10)
    own.run("send")

    assert postgresql.column("t") == [0, 1]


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
