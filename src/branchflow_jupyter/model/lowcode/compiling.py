"""Compiles low-code steps to SQL: each stage is a query over the one before."""

from collections.abc import Callable, Iterator, Sequence

import sqlglot
from sqlglot import exp

from ..definitions import Stage
from ..errors import BranchflowError, Invalid
from ..names import Address
from ..type_parser import parse_type
from .steps import LowCodeStep, title_of

_MOST_STEPS = 200


def compile_steps(steps: Sequence[LowCodeStep], resolve: Callable[[str], str]) -> tuple[Stage, ...]:
    if len(steps) > _MOST_STEPS:
        raise Invalid(f"Low-code can have at most {_MOST_STEPS} steps.", "Split it into two transformations.")
    stages: list[Stage] = []
    for number, step in enumerate(steps, 1):
        title = title_of(number, step.kind)
        try:
            if (step.kind == "from") != (number == 1):
                raise Invalid(
                    "`from` is the first step, and only the first.",
                    "Use `join` or `union` for more datasets.",
                )
            other = _table(resolve(step.dataset)) if step.kind in ("from", "join", "union") else None
            for make in _queries(step, other):
                # No dataset can have a space in its name, so a stage never hides one.
                earlier = exp.table_(stages[-1].name, quoted=True) if stages else exp.Table()
                stages.append(Stage(f"stage {len(stages) + 1}", number, title, make(earlier).sql("duckdb")))
        except BranchflowError as error:
            raise type(error)(f"{title}: {error.message}", error.hint) from None
    return tuple(stages)


_Make = Callable[[exp.Table], exp.Query]


def _queries(step: LowCodeStep, other: exp.Table | None) -> Iterator[_Make]:
    def selecting(*columns: exp.Expr) -> _Make:
        return lambda rows: exp.select(*columns).from_(rows)

    named = [_column(name) for name in step.columns]
    if not (step.pairs or named) and step.kind not in ("from", "filter", "union", "deduplicate"):
        raise Invalid("It names no column.", "Add one, or remove the step.")
    match step.kind:
        case "from" if other:
            yield lambda _: exp.select("*").from_(other)
        case "filter":
            yield lambda rows: exp.select("*").from_(rows).where(_expression(step.expression))
        case "select":
            yield selecting(*named)
        case "rename":
            # RENAME passes over a column that is not there, and REPLACE refuses it.
            yield selecting(exp.Star(replace=[_named(_column(old), old) for old, _ in step.pairs]))
            yield selecting(exp.Star(rename=[_named(_column(old), new) for old, new in step.pairs]))
        case "derive":
            for name, text in step.pairs:
                value = _expression(text)
                updates = any(column.name.lower() == name.lower() for column in value.find_all(exp.Column))
                yield (
                    selecting(exp.Star(replace=[_named(value, name)]))
                    if updates
                    else selecting(exp.Star(), _named(value, name))
                )
        case "cast":
            casts = [
                _named(exp.cast(_column(name), parse_type(text).sql, dialect="duckdb"), name)
                for name, text in step.pairs
            ]
            yield selecting(exp.Star(replace=casts))
        case "fill_nulls":
            fills = [
                _named(exp.Coalesce(this=_column(n), expressions=[_expression(text)]), n)
                for n, text in step.pairs
            ]
            yield selecting(exp.Star(replace=fills))
        case "join" if other:
            yield lambda rows: _join(rows, other, step)
        case "union" if other:
            yield lambda rows: exp.Union(
                this=exp.select("*").from_(rows),
                expression=exp.select("*").from_(other),
                distinct=False,
                by_name=True,
            )
        case "aggregate":
            values = [_named(_expression(text), name) for name, text in step.pairs]
            yield lambda rows: exp.select(*named, *values).from_(rows).group_by(*named)
        case "deduplicate":
            yield lambda rows: _deduplicate(rows, named, step.order)


def _join(rows: exp.Table, other: exp.Table, step: LowCodeStep) -> exp.Select:
    left = exp.select("*").from_(rows)
    right = exp.alias_(other, "joined rows", table=True, quoted=True)
    if all(mine.lower() == theirs.lower() for mine, theirs in step.pairs):
        return left.join(
            right, using=[exp.to_identifier(name, quoted=True) for name, _ in step.pairs], join_type=step.how
        )
    matches = (_column(mine, rows.name).eq(_column(theirs, "joined rows")) for mine, theirs in step.pairs)
    return left.join(right, on=exp.and_(*matches), join_type=step.how)


def _deduplicate(rows: exp.Table, by: list[exp.Column], order: str) -> exp.Select:
    """Rows that `order` leaves tied are ordered by all their values, so that the same one is kept every time."""
    if not by:
        return exp.select("*").from_(rows).distinct()
    first = _parsed(f"order by {order}", exp.Order).expressions if order else []
    ordering = exp.Order(expressions=[*first, exp.Ordered(this=_column(rows.name))])
    place = exp.Window(this=exp.RowNumber(), partition_by=by, order=ordering)
    return exp.select("*").from_(rows).qualify(place.eq(1))


def _table(address: str) -> exp.Table:
    parts = Address.parse(address)
    return exp.table_(parts.dataset if parts.dataflow else address, parts.dataflow, quoted=True)


def _column(name: str, table: str | None = None) -> exp.Column:
    return exp.column(name, table, quoted=True)


def _named(value: exp.Expr, name: str) -> exp.Alias:
    return exp.Alias(this=value, alias=exp.to_identifier(name, quoted=True))


def _expression(text: str) -> exp.Expr:
    return _parsed(text, exp.Condition)


def _parsed(text: str, shape: type[exp.Expr]) -> exp.Expr:
    try:
        (parsed,) = sqlglot.Dialect.get_or_raise("duckdb").parse_into(shape, text)
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
        parsed = None
    if parsed is None and text.count("'") % 2:
        raise Invalid(
            f"{text!r} has a quote that is not closed.",
            'Close it. YAML ends a line at ` #`, so an expression that holds one goes in "double quotes".',
        )
    if parsed is None:
        raise Invalid(
            f"{text!r} is not an expression.",
            "Write it as in SQL: text in 'single quotes', and a column with a space in \"double quotes\".",
        )
    return parsed
