"""The options of a transformation that reads from a database or writes to one."""

import re
from datetime import timedelta
from decimal import Decimal

from .definitions import Dataset, Language, Mode, Transformation
from .errors import Invalid, Refused
from .modes import refresh_of
from .names import check_identifier

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_UNITS = {
    spelling: seconds
    for unit, seconds in _SECONDS.items()
    for spelling in (unit[0], unit, f"{unit}s", unit[:3], f"{unit[:3]}s")
}
_LOOKBACK = re.compile(r"(\d{1,18}(?:\.\d{1,9})?) *([a-z]*)", re.ASCII)
_LONGEST_LOOKBACK = timedelta(days=36_500)
_PART = r'"(?:[^"\0]|"")+"|`(?:[^`\0]|``)+`|[^."`\0][^.\0]*'
_TABLE = re.compile(rf"(?:({_PART})\.)?({_PART})")


def parse_lookback(text: str) -> timedelta | Decimal:
    found = _LOOKBACK.fullmatch(text.strip().lower())
    if found and not found[2]:
        return Decimal(found[1])
    seconds = float(found[1]) * _UNITS[found[2]] if found and found[2] in _UNITS else None
    if seconds is None or seconds > _LONGEST_LOOKBACK.total_seconds():
        raise Invalid(
            f"{text[:80]!r} does not say how far to look back.",
            "Give `--lookback` a time such as 90s, 15m, 2h or 3d, or a plain number for a cursor of numbers.",
        )
    return timedelta(seconds=seconds)


def parse_table(text: str) -> tuple[str, ...]:
    """Its name, after that of its schema if it has one."""
    if (found := _TABLE.fullmatch(text)) is None:
        raise Invalid(
            f"{text[:80]!r} is not the name of a table.",
            "Give `--table` as TABLE or SCHEMA.TABLE. A name with a dot in it goes in double quotes.",
        )
    return tuple(
        part[1:-1].replace(part[0] * 2, part[0]) if part[0] in '"`' else part
        for part in found.groups()
        if part
    )


def check_options(step: Transformation) -> None:
    """All that can be told without its dataset."""
    for name in filter(None, (step.connection, step.to_connection)):
        check_identifier("connection", name)
    if step.connection and step.to_connection:
        raise Invalid(
            "One transformation cannot both read from a database and write to one.",
            "Fetch the rows with `--connection`, and send them from a second one with `--to-connection`.",
        )
    if step.connection and step.language is not Language.SQL:
        raise Invalid("`--connection` is for a query in SQL.", "Write it in SQL, or use `--no-connection`.")
    if step.to_connection and step.language is Language.PYTHON:
        raise Invalid(
            "`--to-connection` is for SQL and low-code.",
            "Send this step's dataset from a second one in SQL, or use `--no-to-connection`.",
        )
    for flag, given, other, needed in (
        ("--cursor", step.cursor, "--connection", step.connection),
        ("--lookback", step.lookback, "--cursor", step.cursor),
        ("--table", step.table, "--to-connection", step.to_connection),
        ("--to-connection", step.to_connection, "--table", step.table),
    ):
        if given and not needed:
            raise Invalid(f"`{flag}` needs `{other}`.", "Give both, or neither.")
    if step.lookback:
        parse_lookback(step.lookback)
    if step.table:
        parse_table(step.table)
        _check_loading(step)


def _check_loading(step: Transformation) -> None:
    if step.table_mode is Mode.HISTORY:
        raise Invalid(
            "A table is loaded by replace, append or upsert.",
            "Keep the history in a dataset, and send that with `--mode replace`.",
        )
    if step.table_mode is Mode.UPSERT and not step.table_key:
        raise Invalid(
            f"{step.name!r} loads its table by upsert, which needs a key.",
            "Name the columns that tell its rows apart, with `--key`.",
        )


def check_cursor(step: Transformation, dataset: Dataset) -> None:
    if not step.cursor:
        return
    if not refresh_of(dataset.mode).accumulates:
        raise Refused(
            f"{step.name!r} is in replace mode, so fetching only newer rows would lose all the others.",
            "Use `--mode append`, `--mode upsert` or `--mode history`, or `--no-cursor`.",
        )
    if dataset.close_missing:
        raise Refused(
            f"{step.name!r} fetches only newer rows, so `--close-missing` would end every key that did not change.",
            "Use `--deleted-when`, or `--no-cursor`.",
        )
