"""A master with two workers. Starting a driver is the slow part, so the tests of SQL, which share one, come first."""

import json
import re
from pathlib import Path

import pyarrow as pa
import pytest

from ..support import catalog, merge, total
from .steps import assert_cancelling_ends_the_task, assert_every_type, pass_every_type

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "project"


def writers(home, name):
    """Which engine wrote the files of a dataset in production. Executors name theirs in two parts."""
    tasks = catalog(home).load_table(f"shop.{name}").scan().plan_files()
    return {"spark" if "-" in task.file.file_path.rpartition("/")[2] else "duckdb" for task in tasks}


def test_a_branch_on_spark_merges_into_production_on_the_embedded_engine(home, shop, branch, standalone):
    branch.use_cluster(standalone)
    branch.transform("large", "select id, amount * 2 as amount from orders")
    branch.run()
    assert (total(branch), total(shop.main)) == (120, 50)

    request = merge(branch)

    assert request.run.outcomes == {"large": "computed", "total": "computed"}
    assert (total(shop.main), shop.main.cluster().name, writers(home, "large")) == (
        120,
        "embedded",
        {"duckdb"},
    )


def test_a_branch_on_the_embedded_engine_merges_into_production_on_spark(home, shop, branch, standalone):
    shop.main.use_cluster(standalone)
    branch.transform("large", "select id, amount * 2 as amount from orders")
    branch.run()

    merge(branch)

    assert (total(shop.main), shop.main.cluster().name, writers(home, "large")) == (
        120,
        standalone,
        {"spark"},
    )
    assert catalog(home).load_table("shop.total").scan().to_arrow() == pa.table({"amount": [120]})


def test_every_type_passes_through_both_workers_and_each_python_step_has_its_own_driver(project, standalone):
    main = project.create_dataflow("types").main
    main.use_cluster(standalone)
    says_where_it_ran = """import json, os
context = ctx.spark.sparkContext
tasks = context.parallelize(range(8), 8).map(lambda _: (os.getcwd(), os.getenv('TZ'))).collect()
print(json.dumps([(context.applicationId, *each) for each in tasks]))
"""
    names = pass_every_type(main, says_where_it_ran)

    run = main.run()

    for name in names:
        assert_every_type(main, name)
    said = (
        re.search(r"^\[\[.*", run.log(name), re.MULTILINE) for name in ("by_pyspark", "by_pandas_on_spark")
    )
    applications, folders, zones = map(
        set, zip(*(task for each in said for task in json.loads(each[0])), strict=True)
    )
    assert (len(applications), zones) == (2, {"UTC"})
    # An executor works in WORKER/APPLICATION/NUMBER.
    assert len({Path(folder).parents[1] for folder in folders}) == 2


def test_cancelling_stops_the_job(draft, standalone, tmp_path):
    draft.use_cluster(standalone)

    assert_cancelling_ends_the_task(draft, tmp_path)
