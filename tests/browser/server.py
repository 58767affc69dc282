"""A real JupyterLab on loopback, which shares nothing with the user's own."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

REPOSITORY = Path(__file__).parents[2]
_PATIENCE_SECONDS = 90


@dataclass(frozen=True)
class LabServer:
    url: str
    token: str
    root: Path
    """The folder that it serves."""

    def read(self, path: str, method: str = "GET", body: object = None) -> str:
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.url + path, data, {"Authorization": f"token {self.token}"}, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=_PATIENCE_SECONDS) as response:
            return str(response.read().decode())

    def call(self, route: str, **arguments: object) -> Any:
        """One of Branchflow's operations, as a panel would call it."""
        return json.loads(self.read(f"branchflow/api/{route}", "POST", arguments))

    def wait_for_run(self, run_id: int) -> Any:
        """The run, once it has ended."""
        run = self.call("run.watch", id=run_id)
        while run["status"] in ("queued", "running"):
            run = self.call("run.watch", id=run_id, revision=run["revision"], wait=10)
        return run

    def save(self, on: dict[str, str], name: str, code: str, language: str = "sql") -> None:
        self.call("transformation.save", on=on, name=name, edit={"code": code, "language": language})

    def draft(self, dataflow: str, **queries: str) -> dict[str, str]:
        """A new dataflow of these SQL transformations. The result names its main."""
        main = {"dataflow": dataflow, "branch": "main"}
        self.call("dataflow.create", name=dataflow)
        for name, code in queries.items():
            self.save(main, name, code)
        return main

    def deploy(self, dataflow: str) -> None:
        assert self.wait_for_run(self.call("dataflow.deploy", name=dataflow)["id"])["status"] == "succeeded"

    def branch(self, dataflow: str, name: str) -> dict[str, str]:
        self.call("branch.create", dataflow=dataflow, name=name)
        return {"dataflow": dataflow, "branch": name}

    def stop_kernels(self) -> None:
        for session in json.loads(self.read("api/sessions")):
            self.read(f"api/sessions/{session['id']}", "DELETE")


def isolated_environment(folder: Path) -> dict[str, str]:
    """The environment, less all that would lead Jupyter or Branchflow to the user's files."""
    inherited = ("BRANCHFLOW_", "JUPYTER", "PYTHONPATH", "VIRTUAL_ENV")
    return {name: value for name, value in os.environ.items() if not name.startswith(inherited)} | {
        "IPYTHONDIR": str(folder / "ipython"),
        "JUPYTER_CONFIG_DIR": str(folder / "config"),
        "JUPYTER_CONFIG_PATH": str(REPOSITORY / "jupyter-config" / "tour"),
        "JUPYTER_DATA_DIR": str(folder / "data"),
        "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
    }


@contextmanager
def running_lab(folder: Path, python: Path = Path(sys.executable)) -> Iterator[LabServer]:
    """JupyterLab from the environment of `python`, with all its files and its log in `folder`."""
    root, log, token = folder / "root", folder / "server.log", secrets.token_hex(16)
    root.mkdir(parents=True)

    environment = isolated_environment(folder) | {"JUPYTER_TOKEN": token}
    environment["PATH"] = os.pathsep.join([str(python.parent), environment["PATH"]])
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.expose_app_in_browser=True",
        # Looking for language servers takes seconds.
        "--LanguageServerManager.autodetect=False",
    ]
    with log.open("w") as output:
        process = subprocess.Popen(
            [python, "-m", "jupyterlab", *options],
            cwd=root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        yield LabServer(f"http://127.0.0.1:{_port_of(process, folder, log)}/", token, root)
    finally:
        process.terminate()
        try:
            process.wait(_PATIENCE_SECONDS)
        finally:
            process.kill()


def _port_of(process: subprocess.Popen[bytes], folder: Path, log: Path) -> int:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        for info in folder.glob("runtime/jpserver-*.json"):
            # The file may be half written, and the server writes it before it listens.
            with suppress(ValueError, ConnectionRefusedError):
                if port := json.loads(info.read_text())["port"]:
                    socket.create_connection(("127.0.0.1", port)).close()
                    return int(port)
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
