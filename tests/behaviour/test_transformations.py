import pytest

from branchflow_jupyter import BranchflowError, Refused, RunFailed

from ..support import column, everything, merge, python, read, states

BAD_CODE = [
    ("sql", "select id form orders", r"syntax error.*\n  line 1:\n.*form orders\n +\^"),
    ("sql", "select *\nfrom ordrs", r"(?s)There is no dataset 'ordrs'.*line 2:.*Did you mean 'orders'"),
    ("sql", "from total", r"cycle: 'large' reads 'total' reads 'large'"),
    ("sql", "from large", r"cycle"),
    ("sql", "", r"no query"),
    ("sql", "from orders; from orders", r"2 statements"),
    ("sql", "delete from orders", r"must be a query"),
    ("sql", "from orders@main", r"double quotes"),
    ("sql", "def transform(orders):\n  return orders", r"--python"),
    ("python", "def transform(orders)\n    return orders", r"syntax error.*\n  line 1:"),
    (
        "python",
        "def transform(orders):\n    return ordrs",
        r"(?s)The name 'ordrs'.*line 2:.*Did you mean 'orders'",
    ),
    ("python", "def transform():\n    return pd.DataFrame()", r"import pandas as pd"),
    ("python", "def transform(ordrs):\n    return ordrs", r"Did you mean 'orders'"),
    ("python", "def transfrom(orders):\n    return orders", r"Rename 'transfrom'"),
]


def test_bad_code_is_refused_with_its_place_and_changes_nothing(draft):
    before = everything(draft)

    for language, code, message in BAD_CODE:
        with pytest.raises(BranchflowError, match=message) as caught:
            draft.transform("large", code, language=language)
        assert caught.value.hint

    assert everything(draft) == before


def test_a_name_that_is_taken_is_refused(draft):
    for name in ("orders", "LARGE"):
        with pytest.raises(Refused, match="is taken"):
            draft.transform(name, "select 1 as one")


def test_a_mistyped_column_shows_the_authors_line(draft):
    draft.transform("large", "select id,\n  amont\nfrom orders")

    with pytest.raises(
        RunFailed, match=r'(?s)"amont".*, line 2:\n      amont\n      \^.*Did you mean "amount"'
    ):
        draft.run()


def test_sql_runs_as_its_author_wrote_it(draft):
    draft.transform(
        "wide", "-- é;\nwith Orders as (from ORDERS) pivot orders on id using sum(amount); -- done;"
    )
    draft.transform("plain", "select id + 1, ';' as s from orders order by id desc")
    draft.run("wide", "plain")

    assert read(draft, "wide").to_pylist() == [{"1": 10, "2": 20, "3": 30}]
    assert read(draft, "plain").to_pydict() == {"(id + 1)": [4, 3, 2], "s": [";"] * 3}


def test_the_annotation_picks_the_frame_and_any_frame_can_be_returned(draft):
    kinds = {
        "": "pandas",
        ": pd.DataFrame": "pandas",
        ": pl.DataFrame": "polars",
        ": 'pl.LazyFrame'": "polars",
    }
    kinds[": pa.Table"] = "pyarrow"
    for n, annotation in enumerate(kinds):
        python(draft, f"copy{n}", "print(type(orders).__module__)\nreturn orders", f"orders{annotation}")

    run = draft.run()

    for n, library in enumerate(kinds.values()):
        assert run.log(f"copy{n}").startswith(library)
        assert read(draft, f"copy{n}").equals(read(draft, "orders"))
    assert "lazy" in run.log("copy3")


def test_python_takes_variables_renamed_inputs_and_its_context(branch):
    body = "return pd.DataFrame({'n': [len(rows) * least * times], 'where': f'{ctx.branch} {ctx.is_production}'})"
    python(branch, "counted", body, "rows, ctx, *, least, times=2", inputs={"rows": "large"})
    branch.run()

    assert read(branch, "counted").to_pylist() == [{"n": 80, "where": "fix False"}]
    merge(branch)
    assert column(branch, "counted@main", "where") == ["main True"]


def test_an_error_in_python_shows_the_authors_line_and_none_of_ours(draft):
    python(draft, "broken", "return orders[['id']].assign(x=orders['amont'])", "orders")

    with pytest.raises(RunFailed) as caught:
        draft.run("broken")

    assert str(caught.value).splitlines() == [
        "'broken' failed. KeyError: 'amont'",
        "  transformation broken, line 4:",
        "    return orders[['id']].assign(x=orders['amont'])",
        "Hint: If that is a column, the inputs do not have it. Did you mean 'amount'?",
    ]


def test_steps_share_no_names_and_no_environment(draft):
    python(draft, "first", "os.environ['LEFT'] = 'x'\nglobals()['left'] = 1\nreturn orders", "orders")
    leaks = "[name for name in [*os.environ, *globals()] if name.lower() == 'left' or 'SERVER' in name]"
    python(draft, "second", f"return pd.DataFrame({{'leaks': [str({leaks})]}})", "first")
    draft.run("second")

    assert column(draft, "second", "leaks") == ["[]"]


def test_options_keep_their_values_but_for_pure(draft):
    python(
        draft, "copy", "return rows", "rows", pure=True, inputs={"rows": "orders"}, title="A copy", key="id"
    )
    python(draft, "copy", "return rows.head()", "rows")

    assert draft.transformation("copy").cell.startswith(
        "%%transform copy --python --input rows=orders --key id\n"
    )
    assert draft.dataset("copy").info.title == "A copy"
    python(draft, "copy", "return rows.head()", "rows", title=None)
    assert draft.dataset("copy").info.title is None


@pytest.mark.parametrize(("parameters", "why"), [("", "no inputs"), ("orders, ctx", "told nothing")])
def test_pure_must_be_possible(draft, parameters, why):
    with pytest.raises(Refused, match=why):
        python(draft, "step", "return None", parameters, pure=True)


def test_a_transformation_that_is_read_cannot_be_deleted(draft):
    with pytest.raises(Refused, match="'large' is read by 'total'"):
        draft.delete_transformation("large")

    draft.delete_transformation("total")
    assert list(states(draft)) == ["orders", "large"]


def test_a_deployed_dataset_outlives_its_transformation_and_can_be_taken_over(shop, branch):
    branch.delete_transformation("total")
    merge(branch)
    assert (shop.main.dataset("total").orphaned, column(shop.main, "total", "amount")) == (True, [50])

    branch.transform("total", "select count(*) as orders from large")
    merge(branch)

    assert not shop.main.dataset("total").orphaned
    assert read(shop.main, "total").to_pylist() == [{"amount": None, "orders": 2}]


def test_one_sides_sql_is_not_merged_with_the_others_pure(shop, branch):
    other = shop.create_branch("other")
    python(other, "large", "return orders", "orders", pure=True)
    branch.transform("large", "from orders where id > 2")
    other.submit("Python").approve()

    branch.submit("SQL").resolve("large", "mine").approve()
    assert shop.main.transformation("large").cell == "%%transform large\nfrom orders where id > 2"
