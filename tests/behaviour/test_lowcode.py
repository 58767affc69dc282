import pyarrow as pa
import pytest

from branchflow_jupyter import BranchflowError, Refused, RunFailed
from branchflow_jupyter.api.lowcode import PreviewSteps
from branchflow_jupyter.client.rows import Rows
from branchflow_jupyter.model.lowcode.steps import LowCodeStep
from branchflow_jupyter.model.lowcode.text import read_steps, write_steps

from ..support import merge, read, states

EVERY_STEP = """
- from: orders
- union: late
- fill nulls: {amount: 0, "on": "it's 007"}
- filter: amount < 100 or id = $least
- deduplicate: {by: id, order: [amount desc, id]}
- join: {dataset: names, on: [id], how: left}
- rename: {amount: net amount}
- derive:
    gross: '"net amount" * 2'
    name: coalesce(name, 'nobody')
- cast: {gross: decimal}
- aggregate:
    by: [name, on]
    values: {gross: sum(gross), orders: count(*)}
- select: [on, name, gross, orders]
"""


@pytest.fixture
def main(draft):
    draft.import_frame("late", pa.table({"on": ["x", None, "y"], "amount": [5, None, 500], "id": [1, 4, 5]}))
    draft.import_frame("names", pa.table({"id": [1, 2], "name": ["Al", "Al"]}))
    return draft


def test_every_kind_of_step_compiles_to_sql_that_can_be_shown(main):
    main.transform("built", EVERY_STEP, language="steps")
    info = main.transformation("built")
    main.transform("by_sql", info.sql)
    main.run()

    assert (info.inputs, info.variables, info.pure) == (("late", "names", "orders"), ("least",), True)
    expected = [("it's 007", "Al", 60, 2), ("it's 007", "nobody", 60, 2)]
    for name in ("built", "by_sql"):
        assert sorted(tuple(row.values()) for row in read(main, name).to_pylist()) == expected
    main.transform("built", f"# Written again.\n{write_steps(read_steps(EVERY_STEP))}", language="steps")
    assert states(main)["built"] == "up to date"


def test_an_error_names_the_step(main):
    saving = {
        "- filter: a": r"Step 1 \(filter\): `from` is the first",
        "- from: ordrs": r"(?s)Step 1 \(from\).*Did you mean 'orders'",
        "- from: orders\n- fitler: a": r"(?s)Step 2: .*Did you mean 'filter'",
        "- from: orders\n- filter: amount >": r"Step 2 \(filter\): 'amount >' is not an expression",
        "- from: orders\n- filter: true; drop table orders": r"Step 2 \(filter\): .* is not an expression",
        "- from: orders\n- derive: {a: round(amount, 2)}": r"Step 2 \(derive\): .*needs quotes",
        "- from: orders\n- join: {dataset: names, by: id}": r"Step 2 \(join\): it has no setting 'by'",
        "- from: orders\n- filter: id in (from read_csv('x'))": r"nothing but datasets",
        "- from: names\n- filter: name = 'a #1'": r"(?s)Step 2 \(filter\): .*not closed.*YAML",
        "- from: [orders": r"not valid YAML",
    }
    running = {
        "- from: orders\n- rename: {id: key, amont: net}": r"Step 2 \(rename\): .*amont",
        "- from: orders\n- rename: {amount: net}\n- filter: amount > 0\n- select: id": r"Step 3 \(filter\): .*amount",
        "- from: orders\n- join: {dataset: late, on: id}\n- select: id": r"Step 2 \(join\): .*two.*'amount'",
        "- from: names\n- cast: {name: int}\n- filter: id > 0": r"Step 2 \(cast\): .*'Al'",
    }
    for code, message in saving.items():
        with pytest.raises(BranchflowError, match=message):
            main.transform("built", code, language="steps")
    for code, message in running.items():
        main.transform("built", code, language="steps")
        with pytest.raises(RunFailed, match=message):
            main.run("built")


def test_the_form_gets_the_columns_and_rows_after_each_step(project, main):
    steps = read_steps(
        "- from: orders\n- derive: {a: id + 1, b: a + 1}\n- filter: a > 2\n- select: nope\n- select: a"
    )

    preview = project.call(PreviewSteps(main.ref, steps, upto=2))

    assert [len(columns) for columns in preview.columns] == [2, 4, 4]
    assert (preview.rows.row_count, preview.problem.message[:15]) == (3, "Step 4 (select)")
    assert read_steps(preview.code) == steps
    main.transform("built", preview.code, language="steps")
    assert main.form("built").info.steps == steps


def test_any_two_edits_conflict_and_are_chosen_whole(project, draft):
    code = "- from: orders\n- filter: id > 0\n- select: [id, amount]\n- derive: {x: 1}"
    draft.transform("built", code, language="steps")
    shop = project.dataflow("shop")
    shop.deploy()
    one, two = shop.create_branch("one"), shop.create_branch("two")
    one.transform("built", code.replace("> 0", "> 1"), language="steps")
    two.transform("built", code.replace("x: 1", "x: 2"), language="steps")
    merge(one)

    request = two.submit("Two")

    assert [(each.name, each.editable) for each in request.conflicts] == [("built", False)]
    with pytest.raises(Refused, match="chosen whole"):
        request.resolve("built", text=code)
    request.resolve("built", "mine").approve()
    assert read(draft, "built")["x"].to_pylist() == [2, 2, 2]


@pytest.mark.parametrize("value", ["bill_city", "'Oslo'", "upper('x')", "it's"])
def test_the_forms_preview_is_what_saving_it_gives(draft, value):
    draft.import_frame("people", pa.table({"city": ["Lima", None], "bill_city": ["Rome", "Rome"]}))
    steps = (LowCodeStep("from", "people"), LowCodeStep("fill_nulls", pairs=(("city", value),)))
    preview = draft.link.call(PreviewSteps(draft.ref, steps))
    draft.transform("filled", preview.code, language="steps")
    draft.run("filled")

    assert preview.problem is None
    assert Rows(draft.link, preview.rows).to_arrow() == draft.read("filled")
