"""A cluster's credentials are secrets. The database has its settings as shown, and the vault has them whole."""

from dataclasses import replace

from ...model.clusters import Cluster, hidden_settings, shown
from ...model.codec import decode, encode
from ...model.errors import NotFound, listed
from ...state import clusters
from ...state.clusters import StoredCluster
from ...state.database import Database, Tx
from .vault import Vault


def revealed(vault: Vault, cluster: StoredCluster) -> Cluster:
    """Its settings. The credentials stay hidden if the vault lacks them, as after a restore from a backup."""
    whole = cluster.secret and vault.read(cluster.secret)
    return decode(Cluster, whole) if whole else cluster.settings


def ready_to_run(vault: Vault, cluster: StoredCluster) -> Cluster:
    settings = revealed(vault, cluster)
    if lacking := hidden_settings(settings):
        raise NotFound(
            f"The credentials of the cluster {cluster.name!r} are not set: {listed(lacking)}.",
            f"A backup leaves secrets out. Give them again with `%cluster edit {cluster.name}`.",
        )
    return settings


def store(tx: Tx, vault: Vault, cluster: StoredCluster, settings: Cluster) -> StoredCluster:
    public = shown(settings)
    secret = None if public == settings else vault.keep(encode(settings).decode()).text
    clusters.change(tx, changed := replace(cluster, settings=public, secret=secret))
    return changed


def move_to_vault(database: Database, vault: Vault) -> None:
    """Format 0001 had credentials in the database. The settings stay equal, so their results are still reused."""

    def exposed(tx: Tx) -> list[StoredCluster]:
        return [each for each in clusters.every(tx) if each.settings != shown(each.settings)]

    with database.read() as tx:
        if not exposed(tx):
            return
    with database.write() as tx:
        tx.leaves_no_trace = True
        for cluster in exposed(tx):
            store(tx, vault, cluster, revealed(vault, cluster))
