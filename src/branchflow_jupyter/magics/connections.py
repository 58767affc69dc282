"""`%connection`."""

import re
from argparse import Namespace

from ..arguments import arg
from ..model.errors import Invalid
from ..widgets.drawing import Listing, Message
from .asking import secret_from
from .grammar import Magic
from .session import Session

connection = Magic("%connection", "the databases that this branch reads from and writes to", default="list")

_NAME = arg("name", "the connection", completes="connections")
_PASSWORD = re.compile(r"://[^/:]*:[^@]+@|password=")


@connection.verb(
    "add",
    _NAME,
    arg("url", "such as postgresql://USER:PASSWORD@HOST/DATABASE. Left out, it is asked for", nargs="?"),
    arg("--from-env", "take the URL from this environment variable", metavar="VAR"),
)
def _add(session: Session, args: Namespace) -> object:
    """Test a connection to PostgreSQL, MySQL or SQLite, and keep it on this branch in place of any of that name."""
    if args.url and args.from_env:
        raise Invalid("A URL and --from-env contradict each other.", "Keep one of them.")
    if "://" in args.name:
        raise Invalid("A connection's name comes before its URL.", "Write `%connection add NAME URL`.")
    branch = session.branch
    info = branch.add_connection(
        args.name, str(args.url or secret_from(args.from_env, f"URL of {args.name}"))
    )
    exposed = " Its password stands in this cell: clear that. Leave the URL out, and it is asked for."
    return Message(
        f"On {branch.name}, {info.name} connects to {info.url}."
        + exposed * bool(_PASSWORD.search(args.url or ""))
    )


@connection.verb("test", _NAME)
def _test(session: Session, args: Namespace) -> object:
    """See whether a connection's database answers."""
    info = session.branch.test_connection(args.name)
    return Message(f"{info.name} answers, at {info.url}.")


@connection.verb("remove", _NAME)
def _remove(session: Session, args: Namespace) -> object:
    """Forget a connection. Its datasets and its database stay as they are."""
    session.branch.remove_connection(args.name)
    return Message(f"Removed the connection {args.name}.")


@connection.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List this branch's connections, and those that its transformations lack."""
    return Listing(
        session.reading.connections(),
        ("connection", "database", "used by"),
        lambda each: (each.name, each.url or "not set on this branch", ", ".join(each.used_by)),
        empty="No connections. Add one with `%connection add NAME`.",
    )
