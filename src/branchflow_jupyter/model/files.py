"""How to read an imported file, where the file itself leaves room for doubt."""

import re
from dataclasses import dataclass

from .errors import Invalid

AUTO = "auto"
"""As an option's value: forget what the source remembers, and work it out from the file again."""

_ALLOWED = {
    "separator": (r"[^\r\n\"]|tab|space|\\t", "one character, `tab` or `space`"),
    "quote": (r"[^\s,;|]|none", "one character or `none`"),
    "header": (r"[1-9][0-9]{0,5}|none", "a line or row number from 1, or `none`"),
    "footer": (r"[0-9]{1,4}", "a number of rows"),
    "decimal": (r"point|comma", "`point` or `comma`"),
    "dates": (r"dmy|mdy|ymd", "`dmy`, `mdy` or `ymd`"),
}


@dataclass(frozen=True)
class FileOptions:
    """A field left as None is what the source remembers, or else is worked out from the file."""

    separator: str | None = None
    """One character, or `tab` or `space`."""
    quote: str | None = None
    """One character, or `none`."""
    encoding: str | None = None
    header: int | str | None = None
    """The line or row that holds the column names, counted from 1, or `none`."""
    footer: int | str | None = None
    """How many rows at the end are not data."""
    decimal: str | None = None
    """`point` or `comma`."""
    dates: str | None = None
    """`dmy`, `mdy` or `ymd`."""
    nulls: tuple[str, ...] | None = None
    """Markers that mean a missing value in every column, text columns included."""
    sheet: str | None = None
    """A workbook's sheet, by name or by number from 1."""
    records: str | None = None
    """The dotted path to the rows of a JSON document, or `.` for the document itself."""
    member: str | None = None
    """The file to read in a zip archive."""

    def over(self, remembered: "FileOptions") -> "FileOptions":
        given = {name: value for name, value in vars(self).items() if value is not None}
        merged = vars(remembered) | given
        return FileOptions(**{name: value for name, value in merged.items() if value not in (AUTO, (AUTO,))})

    def check(self) -> None:
        for name, (pattern, allowed) in _ALLOWED.items():
            if (value := getattr(self, name)) is not None and not re.fullmatch(pattern, str(value)):
                raise Invalid(
                    f"`--{name}` cannot be {value!r}.", f"Give {allowed}, or `{AUTO}` to detect it."
                )
        try:
            "text".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise Invalid(
                f"There is no encoding {self.encoding!r}.",
                "Give a name such as utf-8, utf-16, cp1252 or latin-1.",
            ) from None
