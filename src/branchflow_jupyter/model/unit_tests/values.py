"""A test's values: read as their columns' types, and written back as YAML and as SQL."""

import math
import re
import struct
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import yaml

from ..errors import Invalid, suggest
from ..types import MAX_PRECISION, Field, Kind, Schema, Type, array_of, by_name, decimal, literal, quoted
from .document import Misread, Node

Cell = str | tuple["Cell", ...] | None
"""A scalar in its type's one spelling, an array's items, a struct's fields in order, or a map's sorted pairs."""

_NUMBER = re.compile(r"[-+]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})([eE][-+]?\d{1,3})?", re.ASCII)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,37})(\.\d{1,38})?", re.ASCII)
_NOT_FINITE = re.compile(r"([-+]?)\.?(nan|inf)(?:(?<=inf)inity)?", re.IGNORECASE)
_TIME = re.compile(
    r"\d{4}-\d\d-\d\d(?P<time>[ T]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?(?P<zone> ?(Z|[-+]\d\d(:?\d\d)?))?)?",
    re.ASCII,
)
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), "true") | dict.fromkeys(
    ("false", "no", "off", "0"), "false"
)
_BITS = {Kind.INTEGER: 31, Kind.LONG: 63}
_LIKE = {
    Kind.INTEGER: "a whole number, such as 1500",
    Kind.LONG: "a whole number, such as 1500",
    Kind.FLOAT: "a number of up to 7 digits, such as 0.25, or nan or inf",
    Kind.DOUBLE: "a number of up to 15 digits, such as 0.25, or nan or inf",
    Kind.DECIMAL: "a number with no more digits than the type has",
    Kind.BOOLEAN: "true or false",
    Kind.DATE: "a date, such as 2024-01-31",
    Kind.TIMESTAMP: "a time with no zone, such as 2024-01-31 09:30:00, down to microseconds",
    Kind.TIMESTAMPTZ: "a time, such as 2024-01-31 09:30:00+01:00, down to microseconds",
    Kind.BINARY: "text, with \\x00 for a byte",
    Kind.STRING: "text, in quotes if it starts with a bracket",
    Kind.ARRAY: "a list, such as [1, 2]",
    Kind.STRUCT: "its fields, such as {a: 1, b: 2}",
    Kind.MAP: "its entries, such as {a: 1, b: 2}",
}
_TEXT = Type(Kind.STRING)


def read_cell(node: Node, type_: Type, column: str) -> Cell:
    """Refuses a value that the type would change."""
    value, members = node.value, type_.fields
    if node.null:
        return None
    if isinstance(value, str) and not members:
        with suppress(ValueError, OverflowError):
            return _spelling(value, type_)
    elif isinstance(value, tuple) and type_.kind is Kind.ARRAY:
        return tuple(read_cell(each, members[0].type, column) for each in value)
    elif isinstance(value, dict) and type_.kind is Kind.STRUCT:
        given = read_fields(node, members, repr(column))
        return tuple(given.get(place) for place in range(len(members)))
    elif isinstance(value, dict) and type_.kind is Kind.MAP:
        keys = [read_cell(node.keys[name], members[0].type, column) for name in value]
        if None in keys or len(set(keys)) < len(keys):
            raise Misread(node, f"A key of {column!r} is null, or is given twice.")
        return _sorted(
            zip(keys, (read_cell(v, members[1].type, column) for v in value.values()), strict=True)
        )
    shown = repr(value[:80]) if isinstance(value, str) else "This"
    raise Misread(node, *_misfit(shown, column, type_))


def check_fits(text: str, field: Field) -> None:
    """Refuses a scalar that the column's type would change."""
    try:
        _spelling(text, field.type)
    except (ValueError, OverflowError):
        raise Invalid(*_misfit(repr(text[:80]), field.name, field.type)) from None


def _misfit(shown: str, column: str, type_: Type) -> tuple[str, str]:
    return f"{shown} does not fit {column!r}, which takes {type_}.", f"Write {_LIKE[type_.kind]}."


def read_fields(node: Node, schema: Schema, owner: str) -> dict[int, Cell]:
    """The values that a row or a struct gives, by their places in `schema`."""
    assert isinstance(node.value, dict)
    places, found = {name: place for place, name in enumerate(by_name(schema))}, dict[int, Cell]()
    for name, value in node.value.items():
        if (place := places.get(name.lower())) is None:
            hint = suggest(name, (field.name for field in schema))
            raise Misread(node.keys[name], f"There is no column {name!r} in {owner}.", hint)
        if place in found:
            raise Misread(node.keys[name], f"{name!r} is given twice.", "Case does not tell columns apart.")
        found[place] = read_cell(value, schema[place].type, schema[place].name)
    return found


def stored_cell(value: object, type_: Type) -> Cell:
    """A value as the engine prints it, with lists for all that is nested."""
    if isinstance(value, list):
        if type_.kind is Kind.ARRAY:
            return tuple(stored_cell(each, type_.fields[0].type) for each in value)
        if type_.kind is Kind.MAP:
            return _sorted(stored_cell(each, Type(Kind.STRUCT, type_.fields)) for each in value)
        return tuple(stored_cell(each, field.type) for each, field in zip(value, type_.fields, strict=True))
    with suppress(ValueError, OverflowError):  # No test can spell a year before 1 or after 9999.
        return None if value is None else _spelling(str(value), type_)
    return str(value)


def _sorted(pairs: Iterable[Cell]) -> Cell:
    return tuple(sorted(pairs, key=repr))


def _spelling(text: str, type_: Type) -> str:
    match type_.kind:
        case Kind.INTEGER | Kind.LONG:
            whole = _scaled(text, 0)
            return _provided(-(2 ** _BITS[type_.kind]) <= whole < 2 ** _BITS[type_.kind], str(whole))
        case Kind.DECIMAL:
            whole = _scaled(text, type_.scale)
            return _provided(abs(whole) < 10**type_.precision, f"{Decimal(f'{whole}e-{type_.scale}'):f}")
        case Kind.FLOAT | Kind.DOUBLE:
            return _float(text, single=type_.kind is Kind.FLOAT)
        case Kind.BOOLEAN:
            return _provided(text.lower() in _BOOLEANS, _BOOLEANS.get(text.lower(), ""))
        case Kind.DATE | Kind.TIMESTAMP | Kind.TIMESTAMPTZ:
            return text if text in ("infinity", "-infinity") else _time(text, type_.kind)
        case Kind.BINARY:
            raw = re.sub(rb"\\x([0-9a-fA-F]{2})", lambda at: bytes.fromhex(at[1].decode()), text.encode())
            return "".join(chr(b) if 32 <= b < 127 and b not in b"\\'\"" else f"\\x{b:02X}" for b in raw)
    return text


def _provided(holds: object, text: str) -> str:
    if not holds:
        raise ValueError(text)
    return text


def _scaled(text: str, scale: int) -> int:
    above, below = Decimal(_provided(_NUMBER.fullmatch(text), text)).as_integer_ratio()
    whole, rest = divmod(above * 10**scale, below)
    _provided(not rest, text)
    return int(whole)


def _float(text: str, *, single: bool) -> str:
    """Every digit that was typed must survive."""
    if special := _NOT_FINITE.fullmatch(text):
        return repr(float(special[1] + special[2]))
    typed, number = Decimal(_provided(_NUMBER.fullmatch(text), text)), float(text)
    kept = struct.unpack("f", struct.pack("f", number))[0] if single else number
    digits = "".join(map(str, typed.as_tuple().digits)).rstrip("0") or "0"
    printed = [f"{kept:.{len(digits) - 1}e}", repr(kept)]
    return _provided(math.isfinite(kept) and typed in map(Decimal, printed), repr(number))


def _time(text: str, kind: Kind) -> str:
    _provided(_TIME.fullmatch(text), text)
    moment = datetime.fromisoformat(re.sub(" (?=[-+Z])", "", text))
    if kind is Kind.TIMESTAMPTZ:
        return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat(" ")
    if kind is Kind.TIMESTAMP:
        return _provided(moment.tzinfo is None, moment.isoformat(" "))
    return _provided(moment == datetime.combine(moment, datetime.min.time()), date.isoformat(moment))


def inferred_schema(rows: Iterable[Node]) -> Schema:
    """The columns that some rows name, each with a type under which no value changes."""
    names: dict[str, str] = {}
    columns: dict[str, list[Node]] = {}
    for row in rows:
        for name, value in row.value.items() if isinstance(row.value, dict) else ():
            columns.setdefault(names.setdefault(name.lower(), name), []).append(value)
    return tuple(Field(name, _inferred(values)) for name, values in columns.items())


def _inferred(nodes: Sequence[Node]) -> Type:
    given = [each for each in nodes if not each.null]
    if given and isinstance(given[0].value, tuple):
        return array_of(_inferred([n for each in given if isinstance(each.value, tuple) for n in each.value]))
    if given and isinstance(given[0].value, dict):
        return Type(Kind.STRUCT, fields) if (fields := inferred_schema(given)) else _TEXT
    if not given or not all(each.plain for each in given):
        return _TEXT
    texts = [str(each.value) for each in given]
    if all(text.lower() in ("true", "false") for text in texts):
        return Type(Kind.BOOLEAN)
    if all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return _number_type(texts)
    times = [found for text in texts if (found := _TIME.fullmatch(text))]
    if len(times) < len(texts):
        return _TEXT
    zoned, timed = (any(each[part] for each in times) for part in ("zone", "time"))
    return Type(Kind.TIMESTAMPTZ if zoned else Kind.TIMESTAMP if timed else Kind.DATE)


def _number_type(texts: Sequence[str]) -> Type:
    parts = [text.lstrip("-").partition(".") for text in texts]
    whole, scale = (max(len(each[place]) for each in parts) for place in (0, 2))
    if not scale and all(abs(int(text)) < 2**63 for text in texts):
        return Type(Kind.LONG)
    if scale and all(repr(float(text)) in (text, f"{text}.0") for text in texts):
        return Type(Kind.DOUBLE)
    if whole + scale > MAX_PRECISION:
        return _TEXT
    return decimal(18 if whole + scale <= 18 else MAX_PRECISION, scale)


def cell_as_yaml(cell: Cell, type_: Type) -> str:
    """Text is in quotes wherever it could be taken for anything else."""
    if cell is None:
        return "null"
    if isinstance(cell, str):
        return text_as_yaml(cell) if type_.kind in (Kind.STRING, Kind.BINARY) else cell
    if type_.kind is Kind.ARRAY:
        return f"[{', '.join(cell_as_yaml(each, type_.fields[0].type) for each in cell)}]"
    if type_.kind is Kind.STRUCT:
        return row_as_yaml(cell, type_.fields)
    return f"{{{_entries(cell, type_, cell_as_yaml)}}}"


def row_as_yaml(row: Sequence[Cell], schema: Schema) -> str:
    pairs = zip(row, schema, strict=True)
    return f"{{{', '.join(f'{text_as_yaml(f.name)}: {cell_as_yaml(cell, f.type)}' for cell, f in pairs)}}}"


def text_as_yaml(text: str) -> str:
    if re.fullmatch(r"[^\W\d][\w./@-]*( [\w./@-]+)*", text) and text.lower() not in ("null", *_BOOLEANS):
        return text
    style = "'" if text.isprintable() else '"'
    return yaml.safe_dump(text, default_style=style, width=10**9, allow_unicode=True).strip()


def _entries(pairs: Sequence[Cell], type_: Type, write: Callable[[Cell, Type], str]) -> str:
    key, value = (field.type for field in type_.fields)
    return ", ".join(f"{write(each[0], key)}: {write(each[1], value)}" for each in pairs if each)


def rows_as_sql(rows: Sequence[Sequence[Cell]], schema: Schema) -> str:
    """A query that gives exactly these rows."""
    columns = ", ".join(f"#{n}::{f.type.sql} as {quoted(f.name)}" for n, f in enumerate(schema, 1))
    values = (
        f"({', '.join(_as_sql(cell, field.type) for cell, field in zip(row, schema, strict=True))})"
        for row in rows or [[None] * len(schema)]
    )
    return f"select {columns} from (values {', '.join(values)}) limit {len(rows)}"


def _as_sql(cell: Cell, type_: Type) -> str:
    if cell is None:
        return "null"
    if isinstance(cell, str):
        text = (
            f"concat_ws(chr(0), {', '.join(map(literal, cell.split(chr(0))))})"
            if "\0" in cell
            else literal(cell)
        )
    elif type_.kind is Kind.ARRAY:
        text = f"[{', '.join(_as_sql(each, type_.fields[0].type) for each in cell)}]"
    elif type_.kind is Kind.STRUCT:
        members = (
            f"{quoted(f.name)} := {_as_sql(c, f.type)}" for c, f in zip(cell, type_.fields, strict=True)
        )
        text = f"struct_pack({', '.join(members)})"
    else:
        text = f"map {{{_entries(cell, type_, _as_sql)}}}"
    return f"({text})::{type_.sql}"
