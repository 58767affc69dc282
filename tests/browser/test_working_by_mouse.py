from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Locator, expect

from .lab import Lab
from .server import LabServer, running_lab
from .views import button, column, item, node, open_tab


@pytest.fixture
def lab_server(tmp_path: Path) -> Iterator[LabServer]:
    """The journey starts from an empty project, so it cannot share one."""
    with running_lab(tmp_path / "lab") as server:
        yield server


def create(sidebar: Locator, opener: str, name: str, confirm: str = "Create") -> None:
    button(sidebar, opener).click()
    sidebar.get_by_role("textbox", name="Name").fill(name)
    button(sidebar, confirm).click()


def test_from_an_empty_project_to_an_approved_request(lab: Lab, tmp_path: Path) -> None:
    errors: list[str] = []
    lab.page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    orders = tmp_path / "Orders.csv"
    orders.write_text("city,amount\nZürich,5\n<b>Oslo</b>,50\nLima,500\n", encoding="utf-8")
    lab.start()
    sidebar, panel = lab.sidebar(), lab.panel

    expect(sidebar).to_contain_text("This project has none yet")
    assert not (lab.server.root / ".branchflow").exists()
    create(sidebar, "Create a dataflow", "shop")
    expect(panel).to_contain_text("This dataflow is empty")
    button(panel, "Import a file").click()
    panel.locator("[type=file]").set_input_files(orders)
    button(panel, "Import").click()
    button(panel, "Preview orders").click()
    expect(column(panel, 0)).to_have_text(["Zürich", "<b>Oslo</b>", "Lima"])

    create(sidebar, "New transformation", "large", "Start writing")
    panel.get_by_label("Code of large").fill("select * from orders where amount > 10")
    button(panel, "Save and run").click()
    expect(panel.locator(".bf-Run")).to_have_attribute("data-status", "succeeded")

    button(sidebar, "Deploy").click()
    sidebar.get_by_label("Select all").check()
    button(sidebar.get_by_role("form"), "Deploy").click()
    expect(item(sidebar, "main")).to_contain_text("production")

    create(sidebar, "Create a branch", "fix/larger")
    node(panel, "large", "inherited").click()
    button(panel, "Edit the code").click()
    panel.get_by_label("Code of large").fill("select * from orders where amount > 100")
    # The editor keeps to its branch, whichever the sidebar shows.
    item(sidebar, "main").get_by_role("button").click()
    button(panel, "Save").click()
    expect(panel).to_contain_text("Saved on fix/larger")
    lab.bring_forward("shop on fix/larger")
    expect(node(panel, "large", "not run")).to_contain_text("changed")
    button(panel, "Run").click()
    expect(node(panel, "large", "up to date")).to_contain_text("1 row")

    sidebar.get_by_label("Branch", exact=True).select_option("fix/larger")
    button(sidebar, "Submit").click()
    panel.get_by_label("Title").fill("Only the largest")
    button(panel, "Submit").click()
    expect(lab.sidebar_tab).to_have_attribute("data-bf-waiting", "1")
    lab.page.get_by_role("button", name="Open the request").click()
    lab.bring_forward("Request 1")
    button(panel, "Approve").click()
    expect(panel.get_by_label("Status of the request")).to_have_text("approved")
    expect(sidebar.get_by_label("Inbox")).to_have_count(0)

    item(open_tab(sidebar, "Library"), "shop.large").click()
    expect(column(panel, 0)).to_have_text(["Lima"])
    assert errors == []
