"""A check's options, and the four checks that they write by themselves.

Only the query is stored. One of the four is known again by its text, so its options can never disagree with it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated

from . import limits
from .definitions import Check
from .errors import Invalid
from .names import Address
from .options import Lifetime, Option, OptionKind, OptionValue, options_of, values_of
from .types import literal, quoted

IN_PLACE_OF_A_QUERY = "In place of a query"


def _instead(kind: OptionKind, label: str, help: str, metavar: str, placeholder: str = "") -> Option:
    return Option(
        kind,
        label,
        help,
        metavar=metavar,
        placeholder=placeholder,
        completes="datasets" if metavar == "DATASET" else None,
        group=IN_PLACE_OF_A_QUERY,
        lifetime=Lifetime.STATED,
    )


@dataclass(frozen=True)
class CheckEdit:
    """It has a query, or the options of one of the four. Nulls pass all of those but `not_null`."""

    code: str = ""
    on: Annotated[
        str | None,
        Option(OptionKind.TEXT, "On", "the dataset that it guards", metavar="DATASET", completes="datasets"),
    ] = None
    warn: Annotated[
        bool | None, Option(OptionKind.SWITCH, "Warn only", "a failure is reported, and stops nothing")
    ] = None
    not_null: Annotated[
        tuple[str, ...] | None,
        _instead(OptionKind.LIST, "Not null", "columns that are never null", "COL", "Add a column"),
    ] = None
    unique: Annotated[
        tuple[str, ...] | None,
        _instead(
            OptionKind.LIST, "Unique", "columns whose values, together, never repeat", "COL", "Add a column"
        ),
    ] = None
    column: Annotated[
        str | None,
        _instead(OptionKind.TEXT, "Column", "the column that has accepted values or a reference", "COL"),
    ] = None
    accepted: Annotated[
        tuple[str, ...] | None,
        _instead(OptionKind.LIST, "Accepted values", "all that the column may hold", "VALUE", "Add a value"),
    ] = None
    references: Annotated[
        str | None,
        _instead(
            OptionKind.TEXT, "References", "the dataset that has each of the column's values", "DATASET"
        ),
    ] = None
    parent_column: Annotated[
        str | None,
        _instead(
            OptionKind.TEXT,
            "Parent column",
            "its column that has them, if that has another name",
            "COL",
            "The same",
        ),
    ] = None


CHECK_OPTIONS = options_of(CheckEdit)
_KINDS = ("not_null", "unique", "accepted", "references")


def query_for(edit: CheckEdit) -> str:
    """The query that finds the offending rows."""
    kinds = [f"`{each.flag}`" for each in CHECK_OPTIONS if each.name in _KINDS and getattr(edit, each.name)]
    if len(given := ["a query"] * bool(edit.code.strip()) + kinds) != 1:
        raise Invalid(
            f"A check is one thing, and this has {' and '.join(given)}."
            if given
            else "The check has no query.",
            "Write a query, or use one of `--not-null`, `--unique`, `--accepted` and `--references`.",
        )
    if bool(edit.column) != bool(edit.accepted or edit.references):
        raise Invalid(
            "`--column` goes with `--accepted` or `--references`, and they need it.",
            "Give the column, and either its values or the dataset that has them.",
        )
    if edit.parent_column and not edit.references:
        raise Invalid("`--parent-column` is a column of another dataset.", "Name that with `--references`.")
    if not kinds:
        return edit.code
    columns = (*(edit.not_null or ()), *(edit.unique or ()))
    if not all(columns) or any("\0" in each or "\r" in each for each in (*columns, *(edit.accepted or ()))):
        raise Invalid(
            "A column has no name, or a value has a control character.", "Write the check as a query."
        )
    return _written(edit)


def _written(edit: CheckEdit) -> str:
    table, column = _table(edit.on or ""), quoted(edit.column or "")
    if edit.not_null:
        return f"from {table}\nwhere {' or '.join(f'{quoted(each)} is null' for each in edit.not_null)}"
    if edit.unique:
        key, filled = (
            ", ".join(map(quoted, edit.unique)),
            (f"{quoted(each)} is not null" for each in edit.unique),
        )
        return (
            f"select {key}, count(*) as times\nfrom {table}\nwhere {' and '.join(filled)}\n"
            "group by all\nhaving count(*) > 1"
        )
    if edit.accepted:
        return f"from {table}\nwhere {column} not in ({', '.join(map(literal, edit.accepted))})"
    return (
        f"from {table} as child\nanti join {_table(edit.references or '')} as parent\n"
        f"  on parent.{quoted(edit.parent_column or edit.column or '')} = child.{column}\n"
        f"where child.{column} is not null"
    )


def _table(text: str) -> str:
    from .references.sql_words import identifier  # Loading the magics must not load DuckDB.

    address = Address.parse(text)
    parts = [address.dataflow, address.dataset] if address.dataflow else [text]
    return ".".join(identifier(each) if each.isidentifier() else quoted(each) for each in parts)


def edit_of(check: Check) -> CheckEdit:
    """The edit that saves it as it is. For one of the four, that has options and no query."""
    bare = CheckEdit(on=check.on, warn=check.warn)
    same = (each for each in _guesses(check, bare) if _written(each) == check.code)
    return next(same, replace(bare, code=check.code))


def _guesses(check: Check, bare: CheckEdit) -> Iterator[CheckEdit]:
    from .sql_tokens import tokens_of

    tokens = tokens_of(check.code)
    names = [token.name for token in tokens if token.text.startswith('"')]
    names = names[_table(check.on).count('"') // 2 :] if tokens[0].word == "from" else names
    if not names:
        return
    yield replace(bare, not_null=tuple(names))
    yield replace(bare, unique=tuple(names[: len(names) // 2]))
    values = (token.text[1:-1].replace("''", "'") for token in tokens if token.text.startswith("'"))
    yield replace(bare, column=names[0], accepted=tuple(values))
    if len(names) >= 3:
        parent = next((each for each in check.analysis.inputs if each != check.on), check.on)
        other = names[-3] if names[-3] != names[-1] else None
        yield replace(bare, column=names[-1], references=parent, parent_column=other)


def options_set_on_check(check: Check) -> dict[str, OptionValue]:
    return values_of(CHECK_OPTIONS, {None: edit_of(check)})


def name_for(edit: CheckEdit, checks: Mapping[str, Check]) -> str:
    """What one of the four is called if it is given no name, as in `orders_id_unique`.

    It gets a number if that name is a check of something else, which it must not replace.
    """
    query_for(edit)
    if (kind := next((name for name in _KINDS if getattr(edit, name)), None)) is None:
        raise Invalid("A check that is a query needs a name.", "Give it one.")
    words = [edit.on, *(edit.not_null or edit.unique or [edit.column or ""]), kind, edit.references]
    stem = re.sub(r"\W+", "_", "_".join(filter(None, words)))
    endings = (f"_{number}" * (number > 1) for number in range(1, len(checks) + 2))
    names = [stem[: limits.NAME_LENGTH - len(ending)] + ending for ending in endings]
    taken = {name.lower(): check for name, check in checks.items()}
    held = (taken[name.lower()] for name in names if name.lower() in taken)
    same = (check.name for check in held if _subject(edit_of(check)) == _subject(edit))
    return next(same, None) or next(name for name in names if name.lower() not in taken)


def _subject(edit: CheckEdit) -> str:
    """What it is a check of. Other accepted values make it no other check."""
    return _written(replace(edit, accepted=edit.accepted and ("",))).lower() if not edit.code.strip() else ""


def as_texts(accepted: object) -> tuple[str, ...]:
    """Values as SQL reads them from text. None is left out, since a null always passes."""
    values = accepted if isinstance(accepted, Iterable) and not isinstance(accepted, str) else [accepted]
    return tuple(
        str(each).lower() if isinstance(each, bool) else str(each) for each in values if each is not None
    )
