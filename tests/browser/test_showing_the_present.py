"""Whatever a screen shows follows the project, and fits the room that it has."""

import pytest
from playwright.sync_api import Locator, expect

from branchflow_jupyter import Refused, connect
from branchflow_jupyter.client import Project

from ..support import batch
from .lab import Lab
from .views import button, column, item, node, open_tab

PRICES = "select n as id, 'a' as tag, {price} as price from range(200) numbers(n)"


@pytest.fixture
def project(lab: Lab) -> Project:
    return connect(f"{lab.server.url}?token={lab.server.token}")


def in_view(view: Locator) -> Locator:
    view.scroll_into_view_if_needed()
    return view


def test_a_cells_screens_follow_the_project_and_come_back_current_after_a_reload(
    lab: Lab, project: Project
) -> None:
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create present\n%variable set factor 2",
        "%%run_transform wide\nselect 1 as kept, 2 as doomed",
        "%query select kept * $factor from wide",
        "%dataset show wide",
    )
    notebook.run()
    notebook.save()
    main = project.dataflow("present").main
    query = in_view(notebook.output(2))

    main.set_variable("factor", 5)
    expect(column(query, 0)).to_have_text(["5"])
    button(query, "Show the cell's result").click()
    expect(column(query, 0)).to_have_text(["2"])

    main.drop_column("wide", "doomed")
    main.set_metadata("wide", labels=["first"])
    notebook.reload()
    preview = in_view(notebook.output(3))
    expect(preview.locator(".bf-Grid-name")).to_have_text(["kept"])
    form = open_tab(preview, "Metadata")
    form.get_by_label("Add a label").fill("mine")
    form.get_by_label("Add a label").press("Enter")
    main.set_metadata("wide", labels=["first", "theirs"])
    expect(button(form, "Remove theirs")).to_be_visible()
    button(form, "Save").click()
    expect(preview).to_contain_text("Saved as version")
    assert set(main.dataset("wide").info.labels) == {"first", "mine", "theirs"}

    lab.server.call("transformation.delete", on={"dataflow": "present", "branch": "main"}, name="wide")
    expect(preview.get_by_role("note").first).to_contain_text("This is how it last was.")


def test_panels_follow_runs_and_variables_and_fill_their_height(lab: Lab, project: Project) -> None:
    flow = project.create_dataflow("followed")
    flow.main.set_variable("least", 0)
    flow.main.transform("prices", PRICES.format(price="0.3::double"), key="id")
    lab.server.save(
        {"dataflow": "followed", "branch": "main"}, "dear", "- from: prices\n- filter: id >= $least", "steps"
    )
    flow.deploy()
    branch, on = flow.create_branch("fix"), {"dataflow": "followed", "branch": "fix"}
    lab.start()

    def change(price: str, tag: str = "'a'") -> None:
        branch.transform("prices", PRICES.format(price=price).replace("'a'", tag))
        branch.run("prices")

    panel = lab.open_screen("code", on=on, name="dear")
    expect(panel).to_contain_text("A preview of 200 rows")
    expect(button(panel, "Next page")).to_be_in_viewport(ratio=1)
    branch.set_variable("least", 150)
    expect(panel).to_contain_text("A preview of 50 rows")

    panel = lab.open_screen("branch-diff", on=on)
    expect(panel).to_contain_text("The same rows on both: prices")
    change("0.1::double + 0.2::double")
    expect(item(panel.get_by_role("region", name="Data"), "prices")).to_contain_text("200 rows changed")
    branch.transform("unrun", "from prices")
    expect(panel.get_by_role("note").first).to_contain_text("Run what is stale in the graph fills them.")
    lab.open_screen("branch-diff", on=on, tolerance=1e-9)
    expect(panel).to_contain_text("prices. Floats within 1e-9 count as equal.")

    panel = lab.open_screen("diff", on=on, name="prices")
    expect(panel.locator("tbody tr").nth(20)).to_be_in_viewport()
    expect(button(panel, "Next page")).to_be_in_viewport(ratio=1)
    panel.get_by_label("Tolerance for floats").select_option("1e-9")
    expect(panel).to_contain_text("No row differs")
    change("0.1::double + 0.2::double", "if(n = 7, 'a ', 'a')")
    expect(panel.locator("[data-mark]")).to_have_text(["a", "a␣"])
    button(panel, "Remove id").click()
    expect(panel.locator("tbody th")).to_contain_text(["removed", "added"])

    panel = lab.open_screen("dataset", on=on, name="prices")
    rows = panel.locator("tbody tr")
    expect(rows.nth(20)).to_be_in_viewport()
    expect(button(panel, "Next page")).to_be_in_viewport(ratio=1)
    lab.page.set_viewport_size({"width": 1280, "height": 1200})
    expect(rows.nth(32)).to_be_in_viewport()
    button(panel, "Filter").click()
    panel.get_by_label("Filter id").fill("7")
    expect(column(panel, 1)).to_have_text(["a "])
    change("0.3::double", "'b'")
    expect(column(panel, 1)).to_have_text(["b"])

    sidebar = lab.sidebar()
    sidebar.get_by_label("Dataflow", exact=True).select_option("followed")
    sidebar.get_by_label("Branch", exact=True).select_option("fix")
    expect(sidebar.get_by_title("Compare with production")).to_contain_text("2 changes")
    tabs = sidebar.get_by_role("tab")
    expect(tabs).to_have_count(9)
    assert len(set(tabs.evaluate_all("all => all.map(tab => tab.offsetTop)"))) == 1
    expect(tabs.last).to_be_in_viewport(ratio=1)


def test_the_graph_says_which_check_a_source_failed(lab: Lab, project: Project) -> None:
    main = project.create_dataflow("checked").main
    main.import_frame("s", batch(1), key="id")
    lab.start()
    graph = lab.open_screen("graph", on={"dataflow": "checked", "branch": "main"})
    expect(node(graph, "s", "up to date")).to_be_visible()

    with pytest.raises(Refused):
        main.import_frame("s", batch(2, 2))

    expect(node(graph, "s", "failed")).to_be_visible()
    expect(graph.get_by_role("alert")).to_contain_text("is unique failed on 2 rows")
    button(graph, "Show the run").click()
    expect(column(lab.panel, 0)).to_have_text(["2", "2"])
