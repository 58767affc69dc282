"""A grant on a dataset confirms no guess at a batch of its source, and its holder still takes each batch once."""

import pytest

from branchflow_jupyter import BranchflowError, RunFailed
from branchflow_jupyter.model import births

from ..databases.conftest import postgresql, postgresql_port  # noqa: F401
from ..support import batch, column, ids, merge, notes, states, take
from .conftest import bobs_branch

MODES = pytest.mark.parametrize("mode", ["replace", "append"])
APART = "entered at different places"
GUESSES = (("hitting", 7), ("missing", 8))


def production(project, mode="append"):
    """daily → clean → log, where Bob is granted `clean`, which does not tell what `daily` has."""
    main = project.create_dataflow("hr").main
    main.import_frame("daily", batch(7), sensitivity="confidential", mode=mode)
    main.import_frame("teams", batch(1))
    main.transform("clean", "select id // 10 as id from daily", mode=mode)
    main.transform("log", "from clean", mode="append")
    project.dataflow("hr").deploy(reference_all=True)
    main.grant("clean", "bob")
    return main


@pytest.fixture
def bob(project, service):
    return project.as_user("bob")


def said(action):
    try:
        run = action()
    except BranchflowError as error:
        return str(error)
    return run.outcomes, notes(run)


def same_for_both(attempt):
    right, wrong = (str(attempt(name, guess)).replace(name, "") for name, guess in GUESSES)
    assert right == wrong
    return right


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
def test_in_ones_own_dataflow(project, bob, mode, guess_first, earlier_format, monkeypatch):
    with monkeypatch.context() as patch:
        if earlier_format:
            patch.setattr(births, "marked", lambda batch, *_: batch)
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


def test_by_what_a_database_records_of_its_loads(project, bob, postgresql):  # noqa: F811
    production(project)
    own = bob.create_dataflow("mine").main
    own.add_connection("db", postgresql.url())
    own.import_frame("mine", batch(7), mode="append")

    for feed in ("mine", "hr.clean", "mine", "hr.clean"):
        own.transform("send", f"from {feed}", to_connection="db", table="t", mode="append")
        own.run("send", force=True)

    assert postgresql.column("t") == [0, 7]


def test_a_writer_does_not_send_again_when_the_right_narrows_or_widens(project, bob, postgresql):  # noqa: F811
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
    project, bob, mode, earlier_format, monkeypatch
):
    with monkeypatch.context() as patch:
        if earlier_format:
            patch.setattr(births, "marked", lambda batch, *_: batch)
        main = production(project, mode)
        own = bob.create_dataflow("mine").main
        own.import_frame("mine", batch(5), mode="append")
        own.transform("log", "select clean.id from hr.clean, hr.teams", mode="append", feed="hr.clean")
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
