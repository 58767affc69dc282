"""A request's screens show what approval does, and take nobody's work away unasked."""

from collections.abc import Iterator

import pyarrow as pa
import pytest
from playwright.sync_api import Locator, expect

from branchflow_jupyter import connect
from branchflow_jupyter.client import Dataflow

from ..support import ORDERS, as_user, merge
from .lab import Lab
from .views import button, column, item, open_tab


def large(factor: int = 1, least: object = "$least", note: str = "") -> str:
    return f"select\n  id,\n  amount * {factor} as amount\nfrom orders\nwhere true\n  and {note}amount >= {least}"


@pytest.fixture
def flow(lab: Lab, request: pytest.FixtureRequest) -> Iterator[Dataflow]:
    """orders → large → total in production, owned by the page's user."""
    user = lab.server.call("whoami")["user"]
    dataflow = connect(f"{lab.server.url}?token={lab.server.token}", user).create_dataflow(
        request.node.name[5:45]
    )
    dataflow.main.import_frame("orders", ORDERS)
    dataflow.main.set_variable("least", 20)
    dataflow.main.transform("large", large())
    dataflow.main.transform("total", "select sum(amount) as amount from large")
    dataflow.deploy()
    lab.start()
    yield dataflow
    # Its requests would otherwise be in the inbox of every later test.
    dataflow.delete()


def status(view: Locator) -> Locator:
    return view.get_by_label("Status of the request")


def test_only_true_conflicts_are_marked_and_other_edits_are_not_dropped_unasked(
    lab: Lab, flow: Dataflow
) -> None:
    mine, other = flow.create_branch("mine"), flow.create_branch("other")
    other.transform("large", large(2, 10))
    mine.transform("large", large(1, 30))
    theirs = merge(other)
    view = lab.open_screen("request", id=mine.submit("Stricter").id)
    conflict = item(view, "Conflict over large")
    editor, marked = conflict.get_by_label("large on mine"), conflict.locator(".bf-ConflictLine")

    expect(marked).to_have_text(["and amount >= 10", "and amount >= 30"])
    expect(conflict.locator(".cm-merge-a .cm-line").nth(2)).to_have_css(
        "background-color", "rgba(0, 0, 0, 0)"
    )
    button(conflict, "Keep my version").click()
    expect(conflict.get_by_role("alertdialog")).to_contain_text("amount * 2 as amount")
    button(conflict, "Cancel").click()
    editor.fill(f"-- Stricter\n{large(1, 25)}")
    button(conflict, "Save the new version").click()
    expect(conflict.get_by_role("alertdialog")).to_be_visible()
    button(conflict, "Bring in main's other edits").click()
    expect(editor.locator(".cm-line").nth(3)).to_have_text("amount * 2 as amount")
    expect(marked).to_have_text(["and amount >= 10", "and amount >= 25"])
    button(conflict, "Save the new version").click()
    expect(view).to_contain_text(f"It undoes work of request {theirs.id}")

    # The resolution lapses, and its text is still there.
    other.transform("large", large(2, 11))
    merge(other)
    button(view, "Show the new version").click()
    conflict.locator(".bf-Entry-head[aria-expanded=false]").click()
    expect(conflict.get_by_label("Earlier text of large")).to_contain_text("amount >= 25")
    button(conflict, "Use my earlier text").click()
    expect(editor).to_contain_text("amount >= 25")
    button(conflict, "Undo my edits").click()
    button(conflict, "Keep my version").click()
    button(conflict, "Drop them").click()
    expect(view.get_by_label("Code of large", exact=True)).to_contain_text("amount * 1")
    expect(status(view)).to_have_text("open")


def test_a_difference_at_the_end_of_a_long_line_is_in_view(lab: Lab, flow: Dataflow) -> None:
    mine, other = flow.create_branch("mine"), flow.create_branch("other")
    for branch, least in ((other, 10), (mine, 30)):
        branch.transform("large", large(1, least, "id is not null and " * 20))
    merge(other)
    view = lab.open_screen("update", on={"dataflow": flow.name, "branch": "mine"})

    for side, digit in ((".cm-deletedText", "1"), (".cm-changedText", "3")):
        difference = view.locator(f".bf-LongLines {side}")
        expect(difference).to_have_text(digit)
        expect(difference).to_be_in_viewport(ratio=1)


def test_rows_show_only_when_they_are_those_that_approval_gives(lab: Lab, flow: Dataflow) -> None:
    branch = flow.create_branch("fix")
    branch.set_variable("least", 0)
    branch.transform("large", large(2))
    branch.run()
    request = branch.submit("Double")
    view = lab.open_screen("submit", on={"dataflow": flow.name, "branch": "fix"})
    changes = view.get_by_role("region", name="List of changes")

    expect(view.get_by_label(f"Request {request.id}")).to_be_visible()
    expect(item(changes, "large")).to_contain_text("with another value of 'least' than main will have")
    expect(button(changes, "Row differences")).to_have_count(0)
    button(item(changes, "total"), "Rehearse").click()
    button(item(changes, "total"), "Row differences").click()
    expect(column(item(changes, "total"), 0)).to_have_text(["50", "100"])

    button(view, "Edit the request").click()
    view.get_by_label("least = 0").check()
    button(view, "Save the request").click()
    expect(item(changes, "total")).to_contain_text("against the rows on fix, which approval gives")
    button(item(changes, "total"), "Row differences").click()
    expect(column(item(changes, "total"), 0)).to_have_text(["50", "120"])


def test_a_screen_approves_nothing_that_it_has_not_shown(lab: Lab, flow: Dataflow) -> None:
    bobs = as_user(flow, "bob").create_branch("bobs")
    bobs.transform("large", large(2))
    request = bobs.submit("Double")
    view = lab.open_screen("request", id=request.id)
    expect(button(view, "Approve")).to_be_enabled()

    bobs.transform("large", large(1000))
    bobs.submit("Double", approver="cy")
    expect(view).to_contain_text("It waits for cy to approve it.")
    bobs.submit("Double", approver=request.info.approver)

    expect(view.get_by_role("alert")).to_contain_text("This request has changed since you were shown it.")
    expect(button(view, "Approve")).to_be_disabled()
    button(view, "Show the new version").click()
    expect(button(view, "Approve")).to_be_enabled()
    button(view, "Reject").click()
    button(view, "Reject the request").click()
    expect(status(view)).to_have_text("rejected")


def test_the_author_hears_of_a_decision_and_a_revert_says_what_it_leaves(lab: Lab, flow: Dataflow) -> None:
    branch, later = flow.create_branch("fix"), flow.create_branch("later")
    branch.set_variable("least", 0)
    branch.transform("log", "from orders where amount > $least", mode="append")
    first = branch.submit("Log the orders", promote="least", approver="cy")
    as_user(flow, "cy").link.approve(first.id)
    expect(lab.page.locator(".jp-toast-message", has_text="was approved: Log the orders")).to_be_visible()
    news = lab.sidebar().get_by_label("Inbox").get_by_text("Log the orders")
    expect(news).to_be_visible()
    news.click()
    expect(status(lab.panel)).to_have_text("approved")
    expect(news).to_have_count(0)

    later.set_variable("least", 5)
    later.submit("Five", promote="least").resolve("least", "mine").approve()
    flow.main.import_frame("orders", pa.table({"id": [4], "amount": [40]}))
    flow.main.run()
    button(lab.panel, "Revert").click()
    button(lab.panel, "Submit the revert").click()
    undoing = lab.panel.locator(".bf-Request").nth(1)
    expect(undoing).to_contain_text("log keeps the 4 rows appended since that request was merged.")
    conflict = item(undoing, "Conflict over least")
    expect(conflict.get_by_role("cell")).to_have_text(["5", "20"])
    conflict.scroll_into_view_if_needed()
    button(conflict, "Take main's version").click()
    button(undoing, "Approve").click()
    expect(status(undoing)).to_have_text("approved")
    lab.panel.locator(".bf-Request").first.scroll_into_view_if_needed()
    expect(status(lab.panel).first).to_have_text("reverted")


def test_an_empty_request_and_a_column_that_comes_back_are_announced(lab: Lab, flow: Dataflow) -> None:
    branch, on = flow.create_branch("fix"), {"dataflow": flow.name, "branch": "fix"}
    form = lab.open_screen("submit", on=on)
    form.get_by_label("Title").fill("Noted")
    button(form, "Submit").click()
    expect(form.get_by_role("alert")).to_contain_text("nothing to approve")
    expect(form.get_by_role("alert")).not_to_contain_text("--")

    branch.transform("large", "select *, 'x' as note from orders")
    branch.run()
    dataset = lab.open_screen("dataset", on=on, name="large")
    button(open_tab(dataset, "Columns"), "Delete note").click()
    expect(dataset.get_by_role("alertdialog")).to_contain_text("So does approving a request")
    button(dataset, "Delete the column").click()
    expect(item(dataset, "note")).to_have_count(0)

    view = lab.open_screen("request", id=branch.submit("Noted").id)
    expect(view).to_contain_text("The column note of large was deleted on fix.")
