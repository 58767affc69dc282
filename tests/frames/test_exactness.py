"""Another spelling of a column's type is accepted, and no value is ever changed to fit."""

import datetime as dt
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from branchflow_jupyter import BranchflowError

from ..support import read

DAY = dt.date(2024, 1, 31)
REFUSED = object()


def arrow(*values, type_=None):
    return pa.table({"x": pa.array(values, type_)})


# The column's type, what is written to it next (a frame, or a SQL expression), and what it then holds.
KNOWN = [
    ("decimal", arrow(Decimal("1.500"), type_=pa.decimal128(38, 3)), Decimal("1.5")),
    ("decimal", arrow(Decimal("1.505")), REFUSED),
    ("decimal", arrow(Decimal(10**18)), REFUSED),
    ("decimal", arrow(1.5), REFUSED),
    ("decimal", "1.5", Decimal("1.5")),
    ("decimal", "1.500", Decimal("1.5")),
    ("decimal", "1.505", REFUSED),
    ("decimal[]", "[1.505]", REFUSED),
    ("float", arrow(0.1), REFUSED),
    ("bigint", arrow(1.0), REFUSED),
    ("bigint", "1::int", REFUSED),
    ("bigint", "sum(1)", 1),
    ("bigint", "9223372036854775808::hugeint", REFUSED),
    ("bigint", "null", None),
    ("bigint", "null::varchar", None),
    ("varchar", pd.DataFrame({"x": [float("nan")]}), None),
    ("varchar", pd.DataFrame({"x": pd.Categorical(["a"])}), "a"),
    ("varchar", "1", REFUSED),
    ("date", pd.DataFrame({"x": [pd.Timestamp(DAY)]}), DAY),
    ("date", pd.DataFrame({"x": [pd.Timestamp("2024-01-31 00:00:01")]}), REFUSED),
    ("date", "timestamp '2024-01-31 10:00'", REFUSED),
    ("timestamp", "timestamptz '2024-01-31 10:00+02'", REFUSED),
    ("map(varchar, bigint)", pd.DataFrame({"x": [{"a": 1}]}), [("a", 1)]),
    ("map(varchar, bigint)", pd.DataFrame({"x": [{}]}), []),
    ("map(varchar, bigint)", pd.DataFrame({"x": [{"a": 1.5}]}), REFUSED),
    ("map(varchar, bigint)", pl.DataFrame({"x": [[{"key": "a", "value": 1}]]}), [("a", 1)]),
    ("map(varchar, bigint)", pl.DataFrame({"x": [[{"key": "a", "value": 1}] * 2]}), REFUSED),
    ("struct(a int, b int)", "{b: 2, a: 1}", {"a": 1, "b": 2}),
    ("struct(a int, b int)", "{B: 2, c: 'x'}", {"a": None, "b": 2, "c": "x"}),
    ("struct(a int, b int)", "{a: 'x'}", REFUSED),
]
# The type that is declared, the values given, and what is stored.
DECLARED = [
    ("decimal", arrow(1.1), Decimal("1.1")),
    ("decimal", arrow(1.005), REFUSED),
    ("decimal(4,0)", arrow(12), Decimal(12)),
    ("decimal", "2::bigint", Decimal(2)),
    ("int", arrow(2.0), 2),
    ("int", arrow(2.5), REFUSED),
    ("int", arrow(2**40), REFUSED),
    ("int", "2.5", REFUSED),
    ("int", "'12'", 12),
    ("int", "'12.5'", REFUSED),
    ("double", arrow(2**53 + 1), REFUSED),
    ("double", "0.10", 0.1),
    ("float", arrow(0.5), 0.5),
    ("float", arrow(0.123456789012), REFUSED),
    ("varchar", arrow(7), "7"),
    ("boolean", arrow(2), REFUSED),
    ("date", "timestamp '2024-01-31'", DAY),
    ("date", "timestamp '2024-01-31 10:00'", REFUSED),
    ("struct(a int)", "{a: 1, b: 2}", REFUSED),
]


def write(main, name, given, **options):
    if not isinstance(given, str):
        return main.import_frame(name, given, **options)
    main.transform(name, f"select {given} as x", **options)
    return main.run(name)


def outcome(main, name, given, **options):
    try:
        write(main, name, given, **options)
    except BranchflowError as error:
        return REFUSED if error.hint and ("'x" in error.message or "out of range" in error.message) else error
    return read(main, name)["x"][0].as_py()


@pytest.fixture
def main(project):
    return project.create_dataflow("exact").main


def test_a_known_column_takes_only_other_spellings_of_its_type(main):
    for n, (type_, given, expected) in enumerate(KNOWN):
        write(main, f"t{n}", "null" if isinstance(given, str) else arrow(None, None), types={"x": type_})
        assert (n, outcome(main, f"t{n}", given, types={})) == (n, expected)


def test_a_declared_type_converts_only_what_survives(main):
    for n, (type_, given, expected) in enumerate(DECLARED):
        assert (n, outcome(main, f"t{n}", given, types={"x": type_})) == (n, expected)
