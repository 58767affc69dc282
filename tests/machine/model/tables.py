"""Rows, and what a dataset remembers about them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Row(NamedTuple):
    """No dataset has other columns. `k` passes through every step, so a row can be followed."""

    k: int
    v: int | None = None
    w: int | None = None
    note: int | None = None
    t: int | None = None
    gone: bool | None = None
    valid_from: int | None = None
    valid_to: int | None = None


class Value:
    """Never changes, so copies of the model share it."""

    def __deepcopy__(self, memo):
        return self


@dataclass(frozen=True, eq=False)
class Part(Value):
    """What a dataset took in one go. In a keyed mode, it has the rows that this added or changed."""

    batches: tuple
    rows: tuple
    file: int | tuple | None = None
    given: tuple | None = None
    """In a keyed mode, all the rows and the columns that the batches had."""
    changed_by: tuple = field(default=(), compare=False)
    """The queries that have rebuilt its rows."""


@dataclass(frozen=True)
class Table(Value):
    rows: tuple = ()
    columns: frozenset = frozenset()
    """Those that steps see."""
    retired: frozenset = frozenset()
    data: object = field(default_factory=object)
    """Equal for two tables that are known to have the same rows."""
    recipe: tuple | None = None
    """What a step last made it from."""
    was_reset: bool = False
    emptied_of: object = None
    """After a reset, the batch that it had last."""
    batch: object = None
    """In replace mode, the batch that the rows are, or were made from."""
    files: tuple = ()
    """For a replace source, each file that it has had, with its batch."""
    fetched: tuple | None = None
    """For an extractor, the batch, rows and columns that it last gave."""
    parts: tuple = ()
    shape: tuple | None = None
    """For an append step, what its columns last followed from."""
    used: object = None
    """For a replace step, its input's rows in the columns that it uses."""
    partitioned_by: str | None = None
    """For a replace step, how its rows lie now."""
    marks: tuple = ()
    """In upsert mode the deletions that `--latest-by` remembers, and in a history every event."""
    filled: frozenset = frozenset()
    """In a keyed mode or a replace source, the columns that its batches have written."""
    rebuilds: tuple = ()
    """Those that it has been through."""
    as_rebuilt: bool = False
    """In replace mode, whether a query gave it these rows, and no batch has come since."""

    @property
    def identity(self):
        return self.data, self.columns

    @property
    def schema(self):
        return self.columns | self.retired

    @property
    def was_blanked(self):
        """By a rebuild from the inputs, for its step to fill."""
        return self.was_reset and self.data is None

    @property
    def imported(self):
        return self.recipe is None and not self.was_reset

    def holds(self, batch):
        return any(batch in part.batches for part in self.parts)

    def batch_of(self, file):
        """The batch as which a file first came."""
        had = (*self.files, *((part.file, *part.batches) for part in self.parts if part.file))
        return next((batch for number, batch in had if number == file), None)

    def showing(self, columns, schema=frozenset()):
        return replace(self, columns=frozenset(columns), retired=(self.schema | schema) - set(columns))

    def without(self, columns):
        def blanked(rows):
            return tuple(row._replace(**dict.fromkeys(columns)) for row in rows)

        parts = tuple(replace(part, rows=blanked(part.rows)) for part in self.parts)
        marks = tuple(each._replace(row=each.row and blanked([each.row])[0]) for each in self.marks)
        rows, filled = blanked(self.rows), self.filled - columns
        return replace(self, rows=rows, parts=parts, marks=marks, filled=filled, data=object())

    def plus(self, parts):
        rows = tuple(row for part in parts for row in part.rows)
        data = object() if rows else self.data
        return replace(self, rows=self.rows + rows, parts=(*self.parts, *parts), data=data, was_reset=False)


def rows_of_file(number):
    """File 0 is empty. Every third has two rows, and every fourth another column.

    A file whose keys come again in others is no number, but its rows: `k`, `v`, `t`, `gone` and perhaps `note`.
    """
    if isinstance(number, tuple):
        return tuple(Row(**dict(zip(columns_of_file(number), row, strict=True))) for row in number)
    keys = [] if number == 0 else [number, number + 500] if number % 3 == 0 else [number]
    return tuple(Row(k, v=10 * k, note=7 if "note" in columns_of_file(number) else None) for k in keys)


def columns_of_file(number):
    if isinstance(number, tuple):
        return ("k", "v", "t", "gone", "note")[: len(number[0]) if number else 4]
    return ("k", "v", "note") if number and number % 4 == 0 else ("k", "v")
