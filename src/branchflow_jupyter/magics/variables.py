"""`%variable`."""

from argparse import Namespace

from ..arguments import arg, flag
from ..model.errors import Invalid
from ..model.variables import VariableType, guess_type, parse_value
from ..widgets.drawing import Listing, Message
from .asking import secret_from
from .grammar import Magic
from .session import Session
from .words import Quoted

variable = Magic("%variable", "values that transformations use as `$name`", default="list")


@variable.verb(
    "set",
    arg("name", "its name", completes="variables"),
    arg("value", 'such as 15, true, 2024-01-31, ["a", "b"] or any text', nargs="?"),
    flag("--secret", "ask for the value, and never show or store it with the rest"),
    arg("--from-env", "take a secret from this environment variable", metavar="VAR"),
    arg("--type", "its type, if not what it looks like", choices=list(map(str, VariableType))),
)
def _set(session: Session, args: Namespace) -> object:
    """Set a variable: a global on main, a local one on a branch."""
    if args.secret or args.from_env:
        return session.branch.set_secret(args.name, _secret(args))
    if args.value is None:
        raise Invalid(
            f"%variable set needs a value for {args.name!r}.",
            "Put one that starts with # in quotes. For a secret, add `--secret`.",
        )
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


def _secret(args: Namespace) -> str:
    if args.value is not None or args.type:
        raise Invalid(
            "A secret is text that is never typed in a cell, where the notebook would keep it. Nothing was set.",
            "Clear this cell, and leave the value out: it is then asked for, or read with `--from-env VAR`.",
        )
    return secret_from(args.from_env, args.name)
