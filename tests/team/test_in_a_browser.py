from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from ..browser import chromium
from ..browser.conftest import PATIENCE_MS
from ..browser.lab import Lab
from ..browser.server import LabServer
from ..browser.views import button, column, item, open_tab
from ..rights.conftest import staff

pytestmark = pytest.mark.xdist_group("team")


@contextmanager
def labs_of(hub, *names):
    """Each user's own JupyterLab behind the Hub, in a browser profile of its own."""
    urls, labs = hub.servers_of(*names), []
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium.on_path(), args=chromium.QUIET)
        for name, url in zip(names, urls, strict=True):
            context = browser.new_context(
                viewport={"width": 1280, "height": 900},
                reduced_motion="reduce",
                extra_http_headers={"Authorization": f"token {hub.tokens[name]}"},
            )
            context.set_default_timeout(PATIENCE_MS)
            labs.append(Lab(LabServer(url, hub.tokens[name], hub.folder / name), context.new_page()))
            labs[-1].start()
            labs[-1].page.add_style_tag(content=".Toastify { display: none }")  # They would cover buttons.
        yield labs
        assert [fault for lab in labs for fault in lab.faults] == []


def test_an_approver_without_the_right_sees_code_and_counts_until_the_owner_grants_the_rows(hub, project):
    staff(project, "restricted")
    project.dataflow("hr").deploy()
    branch = project.dataflow("hr").create_branch("fewer")
    branch.transform("pay", "select id, pay from people where id > 1")
    branch.run()
    main, fewer = ({"dataflow": "hr", "branch": name} for name in ("main", "fewer"))

    with labs_of(hub, "ann", "bob") as (ann, bob):
        sidebar = ann.sidebar()
        expect(sidebar).to_contain_text("Only ann approves into production.")
        button(sidebar, "Name the approvers").click()
        sidebar.get_by_label("Users and groups").fill("finance")
        button(sidebar, "Save").click()
        expect(sidebar).to_contain_text("Approvers: ann, group:finance.")
        hers = ann.open_screen("submit", on=fewer)
        hers.get_by_label("Title").fill("Leave out the first")
        hers.get_by_label("Approver").fill("finance")
        button(hers, "Submit").click()

        item(bob.sidebar().get_by_label("Inbox"), "Leave out the first").click()
        his = bob.panel
        expect(his.get_by_label("Code of pay")).to_contain_text("where id > 1")
        button(item(his, "pay"), "Row differences").click()
        expect(item(his, "pay")).to_contain_text("2 unchanged")
        expect(item(his, "pay")).to_contain_text(
            "restricted and not granted to bob.Hint: Ask ann to grant it."
        )
        expect(his.locator(".bf-Grid")).to_have_count(0)
        button(his, "Approve").click()
        expect(his).to_contain_text("bob approved it, and it is merged into main.")

        bob.open_screen("dataset", on=main, name="pay")
        expect(his).to_contain_text("not granted to bob. Ask ann to grant it.")
        access = open_tab(ann.open_screen("dataset", on=main, name="pay"), "Access")
        access.get_by_label("User or group").fill("bob")
        button(access, "Grant").click()
        expect(column(his, 1)).to_have_text(["20", "30"])
        button(access, "Revoke bob").click()
        expect(his).to_contain_text("not granted to bob")
        expect(column(his, 1)).to_have_count(0)

    assert [each.subject for each in project.audit(user="bob") if each.action == "dataset.read"][:1] == [
        "people"
    ]


def test_a_rehearsal_shows_its_effects_to_the_approver_and_not_to_an_author_without_the_right(hub, project):
    staff(project)
    project.dataflow("hr").deploy()
    branch = hub.project_of("bob").dataflow("hr").create_branch("fewer")
    branch.transform("pay", "select id, pay from people where id > 1")
    branch.transform("open", "from teams")
    request = branch.submit("Leave out the first")

    with labs_of(hub, "ann", "bob") as (ann, bob):
        hers, his = (each.open_screen("request", id=request.id) for each in (ann, bob))
        button(hers, "Rehearse").last.click()

        expect(hers.get_by_label("Effects of the rehearsal")).to_contain_text("total")
        expect(his).to_contain_text(
            "Its effects are not shown to you. The rehearsal read rows of 'hr.people'"
        )
        expect(item(his, "open").first).to_contain_text("The rehearsal's effect on it is not shown to you.")
        expect(his.get_by_label("Effects of the rehearsal")).to_have_count(0)
