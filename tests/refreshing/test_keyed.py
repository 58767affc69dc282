"""Upsert and history."""

import random
from collections import Counter
from datetime import UTC, datetime
from itertools import groupby, pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import BranchflowError, Invalid, Refused

from ..machine.model.keyed import Keyed, taking
from ..machine.model.tables import Part, Row, Table
from ..support import catalog, column, merge, notes, python
from .conftest import rows, ways

CHANGE = pa.schema({"id": pa.int64(), "name": pa.string(), "at": pa.int64(), "gone": pa.bool_()})


def people(*changes, width=None):
    """Each is an id and a name, and perhaps a time and whether it is deleted."""
    schema = pa.schema(list(CHANGE)[: width or len(changes[0])])
    return pa.Table.from_pylist([dict(zip(schema.names, each, strict=False)) for each in changes], schema)


def versions(branch, name="people"):
    found = branch.query(f"select id, name, valid_from, valid_to from {name} order by 1, 3, 4").to_arrow()
    return [tuple(row.values()) for row in found.to_pylist()]


@pytest.fixture
def main(project):
    return project.create_dataflow("shop").main


def test_an_upsert_replaces_the_rows_of_its_keys_once(main):
    main.import_frame("people", people((1, "Ann"), (2, "Bo")), mode="upsert", key="id")
    run = main.import_frame("people", people((2, "Bob"), (3, "Cy"), (1, "Ann")))
    assert notes(run) == "Wrote 2 new or changed rows, and replaced or deleted 1."

    assert "imported before" in notes(main.import_frame("people", people((2, "Bo"), (1, "Ann"))))
    assert rows(main, "people") == [(1, "Ann"), (2, "Bob"), (3, "Cy")]
    main.import_frame("people", people((2, "Bo"), (1, "Ann")), again=True)
    assert rows(main, "people") == [(1, "Ann"), (2, "Bo"), (3, "Cy")]


def test_only_the_files_that_hold_a_changed_key_are_rewritten(project, home, main):
    def files():
        return {task.file.file_path for task in catalog(home).load_table("shop.people").scan().plan_files()}

    main.import_frame("people", people((1, "Ann"), (2, "Bo")), mode="upsert", key="id")
    project.dataflow("shop").deploy()
    first = files()
    main.import_frame("people", people((3, "Cy"), (4, "Di")))
    second = files() - first

    main.import_frame("people", people((1, "Ann"), (3, "Cyd")))

    assert first <= files()
    assert not second & files()
    assert catalog(home).load_table("shop.people").scan().to_arrow().num_rows == 4


@pytest.mark.parametrize("mode", ["upsert", "history"])
@pytest.mark.parametrize(
    ("batch", "options", "message"),
    [
        (people((1, "Al"), (1, "Al")), {}, "more than one row for 1 key of 'id', such as 1"),
        (people((1, "Al", 1), (1, "Bo", 1)), {"latest_by": "at"}, "different rows with the same 'at'"),
        (people((None, "Al")), {}, "is null in 1 new row"),
        (people((1, "Al", None)), {"latest_by": "at"}, "is null in 1 new row"),
        (people((1, "Al")), {"latest_by": "at"}, "lack 'at'"),
        (people((1, "Al")), {"latest_by": "name"}, "is String"),
        (people((1, "Al")), {"deleted_when": "name"}, "is String"),
        (people((1, "Al")).drop_columns("id"), {}, "lack 'id'"),
        (people((1, "Al")), {"key": ()}, "needs a key"),
    ],
)
def test_an_unclear_batch_is_refused(main, mode, batch, options, message):
    with pytest.raises(BranchflowError, match=message):
        main.import_frame("people", batch, **{"mode": mode, "key": "id", **options})
    assert not main.datasets()


def test_a_repeated_key_of_confidential_rows_is_not_quoted(main):
    with pytest.raises(Invalid, match="more than one row") as refusal:
        main.import_frame(
            "people", people((4711, "A"), (4711, "B")), mode="upsert", key="id", sensitivity="restricted"
        )
    assert "4711" not in str(refusal.value)


@pytest.mark.parametrize(
    "options", [{"latest_by": "id"}, {"mode": "append", "deleted_when": "name"}, {"close_missing": True}]
)
def test_an_option_of_another_mode_is_refused(main, options):
    with pytest.raises(Invalid, match="has no meaning"):
        main.import_frame("people", people((1, "Ann")), **options)


@pytest.mark.parametrize("seed", range(6))
def test_batches_in_any_order_give_the_rows_that_their_times_say(main, seed):
    chance, options = random.Random(seed), {"key": "id", "latest_by": "at", "deleted_when": "gone"}
    events = []
    for key in range(6):
        names = chance.choices(["A", "B", None, "gone"], [5, 2, 1, 3], k=9)
        events += [(key, name, at, name == "gone") for at, name in enumerate(names)]
    arriving = chance.sample(events, len(events)) + chance.sample(events, 5)
    partition_by = chance.choice([(), "name"])
    for start in range(0, len(arriving), 7):
        for mode in ("upsert", "history"):
            main.import_frame(
                mode, people(*arriving[start : start + 7]), mode=mode, partition_by=partition_by, **options
            )

    last = {event[0]: event for event in events}
    assert rows(main, "upsert") == sorted((each for each in last.values() if not each[3]), key=repr)
    changes = [next(same) for _, same in groupby(events, lambda each: each[:2])]
    assert versions(main, "history") == [
        (key, name, at, following[2] if following[0] == key else None)
        for (key, name, at, gone), following in pairwise([*changes, (None,)])
        if not gone
    ]


@pytest.mark.parametrize("seed", [0, 1, 2, 7, 25])
def test_a_history_equals_one_worked_out_from_all_the_rows_that_it_took(main, seed):
    """With ties, snapshots, and batches that lack a column."""
    chance, expected = random.Random(seed), Table()
    mode = Keyed(history=True, latest_by=seed % 8 != 7, deleted_when=True, close_missing=seed % 2 == 1)
    options = {"key": "k", "deleted_when": "gone", "close_missing": mode.close_missing}
    options |= {"latest_by": "t"} if mode.latest_by else {}
    options |= {"partition_by": chance.choice([(), "v"])}
    for number in range(16):
        columns = ("k", "v", "t", "gone", "note")[: chance.choice([4, 5, 5])]
        batch = [
            Row(
                k,
                chance.choice([1, 1, 1, 2]),
                t=t,
                gone=chance.random() < 0.2,
                note=7 if columns[4:] else None,
            )
            for k in chance.sample(range(20), 15)
            for t in chance.sample(
                range(number // 4 + 1, number // 4 + 7), chance.choice([1, 1 + mode.latest_by])
            )
        ]
        frame = pa.table({name: [getattr(row, name) for row in batch] for name in columns})
        main.import_frame("history", frame, mode="history", **options)
        expected = taking(expected, mode, Part((number,), tuple(batch)), columns)

        found = [Row(**row) for row in main.read("history").to_pylist()]
        undated = {} if mode.latest_by else {"valid_from": None, "valid_to": None}
        assert Counter(row._replace(**undated) for row in found) == Counter(
            row._replace(**undated) for row in expected.rows
        )


def test_every_time_at_which_a_version_was_seen_is_remembered(main):
    for change in [(1, "Ayr", 1), (1, "Ayr", 4), (1, "Ayr", 6), (1, "Bath", 3)]:
        main.import_frame("people", people(change), mode="history", key="id", latest_by="at")
    assert versions(main) == [(1, "Ayr", 1, 3), (1, "Bath", 3, 4), (1, "Ayr", 4, None)]

    main.import_frame("people", people((1, "Cork", 5)))
    assert versions(main)[2:] == [(1, "Ayr", 4, 5), (1, "Cork", 5, 6), (1, "Ayr", 6, None)]


def test_a_snapshot_adds_only_its_own_marks_and_small_files_of_them_are_merged(home, main):
    def marks():
        return set(home.rglob("*-marks-*.parquet"))

    written = []
    for day in range(1, 14):
        before = marks()
        snapshot = people((1, "Ayr", 2 * day), (2, "Bath", 3 if day > 1 else 2))
        main.import_frame("people", snapshot, mode="history", key="id", latest_by="at")
        written += [pq.read_table(file) for file in marks() - before]
    main.import_frame("people", people((1, "Cork", 5)))

    assert [each.num_rows for each in written] == [2, *[1] * 9, 12, 1]
    assert all(each["name"].null_count == each.num_rows for each in written)
    assert versions(main)[:3] == [(1, "Ayr", 2, 5), (1, "Cork", 5, 6), (1, "Ayr", 6, None)]


def test_a_late_row_takes_its_place_in_a_history(main):
    for change in [
        (1, "Ayr", 1),
        (1, "Ayr", 5),
        (1, "Cork", 8),
        (1, "Bath", 3),
        (1, "Cork", 7),
        (1, "Ayr", 1),
    ]:
        main.import_frame("people", people(change), mode="history", key="id", latest_by="at", again=True)

    assert versions(main) == [(1, "Ayr", 1, 3), (1, "Bath", 3, 5), (1, "Ayr", 5, 7), (1, "Cork", 7, None)]


def test_a_correction_with_the_same_time_keeps_what_it_corrects(main):
    for change in [(1, "Ayr", 1), (1, "Bath", 1)]:
        main.import_frame("people", people(change), mode="history", key="id", latest_by="at")

    assert versions(main) == [(1, "Ayr", 1, 1), (1, "Bath", 1, None)]


def test_a_key_that_a_snapshot_lacks_ends_and_can_come_back(main):
    snapshots = [
        [(1, "Ann", 1), (2, "Bo", 2)],
        [(2, "Bob", 5)],
        [(1, "Anna", 3), (2, "Bob", 5), (3, "Cy", 6)],
        [(1, "Anna", 3), (2, "Bob", 5)],
    ]
    for snapshot in snapshots:
        main.import_frame(
            "people", people(*snapshot), mode="history", key="id", latest_by="at", close_missing=True
        )

    assert versions(main) == [
        (1, "Ann", 1, 5),
        (1, "Anna", 5, None),
        (2, "Bo", 2, 5),
        (2, "Bob", 5, None),
        (3, "Cy", 6, 6),
    ]


def test_a_history_step_dates_each_batch_by_when_it_entered(project, main):
    main.import_frame("daily", people((1, "Ann"), (2, "Bo")))
    main.transform("people", "from daily", mode="history", key="id", close_missing=True)
    project.dataflow("shop").deploy()
    main.import_frame("daily", people((1, "Ann"), (2, "Bob")))
    main.import_frame("daily", people((2, "Bob"), (3, "Cy")))
    imported = datetime.now(UTC)

    main.run()
    main.run("people", force=True)

    found = versions(main)
    first, second, third = times = sorted({each[2] for each in found})
    assert found == [
        (1, "Ann", first, third),
        (2, "Bo", first, second),
        (2, "Bob", second, None),
        (3, "Cy", third, None),
    ]
    assert max(times) < imported


def test_no_change_of_code_loses_history(project, main):
    main.import_frame("daily", people((1, "Ann", 1)))
    main.transform("people", "from daily", mode="history", key="id")
    project.dataflow("shop").deploy()
    main.import_frame("daily", people((1, "Ann", 2)))
    main.run()
    before = versions(main)

    branch = project.dataflow("shop").create_branch("narrow")
    python(branch, "people", "return daily[['id', 'name']]", "daily")
    branch.run()
    merge(branch)
    main.import_frame("daily", people((1, "Ann", 3), (2, "Bo", 3)))
    main.run()

    assert versions(main)[:2] == before
    assert len(versions(main)) == 3
    assert main.query('select distinct "at" from people where id = 1').row_count == 2


def test_a_keyed_step_takes_waiting_batches_one_by_one_also_through_an_append_step(main):
    main.import_frame("events", people((1, "Ann")), mode="append")
    main.transform("log", "from events", mode="append")
    main.transform("people", "from log", mode="upsert", key="id")
    main.import_frame("events", people((1, "Anna")))
    main.import_frame("events", people((1, "Annie"), (2, "Bo")))
    main.run()

    assert rows(main, "people") == [(1, "Annie"), (2, "Bo")]


def test_an_upsert_feeds_what_each_batch_wrote_and_a_replace_step_follows_it(main):
    main.import_frame(
        "people",
        people((1, "Ann", 1, False), (2, "Bo", 1, False)),
        mode="upsert",
        key="id",
        deleted_when="gone",
    )
    main.transform("log", "select id, name from people", mode="append")
    main.transform("names", "select name, count(*) as n from people group by 1", partition_by="name")
    main.run()
    main.import_frame("people", people((1, "Ann", 1, False), (2, None, 2, True), (3, "Cy", 2, None)))

    assert ways(main.run()) == {"names": "2 of 3 partitions"}
    assert rows(main, "log") == [(1, "Ann"), (2, "Bo"), (3, "Cy")]
    assert rows(main, "names") == [("Ann", 1), ("Cy", 1)]
    with pytest.raises(Refused, match="not its deletions"):
        main.transform("copy", "from people", mode="upsert", key="id")


def test_a_deletion_is_remembered_through_a_deleted_column_and_forgotten_by_a_restore(main):
    main.import_frame(
        "people", people((1, "Ann", 1, False)), mode="upsert", key="id", latest_by="at", deleted_when="gone"
    )
    main.import_frame("people", people((1, None, 5, True), (2, "Bo", 1, False)))
    main.drop_column("people", "name")
    late = people((1, None, 3, False)).drop_columns("name")

    main.import_frame("people", late)
    assert rows(main, "people") == [(2, 1, False)]

    main.restore_dataset("people", 1)
    main.import_frame("people", late)
    assert rows(main, "people") == [(1, 3, False)]


def test_a_keyed_step_in_another_dataflow_gets_each_batch_apart(project, main):
    main.import_frame("events", people((1, "Ann")), mode="append")
    main.transform("log", "from events", mode="append")
    project.dataflow("shop").deploy(reference_all=True)
    other = project.create_dataflow("other")
    other.main.transform("people", "from shop.log", mode="upsert", key="id")
    other.deploy()
    main.import_frame("events", people((1, "Anna")))
    main.import_frame("events", people((1, "Annie")))

    main.run()
    other.main.run()

    assert rows(other.main, "people") == [(1, "Annie")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "upsert"}, "which count as one"),
        ({"mode": "history", "close_missing": True}, "which keys each of them lacks"),
        ({"mode": "history"}, "when each of their rows came"),
    ],
)
def test_batches_that_were_taken_in_one_go_before_are_not_passed_off_as_one(main, options, message):
    for snapshot in ([(1, "Ann"), (2, "Bo")], [(1, "Anna")]):
        main.import_frame("events", people(*snapshot), mode="append")
    main.transform("log", "from events", mode="append")
    main.run()
    main.transform("people", "from log", key="id", **options)

    with pytest.raises(BranchflowError, match=message):
        main.run()


def test_a_history_that_is_dated_by_a_column_takes_batches_that_were_taken_in_one_go(main):
    for change in [(1, "Ann", 1), (2, "Bo", 2)]:
        main.import_frame("events", people(change), mode="append")
    main.transform("log", "from events", mode="append")
    main.run()
    main.transform("people", "from log", mode="history", key="id")
    with pytest.raises(BranchflowError, match="when each of their rows came"):
        main.run()

    main.transform("people", "from log", latest_by="at")
    main.run()

    assert versions(main) == [(1, "Ann", 1, None), (2, "Bo", 2, None)]


@pytest.mark.parametrize(
    ("upstream", "options", "message"),
    [
        ({"mode": "upsert"}, {"mode": "history", "close_missing": True}, "the keys that did not change"),
        ({"mode": "upsert", "deleted_when": "gone"}, {"mode": "upsert"}, "its deletions"),
        ({"mode": "history", "latest_by": "at"}, {"mode": "upsert"}, "late versions"),
    ],
)
def test_what_a_keyed_feed_leaves_out_is_missed_further_down_too(project, main, upstream, options, message):
    main.import_frame("people", people((1, "Ann", 1, False)), key="id", **upstream)
    main.transform("log", "select id, name from people", mode="append")
    project.dataflow("shop").deploy(reference_all=True)

    for branch, query in (
        (project.dataflow("shop").create_branch("b"), "from log"),
        (project.create_dataflow("other").main, "from shop.log"),
    ):
        with pytest.raises(Refused, match=message):
            branch.transform("copy", query, key="id", **options)


@pytest.mark.parametrize("mode", ["upsert", "history"])
@pytest.mark.parametrize(
    ("query", "feed", "message"),
    [
        ("from copy", None, "fed by the upsert dataset 'people' .* would apply old rows again"),
        ("from people union all from copy", None, "through 'copy', so it would apply old rows again"),
        ("from people union all from staff", "people", "would apply them again"),
        ("from people join staff using (id)", None, "`--feed none` to apply its rows"),
        ("from shop.copy", None, "all the batches of 'shop.people', so it would apply old rows again"),
    ],
)
def test_a_refusal_speaks_of_the_mode_at_hand(project, main, mode, query, feed, message):
    main.import_frame("people", people((1, "Ann")), mode="upsert", key="id")
    main.import_frame("staff", people((2, "Bo")))
    main.transform("copy", "from people")
    if "shop." in query:
        project.dataflow("shop").deploy(reference_all=True)
        main = project.create_dataflow("other").main

    with pytest.raises(Refused, match=message):
        main.transform("out", query, mode=mode, key="id", feed=feed)


def test_how_a_history_is_dated_is_fixed_by_its_first_rows(main):
    main.import_frame("people", people((1, "Ann", 1)), mode="history", key="id")

    with pytest.raises(Refused, match="dated by the times of their batches"):
        main.import_frame("people", people((1, "Anna", 2)), latest_by="at")
    with pytest.raises(Invalid, match="more than one row") as refusal:
        main.import_frame("people", people((1, "Anna", 2), (1, "Annie", 3)))
    assert "--latest-by" not in str(refusal.value)


def test_a_snapshot_that_is_filtered_out_ends_a_key_when_it_was_last_seen(main):
    main.import_frame("today", people((1, "A", 2), (1, "A", 3)))
    options = {"mode": "history", "key": "id", "latest_by": "at", "close_missing": True}
    main.transform("people", "from today where id = 1", **options)
    main.run()
    main.import_frame("today", people((2, "B", 4)))
    main.run()

    assert versions(main) == [(1, "A", 2, 3)]


def test_a_late_snapshot_ends_and_revives_nothing(main):
    for snapshot in ([(1, "A", 1), (2, "B", 1)], [(1, "A", 3), (3, "C", 3)], [(1, "X", 2), (2, "B", 2)]):
        main.import_frame(
            "people", people(*snapshot), mode="history", key="id", latest_by="at", close_missing=True
        )

    assert versions(main) == [
        (1, "A", 1, 2),
        (1, "X", 2, 3),
        (1, "A", 3, None),
        (2, "B", 1, 3),
        (3, "C", 3, None),
    ]
    assert "no key was ended" in notes(main.import_frame("people", people(width=3)))


def test_versions_that_differed_in_a_deleted_column_stay(main):
    for at in (1, 2, 3):
        main.import_frame("people", people((1, "Ann", at)), mode="history", key="id")
    main.drop_column("people", "at")

    main.import_frame("people", people((1, "Anna")))

    assert [name for _, name, *_ in versions(main)] == ["Ann", "Ann", "Ann", "Anna"]


def test_a_branchs_first_batch_says_that_it_starts_from_no_rows(project, main):
    main.import_frame("people", people((1, "Ann")), mode="upsert", key="id")
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("try")

    assert "starts from no rows" in notes(branch.import_frame("people", people((2, "Bo"))))
    branch.clone("people")
    assert "starts from no rows" not in notes(branch.import_frame("people", people((2, "Bo"))))
    assert (rows(branch, "people"), rows(main, "people")) == ([(1, "Ann"), (2, "Bo")], [(1, "Ann")])


def test_a_source_is_merged_again_after_a_revert(project):
    shop = project.create_dataflow("again")
    shop.main.import_frame("other", people((1, "A")))
    shop.deploy()
    (branch := shop.create_branch("change")).import_frame("people", people((1, "A")), mode="upsert", key="id")
    merge(branch, delete_branch=False).revert().approve()
    branch.update()
    branch.import_frame("people", people((2, "B")))

    merge(branch)

    assert column(shop.main, "people", "id") == [1, 2]
