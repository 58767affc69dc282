import csv
from datetime import UTC, date, datetime
from decimal import Decimal
from math import inf, nan

import openpyxl
import pyarrow as pa
import pytest

from branchflow_jupyter import Invalid, Refused

from ...support import read

EVERY_TYPE = pa.table(
    {
        "id": pa.array([1, 2, 3], pa.int32()),
        "long": [2**63 - 1, -5, None],
        "float": pa.array([0.1, -inf, None], pa.float32()),
        "double": [0.1 + 0.2, 1e21, None],
        "decimal": pa.array([Decimal("1234567890.0123456789"), Decimal("1E-9"), None], pa.decimal128(30, 10)),
        "boolean": [True, False, None],
        "text": ['a, "b";\tc\nd é', " 007 ", None],
        "date": [date(1815, 12, 10), date(2024, 1, 31), None],
        "timestamp": [datetime(2024, 1, 31, 1, 2, 3, 456789), datetime(2024, 1, 31, 23, 59, 59, 5000), None],
        "zoned": [datetime(2024, 1, 31, 10, tzinfo=UTC), datetime(1970, 1, 1, tzinfo=UTC), None],
        "binary": [b"\0\xff", b"", None],
        "array": [[1.0, None], [], None],
        "struct": [{"day": date(2024, 1, 31), "s": 'é"'}, {"day": None, "s": ""}, None],
        "map": pa.array([[(1, "a"), (2, None)], [], None], pa.map_(pa.int64(), pa.string())),
    }
)
FORMULAS = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1"]


def sheet_of(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_every_type_comes_back_from_an_export(main, tmp_path, suffix):
    main.import_frame("rows", EVERY_TYPE)
    before = read(main, "rows")

    main.export("rows", path := tmp_path / f"out.{suffix}")
    main.import_file("rows", path, again=True, types={"zoned": "timestamptz"})

    assert read(main, "rows").to_pylist() == before.to_pylist()


def test_csv_is_plain_utf8_with_nested_values_as_json(main, tmp_path):
    main.import_frame("rows", pa.table({"é": ["", None], "x": [1.0, -2.5], "tags": [["a"], None]}))

    main.export("rows", path := tmp_path / "out.CSV")

    assert path.read_bytes() == 'é,x,tags\n"",1.0,"[""a""]"\n,-2.5,\n'.encode()


def test_a_fraction_has_its_zero_in_csv(main, tmp_path):
    main.transform("rows", "select -0.5::decimal(2,2) as x, [0.25::decimal(2,2)] as y")
    main.run("rows")

    main.export("rows", path := tmp_path / "out.csv")

    assert path.read_text() == "x,y\n-0.50,[0.25]\n"


def test_text_that_starts_like_a_formula_stays_text_in_csv(main, tmp_path):
    main.import_frame("rows", pa.table({"=name": [*FORMULAS, "a=b"], "n": [-1] * 7}))

    exported = main.export("rows", path := tmp_path / "out.csv")

    with path.open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "n"],
            *([f"'{text}", "-1"] for text in FORMULAS),
            ["a=b", "-1"],
        ]
    assert "apostrophe before 7 cells" in exported.notes[0]


def test_text_stays_text_in_a_workbook(main, tmp_path):
    texts = [*FORMULAS, "{=1+1}", "007", "https://example.com", "<r><t>markup</t></r>", "<r>&</r>"]
    main.import_frame("rows", pa.table({"=name": texts}))

    main.export("rows", path := tmp_path / "out.xlsx")

    assert [(cell.value, cell.data_type) for (cell,) in sheet_of(path)] == [
        (text, "s") for text in ("=name", *texts)
    ]


def test_what_excel_cannot_hold_is_written_as_text_and_noted(main, tmp_path):
    columns = {
        "long": [10**15 - 1, 10**15 + 1],
        "double": [0.1 + 0.2, nan],
        "day": [date(1900, 3, 1), date(1899, 12, 31)],
        "at": [datetime(2024, 1, 31, 10, tzinfo=UTC), datetime(2024, 1, 31, 10, 0, 0, 1, tzinfo=UTC)],
    }
    main.import_frame("rows", pa.table(columns))

    notes = "\n".join(main.export("rows", path := tmp_path / "out.xlsx").notes)

    assert [[cell.value for cell in row] for row in sheet_of(path)[1:]] == [
        [10**15 - 1, 0.1 + 0.2, datetime(1900, 3, 1), datetime(2024, 1, 31, 10)],
        ["1000000000000001", "NaN", "1899-12-31", "2024-01-31 10:00:00.000001Z"],
    ]
    for said in ("15 digits", "NaN", "before March 1900", "in UTC in column 'at'"):
        assert said in notes


@pytest.mark.parametrize(
    ("values", "name", "message"),
    [
        (pa.repeat(True, 2**20), "out.xlsx", "1,048,576 rows, and a sheet holds 1,048,575"),
        (["a", "😀" * 17_000], "out.xlsx", "Row 2 of column 'x' is longer than the 32,767"),
        ([1], "out.pdf", r"\.xlsx"),
    ],
    ids=["rows", "text", "format"],
)
def test_an_export_that_would_lose_values_writes_nothing(main, tmp_path, values, name, message):
    main.import_frame("rows", pa.table({"x": values}))

    with pytest.raises((Invalid, Refused), match=message):
        main.export("rows", tmp_path / name)

    assert not (tmp_path / name).exists()


def test_deeply_nested_lists_are_exported(main, tmp_path):
    main.transform("rows", f"select {'[' * 9}[1.5::double, null], [], null{']' * 9} as x")
    main.run("rows")

    main.export("rows", path := tmp_path / "out.csv")

    assert path.read_text() == f'x\n"{"[" * 9}[1.5,null],[],null{"]" * 9}"\n'


@pytest.mark.parametrize(
    ("type_", "time", "zone"),
    [("date", "", ""), ("timestamp", " 00:00:00", ""), ("timestamptz", " 00:00:00", "Z")],
)
def test_dates_beyond_a_sheet_are_text_and_no_date_to_an_import(main, tmp_path, type_, time, zone):
    days = ["9999-12-31", "10000-01-01", "1900-02-28", "0044-03-15 (BC)"]
    texts = [*(day + time + zone for day in days), "infinity", "-infinity"]
    main.transform("rows", f"select unnest({texts})::{type_} as x")
    main.run("rows")

    main.export("rows", path := tmp_path / "out.xlsx")

    assert [cell.value for (cell,) in sheet_of(path)[1:]] == [datetime(9999, 12, 31), *texts[1:]]
    with pytest.raises(Refused, match="cannot hold '10000-01-01"):
        main.import_file("back", path, types={"x": type_})
