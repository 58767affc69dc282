"""Finds whether some files hold other rows than those that they replaced, and in which partitions of a result."""

from typing import Any

from ..model import limits
from ..model.partitions import Partition
from . import duck
from .channel import Channel
from .contents import row_hash
from .protocol import ChangesFound, FindChanges, Table


def find_changes(job: FindChanges, _: Channel) -> ChangesFound:
    touched: set[Partition] = set()
    with duck.session(job.confinement) as connection:
        for keys in job.keys:
            before, after = (_summed(connection, table, keys, job) for table in (job.removed, job.added))
            if max(len(before), len(after)) > limits.PARTITIONS:
                return ChangesFound(None)
            touched |= {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
    return ChangesFound(tuple(touched))


def _summed(
    connection: duck.Connection, table: Table, keys: tuple[str, ...], job: FindChanges
) -> dict[Partition, Any]:
    if not table.files:
        return {}
    place = ["row_number() over ()"] * job.in_order
    hashed = row_hash(table.schema, *place) if job.added.files and job.removed.files else "0"
    named = "".join(f"{key} as key{at}, " for at, key in enumerate(keys))
    groups = "".join(f"key{at}, " for at in range(len(keys)))
    found = connection.execute(
        f"select {groups}count(*), sum(hashed) from (select {named}{hashed} as hashed from {duck.scan(table)}) "
        f"group by all limit {limits.PARTITIONS + 1}"
    ).fetchall()
    return {tuple(row[:-2]): row[-2:] for row in found}
