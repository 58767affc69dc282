"""A chart's points are checked against the rows that they stand for."""

import calendar
import datetime
import math
import statistics
from collections import defaultdict

import pyarrow as pa
import pytest

from branchflow_jupyter import Invalid, NotFound
from branchflow_jupyter.api.rows import ChartRows, EarlierRows
from branchflow_jupyter.model.charts import MOST_BARS, MOST_LINE_POINTS, SCATTER_CELLS, ChartChoice
from branchflow_jupyter.model.paging import Filter

MEASURES = {"count": len, "sum": sum, "mean": statistics.fmean, "min": min, "max": max}


def chart(rows, *choice, filters=()):
    return rows.link.call(ChartRows(rows.row_set.token, ChartChoice(*choice), tuple(filters)))


def compared(before, after, *choice, columns=("x", "y")):
    earlier = EarlierRows(before.row_set.token, columns)
    return after.link.call(ChartRows(after.row_set.token, ChartChoice(*choice), before=earlier))


def heights(found, side="points"):
    return {point.label: point.y for point in getattr(found, side)}


def grouped(rows, key, measure):
    groups = defaultdict(list)
    for row in rows.to_arrow().to_pylist():
        groups[key(row["x"])].append(row["y"])
    return {name: float(MEASURES[measure](values)) for name, values in groups.items()}


def test_bars_measure_each_group_of_the_rows_that_pass_the_filters(draft):
    rows = draft.query(
        "select ['<b>a</b>', 'null', '', null][i % 4 + 1] as x, (i * 1.25 - 20)::decimal(9,2) as y from range(99) t(i)"
    )

    for measure in MEASURES:
        found = chart(rows, "bar", "x", "y", measure)
        assert heights(found) == pytest.approx(grouped(rows, lambda x: x, measure)), measure
        assert [point.y for point in found.points] == sorted(heights(found).values(), reverse=True)
        assert found.notes == ()
    assert heights(chart(rows, "bar", filters=[Filter("y", "<", "-18")])) == {"<b>a</b>": -20, "null": -18.75}
    assert chart(rows, "bar", filters=[Filter("y", ">", "999")]).points == ()


def test_only_the_longest_bars_are_shown_and_it_says_so(draft):
    rows = draft.query("select i as x, if(i = 3, -5000, i) as y from range(1000) t(i)")

    found = chart(rows, "bar", "x", "y", "sum")

    assert [point.label for point in found.points] == ["3", *map(str, range(1001 - MOST_BARS, 1000))]
    assert found.notes == ("Only the 40 longest of 1,000 bars are shown.",)


def test_values_with_no_place_are_left_out_and_counted_once(draft):
    x = [1, 1, 2, None, math.nan, -math.inf, 3, 3, 3]
    y = [10, 20, 5, None, 1, 1, None, math.nan, math.inf]
    draft.import_frame("odd", pa.table({"y": pa.array(x, pa.float64()), 'x "': pa.array(y, pa.float64())}))
    rows = draft.rows("odd")

    line, scatter = chart(rows, "line", "y", 'x "'), chart(rows, "scatter", "y", 'x "')

    assert [(point.x, point.y, point.rows) for point in line.points] == [(1, 15, 2), (2, 5, 1)]
    assert [(point.x, point.y) for point in scatter.points] == [(1, 10), (1, 20), (2, 5)]
    assert line.notes == scatter.notes
    assert line.notes == (
        "Left out: 1 row where 'y' is null.",
        "Left out: 2 rows where 'y' is NaN or infinite.",
        "Left out: 1 row where 'x \"' is null.",
        "Left out: 2 rows where 'x \"' is NaN or infinite.",
    )
    counted = heights(chart(rows, "bar", "y", None, "count"))
    assert counted == {"-inf": 1, "1.0": 2, "2.0": 1, "3.0": 3, "nan": 1, None: 1}


def test_the_largest_floats_break_no_chart(draft):
    rows = draft.query("select (i / 2000 - 1) * 1.7e308 as x, 1.7e308 as y, 0 as z from range(4000) t(i)")

    for kind in ("bar", "line"):
        found = chart(rows, kind, "z", "y", "sum")
        assert (found.points, found.notes) == ((), ("Left out: 1 group whose total is too large to draw.",))
    for kind in ("line", "scatter"):
        assert sum(point.rows for point in chart(rows, kind, "x", "z").points) == 4000


@pytest.mark.parametrize(
    ("x", "bucket", "start"),
    [
        ("i - 700", "a range of 10", lambda x: str(x // 10 * 10)),
        ("(i * 0.01)::decimal(9,2)", "a range of 0.1", lambda x: f"{x * 10 // 1 / 10:g}"),
        ("(i * 0.01)::double::float", "a range of 0.1", lambda x: f"{round(x * 100) // 10 / 10:g}"),
        ("date '1965-01-01' + i::int", "1 week", lambda x: str(x - datetime.timedelta(x.weekday()))),
        ("timestamptz '2024-03-01 00:00+02' + to_seconds(i * 20)", "5 minutes",
         lambda x: f"{x:%F %H}:{x.minute // 5 * 5:02}:00"),
    ],
)  # fmt: skip
def test_a_line_of_many_values_is_drawn_in_round_buckets(draft, x, bucket, start):
    rows = draft.query(f"select {x} as x, i * i % 97 as y from range(3000) t(i)")

    found = chart(rows, "line", "x", "y", "sum")

    assert heights(found) == grouped(rows, start, "sum")
    assert len(found.points) <= MOST_LINE_POINTS
    assert [point.x for point in found.points] == sorted({point.x for point in found.points})
    assert f"each point is the sum over {bucket}. " in found.notes[0]


def test_a_line_of_few_dates_has_each_at_its_moment(draft):
    rows = draft.query("from (values (date '1970-01-02', 4), ('infinity', 5), ('1969-12-31', 6)) t(day, n)")

    found = chart(rows)

    assert [(p.x, p.y, p.label) for p in found.points] == [
        (-864e5, 6, "1969-12-31"),
        (864e5, 4, "1970-01-02"),
    ]
    assert (found.step, found.notes) == (None, ("Left out: 1 row where 'day' is NaN or infinite.",))


def test_a_scatter_of_a_query_that_is_not_stored_is_small_and_keeps_its_outlier(draft):
    many = "select i % 997 as x, if(i = 5, 1500.5, i % 991) as y from range(150000) t(i)"
    draft.import_frame("many", draft.query(many).to_arrow())
    rows = draft.query("select x, y from many where x > 0")
    assert rows.row_set.token.startswith("result-")

    found = chart(rows, "scatter", "x", "y")

    assert len(found.points) <= math.prod(SCATTER_CELLS)
    assert sum(point.rows for point in found.points) == rows.row_count
    assert [(point.x, point.y, point.rows) for point in found.points if point.y > 991] == [(5, 1500.5, 1)]
    assert found.notes[0].startswith(f"{rows.row_count:,} rows are drawn as {len(found.points):,} points.")


def test_columns_are_chosen_to_suit_and_unsuitable_ones_are_refused(draft):
    def plan(columns, *choice):
        found = chart(draft.query(f"select {columns}"), *choice).plan
        return found.kind, found.x, found.y, found.measure

    sales = "1 as order_id, 'a' as city, 2 as items, 2.5 as paid"
    assert plan(sales) == ("bar", "city", "paid", "sum")
    assert plan(sales, "scatter") == ("scatter", "paid", "items", None)
    assert plan(f"{sales}, date '2024-01-01' as day") == ("line", "day", "paid", "mean")
    assert plan("1 as id, 'a' as city") == ("bar", "city", None, "count")
    assert plan("2024 as year, 'a' as city, 1 as month, 3 as items") == ("bar", "city", "items", "sum")
    assert plan("[1] as list") == ("bar", "list", None, "count")
    with pytest.raises(Invalid, match="'city' is String, so it cannot be on the x axis of a line chart"):
        plan(sales, "line", "city")
    with pytest.raises(Invalid, match="A scatter chart needs a column of numbers"):
        plan("'a' as city", "scatter")
    with pytest.raises(Invalid, match="A sum needs a column of numbers"):
        plan("'a' as city", "bar", None, None, "sum")
    with pytest.raises(NotFound, match="town"):
        plan(sales, "bar", "town")


def test_amounts_that_cancel_have_no_height(draft):
    amounts = f"unnest([0.1, 0.2, -0.3]::decimal(38,2)[]) as y, unnest([{2**53 + 1}, {-(2**53)}, 2]) as whole"
    rows = draft.query(f"select 1 as x, {amounts}, {9 * 10**37}::decimal(38,0) as huge")

    for kind in ("bar", "line"):
        for y, measure, expected in (("y", "sum", 0), ("y", "mean", 0), ("whole", "sum", 3)):
            assert heights(chart(rows, kind, "x", y, measure)) == {"1": expected}
        assert heights(chart(rows, kind, "x", "huge", "sum")) == {"1": pytest.approx(2.7e38)}


def test_bars_of_many_dates_or_fractions_cover_every_row(draft):
    rows = draft.query(
        "select date '2025-01-01' + i::int as day, (i / 10)::decimal(9,1) as size from range(365) t(i) "
        "union all values (null, null), (date 'infinity', null)"
    )

    days, sizes = (chart(rows, "bar", x, None, "count") for x in ("day", "size"))

    months = {f"2025-{month:02}-01": calendar.monthrange(2025, month)[1] for month in range(1, 13)}
    assert list(heights(days).items()) == [*months.items(), ("infinity", 1), (None, 1)]
    assert "each bar is the count over 1 month. " in days.notes[0]
    assert heights(sizes) == {**{str(n): 10 for n in range(36)}, "36": 5, None: 2}


def test_compared_bars_are_those_that_differ_most(draft):
    before = draft.query("select 'k' || i as x, i + 1 as y, 1 as retired from range(100) t(i)")
    after = draft.query(
        "select 'k' || i as X, case i when 1 then 7 when 2 then null else i + 1 end as y, 1 as retired, 1 as added "
        "from range(1, 101) t(i)"
    )

    found = compared(before, after, "bar", columns=("X", "y"))

    same = {f"k{i}": i + 1 for i in range(64, 100)}
    assert heights(found, "before") == {**same, "k0": 1, "k1": 2, "k2": 3}
    assert heights(found) == {**same, "k1": 7, "k100": 101}
    assert len({(point.x, point.label) for point in (*found.before, *found.points)}) == MOST_BARS
    assert found.plan.x_options == ("X", "y")
    assert found.notes == (
        "Only the 40 pairs of bars that differ most, of 101, are shown.",
        "Left out: 0 rows before and 1 after where 'y' is null.",
    )


def test_compared_lines_share_their_buckets_and_scatters_keep_their_sides(draft):
    before = draft.query("select i as x, i % 7 as y from range(300) t(i)")
    after = draft.query("select i as x, i % 5 as y from range(100, 4000) t(i)")

    for measure in MEASURES:
        line = compared(before, after, "line", "x", "y", measure)
        for side, rows in (("before", before), ("points", after)):
            assert heights(line, side) == pytest.approx(grouped(rows, lambda x: str(x // 10 * 10), measure))
    scatter = compared(before, after, "scatter", "x", "y")
    assert [sum(point.rows for point in side) for side in (scatter.before, scatter.points)] == [300, 3900]
    emptied = compared(before, draft.query("select 1::bigint as x, x as y where false"), "line", "x", "y")
    assert (len(emptied.before), emptied.points) == (300, ())
