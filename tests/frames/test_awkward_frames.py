import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from branchflow_jupyter import Refused
from branchflow_jupyter.model import limits

from ..support import python, read, states

pytestmark = pytest.mark.xdist_group("awkward frames")

NOON = dt.datetime(2024, 7, 1, 12)
ID = uuid.UUID(int=5)


def objects(*values):
    return pd.DataFrame({"x": pd.Series(values, dtype=object)})


def of(values, dtype):
    return pd.DataFrame({"x": pd.Series(values, dtype=dtype)})


STORED = {
    "nanoseconds": (of([NOON], "datetime64[ns]"), "Timestamp", [NOON]),
    "seconds": (of([NOON, None], "datetime64[s]"), "Timestamp", [NOON, None]),
    "zoned": (
        of([NOON], "datetime64[ns, Europe/Paris]"),
        "Timestamp with time zone",
        [dt.datetime(2024, 7, 1, 10, tzinfo=dt.UTC)],
    ),
    "categorical": (of(["a", None], "category"), "String", ["a", None]),
    "polars enum": (pl.DataFrame({"x": pl.Series(["a"], dtype=pl.Enum(["a", "b"]))}), "String", ["a"]),
    "int8": (of([-1], "int8"), "Integer", [-1]),
    "uint32": (of([2**32 - 1], "uint32"), "Long", [2**32 - 1]),
    "pl.len": (pl.DataFrame({"a": [1]}).select(x=pl.len()), "Long", [1]),
    "uint64": (of([2**63 - 1], "uint64"), "Long", [2**63 - 1]),
    "int128": (pl.DataFrame({"x": pl.Series([5], dtype=pl.Int128)}), "Long", [5]),
    "float16": (of([0.5], "float16"), "Float", [0.5]),
    "NaN in pandas": (of([np.nan, 1.0], "float64"), "Double", [None, 1.0]),
    "typed nulls": (of([None], "Int64"), "Long", [None]),
    "no rows": (of([], "str"), "String", []),
    "decimals": (
        objects(Decimal("1.5"), None, Decimal("2.25")),
        "Decimal(18,2)",
        [Decimal("1.5"), None, Decimal("2.25")],
    ),
    "dates": (objects(NOON.date(), pd.NaT), "Date", [NOON.date(), None]),
    "uuids": (objects(ID, None), "String", [str(ID), None]),
    "dicts": (
        objects({"a": 1}, {"b": "x"}, None),
        "Struct<a: Long, b: String>",
        [{"a": 1, "b": None}, {"a": None, "b": "x"}, None],
    ),
    "dicts by number": (objects({1: "a"}, {}), "Map<Long, String>", [[(1, "a")], []]),
    "arrays": (objects(np.array([1, 2]), [], None), "Array<Long>", [[1, 2], [], None]),
    "fixed arrays": (
        pl.DataFrame({"x": pl.Series([[1, 2], None], dtype=pl.Array(pl.Int8, 2))}),
        "Array<Integer>",
        [[1, 2], None],
    ),
    "a slice": (
        pa.table({"x": pa.array([[("a", 1)], None, [("b", 2)]], pa.map_(pa.string(), pa.int8()))}).slice(1),
        "Map<String, Integer>",
        [None, [("b", 2)]],
    ),
}
REFUSED = {
    "too large": (of([2**63], "uint64"), "do not fit exactly"),
    "a Python int": (objects(2**70), "cannot be stored"),
    "untyped nulls": (objects(None, None), "holds only nulls"),
    "empty lists": (objects([], []), "holds only nulls"),
    "durations": (of([1], "timedelta64[s]"), "total_seconds"),
    "times of day": (objects(NOON.time()), "astype"),
    "periods": (pd.DataFrame({"x": pd.period_range("2024", periods=1)}), "astype"),
    "intervals": (pd.DataFrame({"x": pd.cut([1], 1)}), "astype"),
    "dates and datetimes": (objects(NOON.date(), NOON), "mixes"),
    "zoned and not": (objects(NOON, NOON.replace(tzinfo=dt.UTC)), "mixes"),
    "numbers and text": (objects(1, "a"), "mixes"),
    "numbers and booleans": (objects([1.5, True]), "mixes"),
    "other objects": (objects(object()), "astype"),
}


@pytest.fixture
def main(project):
    return project.create_dataflow("frames").main


def test_awkward_columns_are_stored_rightly(main):
    for n, (case, (frame, type_, values)) in enumerate(STORED.items()):
        main.import_frame(f"t{n}", frame)
        assert (case, main.dataset(f"t{n}").columns[0].type, read(main, f"t{n}")["x"].to_pylist()) == (
            case,
            type_,
            values,
        )


def test_what_cannot_be_stored_is_refused_by_column_name(main):
    for frame, message in REFUSED.values():
        with pytest.raises(Refused, match=f"(?s)olumn 'x.*{message}"):
            main.import_frame("t", frame)
    assert states(main) == {}


def test_cutting_nanoseconds_is_said_whichever_engine_does_it(main):
    imported = main.import_frame("t", of(["1969-12-31 23:59:59.999999999"], "datetime64[ns]"))
    main.transform("s", "select timestamp_ns '1969-12-31 23:59:59.999999999' as x")

    for run, name in ((imported, "t"), (main.run(), "s")):
        assert "Digits below a microsecond were cut from 'x'." in run.info.steps[0].notes
        assert read(main, name)["x"].to_pylist() == [dt.datetime(1969, 12, 31, 23, 59, 59, 999999)]


def test_named_indexes_lead_and_unnamed_ones_are_dropped(main):
    frame = pd.DataFrame({"k": [0, 1, 2], "v": [5, 6, 7]})
    cases = [
        frame[frame.v > 5],
        frame.set_index("k"),
        frame.set_index("k", drop=False),
        frame.groupby(["k", "v"]).size().to_frame(0),
    ]

    for n, case in enumerate(cases):
        main.import_frame(f"t{n}", case)

    assert [read(main, f"t{n}").column_names for n in range(4)] == [["k", "v"]] * 3 + [["k", "v", "0"]]
    assert "index has no name" in main.import_frame("described", frame.describe()).info.steps[0].notes[0]


def test_any_column_name_passes_through_every_engine(main):
    names = ["a b", "a.b", "é", 'say "x"', "it's", "^x$", "*", "select", "<b>", "1"]
    table = pa.table({name: [{name: n}] for n, name in enumerate(names)})
    main.import_frame("t", table)
    main.transform("by_sql", "from t")
    python(main, "by_polars", "return by_sql", "by_sql: pl.LazyFrame")
    python(main, "by_pandas", "return by_polars", "by_polars")
    main.run()

    assert read(main, "by_pandas").to_pylist() == table.to_pylist()
    assert len(main.rows("by_pandas").profile(*names)) == len(names)


def test_an_integer_column_with_a_null_stays_integer_in_pandas(main):
    main.import_frame("t", pa.table({"x": [2**53 + 1, None]}))

    assert main.read("t", "pandas")["x"].tolist() == [2**53 + 1, pd.NA]


def test_too_many_columns_and_too_deep_a_nesting_are_refused(main):
    value = 1
    for _ in range(limits.NESTING + 1):
        value = [value]
    wide = pd.DataFrame(np.zeros((1, limits.COLUMNS + 1)))

    for frame, message in (
        (objects(value), "nested more than"),
        (pa.table({"x": [value]}), "nested more than"),
        (wide, "the limit is"),
    ):
        with pytest.raises(Refused, match=message):
            main.import_frame("t", frame)
