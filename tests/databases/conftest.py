import itertools
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pytest

from branchflow_jupyter.model import limits

from . import servers
from .relay import Relay

_numbers = itertools.count()
SERVERS = ("postgresql", "mysql")
WITH_SERVERS = pytest.mark.xdist_group("databases")
"""One process has all of these tests, so each server starts once."""


@dataclass
class Database:
    """An empty one. Calling it executes statements, and gives the rows of the last."""

    kind: str
    name: str
    port: int | None
    link: Any

    def __call__(self, *statements):
        cursor = self.link.cursor()
        for statement in statements:
            cursor.execute(statement)
        return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def url(self, port=None, options=""):
        if self.kind == "sqlite":
            return f"sqlite:///{self.name}"
        # Without TLS, a relay can tell what passes.
        plain = "sslmode=disable" if self.kind == "postgresql" else "ssl_disabled=true"
        return (
            f"{self.kind}://ann:{servers.ESCAPED}@127.0.0.1:{port or self.port}/{self.name}?{plain}&{options}"
        )

    def column(self, table, name="id"):
        return [value for (value,) in self(f"select {name} from {table} order by 1")]


@pytest.fixture(scope="session")
def postgresql_port():
    with servers.postgresql() as port:
        yield port


@pytest.fixture(scope="session")
def mysql_port():
    with servers.mysql() as port:
        yield port


def _database(kind, port, connect):
    name = f"shop{next(_numbers)}"
    with closing(connect(port)) as link:
        link.cursor().execute(f"create database {name}")
    with closing(connect(port, name)) as link:
        yield Database(kind, name, port, link)


@pytest.fixture
def postgresql(postgresql_port):
    yield from _database("postgresql", postgresql_port, servers.connect_to_postgresql)


@pytest.fixture
def mysql(mysql_port):
    yield from _database("mysql", mysql_port, servers.connect_to_mysql)


@pytest.fixture
def sqlite(tmp_path):
    path = tmp_path / "shared" / "the shop #1.db"
    path.parent.mkdir()
    with closing(sqlite3.connect(path, isolation_level=None)) as link:
        link.execute("vacuum")
        yield Database("sqlite", str(path), None, link)


@pytest.fixture(params=[*SERVERS, "sqlite"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=SERVERS)
def remote(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def relay(remote):
    with Relay(remote.port) as running:
        yield running


@pytest.fixture
def main(project):
    return project.create_dataflow("shop").main


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(limits, "RETRY_SECONDS", (0,))
