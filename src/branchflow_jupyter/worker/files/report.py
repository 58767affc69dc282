"""What the user is told about how a file was read, or why it was not."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ...model.errors import BranchflowError, Invalid, listed
from .cells import Cell

CELL = "\0"
"""Where a refusal quotes its cell."""

_LONGEST_EXCERPT = 60
_MOST_REMARKS = 8
_IF_NO_ROWS = "Check the export that made it. To empty a dataset, use `%dataset reset`."


@dataclass
class Report:
    format: str = ""
    unit: str = "line"
    """What a place in the file is called."""
    how: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    inferred: dict[str, str] = field(default_factory=dict)
    """The options that the file itself settled, by name."""
    blank: set[tuple[str, ...]] = field(default_factory=set)
    """The paths of the new columns and fields that have no values to tell a type from."""

    def at(self, cell: Cell) -> str:
        return f"{excerpt(cell.text)} ({self.unit} {cell.line:,})"

    def refusal(self, cell: Cell, fault: str, hint: str, kind: type[Exception] = Invalid) -> Exception:
        """Where rows are sensitive, only the cell's place is saved."""
        told, place = f"{fault}. Nothing was loaded.", f"[withheld] ({self.unit} {cell.line:,})"
        return kind(told.replace(CELL, self.at(cell)), hint, told.replace(CELL, place))

    def notes(self) -> tuple[str, ...]:
        how = f": {', '.join(dict.fromkeys(self.how))}" if self.how else ""
        skipped = f" Skipped {'; '.join(self.skipped)}." if self.skipped else ""
        rest = [f"And {more:,} more such notes."] if (more := len(self.remarks) - _MOST_REMARKS) > 0 else []
        return (f"Read as {self.format}{how}.{skipped}", *self.remarks[:_MOST_REMARKS], *rest)


def excerpt(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_EXCERPT else text[:_LONGEST_EXCERPT] + "…")


def named(columns: Collection[str]) -> str:
    return f"{'column' if len(columns) == 1 else 'columns'} {listed(columns)}"


def type_option(column: str, type_: str) -> str:
    pair = f"{column}={type_}"
    return f"`--type {pair}`" if column.replace(".", "_").isidentifier() else f'`--type "{pair}"`'


def unreadable(fault: str, hint: str) -> BranchflowError:
    return Invalid(f"{fault}. Nothing was loaded.", hint)


def no_rows(what: str = "The file") -> BranchflowError:
    return unreadable(f"{what} has no rows of data", _IF_NO_ROWS).quoting_nothing()


def is_no_rows(error: BranchflowError) -> bool:
    return error.hint == _IF_NO_ROWS


def damaged(kind: str, cause: object) -> Invalid:
    fault, hint = f"The file is not a whole {kind}: it is cut short or damaged", "Save or download it again."
    return Invalid(f"{fault} ({cause}). Nothing was loaded.", hint, f"{fault}. Nothing was loaded.")
