"""Rows that entered a branch without the right are one batch with their equals, once both can be read."""

import pytest

from branchflow_jupyter import Refused, RunFailed

from ..databases.conftest import postgresql, postgresql_port  # noqa: F401
from ..support import batch, ids, states, take
from .conftest import bobs_branch

MODES = pytest.mark.parametrize("mode", ["replace", "append"])


@pytest.fixture
def main(project, service):
    return project.create_dataflow("hr").main


def imported(project, main, mode, *numbers):
    """daily → clean → log."""
    for number in numbers:
        main.import_frame("daily", batch(number), sensitivity="confidential", mode=mode)
    main.transform("clean", "from daily", mode=mode)
    main.transform("log", "from clean", mode="append")
    project.dataflow("hr").deploy()


def fetched(project, main, mode, day):
    """daily → log."""
    main.set_variable("day", day)
    query = "select $day::bigint as id where random() < 2"
    main.transform("daily", query, sensitivity="confidential", mode=mode)
    main.transform("log", "from daily", mode="append")
    project.dataflow("hr").deploy()


def fetch(branch, *days, what="daily+"):
    for day in days:
        branch.set_variable("day", day)
        branch.run(what)


def after_an_import(main, number):
    bobs = bobs_branch(main, f"with_{number}")
    bobs.import_frame("daily", batch(number))
    bobs.run("clean+")
    bobs.discard("daily")
    return bobs


@MODES
def test_a_step_does_not_take_productions_copy_of_its_batch(project, main, mode):
    imported(project, main, mode, 7)
    branches = after_an_import(main, 7), after_an_import(main, 8)

    main.grant("daily", "bob")
    for bobs in branches:
        bobs.discard("clean")
        bobs.run("log")

    assert list(map(ids, branches)) == [[7], [7, 8]]


def test_a_step_keeps_apart_the_batch_that_its_reader_has(project, main):
    imported(project, main, "append", 7, 8)
    bobs = after_an_import(main, 7)

    main.grant("daily", "bob")
    bobs.reset("clean")
    bobs.run("clean+")

    assert ids(bobs) == [7, 8]


@pytest.mark.parametrize(("name", "query"), [("clean", None), ("daily", "select distinct * from daily")])
def test_a_rebuild_counts_it_as_taken(project, main, name, query):
    imported(project, main, "append", 7, 8)
    bobs = after_an_import(main, 7)
    main.grant("daily", "bob")
    bobs.clone("daily")
    bobs.run("clean+")

    bobs.rebuild(name, query)
    bobs.run()

    assert (ids(bobs, "clean"), ids(bobs)) == ([7, 8], [7, 8])


@MODES
def test_a_clone_does_not_take_rows_that_were_fetched_without_the_right(project, main, mode):
    fetched(project, main, mode, 7)
    branches = bobs_branch(main, "same"), bobs_branch(main, "other")
    for bobs, day in zip(branches, (7, 8), strict=True):
        fetch(bobs, day, what="daily")
        bobs.clone("log")
    assert states(branches[0]) == states(branches[1])

    main.grant("daily", "bob")
    for bobs in branches:
        bobs.run("log")

    assert list(map(ids, branches)) == [[7], [7, 8]]


def test_nor_those_that_equal_an_older_batch_of_productions(project, main):
    fetched(project, main, "replace", 7)
    fetch(main, 8)
    fetch(bobs := bobs_branch(main), 7, what="daily")

    main.grant("daily", "bob")
    bobs.clone("log")
    bobs.run("log")

    assert ids(bobs) == [7, 8]


def test_nor_those_that_came_back(project, main):
    fetched(project, main, "replace", 1)
    fetch(bobs := bobs_branch(main), 7, 8, 7, what="daily")
    fetch(main, 7, 8, 7)

    main.grant("daily", "bob")
    bobs.clone("log")
    bobs.run("log")

    assert ids(bobs) == [1, 7, 7, 8]


@pytest.mark.parametrize("granted_first", [False, True])
def test_rows_that_come_back_are_a_new_batch_though_the_right_has_come_or_gone(project, main, granted_first):
    fetched(project, main, "replace", 1)
    if granted_first:
        main.grant("daily", "bob")
    fetch(bobs := bobs_branch(main), 7, 8)

    (main.revoke if granted_first else main.grant)("daily", "bob")
    fetch(bobs, 7)

    assert ids(bobs) == [7, 7, 8]


def test_a_writer_does_not_send_it_again(project, main, postgresql):  # noqa: F811
    imported(project, main, "append", 7)
    bobs = after_an_import(main, 7)
    bobs.add_connection("db", postgresql.url())
    bobs.transform("send", "from clean", to_connection="db", table="t", mode="append")
    bobs.mark_safe("send")
    main.grant("daily", "bob")
    bobs.run("send")

    bobs.discard("clean")
    bobs.run("send", force=True)

    assert postgresql.column("t") == [7]


def test_a_step_does_not_take_its_batch_again_once_its_feed_is_closed(project, main):
    imported(project, main, "replace", 6)
    main.grant("daily", "bob")
    (bobs := bobs_branch(main)).import_frame("daily", batch(7))
    take(main, "daily", 7)
    bobs.transform("clean", "from daily where id > 0")
    bobs.run("clean+")
    bobs.discard("daily")

    main.revoke("daily", "bob")
    with pytest.raises(RunFailed, match="entered at different places"):
        bobs.run("log")

    assert ids(bobs) == [7]


@pytest.mark.parametrize("own_source", [False, True])
def test_batches_stay_apart_for_a_reader_that_is_closed(project, main, own_source):
    main.import_frame("people", batch(1, 2), sensitivity="confidential")
    main.import_frame("daily", batch(1), mode="append")
    main.transform("clean", "from daily", mode="append")
    main.transform("log", "from clean join people using (id)", mode="append", feed="clean")
    project.dataflow("hr").deploy()
    (bobs := bobs_branch(main)).clone("log")
    for number in (1, 2):
        (bobs if own_source else main).import_frame("daily", batch(number))
    bobs.transform("clean", "from daily where id > 0")
    bobs.run("clean")

    main.grant("people", "bob")
    bobs.run("log")

    assert ids(bobs) == [1, 2]


def test_a_step_that_cannot_be_compared_with_its_feed_says_so(project, main):
    imported(project, main, "replace", 7)
    bobs = after_an_import(main, 7)

    with pytest.raises(Refused, match="can tell which batches it has yet to take"):
        bobs.rebuild("log")
