"""Options that several magics share."""

from argparse import Namespace
from typing import Any, cast

from ..client.handle import Metadata
from ..model.definitions import Classification, Mode, Sensitivity
from ..model.errors import Invalid
from .grammar import Argument, arg, flag, many

_METADATA = (
    arg("--title", "the dataset's display name"),
    arg("--description", "what the dataset holds"),
    arg("--owner", "who answers for the dataset", metavar="USER"),
    arg("--class", "how refined it is", dest="classification", choices=list(map(str, Classification))),
    many("--label", "LABEL", "its labels, in place of those it has", dest="labels", completes="labels"),
    arg("--sensitivity", "who may see it, for a dataset with no inputs", choices=list(map(str, Sensitivity))),
    arg("--mode", "whether a write replaces the rows or adds to them", choices=list(map(str, Mode))),
    many("--key", "COL", "columns that are checked to be unique and never null"),
)
METADATA = (*_METADATA, *(flag(f"--no-{each.name[2:]}", f"remove {each.name}") for each in _METADATA))
TYPES = arg("--type", "declare a column's type, in SQL spelling", metavar="COL=TYPE", action="append")


def metadata(args: Namespace) -> Metadata:
    given: dict[str, Any] = {}
    for option in _METADATA:
        name = _destination(option)
        value, removed = getattr(args, name), getattr(args, f"no_{option.name[2:]}")
        if removed and value is not None:
            raise Invalid(
                f"{option.name} and --no-{option.name[2:]} contradict each other.", "Keep one of them."
            )
        if removed or value is not None:
            given[name] = value
    return cast(Metadata, given)


def _destination(option: Argument) -> str:
    return str(option.settings.get("dest", option.name[2:]))


def pairs(
    option: str, shape: str, texts: list[str] | None, *, cleared: bool = False
) -> dict[str, str] | None:
    """Arguments of the form `NAME=VALUE`. None if there are none, and empty if `--no-…` was given."""
    found = {}
    for text in texts or ():
        name, _, value = text.rpartition("=")
        if not (name and value):
            raise Invalid(f"{option} takes {shape}, not {text!r}.", "Leave no space around the `=`.")
        found[name] = value
    if cleared and found:
        raise Invalid(f"{option} and --no-{option[2:]} contradict each other.", "Keep one of them.")
    return found if found or cleared else None
