"""dbt's unit tests as ours."""

import json
import re
from collections.abc import Mapping

import duckdb

from .. import limits
from ..errors import BranchflowError, listed
from ..sql import analyse_sql
from ..sql_tokens import subquery
from ..unit_tests.text import write_test
from ..unit_tests.values import text_as_yaml
from . import dialects
from .findings import Untranslatable
from .manifest import Fixture, Node
from .queries import Queries
from .templates import inputs_of, named_by

_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.+Z-]+)?")
_LIKE_A_VALUE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false", re.IGNORECASE)
_SEALED = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def unit_test_for(node: Node, model: Node, queries: Queries) -> str:
    overrides = {
        name: value for each in (node.overrides or {}).values() for name, value in (each or {}).items()
    }
    if overrides.pop("is_incremental", False):
        raise Untranslatable("It tests the `is_incremental()` filter, which is gone.")
    if overrides:
        raise Untranslatable(f"It overrides {listed(overrides)}, whose values are now written into the SQL.")
    given = {}
    for each in node.given:
        if source := named_by(each.input, inputs_of(model, queries.manifest)):
            given[queries.read_as(queries.datasets.of[source.unique_id])] = _rows(each, queries.adapter)
        elif each.input.strip() != "this":
            raise Untranslatable(f"It gives rows for {each.input}, which its model does not read.")
    return write_test(given, _rows(node.expect, queries.adapter))


def _rows(fixture: Fixture, adapter: str) -> list[str]:
    """In dbt, a column that some row names is null in the others."""
    rows = _queried(fixture.rows, adapter) if isinstance(fixture.rows, str) else fixture.rows or []
    if len(rows) > limits.TEST_ROWS:
        raise Untranslatable(f"It has more than {limits.TEST_ROWS:,} rows.")
    names = dict.fromkeys(name for row in rows for name in row)
    return [_yaml({name: row.get(name) for name in names}, typed=fixture.format == "dict") for row in rows]


def _yaml(value: object, *, typed: bool) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{text_as_yaml(str(name))}: {_yaml(each, typed=typed)}" for name, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(_yaml(each, typed=typed) for each in value)}]"
    if isinstance(value, str):
        plain = _DATE.fullmatch(value) or (not typed and _LIKE_A_VALUE.fullmatch(value))
        return value if plain else text_as_yaml(value)
    return json.dumps(value)


def _queried(code: str, adapter: str) -> list[dict[str, object]]:
    code = code if adapter == dialects.DUCKDB else dialects.translated(code, adapter)[0]
    try:
        if analyse_sql(code, str).inputs:
            raise Untranslatable("The SQL for its rows reads a table.")
        with duckdb.connect(config={**_SEALED, "python_enable_replacements": False}) as connection:
            connection.execute("set TimeZone = 'UTC'")
            query = f"select to_json(found) from {subquery(code)} as found limit {limits.TEST_ROWS + 1}"
            return [json.loads(text, parse_float=str) for (text,) in connection.execute(query).fetchall()]
    except (BranchflowError, duckdb.Error) as error:
        raise Untranslatable(f"The SQL for its rows fails: {str(error).splitlines()[0]}") from None
