"""The editor and the import form offer every option of their magics, and change only those that were touched."""

from pathlib import Path

from playwright.sync_api import Locator, expect

from branchflow_jupyter import connect
from branchflow_jupyter.api.datasets import IMPORT_OPTIONS, GetImportOptions
from branchflow_jupyter.model.edits import TRANSFORM_OPTIONS
from branchflow_jupyter.model.options import Option

from ..support import ORDERS
from .lab import Lab
from .views import button

OPTIONS = {option.name: option for option in (*TRANSFORM_OPTIONS, *IMPORT_OPTIONS)}
MATCHING = ("latest_by", "deleted_when", "close_missing")
"""Only a mode that matches rows has these, and then they are in view."""


def field(panel: Locator, option: Option | str) -> Locator:
    """An option's field, with its fold opened."""
    option = OPTIONS[option] if isinstance(option, str) else option
    folded = option.group and option.name not in MATCHING
    if folded and button(panel, str(option.group)).get_attribute("aria-expanded") != "true":
        button(panel, str(option.group)).click()
    return panel.get_by_label(option.label, exact=True)


def test_the_editor_has_every_option_and_saves_only_what_was_touched(lab: Lab) -> None:
    main = connect(f"{lab.server.url}?token={lab.server.token}").create_dataflow("optioned").main
    main.import_frame("orders", ORDERS)
    code, types = "def transform(rows):\n    return rows", {"amount": "double", "id": "bigint"}
    main.transform("t", code, language="python", inputs={"rows": "orders"}, types=types, title="T", key="id")
    main.transform("low", "# Kept\n- from: orders", language="steps", main_only=True)
    on = {"dataflow": "optioned", "branch": "main"}
    lab.start()
    panel = lab.open_screen("code", on=on, name="t")
    field(panel, "mode").select_option("history")
    for option in TRANSFORM_OPTIONS:
        if option.group != "Database":  # Python has none of those.
            expect(field(panel, option)).to_be_visible()
    button(panel, "Discard my edits").click()

    field(panel, "title").fill("")
    field(panel, "labels").get_by_label("Entry 1").fill("a, b")
    field(panel, "unsafe").check()
    button(field(panel, "types"), "Remove id").click()
    field(panel, "types").get_by_label("Column 2").fill("note")
    button(panel, "Save").click()
    expect(panel.get_by_role("alert")).to_contain_text("only half of an entry: note")
    field(panel, "types").get_by_label("Type 2").fill("varchar")
    main.transform("t", f"{code} # Theirs", language="python", pure=True, owner="bob")
    expect(field(panel, "pure")).to_be_checked()
    expect(panel).not_to_contain_text("changed elsewhere")
    button(panel, "Save").click()
    expect(panel).to_contain_text("Saved on main")
    assert main.transformation("t").code == f"{code} # Theirs"
    assert main.transformation("t").options == {
        "language": "python",
        "pure": True,
        "inputs": (("rows", "orders"),),
        "types": (("amount", "double"), ("note", "varchar")),
        "unsafe": True,
        "mode": "replace",
        "key": ("id",),
        "owner": "bob",
        "labels": ("a, b",),
    }

    panel = lab.open_screen("code", on=on, name="low")
    expect(panel.get_by_label("Step 1")).to_be_visible()
    for option in TRANSFORM_OPTIONS:
        meant = option.needs in (None, "dataset", "rows", "query") and option.name not in (*MATCHING, "feed")
        expect(field(panel, option)).to_have_count(int(meant))
    field(panel, "mode").select_option("append")
    button(panel, "Save").click()
    expect(panel).to_contain_text("Saved on main")
    header = "%%transform low --steps --main-only --mode append"
    assert main.transformation("low").cell == f"{header}\n# Kept\n- from: orders"
    field(panel, "language").select_option("sql")
    expect(panel.get_by_label("Code of low")).to_contain_text("orders")
    button(panel, "Save").click()
    expect(panel).to_contain_text("Saved on main")
    assert main.transformation("low").cell.startswith(header.replace(" --steps", ""))


def test_the_import_form_has_every_option_and_shows_what_a_source_keeps(lab: Lab, tmp_path: Path) -> None:
    main = connect(f"{lab.server.url}?token={lab.server.token}").create_dataflow("imported").main
    (file := tmp_path / "days.csv").write_text("day;n\n01/02/2024;?!\n")
    main.import_file("days", file, dates="mdy", separator=";", title="Days", classification="gold")
    lab.start()
    panel = lab.open_screen("import", on={"dataflow": "imported", "branch": "main"})
    field(panel, "mode").select_option("history")
    for option in IMPORT_OPTIONS:
        expect(field(panel, option)).to_be_visible()
    field(panel, "mode").select_option("replace")

    panel.locator("[type=file]").set_input_files(file)
    expect(field(panel, "dates")).to_have_value("mdy")
    field(panel, "separator").fill("")
    field(panel, "nulls").get_by_label("Entry 1").fill("?!")
    field(panel, "classification").select_option("")
    button(panel, "Import").click()

    expect(button(panel, "Preview days")).to_be_visible()
    kept = main.link.call(GetImportOptions(main.ref, "days"))
    assert kept == {"dates": "mdy", "nulls": ("?!",), "title": "Days", "mode": "replace"}
    assert main.read("days")["n"].to_pylist() == [None]
