"""Gives a session the macros that its query calls."""

from collections.abc import Mapping, Sequence

import duckdb

from ..model.definitions import Macro
from ..model.errors import Invalid
from ..model.places import without_places
from ..model.sql_arguments import statements_for
from ..model.sql_variables import constant, with_variables_as
from ..model.types import quoted
from ..model.variables import Value
from . import duck


def create_macros(
    connection: duck.Connection, code: str, macros: Sequence[Macro], variables: Mapping[str, Value]
) -> None:
    """Call it inside a transaction that is rolled back, and once the query's inputs are there."""
    used = sorted({name for macro in macros for name in macro.analysis.variables} & variables.keys())
    # A macro takes no parameters of a statement. To DuckDB, `n` and `N` are one name.
    calls = {name: f"{quoted(f'${name} {place}')}()" for place, name in enumerate(used)}
    for name, call in calls.items():
        connection.execute(f"create macro {call} as {constant(variables[name].python)}")
    for macro, statement in zip(macros, statements_for(code, tuple(macros)), strict=True):
        try:
            connection.execute(with_variables_as(statement, lambda name: calls.get(name, "(null)")))
        except (duckdb.BinderException, duckdb.CatalogException, duckdb.ParserException) as error:
            cause = duck.explained(error)
            raise Invalid(
                f"In the macro {macro.name!r}: {without_places(cause.message)}", cause.hint
            ).quoting_nothing() from None
