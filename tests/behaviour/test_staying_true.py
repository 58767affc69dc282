"""What is shown as up to date, or as checked, is so."""

import contextlib
import time

import pytest

from branchflow_jupyter import RunFailed

from ..support import column, eventually, python, states


def test_forcing_a_pure_step_makes_downstream_stale_only_if_the_rows_differ(draft, tmp_path):
    # A tied `limit` cannot be made to give other rows at will. A step that is wrongly declared pure can.
    (drawn := tmp_path / "drawn").write_text("1")
    python(draft, "one", f"return orders[orders.id == int(open({str(drawn)!r}).read())]", "orders", pure=True)
    draft.transform("after", "from one")
    draft.run()

    draft.run("one", force=True)
    assert states(draft)["after"] == "up to date"

    drawn.write_text("2")
    draft.run("one", force=True)
    assert states(draft)["after"] == "stale"
    assert draft.run("after").outcomes == {"after": "computed"}
    assert column(draft, "after", "id") == [2]


def test_a_check_on_the_clock_is_evaluated_by_every_run_that_includes_or_reads_its_dataset(shop, branch):
    """It passes once, and fails from the moment that a variable names."""
    sql = "from orders where now() > to_timestamp($deadline)"
    branch.check("fresh", sql, on="orders")

    def passes_once():
        branch.set_variable("deadline", deadline := round(time.time() + wait.pop(0), 3))
        with contextlib.suppress(RunFailed):
            branch.clone("orders")
            branch.run()
            return deadline

    wait = [0.5 * 2**attempt for attempt in range(8)]
    deadline = eventually(passes_once)
    eventually(lambda: time.time() > deadline)

    for names in ((), ("total",), ("large",), ("orders+",)):
        with pytest.raises(RunFailed, match="The check 'fresh' failed"):
            branch.run(*names)
    branch.transform("alone", "select 1 as n")
    branch.run("alone")


def test_an_impure_check_is_evaluated_by_a_run_of_another_dataflow_that_reads_its_dataset(project, draft):
    draft.set_variable("most", 100)
    draft.check("small", "from orders where amount > $most + random()", on="orders")
    project.dataflow("shop").deploy(reference="orders")
    archive = project.create_dataflow("archive").main
    archive.transform("copy", "from shop.orders")
    assert archive.run().outcomes == {"shop.orders": "current", "copy": "computed"}

    draft.set_variable("most", 0)
    with pytest.raises(RunFailed, match=r"'shop\.orders' failed\. The check 'small' failed"):
        archive.run("copy")
