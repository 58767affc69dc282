"""Tests a folder with no project."""

import tempfile
from pathlib import Path

from ..api.folders import Tried, TryFolder
from .connecting import connect
from .folders import Location, files_in


def try_folder(folder: Location) -> Tried:
    """Validate a folder and run its unit tests, in a project that is thrown away afterwards."""
    files = files_in(Path(folder).expanduser())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        draft = connect(Path(scratch) / "project").create_dataflow("folder").main
        return draft.link.call(TryFolder(draft.ref, files))
