from playwright.sync_api import expect

from .lab import Lab

WARNING = "The check 'sizes_n_accepted' on 'sizes' failed on 2 rows."


def test_a_run_and_a_request_show_a_warning_and_its_rows(lab: Lab) -> None:
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create warned",
        "%%transform sizes\nselect 1 as n",
        "%check add --on sizes --column n --accepted 1 --warn\n%dataflow deploy\n%branch create more",
        "%%transform sizes\nselect unnest([1, 770, 880]) as n",
        "%run_transform",
        "%merge submit --title More",
    )
    notebook.run()
    run, request = notebook.output(4), notebook.output(5)

    expect(run.locator("header")).to_contain_text("1 warning")
    expect(run).to_contain_text(WARNING)
    run.get_by_role("button", name="Show the rows").click()
    expect(run.get_by_label("Rows that failed sizes_n_accepted")).to_contain_text("880")
    expect(request.get_by_label("Warnings")).to_contain_text(WARNING)
