from playwright.sync_api import Locator, expect

from .lab import Lab
from .views import button, item, open_tab


def answer(lab: Lab, choice: str) -> None:
    question = lab.page.get_by_role("alertdialog", name="Discard what you have not saved?")
    button(question, choice).click()
    expect(question).to_have_count(0)


def holds_the_page(lab: Lab) -> bool:
    """Whether the browser would ask before leaving it."""
    return not lab.page.evaluate("window.dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_whatever_would_drop_typed_text_asks_first(lab: Lab) -> None:
    server = lab.server
    main = server.draft("guarded", one="select 1 as n")
    server.save(main, "low", "- from: one\n- filter: n > 0", "steps")
    server.deploy("guarded")
    on, rival = server.branch("guarded", "mine"), server.branch("guarded", "rival")
    server.save(on, "one", "select 2 as n")
    server.save(rival, "one", "select 3 as n")
    request = server.call("request.submit", on=on, title="Two", into="rival")["id"]
    lab.start()

    def close_after_typing(field: Locator, fold: Locator | None = None) -> None:
        assert not holds_the_page(lab)
        field.fill("typed")
        if fold:
            fold.click()
        assert holds_the_page(lab)
        lab.command("application:close")
        expect(lab.page.get_by_role("alertdialog")).to_contain_text("The panel “")
        answer(lab, "Cancel")
        expect(lab.panel).to_be_visible()
        lab.command("application:close")
        answer(lab, "Discard it")
        expect(lab.panel).to_have_count(0)

    close_after_typing(lab.open_screen("code", on=on, name="one").get_by_label("Code of one"))
    close_after_typing(lab.open_screen("code", on=on, name="low").locator(".bf-Expression input"))
    close_after_typing(lab.open_screen("submit", on=rival).get_by_label("Title"))
    close_after_typing(
        open_tab(lab.open_screen("dataset", on=on, name="one"), "Metadata").get_by_label("Title")
    )
    panel = lab.open_screen("request", id=request)
    close_after_typing(
        panel.get_by_label("one on mine"), fold=item(panel, "Conflict over one").locator("> button")
    )
    close_after_typing(lab.open_screen("request", id=request).get_by_label("Write a comment"))

    file = lab.open_screen("import", on=on).locator("[type=file]")
    file.set_input_files({"name": "rows.csv", "mimeType": "text/csv", "buffer": b"id\n1\n"})
    expect(lab.panel.get_by_role("textbox", name="Dataset")).to_have_value("rows")
    lab.command("application:close")
    answer(lab, "Discard it")

    comment = lab.open_screen("request", id=request).get_by_label("Write a comment")
    expect(comment).to_have_value("")
    comment.fill("second thoughts")
    comment.fill("")
    lab.command("application:close")
    expect(lab.panel).to_have_count(0)

    server.call("request.close", id=request)  # Or it would wait in the inbox of every later test.

    sidebar = lab.sidebar()
    sidebar.get_by_label("Dataflow", exact=True).select_option("guarded")
    tab = open_tab(sidebar, "Variables")
    button(tab, "Set a variable").click()
    name = tab.get_by_role("textbox", name="Name")
    name.fill("factor")
    assert holds_the_page(lab)
    for leave in (
        sidebar.get_by_role("tab", name="Versions").click,
        lambda: sidebar.get_by_label("Branch", exact=True).select_option("mine"),
        button(tab, "Set a variable").click,
    ):
        leave()
        answer(lab, "Cancel")
        expect(name).to_have_value("factor")
    sidebar.get_by_role("tab", name="Versions").click()
    answer(lab, "Discard it")
    expect(sidebar.get_by_role("tabpanel", name="Versions")).to_be_visible()
    assert not holds_the_page(lab)
