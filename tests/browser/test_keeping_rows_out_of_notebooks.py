import json

import pytest
from playwright.sync_api import expect

from .lab import Lab

pytestmark = pytest.mark.usefixtures("saving_widget_state")


def test_notes_errors_logs_and_frames_are_whole_on_the_screen_and_not_saved(lab: Lab) -> None:
    (lab.server.root / "patients.csv").write_text("id,name\n1, Secretia \n")
    (lab.server.root / "ragged.csv").write_text("id,name\n1,a\n2,b\n3,Secretia,x\n4,d\n")
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create discreet",
        "%dataset import patients patients.csv --sensitivity confidential",
        "%dataset read patients",
        "%%transform loud --python\ndef transform(patients):\n    print(patients)\n    return patients",
        'run = %run_transform\nget_ipython().run_line_magic("runs", f"log {run.id} loud")',
        "%dataset import patients ragged.csv",
        "%query select name::int from patients",
    )
    notebook.run(range(5))
    for cell in (5, 6):
        notebook.start([cell])
        notebook.finish()

    for cell in (1, 2, 4, 5, 6):
        notebook.output(cell).scroll_into_view_if_needed()
        expect(notebook.output(cell).locator(".bf-View")).to_contain_text("Secretia")
    expect(notebook.output(5).get_by_role("alert")).to_contain_text("Put quotes around values")
    saved = notebook.save()
    assert saved["metadata"]["widgets"]
    assert "Secretia" not in json.dumps(saved)


def test_marking_a_previewed_dataset_takes_its_rows_out_of_the_notebook(lab: Lab) -> None:
    (lab.server.root / "staff.csv").write_text("id,name\n1, Secretia \n")
    (lab.server.root / "torn.csv").write_text("id,name\n1,a\n2,b\n3,Secretia,x\n4,d\n")
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create marked\n%dataset import staff staff.csv",
        "%%run_transform names\nselect name from staff",
        "%query from names\n%dataset read names",
        "%query select 'Harm' || 'less' as word",
        "%dataset show staff",
        "%dataset import staff torn.csv",
    )
    notebook.start()
    notebook.finish()
    cells = notebook.save()["cells"]
    assert [number for number, cell in enumerate(cells) if "Secretia" in str(cell)] == [0, 2, 4, 5]
    notebook.reload()

    preview = notebook.output(4)
    preview.get_by_role("tab", name="Metadata").click()
    preview.get_by_label("Sensitivity").select_option("confidential")
    preview.get_by_role("button", name="Save").click()
    expect(preview).to_contain_text("Saved as version")

    saved = json.dumps(notebook.save())
    assert ("Secretia" in saved, "Harmless" in saved) == (False, True)
    notebook.reload()
    expect(notebook.output(4)).to_contain_text("Secretia")
    expect(notebook.output(0)).to_contain_text("Secretia")
    assert "Secretia" not in json.dumps(notebook.save())
    notebook.restart_kernel()
    expect(notebook.output(4)).to_contain_text("have since become sensitive")


def test_the_import_form_shows_all_of_a_confidential_files_error(lab: Lab) -> None:
    lab.server.call("dataflow.create", name="formal")
    lab.start()
    form = lab.open_screen("import", on={"dataflow": "formal", "branch": "main"})
    rows = b"id,name\n1,a\n2,b\n3,Secretia,x\n4,d\n"
    form.locator("input[type=file]").set_input_files(
        {"name": "torn.csv", "mimeType": "text/csv", "buffer": rows}
    )
    form.get_by_label("Sensitivity").select_option("confidential")

    form.get_by_role("button", name="Import", exact=True).click()

    expect(form.get_by_role("alert")).to_contain_text("'3, Secretia, x' (line 4)")
