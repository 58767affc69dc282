"""What is needed of each kind of database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ...model.connections import Connection
from ...model.errors import Invalid
from ...model.types import Type, quoted

BATCH_ROWS = 16_384
"""Of Python's values."""

Query = Callable[[Callable[[Any], str]], str]
"""Gives a query in parentheses, from what to write for each value of its variables."""


@dataclass(frozen=True)
class Wanted:
    """The types that a dataset has or declares, by the column's name in lower case."""

    types: Mapping[str, Type]
    declared: frozenset[str]


@dataclass(frozen=True)
class Since:
    """Rows are wanted whose `column` is null or at least `value`. More may be given."""

    column: str
    value: Any


@dataclass(frozen=True)
class Column:
    """Of a table that is loaded."""

    name: str
    type: Type | None
    """What values must fit exactly, where the database would round them in silence."""
    digits: int = 6
    """Of a second, for a timestamp."""


class Session(ABC):
    """An open connection."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @abstractmethod
    def open(self) -> None:
        """With no transaction."""

    @abstractmethod
    def cancel(self) -> None:
        """From another thread, stop what the server is doing for it."""

    @abstractmethod
    def explain(self, error: Exception) -> tuple[str, bool] | None:
        """For an error of its driver, what the database said, and whether that may pass."""

    @abstractmethod
    def text(self, value: str) -> str:
        """As a literal."""

    def quote(self, name: str) -> str:
        return quoted(name)

    def literal(self, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, int | float | Decimal):
            number = f"{value:f}" if isinstance(value, Decimal) else str(value)
            return f"({number})" if number.startswith("-") else number
        if "\0" in str(value):
            raise Invalid("A database takes no text with a null character in it.").quoting_nothing()
        return self.text(str(value))


class Reader(Session):
    @abstractmethod
    def read(self, query: Query, wanted: Wanted, since: Since | None) -> pa.RecordBatchReader:
        """Stream the rows of a query, in a transaction that cannot write."""


class Loader(Session):
    creates_in_transactions = True
    has_nan = False
    longest_name = 1_000
    """In bytes."""
    table_options = ""

    @abstractmethod
    def execute(self, statement: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def columns_of(self, table: Sequence[str]) -> list[Column]:
        """None at all if there is no such table."""

    @abstractmethod
    def type_for(self, type_: Type, *, in_key: bool) -> str:
        """Of a new table's column."""

    @abstractmethod
    def begin(self, table: Sequence[str]) -> None:
        """Start a transaction, once no other load of that table is under way."""

    @abstractmethod
    def insert(self, table: str, columns: str, batches: Iterable[Sequence[pa.Array]]) -> None:
        """The names are quoted. Each of `batches` has some rows, column by column."""

    def lock(self, table: Sequence[str]) -> None:
        """Wait for other loads of that table, where beginning a transaction does not."""

    def folded(self, name: str) -> str:
        """The one spelling of a table's name."""
        return name

    def path(self, table: Sequence[str]) -> str:
        return ".".join(map(self.quote, table))

    def update(self, table: str, other: str, match: str, columns: Sequence[str]) -> str:
        """Sets the columns of `table`, as `t`, to those of `other`, as `s`."""
        sets = ", ".join(f"{each} = s.{each}" for each in columns)
        return f"update {table} as t set {sets} from {other} as s where {match}"


def in_batches(fetch: Callable[[int], Sequence[Sequence[Any]]]) -> Iterator[Sequence[Sequence[Any]]]:
    """Rows in lists that grow to `BATCH_ROWS`, unless their values are large."""
    count = 16
    while rows := fetch(count):
        yield rows
        sample = rows[:: len(rows) // 16 + 1]
        each = sum(map(_weight, sample)) // len(sample) + 1
        count = max(1, min(BATCH_ROWS, count * 8, 8 * 2**20 // each))


def _weight(row: Sequence[Any]) -> int:
    return sum(48 + len(value) if isinstance(value, str | bytes) else 32 for value in row)
