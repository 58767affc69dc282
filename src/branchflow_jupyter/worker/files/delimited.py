"""Splits a text file into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

from ...model.errors import Invalid
from ...model.files import FileOptions
from .cells import shape_of
from .deciding import Habits
from .layout import HEAD_ROWS, Row, filled, first_row
from .numbers import MARKS, number_shape
from .report import Report

_SEPARATORS = "\t;|,"
"""Where several fit equally the comma comes last, because it is the one that numbers hold."""
_NO_SEPARATOR = "\x1f"
_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_ANNOUNCED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(!doctype|html|\?xml|table)", re.IGNORECASE)
_LONGEST_CELL = 2**24
_SAMPLE_CELLS = 200
_SAMPLE_CHARACTERS = 2**19


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    padded: bool = False

    def rows(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[Row]:
        csv.field_size_limit(_LONGEST_CELL)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise _badly_quoted(line, str(error)) from None

    def sample(self, lines: Sequence[str]) -> list[Row]:
        rows = []
        with suppress(Invalid):
            for row in self.rows(lines, strict=False):
                if any(map(str.strip, row[1])):
                    rows.append(row)
        return rows


def split(file: IO[str], options: FileOptions, report: Report) -> tuple[Iterator[Row], Habits]:
    above = int(options.header) - 1 if options.header not in (None, "none") else 0
    head = [*islice(file, above), *_first_lines(file)]
    if head and _MARKUP.match(head[0]):
        raise Invalid(
            "The file is HTML or XML, not a table. Nothing was loaded.",
            "If it is a download, check that it succeeded. If a spreadsheet opens it, save it as .xlsx or CSV.",
        ).quoting_nothing()
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.separator or "", options.separator)
    if head and (announced := _ANNOUNCED.fullmatch(head[0])):
        separator, head[0] = separator or announced[1], "\n"
    head[:above] = ["\n"] * len(head[:above])
    quote = None if options.quote == "none" else options.quote or '"'
    separator = separator or find_separator(head, quote)
    padded = separator == " " or _is_padded(Dialect(separator, quote).sample(head))
    one_column = separator == _NO_SEPARATOR
    report.how.append(
        "one column" if one_column else f"separated by {_NAMES.get(separator, repr(separator))}"
    )
    if padded:
        report.how.append("without the spaces around cells")
    habits = Habits(points=separator != ";", grouping_commas=separator == ",", trimmed=padded)
    return Dialect(separator, quote, padded).rows(chain(head, file)), habits


def _first_lines(file: IO[str]) -> Iterator[str]:
    size = 0
    for count, line in enumerate(islice(file, 2 * HEAD_ROWS), 1):
        yield line
        if (size := size + len(line)) > _SAMPLE_CHARACTERS and count > 2:
            return


def find_separator(lines: Sequence[str], quote: str | None = '"') -> str:
    """The one that splits the most rows into equally many cells."""
    whole = [cells[0] for _, cells in Dialect(_NO_SEPARATOR, quote).sample(lines)]
    if whole and not set(whole[0]) & set(_SEPARATORS) and _are_numbers(whole[1:]):
        return _NO_SEPARATOR
    scores = {
        separator: _regularity([len(cells) for _, cells in Dialect(separator, quote, True).sample(lines)])
        for separator in _SEPARATORS
        if separator != quote
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else _NO_SEPARATOR


def _are_numbers(texts: Sequence[str]) -> bool:
    return any(all(number_shape(shape_of(text), mark) for text in texts) for mark in MARKS)


def _regularity(widths: Sequence[int]) -> float:
    split = Counter(width for width in widths if width > 1)
    if not split:
        return 0
    ((width, rows),) = split.most_common(1)
    if widths[0] > 1 or 2 * rows > len(widths) or list(widths[-2:]) == [width] * 2:
        # Rows of another width count a little: a ragged table is still that table.
        return (rows + (split.total() - rows) / 4 + (widths[0] == width) / 2) / len(widths)
    return 0


def _is_padded(rows: Sequence[Row]) -> bool:
    """Spaces around most column names are the file's layout. Around a value or two they are data."""
    if not rows:
        return False
    cells = rows[first_row([(line, cells[:_SAMPLE_CELLS]) for line, cells in rows[:HEAD_ROWS]])][1]
    return 2 * sum(cell != cell.strip() for cell in cells if cell.strip()) >= len(filled(cells))


def _badly_quoted(line: int, cause: str) -> Invalid:
    if "expected after" in cause:
        return Invalid(
            f"The row that starts on line {line:,} has text after a closing quote. Nothing was loaded.",
            "Double each quote inside a quoted value, or use `--quote none` if quotes are ordinary text here.",
        ).quoting_nothing()
    what = (
        f"a value of over {_LONGEST_CELL:,} characters"
        if "limit" in cause
        else "a quote that is never closed"
    )
    return Invalid(
        f"The row that starts on line {line:,} has {what}. Nothing was loaded.",
        "If the file is cut short, save or download it again. If quotes are ordinary text here, use `--quote none`.",
    ).quoting_nothing()
