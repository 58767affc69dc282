"""What reading from PostgreSQL and loading it have in common. Their drivers differ, and both are on libpq."""

import re

from ...model.connections import Connection
from .sessions import Session

SETTINGS = """
    select set_config(name, wanted, true) from pg_settings join (values
        ('TimeZone', 'UTC'), ('DateStyle', 'ISO'), ('standard_conforming_strings', 'on'), ('extra_float_digits', '3'),
        ('client_connection_check_interval', case when version() like '%linux%' then '2000' else '0' end)
    ) as settings (name, wanted) using (name)
"""
"""For one transaction, since a pooler may give the next to another session. The last ends an abandoned query."""
_PASSING_STATES = ("08", "40001", "40P01", "53300", "55P03", "57P0")
_WILL_PASS = re.compile(r"database system is|too many|connection slots")
_WILL_STAY = re.compile(r"FATAL:|password|invalid .* value|certificate|private key|does not support SSL")


class PostgreSql(Session):
    def text(self, value: str) -> str:
        """It has no type yet, so it can be compared with a date, an enum or a UUID."""
        return "E'" + value.replace("\\", "\\\\").replace("'", "''") + "'"


def conninfo(connection: Connection) -> str:
    settings = {
        "application_name": "branchflow",
        "keepalives_idle": 60,
        **connection.options,
        "host": connection.host,
        "port": connection.port,
        "user": connection.user,
        "password": connection.password,
        "dbname": connection.database,
        "client_encoding": "UTF8",
    }
    escaped = {key: re.sub(r"(['\\])", r"\\\1", str(value)) for key, value in settings.items() if value}
    return " ".join(f"{key}='{value}'" for key, value in escaped.items())


def may_pass(said: str, state: str | None, *, opened: bool) -> bool:
    """libpq gives no state for what happens to the connection itself."""
    if state:
        return state.startswith(_PASSING_STATES)
    return opened or bool(_WILL_PASS.search(said)) or not _WILL_STAY.search(said)
