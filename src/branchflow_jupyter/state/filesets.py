"""Sets of data files. A set is stored once, as its difference from another, and never changes."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.filesets import DataFile, FileSet, files_in
from .database import Tx
from .tables import file_sets as table


def _line() -> sa.Select[str]:
    """A set and its bases, oldest first, back to the one after `since`."""
    start = (
        sa.select(table, sa.literal(0).label("age"))
        .where(table.c.id == sa.bindparam("id"))
        .cte(recursive=True)
    )
    earlier = sa.select(table, start.c.age + 1).join(start, table.c.id == start.c.base)
    line = start.union_all(earlier.where(table.c.id != sa.bindparam("since")))
    return sa.select(line.c.body).order_by(line.c.age.desc())


_LINE = _line()


def store(tx: Tx, dataset_id: int, file_set: FileSet) -> None:
    tx.insert(
        table, id=file_set.id, dataset_id=dataset_id, base=file_set.base, body=encode(file_set).decode()
    )


def _load(tx: Tx, set_id: str, since: str | None = None) -> list[FileSet]:
    bodies = tx.execute(_LINE, {"id": set_id, "since": since or ""}).scalars()
    return decode(list[FileSet], f"[{','.join(bodies)}]")


def files_of(tx: Tx, set_id: str | None) -> list[DataFile] | None:
    """None once the set has been cleaned away."""
    if set_id is None:
        return []
    return files_in(line) if (line := _load(tx, set_id)) else None


def added_since(tx: Tx, earlier: str | None, later: str | None) -> list[DataFile] | None:
    """The files by which one set extends another, or None if it does not simply extend it."""
    if earlier == later:
        return []
    line = _load(tx, later, earlier) if later else []
    extends = line and line[0].base == earlier and not any(each.removed for each in line)
    return files_in(line) if extends else None


def every(tx: Tx) -> dict[str, FileSet]:
    return {row.id: decode(FileSet, row.body) for row in tx.execute(sa.select(table.c.id, table.c.body))}


def files_in_any(sets: dict[str, FileSet], ids: Collection[str]) -> Iterator[DataFile]:
    """The files of some sets. Each is followed back only to the next of them, so the work is shared."""
    for set_id in ids:
        line = [sets[set_id]]
        while (base := line[-1].base) is not None and base not in ids:
            line.append(sets[base])
        yield from files_in(reversed(line))
