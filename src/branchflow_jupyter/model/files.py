"""How to read an imported file, where the file itself leaves room for doubt."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Annotated, Any

from . import limits
from .codec import decode, digest
from .definitions import Definitions, whole_text
from .errors import BranchflowError, Invalid, Refused, listed
from .file_names import natural_key
from .names import MAIN, Address
from .options import AUTO, Lifetime, Option, OptionKind, options_of
from .types import Schema, by_name

_ALLOWED = {
    "separator": (r"[^\r\n\"]|tab|space|none|\\t", "one character, `tab`, `space` or `none`"),
    "quote": (r"[^\s,;|]|none", "one character or `none`"),
    "header": (r"[1-9][0-9]{0,5}|none", "a line or row number from 1, or `none`"),
    "footer": (r"[0-9]{1,4}", "a number of rows"),
    "decimal": (r"point|comma", "`point` or `comma`"),
    "dates": (r"dmy|mdy|ymd", "`dmy`, `mdy` or `ymd`"),
    "century": (r"[1-8][0-9]{3}", "a year of four digits"),
    "escape": (r"backslash", "`backslash`"),
    "layout": (r"exported", "`exported`"),
    "renames": (r"[^=]+=.+", "`OLD=NEW`"),
}
_OF_LAYOUT = ("separator", "quote", "escape", "encoding", "header", "footer", "decimal", "layout")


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
            "what separates a text file's columns: a character, tab, space or none",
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
    escape: Annotated[
        str | None,
        _reading(
            OptionKind.CHOICE,
            "Escape",
            "what stands before a quote inside a quoted value, if not another quote",
            choices=("backslash",),
            placeholder="None",
        ),
    ] = None
    century: Annotated[
        int | str | None,
        _reading(
            OptionKind.TEXT,
            "Century starts",
            "the first of the hundred years that two digits stand for",
            metavar="YEAR",
        ),
    ] = None
    renames: Annotated[
        tuple[str, ...] | None,
        _reading(
            OptionKind.LIST,
            "New names",
            "another name for a column or a JSON key, matched by case",
            flag="--rename",
            metavar="OLD=NEW",
            placeholder="Add old=new",
        ),
    ] = None
    layout: Annotated[
        str | None,
        _reading(
            OptionKind.CHOICE,
            "Layout",
            "exported: the file is as an export wrote it, so every row below the first is data",
            choices=("exported",),
        ),
    ] = None

    filename_column: Annotated[
        str | None,
        _reading(
            OptionKind.TEXT,
            "Column of file names",
            "a column to add, with the name of each row's file",
            metavar="COL",
            placeholder="None",
        ),
    ] = None

    @property
    def selection(self) -> str:
        """Stands for the part of a file that is read."""
        chosen = (self.sheet, self.member, self.records)
        return digest(*map(str, chosen))[:12] if any(chosen) else ""

    @property
    def new_names(self) -> dict[str, str]:
        return dict(pair.split("=", 1) for pair in self.renames or ())

    @property
    def leaves_layout_open(self) -> bool:
        return all(getattr(self, name) is None for name in _OF_LAYOUT)

    def over(self, remembered: "FileOptions") -> "FileOptions":
        given = {name: value for name, value in vars(self).items() if value is not None}
        merged = vars(remembered) | given
        return FileOptions(**{name: value for name, value in merged.items() if value not in (AUTO, (AUTO,))})

    def check(self) -> None:
        flags = {option.name: option.flag for option in options_of(FileOptions)}
        for name, (pattern, allowed) in _ALLOWED.items():
            given = getattr(self, name)
            for value in given if isinstance(given, tuple) else (given,):
                if value is not None and not re.fullmatch(pattern, str(value)):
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


@dataclass(frozen=True)
class FilePart:
    """One of several files that lie in a row."""

    name: str
    size: int
    start: int = 0


def check_parts(files: Sequence[tuple[str, int]], size: int) -> None:
    if len(files) > limits.MATCHED_FILES:
        raise Refused(f"An import can have at most {limits.MATCHED_FILES:,} files.", "Import them in parts.")
    if sum(each for _, each in files) != size or any(each < 0 for _, each in files):
        raise Invalid("The files changed while they were being sent.", "Import them again.")
    if len(dict(files)) < len(files):
        raise Invalid("Two of the files have the same name.", "Import each once.")


def laid_out(files: Sequence[tuple[str, int]]) -> tuple[FilePart, ...]:
    """In natural order, whatever order they were sent in."""
    starts = accumulate((size for _, size in files), initial=0)
    parts = (FilePart(*each, start) for each, start in zip(files, starts, strict=False))
    return tuple(sorted(parts, key=lambda each: natural_key(each.name)))


def in_file(name: str, error: BranchflowError) -> BranchflowError:
    discreet = error.discreet and f"In {name!r}: {error.discreet}"
    return type(error)(f"In {name!r}: {error.message}", error.hint, discreet)


@dataclass(frozen=True)
class Remembered:
    """How a source reads its next file."""

    told: FileOptions = field(default_factory=FileOptions)
    inferred: FileOptions = field(default_factory=FileOptions)
    """What its files settled themselves. It decides what a later one leaves in doubt."""

    def given(self, options: FileOptions) -> "Remembered":
        """An option that is given, be it `auto`, forgets what was inferred for it."""
        kept = {name: value for name, value in vars(self.inferred).items() if getattr(options, name) is None}
        return Remembered(options.over(self.told), FileOptions(**kept))

    def shown(self, inferred: Mapping[str, Any]) -> "Remembered":
        new = {name: value for name, value in inferred.items() if getattr(self.told, name) is None}
        return Remembered(self.told, FileOptions(**new).over(self.inferred))

    def encoded(self) -> str:
        """What was told is at the top, where it has always been stored."""
        return json.dumps({**vars(self.told), "inferred": vars(self.inferred)})

    @classmethod
    def decoded(cls, text: str) -> "Remembered":
        return cls(
            decode(FileOptions, text), decode(FileOptions, json.dumps(json.loads(text).get("inferred", {})))
        )


def code_below(source: Address, productions: Mapping[str, Definitions]) -> dict[str, str]:
    """The code of each step and check that the source's rows reach, in any dataflow, with its shared code."""
    found, reached = dict[str, str](), [source]
    for address in reached:
        for dataflow, definitions in productions.items():
            at_home = dataflow == address.dataflow
            spellings = {str(address), *[address.dataset, f"{address.dataset}@{MAIN}"] * at_home}
            prefix = "" if dataflow == source.dataflow else f"{dataflow}."
            for check in definitions.checks.values():
                if spellings.intersection(check.inputs):
                    found[f"check {prefix + check.name!r}"] = whole_text(check.code, check.macros)
            for step in definitions.transformations.values():
                output = Address(step.name, dataflow=dataflow)
                if spellings.intersection(step.inputs) and output not in reached:
                    reached.append(output)
                    shared = definitions.modules_of(step) or step.macros
                    found[repr(prefix + step.name)] = whole_text(step.sql, shared)
    return found


def check_columns(
    source: str, held: Schema, arriving: Schema, code: Mapping[str, str], *, frame: bool
) -> None:
    """Refuse rows that look like another table, or like this one with a column that some `code` names renamed."""
    lacking = [each.name for each in held if each.name.lower() not in by_name(arriving)]
    unknown = [each.name for each in arriving if each.name.lower() not in by_name(held)]
    what = "frame" if frame else "file"
    mend = "give it its old name" if frame else "give it its old name with `--rename`"
    hint = f"If a column was renamed, {mend}. If the {what} is right, use `--accept-columns`."
    if held and len(lacking) == len(held):
        fault = f"The {what} shares no column with {source!r}"
        raise Refused(
            f"{fault}: it has {listed(unknown)}. Nothing was loaded.", hint, f"{fault}. Nothing was loaded."
        )
    for reader, text in code.items() if unknown else ():
        if used := [name for name in lacking if _is_named(name, text)]:
            fault = f"The {what} lacks {listed(used)}, which {reader} names, and brings"
            raise Refused(
                f"{fault} {listed(unknown)}. Nothing was loaded.",
                hint,
                discreet=f"{fault} a new column. Nothing was loaded.",
            )


def check_same_table(
    name: str | None, arriving: Schema, held: Schema, others: str, *, hint: str | None = None
) -> None:
    """Refuse a file that both lacks columns and brings new ones, as another table or a renamed header does."""
    lacking = [each.name for each in held if each.name.lower() not in by_name(arriving)]
    unknown = [each.name for each in arriving if each.name.lower() not in by_name(held)]
    if lacking and unknown:
        fault = f"{repr(name) if name else 'It'} has other columns than {others}"
        raise Refused(
            f"{fault}: it lacks {listed(lacking)}, and brings {listed(unknown)}. Nothing was loaded.",
            "If a column was renamed, give it its old name with `--rename`. "
            + (hint or "If the file is right, use `--accept-columns`."),
            f"{fault}. Nothing was loaded.",
        )


def _is_named(column: str, code: str) -> bool:
    spellings = "|".join(map(re.escape, (column, column.replace('"', '""'))))
    return bool(re.search(rf"(?i)(?<!\w)({spellings})(?!\w)", code))
