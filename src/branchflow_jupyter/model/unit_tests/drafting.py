"""The rules for drafting a test: which rows to keep, what stands in for those that may not be kept, and its text."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from .. import graph
from ..definitions import Definitions, Transformation
from ..names import is_local
from ..sql_tree import expands
from ..types import Kind, Schema, Type
from ..variables import Value, VariableType
from .cases import Case, Rows
from .text import write_test
from .values import Cell, row_as_yaml, text_as_yaml

FEW_ROWS = 4
SEARCHED_ROWS = 50_000
_MOST_ROWS = 20
_MOST_TRIES = 60
STAND_IN = Value(VariableType.TEXT, "stand-in")
"""For a secret."""


@dataclass(frozen=True)
class Window:
    """Some consecutive rows of an input."""

    start: int
    count: int

    @property
    def narrower(self) -> "tuple[Window, ...]":
        half = self.count // 2
        halves = Window(self.start, half), Window(self.start + half, self.count - half)
        return Window(self.start, FEW_ROWS), *halves


def worth(result: Rows) -> int:
    """How many columns have a value. Rows that a filter drops, or that a join finds no match for, are worth less."""
    return sum(any(cell is not None for cell in column) for column in zip(*result.rows, strict=True))


def telling_windows(
    counts: Mapping[str, int], score: Callable[[Mapping[str, Window]], int]
) -> dict[str, Window]:
    """A few rows of each input that are worth as much as all do, found by halving."""
    windows = {name: Window(0, min(count, SEARCHED_ROWS)) for name, count in counts.items()}
    best, tries = score(windows), 0
    for name in windows:
        options = windows[name].narrower
        while windows[name].count > FEW_ROWS and options and tries < _MOST_TRIES:
            tries += 1
            if score(windows | {name: options[0]}) >= best:
                windows[name], options = options[0], options[0].narrower[1:]
            else:
                options = options[1:]
    return {name: Window(each.start, min(each.count, _MOST_ROWS)) for name, each in windows.items()}


def made_up(schema: Schema) -> Rows:
    return Rows(schema, tuple(tuple(_made_up(field.type, n) for field in schema) for n in (1, 2)))


def _made_up(type_: Type, number: int) -> Cell:
    members = tuple(_made_up(field.type, number) for field in type_.fields)
    match type_.kind:
        case Kind.ARRAY | Kind.STRUCT:
            return members
        case Kind.MAP:
            return (members,)
        case Kind.BOOLEAN:
            return "true" if number == 1 else "false"
        case Kind.DATE | Kind.TIMESTAMP | Kind.TIMESTAMPTZ:
            return f"2024-01-0{number}"
        case Kind.STRING | Kind.BINARY:
            return "ab"[number - 1]
    return f"0.{number}" if type_.scale == type_.precision > 0 else str(number)


def with_columns(rows: Rows, names: Collection[str]) -> Rows:
    places = [place for place, field in enumerate(rows.schema) if field.name in names]
    return Rows(
        tuple(rows.schema[n] for n in places), tuple(tuple(row[n] for n in places) for row in rows.rows)
    )


def mentioned(schema: Schema, texts: Iterable[str]) -> list[str]:
    """The columns whose names are in some code. A row needs at least one."""
    text = "\n".join(texts).lower()
    names = [f.name for f in schema if re.search(rf"(?<!\w){re.escape(f.name.lower())}(?!\w)", text)]
    return names or [schema[0].name]


def steady_columns(one: Rows, other: Rows) -> list[str]:
    """Those in which two runs on the same rows gave the same values."""
    if one.schema != other.schema:
        return []
    return [
        field.name
        for place, field in enumerate(one.schema)
        if sorted(repr(row[place]) for row in one.rows) == sorted(repr(row[place]) for row in other.rows)
    ]


def needing_types(definitions: Definitions, step: Transformation) -> list[str]:
    """The inputs whose columns only rows tell. A test that declares those runs alike where there are none."""

    def only_rows_tell(name: str) -> bool:
        writer = definitions.transformations.get(name)
        if writer is None:
            return not is_local(name)
        return not writer.in_duckdb or expands(writer.sql) or not all(map(is_local, writer.inputs))

    return [name for name in step.inputs if any(map(only_rows_tell, graph.upstream(definitions, [name])))]


def draft_text(case: Case, expect: Rows, types: Mapping[str, Schema]) -> str:
    def lines(rows: Rows) -> list[str]:
        return [row_as_yaml(row, rows.schema) for row in rows.rows]

    given = {name: lines(rows) for name, rows in case.inputs.items()}
    return write_test(given, lines(expect), {n: _as_yaml(v) for n, v in case.variables.items()}, types)


def _as_yaml(value: Value) -> str:
    if value.type is VariableType.LIST and any(isinstance(each, str) for each in value.python):
        return f"[{', '.join(map(text_as_yaml, value.python))}]"
    return text_as_yaml(value.text) if value.type is VariableType.TEXT else value.text


def free_name(step: str, taken: Collection[str]) -> str:
    names = (f"{step[:100]}_example{f'_{number}' * (number > 1)}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
