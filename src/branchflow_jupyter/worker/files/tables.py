"""Reads rows of text cells as a typed table, in two passes: one to survey every cell and one to convert."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from ...model.errors import Invalid
from .blocks import Block, by_column
from .cells import Cell, Cells
from .columns import Columns
from .deciding import Habits
from .grid import Grid
from .layout import Row, filled
from .numbers import MARKS, number_shape
from .report import no_rows
from .spool import Spool, ahead


def read_table(
    grid: Grid,
    rows: Iterable[Row | Block],
    columns: Columns,
    habits: Habits,
    scratch: IO[bytes],
    cleaned: Callable[[pa.Array], pa.Array] = lambda texts: texts,
) -> pa.RecordBatchReader:
    """`rows` are those of `grid`, and every cell and name is `cleaned` first."""
    names = cleaned(pa.array(grid.names, pa.string())).to_pylist()
    nodes = [columns.node(name or f"column{place}") for place, name in enumerate(names, 1)]
    spool: Spool[list[Cells]] = Spool(scratch)
    kept = {place for place, name in enumerate(names) if name}

    def survey(data: Iterable[Row | Block]) -> None:
        for raw in ahead(by_column(data, len(nodes))):
            spool.append(batch := [replace(cells, texts=cleaned(cells.texts)) for cells in raw])
            for place, (node, cells) in enumerate(zip(nodes, batch, strict=True)):
                if place in kept or pc.max(pc.binary_length(cells.texts)).as_py():
                    kept.add(place)
                    node.observe(cells)

    survey(rows)
    if grid.totals and not _skip_totals(grid.totals, spool, columns):
        survey([grid.totals])
    if not spool.count:
        raise no_rows()
    places = sorted(kept)
    batches = ([batch[place] for place in places] for batch in spool)
    return columns.read([nodes[place] for place in places], batches, habits)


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
    summed = {key[0] for key in claims if math.isclose(sums[key], claims[key], rel_tol=1e-4)}
    if summed and any(place not in summed for place, _ in claims):
        raise Invalid(
            f"The row {report.at(Cell(line, ', '.join(cells)))} could be totals or data: only some of its numbers "
            "are the sums of those above. Nothing was loaded.",
            "Use `--footer 1` to leave it out, or `--footer 0` to keep it.",
        )
    if summed:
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
