"""Has one executor do a SQL worker's job, so that rows in a store never come to this machine."""

import base64
import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ...model.errors import Problem
from ..channel import Channel
from ..protocol import Materialise, OnExecutor, from_line
from . import tasks
from .errors import explained, is_sparks
from .session import session_for


def run_job(job: OnExecutor, channel: Channel) -> Any:
    inner = from_line(job.line.encode())
    assert job.on.store
    try:
        task = partial(tasks.do_job, inner, replace(job.on.store, cache=None), job.folder)
        one = session_for(job.on, channel).spark.range(1, numPartitions=1)
        ((report,),) = one.mapInArrow(task, tasks.REPORT_SCHEMA).collect()
    except Exception as error:
        if not is_sparks(error):
            raise
        raise explained(error, job.on.warehouse) from None
    said = json.loads(report)
    if isinstance(reply := from_line(said["reply"].encode()), Problem):
        raise reply.error()
    if isinstance(inner, Materialise):
        Path(inner.path).write_bytes(base64.b64decode(said["rows"]))
    return reply
