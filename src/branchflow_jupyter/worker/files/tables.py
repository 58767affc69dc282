"""Reads rows of text cells as a typed table, in two passes: one to survey every cell and one to convert."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .cells import EMPTY_TEXT, Block, Cell, Cells, Row
from .columns import Columns
from .deciding import Habits
from .grid import Grid
from .layout import filled
from .numbers import MARKS, number_shape
from .report import CELL
from .spool import Spool, ahead

_BYTES_AT_ONCE = 2**23


def read_table(
    grid: Grid, parts: Iterable[Row | Block], columns: Columns, habits: Habits, spool: Spool
) -> pa.RecordBatchReader:
    """`parts` are those of `grid`."""
    names = habits.cleaned(pa.array(grid.names, pa.string())).to_pylist()
    nodes = [columns.row.new_child(name or f"column{place}") for place, name in enumerate(names, 1)]
    kept, unsure = {place for place, name in enumerate(names) if name}, deque[Block]()

    def observe(block: Block) -> None:
        for place, cells in enumerate(block):
            if place in kept or pc.max(pc.binary_length(cells.texts)).as_py():
                kept.add(place)
                nodes[place].observe(cells)

    for block in ahead(_by_column(parts)):
        unsure.append([replace(cells, texts=habits.cleaned(cells.texts)) for cells in block])
        spool.append(unsure[-1])
        while unsure and grid.is_above_footer(unsure[0][0].lines[-1]):
            observe(unsure.popleft())
    last, claims_totals = grid.last_row()
    end = last[0] + 1 - (claims_totals and _skip_totals(last, _above(last[0], spool), columns))
    for block in _above(end, unsure):
        observe(block)
    blocks = ([block[place] for place in sorted(kept)] for block in _above(end, spool))
    return columns.read([nodes[place] for place in sorted(kept)], blocks, habits)


def _by_column(parts: Iterable[Any]) -> Iterator[Block]:
    size = 0

    def run_of(part: Any) -> int | None:
        nonlocal size
        size += 0 if (whole := isinstance(part, list)) else sum(map(len, part[1])) + 32 * len(part[1])
        return None if whole else size // _BYTES_AT_ONCE

    for number, run in groupby(parts, run_of):
        if number is None:
            yield from run
            continue
        lines, rows = zip(*run, strict=True)
        columns = ([c if c or c is EMPTY_TEXT else None for c in each] for each in zip(*rows, strict=True))
        yield [Cells.of(texts, lines) for texts in columns]


def _above(line: int, blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if count := block[0].lines.searchsorted(line):
            yield [cells.cut(slice(count)) for cells in block]


def _skip_totals(row: Row, blocks: Iterable[Block], columns: Columns) -> bool:
    """Only arithmetic tells a totals row from a company called Total."""
    (line, cells), report = row, columns.report
    own = {(at, m): _sum(Cells.of([cell], [line]), m) for at, cell in enumerate(cells) for m in MARKS}
    claims, sums = {key: number for key, number in own.items() if number}, dict.fromkeys(own, 0.0)
    for block in blocks:
        for place, mark in claims:
            sums[place, mark] += _sum(block[place].without(columns.options.nulls), mark)
    summed = {key[0] for key in claims if math.isclose(sums[key], claims[key], rel_tol=1e-4)}
    if summed and any(place not in summed for place, _ in claims):
        fault = f"The row {CELL} could be totals or data: only some of its numbers are sums of those above"
        hint = "Use `--footer 1` to leave it out, or `--footer 0` to keep it."
        raise report.refusal(Cell(line, ", ".join(cells)), fault, hint)
    if summed:
        report.skipped.append(f"the totals on {report.unit} {line:,}")
    else:
        said = f"{report.unit.capitalize()} {line:,} says {filled(cells)[0]!r} but is not the sum of the rows above"
        report.remarks.append(f"{said}, so it was kept as data. `--footer 1` leaves it out.")
    return bool(summed)


def _sum(cells: Cells, mark: str) -> float:
    shapes = ((each, number_shape(each.shape, "point" if each.native else mark)) for each in cells.groups())
    values = (group.respelled(number.template).cast(pa.float64()) for group, number in shapes if number)
    return sum(float(pc.sum(each).as_py()) for each in values)
