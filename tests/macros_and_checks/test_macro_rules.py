"""What is read from a macro's text, and which sets of macros fit together."""

from itertools import permutations

import duckdb
import pytest

from branchflow_jupyter import Invalid, Refused
from branchflow_jupyter.model import macros
from branchflow_jupyter.model.authoring import UNREAD, analysed, edited_macro, edited_transformation
from branchflow_jupyter.model.codec import digest
from branchflow_jupyter.model.definitions import Analysis, Definitions, Language, Transformation, text_of
from branchflow_jupyter.model.edits import TransformationEdit
from branchflow_jupyter.model.leading import starts_from
from branchflow_jupyter.model.renaming import definitions_renamed
from branchflow_jupyter.model.sql_arguments import statements_for
from branchflow_jupyter.model.sql_macros import as_executed
from branchflow_jupyter.model.sql_order import order_matters


def macro(text):
    return edited_macro(text.partition("(")[0], f"create macro {text}", None, str.lower)


def step(sql):
    return edited_transformation("step", TransformationEdit(sql), None, str.lower)


def together(sql, *texts):
    definitions = Definitions.of([step(sql), *map(macro, texts)])
    macros.check_change(definitions, definitions.by_key)
    return definitions


@pytest.mark.parametrize(
    ("text", "inputs", "variables", "pure"),
    [
        ("m(x) as x + 1", (), (), True),
        ("m(x) as (select max(a) + x from Rates)", ("rates",), (), True),
        ("m() as table with t as (from a) select x, (y) as z from t, sales.b;", ("a", "sales.b"), (), True),
        ("m(x, y decimal(9, 2) := 1,) as x * $rate -- why", (), ("rate",), True),
        ("m(x := now()) as x", (), (), False),
        ("m(x) as x, (x, y) as x + random()", (), (), False),
        ("m() as table (from a), (n) as table select 1, 2 from b using sample 1", ("a", "b"), (), False),
    ],
)
def test_a_macro_passes_on_what_it_needs_through_other_macros(text, inputs, variables, pure):
    call = "from m()" if " table " in text else "m(1)"
    user = together("from outer_one()", f"outer_one() as table select ({call})", text).transformations["step"]

    assert (user.inputs, user.needs.variables, user.pure) == (inputs, variables, pure)


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("m", "select 1", "one `create macro`"),
        ("m", "", "one `create macro`"),
        ("m", "create table m(a int)", "one `create macro`"),
        ("m", "create table t as select macro, m(1)", "one `create macro`"),
        ("m", "create macro m() as 1; drop table orders", "one `create macro`"),
        ("m", "create macro m(x) as x +", "syntax error"),
        ("m", "create macro other() as 1", "creates 'other'"),
        ("m", "create macro main.m() as 1", "no schema"),
        ("m", "create macro m() as table from read_csv('a.csv')", "read_csv"),
        ("m", "create macro m() as (from 'a.csv')", "is a file"),
        ("m", "create macro m(t) as table from query_table(t)", "query_table"),
        ("m", "create macro m() as table from query_table('orders')", "after `from`"),
        ("m", "create macro m() as table with d as (delete from a returning *) from d", "must be a query"),
        ("m", "create macro m(x) as x + ?", "no name"),
        *((name, f"create macro {name}(x) as x", "already uses") for name in ("Upper", "range", "coalesce")),
        *((name, f'create macro "{name}"(x) as x', "already uses") for name in ("select", "columns", "try")),
    ],
)
def test_a_text_that_is_refused(name, code, message):
    with pytest.raises((Invalid, Refused), match=message):
        edited_macro(name, code, None, str)


CHAIN = [f"m{n}(x) as m{n + 1}(x)" for n in range(40)]
DOUBLING = [f"m{n}(x) as m{n + 1}(x) + m{n + 1}(x)" for n in range(25)]


@pytest.mark.parametrize(
    ("sql", "texts", "message"),
    [
        ("select 1", ["m(x) as m(x)"], "'m' calls 'm'"),
        ("select a(1)", ["a(x) as b(x)", "b(x) as x.a()"], "'a' calls 'b' calls 'a'"),
        ("select 1", ["m() as 1", "M() as 2"], "only by case"),
        ("from m()", [], "not a macro here"),
        ("select 1", ["m() as table from gone()"], "not a macro here"),
        ("from m()", ["m() as 1"], "no table"),
        ("select 1", CHAIN, "32 deep"),
        ("select 1", DOUBLING, "too large"),
        (f"select {'d(' * 30}1{')' * 30}", ["d(x) as x + x"], "too large"),
    ],
)
def test_macros_that_do_not_fit_together(sql, texts, message):
    with pytest.raises(Refused, match=message):
        together(sql, *texts)


def test_the_order_of_saving_decides_nothing():
    parts = [step("select A(1) as n"), macro("a(x) as b(x)"), macro("b(x) as (select x from rates)")]
    found = set()
    for order in permutations(parts):
        definitions = Definitions()
        for each in order:
            definitions = definitions.changed({(each.kind, each.name): each})
        found.add((definitions.code_identity("step"), definitions.transformations["step"].inputs))

    assert found == {(Definitions.of(parts).code_identity("step"), ("rates",))}
    assert definitions.changed({("macro", "a"): None}).transformations["step"].inputs == ()


@pytest.mark.parametrize(
    ("code", "same"),
    [
        ("-- Why.\nCREATE OR REPLACE TEMP FUNCTION b( x, y := 1 ) AS x /* and */ - y;", True),
        ("create macro b(x, y := 2) as x - y", False),
        ("create macro b(y, x := 1) as x - y", False),
        ("create macro b(x int, y := 1) as x - y", False),
        ("create macro b(x, y := 1) as x + y", False),
    ],
)
def test_only_what_can_change_rows_changes_a_callers_identity(code, same):
    before = together("select a(1) as n", "a(x) as b(x)", "b(x, y := 1) as x - y")
    after = before.changed({("macro", "b"): edited_macro("b", code, before.macros["b"], str)})

    assert (after.code_identity("step") == before.code_identity("step")) is same
    assert before.changes_to(after).keys() == {("macro", "b")}


@pytest.mark.parametrize(
    ("text", "query", "rows"),
    [
        ("m() as table select t.n from t", "with t as (select 9 as n) from m()", [(1,)]),
        ("m() as table (table t)", "with t as (select 9 as n) from m()", [(1,)]),
        ("m() as table from 't'", "with t as (select 9 as n) from m()", [(1,)]),
        ("m() as (select max(n) from day d)", "with day as (select 9 as n) select m()", [(2,)]),
        ("m(x) as (with t as (select 9 as n) select t.n + x from t)", "select m((from t))", [(10,)]),
        ("m(x) as (with t as (select n + 1 as n from t) select x + (table t))", "select m((from t))", [(3,)]),
        ("""m() as table with "it's" as (from t) from "it's" """, "from m()", [(1,)]),
        ("m(k) as (select n from t where n = k)", "select m(n - 1) from day", [(1,)]),
        (
            "m(x) as table with recursive t(n) as (select x union all select n + 1 from t where n < 2) from t",
            "from m((from t))",
            [(1,), (2,)],
        ),
        (
            "m() as table with recursive r(k, n) using key (k) as "
            "(select 1, 1 union all select r.k, r.n + 1 from r, recurring.r o where o.n < 2) from r",
            "from m()",
            [(1, 2)],
        ),
    ],
)
def test_no_name_of_a_caller_or_of_a_macro_captures_the_others(text, query, rows):
    with duckdb.connect() as connection:
        connection.execute("create table t as select 1 as n; create table day as select 2 as n")
        connection.execute(as_executed(macro(text)))

        assert connection.execute(query).fetchall() == rows


ABOVE = "m(x) as (select count(*) from t where n > x)"


def answer(query, *texts):
    called = together(query, *texts).transformations["step"].macros
    with duckdb.connect() as connection:
        connection.execute("create table t as select n, {'a': n} as s from range(1, 4) as r(n)")
        for statement in statements_for(query, called):
            connection.execute(statement)
        return [row[0] for row in connection.execute(query).fetchall()]


@pytest.mark.parametrize(
    ("texts", "query", "values"),
    [
        ([ABOVE], "select m(n) from t order by n", [2, 1, 0]),
        ([ABOVE], "select n from t where m(t.n) = m(2)", [2]),
        ([ABOVE], "select m(m(n)) from t order by n", [1, 2, 3]),
        ([ABOVE], "select n.m() from t order by n", [2, 1, 0]),
        ([ABOVE], "select m(x := min(n)) from t", [2]),
        ([ABOVE, "o(y) as m(y + 1)"], "select o(n) from t order by n", [1, 0, 0]),
        ([ABOVE, "o() as table select m(n) from t order by n"], "from o()", [2, 1, 0]),
        (["m(x) as exists (from t where n = x + 1)"], "select n from t where not m(n)", [3]),
        (["m(x) as x not in (select n from t where n < x)"], "select bool_and(m(n)) from t", [True]),
        (["m(x) as sum(x) + (select min(n) from t)"], "select m(n) from t", [7]),
        (["m(x) as (select n from t where n < x.a order by n desc limit 1)"], "select max(m(s)) from t", [2]),
        (["m(x) as array(select n from t where n >= x order by n desc)"], "select m(n) from t where n = 2", [[3, 2]]),
        (["m(x) as (select [x + n for x in [7]][1] from t where n = x)"], "select sum(m(n)) from t", [27]),
        (["m(x, k) as table select n from t where n > x order by n limit k"], "select sum(r.n) from t, m(n, 1) r", [5]),
        (["m(x) as table select x from t where n > x"], "select sum(r.x) from t, m(n) r", [4]),
        (["m(x) as (select max(n) from t where n < x), (x, y) as x + y"], "select sum(m(n) + m(n, 1)) from t", [10]),
        (["m(k) as table select n from t order by n limit k", "o(k) as table from m(k)"], "from o(2)", [1, 2]),
    ],
)  # fmt: skip
def test_an_argument_is_the_callers_column_even_if_the_macro_has_one_of_that_name(texts, query, values):
    assert answer(query, *texts) == values


@pytest.mark.parametrize("argument", ["count(*)", "row_number() over ()"])
def test_an_argument_that_would_count_the_macros_own_rows_is_refused(argument):
    assert answer(f"select max(v) from (select m({argument}) as v from t)", "m(x) as x + 1") == [4]
    with pytest.raises(Invalid, match="'m' uses 'x' in a query of its own"):
        answer(f"select o({argument}) from t", "m(x) as (select max(n) + x from t)", "o(y) as m(y)")


@pytest.mark.parametrize(
    ("sql", "text", "first", "by_order"),
    [
        ("from m() join b using (k)", "m() as table from a", "a", False),
        ("with a as (from b) from m() left join a using (k)", "m() as table from a", "a", False),
        ("from m()", "m() as table from a union all from b", None, False),
        ("from m(3)", "m(n) as table from a limit n", "a", True),
        ("select k, m(v) from a group by k", "m(x) as first(x)", "a", True),
        ("select m(v) over (rows 1 preceding) from a", "m(x) as sum(x)", "a", True),
        ("select m(first(v)) from a group by k", "m(x) as x + 1", "a", True),
        ("select m(v) from a", "m(x) as sum(x)", None, False),
    ],
)
def test_the_rules_that_read_a_query_see_into_its_macros(sql, text, first, by_order):
    definitions = together(sql, text)
    user = definitions.transformations["step"]

    assert (starts_from(definitions, user), order_matters(definitions, user)) == (first, by_order)


def test_a_rename_rewrites_each_body_and_no_caller():
    before = together("select m(1) as n", "m(x) as (select a.v from a) + x, (x, y) as (from a) -- a")
    after = definitions_renamed(before, {"a": "b"})

    assert after.macros["m"].code == "create macro m(x) as (select b.v from b) + x, (x, y) as (from b) -- a"
    assert after.transformations["step"].inputs == ("b",)
    assert before.changes_to(after).keys() == {("macro", "m")}


def test_a_dataset_that_takes_a_parameters_name_keeps_its_own_inside_the_macro():
    after = definitions_renamed(together("select 1", "m(b) as (select a.v + b from a)"), {"a": "b"})

    assert after.macros["m"].code == "create macro m(b) as (select a.v + b from b as a)"


@pytest.mark.parametrize(("sql", "calls"), [("select abs(1)", ()), ("select mine(1)", ("mine",))])
def test_saving_a_step_of_an_earlier_release_again_changes_it_only_if_it_may_call_a_macro(sql, calls):
    stored = Transformation("step", Language.SQL, sql, Analysis(digest("then")))
    again = analysed(Transformation("step", Language.SQL, sql, UNREAD), str, stored)

    assert again.analysis.calls == calls
    assert "calls" not in text_of(stored)
