"""Reading a test's text and comparing rows, with no project."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from branchflow_jupyter import Invalid
from branchflow_jupyter.model.authoring import edited_test
from branchflow_jupyter.model.type_parser import parse_type
from branchflow_jupyter.model.types import Field
from branchflow_jupyter.model.unit_tests.cases import Rows
from branchflow_jupyter.model.unit_tests.document import Misread, read_document
from branchflow_jupyter.model.unit_tests.matching import difference
from branchflow_jupyter.model.unit_tests.text import renamed_test
from branchflow_jupyter.model.unit_tests.values import cell_as_yaml, inferred_schema, read_cell


def cell(text, type_):
    return read_cell(read_document(f"- {text}").value[0], parse_type(type_), "x")


@pytest.mark.parametrize(
    ("text", "type_", "expected"),
    [
        *((text, "varchar", text) for text in ("no", "01067", "1.10", "1e3", "2024-01-31", "12:30", "0x1F")),
        ("'null'", "varchar", "null"),
        ("null", "varchar", None),
        ("", "bigint", None),
        ("''", "varchar", ""),
        ("01067", "integer", "1067"),
        ("1e3", "bigint", "1000"),
        ("9007199254740993", "bigint", "9007199254740993"),
        ("no", "boolean", "false"),
        ("1.10", "decimal(5,3)", "1.100"),
        (
            "0.12345678901234567890123456789012345678",
            "decimal(38,38)",
            "0.12345678901234567890123456789012345678",
        ),
        ("0.10000000000000001", "double", "0.1"),
        ("-.inf", "double", "-inf"),
        ("2024-01-31", "timestamp", "2024-01-31 00:00:00"),
        ("2024-01-31 00:00:00", "date", "2024-01-31"),
        ("2024-01-31T00:30+01:00", "timestamptz", "2024-01-30 23:30:00+00:00"),
        ("é\\x00", "blob", "\\xC3\\xA9\\x00"),
        ("{B: [no, ~]}", "struct(a int, b varchar[])", (None, ("no", None))),
        ("{02: b, 1: a}", "map(int, varchar)", (("1", "a"), ("2", "b"))),
    ],
)
def test_a_value_is_read_as_its_columns_type(text, type_, expected):
    assert cell(text, type_) == expected


@pytest.mark.parametrize(
    ("text", "type_"),
    [
        *(
            (text, "integer")
            for text in ("1.5", "2147483648", "1_000", "0x1F", "12:30", "1e999", "''", "[1]")
        ),
        ("1.005", "decimal(5,2)"),
        ("1000", "decimal(5,2)"),
        ("9007199254740993", "double"),
        ("1e999", "double"),
        ("1e-999", "double"),
        ("16777217", "float"),
        ("1e39", "float"),
        ("maybe", "boolean"),
        ("2024-02-30", "date"),
        ("2024-01-31 10:00", "date"),
        ("01/02/2024", "date"),
        ("2024-01-31 10:00+01:00", "timestamp"),
        ("2024-01-31 10:00:00.0000001", "timestamp"),
        ("{a: 1}", "varchar"),
    ],
)
def test_a_value_that_the_type_would_change_is_refused(text, type_):
    with pytest.raises(Misread, match="does not fit 'x'"):
        cell(text, type_)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "null"], "Long"),
        (["1", "2.5"], "Double"),
        (["1.10", "2"], "Decimal(18,2)"),
        (["0.12345678901234567890"], "Decimal(38,20)"),
        (["9223372036854775808"], "Decimal(38,0)"),
        (["true", "False"], "Boolean"),
        (["2024-01-31"], "Date"),
        (["2024-01-31", "2024-01-31 10:00"], "Timestamp"),
        (["2024-01-31T10:00Z"], "Timestamp with time zone"),
        (["[1]", "[]"], "Array<Long>"),
        (["{a: 1}", "{b: x}"], "Struct<a: Long, b: String>"),
        *(([text], "String") for text in ("no", "01067", "1e3", "'1'", "null", "+44")),
    ],
)
def test_an_unknown_column_gets_a_type_that_keeps_its_values(values, expected):
    (field,) = inferred_schema(read_document("\n".join(f"- x: {value}" for value in values)).value)

    assert str(field.type) == expected


@settings(max_examples=150)
@given(st.text() | st.text("no-1.e: #'\"\\,{}~&*<\n"))
def test_any_text_is_read_back_as_it_was_written(text):
    written = cell_as_yaml(text, parse_type("varchar"))

    assert cell(f"{{x: {written}}}", "struct(x varchar)") == (text,)


LAUGHS = "expect:\n- a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("", "has no `expect`"),
        ("- 1", "has `given` and `expect`"),
        ("expect: []\nexpected: []", "no part 'expected'.\n  line 2"),
        ("expect:", "not a list"),
        ("expect: [1]", "names no columns"),
        ("given: [a]\nexpect: []", "each input's name"),
        ("expect:\n- {amount: 1,000}", "'000' has no `: `"),
        ("expect:\n- {amount:1}", "'amount:1' has no `: `"),
        ("expect:\n- {a: 1, a: 2}", "'a' is given twice"),
        ("expect:\n- {a: !!int 1}", "cannot have a tag"),
        ("expect:\n- {a: *b}", "Nothing above is marked"),
        ("expect: &a [*a]", "Nothing above is marked"),
        ("expect:\n\t- {a: 1}", "not valid YAML.*\n  line 2"),
        ("expect: [{a: \a}]", "does not allow this character"),
        ('expect: [{a: "\\ud800"}]', "half of a character"),
        ('expect: [{a: "\\UFFFFFFFF"}]', "stands for no character"),
        ("expect: []\n---\nexpect: []", "one YAML document"),
        ("types: {a: {x: nothing}}\nexpect: []", "is not a type"),
        pytest.param(f"expect: [{'{}, ' * 1001}]", "1,000 rows at most", id="long"),
        pytest.param("expect: " + "[" * 900, "levels deep", id="deep"),
        pytest.param(LAUGHS, "100,000 values", id="aliases"),
    ],
)
def test_a_text_that_is_no_test_is_refused(code, words):
    with pytest.raises(Invalid, match=words):
        edited_test("t", "step", code)


SCHEMA = (Field("a", parse_type("int")), Field("b", parse_type("double")))


def diff(expect, *rows):
    return difference(edited_test("t", "step", f"expect: {expect}"), Rows(SCHEMA, rows))


def test_order_is_ignored_repeats_count_and_floats_may_have_noise():
    assert (
        diff(
            "[{a: 2}, &one {a: 1, b: 0.3}, {<<: *one, a: 3}]",
            ("3", "0.3"),
            ("1", repr(0.1 + 0.2)),
            ("2", None),
        )
        is None
    )
    assert diff("[{b: nan}, {b: }]", ("1", "nan"), ("1", None)) is None
    assert diff("[{a: 1}]", ("1", "1.0"), ("1", "1.0")).summary == "1 row unexpected."
    assert diff("[{b: 1000000000.01}]", ("1", "1000000000.02")).summary == "1 row missing, 1 row unexpected."


def test_a_missing_row_is_shown_beside_the_nearest():
    found = diff("[{a: 1, b: 5}, {a: 7}]", ("9", "9.0"), ("1", "6.0"))

    assert [(row.side, *row.cells, row.differing) for row in found.rows] == [
        ("missing", "1", "5.0", (1,)),
        ("unexpected", "1", "6.0", (1,)),
        ("missing", "7", "", ()),
        ("unexpected", "9", "9.0", ()),
    ]


@settings(max_examples=150)
@given(
    st.lists(st.dictionaries(st.sampled_from("ab"), st.integers(0, 1)), max_size=4),
    st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), max_size=4),
)
def test_rows_match_if_they_can_be_paired_in_any_way(wanted, rows):
    def fit(order):
        return all(
            want.items() <= {"a": a, "b": b}.items() for want, (a, b) in zip(wanted, order, strict=True)
        )

    can = len(wanted) == len(rows) and any(map(fit, itertools.permutations(rows)))

    assert (diff(wanted, *((str(a), str(float(b))) for a, b in rows)) is None) == can


def test_a_rename_rewrites_only_the_names_of_inputs():
    code = "given:\n  'A': [{a: a}]  # a\n  b: []\ntypes:\n  a: {a: text}\nexpect: [{b: b}]"

    renamed = renamed_test(edited_test("t", "c", code), {"a": "b", "b": "null", "c": "d"})

    assert renamed == edited_test(
        "t", "d", "given:\n  b: [{a: a}]  # a\n  'null': []\ntypes:\n  b: {a: text}\nexpect: [{b: b}]"
    )
