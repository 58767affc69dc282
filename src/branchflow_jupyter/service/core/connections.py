"""Reads a connection's URL, and finds a branch's connections in the vault. No message here quotes a URL."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from ...engines.sandbox import Sandbox
from ...model import limits
from ...model.codec import decode
from ...model.connections import Connection, Dialect, connection_in
from ...model.errors import Invalid, Refused, Unavailable, listed
from ...model.variables import Value
from .vault import Vault

_DIALECTS = {
    "postgresql": Dialect.POSTGRESQL,
    "postgres": Dialect.POSTGRESQL,
    "mysql": Dialect.MYSQL,
    "mariadb": Dialect.MYSQL,
    "sqlite": Dialect.SQLITE,
}
_DRIVERS = {Dialect.POSTGRESQL: ("adbc_driver_postgresql", "psycopg"), Dialect.MYSQL: ("pymysql",)}
_OPTIONS = {
    Dialect.POSTGRESQL: (
        "application_name channel_binding gssencmode options passfile require_auth sslcert sslcrl sslkey sslmode "
        "sslnegotiation sslpassword sslrootcert sslsni target_session_attrs"
    ),
    Dialect.MYSQL: (
        "charset ssl_ca ssl_cert ssl_disabled ssl_key ssl_key_password ssl_verify_cert ssl_verify_identity "
        "unix_socket"
    ),
    Dialect.SQLITE: "mode uri",
}
_TIMEOUTS = ("connect_timeout", "read_timeout")
_LONGEST_WAIT = 7 * 86_400
_SHAPES = (
    "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, the same with mysql://, or sqlite:///FILE. "
    "In a password, write @ as %40."
)


def parse_url(name: str, text: str, directory: Path) -> Connection:
    """Whichever driver the URL names, ours is used."""
    if len(text) > limits.URL_CHARACTERS:
        raise Invalid(f"A connection's URL can have at most {limits.URL_CHARACTERS:,} characters.")
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        raise Invalid("That is not the URL of a database.", _SHAPES) from None
    if (dialect := _DIALECTS.get(url.get_backend_name().lower())) is None:
        raise Invalid("A connection is to PostgreSQL, MySQL or SQLite.", _SHAPES)
    options = {key: value if isinstance(value, str) else value[-1] for key, value in url.query.items()}
    said = {"host": url.host, "database": url.database, "user": url.username, "password": url.password}
    parts = {key: value or "" for key, value in said.items()}
    # What follows an @ in a password is taken for the host, which is shown.
    spilt = dialect is not Dialect.SQLITE and "@" in "".join([parts["host"], parts["database"], *options])
    if spilt or "\0" in "".join([*parts.values(), *options.values()]):
        raise Invalid("That is not the URL of a database.", _SHAPES)
    if dialect is not Dialect.SQLITE:
        parts |= {key: options.pop(key) for key in parts.keys() & options.keys()}
    port = options.pop("port", None) or url.port
    timeouts = {key: _number(key, options.pop(key), _LONGEST_WAIT) for key in _TIMEOUTS if key in options}
    if options.keys() - (known := _OPTIONS[dialect].split()):
        raise Invalid(
            f"The URL has an option that a connection to {dialect} does not take.",
            f"It takes {', '.join(sorted([*known, *_TIMEOUTS]))}.",
        )
    connection = Connection(
        name,
        dialect,
        parts["database"],
        parts["host"],
        _number("port", str(port), 65_535) if port is not None else None,
        parts["user"],
        parts["password"],
        options,
        timeouts.get("connect_timeout", Connection.connect_timeout),
        timeouts.get("read_timeout", Connection.read_timeout),
    )
    return _with_whole_path(connection, directory) if dialect is Dialect.SQLITE else connection


def _number(option: str, text: str, most: int) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and 1 <= int(text) <= most):
        raise Invalid(f"The URL's {option} must be a whole number from 1 to {most:,}.", _SHAPES)
    return int(text)


def _with_whole_path(connection: Connection, directory: Path) -> Connection:
    path, mode = connection.database, connection.options.get("mode", "rw")
    path = path.removeprefix("file:") if "uri" in connection.options else path
    if connection.host or connection.user or path in ("", ":memory:") or mode not in ("ro", "rw", "rwc"):
        raise Invalid(
            "A connection to SQLite names a file.",
            "Write sqlite:///shop.db, or sqlite:////data/shop.db for a whole path. Its mode is ro, rw or rwc.",
        )
    whole = directory / (Path.home() / path[2:] if path.startswith("~/") else path)
    return replace(connection, database=str(whole.absolute()), options={"mode": mode})


def check_usable(connection: Connection, home: Path, sandbox: Sandbox | None, *, writing: bool) -> None:
    """Before each use, since a link can be changed and a project can become a team's."""
    if lacking := [name for name in _DRIVERS.get(connection.dialect, ()) if find_spec(name) is None]:
        raise Unavailable(
            f"The driver for {connection.dialect} is not installed: {listed(lacking)}.",
            f'Install it: `{sys.executable} -m pip install "branchflow-jupyter[{connection.dialect.lower()}]"`.',
        ).quoting_nothing()
    if connection.dialect is Dialect.SQLITE:
        _check_file(Path(connection.database).resolve(), home, sandbox, writing=writing)
    elif sandbox and (
        "unix_socket" in connection.options
        or any(host.strip()[:1] in ("", "/", "@") for host in connection.host.split(","))
    ):
        raise Refused(
            "In a team, a connection must name a host: over a local socket it would pass for the service's account.",
            _SHAPES,
        ).quoting_nothing()


def _check_file(path: Path, home: Path, sandbox: Sandbox | None, *, writing: bool) -> None:
    if path.is_relative_to(home) and (sandbox or path.name.startswith("state.db")):
        raise Refused("A connection cannot open the project's own files.", "Name another.").quoting_nothing()
    if sandbox and writing:
        raise Refused(
            "In a team, steps can write no files, so none can write to SQLite.", "Use PostgreSQL or MySQL."
        ).quoting_nothing()
    if sandbox and not any(path.is_relative_to(folder.resolve()) for folder in sandbox.shared):
        raise Refused(
            "In a team, a SQLite file must be in a folder that is shared with the service.",
            f"Those are {listed(map(str, sandbox.shared))}."
            if sandbox.shared
            else "None is. An administrator can share one.",
        ).quoting_nothing()


def connections_of(vault: Vault, variables: Mapping[str, Value]) -> dict[str, Connection]:
    """One whose file has gone, as after a restore from a backup, is not set."""
    kept = ((connection_in(name), value) for name, value in variables.items())
    return {
        name: decode(Connection, text) for name, value in kept if name and (text := vault.read(value.text))
    }
