"""Clusters, and which one a branch runs on."""

from dataclasses import dataclass, field
from typing import Literal

from .operation import BranchRef, Operation


@dataclass(frozen=True)
class ClusterInfo:
    """Whatever looks like a credential, in `spark` or `conf`, is hidden."""

    name: str
    kind: Literal["python", "spark"]
    summary: str
    built_in: bool
    """The embedded engine, which cannot be edited or removed."""
    python: str | None
    spark: str | None
    memory: str | None
    threads: int | None
    conf: dict[str, str]
    used_by: tuple[BranchRef, ...]


class AddCluster(Operation[ClusterInfo], route="cluster.add", access="execute"):
    """Adding the same cluster again does nothing."""

    name: str
    python: str | None = None
    spark: str | None = field(default=None, repr=False)
    memory: str | None = None
    threads: int | None = None
    conf: dict[str, str] = field(default_factory=dict, repr=False)


class EditCluster(Operation[ClusterInfo], route="cluster.edit", access="execute"):
    """A setting that is left out keeps its value. Empty text, or 0 threads, removes it."""

    name: str
    python: str | None = None
    spark: str | None = field(default=None, repr=False)
    memory: str | None = None
    threads: int | None = None
    conf: dict[str, str] = field(default_factory=dict, repr=False)
    remove_conf: tuple[str, ...] = ()


class RemoveCluster(Operation[None], route="cluster.remove", access="write"):
    name: str


class ListClusters(Operation[tuple[ClusterInfo, ...]], route="cluster.list", access="read"):
    pass


class UseCluster(Operation[ClusterInfo], route="cluster.use", access="write"):
    on: BranchRef
    name: str


class GetCurrentCluster(Operation[ClusterInfo], route="cluster.current", access="read"):
    on: BranchRef
