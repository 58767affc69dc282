"""The SQL that a rebuild runs, and what can be told from its plan."""

from collections import Counter
from collections.abc import Mapping

from .definitions import Dataset
from .keying import VALID_FROM, VALID_TO
from .plans.operators import Does, Operator
from .plans.row_wise import why_not_row_wise
from .plans.terms import COLUMN
from .results import Result
from .sql_tokens import subquery, swapped, tokens_of, without_comments
from .types import Field, Kind, Schema, by_name, literal, quoted


def goes_row_by_row(plan: Operator | None, name: str) -> bool:
    """Whether the query gives the same rows for a dataset as for its parts, one after another."""
    if plan is None or any(each.does is Does.UNION for each in plan.walk()):
        return False
    return why_not_row_wise(plan, frozenset([name])) is None


def passed_on(plan: Operator | None, name: str, after: Schema) -> dict[str, str]:
    """Each new column that only passes on, or casts, one of the dataset's, with that one's name."""
    if plan is None:
        return {}
    scans, found = {each.number for each in plan.walk() if each.does is Does.SCAN and each.detail == name}, {}
    for field, term in zip(after, plan.columns, strict=False):
        while term.name == "cast":
            (term,) = term.arguments
        if term.name == COLUMN and term.operator in scans:
            found[field.name] = term.detail
    return found


def renamed_columns(passed: Mapping[str, str]) -> dict[str, str]:
    """Those of them that are the only place where their values go on, under another name."""
    uses = Counter(passed.values())
    return {new: old for new, old in passed.items() if new != old and uses[old] == 1}


def as_a_history(code: str, held: Result, dataset: Dataset) -> str:
    """Rows that become a history are its first versions, unless the query dates them itself."""
    if VALID_FROM in by_name(held.schema) or any(each.name.lower() == VALID_FROM for each in tokens_of(code)):
        return code
    since = (
        quoted(dataset.latest_by) if dataset.latest_by else f"make_timestamp({held.born or 0})::timestamptz"
    )
    return f"select *, {since} as {VALID_FROM}, if(false, {since}, null) as {VALID_TO} from {subquery(code)}"


def back_into(old: Schema, later: Schema, renamed: Mapping[str, str], table: str) -> str:
    """Gives the rows of a `later` batch the names and types from before a rebuild. It fails on a value that changes."""
    known, staying = by_name(old), {field.name.lower() for field in later if field.name not in renamed}

    def column(field: Field) -> str:
        name = renamed.get(field.name, field.name)
        name, value = field.name if name.lower() in staying else name, quoted(field.name)
        was = known.get(name.lower())
        if was and was.type.sql != field.type.sql and Kind.STRUCT not in (was.type.kind, field.type.kind):
            cast = f"try_cast({value} as {was.type.sql})"
            unfit = literal(f"A value of {field.name!r} does not fit {was.type}")
            value = f"if(try_cast({cast} as {field.type.sql}) is not distinct from {value}, {cast}, error({unfit}))"
        return f"{value} as {quoted(name)}"

    return f"select {', '.join(map(column, later))} from {quoted(table)}"


def without_values(code: str) -> str:
    """What is kept of an erasure's query, whose texts, numbers and comments may be the very values that it erases."""
    tokens = tokens_of(code := without_comments(code))
    values = (each for each in tokens if each.text[-1] in "'$" or each.text.lstrip(".")[:1].isdigit())
    return swapped(code, dict.fromkeys(values, "…"))
