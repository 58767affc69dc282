"""A column is traced in the graph, and a save and a request say what they break."""

from collections.abc import Iterator

import pytest
from playwright.sync_api import Locator, expect

from branchflow_jupyter import connect
from branchflow_jupyter.client import Dataflow

from ..support import ORDERS, python
from .lab import Lab
from .views import button, item, node

RENAMED = "select id as number, amount from orders"


@pytest.fixture
def flow(lab: Lab) -> Iterator[Dataflow]:
    """orders → large → total and scored, owned by the page's user. Bob's `mart.ids` reads `large`."""
    project = connect(f"{lab.server.url}?token={lab.server.token}", lab.server.call("whoami")["user"])
    dataflow = project.create_dataflow("traced")
    dataflow.main.import_frame("orders", ORDERS.append_column("note", [["a", "b", "c"]]))
    dataflow.main.transform("large", "select id, amount from orders where amount >= 20")
    dataflow.main.transform("total", "select sum(amount) as amount from large")
    dataflow.main.check("known", "from large where id is null", on="large")
    python(dataflow.main, "scored", "return large.assign(score=1)", "large")
    dataflow.deploy(reference=["large"])
    mart = project.as_user("bob").create_dataflow("mart")
    mart.main.transform("ids", "select id from traced.large")
    lab.start()
    yield dataflow
    mart.delete()
    dataflow.delete()


def opened(graph: Locator, name: str) -> Locator:
    graph.locator(f"[data-opens='{name}']").click()
    return graph.get_by_role("group", name=f"Columns of {name}")


def listed(graph: Locator, label: str) -> Locator:
    return graph.get_by_role("list", name=label).get_by_role("listitem")


def test_a_node_opens_into_its_columns_and_a_click_traces_one(lab: Lab, flow: Dataflow) -> None:
    branch = flow.create_branch("fix")
    graph = lab.open_screen("graph", on={"dataflow": "traced", "branch": "fix"})
    orders, large, total = (opened(graph, name) for name in ("orders", "large", "total"))
    expect(orders.get_by_role("button")).to_have_text(["idLong", "amountLong", "noteString"])

    button(large, "id").click()

    expect(listed(graph, "Comes from")).to_have_text(["orders.id", "orders.amount"])
    expect(listed(graph, "Reaches")).to_have_text(
        ["mart.ids.id", "scored.id", "scored.amount", "scored.score"]
    )
    expect(graph.get_by_label("Lineage of large.id")).to_contain_text("Checks: known")
    expect(button(orders, "id")).to_have_attribute("data-link", "value")
    expect(button(orders, "amount")).to_have_attribute("data-link", "rows")
    expect(node(graph, "scored")).to_contain_text("uses every column")
    expect(node(graph, "total")).to_have_attribute("data-dim", "true")
    boxes = sorted(
        (box["y"], box["y"] + box["height"])
        for each in (node(graph, "total"), total, node(graph, "scored"))
        if (box := each.bounding_box())
    )
    assert [boxes[0][1] <= boxes[1][0] + 1, boxes[1][1] <= boxes[2][0] + 1] == [True, True]

    branch.transform("large", "select id, amount, note from orders")
    expect(listed(graph, "Comes from")).to_have_text(["orders.id"])
    expect(button(large, "note")).to_be_visible()
    button(graph, "Trace all of large").click()
    expect(listed(graph, "Comes from")).to_have_count(3)
    button(graph, "End the trace").click()
    expect(graph.locator("[data-link]")).to_have_count(0)
    expect(opened(graph, "scored")).to_contain_text("A run may change them")
    expect(opened(graph, "orders")).to_have_count(0)


def test_the_editor_says_what_a_save_breaks(lab: Lab, flow: Dataflow) -> None:
    flow.create_branch("fix")
    view = lab.open_screen("code", on={"dataflow": "traced", "branch": "fix"}, name="large")

    view.locator(".cm-content").fill(RENAMED)
    button(view, "Save").click()

    receipt = view.get_by_role("note")
    expect(receipt).to_contain_text("This breaks the check 'known'.")
    expect(receipt).to_contain_text("Once merged, this breaks 'mart.ids'.")
    expect(receipt).to_have_attribute("data-tone", "warning")


def test_a_request_that_breaks_a_reader_is_approved_only_with_consent(lab: Lab, flow: Dataflow) -> None:
    branch = flow.create_branch("fix")
    branch.transform("large", RENAMED)
    branch.delete_check("known")
    view = lab.open_screen("request", id=branch.submit("Rename the key").id)

    expect(item(view, "Reader mart.ids")).to_contain_text('Referenced column "id" not found')
    expect(item(view, "Reader scored")).to_contain_text("may break")
    expect(item(view, "Reader total")).not_to_contain_text("break")
    expect(button(view, "Approve")).to_be_disabled()
    view.get_by_label("Break these readers").check()
    button(view, "Approve").click()

    expect(view.get_by_label("Status of the request")).to_have_text("approved", ignore_case=True)
    expect(item(view, "Reader mart.ids")).to_contain_text("owned by bob")
    assert "breaks 'mart.ids'" in flow.link.as_user("bob").whoami().notices[0]
