"""A dataset is rebuilt, erased from and renamed by mouse, and its request says what goes."""

from collections.abc import Iterator

import pytest
from playwright.sync_api import Locator, expect

from branchflow_jupyter import connect
from branchflow_jupyter.client import Branch, Dataflow

from ..correcting.conftest import events, rows, types
from ..support import merge
from .lab import Lab
from .views import button, column, item, node

WITHOUT_BO = "select * from events where customer <> 'bo'"


@pytest.fixture
def flow(lab: Lab, request: pytest.FixtureRequest) -> Iterator[Dataflow]:
    """A draft of the page's user: events (append) → log (append), and events → totals."""
    project = connect(f"{lab.server.url}?token={lab.server.token}", lab.server.call("whoami")["user"])
    dataflow = project.create_dataflow(request.node.name[5:45])
    dataflow.main.import_frame("events", events((1, "ada", 10), (2, "bo", 20)), mode="append")
    dataflow.main.transform("log", "select id, customer, amount from events", mode="append")
    dataflow.main.transform(
        "totals", "select customer, sum(amount)::bigint as amount from events group by all"
    )
    lab.start()
    yield dataflow
    dataflow.delete()


def screen(lab: Lab, flow: Dataflow, view: str, branch: str, **at: str) -> Locator:
    return lab.open_screen(view, on={"dataflow": flow.name, "branch": branch}, **at)


def submit(lab: Lab, branch: Branch, title: str) -> None:
    """Its toast would otherwise lie over Approve."""
    branch.submit(title)
    button(lab.page.get_by_role("alert").filter(has_text=title), "Open the request").click()


def rebuild_form(view: Locator, query: str) -> Locator:
    button(view, "Rebuild").click()
    form = view.get_by_role("form", name="Rebuild events")
    expect(form.locator(".cm-content")).to_have_text("select * from events")
    form.locator(".cm-content").fill(query)
    return form


def test_a_query_rebuilds_a_source_through_a_request(lab: Lab, flow: Dataflow) -> None:
    flow.deploy()
    branch, _ = flow.create_branch("fix"), flow.create_branch("older")
    view = screen(lab, flow, "dataset", "main", name="events")
    button(view, "Rebuild").click()
    expect(view.get_by_role("alertdialog", name="events cannot be rebuilt here")).to_contain_text("branch")

    screen(lab, flow, "dataset", "fix", name="events")
    query = "select * replace (amount * 2 as amount) from events"
    form = rebuild_form(view, query)
    button(form, "Cancel").click()
    button(lab.page.get_by_role("dialog"), "Cancel").click()
    form.get_by_role("group", name="Partition by").get_by_role("textbox").fill("customer")
    button(form, "Rebuild it").click()
    expect(view).to_contain_text("2 partitions by customer")
    expect(form).to_have_count(0)
    button(rebuild_form(view, query), "Rebuild it").click()
    expect(form).to_contain_text("Use Apply again to apply it once more")
    form.get_by_label("Apply again").check()
    button(form, "Rebuild it").click()
    expect(form).to_have_count(0)
    assert rows(branch, "events") == [(1, "ada", 40), (2, "bo", 80)]
    button(view, "Undo the rebuild").click()
    button(view, "Undo it").click()
    expect(view).to_contain_text("The rebuild is undone.")

    submit(lab, branch, "Double")
    expect(item(view, "Rebuild of events")).to_contain_text(query)
    expect(item(view, "Rebuild of events")).to_contain_text("No column goes")
    button(view, "Approve").click()
    button(view, "Revert").click()
    expect(view.get_by_role("alertdialog")).to_contain_text("events goes back to what it was")
    assert rows(flow.main, "totals") == [("ada", 20), ("bo", 40)]

    screen(lab, flow, "dataset", "older", name="events")
    expect(view).to_contain_text("Production has rebuilt events")
    button(view, "Update").click()
    expect(item(view, "events")).to_contain_text("It is rebuilt by a query.")


def test_an_update_says_which_imported_rows_it_deletes(lab: Lab, flow: Dataflow) -> None:
    flow.main.import_frame("daily", events((2, "bo", 2)))
    flow.deploy()
    mine, other = flow.create_branch("mine"), flow.create_branch("other")
    mine.rebuild("daily", "select * replace (amount + 1 as amount) from daily")
    mine.import_frame("daily", events((9, "zed", 90)))
    other.rebuild("daily", "select * replace (amount * 10 as amount) from daily")
    merge(other)

    view = screen(lab, flow, "update", "mine")
    expect(view).to_contain_text("Updating deletes this branch's own 1 row of daily.")
    assert rows(mine, "daily") == [(9, "zed", 90)]
    button(view, "Update and delete the rows").click()

    expect(view).to_contain_text("Deleted this branch's own 1 row of daily.")


def test_an_erasure_with_an_exemption_is_confirmed(lab: Lab, flow: Dataflow) -> None:
    flow.deploy()
    branch = flow.create_branch("forget")
    view = screen(lab, flow, "dataset", "forget", name="events")
    form = rebuild_form(view, WITHOUT_BO)
    form.get_by_label("Erase what").check()
    expect(form.get_by_role("alert")).to_contain_text("It cannot be undone.")
    form.get_by_role("checkbox", name="log").check()
    button(form, "Rebuild it").click()
    expect(view).to_contain_text("Nothing is erased until a request is approved.")

    submit(lab, branch, "Forget one customer")
    expect(item(view, "Rebuild of events")).to_contain_text("1 of its 2 rows goes")
    expect(item(view, "Rebuild of events")).to_contain_text("The values stay in 'log'")
    button(view, "Approve").click()
    expect(view.get_by_role("alertdialog")).to_contain_text("It cannot be reverted.")
    assert len(rows(flow.main, "events")) == 2
    button(view, "Approve and erase").click()

    expect(view).to_contain_text("It erased values, so it cannot be reverted.")
    assert [len(rows(flow.main, name)) for name in ("events", "log")] == [1, 2]


def test_a_draft_asks_before_it_erases(lab: Lab, flow: Dataflow) -> None:
    flow.main.run()
    graph = screen(lab, flow, "graph", "main")
    node(graph, "events").click()
    form = rebuild_form(graph, WITHOUT_BO)
    form.get_by_label("Erase what").check()
    button(form, "Rebuild and erase").click()
    button(form, "Erase for good").click()
    expect(form).to_contain_text("give the erasure Exempt: log")
    form.get_by_role("checkbox", name="log").check()
    button(form, "Rebuild and erase").click()
    expect(form.get_by_role("alertdialog")).to_contain_text("erased at once")
    button(form, "Erase for good").click()

    expect(graph).to_contain_text("What it dropped is erased.")
    assert [each.row_count for each in flow.main.history("events")] == [1]

    node(graph, "log").click()
    button(graph, "Rebuild").click()
    graph.get_by_label("With every step downstream").check()
    button(graph, "Rebuild it").click()
    expect(graph).to_contain_text("Rebuilt log and the steps downstream on main.")
    assert rows(flow.main, "log") == [(1, "ada", 10)]


def test_open_screens_follow_a_rename_and_its_conflict_is_resolved(lab: Lab, flow: Dataflow) -> None:
    flow.deploy()
    branch, other = flow.create_branch("fix"), flow.create_branch("other")
    view = screen(lab, flow, "code", "fix", name="totals")
    view.locator(".cm-content").fill("select 'unsaved' from events")
    screen(lab, flow, "dataset", "fix", name="totals")
    button(view, "Rename").click()
    view.get_by_label("New name").fill("sums")
    button(view, "Rename it").click()

    expect(view.get_by_role("region", name="Dataset sums")).to_contain_text("Renamed 'totals' to 'sums'.")
    screen(lab, flow, "dataset", "fix", name="sums")
    tabs = lab.page.locator("#jp-main-dock-panel").get_by_role("tab", name=" on fix")
    tabs.first.click()
    expect(view.get_by_role("region", name="Transformation sums")).to_contain_text("'unsaved'")
    expect(tabs).to_have_text(["sums on fix", "sums on fix"])
    lab.wait_until_layout_is_saved()
    lab.start()
    expect(tabs).to_have_text(["sums on fix", "sums on fix"])

    other.rename("totals", "amounts")
    other.rename("events", "sales")
    merge(other)
    lab.open_screen("request", id=branch.submit("Rename").id)
    expect(item(view, "Conflict over sums")).to_contain_text("Both branches renamed it")
    button(view, "Keep my name").click()
    expect(item(view, "Rename of amounts")).to_have_text("amounts becomes sums")
    expect(item(view, "sums")).to_contain_text("renamed from amounts")
    expect(button(view, "Approve")).to_be_enabled()


def test_the_editor_saves_with_a_rebuild(lab: Lab, flow: Dataflow) -> None:
    flow.deploy()
    branch = flow.create_branch("fix")
    view = screen(lab, flow, "code", "fix", name="log")
    view.locator(".cm-content").fill("select id::bigint as id, amount from events")
    expect(view.get_by_label("Refresh mode")).to_be_disabled()

    view.get_by_label("Save with a rebuild").check()
    view.get_by_label("Refresh mode").select_option("replace")
    button(view, "Save and rebuild").click()

    expect(view.locator(".bf-Run")).to_have_attribute("data-status", "succeeded")
    expect(view.get_by_label("Save with a rebuild")).not_to_be_checked()
    assert (types(branch, "log"), branch.dataset("log").info.mode) == (
        {"id": "Long", "amount": "Long"},
        "replace",
    )

    # Saved and not run, as when its run has failed.
    edit = {"language": "sql", "code": "select id * 10 as id from events order by id"}
    lab.server.call(
        "transformation.save",
        on={"dataflow": flow.name, "branch": "fix"},
        name="log",
        edit=edit,
        rebuild=True,
    )
    button(view, "Preview").click()
    expect(view).to_contain_text("log has yet to be rebuilt on fix.")
    button(view, "Run with downstream").click()
    expect(column(view, 0)).to_have_text(["10", "20"])
