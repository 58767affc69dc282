"""In a team, a connection gives nobody the service's files or its identity."""

import shutil
from pathlib import Path

import pytest

from branchflow_jupyter import Invalid, Refused, RunFailed, connect
from branchflow_jupyter.engines.sandbox import Sandbox
from branchflow_jupyter.service import Service

from ..support import ids
from .conftest import WITH_SERVERS
from .servers import ESCAPED, PASSWORD

pytestmark = WITH_SERVERS


@pytest.fixture
def team(project, home, sqlite):
    project.transport._service = Service(home, sandbox=Sandbox(home, shared=(Path(sqlite.name).parent,)))
    return project.create_dataflow("shop").main


def test_rows_come_in_and_go_out_through_the_sandbox(team, project, home, sqlite, postgresql):
    sqlite("create table t (id int)", "insert into t values (1)")
    team.add_connection("shop", sqlite.url())
    team.add_connection("bi", postgresql.url())
    options = {"mode": "append", "cursor": "id", "sensitivity": "confidential"}
    team.transform("log", "select * from t", connection="shop", **options)
    team.run()
    sqlite("insert into t values (1), (2)")
    team.transform("send", "from log", to_connection="bi", table="sales")

    team.run("log+")

    assert ids(team) == postgresql.column("sales") == [1, 1, 2]
    team.transform("send", "from log", to_connection="shop")
    with pytest.raises(RunFailed, match="can write no files"):
        team.run()

    team.delete_transformation("send")
    project.dataflow("shop").deploy()
    bob = connect(home, "bob")
    bob.transport._service = project.transport._service
    branch = bob.dataflow("shop").create_branch("fix")
    branch.transform("copy", "from log", to_connection="bi", table="copied")
    branch.mark_safe("copy")
    with pytest.raises(RunFailed, match="not granted to bob"):
        branch.run("copy")


def test_the_services_files_and_identity_are_out_of_reach(
    team, sqlite, postgresql, home, tmp_path, monkeypatch
):
    shutil.copy(sqlite.name, tmp_path / "private.db")
    (link := Path(sqlite.name).with_name("link.db")).symlink_to(home / "state.db")
    for url, said in (
        (f"sqlite:///{tmp_path}/private.db", "shared with the service"),
        (f"sqlite:///{link}", "project's own"),
        (f"postgresql:///shop?host={tmp_path}", "must name a host"),
        (f"mysql://127.0.0.1/shop?unix_socket={tmp_path}/socket", "must name a host"),
    ):
        with pytest.raises(Refused, match=said):
            team.add_connection("shop", url)

    (passwords := tmp_path / ".pgpass").write_text("*:*:*:ann:" + PASSWORD.replace(":", "\\:"))
    passwords.chmod(0o600)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with pytest.raises(Invalid, match="no password supplied"):
        team.add_connection(
            "shop", postgresql.url(options=f"passfile={passwords}").replace(f":{ESCAPED}", "")
        )
