"""Finds the files that a pattern such as `drop/*.csv` names. An import's client and a watch's service share it."""

# `Path` raises where it may not look, and that would tell a team's user what lies there.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113

import fnmatch
import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .model import limits
from .model.errors import Invalid, Refused
from .model.file_names import in_natural_order, is_temporary

_WILDCARD = re.compile(r"[*?]|\[.+\]")
_ESCAPED = re.compile(r"\[([*?[])\]")


@dataclass(frozen=True)
class Found:
    name: str
    """Below the pattern's folder, with `/` between its parts."""
    path: Path


@dataclass(frozen=True)
class Pattern:
    folder: Path
    """The part without wildcards."""
    parts: tuple[str, ...]

    @classmethod
    def of(cls, text: str, start: Path, *, typed: bool = True) -> "Pattern":
        """A folder stands for its files.

        In a text that was `typed`, a name that something on the disk really has is no pattern. One that was
        saved keeps its meaning, whatever turns up there.
        """
        if not text.strip() or "\0" in text:
            raise Invalid(f"{text!r} names no files.", 'Give a folder, or a pattern such as "drop/*.csv".')
        folder, parts = start, list(Path(os.path.expanduser(text)).parts)
        while parts:
            there = (typed or not _WILDCARD.search(parts[0])) and os.path.isdir(folder / parts[0])
            if not there and (not parts[1:] or _has_wildcard(parts[0])):
                break
            folder /= parts.pop(0) if there else _ESCAPED.sub(r"\1", parts.pop(0))
        if ".." in parts:
            raise Invalid(f"{text!r} has `..` after a wildcard.", "Name the folder that it leads to.")
        if typed and parts and os.path.isfile(folder / parts[-1]) and not parts[1:]:
            parts = [glob.escape(parts[0])]
        return cls(Path(os.path.normpath(folder)), tuple(parts or ["*"]))

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.folder)

    def written_from(self, start: Path) -> str:
        """As `of` reads it from there, also once the folder is gone."""
        folder = self.folder.relative_to(start) if self.folder.is_relative_to(start) else self.folder
        text = Path(glob.escape(folder.as_posix()), *self.parts).as_posix()
        return f"./{text}" if text.startswith("~") else text

    def files(self, may_enter: Callable[[Path], bool] = lambda _: True) -> list[Found]:
        """In natural order, without hidden and temporary ones. A folder that cannot be listed raises `OSError`."""
        found: dict[str, Found] = {}
        for each in _walk(self.folder, "", self.parts, may_enter):
            found[each.name] = each
            if len(found) > limits.MATCHED_FILES:
                raise Refused(
                    f"More than {limits.MATCHED_FILES:,} files match in {str(self.folder)!r}.",
                    "Move some away, or narrow the pattern.",
                )
        return [found[name] for name in in_natural_order(found)]


def names_several(path: Path) -> bool:
    return not os.path.isfile(path) and (os.path.isdir(path) or _has_wildcard(str(path)))


def _has_wildcard(text: str) -> bool:
    return bool(_WILDCARD.search(_ESCAPED.sub("", text)))


def printable(name: str) -> str:
    """A file's name may have bytes that are no text."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def matcher(pattern: str) -> Callable[[str], object]:
    """Case does not count, since `*.csv` is meant to find `DATA.CSV`."""
    return re.compile(fnmatch.translate(pattern), re.IGNORECASE).match


def _walk(
    folder: Path, prefix: str, parts: Sequence[str], may_enter: Callable[[Path], bool]
) -> Iterator[Found]:
    with os.scandir(folder) as listing:
        entries = [each for each in listing if not is_temporary(each.name)]
    part, *rest = parts
    if part == "**":
        yield from _walk(folder, prefix, rest or ["*"], may_enter)
        for each in (each for each in entries if each.is_dir(follow_symlinks=False)):
            if may_enter(folder / each.name):
                yield from _walk(folder / each.name, f"{prefix}{printable(each.name)}/", parts, may_enter)
        return
    matches = matcher(part)
    for each in (each for each in entries if matches(each.name)):
        name, path = prefix + printable(each.name), folder / each.name
        if rest and each.is_dir() and may_enter(path):
            yield from _walk(path, f"{name}/", rest, may_enter)
        # A link that leads nowhere is listed, so that it is reported.
        elif not rest and (each.is_file() or not os.path.exists(path)):
            yield Found(name, path)
