"""A step's or a check's SQL over the columns of its inputs, and what DuckDB's binder is asked about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from ..definitions import Macro
from ..plans.sources import Sources
from ..sql_inlining import inlined
from ..sql_pivots import with_stand_in
from ..sql_tree import called, expands, nodes_in
from ..sql_variables import with_variables_as
from ..types import Schema
from ..variables import Value

STAND_IN = "⟨pivoted⟩"
"""In the name of a column that stands for all those which a PIVOT makes from values."""

Layout = tuple[tuple[str, str], ...]
"""Columns as SQL sees them: each with its name and its type."""


@dataclass(frozen=True)
class Query:
    """All that binding depends on, so that it is the key under which a binding is kept."""

    code: str
    inputs: tuple[tuple[str, Layout], ...]
    variables: tuple[tuple[str, Value], ...]
    macros: tuple[Macro, ...] = ()
    exact: bool = True
    """False where something stands in for a value, so that a failure to bind proves nothing."""


class Binder(Protocol):
    def columns(self, query: Query) -> Schema | str | None:
        """The columns that it offers, or why it cannot run, or None if that cannot be told."""

    def sources(self, queries: Sequence[Query]) -> list[Sources | None]:
        """None for one whose plan cannot be read. Many at once cost much less than one at a time."""


def layout_of(schema: Schema) -> Layout:
    return tuple((field.name, field.type.sql) for field in schema)


def query_of(
    code: str,
    inputs: Mapping[str, Layout],
    used: tuple[str, ...],
    variables: Mapping[str, Value],
    macros: tuple[Macro, ...] = (),
) -> Query | None:
    """Null stands in for a secret and for a variable that is not set. None if DuckDB would have to execute a part."""
    values = {name: variables[name] for name in used if name in variables and not variables[name].secret}
    text = code
    if len(values) < len(used):
        text = with_variables_as(code, lambda name: f"${name}" if name in values else "(null)")
    if (single := _as_one_statement(text)) is None:
        return None
    exact = single == code and all(name in values for each in macros for name in each.analysis.variables)
    return Query(single, tuple(inputs.items()), tuple(values.items()), macros, exact)


@lru_cache(maxsize=1024)
def _as_one_statement(code: str) -> str | None:
    if not expands(code):
        return code
    listed = with_stand_in(code, STAND_IN)
    return None if expands(listed) else listed


@lru_cache(maxsize=1024)
def names_its_columns(code: str, macros: tuple[Macro, ...] = ()) -> bool:
    """Whether it gives columns of the same names over any inputs with which it binds."""
    return not any(
        node.get("class") == "STAR" or node.get("type") == "PIVOT" or called(node) in ("unnest", "unlist")
        for node in nodes_in(inlined(code, macros))
    )
