"""The verbs of `%dataset` for a source that watches a folder."""

from argparse import Namespace

from ..api.watches import WATCH_FORM
from ..arguments import arg, arguments_for, given_in
from .datasets import NAME, dataset
from .session import Session

_OPTIONS = [each for each in WATCH_FORM if each.name != "watch"]
_FILES = arg("files", "as `%dataset files` lists them, or patterns in quotes", nargs="+", metavar="FILE")


@dataset.verb(
    "watch",
    NAME,
    arg("pattern", 'a folder, or a pattern such as "drop/*.csv"', completes="file"),
    arguments_for(_OPTIONS),
)
def _watch(session: Session, args: Namespace) -> object:
    """Have each later run take a folder's new files into a source. A new source is in append mode by default."""
    return session.branch.watch(args.name, args.pattern, **given_in(args, _OPTIONS))


@dataset.verb("unwatch", NAME)
def _unwatch(session: Session, args: Namespace) -> object:
    """Stop watching a folder, and keep the rows."""
    return session.branch.unwatch(args.name)


@dataset.verb("files", NAME, arg("--limit", "how many (default: 50)", type=int, default=50, metavar="N"))
def _files(session: Session, args: Namespace) -> object:
    """List the files that a source watches, and what has become of each."""
    return session.reading.files(args.name, args.limit)


@dataset.verb("take-file", NAME, _FILES)
def _take(session: Session, args: Namespace) -> object:
    """Take watched files now, though they changed, came late, repeat rows or have other columns."""
    return session.branch.take_file(args.name, *args.files)


@dataset.verb("skip-file", NAME, _FILES)
def _skip(session: Session, args: Namespace) -> object:
    """Leave watched files out, for as long as they stay as they are."""
    return session.branch.skip_file(args.name, *args.files)
