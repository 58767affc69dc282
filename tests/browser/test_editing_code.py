from playwright.sync_api import expect

from .lab import Lab
from .views import button


def test_an_edit_survives_a_refusal_and_warns_of_another(lab: Lab) -> None:
    main = lab.server.draft("edited", one="select 1 as n")
    lab.start()
    panel = lab.open_screen("code", on=main, name="one")
    code = panel.get_by_label("Code of one")

    code.fill("from nowhere")
    code.press("Control+s")
    expect(panel.get_by_role("alert")).to_contain_text("nowhere")
    lab.server.save(main, "one", "select 2 as n")
    expect(panel).to_contain_text("changed elsewhere")
    expect(code).to_have_text("from nowhere")

    lab.page.reload()
    lab.page.locator("#jupyterlab-splash").wait_for(state="detached")
    lab.page.wait_for_function("() => window.jupyterapp?.commands.hasCommand('branchflow:open')")
    panel = lab.open_screen("code", on=main, name="one")
    code = panel.get_by_label("Code of one")
    expect(code).to_have_text("from nowhere")
    expect(panel).to_contain_text("changed elsewhere")

    button(panel, "Discard my edits").click()
    expect(code).to_have_text("select 2 as n")
    code.press("Shift+Enter")
    expect(panel.locator(".bf-Run")).to_have_attribute("data-status", "succeeded")
