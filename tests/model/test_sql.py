import pytest

from branchflow_jupyter.model.sql import analyse_sql


@pytest.mark.parametrize(
    ("sql", "inputs"),
    [
        ("from a join b using (x) where y in (from c)", "a b c"),
        ("with a as (from a) from a", "a"),
        ("with x as (from a), y as (from x join z using (k)) from Y", "a z"),
        ("with x as (from y), y as (select 1) from x", "y"),
        ("with recursive r as (from a union all from r) from r", "a"),
        ("select (with b as (select 1) from b) from b", "b"),
        ("with p as (pivot a on x) from p", "a"),
        ("unpivot a on x, y", "a"),
        ("values (1)", ""),
        ("from range(3), unnest([1]), lateral (from a)", "a"),
        ('from sales.orders, "orders@fix/v1.csv"', "orders@fix/v1.csv sales.orders"),
        ("with orders as (select 1) from sales.orders", "sales.orders"),
        ("from (a join b on true)", "a b"),
    ],
)
def test_inputs_are_the_tables_that_are_not_ctes(sql, inputs):
    assert analyse_sql(sql, str).inputs == tuple(inputs.split())


@pytest.mark.parametrize(
    ("sql", "clock", "random"),
    [
        ("select now()", True, False),
        ("select CURRENT_DATE - 1", True, False),
        ("select age(d) from t", True, False),
        ("select d.age() from t", True, False),
        ("select age(a, b), 'now()', now, t.\"current_date\" from t", False, False),
        ("select random(), uuid()", False, True),
        ("from t using sample 10", False, True),
        ("from t tablesample 10%", False, True),
    ],
)
def test_a_clock_or_randomness_makes_sql_impure(sql, clock, random):
    analysis = analyse_sql(sql, str)

    assert (analysis.reads_clock, analysis.random) == (clock, random)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("select a from t group by a", "SELECT a /* x */\nFROM t GROUP\n BY a; -- y", True),
        ("select sum(a)::int from t", "select SUM( a ) :: INT from t", True),
        ("select cast(a as int) from t", "select CAST(a AS INT) from t", True),
        ("select 'a'", "select 'A'", False),
        ("select 'a b'", "select 'a  b'", False),
        ("select 1.0", "select 1.00", False),
        ("select $a", "select $A", False),
        ("select to_json({key: 1})", "select to_json({Key: 1})", False),
        ("select a - -1 from t", "select a --1\n from t", False),
    ],
)
def test_only_what_can_change_the_rows_changes_the_fingerprint(one, other, same):
    assert (analyse_sql(one, str).fingerprint == analyse_sql(other, str).fingerprint) is same
