"""On Spark too a step computes only what changed, and then has the rows of a whole run."""

from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import RunFailed

from ..refreshing.conftest import rows, ways

pytestmark = pytest.mark.xdist_group("spark")

# The last moment of a day and a month in UTC, and the first of the next.
LAST, FIRST = datetime(2024, 1, 31, 23, 59, 59, 999_999), datetime(2024, 2, 1)
ODD = "O'Hare\\ a=b/é"
PARTITIONS = {"day": "month(day)", "sold": "day(sold)", "zoned": "day(zoned)", "town": "town"}


def sales(*each):
    """Each row is a time, a town and an amount."""
    times, towns, amounts = zip(*each, strict=True)
    return pa.table(
        {
            "day": pa.array([time and time.date() for time in times], pa.date32()),
            "sold": pa.array(times, pa.timestamp("us")),
            "zoned": pa.array(
                [time and time.replace(tzinfo=UTC) for time in times], pa.timestamp("us", "UTC")
            ),
            "town": pa.array(towns, pa.string()),
            "amount": amounts,
        }
    )


@pytest.fixture
def main(project, remote):
    main = project.create_dataflow("shop").main
    main.use_cluster(remote)
    first = sales((LAST, ODD, 1), (FIRST, "", 2), (datetime(1969, 12, 31, 12), "Ayr", 4), (None, None, 8))
    main.import_frame("sales", first, mode="append", partition_by="month(day)")
    return main


def test_late_rows_compute_only_themselves_or_their_partitions(main):
    queries = {f"by_{name}": f"select {name}, sum(amount) as n from sales group by 1" for name in PARTITIONS}
    for (name, query), partition_by in zip(queries.items(), PARTITIONS.values(), strict=True):
        main.transform(name, query, partition_by=partition_by)
    queries["doubled"] = "select day, amount * 2 as n from sales where amount > 1"
    queries["stacked"] = "select amount from sales union all select 0"
    for name in ("doubled", "stacked"):
        main.transform(name, queries[name])
    main.run()

    main.import_frame("sales", sales((LAST, ODD, 16), (None, None, 32)))

    assert ways(main.run()) == dict.fromkeys(queries, "2 of 4 partitions") | dict.fromkeys(
        ("doubled", "stacked"), "only the 2 new rows of 'sales'"
    )
    for name, query in queries.items():
        whole = main.query(query).to_arrow().to_pylist()
        assert rows(main, name) == sorted((tuple(row.values()) for row in whole), key=repr)


def test_a_step_never_opens_the_files_that_its_filter_rules_out(home, main):
    files = (home / "warehouse").rglob("*.parquet")
    (january,) = (file for file in files if pq.read_table(file)["sold"].to_pylist() == [LAST])
    january.unlink()
    main.transform("recent", "select amount from sales where day >= '2024-02-01'")
    main.transform("every", "select amount from sales")

    main.run("recent")

    assert rows(main, "recent") == [(2,)]
    with pytest.raises(RunFailed, match=r"\.parquet"):
        main.run("every")


def test_an_upsert_step_replaces_the_rows_of_its_keys(main):
    query = "select town, sold, amount from sales where town is not null"
    main.transform("latest", query, mode="upsert", key="town", latest_by="sold")
    main.run()

    main.import_frame("sales", sales((FIRST, ODD, 16), (LAST, "", 32), (LAST, "Bath", 64)))
    main.run()

    assert {town: amount for town, _, amount in rows(main, "latest")} == {
        ODD: 16,
        "": 2,
        "Ayr": 4,
        "Bath": 64,
    }


def test_macros_are_translated_with_the_query_that_calls_them(main):
    main.set_variable("rate", 10)
    main.macro("scaled", "create macro scaled(x) as x * $rate")
    main.macro(
        "above", "create macro above(n) as table select scaled(amount) as n_ from sales where amount > n"
    )
    main.transform("large", "with sales as (select 0) from above(2)")
    main.macro("beaten", "create macro beaten(x) as exists (from sales where amount > x)")
    main.transform("top", "select amount from sales where not beaten(amount)")

    main.run()

    assert sorted(rows(main, "large")) == [(40,), (80,)]
    assert rows(main, "top") == [(8,)]
