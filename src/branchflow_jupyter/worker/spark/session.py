"""The one Spark session of a worker process, which lasts from one SQL step to the next."""

import contextlib
import json
import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...model.claims import CLAIM
from ...model.clusters import PINNED_CONF
from ...model.errors import Unavailable
from ..channel import Channel
from ..protocol import OnSpark
from . import readiness, starting
from .errors import unreachable_warehouse

_EXECUTOR_SECONDS = 120
_TELLTALE = "spark.sql.variable.substitute"


class Session:
    def __init__(self, on: OnSpark, channel: Channel) -> None:
        self.cluster = on.cluster
        self.spark: Any = None
        self.functions: set[str] = set()
        """The names of the functions that have been registered."""
        self._surveyed: set[str] = set()
        self._scratch = Path(tempfile.mkdtemp(prefix="branchflow-spark-"))
        channel.at_parting.append(self._part)
        self.spark = starting.start(on.cluster, self._scratch)

    @property
    def alive(self) -> bool:
        try:
            if self.cluster.connects:
                # A server that has restarted no longer has the session's settings.
                return bool(self.spark.conf.get(_TELLTALE) == PINNED_CONF[_TELLTALE])
            return not self.spark.sparkContext._jsc.sc().isStopped()
        except Exception:
            return False

    def _part(self) -> None:
        """A driver's jobs end with its process. A Connect server would carry on with them."""
        if self.cluster.connects and self.spark:
            self.spark.interruptAll()
            self.spark.client.release_session()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def check_executors(self, on: OnSpark) -> None:
        from . import tasks

        if (warehouse := on.warehouse) in self._surveyed or self.cluster.is_local:
            return
        with _marker_in(on) as marker, self._giving_up():
            survey = self.spark.range(2).mapInArrow(
                partial(tasks.survey, marker, on.store), tasks.REPORT_SCHEMA
            )
            reports = [json.loads(row.report) for row in survey.collect()]
        for report in reports:
            if report["unreachable"]:
                raise unreachable_warehouse(warehouse, f"the one on {report['host']}", report["unreachable"])
        self._surveyed.add(warehouse)

    @contextlib.contextmanager
    def _giving_up(self) -> Iterator[None]:
        """A master that cannot place an executor leaves the job waiting for ever."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            (self.spark.interruptAll if self.cluster.connects else self.spark.sparkContext.cancelAllJobs)()

        timer = threading.Timer(_EXECUTOR_SECONDS, expire)
        timer.start()
        try:
            yield
        except Exception:
            if not expired.is_set():
                raise
            raise Unavailable(
                f"The Spark cluster gave this run no executor in {_EXECUTOR_SECONDS} seconds.",
                "Check that it has workers with free cores, and with as much memory as `--memory` asks for.",
            ).quoting_nothing() from None
        finally:
            timer.cancel()


@contextlib.contextmanager
def _marker_in(on: OnSpark) -> Iterator[str]:
    if on.store:
        yield f"{on.store.uri}/{CLAIM}"
        return
    (marker := Path(on.warehouse, f".survey-{secrets.token_hex(8)}")).touch()
    try:
        yield str(marker)
    finally:
        marker.unlink()


_current: Session | None = None


def session_for(on: OnSpark, channel: Channel) -> Session:
    """A worker serves one cluster for all its life."""
    global _current
    if on.cluster.connects:
        # PySpark's functions go by this, and each Python step starts from an environment of its own.
        os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    if _current is None:
        readiness.check_installed(on.cluster)
    readiness.check_reachable(on.cluster)
    if _current is None or not _current.alive:
        _current = Session(on, channel)
    _current.check_executors(on)
    return _current
