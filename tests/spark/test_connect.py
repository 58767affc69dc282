"""Steps on a Spark Connect server, under the same rules as anywhere else."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import RunFailed, Unavailable
from branchflow_jupyter.engines.pool import RunWorkers, shared_pool
from branchflow_jupyter.model.clusters import Cluster
from branchflow_jupyter.model.contract import Registry
from branchflow_jupyter.model.definitions import Language
from branchflow_jupyter.worker.protocol import OnSpark, Output, SparkSqlStep, Sql, Written

from ..support import column, everything, read, total
from .steps import assert_cancelling_ends_the_task, assert_every_type, pass_every_type, pyspark

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture
def main(draft, remote):
    draft.use_cluster(remote)
    return draft


def data_files(home):
    return set((home / "warehouse").rglob("*.parquet"))


def test_every_type_passes_through_and_nested_fields_keep_their_ids(home, main):
    names = pass_every_type(main)
    before = data_files(home)

    main.run(*names)

    for name in names:
        assert_every_type(main, name)
    for path in data_files(home) - before:
        schema = pq.read_schema(path)
        nested = (schema.field("array").type.value_field, schema.field("map").type.item_field)
        assert all(int(field.metadata[b"PARQUET:field_id"]) > 0 for field in nested)


def test_deleted_values_do_not_come_back(main):
    rows = pa.table({"id": [1], "tags": [["secret"]], "place": [{"x": 1}]})
    main.import_frame("log", rows, mode="append")
    main.transform("copy", "from log", mode="append")
    main.run("copy")
    main.drop_column("copy", "tags")
    main.import_frame("log", pa.table({"id": [2], "tags": [["new"]], "place": [{"y": 2}]}))
    main.transform("seen", "select id, tags, place.y, row_number() over () as n from copy")

    main.run("copy", "seen")

    assert read(main, "seen").sort_by("id").to_pylist() == [
        {"id": 1, "tags": None, "y": None, "n": 1},
        {"id": 2, "tags": ["new"], "y": 2, "n": 2},
    ]


def test_the_contract_and_checks_hold_and_production_publishes_all_or_nothing(home, shop, remote):
    main = shop.main
    main.use_cluster(remote)
    branch = shop.create_branch("fix")
    branch.transform("large", "select id, amount / 7 as amount from orders")
    files = data_files(home)
    with pytest.raises(RunFailed, match="'amount' of 'large' is Long on main, but this run produced Double"):
        branch.run()
    assert data_files(home) == files

    branch.transform("large", "from orders")
    branch.check("modest", "from total where amount > 55", on="total")
    before = everything(main)
    with pytest.raises(RunFailed, match="'modest' failed"):
        branch.submit("Keep all orders").approve()
    assert everything(main) == before


def test_low_code_runs_and_an_empty_result_keeps_its_columns(main):
    main.transform("dear", "- from: orders\n- filter: amount > $least\n- select: [id]", language="steps")
    main.transform("none", "from orders where amount > 99")
    main.transform("counted", "select count(*) as n from none")

    main.run()

    assert (total(main), column(main, "dear", "id"), column(main, "counted", "n")) == (50, [3], [0])
    assert read(main, "none").column_names == ["id", "amount"]


def test_python_steps_get_modules_state_and_a_session_that_no_earlier_step_has_changed(main):
    main.module("prices", "def doubled(amount):\n    return 2 * amount")
    body = """import prices
ctx.spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
orders.createOrReplaceTempView("left_behind")
print("rows:", orders.count())
return orders.select(F.udf(prices.doubled, "long")("amount").alias("amount"))"""
    pyspark(main, "doubled", body, "orders: DataFrame, ctx")
    body = """seen = (ctx.spark.conf.get("spark.sql.session.timeZone"), ctx.spark.catalog.tableExists("left_behind"))
return ctx.spark.createDataFrame([seen], "zone string, view boolean")"""
    pyspark(main, "later", body, "doubled: DataFrame, ctx")
    pyspark(main, "summed", "return orders.groupby('id').sum()", "orders: ps.DataFrame")
    pyspark(main, "wrong", "return orders.select('amont').toPandas()", "orders: DataFrame")

    with pytest.raises(RunFailed, match=r"(?s)`amont`.*transformation wrong, line 4") as caught:
        main.run("later", "summed", "wrong")

    assert len(str(caught.value).splitlines()) < 10
    assert column(main, "doubled", "amount") == [20, 40, 60]
    assert "rows: 3\n" in caught.value.run.log("doubled")
    assert read(main, "later").to_pylist() == [{"zone": "UTC", "view": False}]
    assert read(main, "summed").column_names == ["id", "amount"]


def test_a_frame_that_fails_as_it_is_written_shows_the_lines_that_made_it(main):
    body = "ratio = F.col('id') / (F.col('amount') - 20)\nreturn orders.select(ratio.alias('r'))"
    pyspark(main, "divided", body, "orders: DataFrame")
    body = "def fail(x):\n    return x // 0\nreturn orders.select(F.udf(fail, 'long')('id').alias('r'))"
    pyspark(main, "called", body, "orders: DataFrame")

    with pytest.raises(RunFailed) as caught:
        main.run("divided", "called")

    problems = {step.name: step.problem.message for step in caught.value.run.info.steps}
    assert "divided, line 4:\n    ratio =" in problems["divided"]
    assert "divided, line 5:\n    return orders.select" in problems["divided"]
    assert "called, line 5:\n    return x // 0" in problems["called"]


def test_executors_that_lack_the_warehouse_are_found_out(connect_url):
    # Each process has a working directory of its own, so this path is another folder on every executor.
    cluster = Cluster(spark=connect_url)
    job = SparkSqlStep(OnSpark(cluster, "/proc/self/cwd"), Sql("select 1", ()), Output(Registry("one"), {}))
    workers = RunWorkers(shared_pool())

    with pytest.raises(Unavailable) as caught, workers.spark_worker(Language.SQL, cluster) as worker:
        worker.ask(job, Written)
    workers.dismiss()

    assert "cannot use /proc/self/cwd" in caught.value.message
    assert "same path" in caught.value.hint


def test_cancelling_stops_the_job(main, tmp_path):
    assert_cancelling_ends_the_task(main, tmp_path)
