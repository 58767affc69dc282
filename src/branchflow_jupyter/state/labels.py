"""Project-wide label changes. Versions never change, so these are applied to them as they are loaded."""

from dataclasses import replace

import sqlalchemy as sa

from ..model.definitions import Dataset, Definition
from .database import Tx
from .tables import label_changes

Changes = list[tuple[int, str, str | None]]

_ALL = sa.select(label_changes).order_by(label_changes.c.id)


def changes(tx: Tx) -> Changes:
    if tx.label_changes is None:
        tx.label_changes = [(number, old, new) for number, old, new in tx.execute(_ALL)]
    return tx.label_changes


def epoch(tx: Tx) -> int:
    return changes(tx)[-1][0] if changes(tx) else 0


def change(tx: Tx, old: str, new: str | None) -> None:
    tx.insert(label_changes, old=old, new=new)
    tx.label_changes = None


def applied(definition: Definition, made: Changes, since: int) -> Definition:
    """`definition` after the changes later than `since`. A label that is used again afterwards is a new one."""
    if not isinstance(definition, Dataset) or not definition.labels or not made:
        return definition
    names: set[str | None] = set(definition.labels)
    for number, old, new in made:
        if number > since and old in names:
            names = names - {old} | {new}
    return replace(definition, labels=tuple(sorted(name for name in names if name is not None)))
