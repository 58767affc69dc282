"""A worker process: takes jobs one at a time. Its arguments are modules to import while it waits for the first."""

import faulthandler
import importlib
import sys
from typing import Any

from ..model.errors import BranchflowError, Problem, Unavailable, disk_trouble
from . import protocol
from .channel import Channel

# Imported on use, so that a SQL worker never loads a frame library.
_HANDLERS = {
    protocol.SqlStep: ("sql", "run_step"),
    protocol.SparkSqlStep: ("spark.sql_step", "run_step"),
    protocol.Materialise: ("sql", "materialise"),
    protocol.HashRows: ("sql", "hash_rows"),
    protocol.CutPage: ("pages", "cut_page"),
    protocol.WriteStream: ("parquet", "write_stream"),
    protocol.ImportFile: ("files", "import_file"),
    protocol.ExportRows: ("files", "export_rows"),
    protocol.TraceStages: ("stages", "trace"),
    protocol.Rewrite: ("sql", "rewrite"),
    protocol.Profile: ("profiles", "profile"),
    protocol.Compare: ("diff", "compare"),
    protocol.PythonStep: ("python", "run_step"),
}


def _answer(job: Any, channel: Channel) -> object:
    module, function = _HANDLERS[type(job)]
    try:
        return getattr(importlib.import_module(f"{__package__}.{module}"), function)(job, channel)
    except BranchflowError as error:
        return Problem.of(error)
    except MemoryError:
        return Problem.of(
            Unavailable("The worker ran out of memory.", "Work on fewer rows or columns at once.")
        )
    except OSError as error:
        return Problem.of(disk_trouble(error))
    except Exception as error:
        return Problem.of(BranchflowError(f"{type(error).__name__}: {error}"))


def main() -> None:
    channel = Channel()
    faulthandler.enable()
    for module in sys.argv[1:]:
        importlib.import_module(module)
    del sys.argv[1:]
    while True:
        channel.finish(_answer(channel.receive(), channel))


if __name__ == "__main__":
    main()
