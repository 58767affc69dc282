from playwright.sync_api import Locator, expect

from .lab import Lab
from .views import button, column, item

LARGE = "select id, amount\nfrom orders\nwhere amount >= {}"
TOTAL = """import polars as pl

def transform(large: pl.DataFrame):
    return large.select(total=pl.col('amount').sum() + {})"""


def save(branch: str, least: int, bonus: int) -> str:
    return (
        f"{branch}.transform('large', {LARGE.format(least)!r})\n"
        f"{branch}.transform('total', {TOTAL.format(bonus)!r}, language='python', pure=True)\n"
    )


def shop(name: str) -> str:
    """A cell in which Ann deploys orders (10, 20, 30, 40) → large → total, as `flow`."""
    return (
        "%load_ext branchflow_jupyter\n%whoami --as ann\nimport branchflow_jupyter\n"
        f"flow = branchflow_jupyter.connect(user='ann').create_dataflow('{name}')\n"
        "flow.main.transform('orders', 'select n as id, 10 * n as amount from range(1, 5) numbers(n)')\n"
        f"{save('flow.main', 10, 0)}flow.deploy()\n%dataflow use {name}"
    )


def status(view: Locator) -> Locator:
    return view.get_by_label("Status of the request")


def test_two_users_resolve_conflicts_and_merge(lab: Lab) -> None:
    ann = lab.new_notebook(
        shop("review"),
        "%branch switch stricter\n%whoami",
        "%merge show",
        f"rival = flow.create_branch('rival')\n{save('rival', 20, 1)}rival.submit('Rival').approve();",
        "%dataset show total@main",
    )
    ann.start([0])
    bo = lab.open_beside().new_notebook(
        "%load_ext branchflow_jupyter\n%whoami --as bo\n%dataflow use review\n%branch create stricter",
        f"%%transform large\n{LARGE.format(30)}",
        f"%%transform total --python --pure\n{TOTAL.format(2)}",
        "%merge submit --title 'Only <b>large</b> orders'",
    )
    ann.finish()
    bo.run()
    his, hers = bo.output(3), ann.output(2)
    expect(his).to_contain_text("It waits for ann to approve it.")
    expect(button(his, "Approve")).to_have_count(0)
    button(his, "Edit the request").click()
    his.get_by_label("Description").fill("Small orders are noise.")
    his.get_by_label("Description").press("Shift+Enter")
    button(his, "Save the request").click()
    expect(button(his, "Edit the request")).to_be_visible()

    ann.run([1, 2])
    expect(ann.output(1)).to_contain_text("Only <b>large</b> orders")
    expect(hers).to_contain_text("Small orders are noise.")
    expect(hers.get_by_label("Code of large")).to_contain_text("amount >= 30")
    expect(button(hers, "Approve")).to_be_enabled()

    # Production moves on. The approver keeps what she was reading, and cannot approve it.
    ann.run([3])
    hers.scroll_into_view_if_needed()
    expect(hers.get_by_role("alert")).to_contain_text("This request has changed since you were shown it.")
    expect(status(hers)).to_have_text("open")
    expect(button(hers, "Approve")).to_be_disabled()
    button(hers, "Show the new version").click()
    expect(status(hers)).to_have_text("conflict")
    watched = item(hers, "Conflict over large")
    expect(watched).to_contain_text("Both branches edited the same lines")
    expect(watched.get_by_label("large on stricter")).to_have_attribute("contenteditable", "false")
    expect(button(watched, "Keep my version")).to_have_count(0)

    large, total = item(his, "Conflict over large"), item(his, "Conflict over total")
    editor = total.get_by_label("total on stricter")
    expect(total.get_by_label("total on main")).to_contain_text("sum() + 1)")
    expect(button(total, "Keep my version")).to_be_visible()
    editor.click()
    editor.press("ControlOrMeta+End")
    editor.press("Backspace")
    editor.press_sequentially(" + 1")
    editor.press("Shift+Enter")
    button(total, "Save the new version").click()
    expect(total.get_by_role("alert")).to_contain_text("never closed")

    button(large, "Keep my version").click()
    expect(large).to_contain_text("resolved: kept stricter's")
    hers.get_by_label("Write a comment").fill("Keep both bonuses, please.")
    button(hers, "Comment").click()
    expect(his).to_contain_text("Keep both bonuses, please.")
    expect(editor.locator(".cm-line").last).to_have_text(
        "    return large.select(total=pl.col('amount').sum() + 2 + 1"
    )
    assert bo.execution_count(3) == 4

    editor.press("ControlOrMeta+End")
    editor.press(")")
    button(total, "Save the new version").click()
    expect(status(his)).to_have_text("open")

    expect(hers.get_by_role("alert")).to_be_visible()
    button(hers, "Show the new version").click()
    expect(hers.get_by_label("Code of total", exact=True)).to_contain_text("sum() + 2 + 1)")
    button(hers.get_by_role("region", name="Rehearsal"), "Rehearse").click()
    expect(hers.get_by_label("Effects of the rehearsal").get_by_role("row", name="large")).to_contain_text(
        "1 row removed"
    )
    change = item(hers.get_by_role("region", name="List of changes"), "total")
    button(change, "Row differences").click()
    expect(column(change, 0)).to_have_text(["73", "91"])

    button(hers, "Approve").click()
    expect(status(hers)).to_have_text("approved")
    expect(status(his)).to_have_text("approved")
    ann.run([4])
    expect(column(ann.output(4), 0)).to_have_text(["73"])

    button(hers, "Revert").click()
    button(hers, "Submit the revert").click()
    undoing = hers.locator(".bf-Request").last
    expect(undoing).to_contain_text("Revert: Only <b>large</b> orders")
    button(undoing, "Close").click()
    button(undoing, "Close the request").click()
    expect(status(hers)).to_have_text(["approved", "closed"])


def test_an_update_is_resolved_and_its_failing_request_is_rejected(lab: Lab) -> None:
    notebook = lab.new_notebook(
        shop("updating"),
        f"mine, rival = flow.create_branch('mine'), flow.create_branch('rival')\n{save('mine', 30, 2)}"
        "for n, each in enumerate([mine, rival]):\n"
        "    each.transform('picked', f'- from: orders\\n- filter: id > {n}', language='steps')\n"
        f"{save('rival', 20, 1)}rival.submit('Rival').approve()\n%branch switch mine",
        "%branch update",
        "%variable set least 5\n%merge submit --title Broken",
    )
    notebook.run([0, 2])
    update = notebook.output(2)
    large = item(update, "Conflict over large")
    editor = large.get_by_label("large on mine")

    editor.fill("select id, missing as amount from orders")
    notebook.run([2])
    expect(editor).to_have_text("select id, missing as amount from orders")
    button(item(update, "Conflict over total"), "Take main's version").click()
    expect(update).to_contain_text("resolved: took main's")
    picked = item(update, "Conflict over picked")
    expect(picked.get_by_label("picked on mine")).to_have_attribute("contenteditable", "false")
    button(picked, "Keep my version").click()
    expect(picked).to_contain_text("resolved: kept mine's")
    button(large, "Save the new version").click()
    expect(update.get_by_role("status")).to_have_text("updated")

    notebook.run([3])
    request = notebook.output(3)
    button(request, "Edit the request").click()
    request.get_by_label("least = 5").check()
    button(request, "Save the request").click()
    expect(request.get_by_role("region", name="Promoted variables").get_by_role("cell")).to_have_text(
        ["none", "5"]
    )

    button(request, "Approve").click()
    attempt = request.get_by_role("region", name="Latest attempt to approve")
    expect(item(attempt, "large").get_by_role("alert")).to_contain_text("missing")
    expect(status(request)).to_have_text("open")

    button(request, "Reject").click()
    request.get_by_label("Reason").fill("There is no such column.")
    button(request, "Reject the request").click()
    expect(status(request)).to_have_text("rejected")
    expect(request.get_by_role("region", name="Comments")).to_contain_text("There is no such column.")


def test_a_request_says_what_cannot_be_undone_or_foreseen(lab: Lab) -> None:
    notebook = lab.new_notebook(
        shop("foreseeing"),
        "mine = flow.create_branch('mine')\nmine.transform('shared', 'from orders')\nmine.run()\n"
        "mine.reference('shared')\nmine.transform('large', 'from orders', main_only=True)\n"
        "%branch switch mine\n%merge submit --title All",
    )
    notebook.run([0, 1])
    request = notebook.output(1)

    expect(request).to_contain_text("Approval lists these in the library, for good: shared.")
    button(request.get_by_role("region", name="Rehearsal"), "Rehearse").click()
    expect(request).to_contain_text("The effect on large, total is not known")
    expect(request).not_to_contain_text("It changed no rows")
