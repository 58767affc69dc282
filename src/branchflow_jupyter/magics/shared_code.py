"""`%%module`, `%module`, `%%sql_macro`, `%sql_macro`, `%%check` and `%check`."""

from argparse import Namespace
from collections.abc import Iterable

from ..api.transforms import CodeInfo
from ..arguments import arg, arguments_for, flag, given_in
from ..model.check_edits import CHECK_OPTIONS
from ..model.names import find
from ..widgets.drawing import Listing, Message
from ..widgets.picture import Picture
from .grammar import YES, Magic, confirm
from .session import Session

module_cell = Magic("%%module", "save the cell as shared Python")
module = Magic("%module", "shared Python that transformations import (`%%module` saves one)", default="list")
macro_cell = Magic("%%sql_macro", "save the cell as a SQL macro")
macro = Magic("%sql_macro", "shared SQL that queries call (`%%sql_macro` saves one)", default="list")
check_cell = Magic("%%check", "save the cell as a check")
check = Magic("%check", "queries that must return no rows (`%%check` saves one)", default="list")

_MODULE = arg("name", "the module", completes="modules")
_MACRO = arg("name", "the macro", completes="macros")
_OF_A_QUERY = [option for option in CHECK_OPTIONS if not option.group]
_CHECK = arg("name", "the check", completes="checks")
_OVERWRITE = flag("--overwrite", "save it even though it is an earlier version of the text")


def _cell(kind: str, name: str, among: Iterable[CodeInfo]) -> str:
    cells = {each.name: each.cell for each in among}
    return cells[find(kind, name, cells)]


def _load(session: Session, name: str, cell: str) -> Message:
    session.shell.set_next_input(cell)
    return Message(f"The cell of {name} is below.")


@module_cell.verb("", _MODULE, _OVERWRITE)
def _save_module(session: Session, args: Namespace) -> object:
    """Save the cell as a module, which transformations import by its name."""
    saved = session.branch.module(args.name, args.cell, overwrite=args.overwrite)
    session.lines.saved("module", args.name, args.cell)
    return saved


@module.verb("list")
def _modules(session: Session, _: Namespace) -> object:
    """List this branch's modules."""
    empty = "No modules. Save one with `%%module NAME`."
    return Listing(
        session.reading.modules(),
        ("module", "imported by"),
        lambda m: (m.name, ", ".join(m.used_by)),
        empty=empty,
    )


@module.verb("show", _MODULE)
def _show_module(session: Session, args: Namespace) -> object:
    """Show a module's code."""
    return Picture().code(_cell("module", args.name, session.reading.modules()))


@module.verb("load", _MODULE)
def _load_module(session: Session, args: Namespace) -> object:
    """Put a module's cell in the notebook, to edit it."""
    return _load(session, args.name, _cell("module", args.name, session.reading.modules()))


@module.verb("delete", _MODULE, YES)
def _delete_module(session: Session, args: Namespace) -> object:
    """Delete a module that nothing imports."""
    confirm(args, f"This deletes the module {args.name!r}")
    return session.branch.delete_module(args.name)


@macro_cell.verb("", _MACRO, _OVERWRITE)
def _save_macro(session: Session, args: Namespace) -> object:
    """Save the cell, which is one `create macro` statement, for steps, checks and queries to call."""
    return session.branch.macro(args.name, args.cell, overwrite=args.overwrite)


@macro.verb("list")
def _macros(session: Session, _: Namespace) -> object:
    """List this branch's macros."""
    empty = "No macros. Save one with `%%sql_macro NAME`."
    return Listing(
        session.reading.macros(),
        ("macro", "called by"),
        lambda m: (m.name, ", ".join(m.used_by)),
        empty=empty,
    )


@macro.verb("show", _MACRO)
def _show_macro(session: Session, args: Namespace) -> object:
    """Show a macro's code."""
    return Picture().code(_cell("macro", args.name, session.reading.macros()))


@macro.verb("load", _MACRO)
def _load_macro(session: Session, args: Namespace) -> object:
    """Put a macro's cell in the notebook, to edit it."""
    return _load(session, args.name, _cell("macro", args.name, session.reading.macros()))


@macro.verb("delete", _MACRO, YES)
def _delete_macro(session: Session, args: Namespace) -> object:
    """Delete a macro that nothing calls."""
    confirm(args, f"This deletes the macro {args.name!r}")
    return session.branch.delete_macro(args.name)


@check_cell.verb("", _CHECK, arguments_for(_OF_A_QUERY), _OVERWRITE)
def _save_check(session: Session, args: Namespace) -> object:
    """Save the cell as a query that must return no rows before a dataset is published."""
    saved = session.branch.check(
        args.name, args.cell, overwrite=args.overwrite, **given_in(args, _OF_A_QUERY)
    )
    session.lines.saved("check", args.name, args.cell)
    return saved


@check.verb(
    "add",
    arg("name", "the check, by default named after its options", nargs="?", default="", completes="checks"),
    arguments_for(CHECK_OPTIONS),
    _OVERWRITE,
)
def _add_check(session: Session, args: Namespace) -> object:
    """Save a check that columns are not null or unique, have accepted values, or refer to another dataset."""
    return session.branch.check(args.name, overwrite=args.overwrite, **given_in(args, CHECK_OPTIONS))


@check.verb("list")
def _checks(session: Session, _: Namespace) -> object:
    """List this branch's checks."""
    empty = "No checks. Save one with `%%check NAME --on DATASET`."
    return Listing(
        session.reading.checks(),
        ("check", "on", "a failure", "query"),
        lambda c: (c.name, *c.used_by, "warns" if c.options.get("warn") else "blocks", c.code),
        empty=empty,
    )


@check.verb("load", _CHECK)
def _load_check(session: Session, args: Namespace) -> object:
    """Put a check's cell in the notebook, to edit it."""
    return _load(session, args.name, _cell("check", args.name, session.reading.checks()))


@check.verb("delete", _CHECK, YES)
def _delete_check(session: Session, args: Namespace) -> object:
    """Delete a check."""
    confirm(args, f"This deletes the check {args.name!r}")
    return session.branch.delete_check(args.name)
