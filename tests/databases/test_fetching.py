"""Queries of real databases: their types, their variables, and that they cannot write."""

import datetime as dt
from decimal import Decimal

import pytest

from branchflow_jupyter import BranchflowError, RunFailed

from ..support import ids
from .conftest import WITH_SERVERS

pytestmark = WITH_SERVERS

UTC = dt.UTC
NOON = dt.datetime(2024, 2, 29, 12, 0, 0, 123456)
KEPT = {
    "postgresql": [
        ("smallint", "-32768", "Integer", -32768),
        ("bigint", "9223372036854775807", "Long", 2**63 - 1),
        ("real", "16777216", "Float", 16777216.0),
        ("float8", "0.1::float8 + 0.2", "Double", 0.1 + 0.2),
        ("numeric(38,20)", "0.12345678901234567891", "Decimal(38,20)", Decimal("0.12345678901234567891")),
        ("numeric(38,0)", "9" * 38, "Decimal(38,0)", Decimal("9" * 38)),
        ("numeric(5,-2)", "12300", "Decimal(18,0)", 12300),
        ("numeric", "1.5" + "0" * 70, "Decimal(38,18)", Decimal("1.5")),
        ("cents", "1.25", "Decimal(18,2)", Decimal("1.25")),
        ("boolean", "true", "Boolean", True),
        ("text", "'é😀'", "String", "é😀"),
        ("bytea", "'\\x00ff'", "Binary", b"\0\xff"),
        ("date", "'0001-01-01'", "Date", dt.date.min),
        ("timestamp", f"'{NOON}'", "Timestamp", NOON),
        ("timestamptz", f"'{NOON}+00'", "Timestamp with time zone", NOON.replace(tzinfo=UTC)),
        ("uuid", f"'{'a' * 32}'", "String", "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"),
        ("jsonb", "'[1.10]'", "String", "[1.10]"),
        ("mood", "'glad'", "String", "glad"),
        ("oid", "4294967295", "Long", 2**32 - 1),
        ("int[]", "'{1,null}'", "Array<Integer>", [1, None]),
        ("numeric(4,1)[]", "'{1.5}'", "Array<Decimal(38,18)>", [Decimal("1.5")]),
        ("mood[]", "'{glad}'", "Array<String>", ["glad"]),
    ],
    "mysql": [
        ("tinyint unsigned", "255", "Integer", 255),
        ("int unsigned", "4294967295", "Long", 2**32 - 1),
        ("bigint unsigned", "18446744073709551615", "Decimal(20,0)", 2**64 - 1),
        ("int(5) zerofill", "7", "Long", 7),
        ("float", "16777216", "Float", 16777216.0),
        ("double", "0.1e0 + 0.2e0", "Double", 0.1 + 0.2),
        ("decimal(38,20)", "0.12345678901234567891", "Decimal(38,20)", Decimal("0.12345678901234567891")),
        ("decimal(65,2)", "-1.25", "Decimal(38,2)", Decimal("-1.25")),
        ("bit(1)", "1", "Boolean", True),
        ("bit(9)", "257", "Decimal(20,0)", 257),
        ("text", "'é😀'", "String", "é😀"),
        ("varchar(3) character set latin1 collate latin1_bin", "'é'", "String", "é"),
        ("varbinary(2)", "x'00ff'", "Binary", b"\0\xff"),
        ("date", "'1000-01-01'", "Date", dt.date(1000, 1, 1)),
        ("datetime(6)", f"'{NOON}'", "Timestamp", NOON),
        ("timestamp(6) null", f"'{NOON}+00:00'", "Timestamp with time zone", NOON.replace(tzinfo=UTC)),
        ("year", "2024", "Integer", 2024),
        ("json", "'[1]'", "String", "[1]"),
        ("enum('glad')", "'glad'", "String", "glad"),
    ],
    "sqlite": [
        ("integer", "9223372036854775807", "Long", 2**63 - 1),
        ("real", "0.1 + 0.2", "Double", 0.1 + 0.2),
        ("numeric", "2.0", "Double", 2.0),
        ("decimal(10,2)", "1.1", "Decimal(18,2)", Decimal("1.10")),
        ("boolean", "1", "Boolean", True),
        ("text", "'007'", "String", "007"),
        ("blob", "x'00ff'", "Binary", b"\0\xff"),
        ("date", "'2024-02-29'", "Date", NOON.date()),
        ("datetime", f"'{NOON}'", "Timestamp", NOON),
        (
            "timestamp",
            "'2024-02-29T13:00:00.123456+01:00'",
            "Timestamp with time zone",
            NOON.replace(tzinfo=UTC),
        ),
    ],
}
NOT_KEPT = {
    "postgresql": [
        "'NaN'::numeric",
        "1e-19",
        "2::numeric ^ 128 + 1",
        "'infinity'::timestamptz",
        "'-infinity'::date",
        "array[[1], [2]]",
        "interval '1 month'",
    ],
    "mysql": ["(select odd from zero)", "time '10:00'", f"{'9' * 39}"],
    "sqlite": [
        "column1 from (values (1), ('one'))",
        "column1 from (values (0.5), (9007199254740993))",
        "odd from zero",
    ],
}


def fetched(main, query, name="rows", **options):
    main.transform(name, query, connection="shop", **options)
    main.run(name)
    return main.read(name).to_pylist()


def test_every_type_is_kept_exactly(database, main):
    declared, values, types, expected = zip(*KEPT[database.kind], strict=True)
    if database.kind == "postgresql":
        database("create type mood as enum ('glad')", "create domain cents as numeric(9,2)")
    database(f"create table t ({', '.join(f'c{n} {each}' for n, each in enumerate(declared))})")
    main.add_connection("shop", database.url())

    assert fetched(main, "select * from t") == []
    if database.kind == "sqlite":
        main.delete_transformation("rows")  # Only values tell whether its times have zones.
    database(f"insert into t values ({', '.join(values)}), ({', '.join(['null'] * len(values))})")
    full, empty = fetched(main, "select * from t; -- all of it", overwrite=True)

    assert [each.type for each in main.dataset("rows").columns] == list(types)
    assert (tuple(full.values()), set(empty.values())) == (expected, {None})


def test_what_cannot_be_kept_is_refused_by_name(database, main):
    if database.kind != "postgresql":
        database("create table zero (odd date)", "insert into zero values ('0000-00-00')")
    main.add_connection("shop", database.url())
    for number, value in enumerate(NOT_KEPT[database.kind]):
        value, _, source = value.partition(" from ") if database.kind == "sqlite" else (value, "", "")
        query = f"select 1 as fine, {value} as odd {source and 'from'} {source}"
        with pytest.raises(RunFailed, match=r"Column 'odd' .* cannot hold exactly"):
            fetched(main, query, f"rows{number}")

    as_text = fetched(main, query, f"rows{number}", types={"odd": "varchar"})

    assert (
        as_text[0]["odd"] == {"postgresql": "1 mon", "mysql": "9" * 39, "sqlite": "0000-00-00"}[database.kind]
    )


def test_variables_are_values_and_quotes_are_left_alone(database, main):
    hostile = "x\\' or 1=1; -- */ $day %s :a ? é"
    database("create table t (id int, day date)", "insert into t values (1, '2024-01-01'), (2, '2024-01-02')")
    main.add_connection("shop", database.url())
    for name, value in {
        "word": hostile,
        "day": dt.date(2024, 1, 2),
        "n": -1,
        "ids": [2, 3],
        "none": [],
    }.items():
        main.set_variable(name, value)
    own = {"postgresql": "$q$ '$x $q$", "mysql": "' \\'$x '", "sqlite": "' ''$x '"}[database.kind]
    skipped = "/*!99999 , $word */" * (database.kind == "mysql")
    query = f"""select case when id > 0 then $word end as word, 1-$n as two, {own} as quoted {skipped},
        '100%' as share /* $y */ from t -- $z
        where day >= $day and id in $ids and id in ($ids) and id not in $none"""

    assert fetched(main, query) == [{"word": hostile, "two": 2, "quoted": " '$x ", "share": "100%"}]


def test_a_query_cannot_write(database, main):
    database("create table t (id int)", "insert into t values (1)")
    attempts = [
        "delete from t",
        "select 1; delete from t",
        "select 1) as q; delete from t; select * from (select 1",
    ]
    if database.kind == "postgresql":
        database("create function wipe() returns int language sql as 'delete from t returning id'")
        unlocking = "select set_config('transaction_read_only', 'off', true), wipe()"
        attempts += ["select wipe()", unlocking, "with d as (delete from t returning id) select * from d"]
    elif database.kind == "mysql":
        database("create function wipe() returns int deterministic begin delete from t; return 1; end")
        attempts += ["select wipe()", "select 1 /*!) as q into outfile 'out' from (select 1 */"]
    else:
        attempts += ["with d as (select 1) delete from t returning id"]
    main.add_connection("shop", database.url())

    for query in attempts:
        with pytest.raises(BranchflowError, match=r"refused it|one query|must be a query|parentheses"):
            fetched(main, query)

    assert database.column("t") == [1]


def test_a_databases_error_leaves_out_confidential_rows_and_secrets(postgresql, main):
    postgresql("create table t as select 'rowmarker' as name")
    main.add_connection("shop", postgresql.url())

    with pytest.raises(RunFailed, match="PostgreSQL refused it") as caught:
        fetched(main, "select name::int from t", sensitivity="confidential")

    assert ("rowmarker" in str(caught.value), "rowmarker" in caught.value.whole) == (False, True)
    assert "through 'shop': invalid input syntax" in caught.value.whole
    main.set_secret("key", "it's\\a\\marker")
    with pytest.raises(RunFailed, match="LINE 1") as quoting:
        fetched(main, "select $key::int", "other")
    assert "marker" not in quoting.value.whole


def test_sqlite_numbers_follow_the_column_that_the_dataset_has(sqlite, main):
    sqlite("create table t (id)", "insert into t values (1), (2.5)")
    main.add_connection("shop", sqlite.url())
    fetched(main, "select * from t")
    assert ids(main, "rows") == [1, 2.5]

    sqlite("delete from t where id = 2.5")

    assert fetched(main, "select * from t") == [{"id": 1.0}]
    with pytest.raises(RunFailed, match="two columns of one name"):
        fetched(main, "select id, id from t")
