"""Whatever is exported imports back equal, within the limits that the manual states."""

import itertools
from datetime import UTC

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from branchflow_jupyter import connect

from ...support import read

AWKWARD = [
    *(
        "",
        " ",
        " a ",
        "NA",
        "null",
        "007",
        "1.10",
        "true",
        "2024-01-31",
        "Total",
        "# note",
        "Source: x",
        "---",
    ),
    *("=1+1", "'=1", "''-", "'", '"', '""', "a,b", "a;b", "a\tb", "\n", "a\r\nb", "\r", "\\", "\ufeff", "\0"),
    *("_x000D_", "c0", "kg", "(2 rows affected)", "😀", '{"a": 1}'),
]
TEXTS = st.sampled_from(AWKWARD) | st.text(max_size=5)


def nullable(values):
    return st.none() | values


TYPES = {
    "boolean": (pa.bool_(), st.booleans()),
    "integer": (pa.int32(), st.integers(-(2**31), 2**31 - 1)),
    "bigint": (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    "float": (pa.float32(), st.floats(width=32)),
    "double": (pa.float64(), st.floats()),
    "decimal(28,9)": (pa.decimal128(28, 9), st.decimals(-(10**18), 10**18, places=9)),
    "decimal(2,2)[]": (
        pa.list_(pa.decimal128(2, 2)),
        st.lists(st.decimals("-0.99", "0.99", places=2), max_size=2),
    ),
    "varchar": (pa.string(), TEXTS),
    "date": (pa.date32(), st.dates()),
    "timestamp": (pa.timestamp("us"), st.datetimes()),
    "timestamptz": (pa.timestamp("us", "UTC"), st.datetimes(timezones=st.just(UTC))),
    "blob": (pa.binary(), st.binary(max_size=3)),
    "varchar[]": (pa.list_(pa.string()), st.lists(nullable(TEXTS), max_size=2)),
    "struct(x double, day date)": (
        pa.struct({"x": pa.float64(), "day": pa.date32()}),
        st.fixed_dictionaries({"x": nullable(st.floats()), "day": nullable(st.dates())}),
    ),
    "map(varchar, bigint)": (
        pa.map_(pa.string(), pa.int64()),
        st.dictionaries(TEXTS, nullable(st.integers(-9, 9)), max_size=2),
    ),
}


@st.composite
def tables(draw):
    types = draw(st.lists(st.sampled_from(list(TYPES)), min_size=1, max_size=2) | st.just(list(TYPES)))
    blank = st.just((None,) * len(types))
    rows = st.tuples(*(nullable(TYPES[each][1]) for each in types))
    return types, draw(st.lists(rows | rows | blank, min_size=1, max_size=12))


@pytest.fixture
def names():
    return (f"rows{number}" for number in itertools.count())


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
@settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(tables())
@example((["double"], [(-0.0,), (5e-324,), (2.0**53 + 2,)]))
@example((["varchar"], [(text,) for text in (None, *AWKWARD, None)]))
@example((["varchar"], [(None,), (None,)]))
@example((["varchar"], [("",), ("",)]))
@example((["varchar[]"], [(None,), ([],), ([""],)]))
@example((["blob"], [(None,), (b"",)]))
@example(
    (
        ["varchar", "varchar"],
        [(None, None), ("c0", "=c1"), *((text, text) for text in AWKWARD), ("Total", None)],
    )
)
def test_whatever_is_exported_imports_back_equal(main, tmp_path, names, suffix, table):
    types, rows = table
    declared = {f"{'=' * (place == 1)}c{place}": each for place, each in enumerate(types)}
    arrays = [
        pa.array(values, TYPES[each][0]) for each, values in zip(types, zip(*rows, strict=True), strict=True)
    ]
    main.import_frame(first := next(names), pa.table(arrays, list(declared)), types=declared)
    expected = read(main, first).to_pylist()

    main.export(first, path := tmp_path / f"{first}.{suffix}")
    main.import_file(second := next(names), path, types=declared)

    # As text, so that NaN equals NaN and 0.0 differs from -0.0.
    assert list(map(repr, read(main, second).to_pylist())) == list(map(repr, expected))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_an_export_needs_no_option_until_it_is_saved_again(main, tmp_path, suffix):
    rows = {"firm": ["", None, "=firm", "Total"], "n": [5, None, None, 5]}
    main.import_frame("rows", pa.table(rows))
    main.export("rows", path := tmp_path / f"rows.{suffix}")

    main.import_file("back", path := path.rename(tmp_path / f"moved.{suffix}"))
    assert read(main, "back").to_pydict() == rows

    if suffix == "csv":
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    else:
        openpyxl.load_workbook(path).save(path)
    main.import_file("back", path)
    assert "Total" not in read(main, "back")["firm"].to_pylist()


@pytest.mark.parametrize("times", [1, 400_000])
def test_a_single_column_of_text_keeps_null_and_empty_apart(main, tmp_path, times):
    main.import_frame("rows", pa.table(rows := {"tag": [None, "", "a", None] * times}))

    (note,) = main.export("rows", path := tmp_path / "rows.csv").notes
    main.import_file("back", path)

    assert path.read_text() == "tag\n" + '\n""\na\n\n' * times
    assert f"{2 * times:,} blank lines" in note
    assert read(main, "back").to_pydict() == rows


def test_a_single_column_of_numbers_has_no_blank_line(main, tmp_path):
    main.import_frame("rows", pa.table(rows := {"n": [1, None, 3]}))

    exported = main.export("rows", path := tmp_path / "rows.csv")
    main.import_file("back", path)

    assert (path.read_text(), exported.notes) == ('n\n1\n""\n3\n', ())
    assert read(main, "back").to_pydict() == rows


def test_another_project_is_told_that_a_file_is_an_export(main, tmp_path):
    main.import_frame("rows", pa.table(rows := {"text": ["=1", None], "n": [1, None]}))
    main.export("rows", path := tmp_path / "rows.csv")
    other = connect(tmp_path / "other").create_dataflow("shop").main

    other.import_file("rows", path, layout="exported")

    assert read(other, "rows").to_pydict() == rows


def test_an_option_for_the_layout_is_obeyed_in_an_export(main, tmp_path):
    main.import_frame("rows", pa.table({"n": [1, 2]}))
    main.export("rows", path := tmp_path / "rows.csv")

    main.import_file("back", path, footer=1)

    assert read(main, "back").to_pydict() == {"n": [1]}


def test_an_exported_column_is_not_split_at_its_bars(main, tmp_path):
    main.import_frame("rows", pa.table(rows := {"tags": ["a|1", "b|2", "c|3"]}))
    main.export("rows", path := tmp_path / "rows.csv")

    main.import_file("back", path)

    assert read(main, "back").to_pydict() == rows


@pytest.mark.parametrize("options", [{}, {"decimal": "comma"}])
def test_an_export_has_a_decimal_point_whatever_its_source_remembers(main, saved, tmp_path, options):
    main.import_file("rows", saved("id;x;y\n1;1,234;0,25\n"), **options)
    main.import_file("rows", saved("id;x\n1;1,234\n"))
    main.export("rows", path := tmp_path / "rows.tsv")

    main.import_file("rows", path)

    assert read(main, "rows")["x"].to_pylist() == [1.234]


def test_an_export_leaves_a_source_its_decimal_mark(main, saved, tmp_path):
    main.import_file("rows", saved("id;x\n1;0,25\n"))
    main.export("rows", path := tmp_path / "out.csv")
    main.import_file("rows", path)

    main.import_file("rows", saved("id;x\n1;1,234\n"))

    assert read(main, "rows")["x"].to_pylist() == [1.234]


def test_exported_text_with_commas_is_no_number(main, tmp_path):
    main.import_frame("rows", pa.table(rows := {"id": [1, 2], "tags": ["1,2", "3,14"]}))
    main.export("rows", path := tmp_path / "rows.csv")

    main.import_file("back", path)

    assert read(main, "back").to_pydict() == rows


def test_an_export_is_not_renamed_as_its_sources_files_are(main, saved, tmp_path):
    main.import_file("rows", saved("a,b\n1,2\n"), renames=("a=b", "b=a"))
    main.export("rows", path := tmp_path / "out.csv")

    main.import_file("rows", path, again=True)

    assert read(main, "rows").to_pylist() == [{"b": 1, "a": 2}]


def test_an_export_needs_no_sheet_that_its_source_remembers(main, saved, workbook, tmp_path):
    main.import_file("rows", saved(workbook(Q1=[["a", "b"], [1, 2]]), "in.xlsx"), sheet="Q1")
    main.export("rows", path := tmp_path / "out.xlsx")

    main.import_file("rows", path, again=True)

    assert openpyxl.load_workbook(path).sheetnames == ["Sheet1"]
    assert read(main, "rows").to_pylist() == [{"a": 1, "b": 2}]
