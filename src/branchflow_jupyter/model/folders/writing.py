"""Writes entries and variables as files. The same entries always give the same bytes."""

import json
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import pairwise, takewhile
from typing import Any

from ..codec import digest
from ..definitions import Key
from ..errors import Invalid, suggest
from ..options import OptionKind, several
from ..variables import Value, VariableType, guess_type
from . import notation
from .entries import COMMENTS, KINDS, OUTSIDE, VARIABLES, Entry, as_filed

FENCE = "---"

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_LONGEST_STEM = 200
"""In bytes."""
_OPENING = re.compile(r"--|#|$")
_DASHES = re.compile(r"(--|#)?\s*-{3,}")
_OPTION = re.compile(r"(?:--|#)\s*(\w+):")
_SETTINGS = {"name", "column_descriptions", *(each.name for kind in KINDS.values() for each in kind.options)}
_SHAPES: dict[OptionKind, Any] = {OptionKind.PAIRS: dict, OptionKind.LIST: several, OptionKind.SWITCH: bool}


def files_of(entries: Iterable[Entry], variables: Mapping[str, Value] | None = None) -> dict[str, str]:
    """A whole folder. An entry's options may be given as the Python API takes them."""
    by_key = {each.key: each for each in entries}
    files = {path: file_text(by_key[key], path) for key, path in paths_for(by_key.values()).items()}
    return files | ({VARIABLES: variables_text(variables)} if variables else {})


def paths_for(entries: Iterable[Entry], taken: Iterable[str] = ()) -> dict[Key, str]:
    """Paths that every system can hold side by side, also one that ignores case."""
    paths, used = {}, set(map(_folded, taken))
    for entry in sorted(entries, key=lambda each: each.key):
        folder, name = KINDS[entry.kind].folder, entry.name
        path = f"{folder}/{name}{entry.suffix}"
        while _folded(path) in used or not _is_safe(name):
            name = f"{re.sub(r'[^0-9A-Za-z_]', '_', entry.name[:40])}-{digest(name)[:6]}"
            path = f"{folder}/{name}{entry.suffix}"
        used.add(_folded(path))
        paths[entry.key] = path
    return paths


def _folded(path: str) -> str:
    return unicodedata.normalize("NFKC", path).casefold()


def _is_safe(stem: str) -> bool:
    return (
        f"_{stem}".replace("-", "_").isidentifier()
        and unicodedata.is_normalized("NFC", stem)
        and len(stem.encode()) <= _LONGEST_STEM
        and not _RESERVED_ON_WINDOWS.fullmatch(stem)
    )


def name_in(path: str) -> str:
    """macOS gives a file's accents back as characters of their own."""
    return unicodedata.normalize("NFC", posixpath.splitext(posixpath.basename(path))[0])


def file_text(entry: Entry, path: str) -> str:
    settings = {"name": entry.name} if name_in(path) != entry.name else {}
    lines = list(notation.lines_of(settings | _settings(entry)))
    if entry.bare:
        return "".join(f"{line}\n" for line in lines)
    comment, code = COMMENTS[entry.suffix], as_filed(entry.code)
    # Code that starts as a header does, or with a byte-order mark, needs a real one above it.
    if lines or is_fence(code.partition("\n")[0], comment) or stray_header(code) or code.startswith("\ufeff"):
        header = "".join(f"{comment} {line}\n" if line else f"{comment}\n" for line in (FENCE, *lines, FENCE))
        return f"{header}{code}\n"
    return f"{code}\n"


def is_fence(line: str, comment: str) -> bool:
    return line.rstrip() == f"{comment} {FENCE}"


def stray_header(code: str) -> int:
    """The line of a row of dashes beside an option, among the comments that code starts with, or else 0."""
    opening = takewhile(_OPENING.match, (each.strip() for each in code.split("\n")))
    for number, pair in enumerate(pairwise(opening), 1):
        for fence, option in (pair, pair[::-1]):
            if _DASHES.fullmatch(fence) and (found := _OPTION.match(option)) and found[1] in _SETTINGS:
                return number
    return 0


def _settings(entry: Entry) -> dict[str, Any]:
    options, settings = {each.name: each for each in KINDS[entry.kind].options}, dict[str, Any]()
    for name in sorted(entry.options.keys() - options.keys()):
        raise Invalid(f"A {entry.kind} has no option {name!r}.", suggest(name, options))
    for name, option in options.items():
        if (value := entry.options.get(name)) and option.kind is not OptionKind.VARIANT:
            settings[name] = _SHAPES.get(option.kind, str)(value)
    columns = {
        "columns": entry.columns,
        "column_descriptions": dict(sorted(entry.column_descriptions.items())),
    }
    return settings | {name: value for name, value in columns.items() if value}


def variables_text(variables: Mapping[str, Value]) -> str:
    written = {name: _written(value) for name, value in sorted(variables.items())}
    return "".join(f"{line}\n" for line in notation.lines_of(written))


def _written(value: Value) -> str:
    looks_it = guess_type(value.text) is value.type
    if value.type is VariableType.TEXT:
        return value.text if looks_it and not value.text[:1].isdigit() else notation.in_quotes(value.text)
    if value.type is VariableType.LIST:
        return notation.flow(
            [notation.in_quotes(x) if isinstance(x, str) else _item(x) for x in value.python]
        )
    return notation.Verbatim(value.text if looks_it else f"!{value.type} {value.text}")


def _item(item: float | bool) -> str:
    return _written(
        Value(VariableType.BOOLEAN if isinstance(item, bool) else VariableType.NUMBER, json.dumps(item))
    )


def outside_files(columns: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """`columns` has the types of each dataset that is read from elsewhere."""
    heading = (
        "# What is read from other dataflows and branches, for `branchflow test`. Each export renews it."
    )
    lines = (heading, *notation.lines_of(dict(sorted(columns.items()))))
    return {OUTSIDE: "".join(f"{line}\n" for line in lines)} if columns else {}
