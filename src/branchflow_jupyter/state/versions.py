"""Versions. Each stores only how it differs from its parent, and definitions are stored once by content."""

import hashlib
import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

import pydantic
import sqlalchemy as sa

from ..model.codec import adapter, digest
from ..model.definitions import Dataset, Definition, Definitions, Key
from . import labels
from .branches import Branch
from .database import Tx, new_id, now
from .tables import branches, definitions, edits
from .tables import versions as table

EMPTY = ""
"""The version of a new dataflow, which has no definitions."""

_DEFINITION: Any = Annotated[Definition, pydantic.Field(discriminator="kind")]


@dataclass(frozen=True)
class Version:
    id: str
    dataflow_id: int
    number: int
    parent: str | None
    merged: str | None
    """The second parent, of a version that a merge made."""
    branch: str
    branch_id: int
    author: str
    created: datetime
    message: str
    authored: bool
    """Whether its author wrote its texts, and did not merge or restore them."""
    label_epoch: int
    """The last project-wide label change that its definitions had been through when it was made."""


_BY_ID = sa.select(table).where(table.c.id == sa.bindparam("id"))
_LAST_NUMBER = sa.select(sa.func.max(table.c.number)).where(table.c.dataflow_id == sa.bindparam("dataflow"))
_STORED = sa.select(definitions.c.digest).where(
    definitions.c.digest.in_(sa.bindparam("digests", expanding=True))
)
_SAVED_AS = sa.select(edits.c.version_id).where(
    edits.c.kind == sa.bindparam("kind"),
    edits.c.name == sa.bindparam("name"),
    edits.c.text_digest == sa.bindparam("text"),
)


def get(tx: Tx, version_id: str) -> Version:
    return Version(*tx.execute(_BY_ID, {"id": version_id}).one())


def number_of(tx: Tx, version_id: str) -> int:
    return 0 if version_id == EMPTY else get(tx, version_id).number


def _ancestry(version_id: str, *, through_merges: bool) -> sa.CTE:
    columns = table.c["id", "parent", "merged", "number", "label_epoch"]
    start = sa.select(*columns).where(table.c.id == version_id).cte(recursive=True)
    parents = [start.c.parent, start.c.merged] if through_merges else [start.c.parent]
    return start.union(sa.select(*columns).join(start, table.c.id.in_(parents)))


def definitions_of(tx: Tx, version_id: str) -> Definitions:
    if version_id == EMPTY:
        return Definitions()
    relabelled = labels.changes(tx)
    if (cached := tx.caches.versions.get(cache_key := f"{version_id} {labels.epoch(tx)}")) is not None:
        return cached
    line = _ancestry(version_id, through_merges=False)
    history = sa.select(*edits.c["kind", "name", "digest"], line.c.label_epoch).join(
        line, edits.c.version_id == line.c.id
    )
    latest = {(kind, name): rest for kind, name, *rest in tx.execute(history.order_by(line.c.number))}
    present = [(stored, epoch) for stored, epoch in latest.values() if stored]
    loaded = zip(_load(tx, [stored for stored, _ in present]), present, strict=True)
    return tx.caches.versions.put(
        cache_key, Definitions.of(labels.applied(each, relabelled, epoch) for each, (_, epoch) in loaded)
    )


def _load(tx: Tx, digests: list[str]) -> Iterator[Definition]:
    found = {each: definition for each in digests if (definition := tx.caches.definitions.get(each))}
    lacking = [each for each in digests if each not in found]
    for start in range(0, len(lacking), 5000):
        for each, body in tx.execute(
            sa.select(definitions).where(definitions.c.digest.in_(lacking[start : start + 5000]))
        ):
            found[each] = tx.caches.definitions.put(each, adapter(_DEFINITION).validate_json(body))
    return (found[each] for each in digests)


def commit(
    tx: Tx,
    branch: Branch,
    after: Definitions,
    changes: Mapping[Key, Definition | None],
    author: str,
    message: str,
    *,
    merged: str | None = None,
    authored: bool = False,
) -> Version:
    """Make a version whose definitions are `after`, the branch's own with `changes`, and move the branch to it."""
    number = (tx.execute(_LAST_NUMBER, {"dataflow": branch.dataflow_id}).scalar() or 0) + 1
    version = Version(
        new_id(), branch.dataflow_id, number, branch.version_id or None, merged or None,
        branch.name, branch.id, author, now(), message, authored, labels.epoch(tx),
    )  # fmt: skip
    tx.execute(table.insert(), vars(version))
    if changes:
        digests = _store(tx, [definition for definition in changes.values() if definition])
        rows = [
            {
                "version_id": version.id,
                "kind": kind,
                "name": name,
                "digest": digests.get((kind, name)),
                "text_digest": None if new is None or isinstance(new, Dataset) else digest(new.code),
            }
            for (kind, name), new in changes.items()
        ]
        tx.execute(edits.insert(), rows)
    tx.change(branches, branch.id, version_id=version.id)
    tx.caches.versions.put(f"{version.id} {version.label_epoch}", after)
    return version


def _store(tx: Tx, saved: list[Definition]) -> dict[Key, str]:
    digests: dict[Key, str] = {}
    bodies: dict[str, str] = {}
    for definition in saved:
        body = adapter(_DEFINITION).dump_json(definition)
        each = digests[definition.kind, definition.name] = hashlib.sha256(body).hexdigest()
        bodies[each] = body.decode()
        tx.caches.definitions.put(each, definition)
    for each in tx.execute(_STORED, {"digests": list(bodies)}).scalars():
        del bodies[each]
    if bodies:
        tx.execute(definitions.insert(), [{"digest": each, "body": body} for each, body in bodies.items()])
    return digests


def history(tx: Tx, version_id: str, limit: int) -> list[Version]:
    """A version and those before it on its line, newest first."""
    line = _ancestry(version_id, through_merges=False)
    query = sa.select(table).join(line, table.c.id == line.c.id).order_by(table.c.number.desc()).limit(limit)
    return [Version(*row) for row in tx.execute(query)]


def with_message(tx: Tx, version_id: str, message: str) -> list[Version]:
    """Among a version and all before it, oldest first."""
    ancestry = _ancestry(version_id, through_merges=True)
    query = sa.select(table).join(ancestry, table.c.id == ancestry.c.id).where(table.c.message == message)
    return [Version(*row) for row in tx.execute(query.order_by(table.c.number))]


def find_ancestor(tx: Tx, version_id: str, number: int) -> Version | None:
    ancestry = _ancestry(version_id, through_merges=True)
    row = tx.execute(
        sa.select(table).join(ancestry, table.c.id == ancestry.c.id).where(table.c.number == number)
    ).first()
    return Version(*row) if row else None


def latest_common(tx: Tx, first: str, second: str, *, through_merges: bool = True) -> str:
    """Walks back from both, newest first, so it reads only the versions made since they parted.

    Without `through_merges`, it is the version at which they first parted.
    """
    reached: dict[str, set[int]] = {}
    waiting: list[tuple[int, str, Version]] = []

    def reach(version_id: str | None, sides: set[int]) -> None:
        if version_id and version_id not in reached:
            version = get(tx, version_id)
            heapq.heappush(waiting, (-version.number, version_id, version))
        if version_id:
            reached.setdefault(version_id, set()).update(sides)

    reach(first, {1})
    reach(second, {2})
    while waiting:
        *_, version = heapq.heappop(waiting)
        if len(reached[version.id]) == 2:
            return version.id
        reach(version.parent, reached[version.id])
        reach(version.merged if through_merges else None, reached[version.id])
    return EMPTY


def parents_in(tx: Tx, dataflow_id: int) -> dict[str, list[str]]:
    """Of every version, oldest first."""
    query = sa.select(*table.c["id", "parent", "merged"]).where(table.c.dataflow_id == dataflow_id)
    return {row.id: list(filter(None, row[1:])) for row in tx.execute(query.order_by(table.c.number))}


def edited_by(tx: Tx, version_id: str) -> set[Key]:
    query = sa.select(*edits.c["kind", "name"]).where(edits.c.version_id == version_id)
    return {(kind, name) for kind, name in tx.execute(query)}


def had_text(tx: Tx, version_id: str, key: Key, code: str) -> bool:
    """Whether a version, or any before it, saved `code` as that definition."""
    wanted = {"kind": key[0], "name": key[1], "text": digest(code)}
    if tx.execute(_SAVED_AS, wanted).first() is None:
        return False
    ancestry = _ancestry(version_id, through_merges=True)
    return (
        tx.execute(_SAVED_AS.join(ancestry, edits.c.version_id == ancestry.c.id), wanted).first() is not None
    )


def origin_of_text(tx: Tx, version_id: str, key: Key) -> Version | None:
    """The version that gave a definition its present text, or that deleted it."""
    line = _ancestry(version_id, through_merges=False)
    query = (
        sa.select(*edits.c["version_id", "text_digest"])
        .join(line, edits.c.version_id == line.c.id)
        .where(edits.c.kind == key[0], edits.c.name == key[1])
        .order_by(line.c.number.desc())
    )
    rows, origin = tx.execute(query).all(), None
    for origin_id, text in rows:
        if text != rows[0].text_digest:
            break
        origin = origin_id
    return get(tx, origin) if origin else None
