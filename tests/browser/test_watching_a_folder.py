from playwright.sync_api import expect

from .lab import Lab
from .views import button, column, item, node, open_tab


def test_files_are_imported_together_and_their_folder_is_watched(lab: Lab) -> None:
    on = lab.server.draft("dropping", clock="select random() as n")
    (drop := lab.server.root / "drop").mkdir()
    for day in (9, 10):
        (drop / f"day{day}.csv").write_text(f"id,shop\n{day},a\n")
    lab.start()
    panel = lab.open_screen("import", on=on)

    panel.locator("[type=file]").set_input_files(sorted(drop.iterdir()))
    panel.get_by_label("Dataset", exact=True).fill("sales")
    panel.get_by_label("Refresh mode").select_option("append")
    button(panel, "Import").click()
    expect(panel).to_contain_text("2 rows from 2 files")

    button(panel, "Watch a folder").click()
    form = panel.get_by_role("form", name="Watch a folder")
    form.get_by_label("Source").fill("sales")
    form.get_by_label("Files to watch").fill("drop/*.csv")
    button(form, "How to read it").click()
    form.get_by_label("Settle time").fill("0")
    (drop / "day11.csv").write_text("id,shop\nx,a\n")
    (drop / "day12.csv").write_text("id,shop\n12,a\n")
    button(form, "Watch").click()
    files = open_tab(panel, "Files")
    expect(files).to_contain_text("2 new · 2 taken")
    button(files, "Take new files").click()
    expect(files).to_contain_text("The file 'day11.csv' was not taken")
    button(item(files, "day11.csv"), "Skip").click()
    expect(item(files, "day11.csv")).to_contain_text("skipped")

    lab.open_screen("graph", on=on)
    expect(node(panel, "sales", "stale")).to_be_visible()
    button(panel, "Run what is stale").click()
    expect(node(panel, "sales", "up to date")).to_contain_text("3 rows")
    expect(node(panel, "clock", "fetched")).to_be_visible()
    expect(panel).to_contain_text("clock runs only when named")

    lab.open_screen("run", id=lab.server.call("run.start", on=on)["id"])
    expect(panel).to_contain_text("Nothing was stale.")
    button(panel, "Run it now").click()
    expect(item(panel, "clock")).to_contain_text("computed")
    lab.open_screen("dataset", on=on, name="sales")
    open_tab(panel, "Rows")
    expect(column(panel, 0)).to_have_text(["9", "10", "12"])
