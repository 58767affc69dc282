"""Which way a step goes, and that it then has the rows of a whole run."""

from datetime import date

import pyarrow as pa
import pytest

from branchflow_jupyter import RunFailed

from ..support import merge, python, states
from .conftest import FEBRUARY, JANUARY, MARCH, rows, sales, ways

MONTHLY = "month(day)"
NEW_ROW, ONE_OF_THREE = "only the 1 new row of 'sales'", "1 of 3 partitions"
JOIN_CROSSES = "'sales' changed, and its join to that crosses days"
CHAIN = "select a.day, c.amount from sales as a left join sales as b on a.day = b.day and b.shop = 1"
FULL = (
    "select coalesce(a.day, b.day, c.day) as day, c.amount "
    "from sales as a full join sales as b on a.day = b.day full join sales as c"
)


def whole(why):
    return f"whole, because {why}"


@pytest.mark.parametrize(
    ("query", "partition_by", "how"),
    [
        ("from sales where amount > 1", (), NEW_ROW),
        ("from sales", MONTHLY, f"{NEW_ROW}, in {ONE_OF_THREE}"),
        ("from sales left join shops using (shop)", (), NEW_ROW),
        ("from shops right join sales using (shop) where town <> 'collation'", (), NEW_ROW),
        ("select (day - interval 4 hour)::date as d, count(*) as n from sales group by 1", "d", ONE_OF_THREE),
        (
            "select case when shop = 1 then day end as d, count(*) as n from sales group by 1",
            "d",
            ONE_OF_THREE,
        ),
        ("select shop from sales union all select shop from shops", (), NEW_ROW),
        ("select shop from sales union all select 0;", (), NEW_ROW),
        ("select null as day, 'é' as note union all select day, null from sales -- the rest", (), NEW_ROW),
        ("select town from sales join shops using (shop) union all select town from shops", (), NEW_ROW),
        ("with s as (from sales) select shop from s union all select count(*) from shops", (), NEW_ROW),
        ("(select shop from sales) union all by name (from shops order by shop limit 1)", (), NEW_ROW),
        ("from (select shop from sales union all values (1), (2)) join shops using (shop)", (), NEW_ROW),
        (
            "select shop from sales union all (select 1 union all select 2) union all (select 1 union select 3)",
            (),
            NEW_ROW,
        ),
        (
            "select 1 as shop union select 2 union all select shop from sales",
            (),
            whole("an unchanged part of its union cannot be left out, and has no partitions"),
        ),
        ("from sales join shops using (shop) where town collate nocase = 'AYR'", (), NEW_ROW),
        (
            "select day, town collate nocase as t, count(*) as n from sales join shops using (shop) group by all",
            "day",
            ONE_OF_THREE,
        ),
        (
            "select shop::varchar collate nocase as name, count(*) as n from sales group by 1",
            "name",
            whole("the partition of a changed row cannot be told from how 'name' is computed"),
        ),
        ("from sales where day in (select day from sales where amount <> 10)", "day", ONE_OF_THREE),
        (
            "from sales where (day, shop) in (select day, max(shop) from sales group by 1)",
            "day",
            ONE_OF_THREE,
        ),
        ("from sales where day not in (select day from sales where amount < 10)", "day", whole(JOIN_CROSSES)),
        ("from sales where day in (select day from sales) or shop = 1", "day", whole(JOIN_CROSSES)),
        (f"{CHAIN} left join sales as c on c.day = b.day", MONTHLY, ONE_OF_THREE),
        (
            f"{CHAIN} join sales as c on c.day = b.day left join sales as d on d.day = c.day",
            "day",
            "1 of 2 partitions",
        ),
        (f"{CHAIN} left join sales as c on c.day is not distinct from b.day", "day", whole(JOIN_CROSSES)),
        (
            "select day, c.amount from sales as a full join sales as b using (day) full join sales as c using (day)",
            MONTHLY,
            ONE_OF_THREE,
        ),
        (f"{FULL} on c.day = coalesce(a.day, b.day)", "day", ONE_OF_THREE),
        (f"{FULL} on c.day = a.day", "day", ONE_OF_THREE),
        (f"{FULL} on c.day is not distinct from a.day", "day", whole(JOIN_CROSSES)),
        ("select day, n from sales, unnest([shop, amount]) as listed(n)", (), NEW_ROW),
        (
            "select day, (select max(town) from shops where shop <= s.shop) as town from sales as s",
            (),
            NEW_ROW,
        ),
        ("select day, sum(amount) as n from sales group by 1", MONTHLY, ONE_OF_THREE),
        ("select day, sum(amount) as n from sales group by 1;", "day", ONE_OF_THREE),
        ("select date_trunc('month', day) as m, count(*) as n from sales group by 1", "m", ONE_OF_THREE),
        ("select shop, sum(amount) as n from sales group by 1", "shop", "1 of 2 partitions"),
        ("select distinct day, shop from sales", MONTHLY, ONE_OF_THREE),
        ("select *, rank() over (partition by day order by amount) as n from sales", MONTHLY, ONE_OF_THREE),
        (
            "select *, count(*) over (partition by year(day), month(day)) as n from sales",
            MONTHLY,
            ONE_OF_THREE,
        ),
        ("select a.day, b.amount from sales as a, sales as b where a.day = b.day", MONTHLY, ONE_OF_THREE),
        ("select day, shop, count(*) as n from sales group by day, rollup (shop)", "day", ONE_OF_THREE),
        (
            "from sales qualify rank() over (partition by day order by amount) = 1",
            ("day", "shop"),
            ONE_OF_THREE,
        ),
        (
            "select day, sum(amount) as n from sales group by 1",
            (),
            whole("it groups its rows, and has no partitions"),
        ),
        ("from sales order by amount", (), whole("it sorts its rows, and has no partitions")),
        (
            "select *, sum(amount) over (order by day) as n from sales",
            "day",
            whole("its window crosses days"),
        ),
        (
            "select distinct on (shop) * from sales order by amount",
            MONTHLY,
            whole("its distinct crosses months"),
        ),
        ("from sales order by amount limit 2", "day", whole("its limit crosses days")),
        (
            "select day, count(*) as n from sales group by rollup (day)",
            "day",
            whole("its grouping crosses days"),
        ),
        ("select shop, min(day) as day from sales group by 1", "day", whole("its grouping crosses days")),
        (
            "select day, amount / (select sum(amount) from sales) as share from sales",
            "day",
            whole("'sales' changed, and its join to that crosses days"),
        ),
        (
            "select day, year(current_date) > 0 as late from sales",
            "day",
            whole("it reads the clock or is random"),
        ),
    ],
)
def test_a_late_row(main, query, partition_by, how):
    main.transform("out", query, partition_by=partition_by)
    main.run()
    main.import_frame("sales", sales((JANUARY, 1, 5)))

    foreseen = ways(main.plan())["out"]
    assert ways(main.run()) == {"out": how}
    assert how.startswith(foreseen.removesuffix(", and any new ones"))
    got = rows(main, "out")
    assert ways(main.run("out", force=True)) == {"out": whole("it is forced")}
    assert got == rows(main, "out")


def test_low_code_goes_the_same_ways(main):
    main.transform("out", "- from: sales\n- filter: amount > 1", language="steps")
    main.run()
    main.import_frame("sales", sales((JANUARY, 1, 5)))

    assert ways(main.run()) == {"out": NEW_ROW}


def test_a_file_imported_again_touches_only_the_partitions_whose_rows_differ(main):
    main.import_frame("all_days", sales((JANUARY, 1, 10), (FEBRUARY, 1, 30), (MARCH, 2, 40), (None, 1, 1)))
    main.transform("daily", "select day, sum(amount) as n from all_days group by 1", partition_by=MONTHLY)
    main.transform("large", "from daily where n > 5", partition_by=MONTHLY)
    main.run()

    main.import_frame("all_days", sales((None, 1, 7), (MARCH, 1, 40), (JANUARY, 1, 10)))

    assert ways(main.run()) == {"daily": "2 of 4 partitions", "large": "2 of 4 partitions"}
    assert rows(main, "large") == [(None, 7), (JANUARY, 10), (MARCH, 40)]


def test_a_dry_run_says_what_it_can_of_steps_whose_inputs_have_yet_to_change(main):
    main.transform("lines", "from sales", partition_by=MONTHLY)
    main.transform("daily", "select day, count(*) as n from lines group by 1", partition_by=MONTHLY)
    main.transform("some", "from lines where amount > 1")
    main.transform("running", "select day, sum(n) over (order by day) as n from daily", partition_by="day")
    assert set(ways(main.plan()).values()) == {whole("it has no earlier result")}
    main.run()
    main.import_frame("sales", sales((JANUARY, 1, 5)))

    assert ways(main.plan()) == {
        "lines": NEW_ROW,
        "daily": "only the partitions that the change of 'lines' touches",
        "some": "only the new rows, if rows are only added to 'lines', and otherwise whole",
        "running": whole("its window crosses days, unless nothing that it reads changes"),
    }


@pytest.mark.parametrize(
    ("partition_by", "least", "foreseen", "how"),
    [
        ("day", 100, "1 of 1 partition", "1 of 1 partition"),
        ("day", 6, "1 of 4 partitions", "1 of 4 partitions"),
        (("day", "shop"), 0, "1 of 5 partitions", "1 of 5 partitions"),
        (("day", "n"), 0, "0 of 4 partitions, and any new ones", "1 of 5 partitions"),
    ],
)
def test_a_dry_run_counts_a_new_partition_as_the_run_does(main, partition_by, least, foreseen, how):
    query = f"select day, shop, sum(amount)::bigint as n from sales where amount > {least} group by all"
    main.transform("out", query, partition_by=partition_by)
    main.run()
    main.import_frame("sales", sales((date(2024, 4, 1), 1, 5)))

    assert ways(main.plan()) == {"out": foreseen}
    assert ways(main.run()) == {"out": how}


def test_a_changed_lookup_changes_old_rows_too(main):
    main.transform("out", "select day, town from sales join shops using (shop)", partition_by=MONTHLY)
    main.run()

    main.import_frame("shops", pa.table({"shop": [1, 2], "town": ["Ayr", "Bath"], "floor": [2, 2]}))
    main.import_frame("sales", sales((MARCH, 1, 5)))
    assert ways(main.run())["out"].startswith(NEW_ROW)

    main.import_frame("shops", pa.table({"shop": [1, 2], "town": ["Ayr", "Cork"], "floor": [2, 2]}))
    assert ways(main.run()) == {"out": whole("'shops' changed, and its join to that crosses months")}
    assert {town for _, town in rows(main, "out")} == {"Ayr", "Cork"}


def test_an_error_in_the_new_rows_is_that_of_the_whole_query(main):
    main.transform("out", "select if(amount < 0, error('negative'), amount) as amount from sales")
    main.run()
    main.import_frame("sales", sales((JANUARY, 1, -5)))

    with pytest.raises(RunFailed, match="negative"):
        main.run()


def test_a_guard_that_a_part_would_pass_by_costs_only_a_whole_run(main):
    main.import_frame("texts", pa.table({"text": ["2024-01-10"]}), mode="append")
    query = "select text::date as day, count(*) as n from texts where text <> 'none' group by 1"
    main.transform("out", query, partition_by="day")
    main.run()
    main.import_frame("texts", pa.table({"text": ["2024-01-10", "none"]}))

    assert ways(main.run())["out"].startswith("whole")
    assert rows(main, "out") == [(JANUARY, 2)]


def test_a_branch_and_an_approval_start_from_results_that_are_there(project, main):
    main.transform("daily", "select day, sum(amount) as n from sales group by 1", partition_by=MONTHLY)
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("try")
    branch.clone("sales")
    branch.import_frame("sales", sales((MARCH, 1, 1)))
    assert ways(branch.run()) == {"daily": ONE_OF_THREE}

    branch.discard("sales")
    branch.transform("daily", "select day, sum(amount) + 1 as n from sales group by 1")
    branch.run()
    main.import_frame("sales", sales((date(2024, 4, 1), 1, 1)))
    merge(branch)

    assert ways(main.runs(1)[0]) == {"daily": "1 of 4 partitions"}
    assert [n for _, n in rows(main, "daily")] == [31, 31, 41, 2]


KEPT = "kept, because nothing that it reads has changed"


@pytest.fixture
def chain(project, main):
    main.transform("lines", "select day, shop, amount from sales")
    main.transform("total", "with l as (select * from lines) select sum(amount) as n from l where shop = 1")
    python(main, "report", "return total.assign(at=time.time())", "total")
    project.dataflow("shop").deploy()
    return project.dataflow("shop").create_branch("change")


@pytest.mark.parametrize(
    "query",
    [
        "select day, 1 as extra, shop, amount from sales",
        "select day + 1 as day, shop, amount from sales",
        "select shop, amount from sales",
        "with s as (from sales) select day, shop, amount from s order by amount desc",
    ],
)
def test_a_change_that_a_reader_cannot_see_stops_there(main, chain, query):
    before = main.read("report")
    chain.transform("lines", query)

    run = chain.run()
    assert run.outcomes == {"lines": "computed", "total": "current", "report": "current"}
    assert ways(run)["total"] == KEPT
    assert set(states(chain).values()) <= {"up to date", "inherited, up to date"}

    merge(chain)
    assert "computed" not in main.runs(1)[0].outcomes.values()
    assert main.read("report") == before


def test_a_column_that_only_filters_counts(chain):
    chain.transform("lines", "select day, 3 - shop as shop, amount from sales")

    assert chain.run().outcomes["total"] == "computed"
    assert rows(chain, "total") == [(60,)]


def test_values_that_change_rows_count_though_each_column_has_the_same(main):
    main.transform("out", "select sum(shop * length(town)) as n from shops")
    main.run()
    main.import_frame("shops", pa.table({"shop": [2, 1], "town": ["Ayr", "Bath"], "floor": [1, 1]}))
    main.run()

    assert rows(main, "out") == [(10,)]


def test_a_new_column_that_takes_the_place_of_an_alias_counts(main):
    main.transform("lines", "select amount from sales")
    main.transform("out", "select amount * 0 as extra, extra + 1 as n from lines")
    main.run()
    main.transform("lines", "select amount, 5::bigint as extra from sales")
    main.run()

    assert set(rows(main, "out")) == {(0, 6)}


@pytest.mark.parametrize("language", ["sql", "python"])
def test_the_order_of_rows_counts_where_a_step_below_goes_by_it(main, language):
    main.transform("lines", "select amount from sales order by amount")
    main.transform("passed", "from lines where amount > 0")
    if language == "sql":
        main.transform("top", "from passed limit 1")
    else:
        python(main, "top", "return passed.head(1)", "passed", pure=True)
    main.run()

    main.transform("lines", "select amount from sales order by amount desc")
    main.run()

    assert rows(main, "top") == [(40,)]


def test_python_that_gives_the_same_rows_leaves_its_readers_alone(main):
    python(main, "lines", "return sales", "sales", pure=True)
    main.transform("total", "select sum(amount) as n from lines")
    python(main, "count", "return pd.DataFrame({'n': [len(lines)]})", "lines", pure=True)
    main.run()

    python(main, "lines", "return sales[sales.amount > 0]", "sales", pure=True)
    assert main.run().outcomes == {"lines": "computed", "total": "current", "count": "current"}

    python(main, "lines", "return sales.assign(extra=1)", "sales", pure=True)
    assert main.run().outcomes == {"lines": "computed", "total": "current", "count": "computed"}


@pytest.mark.parametrize(
    ("query", "outcome", "total"),
    [
        ("select n % 7 as extra, n, n * 2 as twice from many where n > 0", "current", 39_999_800_000),
        ("select n, n + n as twice from many where n > 0", "current", 39_999_800_000),
        (
            "select n, n * 2 + n % 2 * (n = 7)::integer as twice from many where n > 0",
            "computed",
            39_999_800_001,
        ),
        ("select n, n * 2 as twice from many where n <> 7", "computed", 39_999_799_986),
    ],
)
def test_a_large_result_is_known_by_how_its_columns_are_computed_or_else_by_its_rows(
    main, query, outcome, total
):
    main.import_frame("many", pa.table({"n": pa.arange(0, 200_000)}))
    main.transform("lines", "select n, n * 2 as twice from many where n > 0")
    main.transform("total", "select sum(twice) as n from lines")
    main.run()

    main.transform("lines", query)

    assert main.run().outcomes["total"] == outcome
    assert rows(main, "total") == [(total,)]


def test_a_limit_in_a_correlated_subquery_looks_at_every_partition(main):
    main.set_metadata("sales", partition_by=MONTHLY)
    last = "from sales as other where other.shop = s.shop order by day desc limit 1"
    main.transform(
        "out",
        f"from sales as s where exists (from ({last}) as last where last.day = s.day)",
        partition_by=MONTHLY,
    )
    main.run()
    main.import_frame("sales", sales((MARCH, 1, 5)))
    main.run()

    assert rows(main, "out") == [(MARCH, 1, 5), (MARCH, 2, 40)]
    assert not main.query(f"from shops as s, lateral (from ({last}) where day < '2024-03-01')").row_count


def test_a_struct_has_a_partitions_column(main):
    main.transform("nested", "select {'sale': {'day': day}} as event, amount from sales")
    main.transform(
        "out", "select event.sale.day, sum(amount) as n from nested group by 1", partition_by="day"
    )
    main.run()
    main.import_frame("sales", sales((MARCH, 1, 5)))

    assert ways(main.run())["out"] == ONE_OF_THREE
    assert rows(main, "out") == [(JANUARY, 30), (FEBRUARY, 30), (MARCH, 45)]


@pytest.mark.parametrize(
    "query",
    [
        "from lines",
        "select distinct on (shop) * from lines order by shop",
        "select amount, sum(amount) over (rows between current row and unbounded following) as n from lines",
    ],
)
def test_an_order_that_was_asked_for_is_passed_on(main, query):
    main.transform("lines", "from sales order by amount")
    main.transform("out", query)
    main.run()

    main.transform("lines", "from sales order by amount desc")

    assert main.run().outcomes["out"] == "computed"


def test_new_rows_do_not_jump_the_order_of_a_union_that_counts(main):
    main.transform("stacked", "select amount from sales union all select floor from shops")
    main.transform("last", "select last(amount) as n from stacked")
    main.run()
    main.import_frame("sales", sales((MARCH, 1, 5)))
    main.run()

    assert rows(main, "last") == [(1,)]


def test_an_infinite_day_that_comes_late_is_refused_as_in_a_whole_run(main):
    main.transform("far", "select if(amount = 5, 'infinity', day)::date as day from sales")
    main.transform("out", "select day, count(*) as n from far group by 1", partition_by=MONTHLY)
    main.run()
    main.import_frame("sales", sales((MARCH, 1, 5)))

    with pytest.raises(RunFailed, match="is infinite"):
        main.run()
