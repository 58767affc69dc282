import pyarrow as pa
import pytest

from branchflow_jupyter import Invalid, NotFound, Refused
from branchflow_jupyter.model.paging import Filter, Sort


@pytest.fixture
def rows(draft):
    draft.import_frame("t", pa.table({"n": [3, None, 1, 2], "it's": ["<b>", "x'); --", None, "Y"]}))
    return draft.rows("t")


def test_pages_are_sorted_with_nulls_last(rows):
    assert rows.page(1, 2).rows == ((None, "x'); --"), ("1", None))
    assert [row[0] for row in rows.page(sort=Sort("n", descending=True)).rows] == ["3", "2", "1", None]


def test_filters_compare_values_and_never_become_sql(rows):
    def matching(*filters):
        page = rows.page(filters=[Filter(*each) for each in filters])
        assert page.total == len(page.rows)
        return [row[0] for row in page.rows]

    assert matching(("n", ">", "1.5")) == ["3", "2"]
    assert matching(("n", "=", "1.5")) == []
    assert matching(("n", "!=", "1"), ("it's", "contains", "y")) == ["2"]
    assert matching(("it's", "=", "x'); --")) == [None]
    assert matching(("it's", "is null")) == ["1"]
    with pytest.raises(Invalid, match="'many' cannot be compared with 'n'"):
        matching(("n", ">", "many"))
    with pytest.raises(NotFound, match="no column 'm'"):
        matching(("m", "is null"))


def test_rows_that_were_opened_stay_as_they_were(draft, rows):
    draft.import_frame("t", pa.table({"n": [7]}))

    assert rows.page().total == 4


def test_a_query_shows_types_that_a_dataset_cannot_hold(draft):
    result = draft.query("select interval 2 day as a, null as a, sum(amount) as s from orders")

    assert result.to_arrow().to_pylist() == [{"a": "2 days", "a_1": None, "s": 60}]


@pytest.mark.parametrize(
    "sql",
    [
        "from read_csv('{path}')",
        "from '{path}'",
        "from query('select 1')",
        "from orders, lateral read_text('{path}')",
        "copy orders to '{path}'",
        "with x as (copy orders to '{path}') select 1",
    ],
)
def test_sql_reads_nothing_but_datasets_and_writes_nothing(draft, tmp_path, sql):
    path = tmp_path / "private.csv"
    path.write_text("kept")

    with pytest.raises((Refused, Invalid)):
        draft.query(sql.format(path=path))

    assert path.read_text() == "kept"


@pytest.mark.parametrize("type_", ["timestamp", "timestamptz"])
def test_a_time_in_a_filter_stands_for_all_of_its_day_month_or_minute(draft, type_):
    times = [
        "2024-03-14 23:59:59.999999",
        "2024-03-15 00:00:00",
        "2024-03-15 10:30:15.5",
        "2024-03-16 00:00:00",
    ]
    rows = draft.query(
        f"select n, ({times} || [null])[n]::{type_} as at, at_::date as day from "
        f"(select n, ({times} || [null])[n]::timestamp as at_ from range(1, 6) t(n))"
    )

    def matching(*test):
        return [int(row[0]) for row in rows.page(filters=[Filter(*test)]).rows]

    for test, value, expected in (
        ("=", "2024-03-15", [2, 3]),
        ("!=", "2024-03-15", [1, 4, 5]),
        ("<", "2024-03-15", [1]),
        ("<=", "2024-03-15", [1, 2, 3]),
        (">", "2024-03-15", [4]),
        (">=", "2024-3-15", [2, 3, 4]),
        ("=", "2024-03", [1, 2, 3, 4]),
    ):
        assert matching("at", test, value) == matching("day", test, value) == expected
    for value in ("2024-03-15 10:30", "2024-03-15T10:30:15.5", rows.page().rows[2][1]):
        assert matching("at", "=", value) == [3]
    for value in ("31/12/24", "24-12-31", "2024-13-01", "03/04/2024"):
        for name in ("at", "day"):
            with pytest.raises(Invalid, match="year first"):
                matching(name, ">", value)


def test_a_query_shows_integers_that_outgrow_a_long(draft):
    rows = draft.query(
        f"select {2**64 - 1}::ubigint, {2**127 - 1}::hugeint, [{2**63}::hugeint], sum(amount) + $least from orders"
    )

    assert [each.type for each in rows.columns] == ["Decimal(38,0)", "String", "String", "Long"]
    assert rows.page().rows == ((str(2**64 - 1), str(2**127 - 1), f"[{2**63}]", "80"),)
    with pytest.raises(Invalid, match="out of range"):
        draft.query(f"select ({2**64 - 1}::ubigint)::bigint")


def test_variables_that_differ_only_in_case_keep_their_own_values(draft):
    draft.set_variable("LEAST", 3)
    both = "select $least as lower, $LEAST as upper"

    assert draft.query(both).page().rows == (("20", "3"),)
    assert draft.query(f"pivot ({both}, 'k' as k) on k").page().rows == (("20", "3", "1"),)
    for code, expected in ((both, ("20", "3")), ("select $LEAST as lower, $least as upper", ("3", "20"))):
        draft.transform("pair", code)
        draft.run("pair")
        assert draft.rows("pair").page().rows == (expected,)
