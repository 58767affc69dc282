"""`%dataset`."""

from argparse import Namespace
from typing import Any

from IPython.display import display

from ..model.errors import Invalid, NotFound, suggest
from ..model.files import FileOptions
from ..widgets.datasets import dataset_listing, origin_text
from ..widgets.picture import Picture
from .grammar import Magic, arg, flag, many
from .options import METADATA, TYPES, metadata, pairs
from .session import Session

dataset = Magic("%dataset", "import, look at and manage datasets", default="list")
NAME = arg("name", "the dataset", completes="datasets")
_ADDRESS = arg("name", "the dataset: NAME, NAME@BRANCH or DATAFLOW.NAME", completes="datasets")
_FILE_OPTIONS = (
    arg("--separator", "what separates a text file's columns", metavar="CHAR"),
    many("--null", "TEXT", "markers that mean a missing value, in text columns too", dest="nulls"),
)


@dataset.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List this branch's datasets."""
    return dataset_listing(session.reading.datasets())


@dataset.verb(
    "import",
    NAME,
    arg("file", "the file to read", nargs="?", completes="file"),
    arg(
        "--frame", "a pandas, Polars or Arrow frame of this notebook, in place of a file", metavar="VARIABLE"
    ),
    TYPES,
    flag("--again", "import even rows that were imported before"),
    flag("--overwrite", "import even over a batch that an append step has yet to take"),
    _FILE_OPTIONS,
    METADATA,
)
def _import(session: Session, args: Namespace) -> object:
    """Import a file or a frame into a source."""
    if (args.file is None) == (args.frame is None):
        raise Invalid(
            "%dataset import takes one file, or one frame.", "Write `NAME FILE` or `NAME --frame VARIABLE`."
        )
    shared: dict[str, Any] = {
        "types": pairs("--type", "COL=TYPE", args.type),
        "again": args.again,
        "overwrite": args.overwrite,
    }
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value := getattr(args, name), list) else value
        for name in vars(FileOptions())
    }
    options = FileOptions(**given)
    if args.file is not None:
        return session.branch.import_file(args.name, args.file, options=options, **shared, **metadata(args))
    if options != FileOptions():
        raise Invalid("A frame takes none of the options for reading a file.", "Remove them.")
    names = session.shell.user_ns
    if args.frame not in names:
        frames = [
            name
            for name, value in names.items()
            if hasattr(type(value), "columns") and not name.startswith("_")
        ]
        raise NotFound(
            f"This notebook has no variable {args.frame!r}.",
            suggest(args.frame, frames) or "Run the cell that makes it.",
        )
    return session.branch.import_frame(args.name, names[args.frame], **shared, **metadata(args))


@dataset.verb("show", _ADDRESS)
def _show(session: Session, args: Namespace) -> object:
    """Show a dataset's rows, columns and metadata."""
    return session.reading.dataset(args.name)


@dataset.verb(
    "read",
    _ADDRESS,
    arg(
        "--as",
        "the kind of frame (default: pandas)",
        dest="library",
        choices=["pandas", "polars", "arrow"],
        default="pandas",
    ),
    arg("--version", "an earlier version, from `%dataset history`", type=int, metavar="N"),
)
def _read(session: Session, args: Namespace) -> object:
    """Read a dataset as a frame."""
    rows = session.reading.rows(args.name, version=args.version)
    (origin,) = rows.origins
    if origin.stale:
        display(Picture().warning(f"{origin.dataset} ({origin_text(origin)}) is stale: {origin.stale}."))
    elif origin.inherited or session.branch_is_gone:
        display(Picture().note(f"{origin.dataset} is {origin_text(origin)}."))
    return rows.to_frame(args.library)
