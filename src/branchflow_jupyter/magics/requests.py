"""`%merge` and `%diff`."""

from argparse import Namespace
from dataclasses import replace

from IPython.display import display

from ..api import BranchRef
from ..api.requests import FindRequest, PreviewUpdate
from ..arguments import arg, flag, many, switch
from ..client import Request, Update
from ..model.errors import Invalid, NotFound
from ..model.names import MAIN, find
from ..widgets.drawing import Listing
from ..widgets.requests import standing
from .grammar import Magic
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
        lambda r: (str(r.id), f"{r.source} → {r.target}", r.title, r.author, r.approver, standing(r)),
        empty="No requests yet. Make one on a branch with `%merge submit --title TITLE`.",
    )


@merge.verb("show", ID)
def _show(session: Session, args: Namespace) -> object:
    """Show every change that a request makes, and what approval will execute."""
    return session.project.request(request_id(session, args))


@merge.verb("approve", ID, flag("--break-readers", "though it breaks steps or checks of other dataflows"))
def _approve(session: Session, args: Namespace) -> object:
    """Run the target with the merged definitions and, if that succeeds, merge."""
    approved = session.project.approve(request_id(session, args), break_readers=args.break_readers)
    info, ref = approved.info, session.ref
    if info.delete_branch and ref and (ref.dataflow, ref.branch) == (info.dataflow, info.source):
        session.branch_is_gone = ref.branch not in session.dataflow.info().branches
    return approved


def _request(session: Session, args: Namespace) -> Request:
    """The request, fetched in a way that does not count as its approver's looking at it."""
    return session.project.request(request_id(session, args), glance=True)


_COMMENT = arg("--comment", "why", default="")


@merge.verb("reject", ID, _COMMENT)
def _reject(session: Session, args: Namespace) -> object:
    """Turn a request down."""
    return _request(session, args).reject(args.comment)


@merge.verb("close", ID, _COMMENT)
def _close(session: Session, args: Namespace) -> object:
    """Withdraw a request."""
    return _request(session, args).close(args.comment)


@merge.verb(
    "comment",
    arg("words", "the request's ID, if need be, then the text in quotes", nargs="+", metavar="[ID] TEXT"),
)
def _comment(session: Session, args: Namespace) -> object:
    """Add a comment to a request."""
    *before, text = args.words
    if len(before) > 1 or (before and not before[0].isdecimal()):
        raise Invalid("%merge comment takes one text.", 'Put it in quotes: `%merge comment "Looks right"`.')
    args.id = int(before[0]) if before else None
    return _request(session, args).comment(text)


@merge.verb("rehearse", ID)
def _rehearse(session: Session, args: Namespace) -> object:
    """Make the run that approval would, publishing nothing, to see its effect on the target's rows."""
    return _request(session, args).rehearse()


@merge.verb("revert", ID)
def _revert(session: Session, args: Namespace) -> object:
    """Submit a request that undoes an approved one, and keeps later work."""
    undoing = _request(session, args).revert()
    session.select(BranchRef(undoing.info.dataflow, undoing.info.source))
    display(session.branch.info())
    return undoing


_CONFLICT = arg("--name", "the definition in conflict", completes="transformations")
_DROP_EDITS = flag("--drop-edits", "leave out edits of the target's that are not in conflict")


def _in_conflict(session: Session, args: Namespace) -> Request | Update:
    """The request that is meant or, on a branch with no conflict in an open one, the update from production."""
    if args.id is not None:
        return session.project.request(args.id)
    try:
        request = _request(session, args)
    except NotFound:
        request = None
    if (
        request
        and request.status.pending
        and (request.conflicts or request.info.resolved or request.info.target == MAIN)
    ):
        return request.show()
    preview = session.project.call(PreviewUpdate(session.branch.ref))
    if not (preview.conflicts or preview.resolved):
        raise NotFound(
            f"{session.branch.name!r} has no conflict to resolve.", "`%merge show` shows its request."
        )
    return Update(session.project, replace(preview, status="conflict"))


@merge.verb(
    "resolve",
    ID,
    _CONFLICT,
    flag("--mine", "keep this branch's version"),
    flag("--theirs", "take the target's"),
    flag("--combine", "keep this branch's version, with the target's edits that are not in conflict"),
    _DROP_EDITS,
)
def _resolve(session: Session, args: Namespace) -> object:
    """Open the conflicts or, with --name, resolve one."""
    if (args.mine + args.theirs + args.combine) != (args.name is not None):
        raise Invalid(
            "%merge resolve takes `--name NAME` with one of `--mine`, `--theirs` and `--combine`, or none of them.",
            "To save an edited text, start a cell with `%%merge resolve --name NAME`.",
        )
    subject = _in_conflict(session, args)
    if args.name is None:
        return subject
    if args.combine:
        conflicts = {each.name: each for each in (*subject.info.resolved, *subject.conflicts)}
        if text := conflicts[find("conflict over", args.name, conflicts)].combined:
            return subject.resolve(args.name, text=text)
    return subject.resolve(args.name, "theirs" if args.theirs else "mine", drop_edits=args.drop_edits)


merge_cell = Magic("%%merge", "resolve a conflict with the cell's text", default="resolve")


@merge_cell.verb(
    "resolve", ID, replace(_CONFLICT, settings={**_CONFLICT.settings, "required": True}), _DROP_EDITS
)
def _resolve_with_text(session: Session, args: Namespace) -> object:
    """Save the cell as the resolution of a conflict."""
    return _in_conflict(session, args).resolve(args.name, text=args.cell, drop_edits=args.drop_edits)


diff = Magic("%diff", "compare this branch's rows with another's")


@diff.verb(
    "",
    arg("dataset", "the dataset (default: the whole branch)", nargs="?", completes="datasets"),
    arg("--against", "the other branch (default: main)", metavar="BRANCH", completes="branches"),
    many("--key", "COL", "the columns that identify a row (default: the dataset's key)"),
    flag("--no-key", "compare rows whole, though the dataset has a key"),
    arg("--tolerance", "ignore float noise up to this, such as 1e-9", type=float, default=0.0, metavar="X"),
)
def _diff(session: Session, args: Namespace) -> object:
    """Show the rows that are added, removed and changed on this branch."""
    if args.key and args.no_key:
        raise Invalid("--key and --no-key contradict each other.", "Keep one of them.")
    key = () if args.no_key else args.key or None
    if args.dataset:
        return session.reading.diff(args.dataset, against=args.against, key=key, tolerance=args.tolerance)
    if key is not None:
        option = "--key COL" if key else "--no-key"
        raise Invalid(
            f"`{option.split()[0]}` belongs to one dataset.", f"Name it first: `%diff DATASET {option}`."
        )
    return session.reading.diff_all(against=args.against, tolerance=args.tolerance)
