"""What needs no Spark: refusals, and that nothing is allowed without being in the differential test."""

import re

import pytest

from branchflow_jupyter import Refused
from branchflow_jupyter.frames.schemas import offered_schema
from branchflow_jupyter.model.types import numbered
from branchflow_jupyter.model.variables import value_of
from branchflow_jupyter.worker.protocol import Sql, Table
from branchflow_jupyter.worker.spark.sql.aggregates import COLLECTED
from branchflow_jupyter.worker.spark.sql.functions import DELEGATED
from branchflow_jupyter.worker.spark.sql.translation import translation_of

from .cases import OTHERS, QUERIES, REFUSED, ROWS, SHAPES, VARIABLES

_TABLES = tuple(
    Table(name, numbered(offered_schema(rows.schema)), ())
    for name, rows in (("t", ROWS), ("u", OTHERS), ("written_by_duckdb", ROWS))
)


def translated(query):
    variables = {
        name: value_of(value) for name, value in VARIABLES.items() if re.search(rf"\${name}\b", query)
    }
    return translation_of(Sql(query, _TABLES, variables))


@pytest.mark.parametrize(("query", "name"), REFUSED.items())
def test_what_cannot_be_made_equal_is_refused_by_name(query, name):
    with pytest.raises(Refused, match=name) as caught:
        translated(query)

    assert "%cluster use embedded" in caught.value.hint


def test_every_allowed_function_is_in_the_differential_test():
    queries = [*QUERIES.values(), *SHAPES]
    delegated = " ".join(each.expression for query in queries for each in translated(query).delegates)
    called = set(re.findall(r"(\w+)\(", " ".join([*queries, delegated]))) | set(
        re.findall(r'"([^"]+)"\(', delegated)
    )

    assert (DELEGATED | COLLECTED) - called == set()


def test_common_work_is_done_by_spark_itself():
    query = "select g, year(day), sum(d * (1 - d)), avg(y), arg_max(s, id) "
    query += "from t join u using (g) where s like 'a%' group by all"

    assert translated(query).delegates == ()
