"""`%branch` and `%variable`."""

from argparse import Namespace

from ..model.variables import VariableType, guess_type, parse_value
from ..widgets.definitions import draw_changes
from ..widgets.drawing import Listing, Message, when
from .grammar import YES, Magic, arg, confirm, flag
from .session import Session
from .words import Quoted

branch = Magic("%branch", "work on a dataflow without touching production", default="status")
_NAME = arg("name", "the branch", completes="branches")


@branch.verb(
    "create",
    arg("name", "its name"),
    arg(
        "--from",
        "the branch to start from (default: main)",
        dest="parent",
        metavar="BRANCH",
        completes="branches",
    ),
    flag("--again", "use the name of a branch that was merged and deleted"),
)
def _create(session: Session, args: Namespace) -> object:
    """Create a branch, and switch to it."""
    created = session.dataflow.create_branch(args.name, parent=args.parent, again=args.again)
    session.select(created.ref)
    return created.info()


@branch.verb("switch", _NAME)
def _switch(session: Session, args: Namespace) -> object:
    """Select a branch in this notebook."""
    found = session.dataflow.branch(args.name)
    session.select(found.ref)
    return found.info()


@branch.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List the dataflow's branches."""
    here = session.reading.name
    return Listing(
        session.dataflow.branches(),
        ("", "branch", "owner", "version", "created"),
        lambda each: ("*" * (each.name == here), each.name, each.owner, each.version, when(each.created)),
        empty="",
    )


@branch.verb("status")
def _status(session: Session, _: Namespace) -> object:
    """Show what this branch has changed, and the state of each dataset."""
    return session.reading.status()


@branch.verb("versions", arg("version", "show what this version changed", nargs="?", type=int))
def _versions(session: Session, args: Namespace) -> object:
    """List the versions of this branch's definitions."""
    if args.version is not None:
        return draw_changes(session.reading.version_changes(args.version))
    return Listing(
        session.reading.versions(),
        ("version", "branch", "author", "time", "change"),
        lambda each: (each.number, each.branch, each.author, when(each.created), each.message),
        empty="Nothing has been saved yet.",
    )


@branch.verb("restore", arg("version", "a number from `%branch versions`", type=int))
def _restore(session: Session, args: Namespace) -> object:
    """Go back to an earlier version, as a new version."""
    return session.branch.restore(args.version)


@branch.verb("delete", _NAME, YES)
def _delete(session: Session, args: Namespace) -> object:
    """Delete a branch, and close its open requests."""
    doomed = session.dataflow.branch(args.name)
    confirm(args, f"Deleting {doomed.name!r} discards its unmerged changes and its rows")
    doomed.delete()
    session.branch_is_gone |= doomed.ref == session.ref
    return Message(f"Deleted the branch {doomed.name}.")


variable = Magic("%variable", "values that transformations use as `$name`", default="list")


@variable.verb(
    "set",
    arg("name", "its name", completes="variables"),
    arg("value", 'such as 15, true, 2024-01-31, ["a", "b"] or any text'),
    arg("--type", "its type, if not what it looks like", choices=list(map(str, VariableType))),
)
def _set(session: Session, args: Namespace) -> object:
    """Set a variable: a global on main, a local one on a branch."""
    type_ = args.type and VariableType(args.type)
    if not type_ and isinstance(args.value, Quoted) and guess_type(args.value) is not VariableType.LIST:
        type_ = VariableType.TEXT
    return session.branch.set_variable(args.name, parse_value(str(args.value), type_))


@variable.verb("unset", arg("name", "the variable", completes="variables"))
def _unset(session: Session, args: Namespace) -> object:
    """Remove a variable."""
    session.branch.unset_variable(args.name)
    return Message(f"Unset {args.name}.")


@variable.verb("list")
def _variables(session: Session, _: Namespace) -> object:
    """List this branch's variables."""
    return Listing(
        session.reading.variables(),
        ("variable", "value", "type", "scope"),
        lambda v: (v.name, v.shown, v.type, f"{v.scope}, hiding {v.hides}" if v.hides else v.scope),
        empty="No variables. Set one with `%variable set NAME VALUE`.",
    )
