"""Real PostgreSQL and MySQL servers on loopback, from the programs that `scripts/test` installs."""

import os
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pymysql

from ..support import eventually

PROGRAMS = Path(__file__).parents[2] / ".tools" / "conda-forge"
PASSWORD = "p@ss/marker:9f3#k"
ESCAPED = "p%40ss%2Fmarker%3A9f3%23k"
_NOBODY = 65534


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _folder(package):
    """A folder for a server, and a way to start its programs there. Neither server runs as root."""
    programs = PROGRAMS / package / "bin"
    assert programs.is_dir(), f"{package} is not installed. `scripts/test tests` does that."
    with tempfile.TemporaryDirectory(prefix=f"{package}-") as name:
        folder, before, account = Path(name), [], {}
        closed = any(not each.stat().st_mode & stat.S_IXOTH for each in (*programs.parents, *folder.parents))
        if os.geteuid() == 0 and closed:
            # No other account could reach the checkout. In a namespace of its own, it has none of root's powers.
            before = [shutil.which("unshare"), "--user"]
        elif os.geteuid() == 0:
            os.chown(folder, _NOBODY, _NOBODY)
            account = {"user": _NOBODY, "group": _NOBODY, "extra_groups": ()}

        def start(program, *arguments):
            with (folder / "log").open("a") as log:
                command = [*before, programs / program, *arguments]
                return subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log, **account)

        yield folder, start


@contextmanager
def _serving(process, folder, connect, refusal, stop):
    def answers():
        assert process.poll() is None, (folder / "log").read_text()
        try:
            connect().close()
        except refusal:
            return False
        return True

    try:
        eventually(answers, 120)
        yield
    finally:
        process.send_signal(stop)
        process.wait()


def connect_to_postgresql(port, database="postgres"):
    return psycopg.connect(
        host="127.0.0.1", port=port, user="ann", password=PASSWORD, dbname=database, autocommit=True
    )


def connect_to_mysql(port, database=None):
    return pymysql.connect(
        host="127.0.0.1", port=port, user="ann", password=PASSWORD, database=database, autocommit=True
    )


@contextmanager
def postgresql():
    """Gives its port. Its own time zone is not UTC, so that nothing can count on that."""
    with _folder("postgresql") as (folder, start):
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = "-D data -U ann --pwfile password -A scram-sha-256 -E UTF8 --locale C --no-sync"
        assert start("initdb", *options.split()).wait() == 0, (folder / "log").read_text()
        port = free_port()
        settings = (
            f"port={port} listen_addresses=127.0.0.1 unix_socket_directories= fsync=off full_page_writes=off "
            "shared_buffers=32MB autovacuum=off jit=off timezone=Asia/Tokyo datestyle=German"
        )
        process = start("postgres", "-D", "data", *(f"--{each}" for each in settings.split()))
        with _serving(process, folder, lambda: connect_to_postgresql(port), psycopg.Error, signal.SIGQUIT):
            yield port


@contextmanager
def mysql():
    """Gives its port. It is not strict, and not in UTC, so that nothing can count on either."""
    with _folder("mysql-server") as (folder, start):
        settings = (
            f"--no-defaults --datadir={folder}/data --tmpdir={folder} --skip-log-bin --performance-schema=OFF "
            "--innodb-buffer-pool-size=32M --innodb-redo-log-capacity=8M --innodb-doublewrite=OFF "
            "--innodb-flush-log-at-trx-commit=0 --innodb-use-native-aio=OFF --auto-generate-certs=OFF "
            "--sql-mode= --default-time-zone=+09:00"
        ).split()
        assert start("mysqld", *settings, "--initialize-insecure").wait() == 0, (folder / "log").read_text()
        (folder / "first.sql").write_text(
            f"create user ann identified by '{PASSWORD}';\ngrant all on *.* to ann with grant option;\n"
        )
        (folder / "first.sql").chmod(0o644)
        port = free_port()
        where = f"--bind-address=127.0.0.1 --port={port} --mysqlx=OFF --socket={folder}/socket"
        process = start("mysqld", *settings, *where.split(), f"--init-file={folder}/first.sql")
        with _serving(process, folder, lambda: connect_to_mysql(port), pymysql.Error, signal.SIGKILL):
            yield port
