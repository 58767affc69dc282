"""What other tools see through Iceberg's REST protocol. The branch `on` stands in for its dataflow's production."""

from dataclasses import dataclass

from ..model.elsewhere import Snippet
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class CatalogTable:
    location: str
    metadata: str
    """The JSON that is there."""
    config: dict[str, str]


class ListNamespaces(Operation[tuple[str, ...]], route="catalog.namespaces", access="read"):
    on: BranchRef | None = None


class ListTables(Operation[tuple[str, ...]], route="catalog.tables", access="read"):
    namespace: str
    on: BranchRef | None = None


class LoadTable(Operation[CatalogTable], route="catalog.table", access="read"):
    namespace: str
    name: str
    on: BranchRef | None = None


class GetSnippets(Operation[tuple[Snippet, ...]], route="catalog.snippets", access="read"):
    on: BranchRef
    name: str
    uri: str
    """Where the caller reaches the catalog."""
