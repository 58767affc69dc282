"""`%lineage`."""

from argparse import Namespace

from ..arguments import arg
from .grammar import Magic
from .session import Session

lineage = Magic("%lineage", "where a column comes from, and what it reaches")


@lineage.verb(
    "",
    arg("name", "the dataset", completes="datasets"),
    arg("column", "one of its columns (default: all)", nargs="?", completes="columns"),
)
def _trace(session: Session, args: Namespace) -> object:
    """Trace a column through every step and check, across dataflows."""
    return session.reading.lineage(args.name, args.column)
