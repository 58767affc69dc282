from playwright.sync_api import expect

from .lab import Lab


def test_the_status_bar_follows_the_notebook_in_front(lab: Lab) -> None:
    status = lab.page.locator(".bf-StatusItem")
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create barred",
        "%%transform one\nselect 1 as n",
        "%dataflow deploy",
        "%branch create fix/one",
    )

    notebook.run([0, 1])
    expect(status).to_have_text("barred: maindraft")
    notebook.run([2])
    expect(status).to_have_text("barred: mainproduction")
    notebook.run([3])
    expect(status).to_have_text("barred: fix/one")
    assert "branchflow.branch" not in str(notebook.save())

    notebook.reload()
    status.get_by_role("button", name="barred: fix/one").click()
    expect(lab.sidebar().get_by_label("Branch", exact=True)).to_have_value("fix/one")
    lab.command("launcher:create")
    expect(status).to_be_empty()
    lab.bring_forward(notebook.path.name)
    expect(status).to_have_text("barred: fix/one")
    notebook.restart_kernel()
    expect(status).to_be_empty()


def test_cells_are_highlighted_and_completed_in_their_own_language(lab: Lab) -> None:
    main = lab.server.draft("typed", flights="select 1 as dep_delay, 'x' as carrier")
    lab.server.wait_for_run(lab.server.call("run.start", on=main)["id"])
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow use typed",
        "%%transform a\nselect 1 -- a remark",
        "%%transform b --python\ndef transform(): ...  # a remark",
        "%%transform c --steps\n- from: flights # a remark",
        "%%query\nselect f.",
    )
    notebook.run([0])
    editors = lab.page.locator(".jp-Cell .cm-content")
    for cell, remark in enumerate(["-- a remark", "# a remark", "# a remark"], 1):
        expect(editors.nth(cell).get_by_text(remark, exact=True)).to_have_css("font-style", "italic")
    # Python would take it for a keyword.
    expect(editors.nth(3).get_by_text("from", exact=True)).to_have_css("font-weight", "400")

    keyboard, offered = lab.page.keyboard, lab.page.locator(".jp-Completer-match")
    editors.nth(4).click()
    keyboard.press("Control+End")
    keyboard.type(" from flights f")
    for _ in " from flights f":
        keyboard.press("ArrowLeft")
    keyboard.press("Tab")
    expect(offered).to_have_text(["carrier", "dep_delay"])
    offered.last.click()
    expect(editors.nth(4)).to_contain_text("select f.dep_delay from flights f")
