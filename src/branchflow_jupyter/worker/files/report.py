"""What the user is told about how a file was read, or why it was not."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...model.errors import Invalid, listed
from .cells import Cell

_LONGEST_EXCERPT = 60
_MOST_REMARKS = 8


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

    def at(self, cell: Cell) -> str:
        return f"{excerpt(cell.text)} ({self.unit} {cell.line:,})"

    def notes(self) -> tuple[str, ...]:
        how = f": {', '.join(dict.fromkeys(self.how))}" if self.how else ""
        skipped = f" Skipped {'; '.join(self.skipped)}." if self.skipped else ""
        remarks, more = self.remarks[:_MOST_REMARKS], len(self.remarks) - _MOST_REMARKS
        rest = [f"And {more:,} more such notes."] if more > 0 else []
        return (f"Read as {self.format}{how}.{skipped}", *remarks, *rest)


def excerpt(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_EXCERPT else text[:_LONGEST_EXCERPT] + "…")


def named(columns: Iterable[str]) -> str:
    names = list(columns)
    return f"{'column' if len(names) == 1 else 'columns'} {listed(names)}"


def type_option(column: str, type_: str) -> str:
    pair = f"{column}={type_}"
    return f"`--type {pair}`" if column.replace(".", "_").isidentifier() else f'`--type "{pair}"`'


def no_rows(what: str = "The file") -> Invalid:
    return Invalid(
        f"{what} has no rows of data. Nothing was loaded.",
        "Check the export that made it. To empty a dataset, use `%dataset reset`.",
    ).quoting_nothing()


def damaged(kind: str, cause: object) -> Invalid:
    return Invalid(
        f"The file is not a whole {kind}: it is cut short or damaged ({cause}). Nothing was loaded.",
        "Save or download it again.",
        discreet=f"The file is not a whole {kind}. Nothing was loaded.",
    )
