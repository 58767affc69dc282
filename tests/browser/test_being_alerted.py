import pytest
from playwright.sync_api import expect

from branchflow_jupyter import RunFailed, connect

from ..alerts.receivers import Hook
from .lab import Lab


def test_an_alert_is_set_up_by_mouse_and_its_link_opens_the_run(lab: Lab) -> None:
    main = connect(f"{lab.server.url}?token={lab.server.token}").create_dataflow("alerted").main
    main.transform("broken", "select error('The source is down')::int as n")
    lab.start()
    sidebar = lab.sidebar()
    sidebar.get_by_label("Dataflow", exact=True).select_option("alerted")
    sidebar.get_by_role("tab", name="Alerts").click()
    with Hook() as hook:
        sidebar.get_by_role("button", name="Add an alert").click()
        sidebar.get_by_label("URL").fill(hook.url)
        sidebar.get_by_label("A check warns").check()
        sidebar.get_by_role("button", name="Add", exact=True).click()
        expect(sidebar.get_by_label(f"Webhook at {hook.place}")).to_contain_text("failure, warning")

        with pytest.raises(RunFailed):
            main.run("broken")
        expect(sidebar.get_by_role("tabpanel")).to_contain_text("The server refused the connection.")
        hook.open()
        sidebar.get_by_role("button", name="Test alert").click()
        expect(sidebar).not_to_contain_text("unsent")
    (link,) = (each["message"].splitlines()[-1] for each in hook.got if each["type"] == "failure")

    lab.page.goto(link)

    expect(lab.panel).to_contain_text("The source is down")
    assert "branchflow=" not in lab.page.url
    main.link.dataflow("alerted").delete()
