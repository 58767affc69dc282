"""A grant on a dataset confirms no guess at a batch of its source, and its holder still takes each batch once."""

import pytest

from branchflow_jupyter import RunFailed, connect
from branchflow_jupyter.model.contents import FEW_ROWS
from branchflow_jupyter.model.load_ids import names_in

from ..state.saved.unmarked import in_an_earlier_format
from ..support import batch, column, ids, merge, states, take
from .conftest import bobs_branch, serve
from .guessing import APART, MODES, production, said, same_for_both


@MODES
def test_under_the_sources_own_name(project, bob, mode):
    main = production(project, mode)

    def attempt(name, guess):
        (bobs := bobs_branch(main, name)).import_frame("daily", batch(guess))
        bobs.run("clean+")
        for each in ("daily", "clean"):
            bobs.discard(each)
        return states(bobs), said(lambda: bobs.run("log")), ids(bobs), said(lambda: bobs.rebuild("log"))

    assert APART in same_for_both(attempt)


@MODES
@pytest.mark.parametrize("earlier_format", [False, True])
@pytest.mark.parametrize("guess_first", [False, True])
def test_in_ones_own_dataflow(project, bob, mode, guess_first, earlier_format):
    with in_an_earlier_format(project, earlier_format):
        production(project, mode)

    def attempt(name, guess):
        own, told = bob.create_dataflow(name).main, []
        own.import_frame("mine", batch(guess if guess_first else 1), mode=mode)
        for feed in ("mine", "hr.clean") if guess_first else ("hr.clean", "mine"):
            own.transform("log", f"select 0 as id from {feed}", mode="append")
            told += states(own), said(lambda: own.run("log"))
        return told, said(lambda: own.import_frame("mine", batch(guess))), states(own), ids(own)

    assert APART in same_for_both(attempt)


def test_through_a_dataset_of_ones_own_that_changes_its_input(project, bob):
    production(project, "replace")

    def attempt(name, guess):
        relay = bob.create_dataflow(name)
        relay.main.import_frame("mine", batch(guess))
        relay.main.transform("out", "select 0::bigint as id from mine")
        relay.deploy(reference_all=True)
        own = bob.create_dataflow(f"{name}_reader").main
        own.transform("log", f"from {name}.out", mode="append")
        own.run()
        (change := relay.create_branch("change")).transform("out", "from hr.clean")
        change.submit("Another input", approver="bob").approve()
        return states(own), said(own.run), ids(own)

    assert APART in same_for_both(attempt)


def test_by_the_batches_that_follow(project, bob):
    """A step's own batch is named after its last one."""
    production(project)

    def attempt(name, guess):
        own = bob.create_dataflow(name).main
        own.import_frame("mine", batch(guess), mode="append")
        own.import_frame("one", batch(1))
        for step, feed in (("a", "hr.clean"), ("b", "mine")):
            own.transform(step, f"from {feed}", mode="append")
            own.run(step)
            own.transform(step, "from one", feed="none")
            own.run(step)
            own.rebuild(step, f"from {step} where id = 1")
            own.run(step)
        own.transform("log", "from b", mode="append")
        own.run("log")
        own.transform("log", "from a")
        return said(lambda: own.run("log")), ids(own)

    same_for_both(attempt)


def test_by_how_a_step_groups_batches_for_a_reader_elsewhere(project, bob):
    production(project)

    def attempt(name, guess):
        flow = bob.create_dataflow(name)
        flow.main.import_frame("mine", batch(1), mode="append")
        flow.main.transform("goes", "select count(*) as id from mine", mode="append")
        flow.deploy(reference_all=True)
        anns = project.create_dataflow(f"{name}_reader").main
        anns.transform("log", "from hr.daily", mode="append")
        anns.run()
        anns.transform("log", f"from {name}.goes")
        anns.run()
        for number in (guess, 2):
            flow.main.import_frame("mine", batch(number))
        flow.main.run()
        return ids(flow.main, "goes")

    same_for_both(attempt)


@pytest.mark.parametrize("earlier_format", [False, True])
def test_by_what_a_database_records_of_its_loads(project, bob, postgresql, earlier_format):
    with in_an_earlier_format(project, earlier_format):
        production(project)
    own = bob.create_dataflow("mine").main
    own.add_connection("db", postgresql.url())

    def send(feed, table):
        own.transform("send", f"from {feed}", to_connection="db", table=table, mode="append")
        return said(lambda: own.run("send", force=True))

    def attempt(name, guess):
        own.import_frame(name, batch(guess), mode="append")
        send(name, name)
        return send("hr.clean", name), len(postgresql.column(name))

    assert APART in same_for_both(attempt)
    assert send("hr.clean", "t") != send("hr.clean", "t")
    assert postgresql.column("t") == [0]
    names = [name for load in postgresql.column("branchflow_loads") for name in names_in(load)]
    assert len(names) == len(set(names)) == 5


def test_by_a_table_that_the_owners_writer_fills(project, bob, postgresql):
    main = production(project)
    (anns := project.dataflow("hr").create_branch("anns")).transform(
        "send", "from clean", to_connection="db", table="t", mode="append"
    )
    main.add_connection("db", postgresql.url())
    merge(anns)
    main.run("send")

    def attempt(name, guess):
        (bobs := bobs_branch(main, name)).add_connection("db", postgresql.url())
        bobs.import_frame("daily", batch(guess))
        bobs.mark_safe("send")
        bobs.run("clean")
        return said(lambda: bobs.run("send"))

    assert APART in same_for_both(attempt)
    assert [len(names_in(load)) for load in postgresql.column("branchflow_loads")] == [1]


@MODES
def test_a_lookup_of_ones_own_does_not_stop_a_change_of_feed(project, bob, mode):
    main = production(project)
    main.grant("log", "bob")
    own = bob.create_dataflow("mine").main
    own.import_frame("names", batch(7), mode=mode)
    for feed in ("hr.clean", "hr.log"):
        own.transform("log", f"from {feed} where exists (from names)", mode="append", feed=feed)
        own.run()

    take(main, "daily", 10)
    own.run()

    assert ids(own) == [0, 1]


def test_a_writer_goes_on_from_what_it_sent_before_there_was_a_team(project, home, postgresql):
    with in_an_earlier_format(project):
        main = production(project)
    own = project.as_user("bob").create_dataflow("mine").main
    own.add_connection("db", postgresql.url())
    own.transform("send", "from hr.clean", to_connection="db", table="t", mode="append")
    take(main, "daily", 10)
    own.run("send")

    serve(project, home)
    main.grant("clean", "bob")
    take(main, "daily", 20)
    project.as_user("bob").dataflow("mine").main.run("send")

    assert postgresql.column("t") == [0, 1, 2]


def test_at_a_batch_that_a_step_gave_birth_to_in_an_earlier_format(project, bob):
    with in_an_earlier_format(project):
        main = project.create_dataflow("hr").main
        main.import_frame("daily", batch(7), sensitivity="confidential")
        main.transform("copies", "from daily", mode="append", feed="none")
        main.transform("clean", "select id // 10 as id from copies", mode="append")
        project.dataflow("hr").deploy(reference_all=True)
    main.grant("clean", "bob")

    def attempt(name, guess):
        own = bob.create_dataflow(name).main
        own.transform("mine", f"select {guess}::bigint as id", mode="append")
        own.transform("log", "select 0::bigint as id from mine", mode="append")
        own.run()
        own.transform("log", "from hr.clean")
        return said(lambda: own.run("log")), ids(own)

    assert APART in same_for_both(attempt)


def test_at_one_whose_source_is_gone(project, bob):
    with in_an_earlier_format(project):
        main = production(project)
    anns = project.dataflow("hr").create_branch("anns")
    for name in ("clean", "size"):
        anns.transform(name, "select 0::bigint as id where false", feed="none" if name == "clean" else None)
    anns.delete_dataset("daily")
    merge(anns)
    main.delete_dataset("daily")

    def attempt(name, guess):
        own = bob.create_dataflow(name).main
        own.import_frame("mine", batch(guess), mode="append")
        for feed in ("mine", "hr.clean"):
            own.transform("log", f"select 0::bigint as id from {feed}", mode="append")
            told = said(own.run)
        return told, ids(own)

    assert APART in same_for_both(attempt)


def test_by_a_lookup_that_has_a_batch_of_an_earlier_format(project, bob):
    with in_an_earlier_format(project):
        main = production(project)

    def attempt(name, guess):
        own = bob.create_dataflow(name).main
        own.import_frame("mine", batch(guess), mode="append", sensitivity="confidential")
        own.transform("log", "from hr.clean where exists (from mine)", mode="append", feed="hr.clean")
        own.run()
        take(main, "daily", 10)
        return own.run("log").info.status, ids(own)

    assert "[0, 1]" in same_for_both(attempt)


def test_by_ones_own_source_that_the_granted_dataset_looks_up(project, bob):
    main = production(project, "replace")
    (flow := bob.create_dataflow("ref")).main.import_frame("mine", batch(1))
    flow.deploy(reference_all=True)
    (anns := project.dataflow("hr").create_branch("anns")).transform("log", "from clean", feed="daily")
    anns.transform("clean", "select 0::bigint as id from daily, ref.mine")
    merge(anns)
    main.grant("clean", "bob")

    def attempt(name, guess):
        flow.main.import_frame("mine", batch(guess))
        own = bob.create_dataflow(name).main
        own.transform("log", "from ref.mine", mode="append")
        own.run()
        own.transform("log", "from hr.clean", feed="hr.daily")
        return said(own.run)

    assert APART in same_for_both(attempt)


def test_a_writer_does_not_send_again_when_the_owner_changes_the_source(project, bob, postgresql):
    main = production(project)
    own = bob.create_dataflow("mine").main
    own.add_connection("db", postgresql.url())
    own.transform("send", "from hr.clean", to_connection="db", table="t", mode="append")
    own.run("send")
    anns = project.dataflow("hr").create_branch("anns")
    for number in (7, 10):
        anns.import_frame("nightly", batch(number), sensitivity="confidential", mode="append")
    anns.transform("clean", "select id // 10 as id from nightly")
    anns.rebuild("clean")
    merge(anns)
    main.grant("clean", "bob")

    own.run("send")

    assert postgresql.column("t") == [0, 1]


def test_a_writer_does_not_send_again_when_the_right_narrows_or_widens(project, bob, postgresql):
    main = production(project)
    own = bob.create_dataflow("mine").main
    own.add_connection("db", postgresql.url())
    own.transform("send", "from hr.clean", to_connection="db", table="t", mode="append")

    for change, number in ((main.grant, 10), (main.revoke, 20), (main.grant, 30)):
        change("daily", "bob")
        take(main, "daily", number)
        own.run("send")

    assert postgresql.column("t") == [0, 1, 2, 3]


@MODES
@pytest.mark.parametrize("earlier_format", [False, True])
def test_the_holders_steps_take_each_batch_once_when_the_owner_changes_the_source(
    project, bob, mode, earlier_format
):
    with in_an_earlier_format(project, earlier_format):
        main = production(project, mode)
        own = bob.create_dataflow("mine").main
        own.import_frame("mine", batch(5), mode="append")
        own.transform(
            "log", "select clean.id from hr.clean, hr.teams, hr.size", mode="append", feed="hr.clean"
        )
        own.transform("next", "from log", mode="append")
        own.transform("beside", "from mine where exists (from hr.clean)", mode="append", feed="mine")
        own.run()
    take(main, "daily", 10)
    take(own, "mine", 6)
    own.run()

    anns = project.dataflow("hr").create_branch("anns")
    anns.import_frame("nightly", batch(10), sensitivity="confidential", mode=mode)
    anns.transform("clean", "select id // 10 as id from nightly")
    merge(anns)
    main.grant("clean", "bob")
    own.run()
    take(main, "nightly", 20)
    own.run()

    assert (ids(own), ids(own, "next"), column(own, "beside", "id")) == ([0, 1, 2], [0, 1, 2], [5, 6])


@MODES
def test_a_refused_step_goes_on_after_a_reset(project, bob, mode):
    (bobs := bobs_branch(production(project, mode))).clone("log")
    bobs.import_frame("daily", batch(30))
    with pytest.raises(RunFailed, match=APART):
        bobs.run("clean+")

    bobs.reset("log")
    bobs.run("clean+")

    assert ids(bobs) == [3]


def test_a_holders_step_goes_to_no_feed_and_back_and_its_reader_has_each_batch_once(project, bob):
    main, own = production(project), bob.create_dataflow("mine").main
    own.transform("step", "from hr.clean", mode="append")
    own.transform("log", "from step", mode="append")
    own.run()
    own.transform("step", "select 5::bigint as id", feed="none")
    own.run("step+")
    assert ids(own) == [0, 5]

    for change in (main.grant, main.revoke):
        change("daily", "bob")
        own.restore_dataset("step", 1)
        own.run("step+")
    own.transform("step", "from hr.clean", feed="hr.clean")
    take(main, "daily", 10)
    own.run()
    own.rebuild("log")
    own.run()

    assert (ids(own, "step"), ids(own)) == ([0, 1, 5], [0, 1, 5])


def test_a_writer_that_comes_from_another_project(project, bob, postgresql, tmp_path):
    production(project)
    laptop, own = (
        connect(tmp_path / "laptop", "bob").create_dataflow("mine").main,
        bob.create_dataflow("mine").main,
    )
    for main, numbers in ((laptop, [7]), (own, [7, 8])):
        main.add_connection("db", postgresql.url())
        for number in numbers:
            main.import_frame("mine", batch(number), mode="append")
        main.transform("send", "from mine", to_connection="db", table="t", mode="append")
        main.run("send")

    own.transform("send", "from hr.clean")

    assert APART in said(lambda: own.run("send"))
    assert postgresql.column("t") == [7, 8]


def sends_both(own, postgresql, table, *feeds):
    for feed in feeds:
        own.transform("send", f"from {feed}", to_connection="db", table=table, mode="append")
        told = said(lambda: own.run("send"))
    return told, len(postgresql.column(table))


def with_a_guess(bob, postgresql, name, guess):
    own = bob.create_dataflow(name).main
    own.add_connection("db", postgresql.url())
    own.import_frame("mine", batch(guess), mode="append")
    return own


def goes_on_by_itself(own, feed, query):
    """Leaves `step` with the rows of `query`, in a batch that came after those of `feed`."""
    own.transform("step", f"select -1::bigint as id from {feed}", mode="append", feed=feed)
    own.run("step")
    own.transform("step", query, feed="none")
    own.run("step")
    own.rebuild("step", "from step where id >= 0")


def test_by_the_batch_that_follows_in_the_granted_dataset(project, bob, postgresql):
    main = production(project)
    (anns := project.dataflow("hr").create_branch("anns")).transform("clean", "from teams", feed="none")
    merge(anns)
    main.run("clean")

    def attempt(name, guess):
        goes_on_by_itself(own := with_a_guess(bob, postgresql, name, guess), "mine", "from hr.teams")
        return sends_both(own, postgresql, name, "step", "hr.clean")

    same_for_both(attempt)


def test_by_the_batch_that_a_step_finds_again_when_it_starts_over(project, bob, postgresql):
    production(project)

    def attempt(name, guess):
        own, told = with_a_guess(bob, postgresql, name, guess), []
        for feed in ("mine", "hr.clean"):
            goes_on_by_itself(own, feed, f"select range as id from range({FEW_ROWS + 1})")
            told += sends_both(own, postgresql, name, "step")
            own.reset("step")
        return told

    same_for_both(attempt)
