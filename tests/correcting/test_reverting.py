from datetime import timedelta

import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed, connect
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.maintenance.backups import back_up
from branchflow_jupyter.service.maintenance.gc import clean

from ..support import merge, python
from .conftest import events, rows, types

ORIGINAL = [(1, "ada", 10), (2, "bo", 20), (3, "ada", 30)]


def test_the_old_dataset_comes_back_with_the_batches_that_came_since(project, main, branch):
    branch.rebuild("events", "select id::bigint as id, customer as buyer, amount from events where id <> 2")
    branch.transform("log", "select id::int as id, buyer as customer, amount from events")
    branch.transform(
        "totals", "select buyer as customer, sum(amount)::bigint as amount from events group by all"
    )
    request = merge(branch)
    main.import_frame("events", pa.table({"id": [4], "buyer": ["cy"], "amount": [40]}))
    main.run()
    request.revert().approve()
    assert types(main, "events") == {"id": "Integer", "customer": "String", "amount": "Long"}
    assert rows(main, "events") == rows(main, "log") == [*ORIGINAL, (4, "cy", 40)]
    assert rows(main, "totals") == [("ada", 40), ("bo", 20), ("cy", 40)]


def test_a_later_value_that_does_not_fit_stops_the_revert(project, main, branch):
    branch.rebuild("events", "select * replace (id::bigint as id) from events")
    branch.rebuild("events+")
    request = merge(branch)
    main.import_frame("events", pa.table({"id": [2**40], "customer": ["cy"], "amount": [40]}))
    with pytest.raises(RunFailed, match="does not fit Integer"):
        request.revert().approve()
    assert len(rows(main, "events")) == 4


def test_a_backfilled_step_takes_the_later_batches_again_with_its_old_code(project, main, branch):
    branch.transform("log", "select id::varchar as id, amount * 2 as amount from events", rebuild=True)
    request = merge(branch)
    main.import_frame("events", events((4, "cy", 40)))
    main.run()
    request.revert().approve()
    assert rows(main, "log") == [*ORIGINAL, (4, "cy", 40)]


def test_a_step_keeps_the_later_batches_that_its_feed_no_longer_has(project, main, branch):
    branch.rebuild("days", "from days where id > 1")
    request = merge(branch)
    for number in (3, 4):
        main.import_frame("daily", events((number, "cy", number)))
        main.run()
    request.revert().approve()
    assert [row[0] for row in rows(main, "days")] == [1, 2, 3, 4]


def test_an_extractor_goes_on_from_its_latest_state(project, shop, main, branch):
    body = "ctx.state['n'] = n = ctx.state.get('n', 0) + 1\nreturn pd.DataFrame({'n': [n]})"
    python(branch, "ticks", body, "ctx", mode="append")
    merge(branch)
    fix = shop.create_branch("scale")
    fix.rebuild("ticks", "select n * 100 as n from ticks")
    request = merge(fix)
    main.run("ticks")
    request.revert().approve()
    main.run("ticks")
    assert rows(main, "ticks") == [(1,), (2,), (3,)]


@pytest.mark.parametrize("later", [False, True])
def test_a_replace_source_has_its_latest_batch_under_the_old_contract(project, main, branch, later):
    branch.rebuild("daily", "select * replace (id::bigint as id, 0::bigint as amount) from daily")
    branch.transform("days", "select * replace (id::int as id) from daily")
    request = merge(branch)
    if later:
        main.import_frame("daily", pa.table({"id": [3], "customer": ["cy"], "amount": [3]}))
    request.revert().approve()
    assert rows(main, "daily") == [(3, "cy", 3) if later else (2, "bo", 2)]
    assert types(main, "daily")["id"] == "Integer"
    assert [row[0] for row in rows(main, "days")] == [1, 2, 3][: 2 + later]


def test_a_keyed_dataset_takes_later_deletions_and_rows_that_changed_nothing_then(project):
    shop = project.create_dataflow("shop")

    def load(*each, **options):
        table = pa.Table.from_pylist([dict(zip(("id", "town", "gone"), row, strict=True)) for row in each])
        shop.main.import_frame("people", table, **options)

    load(
        (1, "Ayr", False),
        (2, "Bath", False),
        (3, "Crewe", False),
        mode="upsert",
        key="id",
        deleted_when="gone",
    )
    shop.deploy()
    branch = shop.create_branch("fix")
    branch.rebuild("people", "select * replace (upper(town) as town) from people")
    request = merge(branch)
    load((1, "AYR", False), (2, "", True))
    request.revert().approve()
    assert rows(shop.main, "people") == [(1, "AYR", False), (3, "Crewe", False)]


def test_a_replace_step_gets_its_old_columns_back(project, main, branch):
    branch.transform("totals", "select sum(amount)::varchar as amount from events", rebuild=True)
    merge(branch).revert().approve()
    assert rows(main, "totals") == [("ada", 40), ("bo", 20)]


def test_the_revert_can_be_reverted_and_the_branch_submitted_again(project, main, branch):
    branch.rebuild("events", "select * replace (amount + 1 as amount) from events")
    undoing = merge(branch).revert().approve()
    again = undoing.revert().approve()
    assert [row[2] for row in rows(main, "events")] == [11, 21, 31]
    again.revert().approve()
    branch.transform("other", "from daily")
    merge(branch)
    assert [row[2] for row in rows(main, "events")] == [11, 21, 31]


def test_a_later_rebuild_is_reverted_first(project, shop, main, branch):
    branch.rebuild("events", "from events where id <> 1")
    first, other = merge(branch), shop.create_branch("other")
    other.rebuild("events", "from events where id <> 2")
    second, undoing = merge(other), first.revert()
    with pytest.raises(Refused, match="rebuilt again since"):
        undoing.approve()
    second.revert().approve()
    undoing.show().approve()
    assert rows(main, "events") == ORIGINAL


def test_it_is_refused_once_the_history_has_let_the_old_rows_go(project, home, main, branch):
    branch.rebuild("events", "from events where id <> 1")
    request = merge(branch)
    clean(Service(home).project, "ann", retention=timedelta())
    with pytest.raises(Refused, match="no longer kept"):
        request.revert().approve()


def test_a_backup_keeps_what_a_revert_needs(home, tmp_path, branch):
    branch.rebuild("days", "select id::bigint as id from days")
    branch.transform("days", "select id::bigint as id from daily")
    request = merge(branch)
    back_up(Service(home).project, tmp_path / "copy", "ann")
    copy = connect(tmp_path / "copy", "ann")
    copy.request(request.id).revert().approve()
    assert rows(copy.dataflow("shop").main, "days") == [(1, "ada", 1), (2, "bo", 2)]


def test_a_branch_takes_back_its_own_rebuild_and_not_one_that_landed_before_it(shop, main, branch):
    other, start = shop.create_branch("other"), branch.info().version
    other.rebuild("events", "from events where id <> 1")
    branch.rebuild("events", "from events where id <> 2")
    merge(other)
    merge(branch)
    branch.restore(start)
    merge(branch)
    assert rows(main, "events") == ORIGINAL[1:]


def test_nor_one_that_landed_after_it(shop, main, branch):
    start = branch.info().version
    branch.rebuild("events", "from events where id <> 1")
    merge(branch)
    other = shop.create_branch("other")
    branch.rebuild("events", "from events where id <> 3")
    branch.undo_rebuild("events")
    branch.restore(start)
    other.rebuild("events", "from events where id <> 2")
    merge(other)
    with pytest.raises(Refused, match="rebuilt again since"):
        merge(branch)
    assert rows(main, "events") == ORIGINAL[2:]


def test_a_clone_goes_back_to_productions_rows_and_not_to_the_copy_that_it_replaced(shop, branch):
    other = shop.create_branch("other")
    start = other.info().version
    other.import_frame("events", events((9, "zed", 90)))
    branch.rebuild("events", "from events where id <> 1")
    merge(branch)
    other.update()
    other.clone("events")
    other.restore(start)
    other.run()
    assert rows(other, "events") == ORIGINAL


def test_a_step_goes_back_to_its_reset_rows_though_the_step_before_it_fails(project):
    main = project.create_dataflow("draft").main
    main.import_frame("daily", events((1, "ada", 10)))
    main.transform("clean", "from daily")
    main.transform("log", "from clean", mode="append")
    main.run()
    main.reset("log")
    main.transform("clean", "from daily where error('broken')")
    broken = main.info().version
    main.transform("clean", "from daily")
    main.rebuild("log")
    main.import_frame("daily", events((2, "bo", 20)))
    main.restore(broken)
    with pytest.raises(RunFailed, match="broken"):
        main.run()
    assert rows(main, "log") == [(1, "ada", 10)]


@pytest.mark.parametrize("merged", [True, False])
def test_going_back_remembers_a_batch_that_changed_no_row(project, merged):
    def see(branch, name, at):
        seen = pa.table({"id": [1], "name": [name], "at": [at]})
        branch.import_frame("people", seen, mode="history", key="id", latest_by="at")

    shop = project.create_dataflow("people")
    see(shop.main, "A", 1)
    shop.deploy()
    see(shop.main, "A", 4)
    branch = shop.create_branch("fix")
    branch.rebuild("people", "select * replace (lower(name) as name) from people")
    if merged:
        merge(branch).revert().approve()
    else:
        branch.undo_rebuild("people")
    see(where := shop.main if merged else branch, "B", 2)
    assert sorted(row[1:3] for row in rows(where, "people")) == [("A", 1), ("A", 4), ("B", 2)]


def test_a_rebuild_that_both_sides_have_undone_blocks_no_merge(main, branch):
    before, version = rows(main, "log"), branch.info().version
    branch.rebuild("log", "from log where id > 1")
    merge(branch).revert().approve()
    branch.restore(version)
    branch.transform("count", "select count(*) as n from log")

    branch.update()
    merge(branch)

    assert (rows(main, "log"), rows(main, "count")) == (before, [(3,)])
