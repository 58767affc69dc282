"""What reading from SQLite and loading it have in common."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...model.errors import NotFound
from ...model.types import literal
from .sessions import Session

_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


class Sqlite(Session):
    link: sqlite3.Connection

    def open_as(self, mode: str) -> None:
        path = Path(self.connection.database)
        if mode != "rwc" and not path.is_file():
            raise NotFound(
                f"There is no file {str(path)!r}.",
                "Check the path. To make a new database, add ?mode=rwc to it.",
            ).quoting_nothing()
        self.link = sqlite3.connect(
            f"{path.as_uri()}?mode={mode}",
            timeout=self.connection.connect_timeout / 2,
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        self.execute("select count(*) from sqlite_master")

    def execute(self, statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        return self.link.execute(statement, values).fetchall()

    def cancel(self) -> None:
        self.link.interrupt()

    def explain(self, error: Exception) -> tuple[str, bool] | None:
        if not isinstance(error, sqlite3.Error):
            return None
        return str(error), getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING

    def quote(self, name: str) -> str:
        """In double quotes, a name that no column has would be taken for a text."""
        return "`" + name.replace("`", "``") + "`"

    def text(self, value: str) -> str:
        return literal(value)
