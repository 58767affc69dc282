from playwright.sync_api import Locator, expect

from .lab import Lab
from .views import button, item, open_tab

ORDERS = "from (values (1, '01067', 10), (2, '80331', 20), (3, 'no', 30)) as t(id, zip, amount)"
LARGE = "select id, zip, amount * 2 as doubled from orders where amount >= 20"
TAB = "Tests and shared code"


def sidebar_on(lab: Lab, dataflow: str) -> Locator:
    lab.start()
    lab.sidebar().get_by_label("Dataflow", exact=True).select_option(dataflow)
    return open_tab(lab.sidebar(), TAB)


def begin(lab: Lab, tab: Locator, kind: str, name: str) -> Locator:
    button(tab, f"New {kind}").click()
    tab.get_by_label("Name", exact=True).fill(name)
    button(tab, "Start writing").click()
    return lab.panel.get_by_role("region", name=f"{kind.capitalize()} {name}")


def test_a_test_is_made_edited_and_stops_a_request(lab: Lab) -> None:
    main = lab.server.draft("tested", orders=ORDERS, large=LARGE)
    lab.server.wait_for_run(lab.server.call("run.start", on=main)["id"])
    tab = sidebar_on(lab, "tested")

    button(lab.open_screen("dataset", on=main, name="large"), "Make a test").click()
    editor = lab.panel.get_by_role("region", name="Test large_example")
    code, result = editor.get_by_label("Code of large_example"), editor.get_by_role("region", name="Result")
    expect(code).to_contain_text("{id: 3, zip: 'no', doubled: 60}")
    button(editor, "Save").click()
    expect(result).to_contain_text("passed")
    expect(item(tab, "large_example")).to_contain_text("of large")

    code.fill("given: {orders: [{id: 7, zip: <b>, amount: 21}]}\nexpect: [{zip: <b>, doubled: 41}]")
    expect(result).to_contain_text("from before your latest edits")
    code.press("Shift+Enter")
    expect(result.locator("td[data-mark]")).to_have_text(["41", "42"])
    expect(result.locator("tbody td").first).to_have_text("'<b>'")
    lab.command("application:close")
    button(lab.page.get_by_role("alertdialog"), "Cancel").click()
    button(editor, "Discard my edits").click()
    expect(result).to_contain_text("passed")

    lab.server.deploy("tested")
    fix = lab.server.branch("tested", "fix")
    lab.server.save(fix, "large", LARGE.replace("* 2", "* 3"))
    submitted = lab.server.call("request.submit", on=fix, title="Triple")["id"]
    request = lab.open_screen("request", id=submitted)
    expect(item(request, "Test large_example").locator("td[data-mark]")).to_have_text(
        ["40", "60", "60", "90"]
    )
    expect(request).to_contain_text("It cannot be approved while 1 test fails.")
    expect(button(request, "Approve")).to_be_disabled()

    tests = lab.open_screen("tests", on=fix)
    expect(tests).to_contain_text("1 failed")
    lab.server.save(fix, "large", LARGE.replace("* 2", "+ amount"))
    expect(tests).to_contain_text("1 passed")
    lab.server.call("request.close", id=submitted)


def test_macros_checks_and_modules_are_written_and_deleted_by_mouse(lab: Lab) -> None:
    main = lab.server.draft("shared", orders=ORDERS)
    tab = sidebar_on(lab, "shared")

    macro = begin(lab, tab, "macro", "twice")
    macro.get_by_label("Code of twice").fill("create macro twice(x) as")
    button(macro, "Save").click()
    expect(macro.get_by_role("alert")).to_be_visible()
    macro.get_by_label("Code of twice").fill("create macro twice(x) as x * 2")
    button(macro, "Save").click()
    expect(macro).to_contain_text("Saved on main")
    lab.server.save(main, "doubled", "select twice(amount) as amount from orders")
    expect(item(tab, "twice")).to_contain_text("called by doubled")
    macro.get_by_label("Code of twice").fill("create macro twice(x) as x + x")
    lab.server.call("macro.save", on=main, name="twice", code="create macro twice(x) as 2 * x")
    expect(macro).to_contain_text("changed elsewhere")
    button(macro, "Delete twice").click()
    button(macro.get_by_role("alertdialog"), "Delete").click()
    expect(macro.get_by_role("alert")).to_contain_text("'doubled'")

    check = begin(lab, tab, "check", "filled")
    check.get_by_label("On", exact=True).select_option("orders")
    check.get_by_role("group", name="Not null").get_by_label("Entry 1").fill("zip")
    button(check, "Save").click()
    expect(check.get_by_label("Query of filled")).to_contain_text('"zip" is null')
    check.get_by_label("Warn only").check()
    button(check, "Save").click()
    expect(item(tab, "filled")).to_contain_text("on orders · warns only")
    (saved,) = lab.server.call("check.list", on=main)
    assert saved["options"] == {"on": "orders", "warn": True, "not_null": ["zip"]}

    begin(lab, tab, "module", "json")
    expect(tab.get_by_role("alert")).to_contain_text("Python already uses that name")
    tab.get_by_label("Name", exact=True).fill("helpers")
    button(tab, "Start writing").click()
    lab.panel.get_by_label("Code of helpers").fill("LIMIT = 1")
    lab.panel.get_by_label("Code of helpers").press("Control+s")
    item(tab, "helpers").hover()
    button(tab, "Delete helpers").click()
    button(tab.get_by_role("alertdialog"), "Delete").click()
    expect(item(tab, "helpers")).to_have_count(0)
    assert lab.server.call("module.list", on=main) == []
