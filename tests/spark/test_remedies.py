"""What is wrong with a cluster is said before Spark is started."""

import sys

import pytest

from branchflow_jupyter import RunFailed, Unavailable
from branchflow_jupyter.model.clusters import Cluster
from branchflow_jupyter.worker.spark.readiness import check_installed

from ..support import python
from .servers import free_port
from .steps import pyspark


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)

    with pytest.raises(Unavailable, match=r"pip install 'branchflow-jupyter\[spark\]'"):
        check_installed(Cluster(spark="local[1]"))


def test_missing_java(project, draft, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    draft.use_cluster(project.add_cluster("spark", spark="local[3]").name)

    with pytest.raises(
        RunFailed, match=r"(?s)Spark needs Java, and there is none in JAVA_HOME.*Install Java 17"
    ):
        draft.run()


def test_old_java(monkeypatch, tmp_path):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_292\"' >&2\n")
    java.chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))

    with pytest.raises(Unavailable, match="is version 8"):
        check_installed(Cluster(spark="local[1]"))


@pytest.mark.parametrize(
    ("url", "what"), [("spark://{}", "master"), ("sc://{}/;token=hunter22", "Connect server")]
)
def test_a_cluster_that_does_not_answer(project, draft, url, what):
    address = f"127.0.0.1:{free_port()}"
    draft.use_cluster(project.add_cluster("spark", spark=url.format(address)).name)

    with pytest.raises(RunFailed, match=f"(?s){what} does not answer at {address}.*%cluster edit") as caught:
        draft.run()

    assert "hunter22" not in str(caught.value)


def test_sql_is_refused_and_pandas_runs_with_no_need_of_spark(project, draft):
    draft.use_cluster(project.add_cluster("spark", spark=f"spark://127.0.0.1:{free_port()}").name)
    draft.transform("common", "select mode(amount) as amount from orders")
    python(draft, "copy", "return orders", "orders")

    with pytest.raises(RunFailed, match=r"DuckDB's answer for mode\(\)") as caught:
        draft.run("common", "copy")

    assert caught.value.run.outcomes == {"common": "failed", "copy": "computed"}


def test_spark_code_on_a_python_cluster(draft):
    pyspark(draft, "annotated", "return orders", "orders: DataFrame")
    python(draft, "asking", "return ctx.spark.range(3)", "ctx")

    for name in ("annotated", "asking"):
        with pytest.raises(
            RunFailed, match=r"(?s)uses Spark, and here it would run on a Python cluster.*%cluster use"
        ):
            draft.run(name)
