"""What one file says, apart from how it is written."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..check_edits import CHECK_OPTIONS, edit_of
from ..codec import digest
from ..definitions import Check, Dataset, Definitions, Key, Language, Transformation
from ..edits import METADATA_OPTIONS, TRANSFORM_OPTIONS, holders_of
from ..options import Option, OptionValue, values_of
from ..unit_tests.edits import TEST_OPTIONS
from ..watching import WATCH_OPTIONS, options_of_watch

VARIABLES = "variables.yaml"
OUTSIDE = "library.yaml"
"""The columns of what is read from other dataflows and branches, for testing with no project."""
MARKS = ".exported"
"""Holds an empty file, whose name says which export the folder comes from. Git merges those with no conflict."""

Files = Mapping[str, str | None]
"""By path, with `/` between its parts. None stands for a file that is not text."""


@dataclass(frozen=True)
class Kind:
    folder: str
    suffixes: tuple[str, ...]
    """Those of its files that hold code, under a header."""
    options: tuple[Option, ...] = ()
    bare: bool = False
    """Whether it can be a YAML file of nothing but options."""
    is_dataset: bool = False


SUFFIXES = {Language.SQL: ".sql", Language.PYTHON: ".py", Language.STEPS: ".yaml"}
KINDS = {
    "source": Kind("sources", (), (*METADATA_OPTIONS, *WATCH_OPTIONS), bare=True, is_dataset=True),
    "transformation": Kind("transformations", tuple(SUFFIXES.values()), TRANSFORM_OPTIONS, is_dataset=True),
    "orphan": Kind("orphans", (), METADATA_OPTIONS, bare=True, is_dataset=True),
    "module": Kind("modules", (".py",)),
    "macro": Kind("macros", (".sql",)),
    "check": Kind("checks", (".sql",), CHECK_OPTIONS, bare=True),
    "test": Kind("tests", (".yaml",), TEST_OPTIONS),
}
BY_FOLDER = {kind.folder: name for name, kind in KINDS.items()}
COMMENTS = {".sql": "--", ".py": "#", ".yaml": "#"}


@dataclass(frozen=True)
class Entry:
    """A transformation and its dataset are one entry."""

    kind: str
    """One of `KINDS`."""
    name: str
    code: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those that are set, by their Python names. A transformation's include its `language`."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The type of each column of a source or an orphan. With none, they are unknown until it has rows."""
    column_descriptions: Mapping[str, str] = field(default_factory=dict)

    @property
    def key(self) -> Key:
        return "dataset" if KINDS[self.kind].is_dataset else self.kind, self.name

    @property
    def label(self) -> str:
        return label_of((self.kind, self.name))

    @property
    def bare(self) -> bool:
        return KINDS[self.kind].bare and not self.code

    @property
    def suffix(self) -> str:
        if self.kind == "transformation":
            return SUFFIXES[Language(self.options.get("language", Language.SQL))]
        return ".yaml" if self.bare else KINDS[self.kind].suffixes[0]

    @property
    def definition(self) -> tuple[object, ...]:
        """The part of it that a version holds."""
        return self.kind, self.code, self.options

    @property
    def identity(self) -> str:
        return digest(self.definition, list(self.columns.items()), self.column_descriptions)[:12]


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower().replace(".yml", ".yaml")


def is_read(path: str) -> bool:
    """Whether a file is looked at. All others in a folder, such as a README, are left alone."""
    first, *rest = path.split("/")
    if first == MARKS:
        return len(rest) == 1 and bool(re.fullmatch("[0-9a-f]{16}", rest[0]))
    if not rest:
        return first in (VARIABLES, OUTSIDE)
    return first in BY_FOLDER and suffix_of(path) in COMMENTS and not any(x.startswith(".") for x in rest)


def is_astray(path: str) -> bool:
    """Whether a file that is not read looks meant to be, like `variables.yml`, `Check/a.sql` or `macros/a.sql.txt`."""
    first, *rest = parts = path.lower().removesuffix(".txt").split("/")
    if is_read(path) or any(x.startswith(".") for x in parts) or suffix_of(parts[-1]) not in COMMENTS:
        return False
    return is_like_a_folder(first) if rest else bool(re.fullmatch(r"variables?\.ya?ml", first))


def is_like_a_folder(name: str) -> bool:
    return name.lower().removesuffix("s") in KINDS


def label_of(key: Key) -> str:
    return " ".join(key)


def with_unix_line_ends(text: str) -> str:
    return re.sub(r"(?<!\r)\r+\n", "\n", text) if "\r" in text else text


def as_filed(code: str) -> str:
    """Code as it comes back from a file, whatever an editor or git has done to its line ends."""
    code = with_unix_line_ends(code).rstrip()
    return code[code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1 :]


def entries_of(definitions: Definitions) -> dict[Key, Entry]:
    """With no columns and no descriptions, since a version holds neither."""
    found = []
    for each in definitions:
        if isinstance(each, Transformation):
            holders = holders_of(each, definitions.datasets.get(each.name))
            found.append(Entry(each.kind, each.name, as_filed(each.code), _set(each.kind, holders)))
        elif isinstance(each, Check):
            edit = edit_of(each)
            found.append(Entry(each.kind, each.name, as_filed(edit.code), _set(each.kind, {None: edit})))
        elif not isinstance(each, Dataset):
            found.append(Entry(each.kind, each.name, as_filed(each.code), _set(each.kind, {None: each})))
        elif each.name not in definitions.transformations:
            kind = "source" if each.source else "orphan"
            options = _set("orphan", {None: each}) | options_of_watch(each)
            found.append(Entry(kind, each.name, "", options))
    return {each.key: each for each in found}


def _set(kind: str, holders: Mapping[str | None, object]) -> dict[str, OptionValue]:
    values = values_of(KINDS[kind].options, holders)
    return {name: value for name, value in values.items() if value != getattr(Dataset, name, None)}
