"""A worker process: takes jobs one at a time. Its arguments are modules to import while it waits for the first."""

import faulthandler
import importlib
import sys
from collections.abc import Sequence
from typing import Any

from ..model.errors import BranchflowError, Problem, Unavailable, disk_trouble
from . import protocol
from .channel import Channel

_IDLE_SECONDS = 0.25

# Imported on use, so that a SQL worker never loads a frame library.
_HANDLERS = {
    protocol.SqlStep: ("sql", "run_step"),
    protocol.SparkSqlStep: ("spark.sql_step", "run_step"),
    protocol.Materialise: ("queries", "materialise"),
    protocol.HashRows: ("contents", "hash_rows"),
    protocol.Bind: ("planning", "bind"),
    protocol.FindChanges: ("changes", "find_changes"),
    protocol.Arrange: ("splitting", "arrange"),
    protocol.ApplyBatch: ("keyed.applying", "apply_batch"),
    protocol.CutPage: ("pages", "cut_page"),
    protocol.ReadCells: ("cells", "read_cells"),
    protocol.DrawChart: ("charts", "draw_chart"),
    protocol.GatherFiles: ("handing_out", "gather"),
    protocol.ImportFrame: ("streams", "import_frame"),
    protocol.ImportFile: ("files.importing", "import_file"),
    protocol.ExportRows: ("files.exporting", "export_rows"),
    protocol.TraceStages: ("stages", "trace"),
    protocol.Rewrite: ("sql", "rewrite"),
    protocol.Profile: ("profiles", "profile"),
    protocol.Compare: ("diff", "compare"),
    protocol.PythonStep: ("python", "run_step"),
    protocol.Fetch: ("databases.fetching", "fetch"),
    protocol.Load: ("databases.loading", "load"),
    protocol.Reach: ("databases.loading", "reach"),
}


def _answer(job: Any, channel: Channel) -> object:
    module, function = _HANDLERS[type(job)]
    try:
        return getattr(importlib.import_module(f"{__package__}.{module}"), function)(job, channel)
    except BranchflowError as error:
        return Problem.of(error).near_rows()
    except MemoryError:
        return Problem.of(
            Unavailable("The worker ran out of memory.", "Work on fewer rows or columns at once.")
        )
    except OSError as error:
        return Problem.of(disk_trouble(error))
    except Exception as error:
        return Problem.of(BranchflowError(f"{type(error).__name__}: {error}", None, type(error).__name__))


def main(when_idle: Sequence[str] = ()) -> None:
    """`when_idle` are modules that a job may not need, so only a worker with time to spare imports them."""
    channel = Channel()
    faulthandler.enable()
    _preload(sys.argv[1:])
    del sys.argv[1:]
    if when_idle and not channel.hears_within(_IDLE_SECONDS):
        _preload(when_idle)
    while True:
        if isinstance(message := channel.receive(), protocol.Preload):
            _preload([message.module])
        else:
            channel.finish(_answer(message, channel))


def _preload(modules: Sequence[str]) -> None:
    for module in modules:
        importlib.import_module(module)


if __name__ == "__main__":
    main()
