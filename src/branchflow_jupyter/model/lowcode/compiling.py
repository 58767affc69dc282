"""Compiles low-code steps to SQL: each stage is a query over the one before."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..definitions import Stage
from ..errors import BranchflowError, Invalid
from ..names import Address
from ..type_parser import parse_type
from ..types import quoted
from .expressions import expression, ordering, reads_column
from .steps import LowCodeStep, title_of

_MOST_STEPS = 200
_JOINED = quoted("joined rows")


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
            other = _table(resolve(step.dataset)) if step.kind in ("from", "join", "union") else ""
            for sql in _queries(step, other, len(stages)):
                stages.append(Stage(_stage(len(stages) + 1), number, title, sql))
        except BranchflowError as error:
            raise type(error)(f"{title}: {error.message}", error.hint) from None
    return tuple(stages)


def _stage(number: int) -> str:
    """No dataset can have a space in its name, so a stage never hides one."""
    return f"stage {number}"


def _queries(step: LowCodeStep, other: str, stages: int) -> Iterator[str]:
    """`stages` is the number that come before."""
    rows, named = quoted(_stage(stages)), [quoted(name) for name in step.columns]
    if not (step.pairs or named) and step.kind not in ("from", "filter", "union", "deduplicate"):
        raise Invalid("It names no column.", "Add one, or remove the step.")
    match step.kind:
        case "from":
            yield f"SELECT * FROM {other}"
        case "filter":
            yield f"SELECT * FROM {rows} WHERE {expression(step.expression)}"
        case "join":
            yield f"SELECT * FROM {rows} {step.how.upper()} JOIN {other} AS {_JOINED} {_match(rows, step)}"
        case "union":
            yield f"SELECT * FROM {rows} UNION ALL BY NAME SELECT * FROM {other}"
        case "aggregate":
            values = [_named(expression(text), name) for name, text in step.pairs]
            groups = f" GROUP BY {', '.join(named)}" if named else ""
            yield f"SELECT {', '.join([*named, *values])} FROM {rows}{groups}"
        case "deduplicate":
            yield _deduplicate(rows, named, step.order)
        case _:
            for number, columns in enumerate(_projections(step), stages):
                yield f"SELECT {columns} FROM {quoted(_stage(number))}"


def _projections(step: LowCodeStep) -> Iterator[str]:
    match step.kind:
        case "select":
            yield ", ".join(map(quoted, step.columns))
        case "rename":
            # RENAME passes over a column that is not there, and REPLACE refuses it.
            yield _replacing((old, quoted(old)) for old, _ in step.pairs)
            yield f"* RENAME ({', '.join(_named(quoted(old), new) for old, new in step.pairs)})"
        case "derive":
            for name, text in step.pairs:
                value = expression(text)
                yield _replacing([(name, value)]) if reads_column(text, name) else f"*, {_named(value, name)}"
        case "cast":
            yield _replacing(
                (name, f"CAST({quoted(name)} AS {parse_type(to).sql})") for name, to in step.pairs
            )
        case "fill_nulls":
            yield _replacing((name, f"COALESCE({quoted(name)}, {expression(to)})") for name, to in step.pairs)


def _match(rows: str, step: LowCodeStep) -> str:
    if all(mine.lower() == theirs.lower() for mine, theirs in step.pairs):
        return f"USING ({', '.join(quoted(name) for name, _ in step.pairs)})"
    equal = (f"{rows}.{quoted(mine)} = {_JOINED}.{quoted(theirs)}" for mine, theirs in step.pairs)
    return f"ON {' AND '.join(equal)}"


def _deduplicate(rows: str, by: list[str], order: str) -> str:
    """Rows that `order` leaves tied are ordered by all their values, so that the same one is kept every time."""
    if not by:
        return f"SELECT DISTINCT * FROM {rows}"
    window = f"PARTITION BY {', '.join(by)} ORDER BY {f'{ordering(order)}, ' if order else ''}{rows}"
    return f"SELECT * FROM {rows} QUALIFY ROW_NUMBER() OVER ({window}) = 1"


def _table(address: str) -> str:
    parts = Address.parse(address)
    return f"{quoted(parts.dataflow)}.{quoted(parts.dataset)}" if parts.dataflow else quoted(address)


def _replacing(values: Iterable[tuple[str, str]]) -> str:
    return f"* REPLACE ({', '.join(_named(value, name) for name, value in values)})"


def _named(value: str, name: str) -> str:
    return f"{value} AS {quoted(name)}"
