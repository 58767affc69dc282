"""Sources that watch a folder."""

import glob
import os
from pathlib import Path
from typing import Any

from ..api import watches as api
from ..api.changes import Saved
from ..model.watching import watch_among
from .handle import OnBranch
from .run import Run


class WatchVerbs(OnBranch):
    def watch(self, name: str, pattern: str | os.PathLike[str], **options: Any) -> Saved:
        """Have each later run take the new files that match, with the options of `%dataset watch`.

        The pattern starts from the working directory, and the files must be there for the project's machine too.
        """
        text = os.fspath(pattern)
        whole = str(glob.escape(str(Path.cwd())) / Path(text).expanduser()) if text.strip() else text
        return self.link.call(api.WatchFolder(self.ref, name, *watch_among({**options, "watch": whole})))

    def unwatch(self, name: str) -> Saved:
        """The source keeps its rows, and remembers which files it has had."""
        return self.link.call(api.StopWatching(self.ref, name))

    def files(self, name: str, limit: int = 50) -> api.WatchInfo:
        """The files in a source's folder, those that wait first."""
        return self.link.call(api.ListFiles(self.ref, name, limit))

    def take_file(self, name: str, *files: str) -> Run:
        """Take files of the folder now, though they changed, came late, repeat rows or have other columns."""
        return Run(self.link, self.link.call(api.SettleFiles(self.ref, name, files, take=True))).wait()

    def skip_file(self, name: str, *files: str) -> Run:
        """Leave files of the folder out, for as long as they stay as they are."""
        return Run(self.link, self.link.call(api.SettleFiles(self.ref, name, files, take=False))).wait()
