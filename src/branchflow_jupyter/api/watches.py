"""Sources that watch a folder."""

from dataclasses import dataclass, field

from ..model.edits import MetadataEdit
from ..model.options import OptionValue, options_of
from ..model.taken_files import FileState
from ..model.watching import WATCH_OPTIONS, Watch
from .changes import Saved
from .operation import BranchRef, Operation
from .runs import RunInfo


@dataclass(frozen=True)
class WatchedFile:
    name: str
    size: int
    state: FileState
    why: str


@dataclass(frozen=True)
class WatchInfo:
    on: BranchRef
    name: str
    pattern: str
    options: dict[str, OptionValue]
    counts: dict[str, int]
    """How many files are in each state."""
    files: tuple[WatchedFile, ...]
    """Those that are not settled, in order, and then the others from the last back."""
    takes_unasked: bool
    """False on a branch whose watch is production's. There a run takes files only if it names the source."""
    trouble: str | None = None
    """Why the folder cannot be looked at."""


class WatchFolder(Operation[Saved], route="dataset.watch", access="execute"):
    """A pattern that is not absolute starts from the folder that holds the project's."""

    on: BranchRef
    name: str
    watch: Watch
    metadata: MetadataEdit = field(default_factory=MetadataEdit)


WATCH_FORM = (*WATCH_OPTIONS, *(each for each in options_of(WatchFolder) if each.within == "metadata"))
"""All the options of `%dataset watch`."""


class StopWatching(Operation[Saved], route="dataset.unwatch", access="write"):
    on: BranchRef
    name: str


class ListFiles(Operation[WatchInfo], route="dataset.files", access="read"):
    on: BranchRef
    name: str
    limit: int = 50


class SettleFiles(Operation[RunInfo], route="dataset.settle_files", access="execute"):
    """Takes some files of the folder now, whatever held them back, or else skips them."""

    on: BranchRef
    name: str
    files: tuple[str, ...]
    """Names or patterns, below the folder."""
    take: bool
