"""A real JupyterHub on loopback, with the configuration that is shipped, two analysts and the service."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

from branchflow_jupyter import BranchflowError, connect

from ..support import eventually

ROOT = Path(__file__).parents[2]
CONFIG = """
c.JupyterHub.load_roles = [
    {{"name": "user", "scopes": ["self"]}},
    {{"name": "server", "scopes": ["users:activity!user", "access:servers!server"]}},
]
c.JupyterHub.load_groups = {{"finance": {{"users": ["bob"]}}}}
load_subconfig({shipped!r})
c.JupyterHub.bind_url = "http://127.0.0.1:{public}"
c.JupyterHub.public_url = c.JupyterHub.bind_url
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{private}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy}"
c.JupyterHub.authenticator_class = "null"
c.Authenticator.allowed_users = {{"ann", "bob"}}
c.JupyterHub.api_tokens = {tokens!r}
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {folder!r} + "/{{username}}"
c.Spawner.ip = "127.0.0.1"
c.Spawner.http_timeout = 120
c.Spawner.args = ["--allow-root", "--LanguageServerManager.autodetect=False", "--LabApp.news_url=None"]
c.Spawner.args += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
c.Spawner.args += ["--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"]
c.Spawner.environment.update({{"JUPYTER_RUNTIME_DIR": {folder!r} + "/runtime"}})
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass(frozen=True)
class Hub:
    url: str
    folder: Path
    tokens: dict

    @property
    def home(self):
        return self.folder / "project"

    @property
    def service(self):
        return f"{self.url}/services/branchflow"

    def project_of(self, name, **options):
        return connect(f"{self.service}?token={self.tokens[name]}", **options)

    def send(self, name, path, body=None, method="POST"):
        data = None if body is None else json.dumps(body).encode()
        request = Request(
            self.url + path, data, {"Authorization": f"token {self.tokens[name]}"}, method=method
        )
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.loads(response.read() or "null")

    def servers_of(self, *names):
        """The URLs of some users' own servers, which are started unless they run."""

        def state(name):
            return self.send(name, f"/hub/api/users/{name}", method="GET")["servers"].get("")

        for name in names:
            if not state(name):
                self.send(name, f"/hub/api/users/{name}/server", {})
        eventually(lambda: all(state(name)["ready"] for name in names), 120)
        return [f"{self.url}/user/{name}/" for name in names]


@pytest.fixture
def project(hub):
    """Ann's view of the team's project. She administers the service."""
    ann = hub.project_of("ann")
    yield ann
    for dataflow in ann.dataflows():
        hub.project_of(dataflow.owner).dataflow(dataflow.name).delete()


@pytest.fixture(scope="package")
def hub(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    ports = {name: free_port() for name in ("public", "private", "proxy", "service")}
    tokens = {name: secrets.token_hex(16) for name in ("ann", "bob")}
    shipped = str(ROOT / "jupyter-config" / "hub" / "jupyterhub_config.py")
    by_token = {token: name for name, token in tokens.items()}
    (folder / "jupyterhub_config.py").write_text(
        CONFIG.format(shipped=shipped, tokens=by_token, folder=str(folder), **ports)
    )
    programs = [
        Path(sys.executable).parent,
        ROOT / "labextension" / "node_modules" / ".bin",
        os.environ["PATH"],
    ]
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("JUPYTER", "BRANCHFLOW"))
    } | {
        "PATH": os.pathsep.join(map(str, programs)),
        "BRANCHFLOW_SERVICE_HOME": str(folder / "project"),
        "BRANCHFLOW_SERVICE_URL": f"http://127.0.0.1:{ports['service']}",
        "BRANCHFLOW_SERVICE_ADMINS": "ann",
    }
    running = Hub(f"http://127.0.0.1:{ports['public']}", folder, tokens)
    with (folder / "hub.log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "jupyterhub"], cwd=folder, env=environment, stdout=log, stderr=log
        )

    def answers():
        assert process.poll() is None, (folder / "hub.log").read_text()
        try:
            return running.project_of("ann").whoami()
        except (BranchflowError, URLError):  # The Hub itself refuses it, until the service has its route.
            return None

    try:
        eventually(answers, 120)
        yield running
    finally:
        # The Hub can end before its proxy does.
        started = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.terminate()
        process.wait(120)
        for child in started:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
