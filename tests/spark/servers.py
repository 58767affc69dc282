"""Real Spark servers, on loopback and as small as they can be."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from ..support import eventually

_HOME = Path(find_spec("pyspark").origin).parent
# These processes live for a minute, too short for the optimising compiler to repay its work.
# Much of that goes on loading classes, which need no verifying.
_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xverify:none"
SMALL = {
    "spark.driver.extraJavaOptions": _JVM,
    "spark.executor.extraJavaOptions": _JVM,
    "spark.sql.shuffle.partitions": "2",
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _running(folder, script, *arguments, hidden=None):
    folder.mkdir(parents=True)
    environment = {
        **os.environ,
        "SPARK_HOME": str(_HOME),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_DAEMON_JAVA_OPTS": f"{_JVM} -Dspark.master.rest.enabled=false",
        "JAVA_TOOL_OPTIONS": f"-Djava.io.tmpdir={folder}",
        "PYSPARK_PYTHON": sys.executable,
    }
    log = folder / "output.log"
    walls = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", hidden] if hidden else []
    with log.open("w") as output:
        process = psutil.Popen(
            [*walls, _HOME / "bin" / script, *map(str, arguments)],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def wait_for(words):
        eventually(lambda: words in log.read_text() or process.poll() is not None, 180)
        assert process.poll() is None, log.read_text()

    try:
        yield wait_for
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


@contextmanager
def standalone(folder, hidden):
    """The address of a master with two workers of one core each, which cannot see into the folder `hidden`.

    Their status pages cannot be turned off.
    """
    port, place = free_port(), ("--host", "127.0.0.1", "--webui-port", 0)
    url, deploy = f"spark://127.0.0.1:{port}", "org.apache.spark.deploy"
    with ExitStack() as stack:

        def start(name, *arguments):
            return stack.enter_context(_running(folder / name, "spark-class", *arguments, hidden=hidden))

        start("master", f"{deploy}.master.Master", *place, "--port", port)("I have been elected leader")
        sizes = ("--cores", 1, "--memory", "1g", "--work-dir", "work")
        for wait_for in [start(name, f"{deploy}.worker.Worker", *place, *sizes, url) for name in "ab"]:
            wait_for("Successfully registered")
        yield url


@contextmanager
def connect_server(folder):
    port = free_port()
    settings = {
        **SMALL,
        "spark.driver.memory": "1500m",
        "spark.ui.enabled": "false",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
    }
    options = [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    server = ("--class", "org.apache.spark.sql.connect.service.SparkConnectServer")
    with _running(folder / "server", "spark-submit", *server, "--master", "local[2]", *options) as wait_for:
        wait_for("Spark Connect server started")
        yield f"sc://127.0.0.1:{port}"
