from itertools import pairwise

from playwright.sync_api import expect

from .lab import Lab
from .views import button, column, node

WAITING = """
import time
from pathlib import Path

def transform(first):
    while not Path({gate!r}).exists():
        time.sleep(0.05)
    raise ValueError("no luck")
"""


def test_the_widget_follows_a_run_and_acts_on_its_nodes(lab: Lab) -> None:
    gate = lab.server.root / "graph-gate"
    main = lab.server.draft("drawn", first="select 7 as n", spare="from first")
    lab.server.save(main, "slow", WAITING.format(gate=str(gate)), "python")
    notebook = lab.new_notebook("%load_ext branchflow_jupyter\n%dataflow use drawn", "%dataflow graph")
    notebook.run()
    graph = notebook.output(1)

    button(graph, "Run what is stale").click()
    expect(node(graph, "slow", "running")).to_be_visible()
    expect(node(graph, "first", "computed")).to_be_visible()
    gate.touch()
    expect(node(graph, "slow", "failed")).to_be_visible()
    expect(graph.get_by_label("Failure of slow").get_by_role("alert")).to_contain_text("no luck")

    node(graph, "first").click()
    button(graph, "Preview").click()
    expect(column(graph, 0)).to_have_text(["7"])
    button(graph, "Close first on main").click()
    button(graph, "Reference").click()
    button(graph, "List it in the library").click()
    expect(graph.get_by_label("Actions on first")).to_contain_text("referenced")

    node(graph, "spare").click()
    button(graph, "Reset data").click()
    button(graph, "Reset").click()
    expect(node(graph, "spare", "up to date")).to_have_count(0)
    button(graph, "Open as a cell").click()
    expect(lab.page.locator(".jp-Cell.jp-mod-active")).to_contain_text("%%transform spare")
    button(graph, "Delete").click()
    button(graph, "Delete spare").click()
    expect(node(graph, "spare")).to_have_count(0)


def test_a_node_among_500_can_be_found_and_followed_by_keyboard(lab: Lab) -> None:
    queries = {f"t{n}": f"from t{n // 2}" if n else "select 1 as n" for n in range(500)}
    main = lab.server.draft("large", **queries)
    lab.start()
    graph = lab.open_screen("graph", on=main)
    expect(graph.locator(".bf-Node")).to_have_count(500)
    corners = graph.locator(".bf-Node").evaluate_all("all => all.map(n => [n.offsetLeft, n.offsetTop])")
    corners.sort()
    assert all(a[0] != b[0] or b[1] - a[1] >= 52 for a, b in pairwise(corners))

    graph.get_by_label("Search the graph").fill("t499")
    graph.get_by_label("Search the graph").press("Enter")
    expect(node(graph, "t499")).to_be_in_viewport(ratio=0.99)
    node(graph, "t499").press("ArrowLeft")
    expect(node(graph, "t249")).to_be_focused()
    expect(node(graph, "t249")).to_be_in_viewport(ratio=0.99)
    graph.get_by_label("Only its lineage").check()
    expect(graph.locator(".bf-Node")).to_have_count(11)

    button(graph, "Open as a cell").click()
    expect(lab.page.locator(".jp-Notebook")).to_contain_text("%dataflow use large")
    expect(lab.page.locator(".jp-Cell.jp-mod-active")).to_contain_text("from t124")
