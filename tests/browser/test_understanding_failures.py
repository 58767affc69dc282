"""A failure on a screen names controls and counts lines as its reader sees them."""

from pathlib import Path

from playwright.sync_api import expect

from branchflow_jupyter import connect

from ..support import batch, ids
from .lab import Lab
from .views import button

LAZY = """import polars as pl
def transform(s: pl.LazyFrame):
    return s.select("idd")"""


def test_a_failure_names_the_controls_and_the_lines_that_are_in_view(lab: Lab, tmp_path: Path) -> None:
    main = connect(f"{lab.server.url}?token={lab.server.token}").create_dataflow("failing").main
    main.import_frame("s", batch(1))
    main.transform("lazy", LAZY, language="python")
    main.transform("log", "select if(id = 666, error('bad'), id) as id from s", mode="append")
    main.run("log")
    for number in (666, 2):
        main.import_frame("s", batch(number))
    on = {"dataflow": "failing", "branch": "main"}

    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow use failing", "%run_transform lazy --background"
    )
    notebook.run()
    expect(notebook.output(1).get_by_role("alert")).to_contain_text("transformation lazy, line 4:")

    panel = lab.open_screen("code", on=on, name="lazy")
    button(panel, "Run").click()
    expect(panel.get_by_role("alert")).to_contain_text("transformation lazy, line 3:")

    panel = lab.open_screen("code", on=on, name="log")
    button(panel, "Run").click()
    expect(panel.get_by_role("alert")).to_contain_text("drop it with Drop the batch beside the step.")
    button(panel, "Drop the batch").click()
    button(panel, "Drop it").click()
    expect(panel).to_contain_text("Dropped the batch that was kept for log.")
    main.run("log")
    assert ids(main) == [1, 2]

    (file := tmp_path / "days.csv").write_text("day\n01/02/2024\n")
    panel = lab.open_screen("import", on=on)
    panel.locator("[type=file]").set_input_files(file)
    button(panel, "Import").click()
    expect(panel.get_by_role("alert")).to_contain_text("Order of dates: dmy or Order of dates: mdy")
    expect(panel.get_by_label("Order of dates")).to_be_visible()
    expect(panel.get_by_role("alert")).to_be_in_viewport()
