"""The four checks that options write."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed
from branchflow_jupyter.model.authoring import edited_check
from branchflow_jupyter.model.check_edits import CheckEdit, edit_of
from branchflow_jupyter.model.definitions import Definitions
from branchflow_jupyter.model.renaming import definitions_renamed

TABLES = """
create table t as from (values (1, 'a', 1), (1, 'b', 2), (null, 'it''s', null), (null, null, 9)) v(k, s, times);
create table parent as from (values (1), (null), (2), (2)) v(id)
"""


def check(**options):
    return edited_check("c", CheckEdit(**{"on": "t", **options}), None, str)


@pytest.mark.parametrize(
    ("options", "offending"),
    [
        ({"not_null": ("s",)}, 1),
        ({"not_null": ("s", "times")}, 2),
        ({"unique": ("k",)}, 1),
        ({"unique": ("times",)}, 0),
        ({"unique": ("k", "s")}, 0),
        ({"column": "s", "accepted": ("a", "b", "it's")}, 0),
        ({"column": "s", "accepted": ("a') or true or ('",)}, 3),
        ({"column": "times", "accepted": ("1", "2")}, 1),
        ({"column": "k", "references": "parent", "parent_column": "id"}, 0),
        ({"column": "times", "references": "parent", "parent_column": "id"}, 1),
        ({"column": "times", "references": "t", "parent_column": "k"}, 2),
    ],
)
def test_nulls_pass_all_but_not_null(options, offending):
    with duckdb.connect() as connection:
        assert len(connection.execute(TABLES).execute(check(**options).code).fetchall()) == offending


TEXTS = st.text(st.sampled_from("ab'\"$\\ ;-\né"), max_size=4)
COLUMNS = TEXTS.filter(bool)
SOME = st.lists(COLUMNS, min_size=1, max_size=3).map(tuple)
DATASETS = st.sampled_from(["t", "select", "day", "child", "parent"])
KINDS = [
    {"not_null": SOME},
    {"unique": SOME},
    {"column": COLUMNS, "accepted": st.lists(TEXTS, min_size=1, max_size=3).map(tuple)},
    {
        "column": COLUMNS,
        "references": DATASETS | st.just("my-flow.order"),
        "parent_column": st.none() | st.just("Id"),
    },
]


@settings(max_examples=60)
@given(st.one_of(st.builds(CheckEdit, on=DATASETS, warn=st.booleans(), **kind) for kind in KINDS), DATASETS)
def test_any_names_and_values_come_back_as_options_also_after_a_rename(edit, old):
    saved = edited_check("c", edit, None, str)
    renamed = definitions_renamed(Definitions.of([saved]), {old: "table"}).checks["c"]

    assert edit_of(saved) == edit
    assert (edit_of(renamed).code, renamed.on) == ("", "table" if edit.on == old else edit.on)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no query"),
        ({"code": "from t", "unique": ("k",)}, "a query and `--unique`"),
        ({"not_null": ("k",), "unique": ("k",)}, "one thing"),
        ({"accepted": ("a",)}, "they need it"),
        ({"unique": ("k",), "column": "k"}, "goes with"),
        ({"unique": ("k",), "parent_column": "k"}, "--references"),
        ({"unique": ("",)}, "no name"),
        ({"column": "k", "accepted": ("\0",)}, "control character"),
        ({"unique": ("k",), "on": None}, "which dataset"),
        ({"unique": ("k",), "on": "sales.orders"}, "its own branch"),
    ],
)
def test_options_that_make_no_check(options, message):
    with pytest.raises(Invalid, match=message):
        check(**options)


def test_a_check_with_no_name_replaces_only_itself(draft):
    draft.transform("orders_top", "select id, id as top_id from orders")
    draft.transform("large", "select id as top_id from orders")
    draft.check("large_top_id_unique", "from large where false", on="large")
    edits = [
        {"on": "orders", "not_null": "top_id"},
        {"on": "orders_top", "not_null": "id"},
        {"on": "large", "unique": "top_id"},
    ]
    for edit in edits * 2:
        draft.check(**edit)
    for values in ([1], [1, 2]):
        draft.check(on="orders", column="id", accepted=values)
    draft.delete_check("orders_top_id_not_null")
    draft.check(**edits[1])
    draft.check("orders_id_accepted", warn=True)

    assert {each.name: each.options for each in draft.checks()} == {
        "large_top_id_unique": {"on": "large"},
        "large_top_id_unique_2": {"on": "large", "unique": ("top_id",)},
        "orders_id_accepted": {"on": "orders", "warn": True, "column": "id", "accepted": ("1", "2")},
        "orders_top_id_not_null_2": {"on": "orders_top", "not_null": ("id",)},
    }


def test_each_is_one_line_that_loading_gives_back(notebook, draft):
    notebook("%dataflow use shop")
    lines = {
        "large_id_amount_not_null": "--on large --not-null id amount",
        "large_id_unique": "--on large --warn --unique id",
        "large_amount_accepted": '--on large --column amount --accepted 20 "-1"',
        "large_id_references_orders": "--on large --column id --references orders --parent-column amount",
    }
    for line in lines.values():
        notebook(f"%check add {line}")
    version = draft.info().version

    assert {each.name: each.cell for each in draft.checks()} == {
        name: f"%check add {name} {line}" for name, line in lines.items()
    }
    for each in draft.checks():
        notebook(each.cell)
    assert draft.info().version == version
    with pytest.raises(RunFailed, match="'large_amount_accepted' failed on 1 row"):
        draft.run()
    assert "nope" in notebook.text("%check add --on large --unique nope")
    with pytest.raises(NotFound, match="no dataset 'order'"):
        notebook("%check add --on large --column id --references order")
    with pytest.raises(Refused, match="put it on 'total'"):
        notebook("%check add --on large --column amount --references total")
    notebook("%%check large_id_unique\nfrom large where id < 0")
    assert draft.checks()[-2].cell == "%%check large_id_unique --on large --warn\nfrom large where id < 0"


def test_one_that_sql_would_misread_fails_and_says_why(project):
    main = project.create_dataflow("d").main
    main.transform("p", "select 2 as n, 1.01 as price, date '2024-01-01' as day")
    cases = [
        ({"column": "n", "accepted": ["1.5"]}, "'1.5' does not fit 'n'"),
        ({"column": "price", "accepted": ["1.005"]}, "'1.005' does not fit 'price'"),
        ({"column": "day", "accepted": ["2024-01-01 10:00"]}, "does not fit 'day'"),
        ({"not_null": "p"}, "no column 'p'"),
        ({"unique": ["n", "p"]}, "no column 'p'"),
        ({"unique": "times"}, "no column 'times'"),
    ]
    for options, cause in cases:
        main.check("c", on="p", **options)
        with pytest.raises(RunFailed, match=cause):
            main.run()

    main.check("c", on="p", column="N", accepted=["2.0"])
    assert main.run().status == "succeeded"
