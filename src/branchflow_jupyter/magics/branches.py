"""`%branch`."""

from argparse import Namespace

from ..arguments import arg, flag
from ..widgets.definitions import draw_changes
from ..widgets.drawing import Listing, Message, when
from .grammar import YES, Magic, confirm
from .session import Session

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


_FOLDER = arg("folder", "the folder, as in a git repository", completes="file")


@branch.verb(
    "export",
    _FOLDER,
    flag("--keep-edits", "leave edits in the folder that were never applied"),
    flag("--overwrite", "discard them"),
)
def _export(session: Session, args: Namespace) -> object:
    """Write this branch's definitions as files."""
    return session.reading.export_folder(args.folder, keep_edits=args.keep_edits, overwrite=args.overwrite)


@branch.verb(
    "apply",
    _FOLDER,
    flag("--dry-run", "show what would change"),
    flag("--overwrite", "discard edits made in Branchflow since the folder was exported"),
    flag("--yes", "delete rows that no run can compute again"),
    flag("--update", "merge production in first, and let the folder settle the conflicts"),
)
def _apply(session: Session, args: Namespace) -> object:
    """Make this branch equal to a folder, in one version."""
    return session.branch.apply_folder(
        args.folder, dry_run=args.dry_run, overwrite=args.overwrite, lose_rows=args.yes, update=args.update
    )


@branch.verb("update", flag("--yes", "delete imported rows that cannot stay"))
def _update(session: Session, args: Namespace) -> object:
    """Merge production into this branch, and refresh its globals."""
    return session.branch.update(lose_rows=args.yes)


@branch.verb("delete", _NAME, YES)
def _delete(session: Session, args: Namespace) -> object:
    """Delete a branch, and close its open requests."""
    doomed = session.dataflow.branch(args.name)
    confirm(args, f"Deleting {doomed.name!r} discards its unmerged changes and its rows")
    doomed.delete()
    session.branch_is_gone |= doomed.ref == session.ref
    return Message(f"Deleted the branch {doomed.name}.")
