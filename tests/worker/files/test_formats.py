import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import inf, isnan

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from branchflow_jupyter import Invalid, NotFound, Refused

CSV = b"id,name\n1,Ann\n2,Bob\n"
COLUMNS = {"id": [1, 2], "name": ["Ann", "Bob"]}
ROWS = [["id", "name"], [1, "Ann"], [2, "Bob"]]
RECORDS = '[{"id": 1, "name": "Ann"},\n{"id": 2, "name": "Bob"}]'
LINES = '{"id": 1, "name": "Ann"}\n\n{"name": "Bob", "id": 2}\n'


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


FILES = {
    "a.csv.gz": gzip.compress(CSV, mtime=0),
    "a.tsv.bz2": bz2.compress(CSV.replace(b",", b"\t")),
    "a.csv.xz": lzma.compress(CSV),
    "a.csv.zst": pa.compress(CSV, "zstd", asbytes=True),
    "a.zip": zipped({"data/a.csv": CSV, "__MACOSX/._a.csv": "x", "README.txt": "Hello"}),
    "compressed.csv": gzip.compress(CSV, mtime=0),
    "a.JSON": RECORDS.encode(),
    "wide.json": RECORDS.encode("utf-16"),
    "wrapped.json": b'{"page": {"n": 1}, "data": {"items": %b}, "tags": ["x"]}' % RECORDS.encode(),
    "a.jsonl": LINES.encode(),
    "lines.json": LINES.encode(),
    "a.ndjson.gz": gzip.compress(LINES.encode(), mtime=0),
    "download": RECORDS.encode(),
    "a.parquet": pd.DataFrame(COLUMNS, index=["x", "y"]).to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_table_or_if_cut_short_nothing(load, name):
    content = FILES[name]
    assert load(content, name).columns == COLUMNS

    for length in (len(content) - 6, len(content) * 2 // 3, 0):
        with pytest.raises(Invalid, match=r"cut short|empty|throughout"):
            load(content[:length], name)


def test_an_archive_of_several_files_needs_a_choice(load):
    archive = zipped({"a.csv": "x\n1\n", "in/b.csv": CSV})

    with pytest.raises(Invalid, match=r"(?s)'a.csv', 'in/b.csv'.*--member"):
        load(archive, "both.zip")
    assert load(archive, "both.zip", member="b.csv").columns == COLUMNS


def test_a_workbooks_cells_keep_their_values(load, workbook):
    rows = [
        ["code", "n", "x", "day", "at", "ok", "clock", "took", "typed"],
        [
            "007",
            1,
            1.234,
            date(2024, 1, 31),
            datetime(2024, 1, 31),
            True,
            time(9, 30),
            timedelta(hours=26),
            "1,5",
        ],
        [12, "#N/A", 1e-7, "2024-02-01", datetime(2024, 1, 31, 23, 59, 59), False, None, None, 1.234],
    ]

    assert load(workbook(Sales=rows), "a.xlsx").columns == {
        "code": ["007", "12"],
        "n": [1, None],
        "x": [1.234, 1e-7],
        "day": [date(2024, 1, 31), date(2024, 2, 1)],
        "at": [datetime(2024, 1, 31), datetime(2024, 1, 31, 23, 59, 59)],
        "ok": [True, False],
        "clock": ["09:30:00", None],
        "took": ["26:00:00", None],
        "typed": [1.5, 1.234],
    }


def test_the_only_sheet_with_a_table_is_read(load, workbook):
    loaded = load(workbook(Notes=[["Read me"], ["first"]], Empty=[], Sales=ROWS), "a.xlsx")

    assert loaded.columns == COLUMNS
    assert "sheet 'Sales' (not 'Notes', 'Empty')" in loaded.notes


def test_several_tables_need_a_choice_of_sheet(load, workbook):
    book = workbook(Costs=[["a", "b"], [1, 2]], Sales=ROWS)

    with pytest.raises(Invalid, match=r"(?s)'Costs', 'Sales'.*--sheet"):
        load(book, "a.xlsx")
    with pytest.raises(NotFound, match="Did you mean 'Sales'"):
        load(book, "a.xlsx", sheet="Sale")
    assert load(book, "a.xlsx", sheet="sales").columns == load(book, "a.xlsx", sheet="2").columns == COLUMNS


def test_places_in_a_sheet_are_its_own_row_numbers(load, workbook):
    book = workbook(Sales=[[], [], *([None, *row] for row in ROWS)])

    assert load(book, "a.xlsx", header=3).columns == COLUMNS
    with pytest.raises(Refused, match=r"'Ann' \(row 4\)"):
        load(book, "a.xlsx", types={"name": "bigint"})


def test_a_stray_cell_in_the_far_corner_is_refused_before_memory_runs_out(load, workbook):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Sales=ROWS)))
    book.active["XFD1048576"] = "x"
    book.save(buffer := io.BytesIO())

    with pytest.raises(Refused, match="too many cells"):
        load(buffer.getvalue(), "a.xlsx")


def test_an_empty_or_cut_workbook_loads_nothing(load, workbook):
    for content in (workbook(Sales=[]), workbook(Sales=ROWS[:1]), workbook(Sales=ROWS)[:-100], b"oops"):
        with pytest.raises(Invalid, match=r"no rows of data|cut short"):
            load(content, "a.xlsx")


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1", "2.5", "null", '"n/a"'], [1.0, 2.5, None, None]),
        (["1.234", "1E3"], [1.234, 1000.0]),
        (['"10115"', '"12"'], ["10115", "12"]),
        (['"true"', '""'], ["true", ""]),
        (["true", "null"], [True, None]),
        (["12345678901234567890"], ["12345678901234567890"]),
        (["1234567890123456.78"], [Decimal("1234567890123456.78")]),
        (['"2024-01-31"'], [date(2024, 1, 31)]),
        (["[]", "[[1], [2.5, null]]", "null"], [[], [[1.0], [2.5, None]], None]),
        (['{"a": 1}', '{"b": ["x"]}', "null"], [{"a": 1, "b": None}, {"a": None, "b": ["x"]}, None]),
        (['{"a": 1.50}', "3", '"x"'], ['{"a":1.50}', "3", "x"]),
        (["{}"], ["{}"]),
    ],
)
def test_json_values_keep_their_types_and_digits(load, texts, values):
    assert load("".join(f'{{"x": {text}}}\n' for text in texts), "a.jsonl").columns["x"] == values


def test_json_is_surveyed_to_its_end(load):
    records = [{"n": n, "s": 'a "é"', "o": {"a": n}} for n in range(20_000)]
    table = load(json.dumps([*records, {"n": 0.5, "o": [1], "late": True}], indent=1), "a.json").table

    assert table.take([19_999, 20_000]).to_pylist() == [
        {"n": 19_999.0, "s": 'a "é"', "o": '{"a":19999}', "late": None},
        {"n": 0.5, "s": None, "o": "[1]", "late": True},
    ]


def test_a_document_with_several_lists_needs_a_choice(load):
    document = f'{{"errors": [{{"code": 1}}], "data": {RECORDS}}}'

    with pytest.raises(Invalid, match=r"(?s)'errors', 'data'.*--records"):
        load(document, "a.json")
    assert load(document, "a.json", records="data").columns == COLUMNS
    assert load(document, "a.json", records=".").columns["errors"] == [[{"code": 1}]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "no rows of data"),
        ('{"data": [], "count": 0}', "'data' is empty"),
        ('[{"a": 1},\n]', "not valid JSON at ']'"),
        ('// rows\n[{"a": 1}]', "not valid JSON at '// rows"),
        ('[{"a": 1},\n2]', "Record 2 has '2' where a row should be"),
        ('{"a": 1}\n\n{"a": 01}\n', "Line 3 is not valid JSON"),
        ('{"data": [], "errors": [{"code": 429}]}', "'data' is empty"),
        ('[{"e": 1, "E": 2}]', '--rename "E=E_2"'),
        ('[{"a": {"e": 1, "E": 2}}]', '--rename "E=E_2"'),
        ('[{"a": "\\ud83d\\u0041"}]', "half of a character"),
        ('{"a": "x"}\n{"a": "\\ud83d"}', "half of a character"),
        ('[{"a": 1, "a": 2}]', "the key 'a' twice"),
        ('[{"a": "\\ud83d"}]', "half of a character"),
        (pd.DataFrame(COLUMNS).to_json(), "columns of values, not rows"),
        ('[{"a": ' + "[" * 20 + "1" + "]" * 20 + "}]", "more than 16 levels"),
        ("[" * 100_000, "more than 16 levels"),
        (json.dumps([{"a": {f"k{n}": n for n in range(6_000)}}]), "the limit is 5,000"),
    ],
    ids=lambda value: value[:30],
)
def test_json_that_is_not_a_table_is_refused(load, text, message):
    with pytest.raises((Invalid, Refused), match=message):
        load(text, "a.json")


def test_keys_that_differ_by_case_are_read_under_new_names(load):
    loaded = load('[{"e": "trade", "E": 1, "k": {"E": 2, "e": 3}}]', "a.json", renames=("E=time",))

    assert loaded.table.to_pylist() == [{"e": "trade", "time": 1, "k": {"time": 2, "e": 3}}]


def test_a_document_keeps_what_only_python_writes_and_every_digit(load):
    record = (
        r'{"x": NaN, "y": -Infinity, "NaN": "NaN \\ud83d \ud83d\ude00", "z": 0.00000001234567890123456789}'
    )
    (row,) = load(f'{{"data": [{record}]}}', "a.json", types={"x": "double", "y": "double"}).table.to_pylist()

    assert isnan(row.pop("x"))
    assert row == {"y": -inf, "NaN": "NaN \\ud83d 😀", "z": Decimal("0.00000001234567890123456789")}


def test_merged_cells_have_the_value_in_each_but_a_merged_title_is_a_title(load, workbook):
    rows = [["Shops"], ["region", "shop", "n"], ["north", "a", 1], [None, "b", 2], ["web", None, 3]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(Sales=[[None, *row] for row in rows])))
    for cells in ("B1:D1", "B3:B4", "B5:C5"):
        book.active.merge_cells(cells)
    book.save(buffer := io.BytesIO())

    assert load(buffer.getvalue(), "a.xlsx").columns == {
        "region": ["north", "north", "web"],
        "shop": ["a", "b", "web"],
        "n": [1, 2, 3],
    }


def test_a_formula_with_no_saved_result_is_refused_in_the_sheet_that_is_read(load, workbook):
    book = workbook(Sales=ROWS, Sums=[["q", "twice"], [2, "=A2*2"]])

    assert load(book, "a.xlsx", sheet="Sales").columns == COLUMNS
    with pytest.raises(Invalid, match="formula in cell B2 has no saved result"):
        load(book, "a.xlsx", sheet="Sums")


def test_a_column_of_text_cells_is_text(load, workbook):
    loaded = load(workbook(Sales=[["sku", "n"], ["1.10", 1], ["1.1", 2]]), "a.xlsx")

    assert loaded.columns == {"sku": ["1.10", "1.1"], "n": [1, 2]}
    assert "`--type sku=double` converts it" in loaded.notes


def test_an_old_parquet_timestamp_out_of_range_is_refused(load):
    table = pa.table({"at": [datetime(1970, 1, 1)]})
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(table, buffer := io.BytesIO(), use_deprecated_int96_timestamps=True, **plain)
    # So many days on, the microseconds wrap round to 1970.
    day, far = (number.to_bytes(4, "little") for number in (2_440_588, 2_440_588 + 213_503_983))

    with pytest.raises(Refused, match="'at' has a timestamp far outside"):
        load(buffer.getvalue().replace(day, far), "a.parquet")


def test_formulas_whose_results_a_script_left_at_zero_are_refused(load):
    def written(*results):
        with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["q", 0, 2])
            sheet.write(0, 1, "twice")
            for row, result in enumerate(results, 1):
                sheet.write_formula(row, 1, f"=A{row + 1}*2", None, result)
        return buffer.getvalue()

    assert load(written(0, 4), "a.xlsx").columns["twice"] == [0, 4]
    with pytest.raises(Invalid, match="formula in cell B2 has no saved result"):
        load(written(0, 0), "a.xlsx")


def test_a_parquet_column_can_be_renamed(load):
    loaded = load(FILES["a.parquet"], "a.parquet", renames=("name=who",))

    assert loaded.columns == {"id": [1, 2], "who": ["Ann", "Bob"]}


def test_the_records_of_several_documents_are_read_by_their_path(load):
    pages = '{"data": [{"id": 1}]}\n{"data": [{"id": 2}]}\n{"data": []}\n'

    assert load(pages, "a.json", records="data").columns == {"id": [1, 2]}


def test_a_json_list_is_refused_wherever_it_is_cut(load):
    whole = '[\n{"a": [1]},\n{"a": [2]}\n]'

    for end in range(1, len(whole)):
        with pytest.raises(Invalid, match="cut short"):
            load(whole[:end], "a.json")


def test_a_parquet_file_of_only_an_index_has_no_data(load):
    with pytest.raises(Invalid, match="no rows of data"):
        load(pd.DataFrame(index=[3, 5, 6]).to_parquet(), "a.parquet")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pa.array([2**62], pa.timestamp("ms")), "out of range"),
        (pa.array([b"\xff write"]).view(pa.string()), "damaged"),
    ],
    ids=["range", "text"],
)
def test_a_parquet_value_that_cannot_be_read_has_its_cause_named(main, tmp_path, values, message):
    pq.write_table(pa.table({"x": values}), path := tmp_path / "a.parquet")

    with pytest.raises(Invalid, match=message):
        main.import_file("rows", path)
