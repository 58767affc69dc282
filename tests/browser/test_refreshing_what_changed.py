"""An analyst chooses how datasets take new rows and how they are partitioned, and sees what a run then does."""

from pathlib import Path

from playwright.sync_api import expect

from branchflow_jupyter import connect

from ..refreshing.conftest import FEBRUARY, JANUARY, MARCH, rows, sales
from .lab import Lab
from .views import button, item, node, open_tab


def test_an_analyst_keeps_customers_up_to_date_from_files_of_changes(lab: Lab, tmp_path: Path) -> None:
    main = connect(f"{lab.server.url}?token={lab.server.token}").create_dataflow("customers").main
    on, file = {"dataflow": "customers", "branch": "main"}, tmp_path / "customers.csv"
    file.write_text("id,town,seen,gone\n1,Ayr,1,false\n2,Bath,1,false\n")
    lab.start()
    form = lab.open_screen("import", on=on)
    form.locator("[type=file]").set_input_files(file)
    form.get_by_label("Refresh mode").select_option("upsert")
    matching = form.get_by_role("group", name="Matching rows")
    expect(matching).to_contain_text("It needs a key.")
    expect(form.get_by_label("Close missing keys")).to_have_count(0)
    matching.get_by_label("Entry 1").fill("id")
    matching.get_by_label("Latest by").fill("seen")
    matching.get_by_label("Deleted when").fill("gone")
    button(form, "Import").click()
    expect(button(form, "Preview customers")).to_be_visible()
    expect(form).to_contain_text("The file updates its 2 rows by key")

    (file := tmp_path / "changes.csv").write_text("id,town,seen,gone\n1,Cork,2,false\n2,Bath,2,true\n")
    form.locator("[type=file]").set_input_files(file)
    form.get_by_label("Dataset", exact=True).fill("customers")
    expect(matching.get_by_label("Latest by")).to_have_value("seen")
    button(form, "Import").click()
    expect(form).to_contain_text("The file updates its 1 row by key")
    assert rows(main, "customers") == [(1, "Cork", 2, False)]
    dataset = lab.open_screen("dataset", on=on, name="customers")
    expect(dataset.get_by_label("Refreshing")).to_contain_text("key id · latest by seen · deleted when gone")
    expect(open_tab(dataset, "Metadata").get_by_label("Deleted when")).to_have_value("gone")

    main.import_frame("moves", main.read("customers"))
    main.transform("towns", "select id, town from moves")
    editor = lab.open_screen("code", on=on, name="towns")
    editor.get_by_label("Refresh mode").select_option("history")
    editor.get_by_role("group", name="Key").get_by_label("Entry 1").fill("id")
    editor.get_by_label("Close missing keys").check()
    # What the mode that is saved has no use for is left out, and so is not refused.
    editor.get_by_label("Refresh mode").select_option("upsert")
    button(editor, "Save and run").click()
    expect(item(editor, "towns")).to_contain_text("computed")
    expect(editor.get_by_label("Refresh mode").first).to_be_disabled()
    assert main.transformation("towns").cell.startswith("%%transform towns --mode upsert --key id\n")
    graph = lab.open_screen("graph", on=on)
    node(graph, "towns").click()
    expect(graph.get_by_label("Actions on towns")).to_contain_text("SQL · upsert")
    button(graph, "Reset data").click()
    expect(graph.get_by_role("alertdialog")).to_contain_text("does not bring back batches")
    button(graph, "Cancel").click()
    button(graph, "Delete").click()
    expect(graph.get_by_role("alertdialog")).to_contain_text("with the 1 row that it has gathered")


def test_an_analyst_partitions_a_table_so_that_a_late_row_recomputes_one_month(lab: Lab) -> None:
    dataflow = connect(f"{lab.server.url}?token={lab.server.token}").create_dataflow("monthly")
    first = sales((JANUARY, 1, 10), (FEBRUARY, 1, 30), (MARCH, 2, 40))
    dataflow.main.import_frame("sales", first, mode="append")
    dataflow.main.transform("daily", "select day, sum(amount) as amount from sales group by day")
    dataflow.main.transform("total", "select sum(amount) as amount from daily")
    dataflow.deploy()
    on = lab.server.branch("monthly", "by-month")
    lab.start()

    dataset = lab.open_screen("dataset", on=on, name="daily")
    form = open_tab(dataset, "Metadata")
    expect(form.get_by_label("Refresh mode")).to_be_disabled()
    expect(form.get_by_label("Latest by")).to_have_count(0)
    form.get_by_role("group", name="Partition by").get_by_label("Entry 1").fill("month(day)")
    button(form, "Save").click()
    expect(dataset).to_contain_text(
        "Approval, or a run of this step, moves its rows into partitions by month(day)"
    )

    submitted = lab.server.call("request.submit", on=on, title="Partition by month")
    request = lab.open_screen("request", id=submitted["id"])
    expect(request.get_by_role("row", name="Partition by")).to_contain_text("none of their values")
    expect(request).to_contain_text("daily is repartitioned, keeping its rows")
    button(request, "Approve").click()
    dataset = lab.open_screen("dataset", on=on | {"branch": "main"}, name="daily")
    expect(dataset.get_by_label("Refreshing")).to_contain_text("3 partitions by month(day)")
    expect(dataset).not_to_contain_text("moves its rows")
    open_tab(dataset, "Metadata")

    dataflow.main.import_frame("sales", sales((JANUARY, 2, 5)))
    run = lab.open_screen("run", id=dataflow.main.run().id)
    expect(item(run, "daily")).to_contain_text("1 of 3 partitions.")
    expect(item(run, "total")).to_contain_text("Whole, because")
