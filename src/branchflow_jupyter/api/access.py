"""Who may read a dataset, in a team."""

from dataclasses import dataclass

from ..model.definitions import Sensitivity
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class Grantee:
    name: str
    """A group's starts with `group:`."""
    on: str
    """The dataset that was granted: this one, or one that its rows have come through."""
    here: bool
    met: bool
    """Whether anyone who bears the name has used the service."""


@dataclass(frozen=True)
class SourceAccess:
    """A confidential or restricted source, and who may read what the dataset has of it."""

    name: str
    level: Sensitivity
    owners: tuple[str, ...]
    grantees: tuple[Grantee, ...]


@dataclass(frozen=True)
class AccessInfo:
    dataset: str
    sources: tuple[SourceAccess, ...]
    """A reader needs the right to each. With none, everyone may read it."""
    may_grant: bool
    enforced: bool
    """It is only in a team."""


class GetAccess(Operation[AccessInfo], route="access.get", access="read"):
    on: BranchRef
    name: str


class GrantAccess(Operation[AccessInfo], route="access.grant", access="write"):
    """It opens the dataset as far as its rows come from the caller's own sources."""

    on: BranchRef
    name: str
    to: tuple[str, ...]
    """Users and groups. `user:` or `group:` before a name says which."""


class RevokeAccess(Operation[AccessInfo], route="access.revoke", access="write"):
    on: BranchRef
    name: str
    to: tuple[str, ...]
