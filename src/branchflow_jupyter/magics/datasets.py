"""`%dataset`."""

from argparse import Namespace

from IPython.display import display

from ..api.datasets import IMPORT_OPTIONS
from ..arguments import arg, arguments_for, flag, given_in
from ..model.edits import METADATA_OPTIONS
from ..model.errors import Invalid, NotFound, Refused, counted, listed, suggest
from ..model.names import find
from ..widgets.datasets import dataset_listing, origin_text
from ..widgets.drawing import Listing, Message, when
from ..widgets.picture import Picture
from .frames import EXACT, guarded
from .grammar import YES, Magic, confirm
from .session import Session

dataset = Magic("%dataset", "import, look at and manage datasets", default="list")
NAME = arg("name", "the dataset", completes="datasets")
_ADDRESS = arg("name", "the dataset: NAME, NAME@BRANCH or DATAFLOW.NAME", completes="datasets")
_COLUMN = arg("column", "the column", completes="columns")


@dataset.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List this branch's datasets."""
    return dataset_listing(session.reading.datasets())


@dataset.verb(
    "import",
    NAME,
    arg(
        "file", 'the file to read, or a folder or a pattern such as "drop/*.csv"', nargs="?", completes="file"
    ),
    arg(
        "--frame", "a pandas, Polars or Arrow frame of this notebook, in place of a file", metavar="VARIABLE"
    ),
    arguments_for(IMPORT_OPTIONS),
)
def _import(session: Session, args: Namespace) -> object:
    """Import a file, several files or a frame into a source."""
    if (args.file is None) == (args.frame is None):
        raise Invalid(
            "%dataset import takes one file, or one frame.", "Write `NAME FILE` or `NAME --frame VARIABLE`."
        )
    options = given_in(args, IMPORT_OPTIONS)
    if args.file is not None:
        return session.branch.import_file(args.name, args.file, **options)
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
    return session.branch.import_frame(args.name, names[args.frame], **options)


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
    EXACT,
)
def _read(session: Session, args: Namespace) -> object:
    """Read a dataset as a frame."""
    rows = session.reading.rows(args.name, version=args.version)
    (origin,) = rows.origins
    if origin.stale:
        display(Picture().warning(f"{origin.dataset} ({origin_text(origin)}) is stale: {origin.stale}."))
    elif origin.inherited or session.branch_is_gone:
        display(Picture().note(f"{origin.dataset} is {origin_text(origin)}."))
    return guarded(session.shell, rows.to_frame(args.library, exact=args.exact), rows)


@dataset.verb(
    "export", _ADDRESS, arg("file", "a .csv, .tsv, .xlsx or .parquet file to write", completes="file")
)
def _export(session: Session, args: Namespace) -> object:
    """Write a dataset to a file."""
    rows = session.reading.rows(args.name)
    exported, (origin,) = rows.export(args.file), rows.origins
    picture = Picture().title(f"Wrote {args.file}", f"{counted(exported.rows, 'row')}, {origin_text(origin)}")
    for note in exported.notes:
        picture.note(note)
    return picture.warning(f"{origin.dataset} is stale: {origin.stale}.") if origin.stale else picture


@dataset.verb("set", NAME, arguments_for(METADATA_OPTIONS))
def _set(session: Session, args: Namespace) -> object:
    """Change a dataset's metadata."""
    if not (given := given_in(args, METADATA_OPTIONS)):
        raise Invalid("%dataset set was given nothing to set.", "`%dataset set --help` lists the options.")
    return session.branch.set_metadata(args.name, **given)


@dataset.verb("describe", NAME, _COLUMN, arg("text", 'what it holds, in quotes; "" removes it'))
def _describe(session: Session, args: Namespace) -> object:
    """Describe a column, in a draft or in production."""
    session.branch.describe(args.name, args.column, args.text)
    return Message(f"Described {args.column} of {args.name}.")


_PARTIES = arg("to", "users and Hub groups; `user:` or `group:` says which", nargs="+", metavar="USER|GROUP")


@dataset.verb("access", _ADDRESS)
def _access(session: Session, args: Namespace) -> object:
    """Show who may read a dataset, in a team."""
    return session.reading.access(args.name)


@dataset.verb("grant", _ADDRESS, _PARTIES)
def _grant(session: Session, args: Namespace) -> object:
    """Let users and groups read a confidential or restricted dataset."""
    return session.reading.grant(args.name, *args.to)


@dataset.verb("revoke", _ADDRESS, _PARTIES)
def _revoke(session: Session, args: Namespace) -> object:
    """Take a grant back."""
    return session.reading.revoke(args.name, *args.to)


@dataset.verb("drop-column", NAME, _COLUMN, YES)
def _drop_column(session: Session, args: Namespace) -> object:
    """Delete a column that production does not have."""
    if not args.yes:
        info = session.branch.dataset(args.name).info
        columns = {column.name: column for column in info.columns}
        if (column := columns[find("column", args.column, columns)]).undeletable:
            raise Refused(column.undeletable)
        warning = f"{info.columns_return} " if info.columns_return and not column.retired else ""
        confirm(args, f"{warning}Deleting {args.column!r} removes its values from this branch for good")
    return session.branch.drop_column(args.name, args.column)


@dataset.verb("reset", NAME, YES)
def _reset(session: Session, args: Namespace) -> object:
    """Empty a dataset's rows and state, and keep its columns."""
    confirm(args, f"This empties {args.name!r} on {session.branch.name!r}")
    return session.branch.reset(args.name)


@dataset.verb("clone", NAME)
def _clone(session: Session, args: Namespace) -> object:
    """Give this branch production's rows and state, copying no data."""
    return session.branch.clone(args.name)


@dataset.verb("discard", NAME)
def _discard(session: Session, args: Namespace) -> object:
    """Drop this branch's own copy, so that it inherits again."""
    return session.branch.discard(args.name)


@dataset.verb("history", _ADDRESS)
def _history(session: Session, args: Namespace) -> object:
    """List a dataset's versions, newest first."""
    return Listing(
        session.reading.history(args.name),
        ("version", "rows", "columns", "by", "user", "time"),
        lambda v: (v.number, v.row_count, v.columns, f"{v.kind} (run {v.run})", v.user, when(v.created)),
        empty="It has never been written here.",
    )


@dataset.verb(
    "restore",
    NAME,
    arg("version", "a number from `%dataset history`", type=int),
    flag("--overwrite", "even if that drops a batch that a step has yet to take"),
)
def _restore(session: Session, args: Namespace) -> object:
    """Give a source, or a dataset that takes batches, the rows of an earlier version."""
    return session.branch.restore_dataset(args.name, args.version, overwrite=args.overwrite)


@dataset.verb("drop-batch", _ADDRESS, arg("number", "as the run that failed on it gave it", type=int), YES)
def _drop_batch(session: Session, args: Namespace) -> object:
    """Give up an earlier batch of a feed, which is kept for a step that has yet to take it."""
    confirm(args, f"No step on {session.branch.name!r} will get that batch of {args.name!r}")
    return Message(
        f"Dropped the batch that was kept for {listed(session.branch.drop_batch(args.name, args.number))}."
    )


@dataset.verb("reference", arg("names", "the datasets", nargs="+", metavar="NAME", completes="datasets"), YES)
def _reference(session: Session, args: Namespace) -> object:
    """List datasets in the library, for other dataflows to read."""
    confirm(args, "A dataset cannot be taken out of the library again")
    now, flow = {name.lower() for name in session.branch.reference(*args.names)}, session.selected.dataflow
    later = "will be in the library once it is in production"
    lines = (f"{flow}.{name} {'is in the library' if name.lower() in now else later}." for name in args.names)
    return Message("\n".join(lines))


@dataset.verb("delete", NAME, YES)
def _delete(session: Session, args: Namespace) -> object:
    """Delete a source, or an orphaned dataset, that nothing reads."""
    confirm(args, f"This deletes {args.name!r} and its rows")
    return session.branch.delete_dataset(args.name)
