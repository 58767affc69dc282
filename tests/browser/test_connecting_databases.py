"""From a database and back into it, by mouse alone."""

import sqlite3
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from .lab import Lab
from .test_setting_options import field
from .test_using_the_sidebar import fill, sidebar_on
from .views import button, item, open_tab


def test_a_connection_an_extractor_and_a_writer(lab: Lab, tmp_path: Path) -> None:
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as link:
        link.executescript("create table t (id integer); insert into t values (1), (2)")
    on = lab.server.draft("connected")
    tab = open_tab(sidebar_on(lab, "connected"), "Variables")

    panel = lab.open_screen("code", on=on, name="orders")
    field(panel, "connection").fill("shop")
    field(panel, "cursor").fill("id")
    field(panel, "lookback").fill("10")
    field(panel, "mode").select_option("append")
    panel.get_by_label("Code of orders").fill("select id from [t]")
    button(panel, "Save").click()
    expect(panel).to_contain_text("Add a connection in the sidebar")

    item(tab, "shop").get_by_text("not set").click()
    fill(tab, "Test and keep", URL=f"sqlite:///{tmp_path}/typo.db")
    expect(tab.get_by_role("alert")).to_contain_text("There is no file")
    fill(tab, "Test and keep", URL=f"sqlite:///{path}")
    button(tab, "Test shop").click()
    expect(tab).to_contain_text("shop answers")
    button(panel, "Run").click()
    expect(panel.locator(".bf-Run")).to_contain_text("2 rows")

    panel = lab.open_screen("code", on=on, name="send")
    field(panel, "to_connection").fill("shop")
    field(panel, "table").fill("sent")
    panel.get_by_label("Code of send").fill("select id * 10 as id from orders")
    button(panel, "Save and run").click()
    expect(panel.locator(".bf-Run")).to_contain_text("Replaced the rows of 'sent'")
    field(panel, "mode").select_option("upsert")
    panel.get_by_label("Key", exact=True).get_by_label("Entry 1").fill("id")
    button(panel, "Save and run").click()
    expect(panel.locator(".bf-Run")).to_contain_text("Upserted into 'sent'")
    with closing(sqlite3.connect(path)) as link:
        assert link.execute("select id from sent order by id").fetchall() == [(10,), (20,)]

    button(tab, "Delete shop").click()
    button(tab, "Delete").click()
    expect(item(tab, "shop")).to_contain_text("Needed to run orders, send")
