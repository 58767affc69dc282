"""Empties the outbox, in the background. A process claims an alert in a transaction, so only one sends for it."""

import logging
import threading
import weakref
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from ....model.alert_places import check_allowed
from ....model.alerts import pause_after
from ....model.errors import BranchflowError, Unavailable
from ....state import alerts, branches, dataflows, events
from ....state.alerts import Alert
from ....state.database import Tx, now
from ..project import Project
from ..secrets import forget_secrets
from .letters import letter_of

if TYPE_CHECKING:
    from .destinations import Destination

_CLAIM = timedelta(minutes=10)
"""A server can answer so slowly that no time-out ends it."""

_log = logging.getLogger(__name__)


def checked_destination(project: Project, url: str | None) -> "Destination":
    if url is None:
        raise Unavailable(
            "Its URL is missing, as it is from a backup without secrets.", "Add the alert again."
        )
    from .destinations import destination_of  # Apprise takes half a second to load.

    destination = destination_of(url)
    if project.sandbox:
        with project.db.read() as tx:
            check_allowed(destination.places, alerts.allowed_places(tx))
    return destination


def is_due(project: Project, alert: Alert, moment: datetime) -> bool:
    abandoned = alert.lease is not None and not project.lease.is_held(alert.lease)
    return alert.due is not None and (alert.due <= moment or abandoned)


def start_sending(project: Project, alert_id: int, moment: datetime | None = None) -> None:
    """Call it inside the transaction that posts, which it waits for. The process then cannot end unawares."""
    thread = threading.Thread(
        target=_send, args=(project, alert_id, moment), name="branchflow-alert", daemon=True
    )
    project.senders.add(thread)
    with suppress(RuntimeError):  # Python is shutting down. The next process sends it.
        thread.start()


def _send(project: Project, alert_id: int, moment: datetime | None) -> None:
    try:
        with project.db.write(durable=False) as tx:
            if (alert := alerts.find(tx, alert_id)) is None or not is_due(project, alert, moment or now()):
                return
            alerts.change(tx, alert_id, lease=project.lease.id, due=now() + _CLAIM)
            orphan = branches.by_id(tx, alert.branch_id) is None
        _send_all(project, alert_id)
        if orphan:
            forget_secrets(project)
    except Exception:
        if project.db.path.exists():
            _log.exception("Alert %s could not be sent, and will be tried again", alert_id)
    finally:
        project.senders.discard(threading.current_thread())


def _send_all(project: Project, alert_id: int) -> None:
    """Each recipient's messages go in order, up to the first that fails."""
    failed: dict[str, str] = {}
    while True:
        with project.db.write(durable=False) as tx:
            if (alert := alerts.find(tx, alert_id)) is None or alert.lease != project.lease.id:
                return
            waiting = alerts.waiting(tx, alert_id)
            if (message := next((each for each in waiting if each.recipient not in failed), None)) is None:
                _release(project, tx, alert, failed[waiting[0].recipient] if waiting else None)
                return
            alerts.change(tx, alert_id, due=now() + _CLAIM)
            letter = letter_of(tx, alert, message.news)
        try:
            checked_destination(project, project.vault.read(alert.secret)).send(letter, message.recipient)
        except BranchflowError as error:
            failed[message.recipient] = error.message
        else:
            with project.db.write() as tx:
                alerts.mark_sent(tx, alert_id, message)
                record(tx, alert, alert.user, "alert.send")


def _release(project: Project, tx: Tx, alert: Alert, problem: str | None) -> None:
    if problem != alert.problem:
        record(tx, alert, alert.user, "alert.fail" if problem else "alert.recover")
    if problem is None:
        alerts.change(tx, alert.id, lease=None, due=None, failures=0, problem=None)
        return
    pause = pause_after(alert.failures + 1)
    alerts.change(tx, alert.id, lease=None, due=now() + pause, failures=alert.failures + 1, problem=problem)
    if problem != alert.problem:
        _log.warning("Alert %s, %s, is not sent yet. %s", alert.id, alert.destination, problem)
    retry_later(project, alert.id, pause)


def retry_later(project: Project, alert_id: int, pause: timedelta) -> None:
    """A server looks for what is due by itself. The timer keeps neither the project nor the process alive."""
    if project.served:
        return
    reference = weakref.ref(project)

    def retry() -> None:
        if (still_open := reference()) and not still_open.closing.is_set():
            start_sending(still_open, alert_id)

    timer = threading.Timer(pause.total_seconds() + 1, retry)
    timer.daemon = True
    with suppress(RuntimeError):
        timer.start()


def record(tx: Tx, alert: Alert, user: str, action: str) -> None:
    dataflow = dataflows.by_id(tx, alert.dataflow_id).name
    events.record(tx, user, action, dataflow, alert.branch, f"{alert.id}: {alert.destination}")
