"""What reading from MySQL and loading it have in common."""

from typing import Any

import pymysql

from .sessions import Session

_PASSING = frozenset({1040, 1053, 1203, 1205, 1213, 1927, 2002, 2003, 2006, 2013, 4031})
_SWITCHES = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
# Without this, quotes mean what `model.database_sql` takes them to mean.
_OTHER_QUOTING = frozenset({"NO_BACKSLASH_ESCAPES"})


class MySql(Session):
    link: Any = None
    modes: tuple[str, ...] = ()
    """The SQL modes that it needs beside the server's own."""

    def _connect(self) -> Any:
        """Values come as the bytes of their text."""
        to = self.connection
        options: dict[str, Any] = {
            key: value.lower() in ("1", "true", "yes", "on") if key in _SWITCHES else value
            for key, value in to.options.items()
        }
        return pymysql.connect(
            **{**options, "charset": "utf8mb4"},
            host=to.host or None,
            port=to.port or 0,
            user=to.user or None,
            password=to.password.encode(),
            database=to.database or None,
            connect_timeout=to.connect_timeout,
            autocommit=True,
            use_unicode=False,
            conv=pymysql.converters.encoders,
            program_name="branchflow",
        )

    def open(self) -> None:
        self.link = self._connect()
        ((modes,),) = self.execute("select @@sql_mode")
        modes = ",".join(sorted({*modes.split(","), *self.modes} - {"", *_OTHER_QUOTING}))
        self.execute(
            f"set time_zone = '+00:00', sql_mode = '{modes}', net_write_timeout = 3600, "
            f"sql_select_limit = {2**64 - 1}"
        )

    def execute(self, statement: str) -> list[tuple[Any, ...]]:
        cursor = self.link.cursor()
        cursor.execute(statement)
        return [
            tuple(None if value is None else value.decode() for value in row) for row in cursor.fetchall()
        ]

    def cancel(self) -> None:
        if self.link:
            self._connect().query(f"kill {self.link.thread_id():d}")

    def explain(self, error: Exception) -> tuple[str, bool] | None:
        if isinstance(error, OSError) and not self.link:
            return str(error), False
        if not isinstance(error, pymysql.Error):
            return None
        code, said = error.args if len(error.args) == 2 else (0, error)
        cut_off = isinstance(error, pymysql.InterfaceError) or "Packet sequence" in str(said)
        return str(said) or "The connection was lost.", cut_off or code in _PASSING

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def text(self, value: str) -> str:
        return str(self.link.escape(value))
