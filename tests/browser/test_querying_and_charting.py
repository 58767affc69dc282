import json
import os

import openpyxl
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import Locator, Route, expect

from ..server.leaving import ENDLESS, worker_writing_in
from ..support import eventually
from .lab import Lab
from .views import button, column, open_tab

SALES = "from (values ('<b>Oslo', 1.5), ('Lima', 2), ('Lima', 4), ('Rome', null)) t(\"the city\", paid)"


def points(view: Locator) -> Locator:
    """What a chart tells those who cannot see it."""
    return view.locator("canvas li")


def cancel_an_endless_query(lab: Lab, view: Locator) -> None:
    view.get_by_label("SQL").fill(ENDLESS)
    button(view, "Run").click()
    worker = worker_writing_in(lab.server.root / ".branchflow", os.getpid())
    expect(view.get_by_role("region", name="Query").locator(".bf-Grid")).to_have_count(0)
    button(view, "Cancel").click()
    expect(view).to_contain_text("The query was cancelled.")
    eventually(lambda: not worker.is_running())


def test_a_query_is_completed_followed_exported_cancelled_and_saved(lab: Lab) -> None:
    main = lab.server.draft("asked", order=SALES)
    lab.server.deploy("asked")
    fix = lab.server.branch("asked", "fix")
    lab.start()

    button(lab.open_screen("dataset", on=main, name="order"), "Query").click()
    panel = lab.panel
    sql = panel.get_by_label("SQL")
    expect(sql).to_have_text('select * from "order"')
    button(panel, "Save as a transformation").click()
    panel.get_by_label("Name").fill("large")
    button(panel, "Save").click()
    expect(panel.get_by_role("alert")).to_contain_text("Create a branch")
    button(panel.get_by_role("form"), "Cancel").click()

    def set_least(text: str) -> None:
        lab.server.call(
            "variable.set", on=fix, name="least", value={"type": "text", "text": text}, as_it_looks=True
        )

    set_least("2")
    lab.open_screen("sql", on=fix)
    expect(sql).to_contain_text("a_dataset")
    for typed, option in (
        ("from o", '"order"'),
        (" where paid >= $l", "$least"),
        (" order by th", '"the city"'),
    ):
        sql.press_sequentially(typed)
        expect(
            panel.locator(".cm-tooltip-autocomplete:not([class*=disabled]) .cm-completionLabel")
        ).to_have_text([option])
        sql.press("Tab")
    text = 'from "order" where paid >= $least order by "the city"'
    expect(sql).to_have_text(text)
    sql.press("Shift+Enter")
    expect(column(panel, 0)).to_have_text(["Lima", "Lima"])

    sql.fill("select 1")
    expect(panel).to_contain_text("These rows are from before your edit.")
    expect(button(panel, "CSV")).to_be_disabled()
    set_least("4")
    expect(column(panel, 1)).to_have_text(["4.0"])

    cancel_an_endless_query(lab, panel)

    sql.fill("select 'é' as word, timestamptz '2024-01-01 00:00+00' as moment")
    button(panel, "Run").click()
    files = {}
    for name in ("CSV", "Parquet", "Excel"):
        with lab.page.expect_download() as download:
            button(panel, name).click()
        files[name] = lab.server.root / download.value.suggested_filename
        download.value.save_as(files[name])
    assert files["CSV"].read_text("utf-8-sig").startswith("word,moment\né,")
    assert pq.read_table(files["Parquet"])["word"].to_pylist() == ["é"]
    assert openpyxl.load_workbook(files["Excel"]).active["A2"].value == "é"
    expect(panel).to_contain_text("Exported the query's 1 row as query.xlsx. Excel has no time zones")

    sql.fill(text)
    lab.command("application:close")
    button(lab.page.locator(".bf-Dialog"), "Cancel").click()
    button(panel, "Save as a transformation").click()
    panel.get_by_label("Name").fill("ORDER")
    button(panel, "Save").click()
    expect(panel.get_by_role("alert")).to_contain_text("There is already a transformation")
    panel.get_by_label("Name").fill("large")
    button(panel, "Save").click()
    expect(panel.get_by_label("Code of large")).to_have_text(text)
    assert lab.server.call("transformation.get", on=fix, name="large")["code"].strip() == text
    lab.bring_forward("Query on fix")
    expect(sql).to_have_text(text)
    lab.command("application:close")
    expect(lab.page.get_by_role("tab", name="Query on fix")).to_have_count(0)


@pytest.mark.usefixtures("saving_widget_state")
def test_a_notebook_charts_the_filtered_rows_and_saves_none_of_them(lab: Lab) -> None:
    lab.server.draft("charted", sales=SALES)
    lab.server.deploy("charted")
    notebook = lab.new_notebook("%load_ext branchflow_jupyter\n%dataflow use charted", "%dataset show sales")
    notebook.run()
    view = notebook.output(1)

    chart = open_tab(view, "Chart")
    expect(chart.get_by_role("img")).to_have_accessible_name("A bar chart of sum of paid by the city")
    expect(points(chart)).to_have_text(["Lima: 6", "<b>Oslo: 1.5"])
    expect(chart).to_contain_text("Left out: 1 row where 'paid' is null.")
    painted = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    eventually(lambda: chart.get_by_role("img").evaluate(painted))
    chart.get_by_label("Measure").select_option("mean")
    button(view, "Filter").click()
    view.get_by_label("Filter the city").fill("lim")
    expect(points(chart)).to_have_text(["Lima: 3"])
    for kind in ("line", "scatter"):
        chart.get_by_label("Kind of chart").select_option(kind)
        expect(chart.get_by_role("img", name=f"A {kind} chart")).to_be_visible()

    state = json.dumps(notebook.save()["metadata"]["widgets"])
    assert "bf-Chart" in state
    assert [word for word in ("Lima", "_metasets") if word in state] == []

    button(view, "Query").click()
    cancel_an_endless_query(lab, view)


@pytest.mark.usefixtures("saving_widget_state")
def test_a_diff_charts_both_sides_whole_and_saves_neither(lab: Lab) -> None:
    main = lab.server.draft("recharted", sales=SALES)
    lab.server.call("dataset.set", on=main, name="sales", edit={"sensitivity": "confidential"})
    lab.server.deploy("recharted")
    fix = lab.server.branch("recharted", "fix")

    def change(lima: int) -> None:
        lab.server.save(fix, "sales", SALES.replace("4)", f"{lima})").replace("'Rome', null", "'Bern', 1"))
        lab.server.wait_for_run(lab.server.call("run.start", on=fix, targets=["sales"])["id"])

    change(7)
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow use recharted\n%branch switch fix", "%diff sales"
    )
    notebook.run()

    chart = open_tab(notebook.output(1), "Chart")
    expect(points(chart)).to_have_text(
        ["Lima (main): 6", "<b>Oslo (main): 1.5", "Lima (fix): 9", "<b>Oslo (fix): 1.5", "Bern (fix): 1"]
    )
    expect(chart).to_contain_text("Left out: 1 row before and 0 after where 'paid' is null.")
    expect(chart).to_contain_text("Before: main, 4 rows")
    saved = notebook.save()
    assert [cell for cell in saved["cells"] if "Lima" in json.dumps(cell)] == []
    assert "Lima" not in json.dumps(saved["metadata"])

    chart = open_tab(lab.open_screen("diff", on=fix, name="sales"), "Chart")
    chart.get_by_label("Measure").select_option("max")
    expect(points(chart).filter(has_text="Lima")).to_have_text(["Lima (main): 4", "Lima (fix): 7"])
    change(8)
    expect(points(chart).filter(has_text="Lima")).to_have_text(["Lima (main): 4", "Lima (fix): 8"])
    expect(chart).to_be_visible()


def test_an_export_goes_on_when_the_rows_are_updated(lab: Lab) -> None:
    main = lab.server.draft("exported")

    def set_word(text: str) -> None:
        lab.server.call("variable.set", on=main, name="word", value={"type": "text", "text": text})

    set_word("early")
    lab.start()
    panel = lab.open_screen("sql", on=main)
    panel.get_by_label("SQL").fill("select $word as word")
    button(panel, "Run").click()
    expect(column(panel, 0)).to_have_text(["early"])
    held: list[Route] = []
    lab.page.route("**/branchflow/api/rows.export*", lambda route: held.append(route))

    button(panel, "CSV").click()
    set_word("late")
    expect(column(panel, 0)).to_have_text(["late"])
    expect(panel).to_contain_text("Exporting query.csv…")
    with lab.page.expect_download() as download:
        held[0].continue_()

    assert download.value.path().read_text("utf-8-sig").split() == ["word", "early"]


def test_a_look_that_the_browser_writes_onto_a_line_of_code_does_not_show(lab: Lab) -> None:
    main = lab.server.draft("restyled")
    lab.start()
    line = lab.open_screen("sql", on=main).locator(".cm-line")

    before, after = line.evaluate(
        """line => {
            const look = () => ["color", "fontWeight"].map((name) => getComputedStyle(line)[name]);
            const before = look();
            Object.assign(line.style, { color: "green", fontWeight: "700" });
            return [before, look()];
        }"""
    )

    assert after == before
