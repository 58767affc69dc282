from datetime import UTC, date, datetime
from decimal import Decimal
from math import inf, isnan

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from branchflow_jupyter import Invalid, Refused

JANUARY_31 = date(2024, 1, 31)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-20", "0", " 3 "], [1, -20, 0, 3]),
        (["9223372036854775807", "-9223372036854775808"], [2**63 - 1, -(2**63)]),
        (["1", "1.6", ".5"], [1.0, 1.6, 0.5]),
        (["10.00", "12.0"], [10.0, 12.0]),
        (["1.2345E+03", "1e-05", "-inf"], [1234.5, 1e-5, -inf]),
        (["1,234.5", "12,34,567.25", "1'000.5"], [1234.5, 1234567.25, 1000.5]),
        (["1,234", "12"], [1234, 12]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234,5", "12,5", "1\u00a0234,5", "1.000"], [1234.5, 12.5, 1234.5, 1000.0]),
        (["(250.75)", "250.75-", "\u2212250.75", "+1.5"], [-250.75, -250.75, -250.75, 1.5]),
        (["+5", "-3", "(2)"], [5, -3, -2]),
        (["$1,234.50", "-$2", "$-3", "($4.00)"], [1234.5, -2.0, -3.0, -4.0]),
        (["12,50 €", "3 €"], [12.5, 3.0]),
        (["0.30000000000000004", "0.10000000000000001"], [0.1 + 0.2, 0.1]),
        (["1234567890123456.78", "1"], [Decimal("1234567890123456.78"), Decimal("1.00")]),
        (["1", "NA", "n/a", "", "#DIV/0!", "-", "NULL", "NaN"], [1, *[None] * 7]),
        (["true", "FALSE", "NA", "Wahr"], [True, False, None, True]),
        (["2024-01-31", "2024/1/31", "2024年1月31日", "NA"], [*[JANUARY_31] * 3, None]),
        (["31 Jan 2024", "31-JAN-24", "January 31st, 2024", "31. Januar 2024"], [JANUARY_31] * 4),
        (["01/02/2024", "31/01/2024", "31.01.2024"], [date(2024, 2, 1), JANUARY_31, JANUARY_31]),
        (["01/02/2024", "1/31/2024"], [date(2024, 1, 2), JANUARY_31]),
        (["05/01/24", "31/01/24"], [date(2024, 1, 5), JANUARY_31]),
        (["01/01/2024", "02/02/2024"], [date(2024, 1, 1), date(2024, 2, 2)]),
        (["0001-01-01", "9999-12-31", "2024-02-29"], [date.min, date.max, date(2024, 2, 29)]),
        (
            ["2024-01-31", "2024-01-31T09:30:01.25"],
            [datetime(2024, 1, 31), datetime(2024, 1, 31, 9, 30, 1, 250000)],
        ),
        (["1/31/2024 12:05 AM", "1/31/2024 12:05 PM"], [datetime(2024, 1, 31, hour, 5) for hour in (0, 12)]),
        (
            ["2024-01-31T10:00:00Z", "2024-01-31 15:30+05:30", "Wed, 31 Jan 2024 05:00:00 -0500"],
            [datetime(2024, 1, 31, 10, tzinfo=UTC)] * 3,
        ),
    ],
)
def test_values_are_read_however_they_are_spelled(load_column, cells, values):
    found = load_column(cells).columns["x"]

    assert found == values
    assert list(map(type, found)) == list(map(type, values))


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["+4930123456", "4930123456"],
        ["+44", "+1"],
        ["(1)", "(2)"],
        ["123 456 789"],
        ["192.168.100.200"],
        ["9223372036854775808", "1"],
        ["12E3", "45"],
        ["1-2", "3-4"],
        ["10.11.12", "10.11.13"],
        ["2024.1.2"],
        ["1e400", "1.5"],
        ["0." + "1234567891" * 4],
        ["$5", "€5"],
        ["12%", "5 kg"],
        ["NA", "FR", "None", "-"],
        ["NA", "NA"],
        ["yes", "no"],
        ["inf"],
        ["2023-02-29", "2024-01-01"],
        ["2024-01-01 25:00", "2024-01-01 10:00"],
        ["31/01/2024", "01/31/2024"],
        ["2024-01-31 10:00Z", "2024-01-31 10:00"],
        [" padded ", "cafe\u0301", "no\u00a0break", "two\r\nlines"],
    ],
)
def test_codes_and_text_stay_as_they_are(load_column, cells):
    assert load_column(cells).columns["x"] == cells


def test_types_come_from_the_whole_file(load):
    table = load("a,b,c\n" + "1,1,01/02/2024\n" * 70_000 + "1.6,007,31/01/2024\n").table

    assert table.take([0, 70_000]).to_pydict() == {
        "a": [1.0, 1.6],
        "b": ["1", "007"],
        "c": [date(2024, 2, 1), JANUARY_31],
    }


def test_nan_is_a_value_among_doubles(load_column):
    assert isnan(load_column(["1.5", "NaN"]).columns["x"][1])


@pytest.mark.parametrize(
    ("cells", "separator", "option", "first"),
    [
        (["01/02/2024", "03/04/2024"], ",", {"dates": "dmy"}, date(2024, 2, 1)),
        (["01.02.2024"], ";", {"dates": "mdy"}, date(2024, 1, 2)),
        (["05/01/24"], ",", {"dates": "mdy"}, date(2024, 5, 1)),
        (["24/01/15", "24/03/28"], ",", {"dates": "ymd"}, date(2024, 1, 15)),
        (["1.234", "12"], ";", {"decimal": "comma"}, 1234),
        (["1,234"], ";", {"decimal": "comma"}, 1.234),
        (["1,234"], "\t", {"decimal": "point"}, 1234),
    ],
)
def test_true_ambiguity_is_refused_with_the_option_that_settles_it(
    load_column, cells, separator, option, first
):
    ((name, value),) = option.items()
    with pytest.raises(Invalid, match=rf"(?s)column 'x'.*'{cells[0]}' \(line 2\).*`--{name} {value}`"):
        load_column(cells, separator=separator)

    assert load_column(cells, separator=separator, **option).columns["x"][0] == first


def test_one_column_settles_another(load):
    loaded = load("a;b;c;d\n1.234;2,5;01/02/2024;31/01/2024\n")

    assert loaded.columns == {"a": [1234], "b": [2.5], "c": [date(2024, 2, 1)], "d": [JANUARY_31]}
    assert "separated by semicolons, decimal comma, dates day first" in loaded.notes


@pytest.mark.parametrize("text", ['a,b\n1.234,"1,2"\n', "a,b,c\n01/02/2024,31/01/2024,01/31/2024\n"])
def test_evidence_that_conflicts_settles_nothing(load, text):
    with pytest.raises(Invalid, match="column 'a'"):
        load(text)


def test_an_option_that_the_file_contradicts_is_refused(load_column):
    with pytest.raises(Invalid, match=r"'01/31/2024' \(line 2\) does not agree with `--dates dmy`"):
        load_column(["01/31/2024"], dates="dmy")


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["1", "2", "about 3"], "2 of its 3 values are numbers, because of 'about 3' (line 4)"),
        (["2024-01-01", "2024-01-02", "0000-00-00"], "are dates, because of '0000-00-00' (line 4)"),
        (["1", "NA", "-"], "Read 'NA', '-' as missing in column 'x'"),
        (["$1"], "without its '$'"),
        (["1234567890123456.78"], "Decimal(18,2), because a Double would round"),
        (["31.01.24"], "`--type x=date` converts it"),
        (["31/01/24"], "two-digit years as 1969 to 2068"),
        (["a", "b "], "Spaces around text such as 'b ' (line 3) were kept"),
    ],
)
def test_what_could_surprise_is_noted(load_column, cells, note):
    assert note in load_column(cells).notes


def test_a_column_with_no_values_is_noted(load):
    assert "column 'x' became text" in load("id,x\n1,\n").notes


@pytest.mark.parametrize(
    ("text", "options", "row"),
    [
        ('tags,price\n"1,2",9.99\n', {}, ["1,2", 9.99]),
        ("price;version\n1,2;9.99\n", {}, [1.2, "9.99"]),
        ('price,version\n"1,2",9.99\n', {"decimal": "comma"}, [1.2, "9.99"]),
    ],
)
def test_a_file_has_one_decimal_mark(load, text, options, row):
    loaded = load(text, **options)

    assert [cell for (cell,) in loaded.columns.values()] == row
    assert "is text, because other columns have a decimal" in loaded.notes


def test_a_two_digit_year_decades_ahead_needs_its_century(load_column, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: int(datetime(2027, 1, 1).timestamp()) * 10**9)

    with pytest.raises(Invalid, match=r"(?s)'16/07/64' \(line 3\) would be decades ahead.*--century"):
        load_column(["23/10/85", "16/07/64"])
    assert [day.year for day in load_column(["16/07/64", "23/10/05"], century=1930).columns["x"]] == [
        1964,
        2005,
    ]
    assert load_column(["16/07/35"], dates="dmy").columns["x"] == [date(2035, 7, 16)]


def test_null_names_markers_for_every_column(load):
    loaded = load("country,n\nNA,-999\nFR,?\nDE,2\n", nulls=("NA", "-999"))

    assert loaded.columns == {"country": [None, "FR", "DE"], "n": [None, None, 2]}


@pytest.mark.parametrize(
    ("type_", "cells", "values"),
    [
        ("varchar", ["1.50", "NA"], ["1.50", "NA"]),
        ("bigint", ["007", "12.0", "1.2E+03", "NA"], [7, 12, 1200, None]),
        ("integer", ["-2147483648"], [-(2**31)]),
        ("double", ["1", "12E3"], [1.0, 12000.0]),
        ("float", ["0.5", "16777216"], [0.5, 16777216.0]),
        ("decimal(5,2)", ["1.500", "-999.99", "1e2"], [Decimal("1.5"), Decimal("-999.99"), Decimal(100)]),
        ("boolean", ["yes", "N", "1", "0", "NA"], [True, False, True, False, None]),
        ("date", ["20240131", "31.01.24", "2024-01-31 00:00:00"], [JANUARY_31] * 3),
        ("date", ["NA"], [None]),
        ("timestamp", ["2024-01-31"], [datetime(2024, 1, 31)]),
        ("timestamptz", ["2024-01-31 10:00"], [datetime(2024, 1, 31, 10, tzinfo=UTC)]),
        ("blob", ["0x00ff"], [b"\0\xff"]),
        ("int[]", ["[1, null]", ""], [[1, None], None]),
    ],
)
def test_text_is_parsed_as_the_type_that_its_column_has(load_column, type_, cells, values):
    assert load_column(cells, type_).columns["x"] == values


@pytest.mark.parametrize(
    ("type_", "cell"),
    [
        ("bigint", "1.6"),
        ("bigint", "9223372036854775808"),
        ("bigint", "inf"),
        ("bigint", "twelve"),
        ("integer", "2147483648"),
        ("double", "9007199254740993"),
        ("double", "1e-400"),
        ("float", "16777217"),
        ("decimal(5,2)", "1.005"),
        ("decimal(5,2)", "1000"),
        ("decimal(38,0)", "1" * 80),
        ("boolean", "2"),
        ("date", "2024-01-31 10:00"),
        ("date", "2023-02-29"),
        ("date", "45306"),
        ("timestamp", "2024-01-31 10:00+01:00"),
        ("blob", "abcd"),
        ("int[]", "1, 2"),
        ("int[]", "5"),
    ],
)
def test_a_value_that_its_type_cannot_hold_exactly_is_refused(load_column, type_, cell):
    with pytest.raises(Refused, match=r"Column 'x' is .*\(line 3\)") as refusal:
        load_column(["", cell], type_)

    assert cell[:50] in str(refusal.value)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.floats(allow_nan=False), st.integers(-(2**63), 2**63 - 1), st.datetimes()), max_size=9
    )
)
def test_what_a_program_prints_is_read_back(load, rows):
    rows = [(0.5, 1, datetime(2024, 1, 31)), *rows]
    table = load("a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)).table

    assert [tuple(row.values()) for row in table.to_pylist()] == rows
