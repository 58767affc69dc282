"""A replace dataset's batch is kept until every append step that it feeds has taken it."""

import re
from datetime import timedelta

import pyarrow as pa
import pytest

from branchflow_jupyter import NotFound, Refused, RunFailed
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..support import as_user, batch, ids, merge, notes, python, read, states, take


@pytest.fixture
def flow(project):
    """s (replace) → clean → log (append), as a draft that has taken the batch 1."""
    dataflow = project.create_dataflow("shop")
    dataflow.main.import_frame("s", batch(1))
    dataflow.main.transform("clean", "from s")
    dataflow.main.transform("log", "from clean", mode="append")
    dataflow.main.run()
    return dataflow


@pytest.fixture
def main(flow):
    flow.deploy(reference_all=True)
    return flow.main


def reader(project, name, sql, **options):
    dataflow = project.create_dataflow(name)
    dataflow.main.transform("log", sql, mode="append", **options)
    dataflow.deploy()
    return dataflow.main


def bring(branch, *numbers, **options):
    return [branch.import_frame("s", batch(number), **options) for number in numbers][-1]


@pytest.mark.parametrize("where", ["draft", "production", "branch"])
def test_several_imports_before_a_run_all_land_in_order(flow, where, home):
    branch = flow.main
    if where != "draft":
        flow.deploy()
    if where == "branch":
        branch = flow.create_branch("fix")
        branch.clone("log")

    assert "Kept 2 earlier batches that 'log' will take first" in notes(bring(branch, 4, 3, 2))
    clean(Project(home), "ann", retention=timedelta(0))
    run = branch.run()

    assert read(branch, "log")["id"].to_pylist() == [1, 4, 3, 2]
    assert (ids(branch, "clean"), run.info.steps[-1].rows) == ([2], 3)
    assert (set(states(branch).values()), branch.run().outcomes) == ({"up to date"}, {})


def test_a_step_that_has_never_run_gets_the_imports_since_it_was_saved(flow):
    main = flow.main
    bring(main, 2)
    main.transform("late", "from s", mode="append")
    bring(main, 3)
    main.run()
    assert (ids(main, "late"), ids(main)) == ([2, 3], [1, 2, 3])


def test_a_kept_batch_waits_though_the_source_is_back_at_one_that_was_taken(main):
    bring(main, 2, 1)
    assert states(main)["log"] == "stale"
    assert main.run("log").outcomes["log"] == "computed"
    assert (ids(main), ids(main, "clean"), set(states(main).values())) == ([1, 2], [1], {"up to date"})


def test_an_impure_step_on_the_way_sees_the_batches_in_order(flow):
    main = flow.main
    body = "ctx.state['seen'] = ctx.state.get('seen', 0) + 1\nreturn s.assign(turn=ctx.state['seen'])"
    python(main, "clean", body, "s, ctx")
    bring(main, 2, 3)
    main.run("clean")
    assert read(main, "log").to_pylist()[1:] == [{"id": 2, "turn": 1}, {"id": 3, "turn": 2}]


def test_a_bad_batch_stops_the_run_until_it_is_dropped(flow):
    flow.main.check("small", "from clean where id > 100", on="clean")
    flow.deploy()
    main = flow.main
    bring(main, 666, 2)

    with pytest.raises(RunFailed, match="earlier batch of 's'"):
        main.run()
    assert ids(main) == [1]

    assert "Dropped 1 earlier batch" in notes(bring(main, 2, overwrite=True))
    main.run()
    assert ids(main) == [1, 2]


def test_a_failure_keeps_the_batches_that_it_did_not_reach(flow):
    main = flow.main
    main.transform("log", "select if(id = 3, error('no'), id) as id from clean")
    bring(main, 2, 3, 4)
    with pytest.raises(RunFailed):
        main.run()
    assert ids(main) == [1, 2]

    main.transform("log", "from clean")
    main.run()
    assert ids(main) == [1, 2, 3, 4]


def test_production_restores_over_an_untaken_batch_only_when_told_to(main):
    bring(main, 2, 3, 4)
    with pytest.raises(Refused, match="'log' has yet to take"):
        main.restore_dataset("s", 3)

    assert "drops what 'log' had yet to take" in notes(main.restore_dataset("s", 3, overwrite=True))
    main.run()
    assert ids(main) == [1, 2, 3]


def test_an_extractor_does_not_write_over_a_batch_that_its_step_has_given_back(flow):
    main = flow.main
    main.transform("fetched", "select $n::bigint as id")
    main.transform("all_fetched", "from fetched", mode="append")
    for number in (1, 2):
        main.set_variable("n", number)
        main.run()
    main.restore_dataset("all_fetched", 1)
    main.set_variable("n", 3)
    main.run()
    assert read(main, "all_fetched")["id"].to_pylist() == [1, 2, 3]


def test_a_branchs_copy_misses_none_of_productions_batches(flow, main):
    branch, idle = flow.create_branch("fix"), flow.create_branch("idle")
    branch.clone("log")
    take(main, "s", 2, 3)
    for each in (branch, idle):
        each.transform("log", "from clean where id > 0")
        each.run()
    assert (ids(branch), ids(idle)) == ([1, 2, 3], [3])


def test_a_deleted_column_does_not_come_back_through_a_kept_batch(flow):
    main = flow.main
    main.import_frame("s", pa.table({"id": [2], "pin": ["private"]}))
    bring(main, 3)
    main.drop_column("s", "pin")
    main.run()
    assert read(main, "log").to_pydict() == {"id": [1, 2, 3]}


@pytest.mark.parametrize("feed", ["s", "clean", "log"])
@pytest.mark.parametrize("runs", [True, False])
def test_a_reader_of_the_library_misses_nothing_however_late_anyone_runs(project, main, feed, runs):
    archive = reader(project, "archive", f"from shop.{feed}")
    take(main, "s", 2, 3) if runs else bring(main, 2, 3)
    main.run()
    archive.run()
    assert read(archive, "log")["id"].to_pylist() == [1, 2, 3]
    assert set(states(main).values()) == set(states(archive).values()) == {"up to date"}


def test_a_batch_passes_through_a_third_dataflow(project, main):
    middle = project.create_dataflow("middle")
    middle.main.transform("doubled", "select id * 2 as id from shop.clean")
    middle.deploy(reference_all=True)
    archive = reader(project, "archive", "from middle.doubled")

    bring(main, 2, 3)
    for each in (archive, middle.main, main, archive, middle.main, archive):
        each.run()
    assert read(archive, "log")["id"].to_pylist() == [2, 4, 6]


def test_two_library_datasets_of_one_origin_are_read_at_the_same_batch(project, flow, main):
    archive = reader(project, "archive", "select id from shop.s join shop.clean using (id)", feed="shop.s")
    bring(main, 2)
    with pytest.raises(RunFailed, match=r"different batches of 'shop\.s'"):
        archive.run()

    bring(main, 3)
    main.run()
    archive.run()
    assert ids(archive) == [1, 2, 3]


def test_a_library_dataset_that_gains_a_column_or_another_source_is_no_new_batch(project, flow, main):
    archive, branch = reader(project, "archive", "from shop.clean"), flow.create_branch("fix")
    branch.transform("log", "from clean", feed="s")
    branch.import_frame("names", pa.table({"name": ["x"]}))
    for sql in ("select id, 'new' as note from s", "from s, names"):
        branch.transform("clean", sql)
        merge(branch)
        archive.run()
    main.import_frame("names", pa.table({"name": ["y"]}))
    main.run()
    archive.run()
    assert ids(archive) == [1]

    take(main, "s", 2, 3)
    archive.run()
    assert ids(archive) == [1, 2, 3]

    presuming = reader(project, "presuming", "from shop.clean")
    late = reader(project, "late", "from shop.clean", feed="shop.names")
    main.import_frame("names", pa.table({"name": ["z"]}))
    main.run()
    late.run()
    assert read(late, "log")["name"].to_pylist() == ["y", "z"]

    # Without `--feed` it goes by where the query starts, and refuses once that choice would leave rows out.
    with pytest.raises(RunFailed, match=r"made from 'shop\.names', 'shop\.s', so it must say"):
        presuming.run()
    take(main, "s", 4, 5)
    presuming.run()
    assert ids(presuming) == [3, 4, 5]

    branch.delete_transformation("log")
    branch.transform("clean", "select id from s union all select 0 from names")
    merge(branch)
    with pytest.raises(Refused, match="so it must say whose"):
        reader(project, "stacked", "from shop.clean")


def test_a_library_dataset_made_from_all_of_an_append_dataset_feeds_nothing(project, flow, main):
    archive, branch = reader(project, "archive", "from shop.clean"), flow.create_branch("fix")
    branch.transform("log", "from s")
    branch.transform("clean", "from log")
    merge(branch)
    take(main, "s", 2)

    with pytest.raises(RunFailed, match=r"all the batches of 'shop\.log'"):
        archive.run()
    with pytest.raises(Refused, match="would append old rows again"):
        reader(project, "late", "from shop.clean")
    assert ids(archive) == [1]


def test_each_kept_batch_finds_its_lookups_and_checks_as_a_run_would_have_left_them(flow):
    main = flow.main
    main.transform("seen", "from s", mode="append")
    main.transform("known", "select distinct id from seen")
    main.transform("joined", "from s semi join known using (id)", mode="append", feed="s")
    main.transform("rest", "from s where id < 0")
    main.check("all_there", "from s anti join (from clean union all from rest) using (id)", on="clean")
    bring(main, 2, -3)
    flow.deploy()
    bring(main, 4, -5, 6)
    main.run()
    assert ids(main, "joined") == ids(main) == [-5, -3, 1, 2, 4, 6]


def test_an_approval_takes_a_kept_batch_with_the_new_code_of_its_lookups(flow):
    main = flow.main
    main.transform("rate", "select 10 as rate from log limit 1")
    main.transform("priced", "select id * rate as id from s, rate", mode="append", feed="s")
    flow.deploy()
    branch = flow.create_branch("fix")
    branch.transform("rate", "select 100 as rate from log limit 1")
    bring(main, 2, 3)
    merge(branch)
    assert ids(main, "priced") == [10, 200, 300]


def test_a_reader_drops_the_one_kept_batch_that_it_fails_on(project, main):
    archive = reader(project, "archive", "select if(id = 666, error('bad'), id) as id from shop.clean")
    take(main, "s", 2, 666, 3, 4)
    with pytest.raises(RunFailed, match=r"drop-batch shop\.clean \d+") as failure:
        archive.run()
    number = int(re.findall(r"\d+", failure.value.hint)[-1])

    with pytest.raises(Refused, match="Only ann"):
        as_user(archive, "bob").drop_batch("shop.clean", number)
    assert archive.drop_batch("shop.clean", number) == ("log",)
    with pytest.raises(NotFound, match="No batch"):
        archive.drop_batch("shop.clean", number)
    archive.run()
    assert ids(archive) == [1, 2, 3, 4]


def test_a_merge_does_not_cut_a_batch_off_from_a_reader_elsewhere(project, flow, main):
    archive, branch = reader(project, "archive", "from shop.clean"), flow.create_branch("fix")
    branch.import_frame("other", batch(100))
    branch.transform("log", "from s")
    branch.transform("clean", "from other")
    bring(main, 2, 3)
    with pytest.raises(Refused, match=r"has yet to reach 'archive\.log'"):
        merge(branch)

    main.run()
    merge(branch)
    archive.run()
    assert ids(archive) == [1, 2, 3, 100]


def test_an_arriving_source_does_not_jump_the_queue(flow, main):
    first, second = flow.create_branch("first"), flow.create_branch("second")
    first.import_frame("t", batch(1))
    first.transform("all_t", "from t", mode="append")
    second.import_frame("t", batch(99))
    merge(first)
    main.import_frame("t", batch(2))
    request = second.submit("Mine").resolve("t", "mine")
    with pytest.raises(Refused, match="has yet to reach 'all_t'"):
        request.approve()

    main.run()
    request.approve()
    assert read(main, "all_t")["id"].to_pylist() == [1, 2, 99]


def test_a_kept_batch_is_not_read_as_nulls_after_a_rename(project, flow, main):
    archive = project.create_dataflow("archive").main
    archive.transform("log", "select id from shop.clean", mode="append")
    archive.run()
    take(main, "s", 2, 3)
    branch = flow.create_branch("fix")
    branch.transform("clean", "select id as key from s")
    branch.submit("Rename").approve(break_readers=True)

    archive.transform("log", "select key as id from shop.clean")
    with pytest.raises(RunFailed, match=r"(?s)key.*earlier batch"):
        archive.run()
    archive.transform("log", "select columns('^(id|key)$') as id from shop.clean")
    archive.run()
    assert ids(archive) == [1, 2, 3]


def test_a_step_whose_feed_went_with_its_branch_can_be_given_another(flow, main):
    feeding, branch = flow.create_branch("feeding"), flow.create_branch("fix")
    branch.transform("far", 'from "s@feeding"', mode="append")
    branch.run("far")
    bring(feeding, 7, 8)
    branch.run("far")
    bring(feeding, 9, 10)
    feeding.delete()

    branch.transform("far", "from s")
    branch.run("far")
    assert ids(branch, "far") == [1, 7, 8]


def test_a_reset_on_a_branch_takes_only_what_still_waited(flow, main):
    branch = flow.create_branch("fix")
    branch.clone("log")
    take(main, "s", 2, 3)
    branch.reset("log")
    branch.run("log")
    assert ids(branch) == [2, 3]


@pytest.mark.parametrize("verb", ["discard", "clone", "reset"])
def test_giving_up_a_branchs_imports_drops_those_that_wait(flow, main, verb):
    branch = flow.create_branch("fix")
    bring(branch, 2, 7)
    assert "drops what 'log' had yet to take" in notes(getattr(branch, verb)("s"))
    branch.run()
    assert ids(branch) == ([] if verb == "reset" else [1])


def test_the_same_rows_imported_again_reach_a_reader_of_the_library_twice(project, main):
    archive = reader(project, "archive", "from shop.clean")
    bring(main, 2)
    bring(main, 2, again=True)
    main.run()
    archive.run()
    assert ids(archive) == [1, 2, 2]


def test_two_kept_batches_with_the_same_rows_are_both_taken(project, main):
    archive = reader(project, "archive", "from shop.clean")
    take(main, "s", 2)
    bring(main, 2, again=True)
    take(main, "s", 3)
    archive.run()
    assert ids(main) == ids(archive) == [1, 2, 2, 3]


def test_an_orphan_that_gets_code_again_gives_a_late_reader_its_new_rows(project, flow, main):
    late = project.create_dataflow("archive").main
    late.transform("log", "from shop.clean", mode="append")
    branch = flow.create_branch("again")
    for name in ("log", "clean"):
        branch.delete_transformation(name)
    merge(branch)
    branch.transform("clean", "select id + 10 as id from s")
    merge(branch)
    late.run()
    assert ids(late) == [11]


def test_a_batch_that_waits_on_a_branch_is_taken_though_its_extractor_is_not_run_there(project):
    flow = project.create_dataflow("shop")
    flow.main.transform("api", "select 1 as id")
    flow.main.transform("log", "from api", mode="append")
    flow.deploy()
    branch, other = flow.create_branch("mine"), flow.create_branch("other")
    branch.reset("log")
    other.transform("api", "select 2 as id")
    merge(other)
    branch.transform("api", "select 3 as id")
    branch.run()
    assert ids(branch) == [1, 3]


def test_a_step_on_the_way_runs_for_each_batch_though_others_are_kept_for_a_reader_of_its_own(project, main):
    archive = reader(project, "archive", "from shop.clean")
    take(main, "s", 2, 3)
    archive.run()
    main.restore_dataset("log", 1)
    bring(main, 2, 4, 5)
    main.run()
    archive.run()
    assert ids(main) == ids(archive) == [1, 2, 3, 4, 5]


def test_a_branch_gets_no_batch_of_an_extractor_that_it_does_not_read(project):
    dataflow = project.create_dataflow("days")
    dataflow.main.set_variable("day", 1)
    dataflow.main.transform("api", "select $day::bigint as id")
    dataflow.main.transform("log", "from api", mode="append")
    dataflow.deploy()
    branch = dataflow.create_branch("other-day")
    branch.set_variable("day", 50)
    branch.run()
    branch.discard("api")
    dataflow.main.set_variable("day", 2)
    dataflow.main.run()

    branch.run()

    assert ids(branch) == [50]


def test_a_batch_that_needed_no_run_reaches_a_reader_after_the_step_between_is_deleted(project):
    shop = project.create_dataflow("days")
    shop.main.import_frame("s", batch(1))
    shop.main.transform("clean", "from s")
    shop.deploy(reference_all=True)
    archive = reader(project, "archive", "from days.clean")
    shop.main.import_frame("s", batch(1), again=True)
    branch = shop.create_branch("less")
    branch.delete_transformation("clean")
    merge(branch)

    archive.run()

    assert ids(archive) == [1, 1]
