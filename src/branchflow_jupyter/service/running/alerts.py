"""Takes up the alerts that are due again, or that another process has left."""

from datetime import datetime

from ...model.errors import counted
from ...model.names import is_among
from ...state import alerts, branches, dataflows, runs, settings
from ...state.database import Tx
from ..core.alerts.sending import is_due, retry_later, start_sending
from ..core.project import Project
from .queue import reap


def tend(project: Project, moment: datetime) -> None:
    """A run whose process was killed is found here too, since nobody may be looking at it."""
    with project.db.read() as tx:
        every = alerts.every(tx)
        active = [run for branch in {each.branch_id for each in every} for run in runs.queue_of(tx, branch)]
    if every and project.lab != project.recorded_lab:
        with project.db.write() as tx:
            record_lab(project, tx)
    reap(project, active)
    for alert in every:
        if is_due(project, alert, moment):
            start_sending(project, alert.id, moment)
        elif alert.due:
            retry_later(project, alert.id, alert.due - moment)


def record_lab(project: Project, tx: Tx) -> None:
    """So that a run from the shell links to the server. Each does it once, or two would take turns for ever."""
    if project.lab:
        settings.put(tx, "lab", project.lab)
        project.recorded_lab = project.lab


def unsent_for(tx: Tx, user: str) -> tuple[str, ...]:
    """A notice for each alert that cannot send, if the user added it or owns its branch."""
    notices = []
    for alert in alerts.every(tx):
        branch = branches.by_id(tx, alert.branch_id) if alert.problem else None
        if branch and is_among(user, alert.user, branch.owner):
            where = f"{dataflows.by_id(tx, alert.dataflow_id).name} on {branch.name}"
            unsent = counted(len(alerts.waiting(tx, alert.id)), "message")
            notices.append(
                f"Alert {alert.id} of {where}, {alert.destination}, has {unsent} unsent. {alert.problem}"
            )
    return tuple(notices)
