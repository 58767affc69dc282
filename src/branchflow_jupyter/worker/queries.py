"""Answers an ad hoc query or a check with rows that can be paged through."""

import re
from typing import Any

from ..model import contract
from ..model.errors import Invalid
from ..model.sql_tokens import subquery
from ..model.sql_tree import nodes_in, tree_of
from ..model.types import Field, Kind, Schema, Type, decimal, numbered
from . import duck
from .channel import Channel
from .duck_types import has_nanoseconds, offered_type
from .macros import create_macros
from .protocol import Accept, Materialise, Materialised, Output
from .skipping import narrowed
from .sql import as_offered, copy, describe, write_checked
from .variables import bound

_OVERFLOW = re.compile(
    r"Type (UINT64|U?INT128) with value .* out of range for the destination type INT64|BIGNUM", re.I
)
_WIDE = re.compile(r"UBIGINT|HUGEINT|BIGNUM")


def materialise(job: Materialise, _: Channel) -> Materialised:
    try:
        return _materialise(job, widening=False)
    except Invalid as error:
        if not _OVERFLOW.search(error.message):
            raise
    return _materialise(job, widening=True)


def _materialise(job: Materialise, *, widening: bool) -> Materialised:
    with duck.session(job.confinement, inputs := narrowed(job.sql)) as connection:
        create_macros(connection, job.sql.code, job.sql.macros, job.sql.variables)
        query, parameters = bound(connection, subquery(job.sql.code), job.sql.variables)
        # Selecting from the query numbers the columns that share a name.
        described = describe(connection, f"(from {query})", parameters)
        offered = tuple(Field(name, offered_type(type_, name, for_display=True)) for name, type_ in described)
        if widening:
            wide = [n for n, (_, type_) in enumerate(described) if _WIDE.search(str(type_))]
            offered = _widened(connection, query, parameters, offered, wide)
        contract.check_shape(offered, "the query")
        schema = numbered(offered)
        if job.may_defer and not job.sql.macros and _only_selects(job.sql.code):
            ((count,),) = connection.execute(f"select count(*) from {query}").fetchall()
            return Materialised(schema, count, f"(from {query})", inputs)
        if not any(has_nanoseconds(type_) for _, type_ in described):
            return Materialised(schema, copy(connection, query, parameters, schema, job.path))
        registry, select = contract.Registry("the query"), as_offered(query, described, offered)
        accept, output = Accept(schema, registry, job.path), Output(registry, {})
        return Materialised(schema, write_checked(connection, select, parameters, accept, output).rows)


def _widened(
    connection: duck.Connection, query: str, parameters: dict[str, Any], offered: Schema, wide: list[int]
) -> Schema:
    """Integers that outgrow a Long, as those of `hash` do, become decimals, or text where those cannot hold them."""
    tried = [(n, offered[n].type) for n in wide]
    tried += [(n, decimal(38, 0)) for n in wide if offered[n].type.kind is Kind.LONG]
    tests = (f"count(#{n + 1}) = count(try(#{n + 1}::{type_.sql}))" for n, type_ in tried)
    ((_, *fits),) = connection.execute(
        f"select {', '.join(['count(*)', *tests])} from {query}", parameters or None
    ).fetchall()
    fitting = [each for each, fit in zip(tried, fits, strict=True) if fit]
    types = dict.fromkeys(wide, Type(Kind.STRING)) | dict(reversed(fitting))
    return tuple(Field(field.name, types.get(n, field.type)) for n, field in enumerate(offered))


def _only_selects(code: str) -> bool:
    """Whether a query only picks rows and columns of one table.

    Its rows then come in the same order every time, and counting them meets any error that it has.
    """
    node = tree_of(code)
    said = {key for key, value in node.items() if value} - {"aggregate_handling"}
    return (
        node.get("type") == "SELECT_NODE"
        and said <= {"type", "select_list", "from_table", "where_clause"}
        and node.get("aggregate_handling") != "FORCE_AGGREGATES"
        and node["from_table"]["type"] == "BASE_TABLE"
        and not node["from_table"].get("sample")
        and all(_is_plain(each) for each in node["select_list"])
        and all(each.get("class") != "SUBQUERY" for each in nodes_in(node))
    )


def _is_plain(column: dict[str, object]) -> bool:
    return column["class"] == "COLUMN_REF" or (column["class"] == "STAR" and not column.get("replace_list"))
