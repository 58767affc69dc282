"""Alerts."""

from dataclasses import dataclass
from datetime import datetime

from ..model.alerts import Occasion
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class AlertInfo:
    """Its URL is a secret, and never given back."""

    id: int
    destination: str
    occasions: tuple[Occasion, ...]
    user: str
    link: str
    """The JupyterLab to which its links lead."""
    sent: datetime | None
    waiting: int
    """How many messages have yet to be sent."""
    problem: str | None
    """Why the last try to send failed."""
    retry: datetime | None


class AddAlert(Operation[AlertInfo], route="alert.add", access="execute"):
    """Adding a URL again changes its alert."""

    on: BranchRef
    url: str
    occasions: tuple[str, ...] = ("failure",)
    link: str | None = None


class ListAlerts(Operation[tuple[AlertInfo, ...]], route="alert.list", access="read"):
    on: BranchRef


class RemoveAlert(Operation[None], route="alert.remove", access="write"):
    on: BranchRef
    id: int


class TryAlert(Operation[AlertInfo], route="alert.test", access="execute"):
    """Sends a message now, and fails if that does."""

    on: BranchRef
    id: int


@dataclass(frozen=True)
class AlertPlaces:
    enforced: bool
    """Only a team has the rule."""
    allowed: tuple[str, ...]
    editable: bool


class GetAlertPlaces(Operation[AlertPlaces], route="alert.places", access="read"):
    pass


class AllowAlerts(Operation[AlertPlaces], route="alert.allow", access="execute"):
    places: tuple[str, ...]
    allowed: bool = True
