"""Every operation of the service, declared once with typed arguments and a typed result."""

from . import (
    branches,
    changes,
    clusters,
    dataflows,
    datasets,
    diffs,
    folders,
    graph,
    library,
    lineage,
    lowcode,
    requests,
    rows,
    runs,
    schedules,
    transforms,
)
from .operation import OPERATIONS, BranchRef, Operation

__all__ = [
    "OPERATIONS",
    "BranchRef",
    "Operation",
    "branches",
    "changes",
    "clusters",
    "dataflows",
    "datasets",
    "diffs",
    "folders",
    "graph",
    "library",
    "lineage",
    "lowcode",
    "requests",
    "rows",
    "runs",
    "schedules",
    "transforms",
]
