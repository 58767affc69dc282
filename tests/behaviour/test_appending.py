import pytest

from branchflow_jupyter import Refused, RunFailed

from ..support import batch, catalog, ids, merge, read, states


@pytest.fixture
def flow(project):
    """daily (replace) → clean → log (append), in production with the batch 1."""
    dataflow = project.create_dataflow("shop")
    dataflow.main.import_frame("daily", batch(1))
    dataflow.main.transform("clean", "from daily")
    dataflow.main.transform("log", "from clean", mode="append")
    dataflow.deploy(reference_all=True)
    return dataflow


def test_each_batch_lands_once_however_often_it_is_run(flow, home):
    main = flow.main
    for number in (2, 3):
        main.import_frame("daily", batch(number))
        assert states(main)["log"] == "stale"
        assert main.run("log").outcomes == {"clean": "computed", "log": "computed"}
        for options in ({}, {"force": True}):
            assert main.run("log", **options).outcomes == {"log": "current"}
        main.run(all=True)

    assert ids(main) == [1, 2, 3]
    table = catalog(home).load_table("shop.log")
    assert [len(table.scan(snapshot_id=each.snapshot_id).to_arrow()) for each in table.snapshots()] == [
        1,
        2,
        3,
    ]


def test_no_rows_and_the_same_rows_are_no_batch(flow):
    for frame, options in ((batch(1), {}), (batch(), {}), (batch(), {"again": True})):
        flow.main.import_frame("daily", frame, **options)
        assert flow.main.run("log").outcomes["log"] == "current"
    assert ids(flow.main) == [1]


def test_new_code_applies_from_the_next_batch_and_is_tried_at_the_merge(flow):
    branch = flow.create_branch("fix")
    branch.transform("clean", "select id * 10 as id from daily")
    branch.transform("log", "select id, error('untried')::varchar as note from clean")
    with pytest.raises(RunFailed, match="untried"):
        merge(branch)
    branch.transform("log", "select id, 'new' as note from clean")
    branch.run()
    assert ids(branch) == [10]

    assert merge(branch).run.outcomes["log"] == "current"
    assert read(flow.main, "log").to_pylist() == [{"id": 1, "note": None}]
    flow.main.import_frame("daily", batch(2))
    flow.main.run()
    assert read(flow.main, "log").to_pylist() == [{"id": 1, "note": None}, {"id": 20, "note": "new"}]


def test_on_a_branch_a_reset_shows_new_code_sooner(flow):
    branch = flow.create_branch("fix")
    branch.clone("log")
    branch.transform("log", "select id * 10 as id from clean")
    assert branch.run("log").outcomes == {"log": "current"}

    branch.reset("log")
    branch.run("log")

    assert (ids(branch), ids(flow.main)) == ([10], [1])


def test_an_append_feed_gives_only_the_rows_not_yet_taken(draft):
    draft.import_frame("events", batch(1), mode="append")
    draft.transform("log", "select id from events semi join orders using (id)", mode="append", feed="events")
    draft.transform("counted", "select count(*) as id from events")
    draft.run()
    draft.import_frame("events", batch(2))
    draft.import_frame("events", batch(3))
    assert "imported before" in draft.import_frame("events", batch(2)).info.steps[0].notes[-1]
    draft.run()
    draft.import_frame("orders", batch(1, 2))
    assert draft.run("log").outcomes == {"log": "current"}

    draft.import_frame("events", batch(2), again=True)
    draft.run("log", "counted")

    assert (ids(draft), ids(draft, "counted")) == ([1, 2, 2, 3], [4])


def test_an_unclear_feed_must_be_named(draft):
    draft.import_frame("events", batch(1), mode="append")
    draft.transform("between_them", "from events")

    for sql, options, message in (
        ("from events, large", {}, "several datasets"),
        ("select *, now() as seen from large", {}, "reads the clock"),
        ("from large", {"feed": "events"}, "cannot be the feed"),
        ("from between_them", {}, "does not read it directly"),
    ):
        with pytest.raises(Refused, match=message):
            draft.transform("log", sql, mode="append", **options)
    draft.transform("log", "from large", mode="append")
    with pytest.raises(Refused, match="'log' could be fed by several"):
        draft.transform("large", "select orders.* from orders, events")


def test_with_no_feed_it_appends_first_and_whenever_it_is_named(draft):
    draft.transform("log", "select id from large", mode="append", feed="none")
    draft.run()
    draft.set_variable("least", 30)
    assert "log" not in draft.run().outcomes

    draft.run("log")

    assert ids(draft) == [2, 3, 3]


def test_an_extractor_and_the_steps_it_feeds_are_kept_together_or_not_at_all(draft):
    draft.set_variable("n", 1)
    draft.transform("fetched", "select $n::bigint as id")
    draft.transform("log", "select if(id = 2, error('no'), id) as id from fetched", mode="append")
    draft.transform("other_log", "from fetched", mode="append")
    assert set(draft.run("fetched").outcomes) == {"fetched", "log", "other_log"}

    draft.set_variable("n", 2)
    with pytest.raises(RunFailed):
        draft.run("fetched")
    assert [ids(draft, name) for name in ("fetched", "log", "other_log")] == [[1]] * 3

    draft.transform("log", "from fetched")
    draft.run("fetched")
    assert ids(draft) == ids(draft, "other_log") == [1, 2]


def test_restoring_an_append_dataset_restores_its_place_in_the_feed(flow):
    main = flow.main
    main.import_frame("daily", batch(2))
    main.run()

    main.restore_dataset("log", 1)
    assert (ids(main), states(main)["log"]) == ([1], "stale")
    main.run()

    assert ids(main) == [1, 2]
