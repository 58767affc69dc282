"""SQL and types of other warehouses, in DuckDB's spelling."""

from contextlib import suppress

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ErrorLevel, SqlglotError

from ..errors import Invalid
from ..type_parser import parse_type
from ..types import Type
from .findings import Untranslatable

DUCKDB = "duckdb"
_TITLES = {
    DUCKDB: "DuckDB",
    "snowflake": "Snowflake",
    "bigquery": "BigQuery",
    "postgres": "PostgreSQL",
    "redshift": "Redshift",
    "databricks": "Databricks",
    "spark": "Spark",
    "trino": "Trino",
    "athena": "Athena",
}
_PLAIN_DECIMALS = dict.fromkeys(
    ("snowflake", "redshift", "databricks", "spark", "trino", "athena"), "decimal(38,0)"
)


def title_of(adapter: str) -> str:
    if adapter not in _TITLES:
        raise Invalid(
            f"The project is compiled for {adapter!r}, whose SQL cannot be translated.",
            f"Compile it for one of {', '.join(_TITLES.values())}.",
        )
    return _TITLES[adapter]


def translated(code: str, adapter: str) -> tuple[str, list[str]]:
    """The query, and what is known to be doubtful in it."""
    try:
        queries = [
            each for each in sqlglot.parse(code, read=adapter) if each and not isinstance(each, exp.Semicolon)
        ]
        if len(queries) != 1:
            raise Untranslatable("It is not one query.")
        for each in list(queries[0].find_all(exp.DataType)):
            _widen(each, adapter)
        writer = Dialect.get_or_raise(DUCKDB).generator(pretty=True, unsupported_level=ErrorLevel.RAISE)
        with suppress(sqlglot.UnsupportedError):
            writer.generate(queries[0])
        doubts = [f"{each.rstrip('.')}." for each in dict.fromkeys(writer.unsupported_messages)]
        text = queries[0].sql(DUCKDB, pretty=True, unsupported_level=ErrorLevel.IGNORE)
    except (SqlglotError, RecursionError) as error:
        raise Untranslatable(f"Its SQL could not be translated: {str(error).splitlines()[0]}") from None
    if any(each.args.get("typed") for each in queries[0].find_all(exp.Div)):
        doubts.append(f"In {title_of(adapter)}, `/` cuts a quotient of whole numbers. Here that is `//`.")
    return text, doubts


def _widen(type_: exp.DataType, adapter: str) -> None:
    """Elsewhere a plain `numeric` keeps more places than DuckDB's three, and some `int`s have more than 32 bits."""
    if type_.is_type("decimal") and not type_.expressions:
        size = "decimal(18,3)" if adapter == DUCKDB else _PLAIN_DECIMALS.get(adapter, "decimal(38,9)")
        type_.set("expressions", exp.DataType.build(size).expressions)
    elif adapter in ("snowflake", "bigquery") and type_.is_type("int", "smallint", "tinyint"):
        type_.set("this", exp.DataType.build("bigint").this)


def type_in(text: str | None, adapter: str) -> Type | None:
    """None for one that no column can have."""
    try:
        spelled = exp.DataType.build(text or "?", dialect=adapter)
        _widen(spelled, adapter)
        return parse_type("varchar" if spelled.is_type(*exp.DataType.TEXT_TYPES) else spelled.sql(DUCKDB))
    except (SqlglotError, ValueError, Invalid):
        return None
