"""Brings dbt's changes since the last import onto what a branch has made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..definitions import Key, Mode
from ..errors import Invalid
from ..folders.entries import KINDS, Entry
from ..folders.reading import Folder

MESSAGE = "Import from dbt"
"""The versions that have it are what earlier imports wrote."""

_FROM_DBT = (
    "language",
    "mode",
    "key",
    "latest_by",
    "close_missing",
    "feed",
    "description",
    "labels",
    "owner",
)

Entries = Mapping[Key, Entry]


def entries_in(folder: Folder) -> dict[Key, Entry]:
    """All three sides are read from files, so that they are spelled alike."""
    if faults := folder.faults.in_order():
        raise Invalid(
            "\n".join(["The project cannot be imported, so nothing was changed.", *map(str, faults)])
        )
    return {key: each.entry for key, each in folder.filed.items()}


def modes_in(entries: Entries) -> dict[str, Mode]:
    return {
        name: Mode(each.options.get("mode", Mode.REPLACE))
        for (kind, name), each in entries.items()
        if kind == "dataset"
    }


@dataclass
class Update:
    entries: dict[Key, Entry] = field(default_factory=dict)
    kept: list[Key] = field(default_factory=list)
    """Edited or deleted in Branchflow, and unchanged in dbt."""
    clashing: list[Key] = field(default_factory=list)
    """Changed on both sides. `entries` has dbt's."""


def updated(imported: Entries, held: Entries, wanted: Entries, *, overwrite: bool) -> Update:
    """What dbt never brought stays. With `overwrite`, no edit of anything else does."""
    update = Update()
    for key in sorted({*imported, *held, *wanted}):
        base, mine, theirs = (side.get(key) for side in (imported, held, wanted))
        if mine and mine.kind == "orphan" and theirs is None:
            chosen: Entry | None = mine
        elif _said(theirs) == _said(base) != _said(mine) and (base is None or not overwrite):
            chosen = mine
            update.kept += [key] * bool(base)
        else:
            edited = _would_lose(base, mine, theirs) and not (mine and mine.kind == "orphan")
            update.clashing += [key] * edited
            chosen = theirs and _over(theirs, mine)
        if chosen:
            update.entries[key] = chosen
    return update


def recoded(held: Entries, entries: Entries) -> set[str]:
    """The datasets that had other code."""
    both = (key for key in held.keys() & entries.keys() if key[0] == "dataset")
    return {key[1] for key in both if held[key].code != entries[key].code}


def _would_lose(*sides: Entry | None) -> bool:
    base, mine, theirs = map(_said, sides)
    return any(mine.get(each) not in (base.get(each), theirs.get(each)) for each in {*base, *mine})


def _said(entry: Entry | None) -> dict[str, object]:
    if entry is None:
        return {}
    options = {f"--{name}": value for name, value in entry.options.items() if name not in _own(entry)}
    return {"kind": entry.kind, "code": entry.code, **options}


def _own(entry: Entry) -> dict[str, object]:
    """The options of which dbt says nothing, such as a sensitivity."""
    return {k: v for k, v in entry.options.items() if KINDS[entry.kind].is_dataset and k not in _FROM_DBT}


def _over(theirs: Entry, mine: Entry | None) -> Entry:
    if mine is None:
        return theirs
    takes = {each.name for each in KINDS[theirs.kind].options}
    return replace(
        theirs,
        options={name: value for name, value in _own(mine).items() if name in takes} | dict(theirs.options),
        columns=mine.columns or theirs.columns if theirs.kind == mine.kind else theirs.columns,
        column_descriptions={**mine.column_descriptions, **theirs.column_descriptions},
    )
