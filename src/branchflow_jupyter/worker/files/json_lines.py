"""Reads JSON Lines as a table, in two passes: one to survey every value and one to convert.

Arrow parses a block whose records have only the keys and forms that were seen before. Python decodes the others.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.json import ParseOptions, ReadOptions, read_json

from .cells import Cells
from .columns import Columns
from .deciding import Habits
from .decoding import BLOCK, Opener
from .json_text import BARE, DECODER, json_text, not_json, too_deep, unmarked
from .report import excerpt, unreadable
from .spool import Spool, ahead

_BARE_LETTERS = bytes(byte not in b'{}[]:," \t\r\n' for byte in range(256))
_BARE_VALUE = r"^(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false|null|NaN|-?Infinity)$"


def is_json_lines(opened: Opener, *, named: bool) -> bool:
    """A lone object is a record only in a file that is `named` as JSON Lines."""
    with opened() as file:
        line, more = file.readline(BLOCK), file.read(BLOCK).strip()
    with suppress(ValueError, RecursionError):
        return type(DECODER.decode(line)) is dict and bool(named or more)
    return False


def read_json_lines(opened: Opener, columns: Columns, spool: Spool) -> pa.RecordBatchReader:
    for lines, text, quoted in ahead(_blocks(opened)):
        columns.row.observe(records := _records(lines, text, quoted, columns))
        spool.append((lines, text, records))

    def final(lines: range, text: bytes, records: Cells) -> Cells:
        current = records.texts.type == columns.row.json_type()
        return records if current else _records(lines, text, _all_quoted(text), columns)

    blocks = (columns.row.opened(final(*each))[1] for each in spool)
    return columns.read([*columns.row.children.values()], blocks, Habits(points=True, quotes_mean_text=True))


def _blocks(opened: Opener) -> Iterator[tuple[range, bytes, pa.Buffer | None]]:
    """They start small, because the first is always for Python."""
    with opened() as file:
        line, size = 1, BLOCK // 64
        while text := (file.read(size) + file.readline()).encode():
            count = int(np.count_nonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n"))) + 1
            yield range(line, line + count), text, _all_quoted(text)
            line, size = line + count, min(4 * size, 2 * BLOCK)


def _records(lines: range, text: bytes, quoted: pa.Buffer | None, columns: Columns) -> Cells:
    if quoted is not None and columns.row.children:
        known = ParseOptions(pa.schema(columns.row.json_type()), unexpected_field_behavior="error")
        with suppress(pa.ArrowInvalid):
            table = read_json(pa.BufferReader(quoted), ReadOptions(False, quoted.size + 1), known)
            if len(table) == len(lines):
                return unmarked(table.to_struct_array().chunk(0), np.arange(lines.start, lines.stop))
    unit, numbered = columns.report.unit.capitalize(), enumerate(text.decode().split("\n"), lines.start)
    filled = {number: line for number, line in numbered if line.strip()}
    records = [_record(line, f"{unit} {number:,}") for number, line in filled.items()]
    return unmarked(columns.row.array(records, [*filled]), np.array([*filled], np.int64))


def _record(line: str, place: str) -> Any:
    try:
        record = DECODER.decode(line)
    except json.JSONDecodeError as error:
        near = "" if error.msg.startswith("Unterminated") else line[error.pos :].strip()
        raise not_json(place, near, error.msg.lower()) from None
    except ValueError as repeated:
        raise unreadable(f"{place} {repeated}", "Remove or rename one of them.") from None
    except RecursionError:
        raise too_deep() from None
    if type(record) is not dict:
        hint = 'Write each row as an object, as in `{"id": 1}`.'
        raise unreadable(f"{place} has {excerpt(json_text(record))} where a row should be", hint)
    return record


def _all_quoted(data: bytes) -> pa.Buffer | None:
    """The same JSON with numbers and booleans as marked strings, since Arrow would round a long number."""
    escapes = b"\\" in data
    if BARE.encode() in data or (escapes and b"\\u007f" in data.lower()):
        return None
    plain = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if escapes else data
    in_strings = np.logical_xor.accumulate(np.frombuffer(plain, np.uint8) == ord('"'))
    bare = np.frombuffer(plain.translate(_BARE_LETTERS), np.bool_) > in_strings
    edges = np.flatnonzero(np.diff(bare, prepend=False, append=False))
    offsets = np.concatenate([[0], edges, [len(data)]], dtype=np.int32)
    # These are by turns what lies between two bare values, and a bare value.
    pieces = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))
    values = pieces.take(np.arange(1, len(pieces), 2))
    if pc.match_substring_regex(values, _BARE_VALUE).false_count:
        return None
    quoted = pc.binary_join_element_wise('"' + BARE, values, '"', "")
    order = np.arange(len(pieces))
    order[1::2] = np.arange(len(pieces), len(pieces) + len(values))
    joined = pa.concat_arrays([pieces, pc.if_else(pc.equal(values, "null"), values, quoted)]).take(order)
    return joined.buffers()[2][: pc.sum(pc.binary_length(joined)).as_py()]
