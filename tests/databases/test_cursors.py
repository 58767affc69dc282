"""`--cursor` and `--lookback`: no row is lost, and none comes twice."""

import pytest

from branchflow_jupyter import RunFailed

from ..leaks.searching import in_database
from ..support import column, ids
from .conftest import WITH_SERVERS

pytestmark = WITH_SERVERS


def add(database, *rows):
    """Each row is an id and a minute past noon."""
    values = ", ".join(f"({id_}, 'n{id_}', '2024-01-01 12:{minute:02}:00')" for id_, minute in rows)
    database(f"insert into t (id, name, at) values {values}")


def start(database, main, at="timestamp", **options):
    database(f"create table t (id int, name varchar(9), at {at})")
    main.add_connection("shop", database.url())
    main.transform(
        "log", "select * from t", connection="shop", **{"cursor": "at", "mode": "append", **options}
    )


def fetch(branch):
    return branch.run("log").info.steps[0].rows


def test_ties_and_late_rows_come_once(database, main):
    start(database, main, lookback="10m")
    assert fetch(main) == 0
    add(database, (1, 0), (2, 20), (2, 20))
    assert fetch(main) == 3
    assert fetch(main) == 0

    add(database, (2, 20), (3, 20), (4, 10), (5, 9), (6, 21))

    assert (fetch(main), fetch(main)) == (4, 0)
    assert ids(main) == [1, 2, 2, 2, 3, 4, 6]


def test_an_upsert_takes_the_rows_that_changed(remote, main):
    start(remote, main, "timestamptz" if remote.kind == "postgresql" else "datetime", mode="upsert", key="id")
    add(remote, (1, 0), (2, 5))
    fetch(main)
    remote("update t set name = 'unseen' where id = 1", "update t set name = 'tied' where id = 2")
    add(remote, (3, 5))

    fetch(main)

    assert column(main, "log", "name") == ["n1", "n3", "tied"]
    main.transform("reader", "from log")
    main.run()
    assert main.run("log+").outcomes["reader"] == "current"


@pytest.mark.parametrize(
    ("options", "at", "expected"),
    [
        ({"lookback": "10 minutes"}, "text", [1, 2, 3, 9]),
        ({"cursor": "id", "lookback": "6"}, "text", [1, 3, 9]),
        ({"mode": "history", "key": "id", "latest_by": "at"}, "timestamp", [1, 3, 9]),
    ],
)
def test_other_cursors(sqlite, main, options, at, expected):
    start(sqlite, main, at, **options)
    add(sqlite, (1, 0), (9, 20))
    fetch(main)
    add(sqlite, (2, 10), (3, 20))

    fetch(main)

    assert ids(main) == expected


def test_a_changed_query_repeats_no_row(sqlite, main):
    start(sqlite, main, lookback="1h")
    add(sqlite, (1, 0), (2, 0))
    fetch(main)
    sqlite("alter table t add column extra int default 5")
    assert (fetch(main), fetch(main)) == (0, 0)

    main.transform("log", "select id, upper(name) as name, at from t")
    add(sqlite, (3, 0))

    assert (fetch(main), fetch(main)) == (1, 0)
    assert column(main, "log", "name") == ["N3", "n1", "n2"]
    main.transform("log", "select id, name, at from t", cursor="id", lookback="")
    add(sqlite, (4, 0))
    assert (fetch(main), ids(main)) == (1, [1, 2, 3, 4])


def test_a_row_that_changes_under_its_cursor_is_not_appended_again(sqlite, main):
    start(sqlite, main)
    add(sqlite, (1, 0))
    fetch(main)
    sqlite("update t set name = 'changed'")
    add(sqlite, (2, 0))
    with pytest.raises(RunFailed, match="--key"):
        fetch(main)

    main.transform("log", "select * from t", key="id")

    assert (fetch(main), ids(main)) == (1, [1, 2])


def test_rows_that_are_fetched_again_are_not_passed_on_again(sqlite, main):
    start(sqlite, main)
    main.transform("copy", "from log", mode="append")
    main.transform("send", "from log", to_connection="shop", table="sent", mode="append")
    for number in (1, 2):
        add(sqlite, (number, number))
        main.run("log+")
    main.restore_dataset("log", 1)
    add(sqlite, (3, 3))

    with pytest.raises(RunFailed, match="Restore 'copy'"):
        main.run("log")
    main.restore_dataset("copy", 1)
    with pytest.raises(RunFailed, match="Drop the table"):
        main.run("log+")

    assert (ids(main, "copy"), sqlite.column("sent")) == ([1, 2, 3], [1, 2])


def test_nor_are_they_further_down_or_in_another_dataflow(sqlite, project, main):
    start(sqlite, main)
    main.transform("copy", "from log", mode="append")
    add(sqlite, (1, 1))
    main.run("log+")
    project.dataflow("shop").deploy()
    main.reference("copy")
    other = project.create_dataflow("other").main
    other.transform("near", "from shop.copy", mode="append")
    other.transform("far", "from near", mode="append")
    other.run()
    add(sqlite, (2, 2))
    main.run("log+")
    other.run()
    for name in ("log", "copy"):
        main.restore_dataset(name, 1)
    add(sqlite, (3, 3))
    main.run("log+")

    for name in ("near", "far"):
        with pytest.raises(RunFailed, match=f"Restore '{name}'"):
            other.run()
        other.restore_dataset(name, 1)
    other.run()

    assert ids(other, "near") == ids(other, "far") == [1, 2, 3]


def test_a_cursor_that_cannot_tell_is_refused(sqlite, main):
    start(sqlite, main)
    add(sqlite, (1, 0))
    fetch(main)
    for query, options, said in (
        ("select id, name from t", {}, "no column 'at'"),
        ("select id, nullif(at, at) as at from t", {}, "null in some rows"),
        ("select *, id as other from t", {"cursor": "other"}, "appended again"),
        ("select * from t", {"cursor": "name"}, "no time like"),
        ("select * from t", {"cursor": "at", "lookback": "5"}, "cannot look back"),
    ):
        main.transform("log", query, overwrite=True, **options)
        with pytest.raises(RunFailed, match=said):
            fetch(main)

    assert ids(main) == [1]


def test_the_cursor_goes_where_the_rows_go(sqlite, project, main, home):
    start(sqlite, main, sensitivity="confidential")
    main.check("small", "from log where id > 90", on="log")
    add(sqlite, (1, 0))
    project.dataflow("shop").deploy()
    add(sqlite, (2, 1), (99, 2))
    with pytest.raises(RunFailed, match="Nothing was published"):
        fetch(main)
    sqlite("delete from t where id = 99")
    assert (fetch(main), ids(main)) == (1, [1, 2])

    branch = project.dataflow("shop").create_branch("fix")
    branch.add_connection("shop", sqlite.url())
    add(sqlite, (3, 3))
    assert fetch(branch) == 3
    branch.clone("log")
    assert fetch(branch) == 1
    branch.reset("log")
    assert fetch(branch) == 3

    main.restore_dataset("log", 1)
    assert (fetch(main), ids(main)) == (2, [1, 2, 3])
    assert in_database(home, "2024-01-01") == []
