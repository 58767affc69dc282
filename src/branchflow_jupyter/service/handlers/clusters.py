"""Defining clusters, and choosing one for a branch."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from ...api import BranchRef
from ...api import clusters as api
from ...model import clusters as rules
from ...model.clusters import EMBEDDED, Cluster
from ...model.errors import Invalid, NotFound, Refused, listed
from ...state import clusters, events
from ...state.clusters import StoredCluster
from ...state.database import Tx
from ..core import credentials
from ..core.branch_views import locate
from ..core.dispatch import handles
from ..core.project import Call
from ..core.secrets import forget_secrets


def must_be_able_to_define_clusters(call: Call) -> None:
    """A cluster names a program to run, and machines to run it on."""
    if not call.admin:
        raise Refused(
            f"Only an administrator defines clusters. You are {call.user}.",
            "`%cluster list` shows those that you can use.",
        )


def _describe(tx: Tx, cluster: StoredCluster) -> api.ClusterInfo:
    shown = rules.shown(cluster.settings)
    return api.ClusterInfo(
        name=cluster.name,
        kind="spark" if shown.spark else "python",
        summary=rules.summary(shown),
        built_in=cluster.id is None,
        python=shown.python,
        spark=shown.spark,
        memory=rules.size_text(shown.megabytes) if shown.megabytes else None,
        threads=shown.threads,
        conf=dict(shown.conf),
        used_by=tuple(BranchRef(*user) for user in clusters.users_of(tx, cluster)),
    )


def _get(tx: Tx, name: str) -> StoredCluster:
    if cluster := clusters.find(tx, name):
        return cluster
    known = (each.name for each in clusters.every(tx))
    raise NotFound.among("cluster", name, known, otherwise="`%cluster add NAME` defines one.")


def _id_of(cluster: StoredCluster) -> int:
    if cluster.id is None:
        raise Refused(
            f"{cluster.name!r} is built in, so it cannot be changed or removed.",
            "Define one with the settings that you want, using `%cluster add NAME --memory 4GB`.",
        )
    return cluster.id


def _interpreter(path: str) -> str:
    """Links are not followed: a virtual environment's interpreter is one."""
    found = None if "\0" in path else shutil.which(os.path.expanduser(path))  # noqa: PTH111
    if found is None:
        raise Invalid(
            f"{path!r} is not a program.", "Name an interpreter, as in `--python ~/envs/new/bin/python`."
        )
    return str(Path(found).absolute())


def _with(cluster: Cluster, op: api.AddCluster | api.EditCluster, without: tuple[str, ...] = ()) -> Cluster:
    """A form sends back what it was shown, and a hidden value then stands for the one it hides."""
    conf = dict(cluster.conf)
    for key in without:
        if conf.pop(key, None) is None:
            raise NotFound.among("setting", key, conf)
    conf |= {key: value for key, value in op.conf.items() if not (value == rules.HIDDEN and key in conf)}
    if op.python is not None:
        cluster = replace(cluster, python=_interpreter(op.python) if op.python else None)
    if op.spark is not None and op.spark != rules.shown(cluster).spark:
        cluster = replace(cluster, spark=op.spark or None)
    if op.memory is not None:
        cluster = replace(cluster, megabytes=rules.parse_size(op.memory) if op.memory else None)
    if op.threads is not None:
        cluster = replace(cluster, threads=op.threads or None)
    return rules.checked(replace(cluster, conf=tuple(sorted(conf.items()))))


@handles
def add_cluster(call: Call, op: api.AddCluster) -> api.ClusterInfo:
    must_be_able_to_define_clusters(call)
    rules.check_cluster_name(op.name)
    settings = _with(EMBEDDED, op)
    with call.project.db.write() as tx:
        cluster, vault = clusters.find(tx, op.name), call.project.vault
        held = cluster and credentials.revealed(vault, cluster)
        # Adding it again gives back the credentials that a backup left out.
        if cluster is None or held == rules.shown(settings) != settings:
            cluster = credentials.store(tx, vault, cluster or clusters.create(tx, op.name), settings)
            events.record(tx, call.user, "cluster.add", None, None, op.name)
        elif held != settings:
            raise Refused(
                f"There is a cluster {cluster.name!r} already, with other settings.",
                "Choose another name" + (f", or use `%cluster edit {cluster.name}`." if cluster.id else "."),
            )
        return _describe(tx, cluster)


@handles
def edit_cluster(call: Call, op: api.EditCluster) -> api.ClusterInfo:
    must_be_able_to_define_clusters(call)
    with call.project.db.write() as tx:
        cluster = _get(tx, op.name)
        _id_of(cluster)
        held = credentials.revealed(call.project.vault, cluster)
        if (settings := _with(held, op, op.remove_conf)) != held:
            cluster = credentials.store(tx, call.project.vault, cluster, settings)
            events.record(tx, call.user, "cluster.edit", None, None, cluster.name)
        info = _describe(tx, cluster)
    forget_secrets(call.project)
    return info


@handles
def remove_cluster(call: Call, op: api.RemoveCluster) -> None:
    must_be_able_to_define_clusters(call)
    with call.project.db.write() as tx:
        cluster = _get(tx, op.name)
        cluster_id = _id_of(cluster)
        if users := clusters.users_of(tx, cluster):
            raise Refused(
                f"{cluster.name!r} is in use by {listed(f'{flow}@{branch}' for flow, branch in users)}.",
                f"Move each of them first, with `%cluster use {rules.EMBEDDED_NAME}`.",
            )
        clusters.delete(tx, cluster_id)
        events.record(tx, call.user, "cluster.remove", None, None, cluster.name)
    forget_secrets(call.project)


@handles
def list_clusters(call: Call, op: api.ListClusters) -> tuple[api.ClusterInfo, ...]:
    with call.project.db.read() as tx:
        return tuple(_describe(tx, cluster) for cluster in clusters.every(tx))


@handles
def use_cluster(call: Call, op: api.UseCluster) -> api.ClusterInfo:
    with call.project.db.write() as tx:
        view, cluster = locate(tx, op.on), _get(tx, op.name)
        view.standing(call.user).must_own_branch("choose its cluster")
        if cluster != clusters.of_branch(tx, view.branch):
            clusters.choose(tx, view.branch, cluster)
            events.record(tx, call.user, "cluster.use", view.dataflow.name, view.branch.name, cluster.name)
        return _describe(tx, cluster)


@handles
def current_cluster(call: Call, op: api.GetCurrentCluster) -> api.ClusterInfo:
    with call.project.db.read() as tx:
        return _describe(tx, clusters.of_branch(tx, locate(tx, op.on).branch))
