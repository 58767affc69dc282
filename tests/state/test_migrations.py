import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from branchflow_jupyter import Refused
from branchflow_jupyter.service import Service
from branchflow_jupyter.state.migrations import REVISIONS


def tables_in(home):
    """All that SQLite enforces or looks up by."""
    with closing(sqlite3.connect(home / "state.db")) as connection:

        def listed(what, name):
            return connection.execute(f"select * from pragma_{what}(?)", [name]).fetchall()

        return {
            name: (
                {column[1:] for column in listed("table_info", name)},
                {key[2:] for key in listed("foreign_key_list", name)},
                {
                    (*each[2:], *(part[2] for part in listed("index_info", each[1])))
                    for each in listed("index_list", name)
                },
                "AUTOINCREMENT" in sql,
            )
            for name, sql in connection.execute(
                "select name, sql from sqlite_master where type = 'table'"
            ).fetchall()
        }


@pytest.mark.parametrize("revision", REVISIONS)
def test_the_migrations_give_the_tables_of_a_new_project(project, home, tmp_path, revision):
    shutil.unpack_archive(Path(__file__).with_name("saved") / f"{revision}.zip", tmp_path / "saved")

    Service(tmp_path / "saved")

    assert tables_in(tmp_path / "saved") == tables_in(home)


def test_a_project_from_a_newer_release_is_refused(project, home):
    with closing(sqlite3.connect(home / "state.db")) as connection, connection:
        connection.execute("update alembic_version set version_num = '9999'")

    with pytest.raises(Refused, match="newer release"):
        Service(home)
