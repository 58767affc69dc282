"""Renaming an input changes the references to it, and neither the rows nor any other text."""

import random
from dataclasses import replace

import duckdb
import pytest

from branchflow_jupyter.model.authoring import UNREAD, analysed
from branchflow_jupyter.model.definitions import Check, Language, Transformation
from branchflow_jupyter.model.references.rewriting import with_inputs_renamed

from .test_sql_forms import QUERIES, ROWS, short

SALES, BACK = {"orders": "sales"}, {"sales": "orders"}
SWAP = {"orders": "items", "items": "orders"}


def step(code, language=Language.SQL, **bindings):
    return analysed(Transformation("s", language, code, UNREAD, tuple(bindings.items())), str.lower)


def texts(template, new="sales"):
    """Before and after. `~` is the dataset's name, and «this» is what the rename adds."""
    kept = template.replace("»", "«").split("«")
    return "".join(kept[::2]).replace("~", "orders"), "".join(kept).replace("~", new)


def assert_renames_and_back(template, language):
    before, after = texts(template)
    original = step(before, language)
    renamed = with_inputs_renamed(original, SALES)

    assert renamed == step(after, language)
    assert with_inputs_renamed(renamed, BACK) == original
    assert with_inputs_renamed(renamed, {"sales": "c"}) == with_inputs_renamed(original, {"orders": "c"})


@pytest.mark.parametrize(
    "template",
    [
        "select 'é orders', $orders /* orders */ from ~ -- orders",
        'from "~" join shop.orders o using (id) join "orders@fix" using (id)',
        "from '~' union from query_table('~') union from histogram(~, id) union table ~",
        'select ~.id, "~".*, main.~.x from ~ where ~.s.k.abs() > 0',
        "select * exclude (~.x) rename (~.y as z) from ~, unnest(~.l)",
        "select sum(~.x) as total from ~ where exists (select ~.x + 1 from items i where i.id = ~.id)",
        "select orders.id from items orders where id in (select id from ~ o)",
        "select count(*) as orders from ~ order by orders",
        "select o.orders, orders(1), {orders: 1} from ~ o",
        "with orders as (select ~.id from ~) select orders.id from orders",
        "with d as (select count(*) as orders from ~) select orders from d",
        "with sales as (from ~) from sales",
        "select ~.id from ~ union select 1 order by ~.id",
        "pivot (select 'é' as k from ~) on k union all by name pivot ~ on k",
        "unpivot ~ on a, b",
        "summarize ~",
        "from (describe ~), (show ~)",
        "from ~ as sales",
        "select sum(orders.x) from ~« as orders»",
        "select orders from ~« as orders»",
        "select orders.k from ~« as orders», (select {k: 1} as orders)",
        "select orders.id from ~« as orders» where exists (from items orders where orders.id = 1)",
        'select (select max(x) from ~) + 1« as "((SELECT max(x) FROM orders) + 1)"», 2',
    ],
)
def test_sql(template):
    assert_renames_and_back(template, Language.SQL)


@pytest.mark.parametrize(
    ("before", "names", "after"),
    [
        ("select ORDERS.id from Orders", SALES, "select sales.id from sales"),
        ("select orders.id from orders", {"orders": "order"}, 'select "order".id from "order"'),
        ('select "order".id from "order"', {"order": "größe"}, "select größe.id from größe"),
        ("select sum(orders.x) from orders", {"orders": "Orders"}, "select sum(orders.x) from Orders"),
        ("select interval 1 day, day.x from day", {"day": "d"}, "select interval 1 day, d.x from d"),
        ("select orders.a, items.b from orders, items", SWAP, "select items.a, orders.b from items, orders"),
        ("from orders, items", {"orders": "items", "items": "c"}, "from items, c"),
        ("select sales.k from orders", SALES, "select sales.k from sales as orders"),
        ("from orders, items sales", SALES, "from sales as orders, items sales"),
        ("table orders order by orders", SALES, "from sales as orders order by orders"),
        (
            "with sales as (select 1 as a) select sum(sales.a) from sales, orders",
            SALES,
            "with sales_1 as (select 1 as a) select sum(sales.a) from sales_1 as sales, sales as orders",
        ),
    ],
)
def test_sql_whose_names_need_care(before, names, after):
    assert with_inputs_renamed(step(before), names).code == after


def test_a_check_keeps_its_dataset_and_what_was_known_of_its_purity():
    check = analysed(Check("c", "orders", "from orders, items", UNREAD), str)
    check = replace(check, analysis=replace(check.analysis, reads_clock=True, random=True))
    renamed = with_inputs_renamed(check, {"orders": "Sales"})

    assert (renamed.on, renamed.code) == ("orders", "from Sales, items")
    assert renamed.analysis.inputs == ("Sales", "items")
    assert renamed.analysis.reads_clock
    assert renamed.analysis.random


def test_a_definition_that_reads_nothing_renamed_is_itself():
    original = step("with orders as (from shop.orders) from orders, items")

    assert with_inputs_renamed(original, {**SALES, "items": "items"}) is original


SHAPES = [
    # DuckDB puts a random name in that of `(pivot …)`, and the table's whole path in that of `f(*columns(…))`.
    *(sql for sql in QUERIES if len(sql) < 200 and "select (pivot" not in sql and "(*columns" not in sql),
    "select t.a, u.c, s.k, t.s.k, t.b.upper() from t join u on t.a = u.a",
    "select t, u.a + 1, x.* from t, u, (select 1 as v) x",
    "select t.* exclude (t.l), u.c as x from t, u order by x",
    "select a, (select max(u.a) from u where u.a <= t.a), a in (select a from u) from t",
    "from (select (from (select (select min(a) from t))), exists (from u))",
    "select columns('^a$') + (select max(a) from u) from t",
    "select list_transform(t.l, lambda x: x + t.a) as l, [u for u in l] as m from t, u",
    "select t.k, t.b from t, (select {k: 1} as t)",
    "select x.b from t x where exists (from u where u.a = x.a)",
    "select t.c from u t where exists (from t where t.c = 'x')",
    "with x as (from u) select x.c, t.b, (select count(*) from x) from x, t",
    "with x as (select 1) from histogram(u, a), x, query_table('t')",
    "select t.a from t union select u.a from u order by t.a",
    "unpivot t on t.force, t.map + 1",
    "table u order by u",
    "select max(columns(u.*)), min(columns('^b$')), coalesce(*columns('^m')) as m from t, u group by all",
]
NAMES = ["t", "u", "T", "x", "r", "p", "a", "s", "order", "values", "day", "unnest", "größe"]


def test_a_query_gives_the_same_rows_and_column_names_under_any_names():
    chance, connection = random.Random(0), duckdb.connect(config={"threads": 1})

    def result(sql, names):
        for old, new in names.items():
            connection.execute(f'create view "{new}" as {ROWS[old]}')
        rows = connection.execute(sql)
        found = [column[0] for column in rows.description], sorted(map(repr, rows.fetchall()))
        connection.execute("".join(f'drop view "{new}";' for new in names.values()))
        return found

    for sql in SHAPES:
        expected = result(sql, {"t": "t", "u": "u"})
        for names in ({"t": "u", "u": "t"}, dict(zip(ROWS, chance.sample(NAMES, 2), strict=True))):
            if names["t"].lower() != names["u"].lower():
                renamed = with_inputs_renamed(step(sql), names)
                assert (renamed.code, result(renamed.code, names)) == (renamed.code, expected)
                assert renamed.inputs == tuple(sorted(names[old] for old in step(sql).inputs))


def function(body, parameters="orders"):
    return f"def transform({parameters}):\n    " + body.replace("\n", "\n    ")


@pytest.mark.parametrize(
    "template",
    [
        function(
            '"""Reads from orders."""\nreturn ~.assign(é="é", orders=~.orders, k="orders")  # orders', "~"
        ),
        function("~ = ~[1:]\nreturn f'{len(~)} orders {~.x!r:>{len(~)}}'", "items, ~: 'list', /, *, n=1"),
        "from branchflow_jupyter import connect\n"
        + function(
            "main = connect().dataflow('orders').main\nreturn main.read('~'), main.read(name=\"~\")", "~"
        ),
    ],
)
def test_python(template):
    assert_renames_and_back(template, Language.PYTHON)


@pytest.mark.parametrize(
    "template",
    [
        function("return [orders for orders in ~], [~ for _ in ~], lambda orders=~: orders, lambda: ~", "~"),
        function(
            "def own():\n    orders = 1\n    return orders\ndef free():\n    return ~\nreturn own, free", "~"
        ),
        "orders = 1\ndef other():\n    return orders\n"
        + function("return ~", "~, n=orders").replace(", n=", ", *, n="),
    ],
)
def test_python_keeps_the_name_in_other_scopes(template):
    before, after = texts(template)

    assert with_inputs_renamed(step(before, Language.PYTHON), SALES) == step(after, Language.PYTHON)


@pytest.mark.parametrize(
    ("body", "new"),
    [
        *(("return orders", new) for new in ("class", "list", "ctx", "transform", "ﬁle")),
        ("sales = 1\nreturn orders", "sales"),
        ("import sales.tax\nreturn orders", "sales"),
        ("return lambda sales: orders", "sales"),
        ("import duckdb\nreturn duckdb.sql('summarize Orders')", "sales"),
        ("import duckdb\nreturn duckdb.sql('from sales')", "sales"),
        ("return orders.query('a in @orders.b')", "sales"),
        ("return locals()", "sales"),
        ("return eval('ord' + 'ers')", "sales"),
        ("return f'{orders=}'", "sales"),
        ("def reset():\n    nonlocal orders\n    orders = 1\nreturn reset", "sales"),
        ("class Kept:\n    orders = 1\nreturn Kept", "sales"),
    ],
)
def test_python_is_given_a_binding_where_its_parameter_cannot_be_renamed(body, new):
    original = step(function(body), Language.PYTHON)
    renamed = with_inputs_renamed(original, {"orders": new})

    assert (renamed.code, renamed.bindings, renamed.inputs) == (original.code, (("orders", new),), (new,))
    assert with_inputs_renamed(renamed, {new: "orders"}) == original


@pytest.mark.parametrize("parameter", ["rows", "sales"])
def test_a_bound_parameter_keeps_its_name(parameter):
    original = step(function(f"return {parameter}", parameter), Language.PYTHON, **{parameter: "orders"})
    renamed = with_inputs_renamed(original, SALES)

    assert (renamed.code, renamed.bindings) == (original.code, ((parameter, "sales"),))
    assert with_inputs_renamed(renamed, BACK) == original


def test_parameters_swap():
    renamed = with_inputs_renamed(
        step(function("return orders - items", "orders, items"), Language.PYTHON), SWAP
    )

    assert (renamed.code, renamed.bindings) == (function("return items - orders", "items, orders"), ())


@pytest.mark.parametrize(
    "template",
    [
        "# é orders\n- from: ~  # orders\n- select: [orders]\n- union: '~'\n- union: shop.orders\n- deduplicate",
        '- from: items\n- join: {dataset: "~", on: {orders: orders}}\n- fill_nulls: {a: orders}',
        "- from: &all ~\n- union: *all",
        "- from: items\n- filter: a > 0 and id in (select ~.id from ~) -- orders",
        "- from: items\n- filter: >  # orders\n    a = 'orders' and id in (\n      from ~\n    )\n- select: a",
        "- from: items\n- filter: 'a = ''orders'' and\n    id in (from ~)'",
        '- from: items\n- filter: "\\"a\\" in (from \\"~\\")"',
        "- from: items\n- aggregate: {by: [orders], values: {n: count(*) / (select count(*) from ~)}}",
        "- from: items\n- derive:\n    orders: (select max(orders.a) from ~« as orders»)",
        "- from: items\n- deduplicate: {by: id, order: [orders, coalesce(a, (from ~)) desc]}",
    ],
    ids=short,
)
def test_low_code(template):
    assert_renames_and_back(template, Language.STEPS)


@pytest.mark.parametrize("new", ["on", "no", "null", "true"])
def test_low_code_takes_yamls_words_for_names(new):
    original = step("- from: orders\n- filter: exists (select orders.id from orders)", Language.STEPS)

    assert with_inputs_renamed(original, {"orders": new}).inputs == (new,)


def test_a_low_code_scalar_with_odd_escapes_is_written_anew():
    original = step('- from: items\n- filter: "a in (from orders) or \\u00e9"  # kept', Language.STEPS)

    assert (
        with_inputs_renamed(original, SALES).code
        == '- from: items\n- filter: "a in (from sales) or é"  # kept'
    )
