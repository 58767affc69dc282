"""Appends stay exactly once when a feed changes, lies in the library, or is blocked."""

import pytest

from branchflow_jupyter import Refused

from ..support import batch, ids, merge, take


@pytest.fixture
def flow(project):
    dataflow = project.create_dataflow("shop")
    dataflow.main.import_frame("daily", batch(1))
    dataflow.main.transform("clean", "from daily")
    dataflow.main.transform("log", "from clean", mode="append")
    dataflow.deploy(reference="clean")
    return dataflow


@pytest.mark.parametrize("unsafe", [False, True])
def test_a_new_feed_made_from_the_old_one_starts_with_the_next_batch(flow, unsafe):
    branch = flow.create_branch("fix")
    branch.transform("staged", "from daily", mode="append")
    branch.transform("log", "from staged", unsafe=unsafe)
    flow.main.import_frame("daily", batch(2))
    with pytest.raises(Refused, match="has yet to take"):
        merge(branch)
    flow.main.run()

    merge(branch)
    take(flow.main, "daily", 3)

    assert ids(flow.main) == [1, 2, 3]


def test_naming_a_feed_where_there_was_none_appends_nothing_again(flow):
    branch = flow.create_branch("fix")
    branch.transform("log", "from clean", feed="none")
    merge(branch)
    flow.main.import_frame("daily", batch(2))
    flow.main.run("log")

    branch.transform("log", "from clean", feed="daily")
    merge(branch)
    take(flow.main, "daily", 3)

    assert ids(flow.main) == [1, 2, 3]


def test_an_unrelated_new_feed_is_taken_however_old_its_batch(flow):
    branch = flow.create_branch("fix")
    branch.import_frame("other", batch(100))
    branch.transform("clean", "from other")
    take(flow.main, "daily", 2)

    merge(branch)

    assert ids(flow.main) == [1, 2, 100]


def test_an_edit_moves_a_step_to_another_feed_once_nothing_waits_in_the_old_one(flow):
    branch = flow.create_branch("fix")
    branch.clone("log")
    branch.import_frame("other", batch(100))
    branch.import_frame("daily", batch(2))
    with pytest.raises(Refused, match="'log' has yet to take a batch of 'daily'"):
        branch.transform("clean", "from other")

    branch.run()
    branch.transform("clean", "from other")
    branch.run()
    assert ids(branch) == [1, 2, 100]


def test_the_same_rows_from_the_library_are_no_batch_and_none_is_missed(project, flow):
    branch = flow.create_branch("fix")
    reader = project.create_dataflow("archive").main
    reader.transform("log", "from shop.clean", mode="append")
    reader.run()

    for sql in ("from daily where id > 0", "from daily where random() < 2"):
        branch.transform("clean", sql)
        merge(branch)
        flow.main.run(all=True)
        assert reader.run("log").outcomes == {"log": "current"}
    take(flow.main, "daily", 2, 3)

    reader.run()
    assert ids(reader) == [1, 2, 3]


def test_a_blocked_step_on_the_way_holds_the_batch_back(flow):
    branch = flow.create_branch("fix")
    branch.transform("clean", "from daily", unsafe=True)
    branch.clone("log")
    branch.import_frame("daily", batch(2))

    assert branch.run().outcomes == {"clean": "blocked", "log": "blocked"}
    branch.mark_safe("clean")
    branch.run()

    assert ids(branch) == [1, 2]


def test_a_bad_batch_is_rolled_back_for_good(flow):
    take(flow.main, "daily", 2, 666)

    assert "restore 'daily' too" in flow.main.restore_dataset("log", 2).info.steps[0].notes[0]
    flow.main.restore_dataset("daily", 2, overwrite=True)
    flow.main.run()
    take(flow.main, "daily", 3)

    assert ids(flow.main) == [1, 2, 3]


def test_a_batch_waits_in_the_old_feed_also_among_others_that_were_taken(project):
    shop = project.create_dataflow("shop")
    shop.main.import_frame("events", batch(1), mode="append")
    for name, feed in (("a", "events"), ("copy", "events"), ("b", "a")):
        shop.main.transform(name, f"from {feed}", mode="append")
    shop.deploy()
    branch = shop.create_branch("fix")
    branch.clone("events")
    branch.import_frame("events", batch(2))
    branch.run("a")
    branch.clone("b")

    with pytest.raises(Refused, match="'b' has yet to take a batch of 'a'"):
        branch.transform("b", "from copy")


def test_a_branch_that_deleted_the_step_in_between_misses_none_of_its_batches(flow):
    branch = flow.create_branch("fix")
    branch.delete_transformation("log")
    branch.delete_transformation("clean")
    branch.transform("copy", "from clean", mode="append")
    branch.run()

    for number in (2, 3):
        take(flow.main, "daily", number)
    branch.run()

    assert ids(branch, "copy") == [1, 2, 3]


def test_a_steps_own_batch_is_the_same_after_the_same_rows_from_another_source(project):
    main = project.create_dataflow("again").main
    for source in ("a", "b"):
        main.import_frame(source, batch(1), mode="append")
        main.transform("log", f"from {source}", mode="append", feed=source)
        main.transform("next", "from log", mode="append")
        main.run("log+")
        main.transform("log", "select 5::bigint as id", feed="none")
        main.run("log+")
        main.reset("log")

    assert ids(main, "next") == [1, 5]


def test_and_is_new_each_time_between_its_feeds_batches_also_once_a_rebuild_has_joined_them(project):
    main = project.create_dataflow("again").main
    for number in (1, 2, 3):
        main.import_frame("a", batch(number), mode="append")
        main.transform("log", "from a", mode="append", feed="a")
        main.transform("next", "from log", mode="append")
        main.run("log+")
        if number == 3:
            main.rebuild("log", "select id from log qualify row_number() over () > 0")
        main.transform("log", "select 5::bigint as id", feed="none")
        main.run("log+")

    assert ids(main, "next") == [1, 2, 3, 5, 5, 5]
