"""The Python API. It is the same whether the project is in this process or behind a server."""

from .branch import Branch, Graph
from .connecting import connect
from .dataflow import Dataflow
from .datasets import Dataset
from .diff import Diff, WholeDiff
from .lineage import Lineage
from .project import Project
from .request import Request, Update
from .rows import QueryResult, Rows
from .run import Run
from .transforms import Form
from .trying import try_folder

__all__ = [
    "Branch",
    "Dataflow",
    "Dataset",
    "Diff",
    "Form",
    "Graph",
    "Lineage",
    "Project",
    "QueryResult",
    "Request",
    "Rows",
    "Run",
    "Update",
    "WholeDiff",
    "connect",
    "try_folder",
]
