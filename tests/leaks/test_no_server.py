"""A tool executes and saves a notebook, with no server to empty its errors."""

import nbformat
import pyarrow as pa
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from branchflow_jupyter.api.wire import SERVER_VARIABLE

QUERY = "%query select pin::int from people"


@pytest.fixture
def execute(draft, home, tmp_path, monkeypatch):
    draft.import_frame("people", pa.table({"pin": ["Secretia"]}))
    draft.transform("parsed", "select pin::int as n from people")
    monkeypatch.delenv(SERVER_VARIABLE, raising=False)
    monkeypatch.setenv("BRANCHFLOW_HOME", str(home))
    monkeypatch.setenv("BRANCHFLOW_USER", "ann")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))

    def executed(*sources, **options):
        cells = ["%load_ext branchflow_jupyter\n%dataflow use shop", *sources]
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        return NotebookClient(notebook, startup_timeout=300, **options).execute()

    return executed


def test_no_error_keeps_a_confidential_value(execute):
    failing = [QUERY, "%run_transform parsed"]
    client = "from branchflow_jupyter import connect\nconnect().dataflow('shop').main.run('parsed')"
    asking = "import sys\nprint('SECRETIA' in sys.last_value.whole.upper())"
    cells = ["%dataset set people --sensitivity confidential", *failing, client]

    saved = execute(
        *(each for cell in cells for each in (cell, asking * (cell in cells[1:]))), allow_errors=True
    )

    assert [cell.outputs[-1].output_type for cell in saved.cells[3::2]].count("error") == 3
    assert [cell.outputs[0].text for cell in saved.cells[4::2]] == ["True\n"] * 3
    assert "Secretia" not in nbformat.writes(saved)
    assert "Clear those that are closed" in nbformat.writes(saved)


def test_an_error_about_ordinary_rows_is_still_read_in_full(execute):
    assert "Secretia" in execute(QUERY, allow_errors=True).cells[1].outputs[-1].evalue
    with pytest.raises(CellExecutionError, match="Secretia"):
        execute(QUERY)
