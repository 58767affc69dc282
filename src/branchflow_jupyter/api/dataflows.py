"""Dataflows, and the people who work in them."""

from dataclasses import dataclass

from ..model.sql_completion import Completions
from .operation import BranchRef, Operation
from .requests import RequestSummary
from .runs import RunInfo


@dataclass(frozen=True)
class DataflowInfo:
    name: str
    owner: str
    deployed: bool
    sandbox: bool
    branches: tuple[str, ...]
    approvers: tuple[str, ...] = ()
    """The users and groups who, in a team, may approve into production beside the owner."""


@dataclass(frozen=True)
class Identity:
    user: str
    project: str
    inbox: tuple[RequestSummary, ...]
    """Requests that wait for this user: to approve them, to resolve their conflicts, or to see how they ended."""
    notices: tuple[str, ...] = ()
    verified: bool = False
    """Whether JupyterHub vouches for the name."""
    admin: bool = False
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Names:
    """Everything that can be completed on a branch."""

    dataflows: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    transformations: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    library: tuple[str, ...] = ()
    clusters: tuple[str, ...] = ()
    connections: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()
    """Each name that a dataset of the branch has had and that none has now, with its present one."""


class CreateDataflow(Operation[DataflowInfo], route="dataflow.create", access="write"):
    name: str
    sandbox: bool = False


class GetDataflow(Operation[DataflowInfo], route="dataflow.get", access="read"):
    name: str


class ListDataflows(Operation[tuple[DataflowInfo, ...]], route="dataflow.list", access="read"):
    pass


class Deploy(Operation[RunInfo], route="dataflow.deploy", access="execute"):
    name: str
    reference: tuple[str, ...] = ()
    reference_all: bool = False


class SetDataflowOwner(Operation[DataflowInfo], route="dataflow.set_owner", access="write"):
    name: str
    owner: str


class SetApprovers(Operation[DataflowInfo], route="dataflow.set_approvers", access="write"):
    """They take the place of the earlier ones."""

    name: str
    approvers: tuple[str, ...]


class DeleteDataflow(Operation[None], route="dataflow.delete", access="write"):
    name: str


class WhoAmI(Operation[Identity], route="whoami", access="read"):
    pass


class ListNames(Operation[Names], route="names", access="read"):
    on: BranchRef | None = None


class ListColumns(Operation[dict[str, tuple[str, ...]]], route="names.columns", access="read"):
    """The columns of those of `datasets` that exist."""

    on: BranchRef
    datasets: tuple[str, ...]


class CompleteSql(Operation[Completions], route="names.sql", access="read"):
    """The datasets, columns and variables that can stand between two parts of a query."""

    on: BranchRef
    before: str
    after: str = ""
