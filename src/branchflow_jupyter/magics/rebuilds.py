"""`%dataset rebuild`, `%%dataset rebuild` and `%dataset rename`."""

from argparse import Namespace

from ..arguments import arg, arguments_for, flag, given_in, many
from ..model.edits import METADATA_OPTIONS
from ..model.errors import Invalid
from .datasets import NAME, dataset
from .grammar import Magic
from .session import Session

ERASING = (
    flag("--erase", "at approval, remove what the rebuild drops from all that the project keeps"),
    many(
        "--exempt", "NAME", "datasets downstream in which an erasure leaves the values", completes="datasets"
    ),
)

dataset_cell = Magic("%%dataset", "rebuild a dataset by a query over its own rows", default="rebuild")


def _rebuild(session: Session, args: Namespace, *, again: bool = False) -> object:
    options = given_in(args, METADATA_OPTIONS)
    return session.branch.rebuild(
        args.name, args.cell, erase=args.erase, exempt=args.exempt or (), again=again, **options
    )


@dataset.verb(
    "rebuild",
    NAME,
    arguments_for(METADATA_OPTIONS),
    ERASING,
    flag("--undo", "take back the last rebuild on this branch"),
)
def _from_inputs(session: Session, args: Namespace) -> object:
    """Compute a dataset anew from its inputs, with any types and mode. NAME+ takes in every step downstream."""
    if args.undo and (args.erase or args.exempt or given_in(args, METADATA_OPTIONS)):
        raise Invalid("`--undo` takes no other option.", "Leave them out.")
    return session.branch.undo_rebuild(args.name) if args.undo else _rebuild(session, args)


@dataset_cell.verb(
    "rebuild",
    NAME,
    arguments_for(METADATA_OPTIONS),
    ERASING,
    flag("--again", "even if this branch has applied the query before"),
)
def _by_query(session: Session, args: Namespace) -> object:
    """Replace a dataset by the result of a query over its own rows. It keeps its state and its batches."""
    return _rebuild(session, args, again=args.again)


@dataset.verb("rename", NAME, arg("new_name", "what it is to be called", metavar="NEW"))
def _rename(session: Session, args: Namespace) -> object:
    """Rename a dataset and its transformation, and rewrite the references to it."""
    return session.branch.rename(args.name, args.new_name)
