"""Branchflow as an analyst drives it: cells in IPython, with each result drawn as a notebook would draw it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import duckdb
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from .workload import EVENTS, name_of, sql_of


class Notebook:
    """`where` is a project's folder or a server's URL."""

    def __init__(self, where: Path | str) -> None:
        InteractiveShell.clear_instance()
        self.shell = InteractiveShell.instance()
        with patch.dict(os.environ, {"BRANCHFLOW_URL": str(where)}):
            self("%load_ext branchflow_jupyter")
            self("%whoami")

    def __call__(self, cell: str) -> Any:
        with capture_output():
            result = self.shell.run_cell(cell)
        result.raise_error()
        return result.result


class Branchflow:
    def __init__(self, where: Path | str) -> None:
        self.cell = Notebook(where)
        self.cell.shell.user_ns["events"] = duckdb.sql(EVENTS).to_arrow_table()
        self.cell("%dataflow create bench --sandbox\n%dataset import events --frame events")

    def save(self, chain: int, level: int, increment: int) -> None:
        parent = name_of(chain, level - 1) if level else "events"
        self.cell(f"%%transform {name_of(chain, level)}\n{sql_of(parent, level, increment)}")

    def build(self) -> None:
        self.cell("%dataflow deploy")

    def create_branch(self) -> None:
        self.cell("%branch create dev")

    def run_on_branch(self) -> None:
        self.cell("%run_transform")

    def merge(self) -> None:
        self.cell("%merge submit --title Edits\n%merge approve")

    def run_production(self) -> None:
        self.cell("%branch switch main\n%run_transform")

    def total(self, where: str, name: str) -> int:
        address = f"{name}@{'main' if where == 'production' else 'dev'}"
        return int(self.cell(f"frame = %dataset read {address}\nframe.amount.sum()"))

    def close(self) -> None:
        self.cell("%dataflow delete bench --yes")


@contextmanager
def jupyter_server(folder: Path) -> Iterator[str]:
    """The URL of a Jupyter Server on loopback that holds a project in `folder`."""
    from jupyter_server.serverapp import list_running_servers  # A kernel has none of this in its memory.

    token, runtime = os.urandom(16).hex(), folder / "runtime"
    settings = {
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTER_TOKEN": token,
        "BRANCHFLOW_HOME": str(folder / "project"),
    }
    command = [sys.executable, "-m", "jupyter_server", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | settings, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not list(runtime.glob("jpserver-*.json")):
                if server.poll() is not None:
                    raise RuntimeError("The Jupyter Server did not start.")
                time.sleep(0.2)
            time.sleep(2)  # The file is written before the server listens.
            yield f"http://127.0.0.1:{next(list_running_servers(str(runtime)))['port']}/?token={token}"
        finally:
            server.terminate()
