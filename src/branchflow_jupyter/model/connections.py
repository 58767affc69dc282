"""Connections to databases.

A branch holds one as a secret variable, under a name that no variable can have. So it is never copied, promoted or
backed up, and what uses it is inherited, stale and marked safe by the rules for secrets.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from .errors import NotFound

_PREFIX = "connection:"


class Dialect(StrEnum):
    POSTGRESQL = "PostgreSQL"
    MYSQL = "MySQL"
    SQLITE = "SQLite"


@dataclass(frozen=True)
class Connection:
    name: str
    dialect: Dialect
    database: str = ""
    """For SQLite, the file's whole path."""
    host: str = ""
    port: int | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)
    """The driver's. Some are passwords."""
    connect_timeout: int = 10
    read_timeout: int = 3600
    """For how many seconds the database may say nothing."""

    @property
    def shown(self) -> str:
        """Its URL, without the password and the options."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        where = f"{self.user}{'@' * bool(self.user)}{host}{f':{self.port}' if self.port else ''}"
        return f"{self.dialect.lower()}://{where}/{self.database}"

    @property
    def passwords(self) -> list[str]:
        """To keep out of messages. One as short as `true` would blot out ordinary words."""
        given = (self.password, *(value for key, value in self.options.items() if is_password(key)))
        return [each for each in given if len(each) > len("false")]


def is_password(option: str) -> bool:
    return any(word in option for word in ("password", "secret", "scram"))


def variable_of(connection: str) -> str:
    return _PREFIX + connection


def connection_in(variable: str) -> str | None:
    return variable.removeprefix(_PREFIX) if variable.startswith(_PREFIX) else None


def connections_among(variables: Iterable[str]) -> list[str]:
    return sorted(filter(None, map(connection_in, variables)))


def plain_variables(variables: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in variables if connection_in(name) is None)


def described(variable: str) -> str:
    """For a message about whatever a step uses."""
    return f"the connection {name!r}" if (name := connection_in(variable)) else f"the variable {variable!r}"


def not_set(connection: str, branch: str) -> NotFound:
    return NotFound(
        f"The connection {connection!r} is not set on {branch!r}.",
        f"Add it there with `%connection add {connection}`. No branch or backup has another's connections.",
    ).quoting_nothing()
