"""Adding, trying and removing alerts, and saying where a team's may go."""

from ...api import alerts as api
from ...model import limits
from ...model.alert_places import checked_place, lab_address
from ...model.alert_texts import as_a_test
from ...model.alerts import occasions_in
from ...model.errors import BranchflowError, NotFound, Refused, Unavailable
from ...state import alerts, events
from ...state.alerts import Alert
from ...state.database import Tx
from ..core.alerts.letters import lab_of
from ..core.alerts.sending import checked_destination, record, start_sending
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.project import Call
from ..core.secrets import forget_secrets
from ..running.alerts import record_lab


def _describe(tx: Tx, alert: Alert) -> api.AlertInfo:
    return api.AlertInfo(
        id=alert.id,
        destination=alert.destination,
        occasions=alert.occasions,
        user=alert.user,
        link=lab_of(tx, alert),
        sent=alert.sent,
        waiting=len(alerts.waiting(tx, alert.id)),
        problem=alert.problem,
        retry=alert.due if alert.problem and not alert.lease else None,
    )


def _get(view: BranchView, alert_id: int) -> Alert:
    for alert in alerts.of_branch(view.tx, view.branch.id):
        if alert.id == alert_id:
            return alert
    raise NotFound(f"{view.branch.name!r} has no alert {alert_id}.", "`%alert list` shows those that it has.")


def _administers(call: Call) -> bool:
    return call.project.sandbox is not None and call.admin


def _owned(call: Call, tx: Tx, op: api.AddAlert | api.RemoveAlert | api.TryAlert) -> BranchView:
    view = locate(tx, op.on)
    if not _administers(call):
        view.standing(call.user).must_own_either("manage its alerts")
    return view


@handles
def add_alert(call: Call, op: api.AddAlert) -> api.AlertInfo:
    project, url = call.project, op.url.strip()
    with project.db.read() as tx:
        _owned(call, tx, op)
    given = {"occasions": occasions_in(op.occasions), "link": lab_address(op.link) if op.link else None}
    destination = checked_destination(project, url)
    with project.db.write() as tx:
        view = _owned(call, tx, op)
        held = [(each, project.vault.read(each.secret)) for each in alerts.of_branch(tx, view.branch.id)]
        same = [each for each, its in held if its == url]
        # Adding it again gives back the URL that a backup left out.
        same += [each for each, its in held if its is None and each.destination == destination.shown]
        if not same and len(held) >= limits.ALERTS:
            raise Refused(f"A branch has at most {limits.ALERTS} alerts.", "Remove one first.")
        kept = same and project.vault.read(same[0].secret)
        values = given | {
            "secret": same[0].secret if kept else project.vault.keep(url).text,
            "destination": destination.shown,
            "recipients": list(destination.recipients),
            "user": call.user,
        }
        if same:
            alerts.change(tx, alert_id := same[0].id, **values)
        else:
            alert_id = alerts.create(tx, view.branch, **values)
        record_lab(project, tx)
        if [alert := _get(view, alert_id)] != same[:1]:
            record(tx, alert, call.user, "alert.add")
        _send_what_waits(call, tx, alert)
        return _describe(tx, alert)


def _send_what_waits(call: Call, tx: Tx, alert: Alert) -> None:
    if alert.due:
        alerts.hurry(tx, alert.id)
        start_sending(call.project, alert.id)


@handles
def list_alerts(call: Call, op: api.ListAlerts) -> tuple[api.AlertInfo, ...]:
    with call.project.db.read() as tx:
        return tuple(_describe(tx, each) for each in alerts.of_branch(tx, locate(tx, op.on).branch.id))


@handles
def remove_alert(call: Call, op: api.RemoveAlert) -> None:
    with call.project.db.write() as tx:
        alert = _get(_owned(call, tx, op), op.id)
        alerts.delete(tx, alert.id)
        record(tx, alert, call.user, "alert.remove")
    forget_secrets(call.project)


@handles
def try_alert(call: Call, op: api.TryAlert) -> api.AlertInfo:
    project = call.project
    with project.db.read() as tx:
        alert = _get(view := _owned(call, tx, op), op.id)
        letter = as_a_test(view.dataflow.name, alert.branch, call.user, lab_of(tx, alert))
    try:
        destination = checked_destination(project, project.vault.read(alert.secret))
        for recipient in destination.recipients:
            call.cancellation.check()
            destination.send(letter, recipient)
    except BranchflowError as error:
        raise Unavailable(f"Alert {alert.id} could not be sent. {error.message}", error.hint) from None
    with project.db.write() as tx:
        alert = _get(locate(tx, op.on), op.id)
        record(tx, alert, call.user, "alert.test")
        _send_what_waits(call, tx, alert)
        return _describe(tx, alert)


def _places(call: Call, tx: Tx) -> api.AlertPlaces:
    return api.AlertPlaces(call.project.sandbox is not None, alerts.allowed_places(tx), _administers(call))


@handles
def get_places(call: Call, op: api.GetAlertPlaces) -> api.AlertPlaces:
    with call.project.db.read() as tx:
        return _places(call, tx)


@handles
def allow_alerts(call: Call, op: api.AllowAlerts) -> api.AlertPlaces:
    if call.project.sandbox is None:
        raise Refused("Only a team limits where alerts may go, and this project is no team's.")
    if not call.admin:
        raise Refused(f"Only an administrator says where alerts may go. You are {call.user}.", "Ask one to.")
    places = {checked_place(each) for each in op.places}
    with call.project.db.write() as tx:
        before = set(alerts.allowed_places(tx))
        if not op.allowed and (unknown := sorted(places - before)):
            raise NotFound.among("allowed place", unknown[0], before)
        after = before | places if op.allowed else before - places
        alerts.set_allowed_places(tx, after)
        for place in sorted(before ^ after):
            events.record(tx, call.user, "alert.allow" if op.allowed else "alert.disallow", None, None, place)
        for alert in alerts.every(tx) if op.allowed else ():
            _send_what_waits(call, tx, alert)
        return _places(call, tx)
