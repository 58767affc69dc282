"""A form does what it shows, and says so before it takes rows away."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from branchflow_jupyter import connect
from branchflow_jupyter.client import Dataflow

from ..support import batch, ids, take
from .lab import Lab
from .views import button, column, item, node, open_tab


@pytest.fixture
def flow(lab: Lab, request: pytest.FixtureRequest) -> Dataflow:
    """s (replace) → log (append), as a draft that has taken the batch 1."""
    dataflow = connect(f"{lab.server.url}?token={lab.server.token}").create_dataflow(
        request.node.originalname
    )
    dataflow.main.import_frame("s", batch(1))
    dataflow.main.transform("log", "from s", mode="append")
    dataflow.main.run()
    lab.start()
    return dataflow


def on(flow: Dataflow, branch: str = "main") -> dict[str, str]:
    return {"dataflow": flow.name, "branch": branch}


def test_the_import_form_asks_before_replacing_production_and_starts_afresh(
    lab: Lab, flow: Dataflow, tmp_path: Path
) -> None:
    flow.deploy()
    for name, text in (("today.csv", "id\n2\n"), ("people.csv", "name\nAnn\n")):
        (tmp_path / name).write_text(text)
    panel = lab.open_screen("import", on=on(flow))
    name, question = panel.get_by_role("textbox", name="Dataset"), panel.get_by_role("alertdialog")

    panel.locator("[type=file]").set_input_files(tmp_path / "today.csv")
    name.fill("S")
    panel.get_by_label("Refresh mode").select_option("replace")
    expect(panel).to_contain_text("s exists. The file replaces its 1 row.")
    button(panel, "Import").click()
    expect(question).to_contain_text("Replace s in production?")
    button(question, "Cancel").click()
    assert ids(flow.main, "s") == [1]
    button(panel, "Import").click()
    button(question, "Replace its rows").click()
    expect(button(panel, "Preview S")).to_be_visible()
    assert ids(flow.main, "s") == [2]

    panel.get_by_label("Sensitivity").select_option("confidential")
    for file in ("people", "today"):
        panel.locator("[type=file]").set_input_files(tmp_path / f"{file}.csv")
        expect(name).to_have_value(file)
        expect(panel.get_by_label("Refresh mode")).to_have_value("")
        expect(panel.get_by_label("Sensitivity")).to_have_value("confidential")


def test_a_file_that_was_edited_after_it_was_chosen_says_so(lab: Lab, flow: Dataflow, tmp_path: Path) -> None:
    (file := tmp_path / "notes.csv").write_text("id\n1\n")
    panel = lab.open_screen("import", on=on(flow))
    panel.locator("[type=file]").set_input_files(file)
    panel.get_by_role("textbox", name="Dataset").fill("kept_name")
    file.write_text("id\n1\n2\n")
    os.utime(file, (0, file.stat().st_mtime + 60))

    button(panel, "Import").click()
    expect(panel.get_by_role("alert")).to_contain_text("changed or moved since you chose it")

    with lab.page.expect_file_chooser() as chooser:
        panel.locator("[type=file]").click()
    chooser.value.set_files(file)
    button(panel, "Import").click()
    expect(button(panel, "Preview kept_name")).to_be_visible()
    assert ids(flow.main, "kept_name") == [1, 2]


def test_a_bad_import_into_a_feed_is_undone_from_the_history(lab: Lab, flow: Dataflow) -> None:
    flow.deploy()
    flow.main.import_frame("s", batch(666))
    panel = lab.open_screen("dataset", on=on(flow), name="s")

    button(item(open_tab(panel, "History"), "Version 1"), "Restore").click()
    expect(panel.get_by_role("alertdialog")).to_contain_text("will not get the later imports")
    button(panel, "Restore this version").click()
    expect(panel).to_contain_text("This drops what 'log' had yet to take.")

    take(flow.main, "s", 2)
    assert ids(flow.main) == [1, 2]


def test_after_a_reset_there_are_two_ways_back_to_productions_rows(lab: Lab, flow: Dataflow) -> None:
    flow.deploy()
    branch = flow.create_branch("fix")
    panel = lab.open_screen("dataset", on=on(flow, "fix"), name="s")

    for way, confirm, inherited in (
        ("Clone", "Take production's rows", False),
        ("Discard", "Discard the copy", True),
    ):
        branch.reset("s")
        expect(panel.locator("header")).to_contain_text("0 rows")
        button(panel, way).click()
        button(panel, confirm).click()
        expect(column(panel, 0)).to_have_text(["1"])
        assert branch.dataset("s").info.origin.inherited == inherited
    expect(button(panel, "Discard")).to_have_count(0)


def test_deleting_an_append_step_in_a_draft_says_that_its_rows_go(lab: Lab, flow: Dataflow) -> None:
    panel = lab.open_screen("graph", on=on(flow))
    node(panel, "log").click()
    button(panel, "Delete").click()
    expect(panel.get_by_role("alertdialog")).to_contain_text("with the 1 row that it has appended")


def test_the_variable_form_keeps_a_text_and_takes_a_number_for_one(lab: Lab, flow: Dataflow) -> None:
    flow.main.set_variable("city", "it's\nOslo")
    sidebar = lab.sidebar()
    sidebar.get_by_label("Dataflow", exact=True).select_option(flow.name)
    tab = open_tab(sidebar, "Variables")

    item(tab, "city").get_by_role("button").first.click()
    expect(tab.get_by_role("textbox", name="Value")).to_have_value("it's\nOslo")
    button(tab, "Set a variable").click()
    tab.get_by_role("textbox", name="Name").fill("factor")
    tab.get_by_role("textbox", name="Value").fill("2")
    button(tab, "Set").click()

    expect(item(tab, "factor")).to_be_visible()
    assert {each.name: each.type for each in flow.main.variables()} == {"city": "text", "factor": "number"}


def test_a_filter_takes_markup_for_text_and_a_date_for_its_whole_day(lab: Lab, flow: Dataflow) -> None:
    flow.main.transform(
        "t",
        "from (values ('<b>Oslo', timestamp '2024-03-15 10:00'), ('Lima', timestamp '2024-03-16')) t(city, seen)",
    )
    flow.main.run("t")
    panel = lab.open_screen("dataset", on=on(flow), name="t")
    button(panel, "Filter").click()

    for name, typed, expected in (
        ("city", "<b>", "<b>Oslo"),
        ("city", "> K", "Lima"),
        ("seen", "= 2024-03-15", "<b>Oslo"),
    ):
        panel.get_by_label("Filter city").fill("")
        panel.get_by_label(f"Filter {name}").fill(typed)
        expect(column(panel, 0)).to_have_text([expected])
    panel.get_by_label("Filter seen").fill("> 31/12/24")
    expect(panel.get_by_role("alert")).to_contain_text("year first")
