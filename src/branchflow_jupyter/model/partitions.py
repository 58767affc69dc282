"""Partitions: how they are declared, and the value that a row has, as Iceberg defines it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from . import limits
from .errors import Invalid, NotFound, Refused, suggest
from .types import Field, Kind, Schema, by_name, quoted

PartitionValue = int | str | None
"""Text stays text. All else is a whole number: a date is its days since 1970, and a timestamp its microseconds."""
Partition = tuple[PartitionValue, ...]

ENDLESS = "an endless time has no partition"

_CALL = re.compile(r"(\w+)\((.*)\)|(year|month|day)\s+\((.*)\)", re.IGNORECASE | re.DOTALL)
_EPOCH = "date '1970-01-01'"
_TIMES = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)
_EXACT = (*_TIMES, Kind.INTEGER, Kind.LONG, Kind.STRING, Kind.BOOLEAN)


class Transform(StrEnum):
    IDENTITY = "identity"
    YEAR = "year"
    MONTH = "month"
    DAY = "day"


@dataclass(frozen=True)
class PartitionField:
    column: Field
    transform: Transform

    @property
    def is_time(self) -> bool:
        return self.column.type.kind in _TIMES

    @property
    def is_text(self) -> bool:
        return self.column.type.kind is Kind.STRING

    @property
    def unit(self) -> str:
        """What its partitions are, in the plural."""
        if self.transform is not Transform.IDENTITY:
            return f"{self.transform}s"
        return "days" if self.column.type.kind is Kind.DATE else "partitions"

    def __str__(self) -> str:
        return _spelled(self.transform, self.column.name)

    def value_of(self, column: str) -> str:
        """SQL for the partition value of the SQL `column`. Days, months and years are those of UTC."""
        kind = self.column.type.kind
        if not self.is_time:
            return f"{column}::integer" if kind is Kind.BOOLEAN else column
        if self.transform is Transform.IDENTITY and kind is not Kind.DATE:
            return f"epoch_us({column})"
        day = column if kind is Kind.DATE else f"{column}::date"
        if self.transform is Transform.YEAR:
            return f"(year({day}) - 1970)"
        if self.transform is Transform.MONTH:
            return f"((year({day}) - 1970) * 12 + month({day}) - 1)"
        return f"({day} - {_EPOCH})"

    def finite_value_of(self, column: str) -> str:
        """The same, but it fails with `ENDLESS` for an infinite time."""
        value = self.value_of(column)
        return f"if(isinf({column}), error('{ENDLESS}'), {value})" if self.is_time else value

    def bounds_of(self, value: str) -> tuple[str, str]:
        """SQL for the least and the greatest that the column can be, in the partition with the SQL `value`."""
        type_ = self.column.type
        if not self.is_time:
            return (f"({value})::{type_.sql}",) * 2
        if self.transform is Transform.IDENTITY and type_.kind is not Kind.DATE:
            return (f"make_timestamp({value})::{type_.sql}",) * 2
        units = f"to_{self.unit}"
        first, following = (f"{_EPOCH} + {units}(({value} + {n})::integer)" for n in (0, 1))
        return f"({first})::{type_.sql}", f"({following} - to_microseconds(1))::{type_.sql}"

    def among(self, column: str, values: Collection[PartitionValue]) -> str:
        """A SQL test that `column` lies in one of some partitions. Its range lets an engine skip row groups."""
        from .sql_variables import constant  # Importing DuckDB would slow `%load_ext`.

        known = [constant(value) for value in sorted(value for value in values if value is not None)]
        if not known:
            return f"{column} is null"
        tests = [f"{self.value_of(column)} in ({', '.join(known)})"]
        if self.is_time:
            tests.append(f"{column} between {self.bounds_of(known[0])[0]} and {self.bounds_of(known[-1])[1]}")
        return " and ".join(f"({test} or {column} is null)" if None in values else test for test in tests)


Partitioning = tuple[PartitionField, ...]


def _parsed(text: str) -> tuple[Transform, str]:
    transform, column = Transform.IDENTITY, text.strip()
    if call := _CALL.fullmatch(column):
        name, column = (call[1] or call[3]).lower(), (call[2] or call[4] or "").strip()
        if name.removesuffix("s") not in tuple(Transform):
            raise Invalid(
                f"{text!r} is not a way to partition.",
                "Give a column, or `year(COL)`, `month(COL)` or `day(COL)`. For anything else, compute a column.",
            )
        transform = Transform(name.removesuffix("s"))
    if len(column) > 2 and column[0] == column[-1] == '"':
        column = column[1:-1].replace('""', '"')
    if not column:
        raise Invalid(f"{text!r} names no column to partition by.", "Give one, as in `month(day)`.")
    return transform, column


def _spelled(transform: Transform, column: str) -> str:
    name = quoted(column) if _CALL.fullmatch(column) or column != column.strip(' "') else column
    return name if transform is Transform.IDENTITY else f"{transform}({name})"


def declared(texts: Sequence[str]) -> tuple[str, ...]:
    """What was typed, as it is stored."""
    parsed = [_parsed(text) for text in texts]
    if len(set(columns := [column.lower() for _, column in parsed])) < len(columns):
        raise Invalid("A column can be partitioned in only one way.", "Keep the finest.")
    return tuple(_spelled(*each) for each in parsed)


def columns_in(partition_by: Sequence[str]) -> list[str]:
    return [_parsed(text)[1] for text in partition_by]


def partitioning_of(dataset: str, partition_by: Sequence[str], schema: Schema) -> Partitioning:
    """Refuses a column that `schema` lacks, or whose type has no such partitions."""
    found = []
    for transform, name in map(_parsed, partition_by if schema else ()):
        if (column := by_name(schema).get(name.lower())) is None:
            raise NotFound(
                f"{dataset!r} is to be partitioned by {name!r}, and has no such column.",
                suggest(name, (field.name for field in schema)),
            ).quoting_nothing()
        exact = transform is Transform.IDENTITY
        if column.type.kind not in (_EXACT if exact else _TIMES):
            kinds = "whole numbers, text, booleans, dates or timestamps" if exact else "dates or timestamps"
            raise Refused(
                f"{dataset!r} cannot be partitioned by {_spelled(transform, name)!r}: the column is {column.type}.",
                f"Use a column of {kinds}.",
            ).quoting_nothing()
        found.append(PartitionField(column, transform))
    return tuple(found)


def fits(partitioning: Partitioning, partition_by: Sequence[str]) -> bool:
    """Whether rows lie as they are declared to."""
    return [str(field).lower() for field in partitioning] == [text.lower() for text in partition_by]


def sort_key(partition: Partition) -> tuple[tuple[bool, PartitionValue], ...]:
    return tuple((value is None, value) for value in partition)


def too_many(dataset: str, partitioning: Partitioning) -> Refused:
    by = " and ".join(repr(str(field)) for field in partitioning)
    return Refused(
        f"Partitioned by {by}, {dataset!r} would have more than the limit of {limits.PARTITIONS:,} partitions. "
        "Nothing was written.",
        "Partition by something coarser, such as `month(COL)`, or by a column with fewer values.",
    ).quoting_nothing()
