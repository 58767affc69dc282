"""Has the executors write a frame. Spark's own writer would leave out the field ids of arrays and maps."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from ...frames.cuts import combined
from ...model.errors import Problem
from ...model.types import Schema
from ..channel import Channel
from ..protocol import OnSpark, Output, Part, Written
from . import tasks
from .errors import unreachable_warehouse


def write(frame: Any, offered: Schema, output: Output, on: OnSpark, channel: Channel) -> Written:
    """The driver receives a line about each file, and no rows."""
    accept = channel.offer(offered)
    numbered = frame.toDF(*(f"c{position}" for position in range(len(offered))))
    job = numbered.mapInArrow(partial(tasks.write_part, accept, output, on.store), tasks.REPORT_SCHEMA)
    reports = [json.loads(row.report) for row in job.collect()]
    for report in reports:
        if "problem" in report:
            raise Problem(**report["problem"]).error()
        if "unreachable" in report or not (
            on.store or Path(accept.path).with_name(report["part"]["name"]).exists()
        ):
            reason = report.get("unreachable", "what it wrote there cannot be seen from here")
            raise unreachable_warehouse(on.warehouse, f"the one on {report['host']}", reason)
    parts = tuple(Part(**report["part"] | {"partition": ()}) for report in reports)
    notes = dict.fromkeys(note for report in reports for note in report["notes"])
    cut = combined(report["cut"] for report in reports)
    return Written(sum(p.rows for p in parts), sum(p.size for p in parts), tuple(notes), parts=parts, cut=cut)
