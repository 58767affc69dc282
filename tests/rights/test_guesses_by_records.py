"""A table's owner can read and write its record of loads. Neither confirms a guess at rows behind a granted dataset."""

import pytest

from branchflow_jupyter import connect
from branchflow_jupyter.model.load_ids import names_in

from ..state.saved.unmarked import in_an_earlier_format
from ..support import take
from .conftest import serve
from .guessing import production, said, same_for_both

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


def test_a_whole_load_is_not_sent_again_past_a_record_that_cannot_be_compared(project, bob, postgresql):
    main = production(project, "replace")
    own, _ = send(project, postgresql, "t", "none")
    postgresql("update branchflow_loads set id = 'as an earlier format wrote it'")

    assert "sent before" in said(lambda: own.run("send", force=True))
    take(main, "daily", 10)
    own.run("send")

    assert postgresql.column("t") == [0, 1]
