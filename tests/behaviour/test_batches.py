"""A batch is the same batch wherever it goes, so it lands in each append dataset exactly once."""

import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed

from ..support import batch, column, ids, merge, notes, python, read, states, take


@pytest.fixture
def main(project):
    return project.create_dataflow("shop").main


@pytest.fixture
def flow(project, main):
    return project.dataflow("shop")


def chain(main, mode):
    """s → a → b, with the batch 1."""
    main.import_frame("s", batch(1), mode=mode)
    main.transform("a", "from s", mode="append")
    main.transform("b", "from a", mode="append")
    main.run()


@pytest.fixture(params=["replace", "append"])
def mode(request):
    return request.param


def test_running_a_notebook_again_appends_nothing(main, mode):
    chain(main, mode)
    take(main, "s", 2)

    for number in (1, 2, 1):
        assert "imported before" in notes(main.import_frame("s", batch(number)))
        main.run()
    assert ids(main, "a") == ids(main, "b") == [1, 2]

    for _ in range(2):
        assert "imported before" not in notes(main.import_frame("s", batch(1), again=True))
        main.run()
    assert ids(main, "b") == [1, 1, 1, 2]


def test_a_first_import_with_again_is_known_later(main, mode):
    chain(main, mode)
    main.import_frame("s", batch(2), again=True)
    take(main, "s", 3, 2)
    assert ids(main, "b") == [1, 2, 3]


def test_batches_that_differ_only_in_nanoseconds_both_land(main, mode):
    def at(nanoseconds):
        return pa.table({"at": pa.array([1_700_000_000_000_000_000 + nanoseconds], pa.timestamp("ns"))})

    main.import_frame("s", at(100), mode=mode)
    main.transform("log", "from s", mode="append")
    for nanoseconds in (900, 100):
        main.run()
        main.import_frame("s", at(nanoseconds))
    main.run()

    assert [each.microsecond for each in column(main, "log", "at")] == [0, 0]


@pytest.mark.parametrize("language", ["sql", "python"])
def test_an_extractor_that_gains_or_loses_a_column_has_no_new_batch(flow, main, language):
    def extract(branch, numbers, **more):
        columns = {"id": numbers} | {name: [value] * len(numbers) for name, value in more.items()}
        if language == "python":
            return python(branch, "s", f"return pa.table({columns})", overwrite=True)
        listed = ", ".join(f"unnest({values})::bigint as {name}" for name, values in columns.items())
        return branch.transform("s", f"select {listed}", overwrite=True)

    extract(main, [1, 2])
    main.transform("log", "select id from s", mode="append")
    flow.deploy()
    branch = flow.create_branch("fix")
    for numbers, more, expected in (
        ([1, 2], {"n": 7}, [1, 2]),
        ([2, 1], {"m": 7}, [1, 2]),
        ([1, 2], {"m": 8}, [1, 1, 2, 2]),
        ([3], {}, [1, 1, 2, 2, 3]),
    ):
        extract(branch, numbers, **more)
        merge(branch)
        main.run(all=True)
        assert ids(main) == expected


def test_an_extractor_that_is_reset_gives_the_same_batch_again(main, mode):
    main.transform("s", "select 1::bigint as id", mode=mode)
    main.transform("log", "from s", mode="append")
    main.run()
    main.reset("s")
    main.run()
    assert ids(main, "s") == ids(main) == [1]


@pytest.mark.parametrize("rows", [3, 1500])
def test_and_so_does_one_that_then_gives_its_rows_in_another_order(main, rows):
    main.set_variable("sign", 1)
    main.transform("s", f"select range as id from range({rows}) order by id * $sign", mode="append")
    main.transform("log", "from s", mode="append")
    main.run()
    main.reset("s")
    main.set_variable("sign", -1)
    main.run()
    assert main.read("s").shape[0] == main.read("log").shape[0] == rows


def test_an_append_extractor_that_comes_back_by_a_revert_appends_only_when_named(flow, main):
    main.transform("s", "select 7::bigint as id", mode="append")
    main.transform("log", "from s", mode="append")
    flow.deploy()
    branch = flow.create_branch("by-file")
    for name in ("log", "s"):
        branch.delete_transformation(name)
    branch.import_frame("s", batch(8), mode="append")
    branch.transform("log", "from s", mode="append")

    back = merge(branch).revert().approve()
    main.run()

    assert (ids(main, "s"), ids(main), set(states(main).values())) == ([7, 8], [7, 8], {"up to date"})
    assert "this is no first run" in notes(back.run)
    main.run("s+")
    assert ids(main) == [7, 7, 8]


def test_an_extractors_earlier_rows_are_a_new_batch_when_they_return(main):
    main.transform("s", "select $n::bigint as id")
    main.transform("log", "from s", mode="append")
    for number in (1, 2, 1):
        main.set_variable("n", number)
        main.run()
    assert ids(main) == [1, 1, 2]


@pytest.mark.parametrize("deployed", [False, True])
def test_a_step_on_the_way_can_be_replaced_by_a_copy(flow, main, mode, deployed):
    chain(main, mode)
    take(main, "s", 2)
    branch = main
    if deployed:
        flow.deploy()
        branch = flow.create_branch("fix")
    branch.transform("copy", "from s", mode="append")
    branch.transform("b", "from copy")
    branch.delete_transformation("a")
    if deployed:
        merge(branch)

    take(main, "s", 3)
    assert ids(main, "b") == [1, 2, 3]


@pytest.mark.parametrize("undo", ["restore", "reset"])
def test_a_step_that_takes_its_batches_again_repeats_none_downstream(flow, main, undo):
    chain(main, "append")
    take(main, "s", 2, 3)
    main.import_frame("s", batch(4))
    if undo == "restore":
        flow.deploy()
        main.import_frame("s", batch(5))
        main.restore_dataset("a", 1)
    else:
        main.import_frame("s", batch(5))
        main.reset("a")

    main.run()
    assert ids(main, "a") == ids(main, "b") == [1, 2, 3, 4, 5]


def test_batches_are_taken_apart_for_a_reader_in_another_dataflow_too(project, flow, main):
    chain(main, "append")
    take(main, "s", 2)
    flow.deploy(reference="b")
    archive = project.create_dataflow("archive").main
    archive.transform("log", "from shop.b", mode="append")
    archive.run()
    main.restore_dataset("a", 1)
    main.restore_dataset("b", 1)

    take(main, "s", 3)
    archive.run()
    assert ids(archive) == [1, 2, 3]


def test_part_of_what_was_taken_in_one_go_is_refused_until_it_is_taken_apart(main):
    chain(main, "append")
    take(main, "s", 2, 3)
    main.reset("a")
    main.run()
    main.restore_dataset("b", 2)

    with pytest.raises(RunFailed, match="'a' took several batches in one go, and 'b' has only some"):
        main.run()
    assert (ids(main, "b"), states(main)["b"]) == ([1, 2], "stale")

    main.reset("a")
    main.run()
    assert ids(main, "b") == [1, 2, 3]


def test_a_batch_that_is_restored_away_and_back_is_taken(flow, main, mode):
    chain(main, mode)
    flow.deploy()
    main.import_frame("s", batch(2))
    main.restore_dataset("s", 1, overwrite=True)
    take(main, "s", 3)
    assert ids(main, "b") == [1, 3]

    main.restore_dataset("s", 2)
    main.run()
    assert ids(main, "b") == [1, 2, 3]


def test_a_clone_takes_the_branchs_batch_though_productions_is_newer(flow, main, mode):
    chain(main, mode)
    flow.deploy()
    branch = flow.create_branch("fix")
    branch.import_frame("s", batch(99))
    take(main, "s", 2)

    branch.clone("a")
    branch.run("a")
    assert (ids(branch, "a"), ids(main, "a")) == ([1, 2, 99], [1, 2])


def test_a_batch_that_gave_no_rows_is_still_taken_only_once(main):
    main.import_frame("s", batch(1), mode="append")
    main.transform("a", "from s where id > 1", mode="append")
    main.transform("b", "select count(*) as id from a", mode="append")
    main.run()
    main.transform("a", "from s")
    take(main, "s", 2)
    assert (ids(main, "a"), ids(main, "b")) == ([2], [1])


@pytest.mark.parametrize("renamed", ["log", "clean"])
def test_a_reader_of_a_renamed_column_fails_as_in_replace_mode(flow, main, renamed):
    main.import_frame("s", batch(1))
    main.transform("clean", "select id as amount from s")
    main.transform("log", "from clean", mode="append")
    main.transform("total", "select sum(amount) as amount from log")
    flow.deploy()
    branch = flow.create_branch("fix")
    branch.transform(
        renamed, "select amount as net from clean" if renamed == "log" else "select id as net from s"
    )

    with pytest.raises(RunFailed, match=r"(?s)'total' failed.*amount"):
        merge(branch)

    branch.transform("total", "select sum(net) as amount from log")
    merge(branch)
    take(main, "s", 2)
    assert read(main, "log").to_pylist() == [{"amount": 1, "net": None}, {"amount": None, "net": 2}]
    assert [each.retired for each in main.dataset("log").columns] == [True, False]


def test_a_column_that_only_one_batch_lacks_is_not_retired(main):
    main.import_frame("s", pa.table({"kind": ["a", "b"]}), mode="append")
    main.transform("log", "pivot s on kind using count(*)", mode="append")
    main.transform("total", "select sum(a) as a, sum(b) as b from log")
    main.run()
    main.import_frame("s", pa.table({"kind": ["a"]}))
    main.run()
    assert read(main, "total").to_pylist() == [{"a": 2, "b": 1}]


def test_a_step_that_would_append_history_again_is_refused_when_saved(main):
    main.import_frame("s", batch(1), mode="append")
    main.import_frame("other", batch(1), mode="append")
    main.transform("whole", "from s")
    for sql, message in (
        ("from s union all from whole", "also reads all of its feed 's' through 'whole'"),
        ("from s union all from other", "passes on the rows of 'other'"),
    ):
        with pytest.raises(Refused, match=message):
            main.transform("log", sql, mode="append", feed="s")

    main.transform(
        "log", "select id from s semi join other using (id) join whole using (id)", mode="append", feed="s"
    )
    main.run()
    take(main, "other", 2)
    take(main, "s", 2)
    assert ids(main) == [1, 2]


def test_an_extractor_can_be_replaced_by_a_copy_and_can_give_nothing_for_once(main):
    sql = "select id from range($n, $n + 1) t(id) where id > 0"
    main.transform("s", sql)
    main.transform("log", "from s", mode="append")
    for number in (1, 2, 0, 2):
        main.set_variable("n", number)
        main.run()
    main.transform("copy", sql)
    main.transform("log", "from copy")
    main.run()
    assert ids(main) == [1, 2]


def test_the_same_rows_from_another_source_are_said_to_be_the_same_batch(main):
    main.import_frame("east", batch(1))
    main.import_frame("west", batch(2))
    main.transform("log", "from east", mode="append")
    main.run()
    main.transform("log", "from west")
    main.run()
    assert "imported before" in notes(main.import_frame("west", batch(1)))
    main.run()
    assert ids(main) == [1, 2]


@pytest.mark.parametrize("after", ["reset", "branching"])
def test_an_extractor_with_no_rows_of_its_own_still_knows_its_last_ones(flow, main, after):
    for number in (1, 2):
        main.transform("s", f"select {number}::bigint as id")
        main.transform("log", "from s", mode="append")
        main.run()
    if after == "reset":
        (branch := main).reset("s")
    else:
        flow.deploy()
        (branch := flow.create_branch("fix")).clone("log")

    branch.transform("s", "select 2::bigint as id, 'new' as note")
    branch.run()
    assert ids(branch) == [1, 2]
