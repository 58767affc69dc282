"""The project's clusters, and each branch's choice of one."""

import json
from dataclasses import dataclass

import sqlalchemy as sa

from ..model.clusters import EMBEDDED, EMBEDDED_NAME, Cluster
from ..model.codec import decode, encode
from .branches import Branch
from .database import Tx
from .tables import branches, cluster_choices, clusters, dataflows


@dataclass(frozen=True)
class StoredCluster:
    id: int | None
    """None for the embedded engine, which has no row. A branch that has chosen nothing runs on it."""
    name: str
    settings: Cluster
    """With the credentials hidden."""
    secret: str | None = None
    """The name under which the vault has the settings whole, if they have credentials."""


BUILT_IN = StoredCluster(None, EMBEDDED_NAME, EMBEDDED)

_ALL = sa.select(*clusters.c["id", "name", "settings"])
_OF_BRANCH = _ALL.join(cluster_choices).where(cluster_choices.c.branch_id == sa.bindparam("id"))


def _load(cluster_id: int, name: str, settings: str) -> StoredCluster:
    return StoredCluster(cluster_id, name, decode(Cluster, settings), json.loads(settings).get("secret"))


def every(tx: Tx) -> list[StoredCluster]:
    return [BUILT_IN, *(_load(*row) for row in tx.execute(_ALL.order_by(clusters.c.folded)))]


def find(tx: Tx, name: str) -> StoredCluster | None:
    return next((each for each in every(tx) if each.name.lower() == name.lower()), None)


def of_branch(tx: Tx, branch: Branch) -> StoredCluster:
    row = tx.execute(_OF_BRANCH, {"id": branch.id}).first()
    return _load(*row) if row else BUILT_IN


def create(tx: Tx, name: str) -> StoredCluster:
    """A cluster with no settings yet."""
    body = encode(EMBEDDED).decode()
    return StoredCluster(tx.insert(clusters, name=name, folded=name.lower(), settings=body), name, EMBEDDED)


def change(tx: Tx, cluster: StoredCluster) -> None:
    body = json.dumps({**json.loads(encode(cluster.settings)), "secret": cluster.secret})
    tx.execute(clusters.update().where(clusters.c.id == cluster.id), {"settings": body})


def secrets_in_use(tx: Tx) -> set[str]:
    return {each.secret for each in every(tx) if each.secret}


def delete(tx: Tx, cluster_id: int) -> None:
    tx.execute(clusters.delete().where(clusters.c.id == cluster_id))


def choose(tx: Tx, branch: Branch, cluster: StoredCluster) -> None:
    tx.execute(cluster_choices.delete().where(cluster_choices.c.branch_id == branch.id))
    if cluster.id is not None:
        tx.insert(cluster_choices, branch_id=branch.id, cluster_id=cluster.id)


def users_of(tx: Tx, cluster: StoredCluster) -> list[tuple[str, str]]:
    """The dataflow and name of each branch that runs on it."""
    query = (
        sa.select(dataflows.c.name, branches.c.name)
        .select_from(branches.join(dataflows).outerjoin(cluster_choices))
        .where(cluster_choices.c.cluster_id == cluster.id)
        .order_by(dataflows.c.folded, branches.c.id)
    )
    return [(dataflow, branch) for dataflow, branch in tx.execute(query)]
