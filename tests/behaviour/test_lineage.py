"""Where a column comes from, and what it reaches."""

import pyarrow as pa
import pytest

from branchflow_jupyter import NotFound

from ..support import ORDERS, python

SALES = pa.table(
    {
        "id": [1, 2],
        "shop": ["a", "b"],
        "net": [10, 20],
        "tax": [1, 2],
        "buyer": [{"name": "x", "town": "y"}] * 2,
        "tags": [["p"], ["q"]],
    }
)
SHOPS = pa.table({"shop": ["a", "b"], "size": [1, 2], "town": ["y", "z"]})
MANY = ", ".join(f"'s{number}'" for number in range(30))

# A query, one of its columns, what its values come from, and what else decides its rows.
QUERIES = [
    ("from sales", "net", "net", ""),
    ("select * exclude (id) replace (net + tax as net) from sales", "net", "net tax", ""),
    ("select * rename (net as amount) from sales where id > $least", "amount", "net", "id"),
    ("select max(columns('net|tax')) as \"top_\\0\" from sales", "top_tax", "tax", ""),
    ("select id from sales where columns('net|tax') > 0", "id", "id", "net tax"),
    ("select ID as Key from Sales", "key", "id", ""),
    ("select 1 as one, count(*) as n from sales", "n", "", ""),
    ("with a as (select *, net * 2 as twice from sales), b as (from a) select id from b", "id", "id", ""),
    ("with sales as (select tax as net from sales) select net from sales", "net", "tax", ""),
    ("select net from sales join shops using (shop)", "net", "net", "shop shops.shop"),
    ("select size from sales natural left join shops", "size", "shops.size", "shop shops.shop"),
    ("select a.id from sales a join sales b on a.net = b.tax", "id", "id", "net tax"),
    ("select id from sales asof join shops on net >= size", "id", "id", "net shops.size"),
    ("select id from sales where shop in (select shop from shops)", "id", "id", "shop shops.shop"),
    ("select id from sales where exists (from shops where size = tax)", "id", "id", "tax shops.size"),
    ("select id, (select max(size) from shops) as top from sales", "top", "shops.size", ""),
    ("select id, (select max(size) from shops) as top from sales", "id", "id", ""),
    ("select id, net in (select size from shops) as hit from sales", "hit", "", "net shops.size"),
    ("select id, net from sales union all select size, 0 from shops", "id", "id shops.size", ""),
    ("select id, shop from sales union all by name from shops", "shop", "shop shops.shop", ""),
    ("select id, net from sales except select size, 0 from shops", "net", "net", "id shops.size"),
    ("select shop, sum(net) as net from sales group by all having max(id) > 0", "net", "net", "shop id"),
    ("select sum(net) filter (tax > 0) as net from sales", "net", "net tax", ""),
    ("select list(id order by net) as ids from sales", "ids", "id net", ""),
    ("select distinct id, net from sales", "id", "id", "net"),
    ("select distinct on (shop) id from sales order by net", "id", "id", "shop net"),
    ("select id from sales order by net", "id", "id", ""),
    ("select id from sales order by net limit 1", "id", "id", "net"),
    ("select first(id) as id from (from sales order by net)", "id", "id", "net"),
    ("select id, sum(net) over (partition by shop order by id) as s from sales", "s", "net shop id", ""),
    ("select id, sum(net) over (partition by shop) as s from sales", "id", "id", ""),
    ("select id from sales qualify row_number() over (partition by shop order by net) = 1", "id", "id", "shop net"),
    ("select buyer.town from sales", "town", "buyer", ""),
    ("select id, buyer.* from sales", "name", "buyer", ""),
    ("select {a: net, b: tax} as both_ from sales", "both_", "net tax", ""),
    ("select id, unnest(tags) as tag from sales", "id", "id", "tags"),
    ("select list_transform(tags, lambda t: t || shop) as tags from sales", "tags", "tags shop", ""),
    ("pivot sales on shop in ('a', 'b') using sum(net) group by id", "a", "net shop", "id"),
    (f"pivot sales on shop in ({MANY}) using sum(net) group by id", "s7", "net shop", "id"),
    ("pivot sales on upper(shop) || '_' using sum(net) group by id limit 9", "id", "id", ""),
    ("pivot sales on shop using sum(net) group by id", "id", "id", ""),
    ("from (pivot sales on shop, tax using sum(net), max(net) group by id) where id > 0", "id", "id", ""),
    ("unpivot (select id, net, tax from sales) on net, tax into name k value v", "v", "net tax", ""),
]  # fmt: skip


@pytest.fixture
def sales(project):
    main = project.create_dataflow("sales").main
    main.import_frame("sales", SALES)
    main.import_frame("shops", SHOPS)
    main.set_variable("least", 0)
    return main


def named(text):
    return {name if "." in name else f"sales.{name}" for name in text.split()}


def links(columns):
    return {f"{each.dataset}.{each.column}": each.link for each in columns}


def test_each_kind_of_query_is_traced_alike_before_and_after_it_runs(sales):
    for number, (query, *_) in enumerate(QUERIES):
        assert sales.transform(f"q{number}", query).notes == (), query

    for _ in ("not run", "run"):
        reached = {name: sales.lineage(*name.split(".")).downstream for name in named("id net shops.size")}
        for number, (query, column, values, rows) in enumerate(QUERIES):
            found = sales.lineage(f"q{number}", column)
            expected = dict.fromkeys(named(rows), "rows") | dict.fromkeys(named(values), "value")
            assert (links(found.info.upstream), found.info.notes) == (expected, ()), query
            for name, downstream in reached.items():
                assert (f"q{number}.{found.info.column}" in downstream) == (name in expected), query
        sales.run()


def test_lineage_is_transitive_and_counts_filters(draft):
    assert draft.lineage("total", "amount").upstream == {"large.amount", "orders.amount"}
    assert draft.lineage("large", "id").upstream == {"orders.id", "orders.amount"}
    assert draft.lineage("orders", "id").downstream == {"large.id"}
    assert draft.lineage("orders", "AMOUNT").downstream == {"large.id", "large.amount", "total.amount"}
    whole = draft.lineage("large")
    assert (whole.upstream, whole.downstream) == ({"orders.id", "orders.amount"}, {"total.amount"})


def test_an_unknown_name_is_refused(draft):
    with pytest.raises(NotFound, match="Did you mean 'amount'"):
        draft.lineage("large", "amont")
    with pytest.raises(NotFound, match="Did you mean 'large'"):
        draft.lineage("larg")


def test_a_branch_is_traced_by_its_own_code_before_that_runs(shop, branch):
    branch.transform("large", "select id * 2 as amount, amount as net from orders")

    assert branch.lineage("total", "amount").upstream == {"large.amount", "orders.id"}
    assert branch.lineage("large", "net").upstream == {"orders.amount"}
    assert shop.main.lineage("total", "amount").upstream == {"large.amount", "orders.amount"}
    assert branch.lineage("total@main", "amount").upstream == {"large@main.amount", "orders@main.amount"}


def test_it_crosses_dataflows_both_ways_and_in_a_circle(project, shop):
    shop.main.reference("large")
    mart = project.create_dataflow("mart")
    mart.main.import_frame("large", ORDERS)
    mart.main.transform("ids", "select theirs.id from shop.large theirs, large ours where ours.amount > 0")
    mart.deploy(reference=["ids"])
    back = shop.create_branch("back")
    back.transform("again", "from mart.ids")

    assert back.lineage("orders", "id").downstream == {"large.id", "mart.ids.id", "again.id"}
    upstream = {"shop.large.id", "shop.orders.id", "shop.orders.amount", "large.amount"}
    assert mart.main.lineage("ids", "id").upstream == upstream
    assert mart.main.lineage("shop.large", "id").downstream == {"ids.id"}


def test_a_library_dataset_is_traced_into_every_dataflow_that_reads_it(project, shop):
    shop.main.reference("large")
    one, two = (project.create_dataflow(name).main for name in ("one", "two"))
    for each in (one, two):
        each.transform("copy", "select amount from shop.large")

    downstream = {"copy.amount", "two.copy.amount", "shop.total.amount"}
    assert one.lineage("shop.large", "amount").downstream == downstream


def test_python_uses_every_column_and_is_marked(draft):
    python(draft, "scored", "return large.assign(score=1)", "large")
    draft.transform("scores", "select score from scored")

    before = draft.lineage("orders", "id")
    assert (before.downstream, before.python) == ({"large.id", "scored.*", "scores.*"}, {"scored"})
    assert "the columns of 'scored' are not known until it runs" in before.info.notes[0]
    assert draft.lineage("scored", "score").downstream == {"scores.*"}
    draft.run()

    found = draft.lineage("scores", "score")
    assert (found.python, found.info.notes) == ({"scored"}, ())
    through = dict.fromkeys(("large.id", "large.amount", "orders.id", "orders.amount"), "python")
    assert links(found.info.upstream) == {"scored.score": "value", **through}


def test_low_code_counts_like_sql(draft):
    steps = "- from: orders\n- filter: id > 1\n- select: [amount]"
    draft.transform("picked", steps, language="steps")

    assert links(draft.lineage("picked", "amount").info.upstream) == {
        "orders.amount": "value",
        "orders.id": "rows",
    }


def test_checks_and_writers_count(draft):
    draft.import_frame("limits", pa.table({"most": [99], "note": ["x"]}))
    draft.check("positive", "from total where amount < 0", on="total")
    draft.check("small", "from large, limits where amount > most", on="large")
    python(draft, "send", "pass", "total", writer=True)

    assert draft.lineage("orders", "id").checks == set()
    reached = draft.lineage("limits", "most")
    assert (reached.checks, reached.info.writers) == ({"positive", "small"}, ("send",))
    assert set(links(reached.info.downstream).values()) == {"check"}
    assert reached.downstream == {"large.id", "large.amount", "total.amount"}
    assert draft.lineage("total", "amount").upstream == {"large.amount", "orders.amount", "limits.most"}


def test_a_key_decides_the_rows_and_a_history_has_its_dates(sales):
    sales.transform("latest", "select id, net, tax from sales", mode="upsert", key=["id"])
    sales.transform("past", "select id, net, tax from sales", mode="history", key=["id"], latest_by="tax")

    assert links(sales.lineage("latest", "net").info.upstream) == {"sales.net": "value", "sales.id": "rows"}
    expected = {"sales.tax": "value", "sales.id": "rows", "sales.net": "rows"}
    assert links(sales.lineage("past", "valid_to").info.upstream) == expected


def test_the_columns_that_a_pivot_made_come_from_what_it_pivots(sales):
    sales.transform("wide", "pivot sales on shop using sum(net) group by id")
    assert sales.lineage("wide", "a").upstream == named("id shop net")
    assert sales.lineage("sales", "net").downstream == {"wide.*"}
    sales.run()

    assert sales.lineage("wide", "a").upstream == named("id shop net")
    assert sales.lineage("sales", "net").downstream == {"wide.a", "wide.b"}


@pytest.mark.parametrize(
    ("query", "why"),
    [
        ("select size as id, nosuch from shops", "it cannot run as it is"),
        ("pivot shops on shop in (select shop from shops) using sum(size)", "its plan cannot be read"),
    ],
)
def test_what_cannot_be_read_counts_as_using_everything_and_says_so(sales, query, why):
    sales.transform("odd", query)

    found = sales.lineage("odd")

    assert links(found.info.upstream) == dict.fromkeys(named("shops.shop shops.size shops.town"), "assumed")
    assert found.info.notes == (f"'odd' counts as using all of its inputs' columns: {why}.",)
