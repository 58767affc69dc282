"""Opens the state database and hands out transactions."""

import re
import secrets
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, cast

import sqlalchemy as sa

from ..model.access import Stop
from ..model.definitions import Definition, Definitions
from ..model.errors import Unavailable
from ..model.filesets import DataFile
from ..model.results import Result
from .locks import Guard, writers_turn

V = TypeVar("V")

_BUSY_SECONDS = 120
_READERS_PATIENCE_SECONDS = 2
_ON_CONNECTING = "pragma foreign_keys = on; pragma secure_delete = on"


def now() -> datetime:
    return datetime.now(UTC)


def microseconds() -> int:
    """Since 1970."""
    return time.time_ns() // 1000


def new_id() -> str:
    return secrets.token_hex(12)


def is_id(name: str) -> bool:
    """Whether a file or a folder is one that Branchflow named. It deletes no other."""
    return re.fullmatch("[0-9a-f]{24}", name) is not None


class Cache(Generic[V]):
    """Holds values that never change under their key, and forgets the oldest."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[str, V] = OrderedDict()
        self._lock = threading.Lock()
        self.get = self._values.get

    def put(self, key: str, value: V) -> V:
        with self._lock:
            self._values[key] = value
            if len(self._values) > self._size:
                self._values.popitem(last=False)
        return value


@dataclass(frozen=True)
class Caches:
    """Keyed by random ids or by content, so neither a rollback nor another process can make them wrong."""

    versions: Cache[Definitions] = field(default_factory=lambda: Cache(64))
    definitions: Cache[Definition] = field(default_factory=lambda: Cache(50_000))
    results: Cache[Result] = field(default_factory=lambda: Cache(20_000))
    stops: Cache[Stop] = field(default_factory=lambda: Cache(100_000))
    file_sets: Cache[tuple[tuple[DataFile, ...], int]] = field(default_factory=lambda: Cache(1_000))
    """The files of each, and how many sets it takes to list them."""


class _Statements(NamedTuple):
    insert: sa.Insert
    update: sa.Update
    delete: sa.Delete


@cache
def _statements(table: sa.Table) -> _Statements:
    """Building a statement costs more than running it."""
    by_key = [column == sa.bindparam(f"key_{column.name}") for column in table.primary_key]
    return _Statements(table.insert(), table.update().where(*by_key), table.delete().where(*by_key))


class Tx:
    def __init__(self, connection: sa.Connection, database: "Database") -> None:
        self.execute = connection.execute
        self.connection = connection
        self.database = database
        self.caches = database.caches
        self.label_changes: list[tuple[int, str, str | None]] | None = None
        self.leaves_no_trace = False
        """Set by a write that removes what must not linger in free pages or in the log. It costs a rewrite."""

    def insert(self, table: sa.Table, **values: Any) -> Any:
        """Insert a row, and return the first column of its key."""
        key = self.execute(_statements(table).insert, values).inserted_primary_key
        return key[0] if key else None

    def put(self, table: sa.Table, **values: Any) -> None:
        """Insert a row, in place of any that has its key."""
        self.execute(
            _statements(table).delete,
            {f"key_{column.name}": values[column.name] for column in table.primary_key},
        )
        self.execute(_statements(table).insert, values)

    def change(self, table: sa.Table, row_id: int, **values: Any) -> None:
        self.execute(_statements(table).update, {"key_id": row_id, **values})

    def rename(
        self, column: sa.Column[str], names: Mapping[str, str], *where: sa.ColumnElement[bool]
    ) -> None:
        """Swap names in a column all at once, in place of any row that is left under a new one."""
        self.execute(column.table.delete().where(column.in_(set(names.values()) - names.keys()), *where))
        for pairs in (
            {old: f"\n{new}" for old, new in names.items()},
            {f"\n{new}": new for new in names.values()},
        ):
            self.execute(
                column.table.update()
                .where(column.in_(pairs), *where)
                .values({column: sa.case(pairs, value=column)})
            )


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        # SQLite keeps its log beside the file that a link leads to.
        self._file = path.resolve()
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        sa.event.listen(self.engine, "connect", lambda raw, _: raw.executescript(_ON_CONNECTING))
        self.caches = Caches()
        # A writer that waits for another process sleeps and retries. Among threads a lock is quicker.
        self._writing = threading.Lock()
        self._opening = threading.Lock()
        self._guard: Guard | None = None
        self._in_wal_mode = False

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """One consistent view of the whole state."""
        with self._reporting(), self.engine.connect() as connection, ExitStack() as locks:
            if guard := self._guard_for(connection):
                locks.enter_context(guard.reading())
            with connection.begin():
                _driver(connection).execute("begin")
                yield Tx(connection, self)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Tx]:
        """A transaction that excludes every other writer.

        One that is not `durable` survives a crash of the process, but a power cut only once a durable one follows.
        """
        with self._writing, self._reporting(), self.engine.connect() as connection, ExitStack() as locks:
            guard = self._guard_for(connection)
            with self._reporting(OSError):
                locks.enter_context(writers_turn(self._file, _BUSY_SECONDS))
            with ExitStack() as writing, connection.begin():
                _driver(connection).execute(f"pragma synchronous = {'full' if durable else 'normal'}")
                _driver(connection).execute("begin immediate")
                if guard:
                    writing.callback(guard.end_writing)
                    with self._reporting(OSError):
                        guard.begin_writing()
                owed = _owed(_driver(connection))
                yield (tx := Tx(connection, self))
                if tx.leaves_no_trace:
                    _owe(_driver(connection), _Traces.IN_PAGES)
            if owed or tx.leaves_no_trace:
                _erase_traces(_driver(connection))

    def erase_traces(self) -> None:
        """Those that a process was killed before erasing."""
        with self.read() as tx:
            owed = _owed(_driver(tx.connection))
        if owed:
            with self.write():
                pass

    def _guard_for(self, connection: sa.Connection) -> Guard | None:
        """A new database gets its guard only once it is in WAL mode, since the guard would keep it from changing."""
        if not self._in_wal_mode:
            with self._opening, self._reporting(OSError):
                # Reading opens the log. Through SQLAlchemy, a damaged file gives the error that callers expect.
                connection.exec_driver_sql("pragma schema_version").all()
                mode = connection.exec_driver_sql("pragma journal_mode").scalar()
                connection.rollback()
                if mode == "wal" and not self._in_wal_mode:
                    self._guard, self._in_wal_mode = Guard.acquire(self._file), True
        return self._guard

    @contextmanager
    def _reporting(self, *also: type[Exception]) -> Iterator[None]:
        failures: tuple[type[Exception], ...] = (sa.exc.OperationalError, sqlite3.OperationalError, *also)
        try:
            yield
        except failures as error:
            raise Unavailable(
                f"The state database {str(self.path)!r} failed: {getattr(error, 'orig', error)}.",
                "Check that the folder exists, can be written and has free space. Nothing was changed.",
            ) from error

    def faults(self, tx: Tx) -> list[str]:
        found = [text for text in tx.execute(sa.text("pragma integrity_check")).scalars() if text != "ok"]
        return found + [
            f"a row of {row[0]} belongs to nothing" for row in tx.execute(sa.text("pragma foreign_key_check"))
        ]

    def copy_to(self, path: Path) -> None:
        """Write the database as it is at one moment to a new file."""
        with self.read() as tx, closing(sqlite3.connect(path)) as copy:
            try:
                _driver(tx.connection).backup(copy)
            except sqlite3.Error as error:
                raise OSError(str(error)) from None

    def close(self) -> None:
        guard, self._guard, self._in_wal_mode = self._guard, None, False
        with guard.releasing() if guard else nullcontext():
            self.engine.dispose()


class _Traces(IntEnum):
    """Where something that was removed may linger. It is committed with the removal, so it outlasts a kill."""

    NOWHERE = 0
    IN_THE_LOG = 1
    IN_PAGES = 2


def _owed(driver: sqlite3.Connection) -> int:
    return int(driver.execute("pragma user_version").fetchone()[0])


def _owe(driver: sqlite3.Connection, traces: _Traces) -> None:
    driver.execute(f"pragma user_version = {traces:d}")


def _erase_traces(driver: sqlite3.Connection) -> None:
    """The commit stands whatever happens here. A log that a reader still needs is emptied by a later write."""
    rewrite = _owed(driver) == _Traces.IN_PAGES
    driver.execute(f"pragma busy_timeout = {1000 * _READERS_PATIENCE_SECONDS * rewrite}")
    with suppress(sqlite3.OperationalError):
        if rewrite:
            driver.execute("vacuum")
            _owe(driver, _Traces.IN_THE_LOG)
        if not driver.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
            _owe(driver, _Traces.NOWHERE)
    driver.execute(f"pragma busy_timeout = {1000 * _BUSY_SECONDS}")


def _driver(connection: sa.Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)
