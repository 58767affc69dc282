"""Reads rows of text cells as a typed table, in two passes: one to survey every cell and one to convert."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.errors import Invalid
from .cells import Cells, Native
from .columns import Columns
from .deciding import Habits
from .documents import values_in
from .grid import Grid
from .layout import Row, filled
from .numbers import MARKS, number_shape
from .report import no_rows
from .spool import Spool

_CELLS_AT_ONCE = 8192
"""Few enough that Python's strings are still in the processor's cache when Arrow copies them."""
_BATCH_ROWS = 64 * 1024
_BATCH_BYTES = 16 * 2**20


def read_table(
    rows: Iterable[Row], columns: Columns, habits: Habits, scratch: IO[bytes], *, native: bool = False
) -> pa.RecordBatchReader:
    """`native` says that some cells may be `Native`."""
    grid = Grid(rows, columns.options, columns.report)
    names = [name or f"column{place}" for place, name in enumerate(grid.names, 1)]
    nodes = [columns.node(name) for name in names]
    spool: Spool[list[Cells]] = Spool(scratch)
    used: set[int] = set()

    def survey(data: Iterable[Row]) -> None:
        for batch in _batches(iter(data), len(names), habits.trimmed, native):
            for place, (node, cells) in enumerate(zip(nodes, batch, strict=True)):
                if cells.texts.null_count < len(cells):
                    used.add(place)
                    if node.nested:
                        node.observe(*values_in(cells, node, columns))
                    else:
                        node.observe_cells(cells)
            spool.append(batch)

    survey(grid.rows())
    if grid.totals and not _skip_totals(grid.totals, spool, columns):
        survey([grid.totals])
    if not used:
        raise no_rows()
    kept = [place for place, name in enumerate(grid.names) if name or place in used]
    _check_names([names[place] for place in kept])
    schema = columns.settle([nodes[place] for place in kept], habits)

    def converted(batch: list[Cells]) -> pa.RecordBatch:
        arrays = [
            node.build(*values_in(cells, node, columns)) if node.nested else node.build_cells(cells)
            for node, cells in ((nodes[place], batch[place]) for place in kept)
        ]
        return pa.RecordBatch.from_arrays(arrays, schema=schema)

    return pa.RecordBatchReader.from_batches(schema, map(converted, spool))


def _check_names(names: Sequence[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name.lower() in seen:
            raise Invalid(
                f"The header has two columns of one name: {name!r}. Nothing was loaded.",
                "Rename one of them (case does not tell them apart), or use `--header` if that row is not the header.",
            )
        seen.add(name.lower())


def _batches(rows: Iterator[Row], width: int, trim: bool, native: bool) -> Iterator[list[Cells]]:
    while True:
        parts, lines, flags, size = [], list[int](), list[bool](), 0
        while len(lines) < _BATCH_ROWS and size < _BATCH_BYTES:
            if not (chunk := list(islice(rows, max(1, min(256, _CELLS_AT_ONCE // width))))):
                break
            numbers, cells = zip(*chunk, strict=True)
            lines += numbers
            parts.append(pa.array(cells, pa.list_(pa.string())).values)
            size += parts[-1].nbytes
            if native:
                flags += (type(cell) is Native for row in cells for cell in row)
        if not lines:
            return
        texts, places, marks = pa.concat_arrays(parts), np.array(lines), np.array(flags, np.bool_)
        if trim:
            texts = pc.utf8_trim_whitespace(texts)
        empty = pc.equal(pc.binary_length(texts), 0).to_numpy(zero_copy_only=False)
        yield [
            Cells(
                texts.take(pa.array(np.arange(place, len(texts), width), mask=empty[place::width])),
                places,
                marks[place::width] if native else None,
            )
            for place in range(width)
        ]


def _skip_totals(row: Row, batches: Iterable[list[Cells]], columns: Columns) -> bool:
    """Only arithmetic tells a totals row from a company called Total."""
    line, cells = row
    report = columns.report
    claims = {
        (place, mark): claimed
        for place, cell in enumerate(cells)
        for mark in MARKS
        if (claimed := _sum(Cells.of([cell], [line]), mark))
    }
    sums = dict.fromkeys(claims, 0.0)
    for batch in batches:
        for place, mark in claims:
            sums[place, mark] += _sum(batch[place].without(columns.options.nulls or ()), mark)
    if len(filled(cells)) == 1 or any(math.isclose(sums[key], claims[key], rel_tol=1e-4) for key in claims):
        report.skipped.append(f"the totals on {report.unit} {line:,}")
        return True
    report.remarks.append(
        f"{report.unit.capitalize()} {line:,} says {filled(cells)[0]!r} but is not the sum of the rows above, "
        "so it was kept as data. `--footer 1` leaves it out."
    )
    return False


def _sum(cells: Cells, mark: str) -> float:
    numbers = (
        (group, number_shape(group.shape, "point" if group.native else mark)) for group in cells.groups()
    )
    return sum(
        float(pc.sum(group.respelled(number.template).cast(pa.float64())).as_py())
        for group, number in numbers
        if number
    )
