"""An error shows the author's lines, numbered as the reader sees them."""

import re

import pytest

from branchflow_jupyter import BranchflowError

from ..support import ORDERS

LAZY = """import polars as pl
def transform(orders: pl.LazyFrame):
    "Not amont."
    kept = orders.filter(pl.col("id") > 0)
    kept = kept.{}
    if False:
        return orders
    return kept"""
RELATION = '''import duckdb
def transform(orders):
    rows = duckdb.connect().sql("""
        select 1 as id,
            word::int as n
        from (select 'a' || range as x from range(3)) t(word)""")
    return rows'''
HELPER = "def fail(x):\n    return x / 0"

# Each is some cells, the last of which fails, and the lines that its error shows.
CASES = {
    "python syntax": (["%%transform t --python\ndef transform(orders)\n    pass"], ["def transform(orders)"]),
    "unknown name": (
        ["\n%%transform t --python\n\n\ndef transform(orders):\n    return ordrs"],
        ["    return ordrs"],
    ),
    "unknown input": (
        ["%%transform t --python\n\ndef transform(ordrs):\n    pass"],
        ["def transform(ordrs):"],
    ),
    "sql syntax": (["%%transform t\n\nselect 1\nfrom orders where where"], ["from orders where where"]),
    "unknown dataset": (["%%transform t\nselect 1\nfrom ordrs"], ["from ordrs"]),
    "yaml": (["%%transform t --steps\n- from: orders\n- filter: a: b"], ["- filter: a: b"]),
    "module syntax": (["%%module m\n\nx = 1\ny = = 2"], ["y = = 2"]),
    "check syntax": (["%%check c --on orders\n\nfrom orders\nwhere where"], ["where where"]),
    "query": (["%%query\n\nselect\namont\nfrom orders"], ["amont"]),
    "sql run": (["%%transform t --run\n\nselect\namont\nfrom orders"], ["amont"]),
    "sql value, later": (
        ["%%transform t\n\n\nselect\n('x' || id)::int as n\nfrom orders", "%run_transform t"],
        ["('x' || id)::int as n"],
    ),
    "check run": (
        ["%%check c --on large\n\nfrom large\nwhere amont < 0", "%run_transform large"],
        ["where amont < 0"],
    ),
    "module run": (
        [
            f"%%module m\n\n# A page break \x0c is no line.\n{HELPER}",
            "%%transform t --python --run\nimport m\ndef transform(orders):\n    m.fail(1)",
        ],
        ["    m.fail(1)", "    return x / 0"],
    ),
    "lazy column": (
        ["%%transform t --python --run\n" + LAZY.format('select(pl.col("amont"))')],
        ['    kept = kept.select(pl.col("amont"))', "    return kept"],
    ),
    "lazy value": (
        ["%%transform t --python --run\n" + LAZY.format("select((pl.col.amount * 99).cast(pl.Int8))")],
        ["    kept = kept.select((pl.col.amount * 99).cast(pl.Int8))", "    return kept"],
    ),
    "lazy with no clue": (
        ["%%transform t --python --run\n" + LAZY.format("select(pl.all().gather(7))")],
        ["    return kept"],
    ),
    "relation": (
        [f"%%transform t --python --run\n{RELATION}"],
        [
            "            word::int as n",
            '''        from (select 'a' || range as x from range(3)) t(word)""")''',
            "    return rows",
        ],
    ),
}


def shown(error):
    return [(int(number), text) for number, text in re.findall(r"line (\d+):\n +(.*)", str(error))]


@pytest.mark.parametrize(("cells", "lines"), CASES.values(), ids=CASES)
def test_a_cell_shows_its_own_line_numbers(notebook, draft, cells, lines):
    notebook("%dataflow use shop")
    for cell in cells[:-1]:
        notebook(cell)

    with pytest.raises(BranchflowError) as caught:
        notebook(cells[-1])

    numbers = {text: number for cell in cells for number, text in enumerate(cell.split("\n"), 1)}
    assert shown(caught.value) == [(numbers[line], line.strip()) for line in lines]


def test_python_counts_the_lines_of_its_own_text_and_a_notebook_those_of_the_loaded_cell(notebook, draft):
    with pytest.raises(BranchflowError) as refused:
        draft.transform("t", "\nselect 1\nfrom ordrs")
    draft.transform("t", LAZY.format('select("amont")'), language="python")
    with pytest.raises(BranchflowError, match="Did you mean 'amount'") as failed:
        draft.run("t")
    notebook("%dataflow use shop")
    with pytest.raises(BranchflowError) as in_a_cell:
        notebook("%run_transform t")

    assert shown(refused.value) == [(3, "from ordrs")]
    assert [number for number, _ in shown(failed.value)] == [5, 8]
    assert not re.search("plan|Did you mean", failed.value.message)
    assert shown(in_a_cell.value) == shown(notebook.text(f"%runs show {failed.value.run.id}"))
    assert [number for number, _ in shown(in_a_cell.value)] == [6, 9]


def test_the_lines_are_kept_where_the_rest_is_withheld(notebook, draft):
    draft.import_frame("orders", ORDERS, sensitivity="confidential")
    notebook("%dataflow use shop")

    with pytest.raises(BranchflowError, match="only shown live") as caught:
        notebook("%%transform t --python --run\n" + LAZY.format("select(pl.all().gather(7))"))

    assert shown(caught.value) == [(9, "return kept")]


def test_debugging_counts_lines_as_the_cell_does(notebook, draft):
    notebook("%dataflow use shop")
    notebook("%%transform t --python\ndef transform(orders):\n    return 1 / 0")
    notebook("%transform debug t")

    assert notebook("transform.__code__.co_firstlineno") == 2


def test_a_resolution_is_counted_as_in_its_cell(notebook, shop):
    for name in ("mine", "theirs"):
        shop.create_branch(name).transform(
            "total", f"select '{name}' as who, sum(amount) as amount from large"
        )
    shop.branch("theirs").submit("Theirs").approve()
    shop.branch("mine").submit("Mine")
    notebook("%dataflow use shop\n%branch switch mine")

    with pytest.raises(BranchflowError) as caught:
        notebook("%%merge resolve --name total\n\nselect 1\nfrom nowhere")

    assert shown(caught.value) == [(4, "from nowhere")]
