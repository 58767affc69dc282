"""Gives a query the values of its variables."""

from collections.abc import Mapping
from typing import Any

from ..model.sql_tokens import tokens_of
from ..model.sql_tree import expands, folded
from ..model.sql_variables import constant, variables_in, with_variables_as
from ..model.types import quoted
from ..model.variables import Value
from .duck import Connection


def bound(connection: Connection, code: str, variables: Mapping[str, Value]) -> tuple[str, dict[str, Any]]:
    """The text to execute in this session, and its parameters."""
    used = variables_in(tokens_of(code)) if variables else set()
    values = {name: value.python for name, value in variables.items() if name in used}
    if len(set(map(folded, values))) < len(values):
        # To DuckDB, `$n` and `$N` are one parameter.
        apart = {name: f"{name}_{place}" for place, name in enumerate(sorted(values))}
        code = with_variables_as(code, lambda name: f"${apart.get(name, name)}")
        values = {apart[name]: value for name, value in values.items()}
    if not values or not expands(code):
        return code, values
    # DuckDB takes no parameters here. A value in the text, which may be a secret, would show in errors and names.
    for name, value in values.items():
        connection.execute(f"create or replace macro {quoted(f'${name}')}() as {constant(value)}")
    return with_variables_as(code, lambda name: f"{quoted(f'${name}')}()"), {}
