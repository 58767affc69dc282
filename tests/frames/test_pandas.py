"""What is peculiar to pandas: its indexes, its floats, and the types that its everyday methods need."""

import datetime as dt
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from branchflow_jupyter import BranchflowError, Refused
from branchflow_jupyter.frames.convert import batches_of
from branchflow_jupyter.frames.floats import decimals_of, floats_of
from branchflow_jupyter.model.types import Field, Kind, Type

from ..every_type import ALL_TYPES
from ..support import column, notes, python, read

LETTERS = pd.DataFrame([[1, "a", "x"], [2, "b", "y"]])
NUMBERS = pd.DataFrame({"v": [3, 1, 2]})
SALES = pa.table(
    {
        "day": [dt.date(2026, 1, 4), dt.date(2026, 1, 5), None],
        "amount": pa.array([Decimal("1.10"), None, Decimal("9999999999999.99")], pa.decimal128(19, 2)),
        "long": pa.array([Decimal("99999999999999.99"), None, Decimal("0.10")], pa.decimal128(19, 2)),
    }
)


@pytest.fixture
def main(project):
    return project.create_dataflow("frames").main


def converted(frame, expected=()):
    said = []
    return batches_of(frame, expected, said, what="It is").read_all(), said


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (LETTERS.groupby([1, 2]).sum(), {"1": ["a", "b"], "2": ["x", "y"], "0": [1, 2]}),
        (LETTERS.set_index([1, 0]), {"1": ["a", "b"], "0": [1, 2], "2": ["x", "y"]}),
        (LETTERS.set_index([2, 0], drop=False), {"0": [1, 2], "1": ["a", "b"], "2": ["x", "y"]}),
        (LETTERS.set_index(1, append=True), {"1": ["a", "b"], "0": [1, 2], "2": ["x", "y"]}),
        (
            LETTERS.set_axis([0.5, None, (1, 2)], axis=1).set_index(0.5),
            {"0.5": [1, 2], "None": ["a", "b"], "(1, 2)": ["x", "y"]},
        ),
        (
            pd.DataFrame([[5]], pd.Index([7], name="2026"), pd.to_datetime(["2026-01-01"])),
            {"2026": [7], "2026-01-01 00:00:00": [5]},
        ),
    ],
)
def test_names_that_are_not_text_keep_their_own_values(frame, columns):
    table, said = converted(frame)

    assert (table.to_pydict(), table.column_names, said) == (columns, list(columns), [])


@pytest.mark.parametrize(
    "index",
    [
        [2020, 2021, 2022],
        range(2020, 2023),
        [1, 2, 3],
        [0, 5, 10],
        [-1, 0, 1],
        pd.array([0, 1, None]),
        list("abc"),
    ],
)
def test_an_unnamed_index_that_may_be_data_is_left_out_with_a_note(index):
    table, (note,) = converted(NUMBERS.set_axis(index))

    assert table.column_names == ["v"]
    assert "index has no name" in note


def test_each_unnamed_level_is_judged_by_itself():
    index = pd.MultiIndex.from_arrays([[2020, 2021, 2022], [0, 1, 2], list("abc")], names=[None, None, 0])
    table, (note,) = converted(NUMBERS.set_axis(index))

    assert table.to_pydict() == {"0": list("abc"), "v": [3, 1, 2]}
    assert note.startswith("Level 0 of")


@pytest.mark.parametrize(
    "frame",
    [NUMBERS, NUMBERS.sort_values("v"), NUMBERS[::-1], pd.concat([NUMBERS] * 2), NUMBERS[:0], NUMBERS[:2]],
)
def test_row_numbers_are_left_out_quietly(frame):
    assert converted(frame)[1] == []


def test_a_step_tells_its_inputs_row_numbers_from_data(main):
    rows = np.arange(3000)
    main.import_frame("t", pd.DataFrame({"id": rows * 7, "year": 2020 + rows % 3, "v": rows % 10, "c": "x"}))
    bodies = {
        "return t[t.id.between(2020 * 7, 2022 * 7)]": False,
        "return t[t.v > 4].sort_values('year').assign(v=0.5)": False,
        "t.drop(index=[0, 5], inplace=True)\nreturn t": False,
        "return t.groupby(t.year.values).first()": True,
        "return t.groupby(t.year.values)[['c']].first()": True,
        "t.index = t.pop('year').values\nreturn t": True,
    }
    for n, (body, noted) in enumerate(bodies.items()):
        python(main, f"s{n}", body, "t")
        assert (body, "index has no name" in notes(main.run(f"s{n}"))) == (body, noted)


@pytest.mark.parametrize(
    ("kind", "values", "dtype", "whole"),
    [
        (Kind.LONG, [1, None, 1 - 2**53], "float64", True),
        (Kind.LONG, [1, 0], "float64", True),
        (Kind.LONG, [1, None], "Float64", True),
        (Kind.LONG, [1.0, None], "object", True),
        (Kind.INTEGER, [2**31 - 1, None], "float64", True),
        (Kind.INTEGER, [2**24 - 1, None], "float32", True),
        (Kind.INTEGER, [2**24 + 1, None], "float32", False),
        (Kind.INTEGER, [2**31, None], "float64", False),
        (Kind.LONG, [2**53 + 1, None], "float64", False),
        (Kind.LONG, [-(2**53) - 1, None], "float64", False),
        (Kind.LONG, [1.5, None], "float64", False),
        (Kind.LONG, [np.inf, None], "float64", False),
    ],
)
def test_floats_are_integers_only_if_none_can_have_been_rounded(kind, values, dtype, whole):
    table, _ = converted(pd.DataFrame({"x": pd.Series(values, dtype=dtype)}), (Field("x", Type(kind)),))

    assert pa.types.is_integer(table["x"].type) is whole
    assert not whole or table["x"].to_pylist() == values


def test_a_null_does_not_change_an_integer_columns_type(main):
    main.import_frame("t", pd.DataFrame({"x": [1], "l": [[1]]}))
    main.import_frame("t", pd.DataFrame({"x": [2, None], "l": [np.array([2, np.nan]), None]}))
    for last in ("4", "None"):
        python(main, "s", f"return pd.DataFrame({{'x': [3, {last}]}})")
        main.run("s")

    assert read(main, "t").to_pydict() == {"x": [2, None], "l": [[2, None], None]}
    assert (column(main, "s", "x"), main.dataset("s").columns[0].type) == ([3, None], "Long")


def hint_of(write):
    with pytest.raises(BranchflowError) as caught:
        write()
    return caught.value.hint


@pytest.mark.parametrize(
    ("type_", "value"),
    [
        ("integer", 1),
        ("bigint", "1"),
        ("float", 1),
        ("double", 1),
        ("decimal", 1),
        ("decimal", 1.234),
        ("decimal", Decimal("1.234")),
        ("boolean", 1),
        ("varchar", 1),
        ("date", dt.datetime(2026, 1, 1, 12)),
        ("timestamp", dt.datetime(2026, 1, 1, tzinfo=dt.UTC)),
        ("timestamptz", dt.datetime(2026, 1, 1)),
        ("blob", "a"),
    ],
)
def test_the_casts_that_a_frame_is_told_to_make_work(main, type_, value):
    main.import_frame("t", pa.table({"a b": [None]}), types={"a b": type_})
    frame = pd.DataFrame({"a b": [value]})

    hint = hint_of(lambda: main.import_frame("t", frame, types={}))

    in_pandas, in_polars = re.search("`(.*)` in pandas or `(.*)` in Polars", hint).groups()
    for mended in (eval(in_pandas).to_frame(), pl.DataFrame({"a b": [value]}).select(eval(in_polars))):
        main.import_frame("t", mended, again=True)
        assert (read(main, "t").num_rows, read(main, "t")["a b"].null_count) == (1, 0)


def test_a_hint_is_in_the_language_of_the_step(main):
    main.transform("s", "select 1::bigint as x, 1.5 as d")
    main.run("s")
    for columns in (
        "'x': ['a']",
        "'d': [decimal.Decimal('1.25')]",
        "'new': [None]",
        "'new': [datetime.time()]",
    ):
        for library in ("pd", "pl"):
            python(main, "s", f"import datetime, decimal\nreturn {library}.DataFrame({{{columns}}})")
            hint = hint_of(lambda: main.run("s"))
            assert ("in pandas" in hint, "in Polars" in hint, "`cast(" in hint) == (True, True, False)

    main.transform("s", "select 'a' as x")
    assert "`cast(x as bigint)`" in hint_of(lambda: main.run("s"))


def test_a_frame_for_the_notebook_works_with_everyday_pandas(main):
    main.import_frame("sales", SALES)

    for frame in (main.read("sales", "pandas"), main.query("from sales").to_pandas()):
        assert frame.dtypes.astype(str).tolist() == ["datetime64[us]", "float64", "object"]
        assert frame.describe(include="all").amount["min"] == 1.1
        assert (frame.day >= "2026-01-05").tolist() == [False, True, False]
        assert frame.resample("MS", on="day").amount.sum().tolist() == [1.1]
        assert frame.long.tolist() == SALES["long"].to_pylist()


@pytest.mark.parametrize("cell", ["sales = %dataset read sales", "%%query sales\nfrom sales"])
def test_a_frame_for_the_notebook_is_plotted(notebook, main, cell):
    main.import_frame("sales", SALES.append_column("units", [[3, None, 5]]))
    notebook("%dataflow use frames")
    notebook(cell)
    sales = notebook("sales").dropna(subset="day")
    lines, bars = Figure().subplots(2)

    sales.plot(x="day", ax=lines)
    sales.resample("MS", on="day").amount.sum().plot.bar(ax=bars)

    assert {line.get_label(): line.get_ydata()[0] for line in lines.lines} == {"amount": 1.1, "units": 3}
    assert [bar.get_height() for bar in bars.patches] == [1.1]


def test_exact_types_are_for_steps_and_for_whoever_asks(notebook, main):
    main.import_frame("sales", SALES)
    body = """from branchflow_jupyter import connect
again = connect().dataflow('frames').main.read('sales', 'pandas')
return pd.DataFrame({'type': sales.dtypes, 'again': again.dtypes}).astype(str)"""
    python(main, "seen", body, "sales")
    main.run("seen")
    notebook("%dataflow use frames\n%transform debug seen")
    notebook("%%query loose\nfrom sales")
    notebook("%%query strict --exact\nfrom sales")
    exact = ["date32[day][pyarrow]", *["decimal128(19, 2)[pyarrow]"] * 2]

    assert read(main, "seen").to_pydict() == {"type": exact, "again": exact}
    for cell in ("sales", "strict", "%dataset read sales --exact"):
        assert notebook(cell).dtypes.astype(str).tolist() == exact
    assert main.read("sales", "pandas", exact=True).dtypes.astype(str).tolist() == exact
    assert notebook("loose").amount.dtype == notebook("%dataset read sales").amount.dtype == "float64"


@pytest.mark.parametrize("table", [SALES, SALES.slice(0, 0), SALES.slice(1, 1), ALL_TYPES])
def test_it_imports_back_into_its_source_unchanged(main, table):
    main.import_frame("t", table)
    before = read(main, "t")

    main.import_frame("t", main.read("t", "pandas"), again=True)

    assert read(main, "t").equals(before)


def test_a_float_that_is_not_exactly_a_short_decimal_is_refused(main):
    main.import_frame("t", pa.table({"x": pa.array([Decimal(1)], pa.decimal128(38, 17))}))

    for value in (0.1 + 0.2, 1e-18, 1e15, np.inf):
        with pytest.raises(Refused, match="produced Double"):
            main.import_frame("t", pd.DataFrame({"x": [value]}))


def test_dates_outside_the_calendar_can_be_printed_compared_and_imported_back(main):
    days = main.query("from (values (date '2026-01-06'), ('infinity'), ('-infinity'), (null)) t(day)")
    main.import_frame("t", days.to_arrow())

    frame = main.read("t", "pandas")
    main.import_frame("t", frame, again=True)

    assert "2026-01-06" in repr(frame)
    assert (frame.day >= "2026-01-05").tolist() == [True, True, False, False]
    assert main.rows("t").page().rows == (("2026-01-06",), ("infinity",), ("-infinity",), (None,))


@given(st.integers(0, 38), st.lists(st.tuples(st.integers(1 - 10**15, 10**15 - 1), st.integers(0, 23))))
def test_a_decimal_of_15_digits_becomes_the_nearest_float_and_comes_back(scale, numbers):
    values = [Decimal(digits).scaleb(min(zeros, scale) - scale) for digits, zeros in numbers]
    decimals = pa.array([*values, None], pa.decimal128(38, scale))

    floats = floats_of(decimals)

    assert floats.to_pylist() == [*map(float, values), None]
    assert decimals_of(floats, decimals.type).equals(decimals)


FLOATS = [1.5, np.nan, None, 1e30]
WITH_NAN = pa.table(
    {
        "id": range(4),
        "double": FLOATS,
        "single": pa.array(FLOATS, pa.float32()),
        "nested": [[each] for each in FLOATS],
    }
)


@pytest.mark.parametrize(
    "code",
    [
        "t",
        "t[t.id >= 0].sort_values('double').merge(t[['id']]).sort_values('id')",
        "pd.concat([t[:2], t[2:]]).set_index(['id'])",
        "t.assign(double=-(t.double * -1), single=t.single.astype('float64').astype('float32'))",
    ],
)
def test_nan_and_null_stay_apart_through_a_step(main, code):
    main.import_frame("t", WITH_NAN)
    python(main, "s", f"return {code}", "t")

    main.run("s")

    assert repr(read(main, "s").to_pydict()) == repr(WITH_NAN.to_pydict())


def test_a_stored_nan_is_missing_to_pandas_and_one_that_pandas_makes_is_null(main):
    main.import_frame("t", WITH_NAN)
    columns = "'missing': t.double.isna(), 'filled': t.double.fillna(0), 'made': t.double.shift() * 0"
    python(
        main,
        "s",
        f"return pd.DataFrame({{{columns}, 'whole': t.double // t.double}})",
        "t",
        types={"whole": "bigint"},
    )

    main.run("s")

    assert repr(read(main, "s").to_pydict()) == repr(
        {
            "missing": [False, True, True, False],
            "filled": [1.5, 0.0, 0.0, 1e30],
            "made": [None, 0.0, np.nan, None],
            "whole": [1, None, None, 1],
        }
    )


@pytest.mark.parametrize("exact", [False, True])
def test_nan_and_null_stay_apart_through_the_notebook(main, exact):
    main.import_frame("t", WITH_NAN)

    main.import_frame("back", main.read("t", "pandas", exact=exact))

    assert repr(read(main, "back").to_pydict()) == repr(WITH_NAN.to_pydict())
