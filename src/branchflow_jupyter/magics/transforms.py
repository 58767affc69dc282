"""`%%transform` and `%transform`."""

from argparse import Namespace

from IPython.display import display

from ..api.changes import Saved
from ..model.errors import Invalid, counted
from ..widgets.definitions import state_of
from ..widgets.drawing import Listing, Message
from .debugging import put_in_kernel
from .grammar import YES, Magic, arg, confirm, flag, switch
from .options import METADATA, TYPES, metadata, pairs
from .session import Session

_CELL_OPTIONS = (
    arg("name", "the transformation, and the dataset that it writes", completes="transformations"),
    flag("--python", "the cell is Python that defines transform(); the default is SQL"),
    flag("--steps", "the cell is a YAML list of low-code steps"),
    flag("--pure", "the Python's rows follow from its code, variables and inputs alone"),
    arg(
        "--input",
        "give a Python parameter a dataset of another name",
        metavar="PARAM=DATASET",
        action="append",
    ),
    flag("--no-input", "remove every --input"),
    TYPES,
    flag("--no-type", "remove every --type"),
    arg("--feed", "the dataset whose batches an append step takes, or `none`", completes="datasets"),
    flag("--no-feed", "remove --feed"),
    switch("--writer", "it has no output, and acts on the outside world"),
    switch("--unsafe", "it is blocked on a branch until marked safe there"),
    switch("--main-only", "it never runs on a branch"),
    switch("--allow-branch-inputs", "production may read another branch's dataset through it"),
    flag("--overwrite", "save it even though it is an earlier version of the text"),
    *METADATA,
)


def _save(session: Session, args: Namespace) -> Saved:
    if args.python and args.steps:
        raise Invalid("A cell is either --python or --steps.", "Keep one of them.")
    return session.branch.transform(
        args.name,
        args.cell,
        language="python" if args.python else "steps" if args.steps else "sql",
        pure=args.pure,
        inputs=pairs("--input", "PARAM=DATASET", args.input, cleared=args.no_input),
        types=pairs("--type", "COL=TYPE", args.type, cleared=args.no_type),
        feed="" if args.no_feed else args.feed,
        writer=args.writer,
        unsafe=args.unsafe,
        main_only=args.main_only,
        allow_branch_inputs=args.allow_branch_inputs,
        overwrite=args.overwrite,
        **metadata(args),
    )


transform_cell = Magic("%%transform", "save the cell as a transformation")
run_cell = Magic("%%run_transform", "save the cell as a transformation, and run it")


@transform_cell.verb("", _CELL_OPTIONS, flag("--run", "run it once it is saved"))
def _transform(session: Session, args: Namespace) -> object:
    """Save the cell as a transformation. An option left out keeps its value, but for the language and --pure."""
    return _save_and_run(session, args) if args.run else _save(session, args)


@run_cell.verb("", _CELL_OPTIONS)
def _save_and_run(session: Session, args: Namespace) -> object:
    """Save the cell as a transformation, and run it."""
    saved = _save(session, args)
    if saved.changes or saved.notes:
        display(saved)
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
    rows = f" and the {counted(lost, 'row')} that it has appended" if (lost := step.rows_lost_with_it) else ""
    confirm(args, f"This deletes the transformation {step.name!r}{rows}")
    return session.branch.delete_transformation(args.name)
