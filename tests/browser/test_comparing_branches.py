from playwright.sync_api import expect

from .lab import Lab
from .views import button, item, open_tab


def test_a_diff_shows_before_and_after_by_the_key_that_is_chosen(lab: Lab) -> None:
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create compared",
        "%%transform prices\nselect n as id, 'EUR' as unit, 10 * n as price from range(30) numbers(n)",
        "%dataflow deploy\n%branch create dearer",
        "%%transform prices --run\nselect n as id, 'EUR' as unit, 10 * n + (n < 13)::int as price, true as taxed\n"
        "from range(1, 32) numbers(n)",
        "%diff prices",
        "%diff",
    )
    notebook.run()
    view = notebook.output(4)
    rows = view.locator("tbody tr")

    expect(view).to_contain_text("rows are compared whole")
    expect(view.get_by_role("group", name="Schema changes")).to_contain_text("taxed: Boolean")
    expect(button(view, "14 added")).to_be_visible()

    view.get_by_label("Add a key column").select_option("unit")
    expect(view).to_contain_text("The key 'unit' repeats")
    view.get_by_label("Add a key column").select_option("id")
    button(view, "12 changed").click()
    expect(rows.first.locator("td")).to_have_text(["1", "EUR", "10", "11"])
    button(view, "Next page").click()
    expect(rows.locator("[data-mark=after]")).to_have_text(["111", "121"])
    button(view, "1 removed").click()
    expect(rows.locator("td")).to_have_text(["0", "EUR", "0", ""])

    columns = open_tab(view, "Columns")
    expect(item(columns, "price")).to_contain_text("changed in 12 rows")
    expect(item(columns, "unit").get_by_role("img")).to_have_accessible_name("EUR: 30 → 31")

    whole = notebook.output(5)
    expect(whole.get_by_label("Code of prices")).to_contain_text("true as taxed")
    expect(whole.get_by_role("region", name="Data")).to_contain_text("14 rows added 13 rows removed")
