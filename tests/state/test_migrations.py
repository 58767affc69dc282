import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from branchflow_jupyter import Refused
from branchflow_jupyter.service import Service
from branchflow_jupyter.state.tables import metadata


def test_the_migrations_give_todays_tables(project, home):
    with sa.create_engine(f"sqlite:///{home}/state.db", poolclass=sa.NullPool).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_project_from_a_newer_release_is_refused(project, home):
    with closing(sqlite3.connect(home / "state.db")) as connection, connection:
        connection.execute("update alembic_version set version_num = '9999'")

    with pytest.raises(Refused, match="newer release"):
        Service(home)
