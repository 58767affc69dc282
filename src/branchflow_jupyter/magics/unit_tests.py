"""`%%test` and `%test`."""

from argparse import Namespace
from dataclasses import replace

from IPython.display import display

from ..api.unit_tests import Verdicts
from ..arguments import arg, arguments_for, flag, many
from ..model.errors import RunFailed, counted, listed
from ..model.names import find
from ..model.unit_tests.edits import TEST_OPTIONS
from ..widgets.drawing import Listing, Message
from ..widgets.picture import Picture
from .grammar import YES, Magic, confirm
from .session import Session

test_cell = Magic("%%test", "save the cell as a unit test")
test = Magic(
    "%test", "run transformations on fixed rows (`%%test` saves a test)", default="run", names_first=True
)

_TEST = arg("name", "the test", completes="tests")


@test_cell.verb(
    "",
    _TEST,
    arguments_for(TEST_OPTIONS),
    flag("--overwrite", "save it even though it is an earlier version of the text"),
)
def _save(session: Session, args: Namespace) -> object:
    """Save the cell as YAML with the rows that a step is `given`, and those to `expect` of it."""
    saved = session.branch.test(args.name, args.cell, on=args.on, overwrite=args.overwrite)
    session.lines.saved("test", args.name, args.cell)
    return saved


@test.verb(
    "run",
    arg("names", "the tests", nargs="*", metavar="NAME", completes="tests"),
    many("--on", "STEP", "run the tests of these transformations", completes="transformations"),
)
def _run(session: Session, args: Namespace) -> object:
    """Run the tests named, or those of some steps, or else all."""
    found = Verdicts(
        tuple(
            replace(each, problem=session.lines.in_cells(each.problem)) if each.problem else each
            for each in session.reading.run_tests(*args.names, on=args.on or ()).verdicts
        )
    )
    if found.failed:
        display(found)
        raise RunFailed(
            f"{counted(len(found.failed), 'test')} failed: {listed(each.name for each in found.failed)}.",
            "Correct the code, or the test.",
        )
    return found


@test.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List this branch's tests."""
    empty = "No tests. Save one with `%%test NAME --on STEP`."
    return Listing(session.reading.tests(), ("test", "on"), lambda t: (t.name, *t.used_by), empty=empty)


def _cell(session: Session, name: str) -> str:
    cells = {each.name: each.cell for each in session.reading.tests()}
    return cells[find("test", name, cells)]


@test.verb("show", _TEST)
def _show(session: Session, args: Namespace) -> object:
    """Show a test's text."""
    return Picture().code(_cell(session, args.name))


@test.verb("load", _TEST)
def _load(session: Session, args: Namespace) -> object:
    """Put a test's cell in the notebook, to edit it."""
    session.shell.set_next_input(_cell(session, args.name))
    return Message(f"The cell of {args.name} is below.")


@test.verb("make", arg("step", "the transformation", completes="transformations"))
def _make(session: Session, args: Namespace) -> object:
    """Draft a test from a few real rows, and put its cell in the notebook."""
    drafted = session.reading.make_test(args.step)
    session.shell.set_next_input(drafted.cell)
    return Message(
        "\n".join([f"A test of {drafted.step} is below. Run its cell to save it.", *drafted.notes])
    )


@test.verb("delete", _TEST, YES)
def _delete(session: Session, args: Namespace) -> object:
    """Delete a test."""
    confirm(args, f"This deletes the test {args.name!r}")
    return session.branch.delete_test(args.name)
