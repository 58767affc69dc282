"""Does one job."""

import importlib
from typing import Any

from ..model.errors import BranchflowError, Problem, Unavailable, disk_trouble
from . import given, protocol
from .channel import Channel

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
    protocol.Fetch: ("databases.fetching", "fetch"),
    protocol.Load: ("databases.loading", "load"),
    protocol.Reach: ("databases.loading", "reach"),
    protocol.Lend: ("copies", "lend"),
    protocol.Measure: ("copies", "measure"),
    protocol.OnExecutor: ("spark.delegating", "run_job"),
    protocol.Compare: ("diff", "compare"),
    protocol.PythonStep: ("python", "run_step"),
}


def answer(job: Any, channel: Channel | None) -> object:
    """Its reply, or its `Problem`. Only a job that offers columns or uses Spark needs `channel`."""
    module, function = _HANDLERS[type(job)]
    try:
        with given.serving(job):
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
