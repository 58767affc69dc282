"""What DuckDB accepts as one query over datasets is accepted, with the right inputs and purity."""

import json
import re

import duckdb
import pytest

from branchflow_jupyter import Invalid, Refused, RunFailed
from branchflow_jupyter.model.sql import analyse_sql

from ..support import column, read

ROWS = {
    "t": """select * from (values (1, 'x', 2, 3, 4, [1, 2], {k: 1}), (2, 'y', 5, 6, 7, [3], {k: 2}))
        v(a, b, "force", "map", "grant", l, s)""",
    "u": "select 1 as a, 'x' as c",
}
EXPRESSIONS = [
    "force + map + grant",
    "l[::-1]",
    "l[1:2:1] || l[:-:-1]",
    "(" * 50 + "a" + ")" * 50,
    "abs(" * 300 + "a" + ")" * 300,
    "a" + " + 1" * 600,
    "[x + y for x, y in l if x > 1]",
    "list_transform(l, lambda x, i: x * i)",
    "b.upper().lower()",
    "s.k + s['k'] + (s).k",
    "a ** 2 // 2 + 1_000 + 3!",
    "@(-a)",
    "b ^@ 'x' and b ~~* 'X' and b glob '*' and l <@ [1, 2] and l && [1]",
    "a notnull and not a isnull",
    "a in l",
    "try(b::int)",
    "map {b: a}",
    "e'\\n' || $$'$$ || $q$ $a $q$",
    "'a' \n 'b'",
    "#1",
    "coalesce(*columns('^(force|map)$'))",
    "a /* x /* y */ z */ + 1 -- a comment",
    "a\u00a0+\u30001",
    "date '2020-01-01' + interval (a) day",
    "sum(a) over (order by a groups between 1 preceding and current row exclude ties)",
    "first_value(a order by b desc) over ()",
    "(select max(a) from u)",
    "a = any (select a from u)",
]
QUERIES = [
    "select force, map, grant from t where map > 1 order by grant",
    "select n: a, m: force, from x: t",
    "from t select * exclude (l) replace (a + 1 as a) rename (b as c)",
    "select * like '%a%' from t",
    "select columns('(force|map)') as 'x_\\1' from t",
    "select columns(lambda c: c like 'f%') from t",
    "table t",
    "(((from t)))",
    "from " + "(from " * 60 + "t" + ")" * 60,
    "from t order by all limit 50%",
    "from t order by a offset 1 rows fetch first 1 row only",
    "from t positional join u",
    "from t asof left join u using (a)",
    "from t anti join u using (a)",
    "from t join u nearest by distance abs(t.a - u.a)",
    "from t, unnest(l) with ordinality",
    "from t, lateral (from u where u.a = t.a)",
    "select a, count(*) filter (map > 3) from t group by grouping sets ((a), ())",
    "select distinct on (b) force from t window w as (order by a) qualify rank() over w = 1",
    "from t union all by name from u",
    "with t as (from u) from t",
    "with u as (from t), t as (from u) from t",
    "with x as (from u), u as (from t) from x, u",
    "with recursive u as (from u union select a + 1, c from u where a < 3) from u",
    "with recursive u as (from u intersect from u) from u",
    "with recursive u as (with x as (from u) from x union from x) from u",
    "with recursive r(k, n) using key (k) as (select a, 0 from u union all select r.k, r.n + 1 "
    "from r, recurring.r o where r.n < 2) from r",
    "describe t",
    "show t",
    "with t as (from u) from (show t), t",
    "summarize select force from t",
    "from histogram(t, a)",
    "from query_table('t')",
    "with t as (from u) from query_table('t')",
    "from summary((select a from t))",
    "unpivot t on force, map into name n value v",
    "pivot t on b using sum(force) group by a",
    "pivot_wider t on b using sum(map), max(grant) as g,",
    "pivot t on b, using sum(map)",
    "pivot t on b in ('x' as ex, 'y' why), a using sum(force)",
    "pivot t on b in (select c from u) using sum(force)",
    "pivot t on b in (from (select c from u))",
    "pivot t on case when a in (1, 3) then 'odd' else 'even' end using count(*) order by all limit 1",
    "pivot t join (select c from u) on b = c on c using sum(map)",
    "pivot t join u using (a) on c",
    "pivot (pivot t on b using sum(a)) on force using sum(x)",
    "pivot t on b union all by name pivot u on c",
    "pivot t on b union all by name from t join u using (a)",
    "with p as (pivot u on c) from t pivot (sum(map) for b in ('x')) q join p on true",
    "with p as (pivot u on c) pivot t join p on true join u on u.a = t.a using sum(map)",
    "select p.pivot from (select 1 as pivot) p join (pivot u on c) on true",
    "select (pivot (select c from u) on c)",
    "summarize pivot u on c",
    "-- é\npivot\u00a0t on b; -- ;",
]
QUERIES += [f"select {each}\nfrom t" for each in EXPRESSIONS]
VARIABLES = {"n": 2, "word": "x", "words": ["x", "it's"], "day": "2020-01-01", "part": 0.5, "yes": True}
PIVOTS = [
    "pivot (from t where a <= $n) on b using sum(force)",
    "pivot t on b using sum(force * $n * $part) as s",
    "pivot t on b || $word using count(*)",
    "pivot t on a, b in ($word) using count(*)",
    "select $n as n, $yes as yes, '$n' as plain, * from (pivot t on b) limit $n",
    "pivot (from t where b in $words and $day::date < date '2021-01-01') on b",
]


def short(sql):
    return sql[:50]


def in_duckdb(sql, tables=ROWS):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        for name in tables:
            connection.execute(f"create table {name} as {ROWS[name]}")
        return connection.sql(sql).to_arrow_table()


def needed_by(sql):
    """The tables without which DuckDB cannot run it."""
    needed = []
    for name in ROWS:
        try:
            in_duckdb(sql, set(ROWS) - {name})
        except duckdb.Error:
            needed.append(name)
    return tuple(needed)


def values(table):
    """As text, since DuckDB gives Arrow a sum of integers as a decimal."""
    return sorted(zip(*(map(str, each.to_pylist()) for each in table.columns), strict=True))


@pytest.fixture
def main(project):
    main = project.create_dataflow("forms").main
    for name, sql in ROWS.items():
        main.import_frame(name, in_duckdb(sql))
    for name, value in VARIABLES.items():
        main.set_variable(name, value)
    return main


@pytest.mark.parametrize("sql", QUERIES, ids=short)
def test_the_inputs_are_the_tables_that_duckdb_needs(sql):
    in_duckdb(sql)
    analysis = analyse_sql(sql, str)

    assert analysis.inputs == needed_by(sql)
    assert (analysis.variables, analysis.reads_clock, analysis.random) == ((), False, False)


def test_a_query_gives_duckdbs_rows(main):
    for sql in QUERIES:
        assert (sql, values(main.query(sql).to_arrow())) == (sql, values(in_duckdb(sql)))


def test_a_low_code_expression_gives_duckdbs_values(main):
    derived = "".join(f"\n    v{n}: {json.dumps(text)}" for n, text in enumerate(EXPRESSIONS))
    main.transform("s", f"- from: t\n- filter: force > 0 -- all\n- derive:{derived}", language="steps")
    main.run("s")

    found = read(main, "s")
    for n, text in enumerate(EXPRESSIONS):
        assert (text, values(found.select([f"v{n}"]))) == (text, values(in_duckdb(f"select {text}\nfrom t")))


def test_low_code_orders_by_any_expression_and_tells_a_column_from_a_lambdas_parameter(main):
    steps = """
- from: t
- derive:
    x: 'list_transform(l, lambda x: x + 1)'
    k: s.k
    s: s.k
    b: b.upper()
- deduplicate:
    by: [k]
    order: map desc, l[::-1]
"""
    main.transform("s", steps, language="steps")
    main.run("s")

    (first, _) = read(main, "s").sort_by("a").select(["x", "k", "s", "b"]).to_pylist()
    assert first == {"x": [2, 3], "k": 1, "s": 1, "b": "X"}


@pytest.mark.parametrize(
    "text",
    ["a, b", "a) or (b", "a group by b", "a; select 1", "a as b", "(select 1) limit 1", "-- a", "a +", '")'],
)
def test_a_low_code_expression_is_one_expression_and_no_more(draft, text):
    with pytest.raises(Invalid, match="is not an expression"):
        draft.transform("s", f"- from: orders\n- filter: {json.dumps(text)}", language="steps")


def test_variables_work_beside_a_pivot_that_lists_no_values(main):
    for n, sql in enumerate(PIVOTS):
        written_out = re.sub(r"(?<!')\$(\w+)", lambda found: repr(VARIABLES[found[1]]), sql)
        main.transform(f"s{n}", sql)
        main.run(f"s{n}")

        expected = in_duckdb(written_out.replace("0.5", "0.5::double").replace('"it\'s"', "'it''s'"))
        for found in (read(main, f"s{n}"), main.query(sql).to_arrow()):
            assert (found.column_names, values(found)) == (expected.column_names, values(expected))


def test_they_do_in_checks_and_low_code_too(main):
    pivoted = "(pivot (select c from u where a <= $n) on c)"
    main.transform("s", f"- from: t\n- derive:\n    v: {pivoted} + $n", language="steps")
    main.run("s")
    assert column(main, "s", "v") == [3, 3]

    main.check("none", f"select force from s where {pivoted} = 1", on="s")
    with pytest.raises(RunFailed, match="2 rows"):
        main.run("s", force=True)


def test_a_secret_beside_such_a_pivot_shows_in_no_name_and_outlasts_no_step(main):
    main.set_secret("token", "hunter2")
    main.transform("s", "select len($token), * from (pivot u on c)")
    main.run("s")

    assert values(read(main, "s")) == [("7", "1", "1")]
    assert "hunter2" not in str(read(main, "s").column_names)
    with pytest.raises(Invalid, match="does not exist"):
        main.query('select "$token"()')


@pytest.mark.parametrize(
    ("sql", "clock", "random"),
    [
        ("select force, l[::-1], now() from t", True, False),
        ("select " + "(" * 50 + "random()" + ")" * 50, False, True),
        ("select current_date" + " + 1" * 600, True, False),
        ("pivot t on a + today() using sum(map * $n)", True, False),
        ("pivot t on b using sum(random())", False, True),
        ("pivot t on b using sum(a) group by current_date", True, False),
        ("pivot t on a, b in (current_date)", True, False),
        ("pivot t on b in (select c from u using sample 1)", False, True),
        ("pivot t tablesample 1 on b", False, True),
        ("select reservoir_quantile(map, 0.5) over () from t", False, True),
    ],
    ids=lambda each: short(str(each)),
)
def test_no_form_hides_what_is_impure(sql, clock, random):
    analysis = analyse_sql(sql, str)

    assert (analysis.reads_clock, analysis.random) == (clock, random)


@pytest.mark.parametrize(
    "sql",
    [
        "create table x as pivot t on b",
        "with d as (delete from t returning *) pivot d on b",
        "select (with d as (insert into t values (1) returning *) from d), l[::-1] from t",
        "pivot t on b in (select a from read_csv('x.csv'))",
        "from histogram('x.csv', a)",
        "from summary((from 'x.csv'))",
        "from query('from t')",
        "from query_table('/x.csv')",
        "from query_table('t' || '')",
        "describe 'x.csv'",
        "show tables",
    ],
)
def test_no_form_hides_a_write_or_a_file(sql):
    with pytest.raises(Refused, match=r"must be a query|nothing but datasets"):
        analyse_sql(sql, str)


def test_an_unknown_dataset_is_pointed_at_after_a_pivot_and_wide_letters():
    def resolve(name):
        if name == "nope":
            raise Invalid("No such dataset.")
        return name

    sql = "select 'ééé' from (pivot t on b), nope"
    with pytest.raises(Invalid) as caught:
        analyse_sql(sql, resolve)

    *_, line, caret = caught.value.message.split("\n")
    assert line[caret.index("^") :] == "nope"
