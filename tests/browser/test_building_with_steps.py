from playwright.sync_api import expect

from .lab import Lab
from .views import button, column, node, open_tab


def test_a_transformation_is_built_from_real_columns_and_reopened_from_the_graph(lab: Lab) -> None:
    main = lab.server.draft(
        "built",
        sales="from (values ('a', 1), ('a', 20), ('a', 30), ('b', 4)) as t(shop, amount)",
        shops="select 'a' as code, 'Oslo' as city",
    )
    lab.server.wait_for_run(lab.server.call("run.start", on=main)["id"])
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow use built", "%transform build totals"
    )
    notebook.run()
    form = notebook.output(1)

    form.get_by_label("Dataset", exact=True).select_option("sales")
    expect(column(form, 1)).to_have_text(["1", "20", "30", "4"])
    form.get_by_label("Add a step").select_option("filter")
    form.get_by_label("Keep the rows where", exact=True).fill("amonut > 10")
    expect(form.get_by_role("note")).to_contain_text("Step 2 (filter)")
    form.get_by_label("Keep the rows where", exact=True).fill("10 <")
    form.get_by_label("Add a column to Keep the rows where").select_option("amount")
    expect(column(form, 1)).to_have_text(["20", "30"])

    form.get_by_label("Add a step").select_option("join")
    form.get_by_label("Dataset", exact=True).select_option("shops")
    form.get_by_label("Column 1", exact=True).select_option("shop")
    form.get_by_label("Their column 1").select_option("code")
    form.get_by_label("Add a step").select_option("aggregate")
    form.get_by_label("Group by").select_option("city")
    form.get_by_label("Name 1").fill("total")
    form.get_by_label("Expression 1", exact=True).fill("sum(amount)")
    expect(form.locator(".bf-Grid tbody td")).to_have_text(["Oslo", "50"])
    expect(open_tab(form, "SQL")).to_contain_text("group by", ignore_case=True)
    button(form, "Save and run").click()
    expect(form.locator(".bf-Run")).to_have_attribute("data-status", "succeeded")

    panel = lab.open_screen("graph", on=main)
    node(panel, "totals").click()
    button(panel, "Edit the steps").click()
    expect(panel.locator(".bf-Grid tbody td")).to_have_text(["Oslo", "50"])
    panel.get_by_role("button", name="Filter rows").click()
    expect(column(panel, 1)).to_have_text(["20", "30"])


def test_fill_nulls_saves_what_it_previews(lab: Lab) -> None:
    main = lab.server.draft("filled", people="select null::varchar as city, 'Rome' as bill_city")
    lab.server.wait_for_run(lab.server.call("run.start", on=main)["id"])
    lab.start()
    form = lab.open_screen("code", on=main, name="whole", language="steps")

    form.get_by_label("Dataset", exact=True).select_option("people")
    form.get_by_label("Add a step").select_option("fill_nulls")
    form.get_by_label("Column 1", exact=True).select_option("city")
    form.get_by_label("Value 1", exact=True).fill("bill_city")
    expect(form.locator(".bf-Grid tbody td")).to_have_text(["bill_city", "Rome"])
    button(form, "Save and run").click()
    expect(form.locator(".bf-Run")).to_have_attribute("data-status", "succeeded")

    saved = lab.open_screen("dataset", on=main, name="whole")
    expect(saved.get_by_role("tab", name="History")).to_be_visible()
    expect(saved.locator(".bf-Grid tbody td")).to_have_text(["bill_city", "Rome"])
