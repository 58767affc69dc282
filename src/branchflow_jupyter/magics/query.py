"""`%query` and `%%query`."""

import keyword
from argparse import Namespace

from ..arguments import arg
from ..model.errors import Invalid
from .frames import EXACT
from .grammar import Magic
from .session import Session
from .words import without_comment


class _LineQuery(Magic):
    """Its line is SQL, with quotes and dashes of its own."""

    def __call__(self, session: Session, line: str, cell: str | None = None) -> object:
        if line.split()[:1] in ([], ["--help"], ["-h"]):
            return super().__call__(session, "--help")
        return session.reading.query(without_comment(line))


query = _LineQuery("%query", "ad hoc SQL over this branch")
query_cell = Magic("%%query", "ad hoc SQL over this branch")


@query.verb("", arg("sql", "one query, in DuckDB's dialect", nargs="+", completes="datasets"))
def _line(session: Session, args: Namespace) -> object:
    """Show the result of a query over this branch's datasets."""
    return session.reading.query(" ".join(args.sql))


@query_cell.verb("", arg("variable", "store the result under this name, as a pandas frame", nargs="?"), EXACT)
def _cell(session: Session, args: Namespace) -> object:
    """Show the result of the cell's query over this branch's datasets."""
    if args.variable and (not args.variable.isidentifier() or keyword.iskeyword(args.variable)):
        raise Invalid(
            f"{args.variable!r} cannot be a Python variable.", "Start the SQL on the cell's second line."
        )
    result = session.reading.query(args.cell)
    if args.variable:
        session.shell.user_ns[args.variable] = result.to_pandas(exact=args.exact)
    return result
