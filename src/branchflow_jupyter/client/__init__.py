"""The Python API. It is the same whether the project is in this process or behind a server."""

from .branch import Branch
from .connecting import connect
from .dataflow import Dataflow
from .datasets import Dataset
from .project import Project
from .request import Request
from .rows import QueryResult, Rows
from .run import Run

__all__ = ["Branch", "Dataflow", "Dataset", "Project", "QueryResult", "Request", "Rows", "Run", "connect"]
