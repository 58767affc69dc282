"""Reads JSON and JSON Lines as a table, in two passes: one to survey every value and one to convert."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import IO, Any, Literal

import pyarrow as pa

from ...model import limits
from ...model.errors import Invalid, listed, suggest
from .cells import Cells, shape_of
from .columns import Columns, Node
from .deciding import Habits, misfit
from .json_stream import JsonStream
from .json_text import DECODER, json_text
from .report import excerpt, no_rows
from .words import is_marker

Path = tuple[str, ...]
Form = Literal["value", "empty", "list", "objects"]
Opener = Callable[[], AbstractContextManager[IO[str]]]

_BATCH_CHARACTERS = 2 * 2**20
_BATCH_ROWS = 16 * 1024


def read_document(opened: Opener, columns: Columns, *, lines: bool) -> pa.RecordBatchReader:
    """`lines` says that the file is named as JSON Lines, so that even a lone object is a record."""
    path: Path = ()
    if not lines and columns.options.records != ".":
        with opened() as file:
            path = _find_records(JsonStream(file), columns)
    nodes: dict[str, Node] = {}
    for records, places in _batches(opened, path):
        for name in dict.fromkeys(name for record in records for name in record):
            if name not in nodes:
                columns.count_one()
                nodes[name] = columns.node(name)
        for name, node in nodes.items():
            node.observe([record.get(name) for record in records], places)
    if not nodes:
        raise no_rows()
    schema = columns.settle(list(nodes.values()), Habits(points=True, quotes_mean_text=True))

    def converted() -> Iterator[pa.RecordBatch]:
        for records, places in _batches(opened, path):
            arrays = [
                node.build([record.get(name) for record in records], places) for name, node in nodes.items()
            ]
            yield pa.RecordBatch.from_arrays(arrays, schema=schema)

    return pa.RecordBatchReader.from_batches(schema, converted())


def values_in(cells: Cells, node: Node, columns: Columns) -> tuple[list[Any], list[int]]:
    """The values of a table's column that holds JSON text, and their lines."""
    values = []
    for row, text in enumerate(cells.without(columns.options.nulls or ()).texts.to_pylist()):
        try:
            values.append(None if text is None or is_marker(shape_of(text[:20])) else DECODER.decode(text))
        except (ValueError, RecursionError):
            assert node.expected
            raise misfit(node.path, node.expected, cells.cell(row), columns.report) from None
    return values, cells.lines.tolist()


def _find_records(stream: JsonStream, columns: Columns) -> Path:
    """The keys that lead to the rows, in a document that wraps them, as `{"data": [...]}` does."""
    if stream.peek() != "{":
        return ()
    outline = dict(_outline(stream, ()))
    if stream.peek():
        return ()
    found = {".".join(path): path for path, form in outline.items() if form == "objects"}
    given = columns.options.records
    if given and given not in found:
        raise Invalid(
            f"The document has no list of objects at {given!r}.",
            suggest(given, found) or "Use `--records auto`.",
        )
    if not given and len(found) > 1:
        raise Invalid(
            f"The document has several lists that could be the rows: {listed(found)}. Nothing was loaded.",
            f"Choose one, as in `--records {next(iter(found))}`, or use `--records .` to read it as one row.",
        )
    if not found:
        _require_a_record(outline)
        return ()
    chosen = given or next(iter(found))
    columns.report.how.append(f"rows from {chosen!r}")
    if left := [".".join(path) for path in outline if path != found[chosen]]:
        columns.report.skipped.append(f"{listed(left)} (`--records .` reads the whole as one row)")
    return found[chosen]


def _require_a_record(outline: dict[Path, Form]) -> None:
    """A lone object is one row, unless it is an empty answer or a table written column by column."""
    forms = set(outline.values())
    one_row = "use `--records .` to read the whole as one row."
    if "empty" in forms:
        empty = next(path for path, form in outline.items() if form == "empty")
        raise Invalid(
            f"The document has no rows of data: {'.'.join(empty)!r} is empty. Nothing was loaded.",
            f"Check the export that made it, or {one_row}",
        )
    if forms == {"list"} or (outline and all(len(path) == 2 and path[1].isdigit() for path in outline)):
        raise Invalid(
            "The document holds lists or columns of values, not rows. Nothing was loaded.",
            f'Write a list of objects, as `to_json(orient="records")` does in pandas, or {one_row}',
        )


def _outline(stream: JsonStream, path: Path) -> Iterator[tuple[Path, Form]]:
    """The form of each value under the object that starts here. Past the limit on columns, only of lists of objects."""
    for count, key in enumerate(stream.keys()):
        if stream.peek() == "{" and len(path) < limits.NESTING and count < limits.COLUMNS:
            yield from _outline(stream, (*path, key))
        elif (form := _skip(stream)) == "objects" or count < limits.COLUMNS:
            yield (*path, key), form


def _skip(stream: JsonStream) -> Form:
    if stream.peek() != "[":
        stream.value()
        return "value"
    types = {type(stream.value()) for _ in stream.items()}
    return "objects" if dict in types else "list" if types else "empty"


def _records(stream: JsonStream, path: Path) -> Iterator[tuple[int, Any]]:
    if path:
        for key in stream.keys():  # noqa: SIM118
            if key == path[0]:
                yield from _records(stream, path[1:])
            else:
                _skip(stream)
    elif stream.peek() == "[":
        for _ in stream.items():
            yield stream.line, stream.value()
    else:
        yield stream.line, stream.value()


def _batches(opened: Opener, path: Path) -> Iterator[tuple[Sequence[dict[str, Any]], Sequence[int]]]:
    with opened() as file:
        stream = JsonStream(file)
        records, lines, start = list[dict[str, Any]](), list[int](), 0
        while stream.peek():
            for line, record in _records(stream, path):
                if type(record) is not dict:
                    raise Invalid(
                        f"Line {line:,} has {excerpt(json_text(record))} where a row should be. Nothing was loaded.",
                        'Write each row as an object, as in `{"id": 1}`.',
                    )
                records.append(record)
                lines.append(line)
                if len(records) >= _BATCH_ROWS or stream.consumed - start >= _BATCH_CHARACTERS:
                    yield records, lines
                    records, lines, start = [], [], stream.consumed
        if records:
            yield records, lines
