"""`%run_transform`, `%runs` and `%schedule`."""

from argparse import Namespace

from ..api import BranchRef
from ..api.rows import DatasetRef
from ..arguments import arg, flag
from ..widgets.drawing import Listing, Message, when
from ..widgets.picture import Picture
from ..widgets.runs import tally
from ..widgets.withheld import LiveLog
from .grammar import Magic
from .session import Session

run_transform = Magic("%run_transform", "run transformations on this branch")


@run_transform.verb(
    "",
    arg(
        "names",
        "what to run; NAME+ adds everything downstream",
        nargs="*",
        metavar="NAME[+]",
        completes="transformations",
    ),
    flag("--all", "name every transformation"),
    flag("--force", "execute the named steps even if they are up to date"),
    flag("--dry-run", "show what would execute, and why"),
    flag("--background", "return at once, and let the run go on"),
)
def _run(session: Session, args: Namespace) -> object:
    """Run the transformations named, after whatever is stale upstream. With no names, run all that is stale."""
    if args.dry_run:
        return session.reading.plan(*args.names, all=args.all, force=args.force)
    return session.branch.run(*args.names, all=args.all, force=args.force, background=args.background)


runs = Magic("%runs", "this branch's runs", default="list")
_ID = arg("id", "the run", type=int)


@runs.verb("list", arg("--limit", "how many (default: 20)", type=int, default=20, metavar="N"))
def _list(session: Session, args: Namespace) -> object:
    """List this branch's latest runs."""
    return Listing(
        session.reading.runs(args.limit),
        ("run", "kind", "user", "time", "status", "steps"),
        lambda each: (str(each.id), each.kind, each.user, when(each.created), each.status, tally(each)),
        empty="Nothing has run on this branch yet.",
    )


@runs.verb("show", _ID)
def _show(session: Session, args: Namespace) -> object:
    """Show a run's steps, with their logs."""
    return session.project.run(args.id)


@runs.verb("log", _ID, arg("step", "the transformation", completes="transformations"))
def _log(session: Session, args: Namespace) -> object:
    """Show all that a step printed."""
    run = session.project.run(args.id)
    if any(step.name == args.step and step.live_only for step in run.info.steps):
        return LiveLog(session.project, run.id, args.step)
    quoted = DatasetRef(BranchRef(run.info.dataflow, run.info.branch), args.step)
    return Picture().code(run.log(args.step).rstrip() or "(It printed nothing.)").quoting([quoted])


@runs.verb("cancel", _ID)
def _cancel(session: Session, args: Namespace) -> object:
    """Stop a run."""
    return session.project.run(args.id).cancel()


schedule = Magic("%schedule", "have the server run this branch at set times", default="show")


@schedule.verb(
    "set",
    arg("cron", 'minute, hour, day, month and weekday, in quotes, as in "0 6 * * *"'),
    arg(
        "names",
        "what to run; NAME+ adds everything downstream (default: every transformation)",
        nargs="*",
        metavar="NAME[+]",
        completes="transformations",
    ),
    arg("--timezone", "such as Europe/Paris (default: this machine's)"),
)
def _set(session: Session, args: Namespace) -> object:
    """Run the transformations named, or else all of this branch, at the times given."""
    return session.branch.set_schedule(args.cron, args.timezone, targets=args.names)


@schedule.verb("show")
def _schedule(session: Session, _: Namespace) -> object:
    """Show this branch's schedule."""
    return session.reading.schedule() or Message(
        'This branch has no schedule. Set one with `%schedule set "CRON"`.'
    )


@schedule.verb("off")
def _off(session: Session, _: Namespace) -> object:
    """Remove this branch's schedule."""
    session.branch.stop_schedule()
    return Message(f"{session.branch.name} has no schedule now.")
