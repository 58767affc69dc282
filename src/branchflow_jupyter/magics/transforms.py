"""`%%transform` and `%transform`."""

from argparse import Namespace

from IPython.display import display

from ..api.changes import Saved
from ..arguments import arg, arguments_for, flag, given_in
from ..model.edits import TRANSFORM_OPTIONS
from ..model.errors import counted
from ..widgets.definitions import state_of
from ..widgets.drawing import Listing, Message
from .debugging import put_in_kernel
from .grammar import YES, Magic, confirm
from .rebuilds import ERASING
from .session import Session

_CELL_OPTIONS = (
    arg("name", "the transformation, and the dataset that it writes", completes="transformations"),
    *arguments_for(TRANSFORM_OPTIONS),
    flag("--overwrite", "save it even though it is an earlier version of the text"),
    flag("--rebuild", "compute its dataset anew from all of its inputs, with any types and mode"),
    *ERASING,
)


def _save(session: Session, args: Namespace) -> Saved:
    options = given_in(args, TRANSFORM_OPTIONS)
    options |= {"rebuild": args.rebuild, "erase": args.erase, "exempt": args.exempt or (), "run": False}
    saved = session.branch.transform(args.name, args.cell, overwrite=args.overwrite, **options)
    session.lines.saved("transformation", args.name, args.cell)
    return saved


transform_cell = Magic("%%transform", "save the cell as a transformation")
run_cell = Magic("%%run_transform", "save the cell as a transformation, and run it")


@transform_cell.verb("", _CELL_OPTIONS, flag("--run", "run it once it is saved"))
def _transform(session: Session, args: Namespace) -> object:
    """Save the cell as a transformation. An option left out keeps its value, but for the language and --pure."""
    return _save_and_run(session, args) if args.run or args.rebuild else _save(session, args)


@run_cell.verb("", _CELL_OPTIONS)
def _save_and_run(session: Session, args: Namespace) -> object:
    """Save the cell as a transformation, and run it."""
    saved = _save(session, args)
    if saved.changes or saved.notes:
        display(saved)
    if args.rebuild and (step := session.branch.transformation(saved.name)).blocked:
        return Message(f"{step.name} is blocked here, since {step.blocked}. Approval rebuilds it.")
    return session.branch.run(saved.name)


transform = Magic(
    "%transform", "look at and manage transformations (`%%transform` saves one)", default="list"
)
NAME = arg("name", "the transformation", completes="transformations")


@transform.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List this branch's transformations."""
    return Listing(
        session.reading.transformations(),
        ("transformation", "language", "inputs", "state"),
        lambda each: (
            each.name,
            each.language + ", writer" * each.writer,
            ", ".join(each.inputs),
            state_of(each),
        ),
        empty="No transformations yet. Save one with `%%transform NAME`.",
    )


@transform.verb("show", NAME)
def _show(session: Session, args: Namespace) -> object:
    """Show a transformation's code and state."""
    return session.reading.transformation(args.name)


@transform.verb("load", NAME)
def _load(session: Session, args: Namespace) -> object:
    """Put a transformation's cell in the notebook, to edit it."""
    info = session.reading.transformation(args.name)
    session.shell.set_next_input(info.cell)
    return Message(f"The cell of {info.name} is below.")


@transform.verb("build", NAME)
def _build(session: Session, args: Namespace) -> object:
    """Build a low-code transformation in a form."""
    return session.branch.form(args.name)


@transform.verb("debug", NAME)
def _debug(session: Session, args: Namespace) -> object:
    """Put a Python transformation's function, inputs, variables and a scratch ctx in the kernel."""
    return put_in_kernel(session.reading, session.reading.debug_kit(args.name), session.shell.user_ns)


@transform.verb("mark-safe", NAME, flag("--undo", "take the mark away"))
def _mark_safe(session: Session, args: Namespace) -> object:
    """Let an unsafe step or a writer run on this branch."""
    info = session.branch.mark_safe(args.name, safe=not args.undo)
    until = (
        "is no longer marked safe"
        if args.undo
        else "may run, until its code or a variable that it uses changes"
    )
    return Message(f"On {session.branch.name}, {info.name} {until}.")


@transform.verb("delete", NAME, YES)
def _delete(session: Session, args: Namespace) -> object:
    """Delete a transformation. A dataset that is in production stays."""
    step = session.branch.transformation(args.name)
    got = "appended" if step.options.get("mode") == "append" else "gathered"
    rows = f" and the {counted(lost, 'row')} that it has {got}" if (lost := step.rows_lost_with_it) else ""
    confirm(args, f"This deletes the transformation {step.name!r}{rows}")
    return session.branch.delete_transformation(args.name)
