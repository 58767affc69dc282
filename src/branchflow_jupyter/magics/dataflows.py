"""`%dataflow` and `%whoami`."""

from argparse import Namespace

from ..api import BranchRef
from ..arguments import arg, flag, many
from ..model.errors import Invalid
from ..model.names import MAIN
from ..widgets.drawing import Listing, Message, when
from .grammar import YES, Magic, confirm
from .session import Session

dataflow = Magic("%dataflow", "create, open and deploy dataflows", default="show")
_NAME = arg("name", "the dataflow", completes="dataflows")


@dataflow.verb(
    "create",
    arg("name", "its name"),
    flag("--sandbox", "for trying things: creating it again starts it afresh"),
)
def _create(session: Session, args: Namespace) -> object:
    """Start a draft, and select it."""
    created = session.project.create_dataflow(args.name, sandbox=args.sandbox)
    session.select(created.main.ref)
    return created.info()


@dataflow.verb(
    "import-dbt",
    arg(
        "name",
        "the draft to make, or the dataflow whose selected branch is to be updated",
        completes="dataflows",
    ),
    arg("folder", "a dbt project that dbt has compiled", completes="file"),
    flag("--overwrite", "take dbt's version of what was edited here"),
    flag("--yes", "delete the rows of what dbt no longer has, or load changed seeds into production"),
)
def _import_dbt(session: Session, args: Namespace) -> object:
    """Make a draft from a dbt project, or update a branch from it."""
    selected = session.ref and session.ref.dataflow.lower() == args.name.lower()
    branch = session.branch.ref.branch if selected else MAIN
    report = session.project.import_dbt(
        args.name, args.folder, branch=branch, overwrite=args.overwrite, yes=args.yes
    )
    session.select(BranchRef(report.dataflow, report.branch))
    return report


@dataflow.verb("use", _NAME)
def _use(session: Session, args: Namespace) -> object:
    """Select a dataflow in this notebook, on main."""
    found = session.project.dataflow(args.name)
    session.select(found.main.ref)
    return found.info()


@dataflow.verb("show")
def _show(session: Session, args: Namespace) -> object:
    """Show the selected dataflow, or list them if none is."""
    return session.dataflow.info() if session.ref else _list(session, args)


@dataflow.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List the project's dataflows."""
    return Listing(
        session.project.dataflows(),
        ("dataflow", "state", "owner", "branches"),
        lambda d: (
            d.name,
            ("in production" if d.deployed else "draft") + ", sandbox" * d.sandbox,
            d.owner,
            len(d.branches),
        ),
        empty="No dataflows yet. Start one with `%dataflow create NAME`.",
    )


@dataflow.verb("graph")
def _graph(session: Session, _: Namespace) -> object:
    """Draw this branch's datasets and transformations."""
    return session.reading.graph()


@dataflow.verb(
    "audit",
    arg("--user", "only what this user did"),
    arg("--limit", "how many (default: 50)", type=int, default=50, metavar="N"),
    flag("--all", "in the whole project"),
)
def _audit(session: Session, args: Namespace) -> object:
    """List who changed, ran, approved or deleted what, and when."""
    return Listing(
        session.project.audit(
            dataflow=None if args.all else session.selected.dataflow, user=args.user, limit=args.limit
        ),
        ("time", "user", "action", "dataflow", "branch", "subject"),
        lambda e: (when(e.at), e.user, e.action, e.dataflow or "", e.branch or "", e.subject),
        empty="Nothing has happened yet.",
    )


@dataflow.verb(
    "deploy",
    many("--reference", "NAME", "list these datasets in the library, for good", completes="datasets"),
    flag("--reference-all", "list every dataset in the library, for good"),
)
def _deploy(session: Session, args: Namespace) -> object:
    """Run what is stale or not run, then publish the draft as production."""
    return session.dataflow.deploy(reference=args.reference or (), reference_all=args.reference_all)


@dataflow.verb(
    "set",
    arg("--owner", "the new owner", metavar="USER"),
    arg(
        "--approvers",
        "in a team, all who may approve into production beside the owner; with no name, nobody",
        nargs="*",
        metavar="USER|GROUP",
    ),
)
def _set(session: Session, args: Namespace) -> object:
    """Name the dataflow's approvers, or hand it to a new owner."""
    if args.owner is None and args.approvers is None:
        raise Invalid("%dataflow set was given nothing to set.", "`%dataflow set --help` lists the options.")
    if args.approvers is not None:
        session.dataflow.set_approvers(*args.approvers)
    return session.dataflow.info() if args.owner is None else session.dataflow.set_owner(args.owner)


@dataflow.verb("delete", _NAME, YES)
def _delete(session: Session, args: Namespace) -> object:
    """Delete a dataflow, with all its branches and rows."""
    doomed = session.project.dataflow(args.name)
    confirm(args, f"Deleting {doomed.name!r} removes all its branches and rows for good")
    doomed.delete()
    if session.ref and session.ref.dataflow == doomed.name:
        session.select(None)
    return Message(f"Deleted the dataflow {doomed.name}.")


whoami = Magic("%whoami", "who you are, and what waits for you")


@whoami.verb("", arg("--as", "go by this name in this notebook, as in git", dest="name", metavar="NAME"))
def _whoami(session: Session, args: Namespace) -> object:
    """Show the user and their inbox."""
    if args.name is not None:
        session.become(args.name)
    return session.project.whoami()
