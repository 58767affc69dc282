"""Which words of a database's query are variables."""

import pytest

from branchflow_jupyter import Invalid
from branchflow_jupyter.model.connections import Dialect
from branchflow_jupyter.model.database_sql import analyse_query, bound
from branchflow_jupyter.model.variables import value_of

POSTGRESQL, MYSQL, SQLITE = Dialect
VALUES = {"x": value_of(7), "some": value_of([1, 2]), "none": value_of([])}


@pytest.mark.parametrize(
    ("dialect", "code", "expected"),
    [
        (POSTGRESQL, r"'\', $x, E'\'$x', a$x, $1", r"'\', 7 , E'\'$x', a$x, $1"),
        (POSTGRESQL, '$$ $x $$, $a$ $$ $x $a$, "$x"', '$$ $x $$, $a$ $$ $x $a$, "$x"'),
        (POSTGRESQL, "/* /* $x */ $x */ a #> $x::text", "/* /* $x */ $x */ a #> 7 ::text"),
        (POSTGRESQL, "$€$ $x $€$, €$x, $x", "$€$ $x $€$, €$x, 7"),
        (POSTGRESQL, "E'a' -- b\n'\\' $x', $x", "E'a' -- b\n'\\' $x', 7"),
        (POSTGRESQL, "a = any($some), b not in $none", "a = any( array[1, 2] ), b <> all('{}')"),
        (MYSQL, r"""'\'$x', "\"$x", `$x`, 1--$x # $x""", r"""'\'$x', "\"$x", `$x`, 1-- 7"""),
        (MYSQL, "/* /* $x */ $x, a->'$.x'", "/* /* $x */ 7 , a->'$.x'"),
        (SQLITE, r"[$x], '\', a in ($some);", r"[$x], '\', a in (1, 2)"),
    ],
)
def test_only_bare_names_are_variables(dialect, code, expected):
    query = bound(f"select {code}", dialect, VALUES, str)

    assert query[len("(select") : -1].split() == expected.split()


@pytest.mark.parametrize("dialect", Dialect)
def test_a_variable_never_stands_for_a_column(dialect):
    for code in (
        "a from t order by $x",
        "a from t order by f(a, b), ($x) desc limit 1",
        "a from t group by a, $x having b",
        "a from (select a from t order by $x) q",
        "distinct on ($x) a from t",
        "distinct on (a, $x) a from t",
    ):
        with pytest.raises(Invalid, match="which column"):
            bound(f"select {code}", dialect, VALUES, str)
    for code in (
        "$x, a, $x from t order by a * $x, f($x), f(a, $x), $x - a, a in ($x, $x) limit 1, $x",
        "a from t join u on $x group by a union select b, $x from t",
    ):
        assert "$" not in bound(f"select {code}", dialect, VALUES, str)


def test_comments_and_layout_make_nothing_stale():
    one, other = analyse_query("select $a, b from t;"), analyse_query("-- All\nselect $a,b /* $c */\nfrom t")

    assert (one, one.variables) == (other, ("a",))
    assert analyse_query("select $a, b from T") != one


@pytest.mark.parametrize(
    "code", ["", "-- nothing", "drop table t", "select 1; select 2", "select (1", "select 1) ("]
)
def test_what_no_dialect_takes_is_refused_when_it_is_saved(code):
    with pytest.raises(Invalid):
        analyse_query(code)
