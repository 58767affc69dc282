import pyarrow as pa
import pytest

from branchflow_jupyter import Invalid, Refused, RunFailed

from ..support import as_user, catalog, everything, merge, notes, python, states
from .conftest import events, rows, types

WITHOUT_BO = "from events where customer <> 'bo'"
WIDER = f"select * replace (id::bigint as id) {WITHOUT_BO}"


def test_a_query_shows_on_the_branch_at_once_and_leaves_production_alone(main, branch):
    before = everything(main)
    branch.rebuild("events", WIDER)
    assert rows(branch, "events") == [(1, "ada", 10), (3, "ada", 30)]
    assert types(branch, "events")["id"] == "Long"
    assert everything(main) == before


def test_approval_covers_the_batches_that_came_meanwhile_and_runs_everything_downstream(main, branch):
    branch.rebuild("events", "select * replace (amount * 2 as amount) from events")
    request = branch.submit("Double")
    main.import_frame("events", events((4, "cy", 40)))
    request.approve()
    assert [row[2] for row in rows(main, "events")] == [20, 40, 60, 80]
    assert rows(main, "totals") == [("ada", 80), ("bo", 40), ("cy", 80)]
    assert [row[2] for row in rows(main, "log")] == [10, 20, 30, 80], (
        "It takes only the batch that it lacked."
    )
    assert set(states(main).values()) == {"up to date"}


def test_it_happens_exactly_once(shop, main, branch):
    double = "select * replace (amount * 2 as amount) from events"
    for _ in range(2):
        run = branch.rebuild("events", double)
    assert "already" in notes(run)
    merge(branch)
    branch.rebuild("events", double)
    branch.transform("other", "from events")
    merge(branch)
    main.run(all=True)
    assert [row[2] for row in rows(main, "events")] == [20, 40, 60]
    branch.rebuild("events", double, again=True)
    merge(branch)
    assert [row[2] for row in rows(main, "events")] == [40, 80, 120]


def test_an_import_that_landed_before_is_still_known(main, branch):
    branch.rebuild("events", WITHOUT_BO)
    merge(branch)
    assert "imported before" in notes(main.import_frame("events", events((1, "ada", 10), (2, "bo", 20))))
    main.import_frame("events", events((4, "bo", 40)))
    assert [row[0] for row in rows(main, "events")] == [1, 3, 4]


def test_a_step_that_starts_later_gets_the_rebuilt_rows_batch_by_batch(shop, main, branch):
    main.import_frame("events", events((1, "ada", 11)))
    branch.rebuild("events", WITHOUT_BO)
    branch.transform("latest", "from events", mode="upsert", key="id")
    merge(branch)
    assert rows(main, "latest") == [(1, "ada", 11), (3, "ada", 30)]


def test_two_queries_follow_each_other_and_so_do_two_requests(shop, main, branch):
    other = shop.create_branch("other")
    other.rebuild("events", "from events where id <> 1")
    branch.rebuild("events", "select * rename (amount as cents) from events")
    branch.rebuild("events", "select id, customer, cents + 1 as amount from events")
    requests = [each.submit("Correct") for each in (other, branch)]
    for request in requests:
        request.show().approve()
    assert rows(main, "events") == [(2, "bo", 21), (3, "ada", 31)]


def test_a_query_that_fails_changes_nothing(branch):
    before = everything(branch)
    with pytest.raises(RunFailed, match="convert"):
        branch.rebuild("events", "select * replace (customer::int as customer) from events")
    assert everything(branch) == before


def test_an_approval_that_fails_downstream_changes_nothing(main, branch):
    before = everything(main)
    branch.rebuild("events", "select id, customer from events")
    with pytest.raises((RunFailed, Refused), match="amount"):
        merge(branch)
    assert everything(main) == before


def test_a_backfill_applies_new_code_to_every_batch_and_repeats_nothing_downstream(shop, main, branch):
    branch.transform("copy", "from log", mode="append")
    merge(branch)
    fix = shop.create_branch("tax")
    fix.transform("log", "select id::varchar as id, amount * 2 as amount from events", rebuild=True)
    assert rows(fix, "log") == [("1", 20), ("2", 40), ("3", 60)]
    main.import_frame("events", events((4, "cy", 40)))
    fix.transform("copy", "select id::int as id, amount from log")
    merge(fix)
    assert types(main, "log") == {"id": "String", "amount": "Long"}
    assert rows(main, "log") == [("1", 20), ("2", 40), ("3", 60), ("4", 80)]
    assert [(row[0], row[2]) for row in rows(main, "copy")] == [(1, 10), (2, 20), (3, 30), (4, 80)]


def test_a_wider_key_reaches_everything_downstream_in_one_request(main, branch):
    branch.transform("latest", "select max(id) as id from log")
    merge(branch)
    branch.rebuild("events", WIDER)
    assert branch.rebuild("events+").outcomes.keys() == {"log", "latest", "totals"}
    merge(branch)
    assert [types(main, name)["id"] for name in ("events", "log", "latest")] == ["Long"] * 3
    assert rows(main, "log") == [(1, "ada", 10), (3, "ada", 30)]


def test_computing_anew_is_refused_where_the_inputs_have_lost_a_batch(branch):
    before = everything(branch)
    for attempt in (
        lambda: branch.rebuild("days"),
        lambda: branch.transform("days", "from daily", rebuild=True),
    ):
        with pytest.raises(Refused, match=r"no longer hold 1 of the 2 batches(?s:.*)%%dataset rebuild days"):
            attempt()
    with pytest.raises(Refused, match=r"No transformation writes(?s:.*)%%dataset rebuild events"):
        branch.rebuild("events")
    assert everything(branch) == before


def test_a_replace_step_is_rid_of_a_column_and_takes_another_type(main, branch):
    with pytest.raises(Refused, match="follow from its code"):
        branch.rebuild("totals", "select customer from totals")
    branch.transform("totals", "select sum(amount)::varchar as amount from events")
    with pytest.raises(RunFailed, match="%dataset rebuild totals"):
        branch.run()
    branch.rebuild("totals")
    merge(branch)
    assert (types(main, "totals"), rows(main, "totals")) == ({"amount": "String"}, [("60",)])


def test_a_query_keeps_the_steps_state_and_the_batches_that_it_took(shop, main, branch):
    body = "ctx.state['n'] = n = ctx.state.get('n', 0) + 1\nreturn pd.DataFrame({'n': [n], 'junk': ['x']})"
    python(branch, "ticks", body, "ctx", mode="append")
    merge(branch)
    main.run("ticks")
    fix = shop.create_branch("tidy")
    python(fix, "ticks", body.replace(", 'junk': ['x']", ""), "ctx")
    fix.rebuild("ticks", "select n from ticks")
    fix.rebuild("days", "from days where id > 1")
    merge(fix)
    main.run("ticks", "days")
    assert rows(main, "ticks") == [(1,), (2,), (3,)]
    assert rows(main, "days") == [(2, "bo", 2)]


def test_batches_that_wait_are_corrected_too(main, branch):
    branch.rebuild("daily", "select * replace (amount * 100 as amount) from daily")
    request = branch.submit("Cents")
    for number in (3, 4):
        main.import_frame("daily", events((number, "cy", number)))
    request.approve()
    assert [row[2] for row in rows(main, "days")] == [1, 2, 300, 400]


def test_a_query_that_mixes_batches_waits_until_its_readers_have_them_all(main, branch):
    branch.rebuild(
        "events", "from events qualify row_number() over (partition by customer order by id desc) = 1"
    )
    request = branch.submit("Latest")
    main.import_frame("events", events((4, "bo", 40)))
    with pytest.raises(RunFailed, match="'log' has yet to take a batch of 'events'"):
        request.approve()
    main.run()
    request.approve()
    assert [row[0] for row in rows(main, "events")] == [3, 4]
    assert [row[0] for row in rows(main, "log")] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("upsert", [(1, 11), (2, 20), (3, 30)]),
        ("history", [(1, 10), (1, 11), (2, 20), (3, 30)]),
        ("replace", [(1, 11)]),
    ],
)
def test_a_source_may_choose_another_mode(project, mode, expected):
    shop = project.create_dataflow("shop")
    shop.main.import_frame("events", events((1, "ada", 10), (2, "bo", 20), (3, "cy", 30)), mode="append")
    shop.deploy()
    branch = shop.create_branch("fix")
    with pytest.raises(Refused, match="%dataset rebuild events"):
        branch.set_metadata("events", mode=mode, key="id")
    branch.rebuild("events", "from events", mode=mode, key="id")
    merge(branch)
    shop.main.import_frame("events", events((1, "ada", 11)))
    assert [(row[0], row[2]) for row in rows(shop.main, "events")] == expected


def test_a_key_that_repeats_is_no_upsert_dataset(branch):
    with pytest.raises(RunFailed, match="is unique failed"):
        branch.rebuild("events", "from events", mode="upsert", key="customer")


@pytest.mark.parametrize(
    "query",
    [
        "select * replace (id::varchar as id) from (from people where town <> 'Bath')",
        "select * replace (format('{}', id) as id) from people where town <> 'Bath' -- moved",
    ],
)
def test_a_deletion_is_still_remembered_after_a_filter_on_other_columns(project, query):
    main = project.create_dataflow("shop").main

    def load(*each, **options):
        table = pa.Table.from_pylist(
            [dict(zip(("id", "town", "at", "gone"), row, strict=True)) for row in each]
        )
        main.import_frame("people", table, **options)

    options = {"mode": "upsert", "key": "id", "latest_by": "at", "deleted_when": "gone"}
    load((1, "Ayr", 1, False), (2, "Bath", 1, False), (3, "Ayr", 1, False), **options)
    load((1, "Ayr", 5, True))
    main.rebuild("people", query)
    load(("1", "Ayr", 2, False))
    assert rows(main, "people") == [("3", "Ayr", 1, False)]


@pytest.mark.parametrize(
    "query",
    [
        "select people.* rename (id as person) from people join towns using (town)",
        "with wanted as (from people where town <> 'Bath') select * rename (id as person) from wanted",
        "select id as person, town, coalesce(day, 0) as day, valid_from, valid_to from people",
    ],
)
def test_a_history_still_knows_when_it_saw_a_row_again(project, query):
    main = project.create_dataflow("shop").main
    main.import_frame("towns", pa.table({"town": ["Ayr"]}))
    for day in (1, 4, 6):
        seen = pa.table({"id": [1], "town": ["Ayr"], "day": [day]})
        main.import_frame("people", seen, mode="history", key="id", latest_by="day")
    main.rebuild("people", query, key="person")
    main.import_frame("people", pa.table({"person": [1], "town": ["Crewe"], "day": [3]}))
    assert sorted((*row[3:], row[1]) for row in rows(main, "people")) == [
        (1, 3, "Ayr"),
        (3, 4, "Crewe"),
        (4, None, "Ayr"),
    ]


def test_a_query_may_look_rows_up_in_a_source_and_use_variables(main, branch):
    branch.import_frame("unwanted", pa.table({"customer": ["bo"]}))
    for each in (main, branch):
        each.set_variable("factor", 3)
    branch.rebuild(
        "events",
        "select * replace (amount * $factor as amount) from events anti join unwanted using (customer)",
    )
    with pytest.raises(Refused, match="cannot read 'totals'"):
        branch.rebuild("events", "from events semi join totals using (customer)")
    with pytest.raises(Refused, match="does not read 'events'"):
        branch.rebuild("events", "from daily")
    merge(branch)
    assert rows(main, "events") == [(1, "ada", 30), (3, "ada", 90)]


def test_the_request_says_which_columns_types_and_rows_go(main, branch):
    branch.rebuild("days", "select id::bigint as id, amount as cents from days where id > 1")
    branch.transform("days", "select id, amount as cents from daily")
    (info,) = branch.submit("Tidy").info.rebuilds
    assert info.effects == (
        "The column customer (String) goes, with its values.",
        "The column id changes from Integer to Long.",
        "The column amount is renamed to cents.",
        "1 of its 2 rows goes, leaving 1.",
    )
    assert info.queries == ("select id::bigint as id, amount as cents from days where id > 1",)


def test_the_request_warns_where_the_code_does_not_fit_the_rebuilt_rows(branch):
    branch.rebuild("days", "select id::bigint as id, customer, amount from days")
    branch.rebuild("log", "select id, amount from log")
    days, log = branch.submit("Tidy").info.rebuilds
    assert "'id' of 'days' is Long, but" in days.warnings[0]
    assert log.warnings == ("Its code still gives 'customer', so its next batch brings that back.",)


@pytest.mark.parametrize(
    "change",
    [
        lambda branch: (branch.rebuild("events", WIDER), branch.rebuild("events+")),
        lambda branch: branch.rename("events", "sales"),
    ],
    ids=["a wider key", "another name"],
)
def test_a_reader_in_another_dataflow_is_not_broken_unasked(project, main, branch, change):
    report = project.as_user("bob").create_dataflow("report")
    report.main.transform("ids", "select id from shop.events")
    report.main.transform("fine", "from shop.daily")
    report.deploy()
    change(branch)
    request = branch.submit("Change")
    assert [each.name for each in request.info.reached if each.problem] == ["report.ids"]
    with pytest.raises(Refused, match="--break-readers"):
        request.approve()
    assert request.approve(break_readers=True).status == "approved"
    assert "report.ids" in str(project.as_user("bob").whoami())


def test_a_rehearsal_shows_the_rows_and_publishes_nothing(main, branch):
    before = everything(main)
    branch.rebuild("events", WITHOUT_BO)
    request = branch.submit("Widen")
    with pytest.raises(Refused, match="not known"):
        request.diff("events")
    request.rehearse()
    assert (request.diff("events").info.removed, request.diff("events").info.added) == (1, 0)
    assert everything(main) == before


def test_only_the_dataflows_owner_approves_it(project, shop, main):
    bobs = as_user(shop, "bob").create_branch("fix")
    bobs.transform("other", "from events")
    request = bobs.submit("Tidy", approver="cy")
    bobs.rebuild("events", WITHOUT_BO)
    with pytest.raises(Refused, match="only the dataflow's owner, ann"):
        project.as_user("cy").request(request.id).approve()
    assert [each.id for each in project.whoami().inbox] == [request.id]
    project.request(request.id).approve()
    assert len(rows(main, "events")) == 2
    for who, where in ((main, "production"), (as_user(bobs, "cy"), "bob")):
        with pytest.raises(Refused, match=where):
            who.rebuild("events", "from events")


def test_an_older_branch_blocks_nothing_and_is_told_to_update(shop, main, branch):
    older = shop.create_branch("older")
    older.import_frame("events", events((9, "zed", 90)))
    older.transform("count", "select count(*) as n from daily")
    branch.rebuild("events", "select * replace (id::varchar as id) from events")
    branch.transform("log", "select id::int as id, customer, amount from events")
    merge(branch)
    assert "%branch update" in older.dataset("events").info.origin.stale
    with pytest.raises(Refused, match="%branch update"):
        older.import_frame("events", events((8, "yan", 80)))
    merge(older)
    assert types(main, "events")["id"] == "String"
    older.update()
    older.run("events+")
    assert rows(older, "events") == [("9", "zed", 90)], "Its own copy goes through the rebuild too."


@pytest.mark.parametrize("rebuilt_again", [False, True])
def test_an_update_keeps_rows_imported_after_a_rebuild_that_was_undone(shop, main, branch, rebuilt_again):
    branch.rebuild("daily", "from daily where id > 9")
    branch.undo_rebuild("daily")
    if rebuilt_again:
        branch.rebuild("daily", "from daily where id > 0")
    branch.import_frame("daily", events((9, "zed", 90)))
    (other := shop.create_branch("other")).transform("count", "select count(*) as n from events")
    merge(other)

    assert branch.update().info.rows_lost == ()

    assert rows(branch, "daily") == [(9, "zed", 90)]
    branch.transform("more", "from count")
    merge(branch)
    assert rows(main, "daily") == [(2, "bo", 2)]


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("name", ["daily", "today"])
def test_an_update_asks_before_imported_rows_go_since_both_sides_have_rebuilt(shop, branch, imported, name):
    branch.rebuild("daily", "select * replace (amount + 1 as amount) from daily")
    if imported:
        branch.import_frame("daily", events((9, "zed", 90)))
    (other := shop.create_branch("other")).rebuild(
        "daily", "select * replace (amount * 10 as amount) from daily"
    )
    if name != "daily":
        other.rename("daily", name)
    merge(other)

    if imported:
        with pytest.raises(Refused, match=rf"own rows of '{name}' \(1 row\)"):
            branch.update()
        assert rows(branch, "daily") == [(9, "zed", 90)]
    lost = branch.update(lose_rows=imported).info.rows_lost

    assert [(each.dataset, each.rows) for each in lost] == [(name, 1)] * imported
    branch.run(f"{name}+")
    assert rows(branch, name) == [(2, "bo", 21)]


def test_outside_readers_see_a_valid_change_of_schema(home, main, branch):
    table = catalog(home).load_table("shop.events")
    ids, snapshot = {field.name: field.field_id for field in table.schema().fields}, table.current_snapshot()
    branch.rebuild("events", "select * replace (id::varchar as id) from events")
    branch.transform("log", "select id::int as id, customer, amount from events")
    merge(branch)
    after = catalog(home).load_table("shop.events")
    now = {field.name: field.field_id for field in after.schema().fields}
    assert after.metadata.table_uuid == table.metadata.table_uuid
    assert now["id"] > max(ids.values())
    assert now["amount"] == ids["amount"]
    assert sorted(after.scan().to_arrow()["id"].to_pylist()) == ["1", "2", "3"]
    assert sorted(after.scan(snapshot_id=snapshot.snapshot_id).to_arrow()["id"].to_pylist()) == [1, 2, 3]
    assert rows(main, "events", version=2)[0] == (1, "ada", 10)


def test_a_partitions_column_may_change_its_type(project, home):
    shop = project.create_dataflow("shop")
    shop.main.import_frame("events", events((1, "ada", 10), (2, "bo", 20)), mode="append", partition_by="id")
    shop.deploy()
    branch = shop.create_branch("fix")
    branch.rebuild("events", "select * replace (id::varchar as id) from events")
    request = merge(branch)
    assert catalog(home).load_table("shop.events").scan("id = '2'").to_arrow()["amount"].to_pylist() == [20]
    request.revert().approve()
    assert catalog(home).load_table("shop.events").scan("id = 2").to_arrow()["amount"].to_pylist() == [20]


def test_columns_that_stay_keep_their_type_and_description(project):
    main = project.create_dataflow("shop").main
    main.import_frame(
        "prices", pa.table({"price": ["1.50"], "note": ["x"]}), types={"price": "decimal(10,2)"}
    )
    main.describe("prices", "note", "Why")
    main.rebuild("prices", "select price, note as reason from prices")
    assert [(each.type, each.description) for each in main.dataset("prices").columns] == [
        ("Decimal(10,2)", None),
        ("String", "Why"),
    ]


@pytest.mark.parametrize("in_a_draft", [True, False])
def test_a_rebuild_can_be_taken_back_before_it_is_merged(project, in_a_draft):
    shop = project.create_dataflow("shop")
    shop.main.import_frame("events", events((1, "ada", 10), (2, "bo", 20)), mode="append")
    branch = shop.main if in_a_draft else (shop.deploy(), shop.create_branch("fix"))[1]
    branch.rebuild("events", "select id from events where id = 1", mode="upsert", key="id")
    if in_a_draft:
        with pytest.raises(Refused, match="from before a rebuild"):
            branch.restore_dataset("events", 1)
    branch.undo_rebuild("events")
    assert (rows(branch, "events"), branch.dataset("events").info.mode) == (
        [(1, "ada", 10), (2, "bo", 20)],
        "append",
    )
    with pytest.raises(Refused, match="no rebuild"):
        branch.undo_rebuild("events")
    if not in_a_draft:
        with pytest.raises(Refused, match="nothing"):
            branch.submit("Nothing")


def test_restoring_a_drafts_version_from_before_a_rebuild_loses_no_rows(project):
    main = project.create_dataflow("shop").main
    main.import_frame("events", events((1, "ada", 10), (2, "bo", 20)), mode="append")
    main.rebuild("events", "select id from events where id = 1")
    for version, expected in ((1, [(1, "ada", 10), (2, "bo", 20)]), (2, [(1,)])):
        main.restore(version)
        main.run()
        assert rows(main, "events") == expected


def test_an_exemption_needs_an_erasure(branch):
    with pytest.raises(Invalid, match="--erase"):
        branch.rebuild("events", WITHOUT_BO, exempt="log")


def test_a_query_that_is_only_laid_out_otherwise_is_not_applied_again(branch):
    branch.rebuild("events", "select * replace (amount * 2 as amount) from events")
    branch.rebuild("events", "-- In cents\nSELECT * REPLACE (amount * 2 AS amount)\nFROM events")
    assert rows(branch, "events")[0] == (1, "ada", 20)


def test_a_column_that_takes_anothers_name_is_said_to_replace_it(branch):
    branch.rebuild("daily", "select customer, amount as id from daily")
    assert branch.submit("Swap").info.rebuilds[0].effects[:2] == (
        "The column id (Integer) goes, with its values.",
        "The column amount is renamed to id.",
    )


def test_a_query_over_a_branchs_own_copy_says_so(branch):
    branch.transform("log", "select id, customer, amount * 100 as amount from events")
    branch.run("log")
    assert "branch's own rows" in notes(
        branch.rebuild("log", "select * replace (amount * 100 as amount) from log")
    )
    assert "own copy" in branch.submit("Cents").info.rebuilds[0].effects[-1]
    branch.clone("log")
    assert "own rows" not in notes(branch.run("log"))
    assert rows(branch, "log")[0] == (1, "ada", 1000)


def test_a_batch_that_a_query_emptied_is_not_at_hand_for_a_history_that_closes_keys(project):
    main = project.create_dataflow("shop").main
    main.import_frame("events", events((1, "ada", 10), (2, "bo", 20)), mode="append")
    main.transform("versions", "from events", mode="history", key="id", close_missing=True)
    main.import_frame("events", events((2, "bo", 21)))
    main.run()
    main.rebuild("events", WITHOUT_BO)
    with pytest.raises(Refused, match="no longer hold 1 of the 2"):
        main.rebuild("versions")


def test_a_mode_that_another_dataflow_cannot_take_batches_from_needs_breaking_it(project, branch):
    report = project.create_dataflow("report")
    report.main.transform("versions", "from shop.events", mode="history", key="id", close_missing=True)
    report.deploy()
    branch.rebuild("events", "from events", mode="upsert", key="id")
    with pytest.raises(
        Refused, match=r"(?s)report\.versions.*only the rows that each batch wrote.*--break-readers"
    ):
        merge(branch)
