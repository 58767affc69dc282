from playwright.sync_api import expect

from .lab import Lab
from .views import button, column


def test_screens_load_themselves_from_names_as_a_panel_needs(lab: Lab) -> None:
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create named\n"
        "import branchflow_jupyter\nfrom branchflow_jupyter.widgets.live import mimebundle_at\n"
        "project = branchflow_jupyter.connect()\nflow = project.dataflow('named')\n"
        "flow.main.transform('one', 'select 1 as n')\nflow.deploy()\n"
        "fix = flow.create_branch('fix')\nfix.transform('one', 'select 2 as n')\nrun = fix.run()\n"
        "flow.main.set_variable('least', 5)\non = {'dataflow': 'named', 'branch': 'fix'}\n"
        "def show(view, **at): display(mimebundle_at(project, view, **at), raw=True)",
        "show('run', id=run.id)\nshow('query', on=on, sql='select 7')\nshow('request', id=10**6)",
        "show('diff', on=on, name='one')\nshow('branch-diff', on=on)",
        "show('update', on=on)",
        "show('submit', on=on)",
        "show('dataset', on={**on, 'branch': 'main'}, name='one')",
    )
    notebook.run()
    several, diffs, update, submit, dataset = map(notebook.output, range(1, 6))

    expect(several.locator(".bf-Step-outcome")).to_have_text(["computed"])
    expect(column(several, 0)).to_have_text(["7"])
    expect(several.get_by_role("alert")).to_contain_text("1000000")
    expect(column(diffs, 0)).to_have_text(["1", "2", "1", "2"])

    expect(update.get_by_role("status")).to_have_text("ready")
    button(update, "Update").click()
    expect(update.get_by_role("status")).to_have_text("updated")

    expect(column(dataset, 0)).to_have_text(["1"])
    expect(button(submit, "Submit")).to_be_disabled()
    submit.get_by_label("Title").fill("Two")
    submit.get_by_label("Delete fix after the merge").check()
    button(submit, "Submit").click()
    expect(submit).to_contain_text("the merge deletes the branch")
    button(submit, "Approve").click()
    expect(submit.get_by_label("Status of the request")).to_have_text("approved")
    dataset.scroll_into_view_if_needed()
    expect(column(dataset, 0)).to_have_text(["2"])
