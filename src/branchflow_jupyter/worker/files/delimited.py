"""Splits a text file into rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from ...model.errors import Invalid
from ...model.files import FileOptions
from .cells import EMPTY_TEXT, Block, Cell, Cells, Row, shape_of
from .decoding import BLOCK
from .layout import HEAD_ROWS, filled, first_row, is_set_off
from .numbers import MARKS, number_shape
from .report import CELL, Report, unreadable
from .words import GUARDED

_SEPARATORS = "\t;|,"
"""Where several fit equally the comma comes last, because it is the one that numbers hold."""
_NO_SEPARATOR = "\x1f"
_GIVEN = {"tab": "\t", "\\t": "\t", "space": " ", "none": _NO_SEPARATOR}
_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_ANNOUNCED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(!doctype|html|\?xml|table)", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_LONGEST_CELL = 2**24
_BLOCK_CELL = 2**14
"""A wide table has longer blocks, since each column of each costs a fixed time."""
_SAMPLE_CELLS, _SAMPLE_LETTERS = 200, 2**19


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    padded: bool = False
    empty_texts: bool = False
    """Whether `""` is a text, where it is otherwise a missing value."""

    def parts(self, text: str, file: IO[str]) -> Iterator[Row | Block]:
        """Arrow splits each block of text that is plainly regular. Python splits the others, and finds the faults."""
        line, width = 1, 0
        while text:
            if width and (split := self._block(text, line, width)):
                block, line = split
                yield block
            else:
                end = line + len(lines := io.StringIO(text, newline="").readlines())
                for row, line in self.rows(chain(lines, file), line):  # noqa: B020
                    yield row
                    width = len(row[1]) or width
                    if line >= end:
                        break
            text = file.read(min(max(2 * BLOCK, width * _BLOCK_CELL), 7 * BLOCK)) + file.readline()
            if self.quote and not (self.escape and self.escape in text) and text.count(self.quote) % 2:
                text += "".join(_to_closing_quote(file, self.quote))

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
            skipinitialspace=self.padded,
            escapechar=self.escape,
            strict=strict,
        )
        try:
            for cells in reader:
                if "" in cells and self.quote and (self.empty_texts or len(cells) == 1):
                    _mark_empty_texts(cells, "".join(taken), self.quote)
                yield (line, cells), (line := line + len(taken))
                taken.clear()
        except csv.Error as error:
            raise _badly_quoted(line, str(error)) from None

    def _block(self, text: str, line: int, width: int) -> tuple[Block, int] | None:
        """With the line after it. None wherever Arrow could split the text otherwise than Python."""
        marks, data = f"{self.separator}{self.quote or ''}\r\n", (text.removesuffix("\n") + "\n").encode()
        odd = self.separator == " " or not marks.isascii() or text[0] == "\ufeff"
        if odd or len(text) > _LONGEST_CELL or (self.escape and self.escape in text):
            return None
        # Each quote must open a cell, close one or be doubled.
        letters = np.frombuffer(data, np.uint8)
        quotes = np.flatnonzero(letters == (ord(self.quote) if self.quote else 0xFF))
        beside = np.append(letters[quotes[::2] - 1], letters[quotes[1::2] + 1])
        if len(quotes) % 2 or beside.tobytes().translate(None, marks.encode()):
            return None
        types = dict.fromkeys(map(str, range(width)), pa.string())
        parsing = ParseOptions(delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False)
        parsing.quote_char = self.quote or False
        converting = ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
        converting.quoted_strings_can_be_null = not self.empty_texts and width > 1
        reading = ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=[*types])
        try:
            table = read_csv(pa.BufferReader(data), reading, parsing, converting)
        except pa.ArrowInvalid:
            return None
        columns, heights = [each.chunk(0) for each in table.combine_chunks()], np.ones(len(table), np.int64)
        for column in columns if np.count_nonzero(letters == ord("\n")) != len(table) else ():
            heights += pc.count_substring_regex(column, "\r\n?|\n").fill_null(0).to_numpy()
        lines = np.cumsum(np.append(line, heights))
        return [Cells(column, lines[:-1]) for column in columns], int(lines[-1])

    def cleaned(self, texts: pa.Array, *, alone: bool, exported: bool) -> pa.Array:
        """In a column that is `alone`, `""` is how other programs write a missing value."""
        if exported:
            return pc.replace_substring_regex(texts, f"^'({GUARDED})", r"\1")
        texts = pc.utf8_trim_whitespace(texts) if self.padded else texts
        return pc.if_else(pc.equal(texts, ""), None, texts) if self.padded or alone else texts

    def sample(self, lines: Sequence[str]) -> list[Row]:
        rows: list[Row] = []
        with suppress(Invalid):
            rows.extend(row for row, _ in self.rows(lines, strict=False) if any(map(str.strip, row[1])))
        return rows


def _mark_empty_texts(cells: list[str], text: str, quote: str) -> None:
    at = 0
    for place, cell in enumerate(cells if 2 * quote in text else ()):
        if text.startswith(quote, at):
            cells[place] = cell or EMPTY_TEXT
            at += 2 + cell.count(quote)
        at += len(cell) + 1


def _to_closing_quote(file: IO[str], quote: str) -> Iterator[str]:
    for line in islice(file, HEAD_ROWS):
        yield line
        if line.count(quote) % 2:
            return


def split(file: IO[str], options: FileOptions, report: Report) -> tuple[Iterator[Row | Block], Dialect]:
    above = int(options.header) - 1 if options.header not in (None, "none") else 0
    head = list(islice(file, above + 2 * HEAD_ROWS))
    if head and _MARKUP.match(head[0]):
        hint = "If it is a download, check that it succeeded. If a spreadsheet opens it, save it as .xlsx or CSV."
        raise unreadable("The file is HTML or XML, not a table", hint).quoting_nothing()
    separator = _GIVEN.get(options.separator or "", options.separator)
    if head and (announced := _ANNOUNCED.fullmatch(head[0])):
        separator, head[0] = separator or announced[1], "\n"
    head[:above] = ["\n"] * len(head[:above])
    lines = head[: above + 3 + sum(size < _SAMPLE_LETTERS for size in accumulate(map(len, head[above:])))]
    quote = None if options.quote == "none" else options.quote or '"'
    dialect = Dialect(_NO_SEPARATOR, quote, "\\" if options.escape else None)
    dialect = replace(dialect, separator=(separator := separator or _find_separator(lines, dialect, report)))
    rows = dialect.sample(lines)[:HEAD_ROWS]
    line, names = rows[first_row([(at, cells[:_SAMPLE_CELLS]) for at, cells in rows])] if rows else (0, [])
    # Spaces around most column names are the file's layout. Around a value or two they are data.
    spaced = sum(name.strip() not in ("", name) for name in names)
    padded = separator == " " or 0 < len(filled(names)) <= 2 * spaced
    # A program that quotes even plain names writes a missing value in quotes too.
    quotes_all = line and quote and re.search(r"(?<!{0}){0}\w+{0}".format(re.escape(quote)), head[line - 1])
    how = f"separated by {_NAMES.get(separator, repr(separator))}"
    report.how.append("one column" if separator == _NO_SEPARATOR else how)
    report.how += ["without the spaces around cells"] * padded
    dialect = replace(dialect, padded=padded, empty_texts=not (quotes_all or padded or options.escape))
    return dialect.parts("".join(head), file), dialect


def _find_separator(lines: Sequence[str], dialect: Dialect, report: Report) -> str:
    """The one that splits the most rows into equally many cells."""
    first, *others = [cells[0] for _, cells in dialect.sample(lines)] or [""]
    numbers = any(all(number_shape(shape_of(text), mark) for text in others) for mark in MARKS)
    samples = {each: replace(dialect, separator=each, padded=True).sample(lines) for each in _SEPARATORS}
    best, rows = max(samples.items(), key=lambda pair: _regularity(pair[1]))
    if (numbers and not set(first) & set(_SEPARATORS)) or not _regularity(rows):
        return _NO_SEPARATOR
    start = next(at for at, (_, cells) in enumerate(rows) if len(cells) > 1)
    if not start or is_set_off(rows, start):
        return best
    if 2 * sum(len(cells) > 1 for _, cells in rows) <= len(rows):
        return _NO_SEPARATOR
    line, fault = rows[start][0], f"{CELL} could be a header below a title, or a value in a single column"
    hint = f"Use `--header {line}` if it is the header, or `--separator none` if the file has one column."
    raise report.refusal(Cell(line, lines[line - 1].strip()), fault, hint)


def _regularity(rows: Sequence[Row]) -> float:
    widths = [len(cells) for _, cells in rows]
    for width, count in (split := Counter(width for width in widths if width > 1)).most_common(1):
        if widths[0] > 1 or 2 * count > len(widths) or widths[-2:] == [width] * 2:
            # Rows of another width count a little: a ragged table is still that table.
            return (count + (split.total() - count) / 4 + (widths[0] == width) / 2) / len(widths)
    return 0


def _badly_quoted(line: int, cause: str) -> Exception:
    what, hint = "a quote that is never closed", "If the file is cut short, save or download it again."
    if "expected after" in cause:
        what = "text after a closing quote"
        hint = "Double each quote inside a quoted value. Use `--escape backslash` if they have a backslash in front."
    elif "limit" in cause:
        what = f"a value of over {_LONGEST_CELL:,} characters"
    hint += " If quotes are ordinary text here, use `--quote none`."
    return unreadable(f"The row that starts on line {line:,} has {what}", hint).quoting_nothing()
