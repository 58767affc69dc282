"""Describes how definitions differ, for people."""

import difflib
from collections.abc import Mapping
from dataclasses import MISSING, fields, replace
from typing import Any

from ...api.changes import Change, FieldChange
from ...model import naming
from ...model.definitions import Dataset, Definition, Definitions, Key, Rebuild, Transformation

_UNSHOWN = ("name", "kind", "code", "analysis", "source", "rebuilds", "stored_as")
_LANGUAGES = {"module": "python", "test": "yaml"}
_TITLES = {
    "origin": "hash of its first rows",
    "declared_pure": "pure",
    "bindings": "inputs",
    "classification": "class",
}


def describe_changes(before: Definitions, changes: Mapping[Key, Definition | None]) -> tuple[Change, ...]:
    moves = any(getattr(each, "stored_as", "") for each in changes.values()) or before.any_renamed
    names = naming.renames(before, before.changed(changes)) if moves else {}
    old_names = {new: old for old, new in names.items()}

    def earlier(kind: str, name: str) -> Definition | None:
        renamed = kind in ("dataset", "transformation") and (name in names or name in old_names)
        return before.by_key.get((kind, old_names.get(name, "") if renamed else name))

    pairs = ((key, earlier(*key), new) for key, new in changes.items())
    described = (
        _describe(key, old, new) for key, old, new in pairs if (old or new) and not _only_follows(old, new)
    )
    return tuple(sorted(described, key=lambda change: (change.name, change.kind == "dataset")))


def _only_follows(old: Definition | None, new: Definition | None) -> bool:
    """Whether a transformation is the same, under its dataset's new name."""
    return isinstance(old, Transformation) and new is not None and replace(old, name=new.name) == new != old


def changes_between(before: Definitions, after: Definitions) -> tuple[Change, ...]:
    return describe_changes(before, before.changes_to(after))


def _describe(key: Key, old: Definition | None, new: Definition | None) -> Change:
    before, after = code_of(old), code_of(new)
    changed = field_changes(old, new) if new else ()
    if isinstance(old, Dataset) and isinstance(new, Dataset) and old.source != new.source:
        changed += (FieldChange("source", _text(old.source), _text(new.source)),)
    if isinstance(new, Dataset) and (line := getattr(old, "rebuilds", ())) != new.rebuilds:
        ways = dict.fromkeys(_way(each) for each in new.rebuilds if each not in line)
        changed += (FieldChange("rebuilt", None, ", then ".join(ways) or "as in the target"),)
    if isinstance(new, Dataset) and old and old.name != new.name:
        changed += (FieldChange("name", old.name, new.name),)
    return Change(
        *key,
        action="added" if old is None else "deleted" if new is None else "changed",
        language=language_of(new or old),
        before=before,
        after=after,
        diff=text_diff(before, after),
        fields=changed,
    )


def _way(rebuild: Rebuild) -> str:
    way = (
        "from its inputs" if rebuild.from_inputs else "by a query" if rebuild.query else "back to what it was"
    )
    return way + " with erasure" * rebuild.erase


def code_of(definition: Definition | None) -> str | None:
    return None if definition is None or isinstance(definition, Dataset) else definition.code


def language_of(definition: Definition | None) -> str | None:
    if definition is None or isinstance(definition, Dataset):
        return None
    return str(getattr(definition, "language", _LANGUAGES.get(definition.kind, "sql")))


def text_diff(before: str | None, after: str | None) -> str:
    """A unified diff, without its file headers."""
    old, new = ([] if text is None else text.split("\n") for text in (before, after))
    return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])


def field_changes(
    old: Definition | None, new: Definition | None, only: tuple[str, ...] | None = None
) -> tuple[FieldChange, ...]:
    """A definition that is absent counts as having the defaults."""
    either = new or old
    changes = []
    for field in fields(either) if either else ():
        default = None if field.default is MISSING else field.default
        before, after = (getattr(side, field.name) if side else default for side in (old, new))
        unremarkable = (field.name in _UNSHOWN and field.name not in (only or ())) or (
            field.name in ("language", "origin") and not (old and new)
        )
        if field.name == "watch":
            before, after = before or None, after or None
        if field.name == "origin":
            before, after = (each[:8] or None for each in (str(before), str(after)))
        if before != after and not unremarkable and (only is None or field.name in only):
            changes.append(
                FieldChange(
                    _TITLES.get(field.name, field.name.replace("_", "-")),
                    _text(before) if old else None,
                    _text(after),
                )
            )
    return tuple(changes)


def _text(value: Any) -> str | None:
    if isinstance(value, tuple):
        return ", ".join(map(_item, value)) or None
    if isinstance(value, bool):
        return "yes" if value else "no"
    return None if value is None else str(value)


def _item(item: Any) -> str:
    if not isinstance(item, tuple):
        return str(item)
    return "=".join(f"[{_text(each)}]" if isinstance(each, tuple) else str(each) for each in item)
