"""How to read an imported file, where the file itself leaves room for doubt."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from .errors import Invalid
from .options import AUTO, Lifetime, Option, OptionKind, options_of

_ALLOWED = {
    "separator": (r"[^\r\n\"]|tab|space|\\t", "one character, `tab` or `space`"),
    "quote": (r"[^\s,;|]|none", "one character or `none`"),
    "header": (r"[1-9][0-9]{0,5}|none", "a line or row number from 1, or `none`"),
    "footer": (r"[0-9]{1,4}", "a number of rows"),
    "decimal": (r"point|comma", "`point` or `comma`"),
    "dates": (r"dmy|mdy|ymd", "`dmy`, `mdy` or `ymd`"),
}


def _reading(kind: OptionKind, label: str, help: str, **more: Any) -> Option:
    shared: dict[str, Any] = {
        "group": "How to read it",
        "lifetime": Lifetime.REMEMBERED,
        "placeholder": "Detect",
    }
    return Option(kind, label, help, **(shared | more))


@dataclass(frozen=True)
class FileOptions:
    """A field left as None is what the source remembers, or else is worked out from the file."""

    separator: Annotated[
        str | None,
        _reading(
            OptionKind.TEXT,
            "Separator",
            "what separates a text file's columns: a character, tab or space",
            metavar="CHAR",
        ),
    ] = None
    quote: Annotated[
        str | None,
        _reading(
            OptionKind.TEXT,
            "Quote",
            "what encloses a text file's values: a character, or none",
            metavar="CHAR",
        ),
    ] = None
    encoding: Annotated[
        str | None,
        _reading(
            OptionKind.TEXT, "Encoding", "a text file's encoding, such as utf-8 or cp1252", metavar="NAME"
        ),
    ] = None
    header: Annotated[
        int | str | None,
        _reading(
            OptionKind.TEXT,
            "Header line",
            "the line or row that holds the column names, from 1, or none",
            metavar="N",
        ),
    ] = None
    footer: Annotated[
        int | str | None,
        _reading(
            OptionKind.TEXT,
            "Footer rows",
            "how many rows at the end are not data; 0 keeps a totals row",
            metavar="N",
        ),
    ] = None
    decimal: Annotated[
        str | None,
        _reading(
            OptionKind.CHOICE,
            "Decimal mark",
            "what stands before a number's fraction",
            choices=("point", "comma"),
        ),
    ] = None
    dates: Annotated[
        str | None,
        _reading(
            OptionKind.CHOICE,
            "Order of dates",
            "the order of day, month and year",
            choices=("dmy", "mdy", "ymd"),
        ),
    ] = None
    nulls: Annotated[
        tuple[str, ...] | None,
        _reading(
            OptionKind.LIST,
            "Null markers",
            "texts that mean a missing value, in text columns too",
            flag="--null",
            metavar="TEXT",
            placeholder="Add a marker",
        ),
    ] = None
    sheet: Annotated[
        str | None,
        _reading(OptionKind.TEXT, "Sheet", "a workbook's sheet, by name or by number from 1", metavar="NAME"),
    ] = None
    records: Annotated[
        str | None,
        _reading(
            OptionKind.TEXT,
            "Path to JSON rows",
            "where a JSON document keeps its rows, as in data.items",
            metavar="PATH",
        ),
    ] = None
    member: Annotated[
        str | None,
        _reading(OptionKind.TEXT, "File in a zip", "the file to read in a zip archive", metavar="NAME"),
    ] = None

    def over(self, remembered: "FileOptions") -> "FileOptions":
        given = {name: value for name, value in vars(self).items() if value is not None}
        merged = vars(remembered) | given
        return FileOptions(**{name: value for name, value in merged.items() if value not in (AUTO, (AUTO,))})

    def check(self) -> None:
        flags = {option.name: option.flag for option in options_of(FileOptions)}
        for name, (pattern, allowed) in _ALLOWED.items():
            if (value := getattr(self, name)) is not None and not re.fullmatch(pattern, str(value)):
                raise Invalid(
                    f"`{flags[name]}` cannot be {value!r}.", f"Give {allowed}, or `{AUTO}` to detect it."
                )
        try:
            "text".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise Invalid(
                f"There is no encoding {self.encoding!r}.",
                "Give a name such as utf-8, utf-16, cp1252 or latin-1.",
            ) from None
