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
        "%%dataset rebuild flights\nfrom flights -- a remark",
    )
    notebook.run([0])
    editors = lab.page.locator(".jp-Cell .cm-content")
    for cell, remark in enumerate(["-- a remark", "# a remark", "# a remark"], 1):
        expect(editors.nth(cell).get_by_text(remark, exact=True)).to_have_css("font-style", "italic")
    expect(editors.nth(5).get_by_text("-- a remark", exact=True)).to_have_css("font-style", "italic")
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


COMPLETED = {
    "%dataset import notes my|": """%dataset import notes "my file's.csv\"""",
    '%dataset import notes "my f|': """%dataset import notes "my file's.csv\"""",
    '%dataset import notes "my f|"': """%dataset import notes "my file's.csv\"""",
    "%dataset import notes 'my f|'": """%dataset import notes "my file's.csv"\'\'""",
    '%dataset import notes "q1 data/"|': '%dataset import notes "q1 data/notes.csv"',
    '%dataset show "ord|"': '%dataset show "order"',
    '%dataset describe order th| ""': '%dataset describe order "the city" ""',
    "%query from ord|": '%query from "order"',
    '%query select "the c|" from "order"': '%query select "the city" from "order"',
    '%query select "pa|" from "order"': '%query select "paid" from "order"',
    '%%query\nselect o.th| from "order" o': '%%query\nselect o."the city" from "order" o',
}
"""The bar is the cursor."""


def test_a_completed_name_or_path_has_its_quotes_once_and_runs(lab: Lab) -> None:
    main = lab.server.draft("quoted", order='select 1 as "the city", 2 as paid')
    lab.server.wait_for_run(lab.server.call("run.start", on=main)["id"])
    (lab.server.root / "q1 data").mkdir()
    for name in ("my file's.csv", "q1 data/notes.csv"):
        (lab.server.root / name).write_text("id\n1\n")
    notebook = lab.new_notebook("%load_ext branchflow_jupyter\n%dataflow use quoted", "")
    notebook.run([0])
    editor, keyboard = lab.page.locator(".jp-Cell .cm-content").nth(1), lab.page.keyboard

    for typed, completed in COMPLETED.items():
        before, after = typed.split("|")
        editor.click()
        keyboard.press("Control+a")
        keyboard.insert_text(before + after)
        for _ in after:
            keyboard.press("ArrowLeft")
        keyboard.press("Tab")
        lab.page.locator(".jp-Completer:visible .jp-Completer-match").click()
        expect(editor.locator(".cm-line")).to_have_text(completed.splitlines())
        notebook.run([1])
