"""A master with two workers. Starting a driver is the slow part, so the tests of SQL, which share one, come first."""

import json
import re
from pathlib import Path

import pyarrow as pa
import pytest

from benchmarks import tpch
from branchflow_jupyter import RunFailed
from branchflow_jupyter.client.rows import Rows
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.verify import verify

from ..store.servers import move, new_uri
from ..support import catalog, column, files_of, merge, total, warehouse_of
from .steps import assert_cancelling_ends_the_task, assert_every_type, pass_every_type

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture
def home(request, hidden, tmp_path, store):
    """Workers cannot see it. The warehouse is in a store or, if the test asks, in a shared folder."""
    folder = hidden / tmp_path.name
    move(folder, tmp_path / "share" if getattr(request, "param", None) == "share" else new_uri())
    return folder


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


@pytest.mark.parametrize("home", ["share"], indirect=True)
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


def test_tpch_has_duckdbs_answers(project, standalone, tmp_path):
    """`python -m benchmarks clusters` builds all 22 queries, on more rows."""
    main = project.create_dataflow("tpch").main

    tpch.build(main, tmp_path, 0.01, numbers=(3, 13, 21), cluster=standalone)


def test_checks_keys_and_signatures_fetch_no_rows_to_this_machine(home, project, standalone):
    main = project.create_dataflow("shop").main
    main.use_cluster(standalone)
    main.set_variable("top", 20_000)
    main.transform(
        "numbers", "select range as id, range % 2 as odd from range($top)", key="id", partition_by="odd"
    )
    main.transform(
        "latest",
        "select id % 5 as k, max(id) as id from numbers group by all",
        mode="upsert",
        key="k",
        feed="none",
    )
    main.check("small", "from numbers where id >= 3", on="numbers", warn=True)
    main.run(all=True)
    main.set_variable("top", 20_001)

    run = main.run(all=True)
    main.transform(
        "faulty", "- from: latest\n- derive: {k: k || 'th'}\n- cast: {k: integer}", language="steps"
    )
    with pytest.raises(RunFailed, match=r"Step 3 \(cast\)"):
        main.run("faulty")

    assert not list(home.glob("warehouse-cache/*"))
    (warning,) = run.warnings
    assert (warning.rows.row_count, Rows(project, warning.rows).page().total) == (19_998, 10_000)
    assert column(main, "latest", "id") == list(range(19_996, 20_001))
    assert verify(Project(home)).faults == ()
    main.transform("numbers", "select 1::bigint as id, 1::bigint as odd from range(2)")
    with pytest.raises(RunFailed, match="'id' is unique failed on 2 rows"):
        main.run("numbers")


def test_a_damaged_file_in_the_store_is_named(home, project, standalone, store):
    draft = project.create_dataflow("numbers").main
    draft.use_cluster(standalone)
    draft.import_frame("numbers", pa.table({"id": range(5000)}))
    draft.transform("copied", "from numbers")
    with warehouse_of(home) as warehouse:
        (uri,) = map(warehouse.location, files_of(home, "*.parquet"))
    key = dict(zip(("Bucket", "Key"), uri.split("/", 3)[2:], strict=True))
    whole = store.s3.get_object(**key)["Body"].read()
    store.s3.put_object(**key, Body=whole[:4] + b"\xff" * 200 + whole[204:])

    with pytest.raises(RunFailed, match=f"(?s){uri} cannot be decoded.*branchflow verify"):
        draft.run("copied")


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
