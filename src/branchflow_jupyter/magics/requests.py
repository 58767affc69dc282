"""`%merge`."""

from argparse import Namespace

from ..api.requests import FindRequest
from ..widgets.drawing import Listing
from .grammar import Magic, arg, flag, many, switch
from .session import Session

merge = Magic("%merge", "ask for a merge, review it and approve it", default="list")
ID = arg("id", "the request (default: this branch's latest)", nargs="?", type=int)


def request_id(session: Session, args: Namespace) -> int:
    return session.project.call(FindRequest(session.selected)) if args.id is None else int(args.id)


@merge.verb(
    "submit",
    arg("--title", "what the change does, in a line", required=True),
    arg("--into", "the branch to merge into (default: main)", metavar="BRANCH", completes="branches"),
    arg("--description", "why, and what to look at"),
    arg("--approver", "who approves it (default: the target's owner)", metavar="USER"),
    switch("--delete-branch", "delete this branch after the merge"),
    many("--promote", "VARIABLE", "local variables that become the target's", completes="variables"),
    flag("--no-promote", "promote no variable"),
)
def _submit(session: Session, args: Namespace) -> object:
    """Ask to merge this branch."""
    return session.branch.submit(
        args.title,
        into=args.into,
        description=args.description,
        approver=args.approver,
        delete_branch=args.delete_branch,
        promote=args.promote or ([] if args.no_promote else None),
    )


@merge.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List the dataflow's requests."""
    return Listing(
        session.dataflow.requests(),
        ("id", "merge", "title", "author", "approver", "status"),
        lambda r: (str(r.id), f"{r.source} → {r.target}", r.title, r.author, r.approver, r.status),
        empty="No requests yet. Make one on a branch with `%merge submit --title TITLE`.",
    )


@merge.verb("show", ID)
def _show(session: Session, args: Namespace) -> object:
    """Show every change that a request makes, and what approval will execute."""
    return session.project.request(request_id(session, args))


@merge.verb("approve", ID)
def _approve(session: Session, args: Namespace) -> object:
    """Run the target with the merged definitions and, if that succeeds, merge."""
    approved = session.project.approve(request_id(session, args))
    info, ref = approved.info, session.ref
    if info.delete_branch and ref and (ref.dataflow, ref.branch) == (info.dataflow, info.source):
        session.branch_is_gone = ref.branch not in session.dataflow.info().branches
    return approved
