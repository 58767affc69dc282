"""Hashes a table's rows. `model.contents` says what for."""

from collections.abc import Sequence

from ..model import contents
from ..model.codec import digest
from ..model.types import Field, Kind, quoted
from . import duck
from .channel import Channel
from .protocol import Hashed, HashRows

_PROBE = (
    "hash(hash(-7::integer, 7::bigint, 0.1::float, 0.1::double, true, 1.5::decimal(4,1), 1.5::decimal(9,1), "
    "1.5::decimal(18,1), date '2000-01-02', timestamp '2000-01-02 03:04:05', timestamptz '2000-01-02 03:04:05Z', "
    "null, 'short', 'a text of several blocks'))"
)


def hash_rows(job: HashRows, _: Channel) -> Hashed:
    fields = sorted(job.table.schema, key=lambda field: field.name.lower())
    columns, rows = [(field.name.lower(), field.type.sql) for field in fields], duck.scan(job.table)
    with duck.session(job.confinement) as connection:
        if not job.quick:
            return Hashed(digest(columns, connection.execute(_md5(fields, rows)).fetchone()))
        totals = ", ".join(_hashable(field)[1] for field in fields)
        ((hasher, total, *outline),) = connection.execute(
            f"select {_PROBE}, sum({row_hash(fields)}), count(*), {totals} from {rows}"
        ).fetchall()
    return Hashed(contents.quick(digest(columns, outline), f"{hasher:x}", f"{total or 0:x}"))


def row_hash(fields: Sequence[Field], *more: str) -> str:
    """SQL for 64 bits that tell a row from others, in these columns and in `more` whole numbers."""
    parts = [*(part for field in fields for part in _hashable(field)[0]), *more]
    return f"hash(hash({', '.join(parts)}))" if parts else "0"


def _md5(fields: list[Field], rows: str) -> str:
    row = f"row({', '.join(quoted(field.name) for field in fields)})::varchar"
    half = "18446744073709551616::uhugeint"
    return (
        f"select count(*), sum((h // {half})::ubigint), sum((h % {half})::ubigint) "
        f"from (select md5_number({row}) as h from {rows})"
    )


def _hashable(field: Field) -> tuple[list[str], str]:
    """What to hash of a column, and a total of it that does not rest on the hash."""
    column, type_ = quoted(field.name), field.type
    match type_.kind:
        case Kind.INTEGER | Kind.LONG | Kind.BOOLEAN:
            return [column], f"sum({column})"
        case Kind.DATE | Kind.TIMESTAMP | Kind.TIMESTAMPTZ:
            return [column], f"max({column})::varchar"
        case Kind.FLOAT | Kind.DOUBLE:
            # The hash takes -0.0 for 0.0.
            return [
                column,
                f"{column} = 0 and signbit({column})",
            ], f"sum(try_cast({column} * 1024 as bigint))"
        case Kind.DECIMAL if type_.precision <= 18:
            return [column], f"sum({column})::varchar"
    # It takes `[]` for `[null]`, and in 128 bits -1 for 0. So those are hashed as text. Of each 8 bytes of a
    # text, the last hardly count, so it is hashed a second time 4 bytes along.
    text = f"{column}::varchar"
    return [text, f"'    ' || {text}"], f"sum(strlen({text}))"
