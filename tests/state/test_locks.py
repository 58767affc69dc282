"""Closing any descriptor of the database's files releases SQLite's own locks. No commit may depend on them."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from filelock import FileLock, Timeout

from branchflow_jupyter import connect
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.state import settings

from ..leaks.searching import holding
from ..server.calling import send
from ..support import jupyter_server

NAMES = "select name from dataflows order by name"
OUTSIDER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
try:
    print(*[[row[0] for row in connection.execute(statement)] for statement in sys.argv[2:]][-1])
except sqlite3.Error as error:
    print(error)
connection.close()
"""


def from_outside(home, *statements):
    """What another program gets for its last statement. It then closes the database."""
    command = [sys.executable, "-c", OUTSIDER, home / "state.db", *statements]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def open_and_close(home):
    for path in home.glob("state.db*"):
        path.read_bytes()


@pytest.fixture
def db(home):
    with closing(Project(home)) as opened:
        yield opened.db


def test_commits_outlast_every_way_in_which_jupyter_opens_the_database(tmp_path):
    with jupyter_server(tmp_path, environment={"BRANCHFLOW_HOME": "project"}) as server:
        home, project = server.home.with_name("project"), connect(f"{server.url}?token=secret", "ann")
        project.create_dataflow("a")
        home.with_name("link").symlink_to(home / "state.db")
        for file in ("project/state.db", "project/state.db-wal", "project/state.db-shm", "link"):
            # Only the headers, since the bodies are not text.
            assert send(server, f"files/{file}", None, method="HEAD")[0] == 200
            assert send(server, f"api/contents/{file}?format=base64&hash=1", None, method="GET")[0] == 200
            assert send(server, "api/contents", json.dumps({"copy_from": file}))[0] == 201
        assert from_outside(home, NAMES) == "a"

        project.create_dataflow("b")
        server.process.kill()
        server.process.wait()

    assert from_outside(home, NAMES) == "a b"


def test_commits_outlast_a_copy_of_the_folder_made_in_the_same_process(project, home, tmp_path):
    project.create_dataflow("a")
    Project(home).close()
    shutil.copytree(home, tmp_path / "copy")
    assert from_outside(home, NAMES) == "a"

    project.create_dataflow("b")

    assert from_outside(home, NAMES) == "a b"


KILLED_AT_ITS_COMMIT = """
import os, pathlib, sys
from branchflow_jupyter.state import database, settings
db = database.Database(pathlib.Path(sys.argv[1]))
with db.write() as tx:
    settings.put(tx, "cleaned", "zq1marker")
database._erase_traces = lambda _: os._exit(0)
with db.write() as tx:
    settings.put(tx, "cleaned", "")
    tx.leaves_no_trace = True
"""


def test_traces_that_a_killed_process_left_are_erased_by_the_next_to_open_the_project(db, home):
    subprocess.run([sys.executable, "-c", KILLED_AT_ITS_COMMIT, home / "state.db"], check=True)
    assert holding(home, "zq1marker") == ["state.db-wal"]

    Service(home).close()

    assert holding(home, "zq1marker") == []


def test_a_write_goes_on_excluding_other_programs(db, home):
    with db.write() as tx:
        settings.put(tx, "cleaned", "mine")
        open_and_close(home)

        assert from_outside(home, "begin immediate") == "database is locked"
    assert from_outside(home, "begin immediate") == ""


@pytest.mark.parametrize("checkpointed", [False, True])
def test_a_read_goes_on_seeing_one_moment(db, home, checkpointed):
    with db.write() as tx:
        settings.put(tx, "cleaned", "before")
    if checkpointed:
        from_outside(home, "pragma wal_checkpoint(truncate)")

    with db.read() as tx:
        tx.execute(sa.text(NAMES)).all()
        open_and_close(home)
        change, fold = "update settings set value = 'after'", "pragma wal_checkpoint(truncate)"
        from_outside(home, change, fold)

        assert settings.get(tx, "cleaned") == "before"
    assert from_outside(home, fold) == "0"


def test_the_writers_turn_covers_the_commit_and_so_its_checkpoint(db, home):
    excluded = []

    def try_to_write(statement):
        try:
            with FileLock(home / "state.db.writing", blocking=False):
                pass
        except Timeout:
            excluded.append(statement)

    with db.write() as tx:
        settings.put(tx, "cleaned", "now")
        tx.connection.connection.driver_connection.set_trace_callback(try_to_write)
    try_to_write("afterwards")

    assert excluded == ["COMMIT"]


COUNTING = """
import pathlib, sys
from branchflow_jupyter.state import settings
from branchflow_jupyter.state.database import Database
home = pathlib.Path(sys.argv[1])
db = Database(home / "state.db")
for _ in range(400):
    with db.write(durable=False) as tx:
        count = int(settings.get(tx, "cleaned") or 0)
        for name in ("state.db", "state.db-shm"):
            (home / name).open().close()
        settings.put(tx, "cleaned", str(count + 1))
        settings.put(tx, "team", str(count % 10) * 50_000)
db.close()
"""


def test_processes_that_write_and_checkpoint_at_once_lose_nothing(home):
    Project(home).close()

    writers = [subprocess.Popen([sys.executable, "-c", COUNTING, home]) for _ in range(3)]

    assert [writer.wait() for writer in writers] == [0] * 3
    assert from_outside(home, "select value from settings where name = 'cleaned'") == "1200"
    assert from_outside(home, "pragma integrity_check") == "ok"


def test_closing_a_project_leaves_the_locks_of_other_connections(home):
    opened = Project(home)
    with closing(sqlite3.connect(home / "state.db")) as other:
        other.execute(NAMES).fetchall()
        opened.close()
        from_outside(home, NAMES)

        assert (home / "state.db-wal").exists()


def test_the_last_to_close_folds_the_log_into_the_database(home):
    Project(home).close()

    assert not (home / "state.db-wal").exists()
