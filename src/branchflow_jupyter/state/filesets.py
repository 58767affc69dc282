"""Sets of data files. A set is stored once, as its difference from another, and never changes."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.filesets import DataFile, FileChange, FileSet, files_in
from .database import Tx
from .tables import file_sets as table

_LONGEST_LINE = 64
_MOST_FOLLOWED = 500


def _line() -> sa.Select[str]:
    """A set and its bases, oldest first."""
    start = (
        sa.select(table, sa.literal(0).label("age"))
        .where(table.c.id == sa.bindparam("id"))
        .cte(recursive=True)
    )
    line = start.union_all(sa.select(table, start.c.age + 1).join(start, table.c.id == start.c.base))
    return sa.select(line.c.body).order_by(line.c.age.desc())


_LINE = _line()
_BODY = sa.select(table.c.body).where(table.c.id == sa.bindparam("id"))
_KEPT = sa.select(table.c.id).where(table.c.id == sa.bindparam("id"))


def store(tx: Tx, dataset_id: int, file_set: FileSet) -> None:
    """Now and then its base is listed anew, so that no set takes long to read."""
    files, length = (_listed(tx, file_set.base) if file_set.base else None) or ((), 0)
    if length >= max(_LONGEST_LINE, len(files) // 4):
        store(tx, dataset_id, flat := FileSet(f"{file_set.id}-base", added=files, same_as=file_set.base))
        file_set, length = replace(file_set, base=flat.id), 1
    tx.insert(
        table, id=file_set.id, dataset_id=dataset_id, base=file_set.base, body=encode(file_set).decode()
    )
    whole = files_in([FileSet("", added=files), file_set]) if file_set.removed else (*files, *file_set.added)
    tx.caches.file_sets.put(file_set.id, (tuple(whole), length + 1))


def _listed(tx: Tx, set_id: str) -> tuple[tuple[DataFile, ...], int] | None:
    if (found := tx.caches.file_sets.get(set_id)) is not None:
        return found
    line = decode(list[FileSet], f"[{','.join(tx.execute(_LINE, {'id': set_id}).scalars())}]")
    return tx.caches.file_sets.put(set_id, (tuple(files_in(line)), len(line))) if line else None


def find(tx: Tx, set_id: str | None) -> FileSet | None:
    body = tx.execute(_BODY, {"id": set_id}).scalar() if set_id else None
    return decode(FileSet, body) if body else None


def files_of(tx: Tx, set_id: str | None) -> list[DataFile] | None:
    """None once the set has been cleaned away."""
    if set_id is None:
        return []
    found = _listed(tx, set_id) if tx.execute(_KEPT, {"id": set_id}).first() else None
    return None if found is None else list(found[0])


def change_between(tx: Tx, earlier: str | None, later: str | None) -> FileChange | None:
    """Files that were only merged or moved meanwhile are no part of it. None if either has been cleaned away."""
    before, after = files_of(tx, earlier), files_of(tx, later)
    if before is None or after is None:
        return None
    plain, added, removed = FileChange.between(before, after), list[DataFile](), list[DataFile]()
    for _ in range(_MOST_FOLLOWED if plain.removed else 0):
        if (each := find(tx, later)) is None or not (later := each.same_as or each.base):
            break
        if not each.same_as:
            gone = set(each.removed)
            added[:0] = each.added
            removed += (file for file in (files_of(tx, each.base) or () if gone else ()) if file.path in gone)
        if later == earlier:
            return FileChange.between(removed, added)
    return plain


def every(tx: Tx) -> dict[str, FileSet]:
    return {row.id: decode(FileSet, row.body) for row in tx.execute(sa.select(table.c.id, table.c.body))}


def files_in_any(sets: dict[str, FileSet], ids: Collection[str]) -> Iterator[DataFile]:
    """The files of some sets. Each is followed back only to the next of them, so the work is shared."""
    for set_id in ids:
        line = [sets[set_id]]
        while (base := line[-1].base) is not None and base not in ids:
            line.append(sets[base])
        yield from files_in(reversed(line))
