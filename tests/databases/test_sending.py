"""Writers that load a table."""

import json
from contextlib import nullcontext

import pyarrow as pa
import pytest

from branchflow_jupyter import Refused, RunFailed, connect
from branchflow_jupyter.cli import main as command
from branchflow_jupyter.model.contents import FEW_ROWS

from ..support import batch, merge, notes, upgrade_duckdb
from .conftest import WITH_SERVERS

pytestmark = WITH_SERVERS

EVERY_TYPE = """select 1 as i, 9223372036854775807 as l, 0.1::float as f, 0.1::double + 0.2 as d,
    12345678901.25 as "it's ""`100%s", true as b, 'é😀\\''' as s, date '2024-02-29' as day,
    timestamp '2024-02-29 12:00:00.123456' as t, timestamptz '2024-02-29 12:00:00+01' as z, '\\x00\\xff'::blob as raw,
    [1, null] as list, {a: 1.5} as struct, map {'k': 1} as map, '' as empty, null::varchar as absent,
    0.000000000000000001 as tiny, e'a,"\\n\\\\.\\r\\n\\t\\\\N' as lines, ['NULL', null, '', '{"\\,'] as words,
    null::int[] as no_list"""


def send(branch, query, table="sales", **options):
    branch.transform("send", query, to_connection="bi", table=table, overwrite=True, **options)
    return branch.run("send")


def test_every_type_arrives(database, main):
    main.add_connection("bi", database.url())
    send(main, EVERY_TYPE, '"a.b""`; drop%s"')
    quoted = '`a.b"``; drop%s`' if database.kind == "mysql" else '"a.b""`; drop%s"'
    main.transform("back", f"select * from {quoted}", connection="bi")

    main.run("back")

    (got,), (sent,) = main.read("back").to_pylist(), main.query(EVERY_TYPE).to_arrow().to_pylist()
    sent |= {"struct": '{"a": "1.5"}', "map": '{"k": 1}'}
    if database.kind != "postgresql":
        sent |= {name: json.dumps(sent[name]) for name in ("list", "words")}
    if database.kind == "mysql":
        sent["z"] = sent["z"].replace(tzinfo=None)
    assert got == sent


def test_replace_and_upsert_are_all_or_nothing(database, main):
    database(
        "create table sales (id int, amount decimal(9,2) check (amount < 100), note varchar(9) default 'kept')",
        "insert into sales (id, amount) values (9, 9)",
    )
    main.add_connection("bi", database.url())
    assert send(main, "select range as ID, 1 as amount from range(3)").info.steps[0].rows == 3
    failing = (
        ("select range as id, range // 200 as amount from range(30000)", {}, "(?i)check constraint"),
        ("select 1 as id from range(2)", {"mode": "upsert", "key": "id"}, "same in several rows"),
        ("select null::int as id", {}, "null in some rows"),
        ("select 1.5 as id", {}, "'id' has Decimal.* cannot hold exactly"),
        ("select 1 as id, 2 as other", {}, "no column 'other'"),
    )
    for query, options, said in failing if database.kind == "sqlite" else failing[:2]:
        with pytest.raises(RunFailed, match=said):
            send(main, query, **options)
        assert database.column("sales") == [0, 1, 2]

    send(main, "select range as id, 5 as amount from range(2, 4)")

    assert database("select * from sales order by id") == [(n, 1 + 4 * (n > 1), "kept") for n in range(4)]


def test_a_value_that_the_table_would_round_is_refused(remote, main):
    remote("create table sales (amount decimal(9,2), at timestamp(0), day date, share float4)")
    main.add_connection("bi", remote.url())
    second = "timestamp '2024-01-01 00:00:00.5'"

    for value, name in (
        ("1.005", "amount"),
        (second, "at"),
        ("'infinity'::date", "day"),
        (second, "day"),
        ("0.123456789::double", "share"),
    ):
        with pytest.raises(RunFailed, match=f"'{name}' has .* cannot hold exactly"):
            send(main, f'select {value} as "{name}"')

    assert remote("select * from sales") == []


def test_mysql_keeps_keys_apart_and_leaves_no_table_of_a_failed_load(mysql, main):
    mysql("create table old (id int) engine MyISAM")
    main.add_connection("bi", mysql.url())
    with pytest.raises(RunFailed, match="no transactions"):
        send(main, "select 1 as id", "old")
    with pytest.raises(RunFailed, match="cannot hold exactly"):
        send(main, "select 'nan'::double as id")
    assert mysql("show tables") == [("old",)]

    send(main, "select unnest(['a', 'A', 'a ', 'á']) as id", mode="upsert", key="id")

    assert mysql.column("sales") == ["A", "a", "a ", "á"]


def test_append_sends_each_batch_once(database, main):
    main.add_connection("bi", database.url())
    main.import_frame("log", batch(1), mode="append")
    send(main, "from log", mode="append")
    main.import_frame("log", batch(2))
    main.import_frame("log", batch(3))
    assert main.run().info.steps[0].rows == 2

    assert "have been already" in notes(send(main, "from log where id > 0"))
    assert database.column("sales") == [1, 2, 3]
    database("drop table sales")
    main.run("send", force=True)
    assert database.column("sales") == [1, 2, 3]


def test_append_of_other_rows_goes_once_for_each_change(sqlite, main):
    main.add_connection("bi", sqlite.url())
    main.import_frame("daily", batch(1))
    send(main, "select count(*) as id from daily", mode="append", feed="none")
    main.rename("daily", "today")
    main.add_connection("bi", f"{sqlite.url()}?read_timeout=60")
    assert main.run().outcomes == {"send": "computed"}
    main.rename("today", "daily")
    main.import_frame("daily", batch(2))
    main.run()
    assert sqlite.column("sales") == [1, 1]

    main.import_frame("log", batch(1), mode="append")
    main.transform("clean", "from log")
    for query in ("from clean", "from log union all from daily", "from log union all from clean"):
        with pytest.raises(Refused, match="append old ones again"):
            send(main, query, feed="")
    with pytest.raises(Refused, match="whose rows"):
        send(main, "from log join daily using (id)", feed="")
    send(main, "select 7 as id from clean where now() > '2020-01-01'", feed="none")
    main.run("send")
    assert sqlite.column("sales") == [1, 1, 7, 7]


def test_append_is_refused_where_a_replaced_batch_would_be_lost(main):
    main.import_frame("daily", batch(1))
    main.import_frame("log", batch(1), mode="append")

    for query, feed in (
        ("from daily", None),
        ("select count(*) from daily", None),
        ("from daily left join log using (id)", None),
        ("from log join daily using (id)", "daily"),
    ):
        with pytest.raises(Refused, match="would never be sent"):
            send(main, query, mode="append", feed=feed)

    assert main.transformations() == ()


def test_append_repeats_no_row_that_went_by_replace(sqlite, main):
    main.add_connection("bi", sqlite.url())
    main.import_frame("log", batch(1), mode="append")
    send(main, "from log", mode="append")
    main.import_frame("log", batch(2))
    send(main, "from log", mode="replace")

    with pytest.raises(RunFailed, match="would repeat them"):
        send(main, "from log", mode="append")

    assert sqlite.column("sales") == [1, 2]
    sqlite("delete from sales")
    main.run()
    main.import_frame("log", batch(3))
    main.run()
    assert sqlite.column("sales") == [1, 2, 3]


def test_it_is_blocked_on_a_branch_and_approval_sends_through_productions_connection(sqlite, shop, tmp_path):
    shop.main.add_connection("bi", sqlite.url())
    branch = shop.create_branch("fix")
    branch.transform("send", "- from: large", language="steps", to_connection="bi", table="sales")
    branch.add_connection("bi", f"sqlite:///{tmp_path}/test.db?mode=rwc")
    with pytest.raises(Refused, match="it is a writer"):
        branch.run("send")
    branch.mark_safe("send")
    branch.run("send")
    branch.add_connection("bi", sqlite.url())
    assert branch.transformation("send").blocked
    request = branch.submit("Send them")
    request.rehearse()
    assert sqlite("select name from sqlite_master") == []

    request.approve()

    assert sqlite.column("sales") == [2, 3]


def test_a_writer_goes_on_after_a_backfill_that_took_a_new_batch_with_the_old(sqlite, main):
    main.add_connection("bi", sqlite.url())
    main.import_frame("events", pa.table({"id": [1]}), mode="append")
    main.transform("log", "from events", mode="append")
    main.transform("send", "from log", to_connection="bi", table="sent", mode="append")
    main.run("events+")
    main.import_frame("events", pa.table({"id": [2]}))

    main.rebuild("log")
    main.run("log+")

    assert sqlite.column("sent") == [1, 2]


def test_a_batch_that_can_no_longer_be_compared_with_one_that_was_sent_is_refused(
    sqlite, tmp_path, monkeypatch
):
    shop = connect(tmp_path / "here", "ann").create_dataflow("shop")
    shop.main.transform("fetched", "select 1::bigint as id where random() > 2", mode="append")
    shop.deploy()
    (branch := shop.create_branch("change")).add_connection("bi", sqlite.url())
    branch.transform("fetched", f"select range as id from range({FEW_ROWS + 1}) where random() < 2")
    branch.transform("send", "from fetched", to_connection="bi", table="sales", mode="append")
    branch.mark_safe("send")
    branch.run("fetched+")
    upgrade_duckdb(monkeypatch)
    branch.discard("fetched")

    with pytest.raises(RunFailed, match="since DuckDB was upgraded"):
        branch.run("fetched+")

    assert len(sqlite.column("sales")) == FEW_ROWS + 1


def sender(home, sqlite, **options):
    main = connect(home, "ann").create_dataflow("shop").main
    main.import_frame("events", batch(1), mode="append", **options)
    main.add_connection("bi", sqlite.url())
    main.transform("send", "from events", to_connection="bi", table="sales", mode="append")
    return main


def test_a_backup_from_before_the_first_load_knows_what_was_sent(sqlite, tmp_path):
    main = sender(tmp_path / "here", sqlite, sensitivity="confidential")
    assert (
        command(["backup", str(tmp_path / "copy"), "--with-secrets", "--home", str(tmp_path / "here")]) == 0
    )
    main.run("send")

    connect(tmp_path / "copy", "ann").dataflow("shop").main.run("send")

    assert sqlite.column("sales") == [1]


@pytest.mark.parametrize("level", ["internal", "confidential"])
def test_another_project_knows_what_was_sent_or_is_refused(sqlite, tmp_path, level):
    sender(tmp_path / "one", sqlite, sensitivity=level).run("send")

    with pytest.raises(RunFailed, match="Another project") if level == "confidential" else nullcontext():
        sender(tmp_path / "other", sqlite, sensitivity=level).run("send")

    assert sqlite.column("sales") == [1]


def test_production_is_refused_where_a_branch_sent_that_batch_before_an_upgrade(
    sqlite, tmp_path, monkeypatch
):
    shop = connect(tmp_path / "here", "ann").create_dataflow("shop")
    shop.main.import_frame("other", batch(1))
    shop.deploy()
    for each in (shop.main, branch := shop.create_branch("change")):
        each.add_connection("bi", sqlite.url())
    branch.transform("fetched", f"select range as id from range({FEW_ROWS + 1})", mode="append")
    branch.transform("send", "from fetched", to_connection="bi", table="sales", mode="append")
    branch.mark_safe("send")
    branch.run("fetched+")
    upgrade_duckdb(monkeypatch)

    with pytest.raises(RunFailed, match="since DuckDB was upgraded"):
        merge(branch)

    assert len(sqlite.column("sales")) == FEW_ROWS + 1
