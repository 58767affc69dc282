"""Splits a text file into rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...model.errors import Invalid
from ...model.files import FileOptions
from .blocks import Block
from .cells import EMPTY_TEXT, Cell, Wholes, shape_of
from .decoding import BLOCK
from .layout import HEAD_ROWS, Row, filled, first_row, is_set_off
from .numbers import MARKS, number_shape
from .report import Report
from .words import GUARDED

_SEPARATORS = "\t;|,"
"""Where several fit equally the comma comes last, because it is the one that numbers hold."""
_NO_SEPARATOR = "\x1f"
_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_ANNOUNCED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(!doctype|html|\?xml|table)", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_LONGEST_CELL = 2**24
_BLOCK_CELL = 2**14
"""A wide table has longer blocks, since each column of each costs a fixed time."""
_SAMPLE_CELLS = 200
_SAMPLE_CHARACTERS = 2**19


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    padded: bool = False
    escape: str | None = None
    empty_texts: bool = False
    """Whether `""` is a text, where it is otherwise a missing value."""

    def parts(self, head: list[str], file: IO[str]) -> Iterator[Row | Block]:
        """Arrow splits each block of text that is plainly regular. Python splits the others, and finds the faults."""
        line, width, text = 1, 0, "".join(head)
        while text:
            if width and (split := self._block(text, line, width)):
                block, line = split
                yield block
            else:
                lines = io.StringIO(text, newline="").readlines()
                end = line + len(lines)
                for row, line in self.rows(chain(lines, file), line):  # noqa: B020
                    yield row
                    width = len(row[1]) or width
                    if line >= end:
                        break
            text = (
                file.read(min(max(2 * BLOCK, width * _BLOCK_CELL), _LONGEST_CELL - BLOCK)) + file.readline()
            )
            if self.quote and self.quote in text and not (self.escape and self.escape in text):
                text += "".join(_to_closing_quote(file, self.quote, text))

    def rows(self, lines: Iterable[str], line: int = 1, *, strict: bool = True) -> Iterator[tuple[Row, int]]:
        """Each with the line after it."""
        taken: list[str] = []
        csv.field_size_limit(_LONGEST_CELL)
        if self.escape:
            # Python would also drop the backslash of `C:\temp`, which escapes nothing.
            escaped = (self.quote, self.separator, self.escape, "\r", "\n")
            lines = (_ESCAPE.sub(lambda m: m[0] if m[1] in escaped else "\\" + m[0], each) for each in lines)
        reader = csv.reader(
            (taken.append(each) or each for each in lines),  # type: ignore[func-returns-value]
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            escapechar=self.escape,
            strict=strict,
        )
        try:
            for cells in reader:
                if "" in cells and (self.empty_texts or len(cells) == 1):
                    self._mark_empty_texts(cells, "".join(taken))
                yield (line, cells), line + len(taken)
                line += len(taken)
                taken.clear()
        except csv.Error as error:
            raise _badly_quoted(line, str(error)) from None

    def _mark_empty_texts(self, cells: list[str], text: str) -> None:
        at = 0
        for place, cell in enumerate(cells if self.quote and 2 * self.quote in text else ()):
            if self.quote and text.startswith(self.quote, at):
                cells[place] = cell or EMPTY_TEXT
                at += 2 + cell.count(self.quote)
            at += len(cell) + 1

    def _block(self, text: str, line: int, width: int) -> tuple[Block, int] | None:
        """With the line after it. None wherever Arrow could split the text otherwise than Python."""
        odd = self.separator == " " or not f"{self.separator}{self.quote}".isascii() or text[0] == "\ufeff"
        if odd or len(text) > _LONGEST_CELL or (self.escape and self.escape in text):
            return None
        data = (text if text.endswith("\n") else text + "\n").encode()
        if (ends := self._row_ends(np.frombuffer(data, np.uint8))) is None:
            return None
        names = list(map(str, range(width)))
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char=self.quote or False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=not self.empty_texts and width > 1,
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [column.chunk(0) for column in table.combine_chunks().columns]
        return Block(columns, line + np.append(0, ends[:-1])), line + int(ends[-1])

    def _row_ends(self, letters: np.ndarray) -> Wholes | None:
        """How many lines lie before the end of each row. None unless each quote opens, closes or is doubled."""
        quote = ord(self.quote or "\n")
        quotes = np.flatnonzero(letters == quote) if self.quote else np.zeros(0, np.int64)
        beside = np.zeros(256, np.bool_)
        beside[[ord(self.separator), quote, *b"\r\n"]] = True
        if (
            len(quotes) % 2
            or not (beside[letters[quotes[::2] - 1]] & beside[letters[quotes[1::2] + 1]]).all()
        ):
            return None
        controls = np.flatnonzero(letters <= ord("\r"))
        kinds, following = letters[controls], letters.take(controls + 1, mode="clip")
        breaks = controls[(kinds == ord("\n")) | ((kinds == ord("\r")) & (following != ord("\n")))]
        return np.flatnonzero(np.searchsorted(quotes, breaks) % 2 == 0) + 1

    def cleaned(self, texts: pa.Array, *, alone: bool, exported: bool) -> pa.Array:
        """In a column that is `alone`, `""` is how a missing value is written."""
        if self.padded:
            texts = pc.utf8_trim_whitespace(texts)
        if exported:
            texts = pc.replace_substring_regex(texts, f"^'({GUARDED})", r"\1")
        return pc.if_else(pc.equal(texts, ""), None, texts) if self.padded or alone else texts

    def sample(self, lines: Sequence[str]) -> list[Row]:
        rows = []
        with suppress(Invalid):
            for row, _ in self.rows(lines, strict=False):
                if any(map(str.strip, row[1])):
                    rows.append(row)
        return rows


def _to_closing_quote(file: IO[str], quote: str, text: str) -> Iterator[str]:
    """The next few lines, if the text so far ends within a quoted value."""
    quotes = text.count(quote)
    for _ in range(HEAD_ROWS):
        if quotes % 2:
            yield (line := file.readline())
            quotes += line.count(quote)


def split(file: IO[str], options: FileOptions, report: Report) -> tuple[Iterator[Row | Block], Dialect]:
    above = int(options.header) - 1 if options.header not in (None, "none") else 0
    head = [*islice(file, above), *_first_lines(file)]
    if head and _MARKUP.match(head[0]):
        raise Invalid(
            "The file is HTML or XML, not a table. Nothing was loaded.",
            "If it is a download, check that it succeeded. If a spreadsheet opens it, save it as .xlsx or CSV.",
        ).quoting_nothing()
    separator = {"tab": "\t", "\\t": "\t", "space": " ", "none": _NO_SEPARATOR}.get(
        options.separator or "", options.separator
    )
    if head and (announced := _ANNOUNCED.fullmatch(head[0])):
        separator, head[0] = separator or announced[1], "\n"
    head[:above] = ["\n"] * len(head[:above])
    quote = None if options.quote == "none" else options.quote or '"'
    escape = "\\" if options.escape else None
    separator = separator or find_separator(head, Dialect(_NO_SEPARATOR, quote, escape=escape), report)
    rows = Dialect(separator, quote, escape=escape).sample(head)
    line, names = (
        rows[first_row([(at, cells[:_SAMPLE_CELLS]) for at, cells in rows[:HEAD_ROWS]])] if rows else (0, [])
    )
    # Spaces around most column names are the file's layout. Around a value or two they are data.
    padded = separator == " " or 0 < len(filled(names)) <= 2 * sum(
        name.strip() not in ("", name) for name in names
    )
    # A program that quotes even plain names writes a missing value in quotes too.
    quotes_all = bool(
        line
        and quote
        and re.search(rf"(?<!{re.escape(quote)}){re.escape(quote)}\w+{re.escape(quote)}", head[line - 1])
    )
    one_column = separator == _NO_SEPARATOR
    report.how.append(
        "one column" if one_column else f"separated by {_NAMES.get(separator, repr(separator))}"
    )
    if padded:
        report.how.append("without the spaces around cells")
    dialect = Dialect(separator, quote, padded, escape, empty_texts=not (quotes_all or padded or escape))
    return dialect.parts(head, file), dialect


def _first_lines(file: IO[str]) -> Iterator[str]:
    size = 0
    for count, line in enumerate(islice(file, 2 * HEAD_ROWS), 1):
        yield line
        if (size := size + len(line)) > _SAMPLE_CHARACTERS and count > 2:
            return


def find_separator(lines: Sequence[str], dialect: Dialect, report: Report) -> str:
    """The one that splits the most rows into equally many cells."""
    whole = [cells[0] for _, cells in dialect.sample(lines)]
    if whole and not set(whole[0]) & set(_SEPARATORS) and _are_numbers(whole[1:]):
        return _NO_SEPARATOR
    samples = {
        separator: replace(dialect, separator=separator, padded=True).sample(lines)
        for separator in _SEPARATORS
        if separator != dialect.quote
    }
    scores = {
        separator: _regularity([len(cells) for _, cells in rows]) for separator, rows in samples.items()
    }
    if not scores[best := max(scores, key=scores.__getitem__)]:
        return _NO_SEPARATOR
    start = next(at for at, (_, cells) in enumerate(samples[best]) if len(cells) > 1)
    if not start or is_set_off(samples[best], start):
        return best
    if 2 * sum(len(cells) > 1 for _, cells in samples[best]) <= len(samples[best]):
        return _NO_SEPARATOR
    line = samples[best][start][0]
    raise Invalid(
        f"{report.at(Cell(line, lines[line - 1].strip()))} could be a header below a title, or a value in a "
        "single column. Nothing was loaded.",
        f"Use `--header {line}` if it is the header, or `--separator none` if the file has one column.",
    )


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


def _badly_quoted(line: int, cause: str) -> Invalid:
    if "expected after" in cause:
        return Invalid(
            f"The row that starts on line {line:,} has text after a closing quote. Nothing was loaded.",
            "Double each quote inside a quoted value. Use `--escape backslash` if they have a backslash in front, "
            "or `--quote none` if quotes are ordinary text here.",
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
