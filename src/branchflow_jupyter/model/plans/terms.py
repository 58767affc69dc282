"""The values in a query, each as an expression over the columns of its inputs."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from ..sql_variables import constant

COLUMN, MADE = "column", "made"
"""The names of the two kinds of leaf: a column of an input, and a value that rests on more than one row."""

_LARGEST_WRITTEN = 50_000
_WHOLE = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
TIMES = ("DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE")
EXACT = (*_WHOLE, *TIMES, "VARCHAR", "BOOLEAN")
"""Types whose equal values cannot be told apart, as 0.0 and -0.0 can."""

_OPERATORS = {
    "COMPARE_IN": "({0} in ({rest}))",
    "COMPARE_NOT_IN": "({0} not in ({rest}))",
    "OPERATOR_IS_NULL": "({0} is null)",
    "OPERATOR_IS_NOT_NULL": "({0} is not null)",
    "OPERATOR_NOT": "(not {0})",
    "OPERATOR_COALESCE": "coalesce({0}, {rest})",
    "COMPARE_BETWEEN": "({0} between {1} and {2})",
    "COMPARE_EQUAL": "({0} = {1})",
    "COMPARE_NOTEQUAL": "({0} <> {1})",
    "COMPARE_LESSTHAN": "({0} < {1})",
    "COMPARE_LESSTHANOREQUALTO": "({0} <= {1})",
    "COMPARE_GREATERTHAN": "({0} > {1})",
    "COMPARE_GREATERTHANOREQUALTO": "({0} >= {1})",
    "COMPARE_DISTINCT_FROM": "({0} is distinct from {1})",
    "COMPARE_NOT_DISTINCT_FROM": "({0} is not distinct from {1})",
}
AND, OR = "CONJUNCTION_AND", "CONJUNCTION_OR"
_FUNCTIONS = frozenset(
    "+ - * // % || ~~ ~~* chr lower upper trim ltrim rtrim left right substr substring replace concat "  # noqa: SIM905
    "contains starts_with prefix split_part abs least greatest date_trunc datetrunc date_part datepart time_bucket "
    "year quarter month day week yearweek isoyear hour dayofweek last_day strftime strptime timezone epoch_us "
    "epoch_ms to_timestamp try_strptime "
    "make_date make_timestamp to_years to_months to_weeks to_days to_hours to_minutes to_microseconds trunc".split()
)
"""Those whose calls mean the same when they are written out again."""


@dataclass(frozen=True, eq=False)
class Term:
    name: str
    """A function, an operator, `cast`, `constant`, or a kind of leaf."""
    type: str
    arguments: "tuple[Term, ...]" = ()
    """Of a leaf that was made, what from."""
    detail: Any = None
    """A column's name, a constant's value, or whatever else tells it apart."""
    operator: int | None = None
    """For a leaf, the number of the operator that gives it."""
    key: bytes = field(init=False, repr=False)
    leaves: "frozenset[Term]" = field(init=False, repr=False)
    size: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        # Terms share their parts, and to walk one as a tree could take for ever.
        own = json.dumps([self.name, self.type, self.detail, self.operator], sort_keys=True).encode()
        vars(self)["key"] = blake2b(own + b"".join(each.key for each in self.arguments)).digest()
        parts = () if self.is_leaf else self.arguments
        leaves = frozenset([self] if self.is_leaf else ()).union(*(each.leaves for each in parts))
        vars(self).update(leaves=leaves, size=1 + sum(each.size for each in parts))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def is_leaf(self) -> bool:
        return self.operator is not None

    @property
    def can_be_followed(self) -> bool:
        return self.size <= _LARGEST_WRITTEN

    def of(self, arguments: "Sequence[Term]") -> "Term":
        return Term(self.name, self.type, tuple(arguments), self.detail)


def conjuncts(term: Term) -> Iterator[Term]:
    if term.name == AND:
        for each in term.arguments:
            yield from conjuncts(each)
    else:
        yield term


def rewritten(term: Term, swap: Callable[[Term], Term | None]) -> Term | None:
    """With each outermost part swapped that `swap` has something for. None if that leaves a leaf as it was."""
    if not term.leaves:
        return term
    if (found := swap(term)) or term.is_leaf:
        return found
    arguments = [rewritten(each, swap) for each in term.arguments]
    return None if None in arguments else term.of(list(filter(None, arguments)))


def sql_of(term: Term, column: Callable[[str], str | None]) -> str | None:
    """SQL that is sure to give the same values, if there is any. `column` spells a column, by its name."""
    if term.name == "struct_extract" and term.type in EXACT:
        return _member(term, column)
    widens = term.name == "cast" and term.type == "DOUBLE" and term.arguments[0].type in _WHOLE
    if not term.can_be_followed or (term.leaves and term.type not in EXACT and not widens):
        return None
    if term.is_leaf:
        return column(term.detail) if term.name == COLUMN else None
    if term.name == "constant":
        return _constant(term)
    parts = [sql for each in term.arguments if (sql := sql_of(each, column))]
    if len(parts) < len(term.arguments):
        return None
    if term.name in ("cast", "try_cast") and term.type in (*EXACT, "INTERVAL", "DOUBLE"):
        return f"{term.name}({parts[0]} as {term.type})"
    if term.name in (AND, OR):
        return f"({(' and ' if term.name == AND else ' or ').join(parts)})"
    if term.name == "CASE_EXPR":
        cases = " ".join(
            f"when {test} then {value}" for test, value in zip(parts[::2], parts[1::2], strict=False)
        )
        return f"(case {cases} else {parts[-1]} end)"
    if term.name in _OPERATORS:
        return _OPERATORS[term.name].format(*parts, rest=", ".join(parts[1:]))
    return f'"{term.name}"({", ".join(parts)})' if term.name in _FUNCTIONS else None


def _member(term: Term, column: Callable[[str], str | None]) -> str | None:
    if term.name == COLUMN:
        return column(term.detail)
    if term.name != "struct_extract" or not (name := _text(term.arguments[1])):
        return None
    struct = _member(term.arguments[0], column)
    return struct and f"struct_extract({struct}, {constant(name)})"


def _constant(term: Term) -> str | None:
    value = term.detail.get("value")
    if value is None:
        return "null" if term.detail.get("is_null") else None
    if term.type == "INTERVAL":
        months, days, micros = (value.get(part, 0) for part in ("months", "days", "micros"))
        return f"(to_months({months:d}) + to_days({days:d}) + to_microseconds({micros:d}))"
    if term.type == "DATE":
        return f"(date '1970-01-01' + {value:d})"
    if term.type in TIMES:
        return f"make_timestamp({value:d})::{term.type}"
    return f"{constant(value)}::{term.type}" if term.type in EXACT and isinstance(value, int | str) else None


_SPANS = {
    unit: span for span, unit in enumerate(("second", "minute", "hour", "day", "month", "quarter", "year"), 1)
}
_UNITS_OF_FORMATS = {"%Y-%m-%d": "day", "%Y%m%d": "day", "%Y-%m": "month", "%Y%m": "month", "%Y": "year"}


def _text(term: Term) -> str:
    while term.name == "cast" and term.type == "VARCHAR":
        (term,) = term.arguments
    return str(term.detail.get("value")) if term.name == "constant" else ""


def truncation(term: Term) -> tuple[Term, int]:
    """The time that `term` cuts down to the start of an hour, a day, a month or the like, with that span or 0."""
    span: int | None = None
    if term.name == "cast" and term.type in TIMES:
        span = _SPANS["day"] * (term.type == "DATE")
    elif term.name in ("date_trunc", "datetrunc"):
        span = _SPANS.get(_text(term.arguments[0]).lower())
    if span is None or term.arguments[-1].type not in TIMES:
        return term, _SPANS["day"] * (term.type == "DATE")
    time, inner = truncation(term.arguments[-1])
    return time, max(span, inner)


def _part(term: Term) -> tuple[Term, int] | None:
    """The same for `month(time)` and its like, which are the same throughout the span without naming it."""
    unit = _text(term.arguments[0]).lower() if term.name in ("date_part", "datepart") else term.name
    if unit not in _SPANS or term.arguments[-1].type not in TIMES:
        return None
    time, inner = truncation(term.arguments[-1])
    return (time, _SPANS[unit]) if inner <= _SPANS[unit] else None


def cut_to(unit: str, time: Term) -> Term:
    return Term("date_trunc", "TIMESTAMP", (Term("constant", "VARCHAR", (), {"value": unit}), time))


def _spans_fixed_by(given: Collection[Term]) -> list[tuple[Term, int]]:
    parts = set(filter(None, map(_part, given)))
    fixed = [truncation(term) for term in given if term.type in TIMES]
    fixed += [
        (time, span) for time, span in parts if span > _SPANS["day"] and (time, _SPANS["year"]) in parts
    ]
    for term in given:
        if term.name == "strftime" and (unit := _UNITS_OF_FORMATS.get(_text(term.arguments[1]))):
            time, inner = truncation(term.arguments[0])
            fixed.append((time, max(_SPANS[unit], inner)))
    return fixed


def follows_from(term: Term, given: Collection[Term]) -> bool:
    """Whether rows that agree in all of `given` agree in `term`."""
    fixed = _spans_fixed_by(given)

    def follows(term: Term) -> bool:
        if term in given or not term.leaves:
            return True
        time, span = _part(term) or truncation(term)
        if any(time == other and span >= finest for other, finest in fixed):
            return True
        return not term.is_leaf and all(map(follows, term.arguments))

    return term.can_be_followed and follows(term)


def time_in(term: Term) -> Term | None:
    """The leaf with which `term` never falls, if there is one."""
    if term.is_leaf:
        return term
    varying = [each for each in term.arguments if each.leaves]
    if len(varying) != 1 or varying[0].type not in TIMES:
        return None
    moves = term.name in ("+", "-") and term.arguments[0].type == "DATE" and bool(term.arguments[0].leaves)
    cuts = term.name in ("date_trunc", "datetrunc") or (term.name == "cast" and term.type in TIMES)
    part = _part(term)
    return time_in(varying[0]) if moves or cuts or (part and part[1] == _SPANS["year"]) else None
