"""The only code that changes a project. Each module handles the operations of one subject."""

from . import approvals, branches, dataflows, datasets, imports, requests, rows, runs, transforms, variables
from .dispatch import Download, Service

__all__ = [
    "Download",
    "Service",
    "approvals",
    "branches",
    "dataflows",
    "datasets",
    "imports",
    "requests",
    "rows",
    "runs",
    "transforms",
    "variables",
]
