from playwright.sync_api import expect

from .lab import Lab
from .views import button, column, item, open_tab


def test_a_branch_deletes_its_own_column_and_is_refused_productions(lab: Lab) -> None:
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create columns",
        "%%transform orders\nselect n as id, 10 * n as amount, 'old' as legacy from range(4) numbers(n)",
        "%dataflow deploy\n%branch create tidy",
        "%%transform orders --run\nselect n as id, 10 * n as amount, nullif(n, 0) as extra from range(4) numbers(n)",
        "%dataset show orders",
    )
    notebook.run()
    view = notebook.output(4)
    question = view.get_by_role("alertdialog")

    button(view, "Delete amount").click()
    expect(question).to_contain_text("Column 'amount' is in production, so it cannot be deleted.")
    expect(question.get_by_role("button")).to_have_text(["OK"])
    lab.page.keyboard.press("Escape")
    expect(button(view, "Delete amount")).to_be_focused()

    columns = open_tab(view, "Columns")
    expect(item(columns, "extra")).to_contain_text("25% null")
    expect(item(columns, "extra").get_by_role("img")).to_have_accessible_name("1: 1; 2: 1; 3: 1")
    expect(item(columns, "legacy")).to_contain_text("retired")
    expect(columns).to_contain_text("Column descriptions are not edited on a branch.")

    button(columns, "Delete extra").click()
    button(question, "Cancel").click()
    expect(columns.get_by_role("listitem")).to_have_count(4)
    button(columns, "Delete extra").click()
    button(question, "Delete the column").click()
    expect(view).to_contain_text("the next run brings it back")
    expect(open_tab(view, "Rows").locator(".bf-Grid-name")).to_have_text(["id", "amount", "legacy"])
    expect(column(view, 1)).to_have_text(["0", "10", "20", "30"])

    elsewhere = open_tab(view, "Use it elsewhere")
    expect(elsewhere).to_contain_text(f'uri="{lab.server.url}branchflow/iceberg"')
    elsewhere.get_by_label("Tool").select_option("DuckDB")
    expect(elsewhere).to_contain_text("attach 'columns@tidy'")


def test_a_source_is_described_referenced_reset_and_restored(lab: Lab) -> None:
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create upkeep\nimport pandas as pd\n"
        "frame = pd.DataFrame({'city': ['Oslo', 'Lima']})\n"
        "%dataset import others --frame frame --label geography\n%dataset import cities --frame frame",
        "%dataset show cities",
    )
    notebook.run()
    view = notebook.output(1)
    question = view.get_by_role("alertdialog")

    form = open_tab(view, "Metadata")
    form.get_by_label("Title").fill("Our cities")
    form.get_by_label("Title").press("Shift+Enter")
    form.get_by_label("Classification").select_option("gold")
    form.get_by_label("Add a label").fill("geo")
    button(form, "+ geography").click()
    form.get_by_label("Add a label").fill("draft")
    button(form, "Save").click()
    expect(view.locator("header")).to_contain_text("gold")

    description = open_tab(view, "Columns").get_by_label("Description of city")
    description.fill("In English")
    description.press("Enter")
    expect(button(view, "Save")).to_have_count(0)

    button(view, "Reference").click()
    button(question, "List it in the library").click()
    expect(view).to_contain_text("upkeep.cities once it is in production")

    saved = lab.server.call("dataset.get", on={"dataflow": "upkeep", "branch": "main"}, name="cities")
    assert (saved["title"], saved["labels"], saved["referenced"]) == (
        "Our cities",
        ["draft", "geography"],
        True,
    )
    assert saved["columns"][0]["description"] == "In English"

    button(view, "Reset data").click()
    button(question, "Reset").click()
    expect(view.locator("header")).to_contain_text("0 rows")

    first = item(open_tab(view, "History"), "Version 1")
    button(first, "View").click()
    expect(column(first, 0)).to_have_text(["Oslo", "Lima"])
    button(first, "Restore").click()
    button(question, "Restore this version").click()
    expect(item(view, "Version 3")).to_contain_text("2 rows")
    expect(column(open_tab(view, "Rows"), 0)).to_have_text(["Oslo", "Lima"])


def test_what_is_typed_while_a_form_is_being_sent_stays(lab: Lab) -> None:
    main = lab.server.draft("hasty", cities="select 'Oslo' as city")
    lab.start()
    view = lab.open_screen("dataset", on=main, name="cities")
    form, held = open_tab(view, "Metadata"), []
    lab.page.route("**/api/dataset.set*", lambda route: held.append(route))

    form.get_by_label("Title").fill("Our cities")
    with lab.page.expect_request("**/api/dataset.set*"):
        button(form, "Save").click()
    form.get_by_label("Description").fill("Typed meanwhile")
    while not held:
        lab.page.wait_for_timeout(50)
    held[0].continue_()

    expect(view).to_contain_text("Saved as version")
    expect(button(form, "Save")).to_be_enabled()
    expect(form.get_by_label("Description")).to_have_value("Typed meanwhile")
