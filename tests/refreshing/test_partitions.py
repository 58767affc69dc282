from datetime import UTC, date, datetime

import polars as pl
import pyarrow as pa
import pytest

from branchflow_jupyter import BranchflowError, Invalid, NotFound, Refused, RunFailed, connect
from branchflow_jupyter.cli import main as command
from branchflow_jupyter.model.paging import Filter

from ..support import catalog, merge, python, states
from .conftest import FEBRUARY, JANUARY, MARCH, rows, sales, ways

TIMES = [
    datetime(1969, 12, 31, 23, 59),
    datetime(2024, 1, 31, 23, 59, 59, 999_999),
    datetime(2024, 2, 1),
    None,
]
EVERY_KIND = pa.table(
    {
        "day": [each and each.date() for each in TIMES],
        "at": TIMES,
        "zoned at": [each and each.replace(tzinfo=UTC) for each in TIMES],
        "text": ["", "../a=b/'\0é", "NULL", None],
        "n": [-1, 0, 2**40, None],
        "flag": [True, False, False, None],
    }
)


@pytest.mark.parametrize(
    "partition_by",
    [
        *EVERY_KIND.column_names,
        *(f"{unit}({column})" for unit in ("year", "month", "day") for column in ("day", "at", "zoned at")),
        ("MONTH( day )", '"Text"'),
    ],
)
def test_outside_readers_see_the_spec_and_the_values_that_iceberg_defines(project, home, partition_by):
    dataflow = project.create_dataflow("shop")
    dataflow.main.import_frame("kinds", EVERY_KIND, partition_by=partition_by)
    dataflow.deploy()

    table = catalog(home).load_table("shop.kinds")
    assert table.spec().fields
    for task in table.scan().plan_files():
        held = pl.read_parquet(task.file.file_path.removeprefix("file://")).to_arrow()
        for place, field in enumerate(table.spec().fields):
            source = table.schema().find_field(field.source_id)
            values = held[source.name]
            if pa.types.is_temporal(values.type):
                values = values.cast(pa.int32() if values.type == pa.date32() else pa.int64())
            transform = field.transform.transform(source.field_type)
            assert set(map(transform, values.to_pylist())) == {task.file.partition[place]}
    expected = sorted(map(repr, dataflow.main.read("kinds").to_pylist()))
    assert sorted(map(repr, table.scan().to_arrow().to_pylist())) == expected
    assert len(expected) == 4
    assert pl.scan_iceberg(table).collect().height == 4


@pytest.fixture
def without_january(project, home, main):
    """January's file is gone, so whatever opens it fails."""
    main.set_metadata("sales", partition_by="month(day)")
    main.set_variable("since", FEBRUARY)
    project.dataflow("shop").deploy()
    (task,) = catalog(home).load_table("shop.sales").scan(row_filter="day < '2024-02-01'").plan_files()
    (home / task.file.file_path.removeprefix("file://")).unlink()
    return project.dataflow("shop").create_branch("look")


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("from sales where day >= '2024-02-01'", 2),
        ("from sales where day >= $since and amount > 30", 1),
        ("from sales where day >= $since - interval 7 day", 2),
        ("from sales where month(day) = 3", 1),
        ("from sales where day in ('2024-02-10', '2024-03-11') or day is null", 1),
        ("from (select day, sum(amount) as n from sales group by 1) where day - 1 > '2024-02-05'", 2),
        ("select a.day from sales as a join sales as b using (day) where a.day > '2024-03-01'", 1),
    ],
)
def test_queries_and_steps_never_open_the_files_that_a_filter_rules_out(without_january, query, count):
    assert without_january.query(query).to_arrow().num_rows == count
    without_january.transform("out", query)
    without_january.run()
    assert without_january.dataset("out").row_count == count


def test_nor_does_a_filtered_preview(without_january):
    assert without_january.rows("sales").page(filters=[Filter("day", ">=", "2024-02")]).total == 2


@pytest.mark.parametrize(
    "query",
    [
        "from sales where day >= '2024-01-31'",
        "from sales where day >= '2024-02-01' or amount = 10",
        "from (select *, count(*) over () as n from sales) where day >= '2024-02-01'",
        "from sales where day >= '2024-02-01' and amount > (select min(amount) from sales)",
    ],
)
def test_a_file_that_could_matter_is_opened(without_january, query):
    with pytest.raises(BranchflowError, match=r"\.parquet"):
        without_january.query(query)


def test_changing_the_partitions_changes_no_rows_and_makes_nothing_stale(project, home, main):
    main.transform("total", "select sum(amount) as n from sales")
    main.transform("log", "from sales", mode="append")
    project.dataflow("shop").deploy()
    before, versions = rows(main, "sales"), main.history("sales")

    for number, (partition_by, count) in enumerate([("day", 3), ("shop", 2), ((), 0), ("day", 3)]):
        branch = project.dataflow("shop").create_branch(f"change{number}")
        branch.set_metadata("sales", partition_by=partition_by)
        merge(branch)

        assert ways(main.runs(1)[0])["sales"].startswith("the same rows, moved")
        assert (rows(main, "sales"), main.history("sales")) == (before, versions)
        assert main.dataset("sales").info.partitions == count
        assert set(states(main).values()) == {"up to date"}
        table = catalog(home).load_table("shop.sales")
        assert table.current_snapshot().summary.operation.value == "replace"
        assert table.scan(row_filter="shop = 1").to_arrow().num_rows == 2

    assert len(table.specs()) == 3
    main.import_frame("sales", sales((MARCH, 1, 1)))
    main.run()
    assert rows(main, "log") == rows(main, "sales")
    assert command(["verify", "--home", str(home)]) == 0
    moved = home.rename(home.with_name("moved"))
    connect(moved, "ann").dataflow("shop")
    assert (
        catalog(moved).load_table("shop.sales").scan(row_filter="day = '2024-03-10'").to_arrow().num_rows == 2
    )


def test_python_and_files_are_partitioned_too(main, tmp_path):
    (path := tmp_path / "days.csv").write_text("day,n\n2024-02-01,1\n2024-01-01,2\n2024-02-02,3\n")
    main.import_file("days", path, partition_by="month(day)")
    python(main, "copy", "return days", "days", partition_by="day")
    main.run()

    assert [main.dataset(name).info.partitions for name in ("days", "copy")] == [2, 3]
    assert main.read("copy")["n"].to_pylist() == [2, 1, 3]


def test_a_batch_that_lacks_the_column_goes_to_the_null_partition(main):
    main.import_frame("sales", pa.table({"shop": [3], "amount": [1]}), partition_by="month(day)")

    assert main.dataset("sales").info.partitions == 4
    assert main.query("select shop from sales where day is null").to_arrow()["shop"].to_pylist() == [3]


def test_too_many_partitions_are_refused(main):
    main.transform("out", "from range(500000) as t(n)", partition_by="n")

    with pytest.raises(RunFailed, match="more than the limit of 10,000 partitions"):
        main.run()


@pytest.mark.parametrize(
    ("partition_by", "error", "message"),
    [
        ("hour(day)", Invalid, "not a way to partition"),
        (("day", "month(day)"), Invalid, "only one way"),
        ("dya", NotFound, "no such column"),
        ("month(shop)", Refused, "the column is Long"),
    ],
)
def test_a_wrong_declaration_is_refused(main, partition_by, error, message):
    with pytest.raises(error, match=message):
        main.set_metadata("sales", partition_by=partition_by)
    with pytest.raises(error, match=message):
        main.import_frame("sales", sales((JANUARY, 1, 1)), partition_by=partition_by)
    assert main.dataset("sales").row_count == 4


def test_an_infinite_day_is_refused(main):
    main.transform("out", "select 'infinity'::date as day", partition_by="month(day)")

    with pytest.raises(RunFailed, match="is infinite"):
        main.run()


def test_a_partitions_column_is_deleted_only_after_it_and_leaves_no_value_in_a_backup(main, home, tmp_path):
    main.import_frame(
        "people", pa.table({"name": ["Marker"], "born": [date(2000, 1, 1)]}), partition_by="name"
    )
    with pytest.raises(Refused, match="--partition-by"):
        main.drop_column("people", "name")

    main.set_metadata("people", partition_by=None)
    main.drop_column("people", "name")

    assert command(["backup", "--home", str(home), str(tmp_path / "copy")]) == 0
    assert not any(
        b"Marker" in path.read_bytes() for path in (tmp_path / "copy").rglob("*") if path.is_file()
    )
    assert rows(connect(tmp_path / "copy", "ann").dataflow("shop").main, "people") == [(date(2000, 1, 1),)]


def test_a_version_whose_rows_were_moved_lacks_the_batches_that_came_after_it(project):
    main = project.create_dataflow("shop").main
    main.import_frame("events", pa.table({"id": [1]}), mode="append")
    main.transform("log", "from events where id = 1", mode="append")
    main.run()
    main.import_frame("events", pa.table({"id": [2]}))
    main.run()
    main.transform("log", "from events", partition_by="id")
    main.run()

    main.restore_dataset("log", 1)
    main.run()

    assert sorted(main.read("log")["id"].to_pylist()) == [1, 2]
