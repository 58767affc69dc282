"""Finds the table among the rows of a sheet or a text file."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from statistics import mode

from .cells import Row, shape_of
from .dates import ORDERS, date_shape
from .numbers import MARKS, number_shape
from .words import is_marker, truth

HEAD_ROWS = 100
"""How many rows the layout is told from."""

_COMMENT = re.compile(r"#( |#|$)|```|// ")
_CAPTION = re.compile(r"[^\W\d][^:]*:( .*)?")
_FOOTNOTE = re.compile(r"(sources?|notes?|quelle|generated|exported)\b.*:.*", re.I)
_ENDING = re.compile(r"```|\(\d+ rows?( affected)?\)|\x1a", re.I)
_PERIOD = re.compile(r"(?:(?:19|20)\d\d|2100)(?:\.?(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?")
_TOTAL = re.compile(r"(?i)((grand )?total[se]?|sum(me)?|gesamt(summe|ergebnis)?|totaal|итого|合计|合計) ?:?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[$€£¥%‰°#]|°[CF]|EUR|USD|GBP|CHF|JPY|pcs|units?|count|days?|years?|hours?|min|sec|ppm|mph|lbs?|oz|ft"
    r"|([kMGcmµn]?(m|g|s|l|L|Wh?|V|A|Hz|Pa|J|N|B)|t|h|K)[²³23]?(/\w{1,3})?"
)


def filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def kind_of(cell: str) -> str | None:
    """None for a cell that says nothing."""
    if not (shape := shape_of(cell.strip())) or is_marker(shape):
        return None
    if any(number_shape(shape, mark) for mark in MARKS):
        return "number"
    if any(date_shape(shape, order) for order in ORDERS):
        return "date"
    return "text" if truth(shape) is None else "boolean"


def first_row(rows: Sequence[Row]) -> int:
    """Where the table starts, below any titles, comments and export details. No row of `rows` is blank."""
    return next(at for at, row in enumerate(rows) if row is rows[-1] or not _is_heading(row, rows[at + 1 :]))


def is_set_off(rows: Sequence[Row], start: int) -> bool:
    """Whether more than their width shows that the rows above `start` are not of the table."""
    (above, title), (line, cells) = rows[start - 1], rows[start]
    remark = _COMMENT.match(title[0]) or _CAPTION.fullmatch(title[0].strip())
    phrase = start == 1 and len(title[0].split()) > 1 and len(cells) > 2
    return bool(line > above + 1 or remark or phrase or _typed_columns(rows[start + 1 :]))


def _is_heading(row: Row, below: Sequence[Row]) -> bool:
    texts = filled(row[1])
    comment = _COMMENT.match(row[1][0]) and row[1][0] != "#"
    if (comment or (len(texts) <= 2 and _CAPTION.fullmatch(texts[0]))) and _is_remark(row, below):
        return True
    for at, (line, cells) in enumerate(below[:-1]):
        width, under = len(filled(cells)), below[at + 1 :]
        after_gap = line > (below[at - 1] if at else row)[0] + 1
        if after_gap and len(texts) <= width <= 2 and _all_words(cells) and _heads_values(cells, under):
            # Among codes such as `A7` and `12`, a missing value looks like the gap above a header.
            above = [other for _, other in (row, *below[:at])]
            titles = width > 1 or not at or all(" " in "".join(other).strip() for other in above)
            return titles and bool(_unmixed_columns(under)) and not any(is_data(it, under) for it in above)
        if width > len(texts):
            if 4 * sum(_extent(other) > len(texts) for _, other in under) < len(under):
                return False
            title = len(texts) == 1 and width > 2
            wordy = _are_periods(cells) or all(kind_of(cell) in ("text", None) for cell in cells)
            if not title and (is_data(cells, under) or not wordy):
                return len(texts) == 1 and after_gap
            sparse = 2 * len(texts) <= width and bool(row[1][0].strip())
            return title or sparse or after_gap or _heads_values(cells, under)
    return False


def _is_remark(row: Row, below: Sequence[Row]) -> bool:
    """A row like `# id,name` or `Name:,Age:` is the header after all when data of its width follows at once."""
    cells = below[0][1]
    if _COMMENT.match(cells[0]) or _CAPTION.fullmatch(cells[0].strip()):
        narrower = len(filled(row[1])) < len(filled(below[-1][1]))
        return len(below) > 1 and (narrower or _is_remark(below[0], below[1:]))
    if len(filled(row[1])) != len(filled(cells)):
        return len(filled(row[1])) < len(filled(cells)) or len(row[1]) > len(cells)
    return _heads_values(cells, below[1:])


def _extent(cells: Sequence[str]) -> int:
    return len("".join("x" if cell.strip() else " " for cell in cells).strip())


def _all_words(cells: Sequence[str]) -> bool:
    return all(kind_of(cell) == "text" for cell in filled(cells))


def _heads_values(cells: Sequence[str], under: Sequence[Row]) -> bool:
    named = (place for place in _typed_columns(under) if place < len(cells) and cells[place].strip())
    return {kind_of(cells[place]) for place in named} == {"text"}


def _unmixed_columns(rows: Sequence[Row]) -> set[int]:
    """The typed columns that have no word in any row of several cells but the last, which may be a footer."""
    full = (cells for _, cells in rows[:-1] if len(cells) == 1 or len(filled(cells)) > 1)
    mixed = {place for cells in full for place, cell in enumerate(cells) if kind_of(cell) == "text"}
    return _typed_columns(rows).keys() - mixed


def _typed_columns(rows: Sequence[Row]) -> dict[int, str]:
    """The columns that hold mostly numbers, dates or booleans in the first few of `rows`."""
    columns = zip_longest(*(map(kind_of, cells) for _, cells in rows[:10]))
    usual = {place: mode(sorted(filter(None, kinds))) for place, kinds in enumerate(columns) if any(kinds)}
    return {place: kind for place, kind in usual.items() if kind != "text"}


def is_data(cells: Sequence[str], under: Sequence[Row]) -> bool:
    """Whether a row is one more like those `under` it, and not their names."""
    typed = {place: kind for place, kind in _typed_columns(under).items() if place < len(cells)}
    alike = [kind_of(cells[place]) == kind for place, kind in typed.items() if kind_of(cells[place])]
    return set(alike) == {True} and (not _are_periods(cells) or _are_periods(under[0][1]))


def _are_periods(cells: Sequence[str]) -> bool:
    """Years and months make a header, as in `shop,202401,202402`, and so do the 0, 1, 2 that pandas writes."""
    texts = [text for text in filled(cells) if kind_of(text) != "text"]
    if len(texts) > 1 and texts == list(map(str, range(len(filled(cells))))):
        return True
    in_order = sorted(set(texts)) in (texts, texts[::-1]) and len(set(map(len, texts))) == 1
    return in_order and all(map(_PERIOD.fullmatch, texts)) and len(filled(cells)) > 1


def doubt_about_header(rows: Sequence[Row], start: int) -> tuple[str, str] | None:
    """Why a row may not be the header, and which then is. In one column, a title's gap may be a missing value."""
    (_, cells), *under = rows[start:]
    if len(filled(cells)) == 1 and not all(_COMMENT.match(each[0]) for _, each in rows[:start]):
        return "could be a column's name below a title, or data", str(rows[0][0])
    if under and is_data(cells, under) and _counts_up(cells) and not _counts_up(under[0][1]):
        return "could be column names or data", "none"
    return None if under or _all_words(cells) else ("is the only one, so it could be names or data", "none")


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether a row could name weeks or sizes, as `shop,1,2,3` does."""
    numbers = [int(text) for text in filled(cells[1:]) if re.fullmatch("[0-9]{1,9}", text)]
    steps = {after - before for before, after in pairwise(numbers)}
    return len(numbers) > 2 and len(steps) == 1 and steps != {0} and kind_of(cells[0]) in ("text", None)


def is_rule(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether the row below the header underlines it. A dash or two in each cell could be missing values."""
    text = " ".join(cells)
    as_long = [len(cell.strip()) for cell in cells] == [len(cell.strip()) for cell in header]
    return bool(re.fullmatch(r"[-=+:| ]+", text) and re.search("--|==" if as_long else "---|===", text))


def is_units(cells: Sequence[str], under: Sequence[Row]) -> bool:
    """Whether the row below the header gives units, as in `,kg,EUR`."""
    said = {place: cell.strip() for place, cell in enumerate(cells) if kind_of(cell)}
    units = all(_UNIT.fullmatch(text) and kind_of(text) == "text" for text in said.values())
    return units and len(cells) > 1 and bool(said.keys() & _unmixed_columns(under))


def is_footnote(row: Row, previous_line: int, width: int, first: int = 0) -> bool:
    """Whether a row at the very end is a remark about a table of `width` columns, whose `first` it starts in."""
    line, cells = row
    texts = filled(cells)
    if len(texts) == 1 and _ENDING.fullmatch(texts[0]):
        return True
    if width == 1 or len(texts) != 1 or filled(cells[first + 1 :]) or kind_of(texts[0]) != "text":
        return False
    sentence = line > previous_line + 1 and len(texts[0].split()) > 2
    return sentence or bool(_FOOTNOTE.fullmatch(texts[0]) or _COMMENT.match(texts[0]))


def claims_totals(cells: Sequence[str]) -> bool:
    label, *rest = filled(cells) or [""]
    return bool(_TOTAL.fullmatch(label)) and all(kind_of(text) in ("number", None) for text in rest)


def column_name(cell: str) -> str:
    """Names that look the same are the same, whatever the spaces and the way that accents are stored."""
    return unicodedata.normalize("NFC", " ".join(cell.replace("\ufeff", "").split()))
