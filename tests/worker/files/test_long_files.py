"""Past its first lines a file is split by Arrow, block by block. The rules and the line numbers are the same there."""

import csv
import io
import json
from decimal import Decimal

import pytest

from branchflow_jupyter import Invalid, Refused

TEXTS = ["plain", 'a "b"', "two\nlines", "c,\r\nd", "e\rf", "é\\", " 12 ", '"', '\\\\"1', "\ufeffx"]
ROWS = [[number, TEXTS[number % len(TEXTS)]] for number in range(3000)]


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr("branchflow_jupyter.worker.files.delimited.BLOCK", 2**10)
    monkeypatch.setattr("branchflow_jupyter.worker.files.delimited._BLOCK_CELL", 1)
    monkeypatch.setattr("branchflow_jupyter.worker.files.json_lines.BLOCK", 2**12)


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def around(line):
    """A file with this in the middle, and the number of that line."""
    above = as_csv([["n", "text"], *ROWS])
    return above + line + as_csv(ROWS), len(io.StringIO(above, newline="").readlines()) + 1


@pytest.mark.parametrize(
    "dialect", [{}, {"delimiter": ";"}, {"quoting": csv.QUOTE_ALL, "lineterminator": "\n"}]
)
def test_quoted_text_is_whole_across_blocks(load, dialect):
    table = load(as_csv([["n", "text"], *ROWS, [], ["Source: us"]], **dialect)).table

    assert [list(row.values()) for row in table.to_pylist()] == ROWS


@pytest.mark.parametrize(
    ("line", "texts"),
    [("\n", []), (" , \n", []), ("n,text\n", []), ('1,6" pipe\n', ['6" pipe']), ('1,""\n1,\n', ["", None])],
)
def test_an_odd_row_is_read_alike_in_the_middle(load, line, texts):
    usual = [text for _, text in ROWS]

    assert load(around(line)[0]).columns["text"] == [*usual, *texts, *usual]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x,y\n", r"'x' \(line {:,}\)"),
        ("1.5,y\n", r"'1.5' \(line {:,}\)"),
        ("0x1F,y\n", r"'0x1F' \(line {:,}\)"),
        ("1,y,z\n", r"\(line {:,}\) has 3 values"),
        ("1\n", r"\(line {:,}\) has 1 value"),
        ('1,"y" z\n', "line {:,} has text after a closing quote"),
    ],
)
def test_a_fault_in_the_middle_is_told_by_its_line(load, line, message):
    text, number = around(line)

    with pytest.raises((Invalid, Refused), match=message.format(number)):
        load(text, types={"n": "bigint"})


def json_lines(middle):
    usual = "".join(json.dumps({"n": n, "o": {"s": [text], "b": n > 5}}) + "\n" for n, text in ROWS)
    return f"{usual}{middle}\n{usual}"


@pytest.mark.parametrize(
    ("middle", "n", "o"),
    [
        ("{}", None, None),
        ('{"n": 1234567890123456.78, "o": {}}', Decimal("1234567890123456.78"), {"s": None, "b": None}),
        ('{"n": null, "o": {"s": ["\\u007f1", null]}}', None, {"s": ["\x7f1", None], "b": None}),
        ('{"n": 1e2, "o": {"late": 1}}', 100.0, {"s": None, "b": None, "late": 1}),
        ('{"n": [1.50], "o": 2}', "[1.50]", "2"),
    ],
)
def test_an_odd_record_is_read_alike_in_the_middle(load, middle, n, o):
    rows = load(json_lines(middle), "a.jsonl").table.to_pylist()

    assert rows.pop(len(ROWS)) == {"n": n, "o": o}
    objects = [json.loads(row["o"]) if isinstance(o, str) else row["o"] for row in rows]
    assert [[int(row["n"]), *each["s"]] for row, each in zip(rows, objects, strict=True)] == ROWS * 2
    assert objects[-1]["b"] is True


@pytest.mark.parametrize(
    "middle",
    ['{"n": 1.5}', '{"n": 01}', '{"n": tru}', '{"n": 1, "n": 1}', '{"n": 1} {"n": 1}', "null", '{"n": 1,}'],
)
def test_a_faulty_record_in_the_middle_is_told_by_its_line(load, middle):
    with pytest.raises((Invalid, Refused), match="ine 3,001"):
        load(json_lines(middle), "a.jsonl", types={"n": "bigint"})


def test_a_nested_column_may_first_have_a_value_in_the_middle(load):
    nothing = '{"n": 1, "a": null, "b": []}\n' * 3000
    record = {"n": 1, "a": {"x": [1]}, "b": [{"y": "z"}], "c": [[2]]}

    rows = load(f"{nothing}{json.dumps(record)}\n{nothing}", "a.jsonl").table.to_pylist()

    assert rows.pop(3000) == record
    assert rows == [{"n": 1, "a": None, "b": [], "c": None}] * 6000
