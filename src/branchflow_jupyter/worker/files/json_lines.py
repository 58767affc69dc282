"""Reads JSON Lines as a table, in two passes: one to survey every value and one to convert.

Arrow parses a block whose records have only the keys and forms that were seen before. Python decodes the others.
"""

import json
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ...model.errors import Invalid
from .cells import Flags
from .columns import Columns, Node, json_fields
from .deciding import Habits
from .decoding import BLOCK
from .documents import Opener
from .json_text import DECODER, RepeatedKey, json_text, not_json, too_deep
from .report import excerpt
from .spool import Spool, ahead
from .values import BARE, Decoded, Parsed, Values

_BARE_LETTERS = bytes(byte not in b'{}[]:," \t\r\n' for byte in range(256))
_BARE_VALUE = r"^(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false|null|NaN|-?Infinity)$"


def is_json_lines(opened: Opener, *, named: bool) -> bool:
    """A lone object is a record only in a file that is `named` as JSON Lines."""
    with opened() as file:
        line = file.readline(BLOCK)
        try:
            return type(DECODER.decode(line)) is dict and (named or bool(file.read(BLOCK).strip()))
        except (ValueError, RecursionError):
            return False


def read_json_lines(opened: Opener, columns: Columns, scratch: IO[bytes]) -> pa.RecordBatchReader:
    nodes: dict[str, Node] = {}
    spool: Spool[tuple[range, Parsed | None, bytes]] = Spool(scratch)
    unit = columns.report.unit.capitalize()
    for lines, text, quoted in ahead(_blocks(opened)):
        parsed = _parsed(quoted, lines, json_fields(nodes))
        spool.append((lines, parsed, text))
        records: Values = parsed or _decoded(text, lines.start, unit)
        for key in records.keys():  # noqa: SIM118
            if key not in nodes:
                columns.count_one()
                nodes[key] = columns.node(key)
            nodes[key].observe(records.member(key))
    regular = json_fields(nodes) is not None
    blocks = (
        parsed if parsed and regular else _decoded(text, lines.start, unit) for lines, parsed, text in spool
    )
    batches = ([records.member(key) for key in nodes] for records in blocks)
    return columns.read(list(nodes.values()), batches, Habits(points=True, quotes_mean_text=True))


def _blocks(opened: Opener) -> Iterator[tuple[range, bytes, pa.Buffer | None]]:
    """They start small, because the first is always for Python."""
    with opened() as file:
        line, size = 1, BLOCK // 64
        while text := (file.read(size) + file.readline()).encode():
            count = int(np.count_nonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n"))) + 1
            yield range(line, line + count), text, _all_quoted(text)
            line, size = line + count, min(4 * size, 2 * BLOCK)


def _decoded(text: bytes, start: int, unit: str) -> Decoded:
    lines = {number: line for number, line in enumerate(text.decode().split("\n"), start) if line.strip()}
    return Decoded([_record(line, f"{unit} {number:,}") for number, line in lines.items()], list(lines))


def _record(line: str, place: str) -> Any:
    try:
        record = DECODER.decode(line)
    except json.JSONDecodeError as error:
        near = "" if error.msg.startswith("Unterminated") else line[error.pos :].strip()
        raise not_json(place, near, error.msg.lower()) from None
    except RepeatedKey as repeated:
        raise Invalid(
            f"{place} has the key {repeated.args[0]!r} twice. Nothing was loaded.",
            "Remove or rename one of them.",
        ) from None
    except RecursionError:
        raise too_deep() from None
    if type(record) is not dict:
        raise Invalid(
            f"{place} has {excerpt(json_text(record))} where a row should be. Nothing was loaded.",
            'Write each row as an object, as in `{"id": 1}`.',
        )
    return record


def _parsed(data: pa.Buffer | None, lines: range, fields: list[pa.Field] | None) -> Parsed | None:
    if not fields or data is None:
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=data.size + 1),
            pyarrow.json.ParseOptions(explicit_schema=pa.schema(fields), unexpected_field_behavior="error"),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(lines):
        return None
    return Parsed(table.to_struct_array().chunk(0), np.arange(lines.start, lines.stop))


def _all_quoted(data: bytes) -> pa.Buffer | None:
    """The same JSON with numbers and booleans as marked strings, since Arrow would round a long number."""
    escapes = b"\\" in data
    if BARE.encode() in data or (escapes and b"\\u007f" in data.lower()):
        return None
    plain = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if escapes else data
    bare = np.frombuffer(plain.translate(_BARE_LETTERS), np.bool_) > _in_strings(plain)
    edges = np.flatnonzero(np.diff(bare, prepend=False, append=False))
    offsets = np.concatenate([[0], edges, [len(data)]], dtype=np.int32)
    # These are by turns what lies between two bare values, and a bare value.
    pieces = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))
    values = pieces.take(np.arange(1, len(pieces), 2))
    if pc.match_substring_regex(values, _BARE_VALUE).false_count:
        return None
    quoted = pc.if_else(
        pc.equal(values, "null"), values, pc.binary_join_element_wise('"' + BARE, values, '"', "")
    )
    order = np.arange(len(pieces))
    order[1::2] = np.arange(len(pieces), len(pieces) + len(values))
    joined = pa.concat_arrays([pieces, quoted]).take(order)
    return joined.buffers()[2][: pc.sum(pc.binary_length(joined)).as_py()]


def _in_strings(data: bytes) -> Flags:
    """Whether an odd number of quotes lie up to each byte. Counting 64 bytes at a step is ten times as quick."""
    bits = np.packbits(np.frombuffer(data, np.uint8) == ord('"'), bitorder="little")
    words = np.append(bits, np.zeros(-len(bits) % 8, np.uint8)).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= np.bitwise_xor.accumulate(words[:-1] >> 63) * (2**64 - 1)
    return np.unpackbits(words.view(np.uint8), count=len(data), bitorder="little").view(np.bool_)
