"""What can be found wrong with a Spark cluster in a moment, before Spark is started."""

import importlib.util
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

from ...model.clusters import Cluster, endpoints
from ...model.errors import Unavailable

_LEAST_JAVA = 17
_CONNECT_SECONDS = 3


def check_installed(cluster: Cluster) -> None:
    if importlib.util.find_spec("pyspark") is None:
        where = f"for {cluster.python}" if cluster.python else "where Jupyter runs"
        raise Unavailable(
            "This branch runs on Spark, and PySpark is not installed.",
            f"Install the extra {where}: `pip install 'branchflow-jupyter[spark]'`.",
        ).quoting_nothing()
    if not cluster.connects:
        _check_java()


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    remedy = (
        f"Install Java {_LEAST_JAVA} or later, as with `apt install default-jre-headless`, or set JAVA_HOME to it. "
        "Then restart Jupyter. A Spark Connect cluster needs no Java here."
    )
    if (java := shutil.which("java", path=home and str(Path(home, "bin")))) is None:
        place = f"in JAVA_HOME ({home})" if home else "on the PATH"
        raise Unavailable(f"Spark needs Java, and there is none {place}.", remedy).quoting_nothing()
    said = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
    found = re.search(r'version "(?:1\.)?(\d+)', said)
    if found is None or int(found[1]) < _LEAST_JAVA:
        state = f"is version {found[1]}" if found else "does not start"
        raise Unavailable(
            f"Spark needs Java {_LEAST_JAVA} or later, and {java} {state}.", remedy
        ).quoting_nothing()


def check_reachable(cluster: Cluster) -> None:
    """Spark itself would keep trying for a minute, or for ten over Connect."""
    failures = []
    for host, port in endpoints(cluster):
        try:
            socket.create_connection((host, port), _CONNECT_SECONDS).close()
        except OSError as error:
            failures.append(f"{host}:{port} ({error.strerror or error})")
        else:
            return
    if failures:
        raise Unavailable(
            f"The Spark {'Connect server' if cluster.connects else 'master'} does not answer at "
            f"{' or '.join(failures)}.",
            "Start it, correct the address with `%cluster edit NAME --spark URL`, "
            "or leave it with `%cluster use embedded`.",
        ).quoting_nothing()
