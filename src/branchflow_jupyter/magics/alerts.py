"""`%alert`."""

from argparse import Namespace

from ..api.alerts import AlertInfo, AlertPlaces
from ..arguments import arg, many
from ..model.errors import Invalid, counted
from ..widgets.drawing import Listing, Message
from .asking import secret_from
from .grammar import Magic
from .session import Session

alert = Magic("%alert", "messages by email, Slack, Teams or webhook", default="list")

_ID = arg("id", "its number in `%alert list`", type=int)
_PLACE = "a host such as hooks.slack.com or *.example.com, or recipients such as @example.com"


@alert.verb(
    "add",
    arg("url", "where to send. If it is left out it is asked for, and so stands in no cell", nargs="?"),
    many("--on", "WHEN", "any of failure,warning,request,decision (default: failure)"),
    arg("--from-env", "take the URL from this environment variable", metavar="VAR"),
    arg("--link", "JupyterLab's address, if its server does not know it", metavar="URL"),
)
def _add(session: Session, args: Namespace) -> object:
    """Send a message when this branch's runs fail or warn, or its requests come and go."""
    if args.url and args.from_env:
        raise Invalid("A URL and --from-env contradict each other.", "Keep one of them.")
    branch = session.branch
    url = args.url or secret_from(args.from_env, "URL")
    info = branch.add_alert(url, on=args.on or "failure", link=args.link)
    typed = " The notebook keeps this cell: clear it if the URL holds a secret." if args.url else ""
    return Message(
        f"Alert {info.id} of {branch.name} is {info.destination}, on {', '.join(info.occasions)}. "
        f"Its links lead to {info.link}. Try it with %alert test {info.id}.{typed}"
    )


def _state(info: AlertInfo) -> str:
    if info.waiting:
        return f"{counted(info.waiting, 'message')} unsent. {info.problem or ''}".strip()
    return f"last sent {info.sent:%Y-%m-%d %H:%M} UTC" if info.sent else "nothing sent yet"


@alert.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List this branch's alerts, with what they could not send."""
    return Listing(
        session.reading.alerts(),
        ("alert", "goes as", "on", "added by", "state"),
        lambda info: (info.id, info.destination, ", ".join(info.occasions), info.user, _state(info)),
        empty="No alerts. Add one with `%alert add`.",
    )


@alert.verb("test", _ID)
def _test(session: Session, args: Namespace) -> object:
    """Send a test message now, and then whatever is unsent."""
    return Message(f"Sent a test as {session.branch.test_alert(args.id).destination}.")


@alert.verb("remove", _ID)
def _remove(session: Session, args: Namespace) -> object:
    """Remove an alert, with its URL and whatever is unsent."""
    session.branch.remove_alert(args.id)
    return Message(f"Removed alert {args.id}.")


def _told(places: AlertPlaces) -> Message:
    where = f"to {', '.join(places.allowed)}" if places.allowed else "nowhere"
    return Message(f"Alerts may go {where if places.enforced else 'anywhere'}.")


@alert.verb("allow", arg("places", _PLACE, nargs="*", metavar="PLACE"))
def _allow(session: Session, args: Namespace) -> object:
    """Let a team's alerts go to these places, as an administrator. With none, show where they may go."""
    return _told(
        session.project.allow_alerts(*args.places) if args.places else session.project.alert_places()
    )


@alert.verb("disallow", arg("places", _PLACE, nargs="+", metavar="PLACE"))
def _disallow(session: Session, args: Namespace) -> object:
    """Take places off that list. Nothing more is sent there."""
    return _told(session.project.disallow_alerts(*args.places))
