"""Reads a folder's files as entries and variables, and notes whatever is wrong with how they are written."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from .. import limits
from ..definitions import Key
from ..errors import BranchflowError, Invalid, suggest
from ..names import check_identifier, check_module_name, check_variable_name, is_local
from ..options import Option, OptionKind
from ..places import blank_lines_above, first_line_in, in_files
from ..sql_tokens import tokens_of
from ..type_parser import parse_type
from ..variables import Value, VariableType, parse_value, value_of
from . import notation
from .entries import (
    BY_FOLDER,
    COMMENTS,
    KINDS,
    MARKS,
    OUTSIDE,
    SUFFIXES,
    VARIABLES,
    Entry,
    Files,
    as_filed,
    is_astray,
    is_read,
    suffix_of,
    with_unix_line_ends,
)
from .faults import Faults, OnLine
from .notation import Node
from .writing import FENCE, is_fence, name_in, stray_header

_LANGUAGES = {suffix: str(language) for language, suffix in SUFFIXES.items()}
_GIT_CONFLICT = re.compile(r"^<{7} .*\n(?:(?!<{7} ).*\n)*?={7}\n", re.MULTILINE)


@dataclass(frozen=True)
class Filed:
    """An entry, and where its parts are."""

    entry: Entry
    path: str
    code_line: int = 1
    lines: Mapping[str, int] = field(default_factory=dict)
    """By setting. A column's is under `columns NAME`."""
    sound: bool = True
    """If not, its file has a fault, and only its kind and name can be relied on."""

    def line_of(self, *settings: str) -> int:
        """That of the first of them that it has."""
        return next((self.lines[name] for name in settings if name in self.lines), 1)

    def line_about(self, problem: str) -> int:
        """Where the name that a problem quotes first is used: in the query, or else in an option."""
        if quoted := re.search(r""""([^"]+)"|'([^']+)'(?:,|\.|$)""", problem):
            name, code = (quoted[1] or quoted[2]).lower(), self.entry.code
            if quoted[1] and self.entry.suffix == ".sql":
                for token in (each for each in tokens_of(code) if each.name.lower() == name):
                    return self.code_line + code.count("\n", 0, token.start)
            for option, value in self.entry.options.items():
                if option in self.lines and name in (each.lower() for each in _texts_in(value)):
                    return self.lines[option]
        return self.code_line

    @contextmanager
    def blamed(self, faults: Faults) -> Iterator[None]:
        """An error is put where it points in the code, or else at the option that it speaks of."""
        with faults.at(self.path, self.code_line):
            try:
                yield
            except BranchflowError as error:
                spoken = (each.name for each in KINDS[self.entry.kind].options if self._is_in(each, error))
                if not first_line_in(error.message) and (name := next(spoken, None)):
                    raise OnLine(self.lines[name], error.message, error.hint) from None
                raise

    def _is_in(self, option: Option, error: BranchflowError) -> bool:
        if option.name not in self.lines:
            return False
        texts = _texts_in(self.entry.options.get(option.name))
        named = re.search(rf"{option.flag}\b|\b{option.name}\b", error.message)
        quoted = any(repr(each) in error.message for each in texts if each != self.entry.name)
        return bool(named or quoted or f"`{option.flag}" in (error.hint or ""))


def _texts_in(value: object) -> list[str]:
    items = value if isinstance(value, tuple) else [value]
    return [text for each in items if isinstance(text := each[1] if isinstance(each, tuple) else each, str)]


@dataclass
class Folder:
    filed: dict[Key, Filed] = field(default_factory=dict)
    variables: dict[str, Value] = field(default_factory=dict)
    variable_lines: dict[str, int] = field(default_factory=dict)
    outside: dict[str, dict[str, str]] = field(default_factory=dict)
    marks: tuple[str, ...] = ()
    passed_over: list[str] = field(default_factory=list)
    """Files that look like definitions, but have a path that none can have."""
    faults: Faults = field(default_factory=Faults)

    def placed(self, message: str) -> str:
        """With files and their lines where it names a line of a definition."""

        def file_of(kind: str, name: str) -> tuple[str, int] | None:
            filed = self.filed.get(("dataset" if kind == "transformation" else kind, name))
            return (filed.path, filed.code_line) if filed else None

        return in_files(message, file_of)


def read_folder(files: Files) -> Folder:
    if len(files) > limits.DEFINITIONS:
        raise Invalid(
            f"A folder can have at most {limits.DEFINITIONS:,} files.", "Split the dataflow in two."
        )
    folder = Folder(passed_over=sorted(filter(is_astray, files)))
    for path in sorted(filter(is_read, files)):
        first = path.partition("/")[0]
        with folder.faults.at(path, 1):
            if first == MARKS:
                folder.marks += (name_in(path),)
            elif path == VARIABLES:
                _read_variables(folder, notation.read(_text(files[path])))
            elif path == OUTSIDE:
                for address, node in notation.read(_text(files[path])).entries("This file").items():
                    if is_local(address):
                        raise OnLine(
                            node.line, f"{address!r} is not a dataset of another dataflow or branch."
                        )
                    folder.outside[address] = _columns(node, path, folder.faults)
            elif suffix_of(path) in (kind := KINDS[BY_FOLDER[first]]).suffixes + (".yaml",) * kind.bare:
                _add(folder, _read_file(BY_FOLDER[first], path, files[path], folder.faults))
            else:
                folder.passed_over.append(path)
    _check_case(folder)
    return folder


def _text(given: str | None) -> str:
    if given is None or len(given) > limits.FILE_BYTES:
        raise Invalid(
            f"This is not UTF-8 text of at most {limits.FILE_BYTES:,} bytes.",
            "Save it in the encoding UTF-8.",
        )
    text = with_unix_line_ends(given.removeprefix("\ufeff"))
    if "\n" not in text:
        text = text.replace("\r", "\n")
    if "<<<<<<< " in text and (found := _GIT_CONFLICT.search(text)):
        line = text.count("\n", 0, found.start()) + 1
        raise OnLine(line, "A conflict of git's begins here.", "Resolve it, and take out its markers.")
    return text


def _add(folder: Folder, filed: Filed) -> None:
    if (first := folder.filed.setdefault(filed.entry.key, filed)) is not filed:
        raise Invalid(
            f"{filed.entry.name!r} is also defined by {first.path}.", "Delete or rename one of them."
        )


def _check_case(folder: Folder) -> None:
    seen: dict[str, Filed] = {}
    for (kind, name), filed in list(folder.filed.items()):
        if kind == "dataset" and (first := seen.setdefault(name.lower(), filed)) is not filed:
            del folder.filed[kind, name]
            with folder.faults.at(filed.path, 1):
                raise Invalid(
                    f"Its name and that of {first.path} differ only by case.", "Rename one of them."
                )


def _read_file(kind: str, path: str, given: str | None, faults: Faults) -> Filed:
    filed, known = Filed(Entry(kind, name_in(path)), path), len(faults.found)
    with faults.at(path, 1):
        has_code = suffix_of(path) in KINDS[kind].suffixes
        header, code, code_line = _parts(_text(given), COMMENTS[suffix_of(path)] * has_code)
        options = {"language": _LANGUAGES[suffix_of(path)]} if kind == "transformation" else {}
        entry, lines = Entry(kind, name_in(path), as_filed(code), options), dict[str, int]()
        for name, node in header.entries("A header" if has_code else "This file").items():
            lines[name] = node.line
            if isinstance(node.value, dict):
                lines |= {f"{name} {inner}": each.line for inner, each in node.value.items()}
            with faults.at(path, node.line):
                entry = _with_setting(entry, name, node, path, faults)
        filed = Filed(entry, path, code_line + blank_lines_above(code), lines)
        with faults.at(path, filed.line_of("name")):
            check_module_name(entry.name) if kind == "module" else check_identifier(kind, entry.name)
    return filed if len(faults.found) == known else replace(filed, sound=False)


def _parts(text: str, comment: str) -> tuple[Node, str, int]:
    """The settings, the code, and the line on which that starts. With no `comment`, the file is all settings."""
    if not comment:
        return notation.read(text), "", 1
    lines, start = text.split("\n"), blank_lines_above(text)
    if not is_fence(lines[start], comment):
        if stray := stray_header(text):
            raise OnLine(
                stray,
                "This looks like a header, but its options would not be read.",
                f"Put it first in the file, between two lines `{comment} {FENCE}`. "
                "If it is only a comment, start the file with those two lines.",
            )
        return Node(1, ""), text, 1
    for end, line in enumerate(lines[start + 1 :], start + 1):
        if is_fence(line, comment):
            header = (each.removeprefix(comment).removeprefix(" ") for each in lines[start + 1 : end])
            return notation.read("\n".join(header), start + 2), "\n".join(lines[end + 1 :]), end + 2
        if line.strip() and not line.startswith(comment):
            break
    raise OnLine(start + 1, "This header is never closed.", f"End it with a line `{comment} {FENCE}`.")


def _with_setting(entry: Entry, name: str, node: Node, path: str, faults: Faults) -> Entry:
    kind = KINDS[entry.kind]
    options = {each.name: each for each in kind.options if each.kind is not OptionKind.VARIANT}
    known = [*options, "name", *["column_descriptions"] * kind.is_dataset, *["columns"] * (not kind.suffixes)]
    if name not in known:
        flagged = next((each.name for each in options.values() if each.flag == f"--{name}"), name)
        raise Invalid(f"A {entry.kind} has no option {name!r}.", suggest(flagged, known))
    if name == "name":
        return replace(entry, name=node.text("`name`"))
    if name == "columns":
        return replace(entry, columns=_columns(node, path, faults))
    if name == "column_descriptions":
        texts = {column: _description(each) for column, each in node.entries(f"`{name}`").items()}
        return replace(entry, column_descriptions={column: text for column, text in texts.items() if text})
    value = _option(options[name], node)
    return replace(entry, options={**entry.options, name: value}) if value else entry


def _description(node: Node) -> str:
    if len(text := "" if node.blank else node.text("A description").strip()) > limits.METADATA_CHARACTERS:
        raise OnLine(node.line, f"A description can have at most {limits.METADATA_CHARACTERS:,} characters.")
    return text


def _columns(node: Node, path: str, faults: Faults) -> dict[str, str]:
    columns = {}
    for name, each in node.entries("A list of columns").items():
        with faults.at(path, each.line):
            if each.blank:
                hint = "Give it one, or leave out `columns` and let the first import find them all."
                raise Invalid(f"The column {name!r} has no type.", hint)
            columns[name] = parse_type(each.text("A column's type")).sql
    return columns


def _option(option: Option, node: Node) -> Any:
    what = f"`{option.name}`"
    if option.kind is OptionKind.LIST:
        return node.texts(what)
    if option.kind is OptionKind.PAIRS:
        return tuple((name, each.text(f"`{name}`")) for name, each in node.entries(what).items())
    text, switch = node.text(what), option.kind is OptionKind.SWITCH
    choices = ("true", "false") if switch else tuple(map(str, option.choices))
    if choices and (text := text.lower()) not in choices:
        raise Invalid(f"{text!r} is not a choice of {what}.", suggest(text, choices))
    return text == "true" if switch else None if node.blank else text


def _read_variables(folder: Folder, document: Node) -> None:
    for name, node in document.entries("This file").items():
        with folder.faults.at(VARIABLES, node.line):
            check_variable_name(name)
            folder.variables[name], folder.variable_lines[name] = _value(node), node.line


def _value(node: Node) -> Value:
    if node.blank:
        raise Invalid("This variable has no value.", 'Give it one, or take out its line. Empty text is `""`.')
    if isinstance(node.value, list):
        items = [_scalar(each) for each in node.value]
        texts = any(each.type in (VariableType.TEXT, VariableType.DATE) for each in items)
        return value_of([each.value for each in node.value] if texts else [each.python for each in items])
    return _scalar(node)


def _scalar(node: Node) -> Value:
    text, tags = node.text("A variable, or an item of one,"), {f"!{each}": each for each in VariableType}
    if node.tag and node.tag not in tags:
        raise Invalid(f"{node.tag!r} is not a type of variable.", suggest(node.tag, tags))
    return parse_value(text, tags[node.tag] if node.tag else VariableType.TEXT if node.quoted else None)
