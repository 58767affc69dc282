"""Reads a type in any of DuckDB's spellings, as in `numeric(10,2)[]`."""

import re

import sqlglot
from sqlglot import exp

from . import limits
from .errors import Invalid
from .types import MAX_PRECISION, Field, Kind, Type, array_of, decimal, map_of

_T = exp.DataType.Type
_KINDS = {
    _T.TINYINT: Kind.INTEGER,
    _T.SMALLINT: Kind.INTEGER,
    _T.INT: Kind.INTEGER,
    _T.BIGINT: Kind.LONG,
    _T.FLOAT: Kind.FLOAT,
    _T.DOUBLE: Kind.DOUBLE,
    _T.BOOLEAN: Kind.BOOLEAN,
    _T.TEXT: Kind.STRING,
    _T.VARCHAR: Kind.STRING,
    _T.DATE: Kind.DATE,
    _T.TIMESTAMP: Kind.TIMESTAMP,
    _T.TIMESTAMPNTZ: Kind.TIMESTAMP,
    _T.DATETIME: Kind.TIMESTAMP,
    _T.TIMESTAMPTZ: Kind.TIMESTAMPTZ,
    _T.BINARY: Kind.BINARY,
    _T.VARBINARY: Kind.BINARY,
    _T.BLOB: Kind.BINARY,
}
_PLAIN_DECIMAL = re.compile(r"\b(decimal|numeric|dec)(?=\s*($|[,)>\[]))", re.IGNORECASE)
_HINT = (
    "Use integer, bigint, float, double, decimal(p,s), boolean, varchar, date, timestamp, timestamptz, "
    "blob, T[], struct(name T, …) or map(K, V)."
)


def read_type(text: str) -> Type:
    # sqlglot would give a plain `decimal` DuckDB's default, which is (18,3).
    spelled_out = _PLAIN_DECIMAL.sub(decimal().sql, text)
    try:
        return _from_sqlglot(sqlglot.parse_one(spelled_out, into=exp.DataType, read="duckdb"), 0)
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
        raise Invalid(f"{text!r} is not a type that a column can have.", _HINT) from None


def _from_sqlglot(node: object, depth: int) -> Type:
    if not isinstance(node, exp.DataType) or depth > limits.NESTING:
        raise ValueError(node)
    inner = node.expressions
    if node.this in _KINDS:
        return Type(_KINDS[node.this])
    if node.this is _T.DECIMAL:
        return _decimal(inner)
    if node.this is _T.STRUCT and inner:
        return Type(
            Kind.STRUCT, tuple(Field(f.name, _from_sqlglot(f.args.get("kind"), depth + 1)) for f in inner)
        )
    members = [_from_sqlglot(member, depth + 1) for member in inner]
    if node.this in (_T.ARRAY, _T.LIST) and len(members) == 1:
        return array_of(members[0])
    if node.this is _T.MAP and len(members) == 2:
        return map_of(*members)
    raise ValueError(node)


def _decimal(parameters: list[exp.Expr]) -> Type:
    numbers = [int(parameter.name) for parameter in parameters]
    precision, scale = (*numbers, 0)[:2]
    if not 0 <= scale <= precision <= MAX_PRECISION or precision == 0:
        raise ValueError(numbers)
    return decimal(precision, scale)
