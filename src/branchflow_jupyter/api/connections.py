"""A branch's connections to databases."""

from dataclasses import dataclass, field

from .operation import BranchRef, Operation


@dataclass(frozen=True)
class ConnectionInfo:
    name: str
    url: str | None
    """Without its password and options. None for one that a step uses, and that is not set on this branch."""
    used_by: tuple[str, ...]


class AddConnection(Operation[ConnectionInfo], route="connection.add", access="execute"):
    """Nothing is kept unless the database answers."""

    on: BranchRef
    name: str
    url: str = field(repr=False)
    directory: str = ""
    """Where a relative path starts. By default, the folder that holds the project's."""


class TryConnection(Operation[ConnectionInfo], route="connection.test", access="execute"):
    on: BranchRef
    name: str


class RemoveConnection(Operation[None], route="connection.remove", access="write"):
    on: BranchRef
    name: str


class ListConnections(Operation[tuple[ConnectionInfo, ...]], route="connection.list", access="read"):
    on: BranchRef
