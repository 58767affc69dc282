"""Starts a Spark session with a cluster's settings."""

import os
import re
import shlex
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...model.clusters import PINNED_CONF, Cluster, endpoints
from ...model.errors import Invalid, Unavailable
from .errors import first_lines, lost_the_jvm

_PACKAGE = Path(__file__).parents[2]
_LOOPBACK = ("127.0.0.1", "localhost")


def start(cluster: Cluster, scratch: Path) -> Any:
    spark = _connect(cluster) if cluster.connects else _launch(cluster, scratch)
    for key, value in PINNED_CONF.items():
        spark.conf.set(key, value)
    code = str(_pack_tasks(scratch))
    if cluster.connects:
        spark.addArtifacts(code, pyfile=True)
    else:
        path = list(sys.path)
        spark.sparkContext.addPyFile(code)
        sys.path[:] = path
    return spark


def _pack_tasks(scratch: Path) -> Path:
    archive = scratch / "branchflow-tasks.zip"
    with zipfile.ZipFile(archive, "w") as packed:
        for pattern in (
            "__init__.py",
            "model/**/*.py",
            "frames/*.py",
            "worker/*.py",
            "worker/keyed/*.py",
            "worker/spark/*.py",
        ):
            for path in _PACKAGE.glob(pattern):
                packed.writestr(path.relative_to(_PACKAGE.parent).as_posix(), path.read_bytes())
    return archive


def _connect(cluster: Cluster) -> Any:
    from pyspark.errors import AnalysisException
    from pyspark.sql import SparkSession
    from pyspark.sql.connect.client.retries import DefaultPolicy

    spark: Any = SparkSession.builder.remote(str(cluster.spark)).create()
    spark.client.set_retry_policies([DefaultPolicy(max_retries=4)])
    for key, value in cluster.conf:
        try:
            spark.conf.set(key, value)
        except AnalysisException:
            spark.stop()
            raise Invalid(
                f"The Spark Connect server does not let a session set {key} to that value.",
                f"Set it where the server starts, and remove it here with `%cluster edit NAME --no-conf {key}`.",
            ) from None
    return spark


def _settings(cluster: Cluster, scratch: Path) -> dict[str, str]:
    settings = {
        "spark.app.name": "Branchflow",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.defaultJavaOptions": f'-Djava.io.tmpdir="{scratch}"',
        "spark.executorEnv.TZ": "UTC",
        # On a busy machine, the usual 15 seconds can pass before the driver hands over a result.
        "spark.python.authenticate.socketTimeout": "300s",
        "spark.local.dir": str(scratch),
        "spark.sql.warehouse.dir": (scratch / "tables").as_uri(),
    }
    if all(host in _LOOPBACK for host, _ in endpoints(cluster)):
        settings |= {"spark.driver.host": _LOOPBACK[0], "spark.driver.bindAddress": _LOOPBACK[0]}
    if cluster.is_local:
        settings["spark.sql.shuffle.partitions"] = str(2 * (os.cpu_count() or 1))
    if cluster.megabytes:
        settings[f"spark.{'driver' if cluster.is_local else 'executor'}.memory"] = f"{cluster.megabytes}m"
    return settings | dict(cluster.conf)


def _property(text: str) -> str:
    return re.sub(r"[\\:=\x00-\x20]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _launch(cluster: Cluster, scratch: Path) -> Any:
    from pyspark.sql import SparkSession

    # In a file, because anyone on the machine can read a command line.
    settings, file, log = _settings(cluster, scratch), scratch / "spark.properties", scratch / "spark.log"
    file.write_text("".join(f"{_property(k)}={_property(v)}\n" for k, v in settings.items()), "utf-8")
    os.environ.pop("SPARK_REMOTE", None)
    os.environ["PYSPARK_PYTHON"] = settings.get("spark.pyspark.python", sys.executable)
    os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join(
        ["--properties-file", str(file), "--load-spark-defaults", "pyspark-shell"]
    )
    try:
        with _printing_to(log):
            return SparkSession.builder.master(str(cluster.spark)).getOrCreate()
    except Exception as error:
        if lost_the_jvm(error):
            raise
        causes = re.findall(r"^.*(?:Error|Exception|Unrecognized).*", log.read_text(errors="replace"), re.M)
        raise Unavailable(
            f"Spark did not start: {first_lines(causes[0] if causes else str(error))}",
            "Check the cluster's settings with `%cluster`, and that its Spark has the version of this PySpark.",
        ) from None


@contextmanager
def _printing_to(path: Path) -> Iterator[None]:
    """The JVM keeps the streams that it starts with, so its chatter stays out of steps' logs."""
    saved = os.dup(1), os.dup(2)
    try:
        with path.open("ab") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        yield
    finally:
        for number, descriptor in enumerate(saved, 1):
            os.dup2(descriptor, number)
            os.close(descriptor)
