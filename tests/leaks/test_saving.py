"""A server saves a notebook whose outputs were made before their rows became sensitive."""

import json
import os
import signal
from urllib.request import ProxyHandler, Request, build_opener

import nbformat
import pyarrow as pa
import pytest
from nbclient import NotebookClient

from branchflow_jupyter import connect

from ..support import jupyter_server


def saved_by(server, notebook):
    body = json.dumps({"type": "notebook", "content": notebook}).encode()
    request = Request(
        f"{server.url}api/contents/a.ipynb", body, {"Authorization": "token secret"}, method="PUT"
    )
    build_opener(ProxyHandler({})).open(request).close()
    return (server.home.parent / "a.ipynb").read_text()


@pytest.mark.timeout(600)
def test_an_analysts_own_server_asks_the_teams_service_and_saves_no_rows_without_an_answer(
    tmp_path, monkeypatch
):
    with jupyter_server(tmp_path / "team") as team:
        url = f"{team.url}?token=secret"
        main = connect(url).create_dataflow("shop").main
        main.import_frame("people", pa.table({"name": ["Secretia"]}))
        main.import_frame("cities", pa.table({"name": ["Harmless"]}))
        cells = [
            "%load_ext branchflow_jupyter\n%dataflow use shop",
            "%query from cities",
            "%query from people",
        ]
        cells.append("%query select name::int from people")
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        monkeypatch.setenv("BRANCHFLOW_URL", url)
        NotebookClient(notebook, allow_errors=True, store_widget_state=False, startup_timeout=300).execute()
        assert all("Secretia" in str(cell.outputs) for cell in notebook.cells[2:])
        main.set_metadata("people", sensitivity="confidential")

        with jupyter_server(tmp_path / "own", environment={"BRANCHFLOW_URL": url}) as own:
            answered = saved_by(own, notebook)
            os.kill(team.process.pid, signal.SIGSTOP)
            try:
                unanswered = saved_by(own, notebook)
            finally:
                os.kill(team.process.pid, signal.SIGCONT)

    assert ("Secretia" in answered, "Harmless" in answered) == (False, True)
    assert ("Secretia" in unanswered, "Harmless" in unanswered) == (False, False)
    assert "could not be asked" in unanswered
