"""`branchflow diff` and `branchflow submit`."""

import argparse
from dataclasses import dataclass

from ..api.changes import FieldChange
from ..model.errors import Problem
from ..model.names import MAIN
from ..model.status import RequestStatus
from ..widgets.picture import Picture
from ..widgets.summaries import Summary, as_markdown
from .output import add_json, show
from .running import Command, open_project


def declare(command: Command) -> None:
    diff = command("diff", "Compare a branch with production, in definitions and in counts of rows.")
    submit = command("submit", "Ask to merge a branch. Fails if the request cannot be approved as it stands.")
    for each in (diff, submit):
        each.add_argument("dataflow")
        each.add_argument("--branch", required=True)
    diff.add_argument("--against", metavar="BRANCH", help="default: main")
    diff.add_argument("--tolerance", type=float, default=0.0, help="how far apart equal floats may be")
    form = diff.add_mutually_exclusive_group()
    form.add_argument("--markdown", action="store_true", help="print a summary to post on a pull request")
    add_json(form)
    diff.set_defaults(handler=_diff)
    submit.add_argument("--title", required=True)
    submit.add_argument("--description")
    submit.add_argument("--into", metavar="BRANCH", help="default: main")
    submit.add_argument("--approver", metavar="USER", help="default: the target's owner")
    submit.add_argument("--delete-branch", action=argparse.BooleanOptionalAction, help="once it is merged")
    submit.add_argument(
        "--if-changed", action="store_true", help="do nothing, and succeed, if the branch changes nothing"
    )
    promoting = submit.add_mutually_exclusive_group()
    promoting.add_argument(
        "--promote", nargs="+", metavar="VARIABLE", help="local variables to set in the target"
    )
    promoting.add_argument(
        "--promote-all", action="store_true", help="all but those that are secrets on either side"
    )
    add_json(submit)
    submit.set_defaults(handler=_submit)


def _diff(args: argparse.Namespace) -> bool:
    dataflow = open_project(args).dataflow(args.dataflow)
    branch = dataflow.branch(args.branch)
    info = branch.diff_all(against=args.against, tolerance=args.tolerance).info
    status = branch.status() if info.against == MAIN else None
    summary = Summary.of(info, dataflow.branch(info.against).variables(), branch.variables(), status)
    if args.markdown:
        print(as_markdown(summary))
        return True
    return show(args, summary)


@dataclass(frozen=True)
class _Submitted:
    id: int
    status: RequestStatus
    title: str
    source: str
    target: str
    approver: str
    promoted: tuple[FieldChange, ...]
    conflicts: tuple[str, ...]
    obstacle: Problem | None


@dataclass(frozen=True)
class _Unchanged:
    id: None = None
    status: str = "unchanged"


def _submit(args: argparse.Namespace) -> bool:
    dataflow = open_project(args).dataflow(args.dataflow)
    branch, promote = dataflow.branch(args.branch), args.promote
    if args.promote_all:
        mine, theirs = branch.variables(), dataflow.branch(args.into or MAIN).variables()
        secrets = {each.name for each in (*mine, *theirs) if each.secret}
        promote = [each.name for each in mine if each.scope == "local" and each.name not in secrets]
    if args.if_changed and not (promote or branch.status().changes):
        return show(args, Picture().title(f"Nothing to submit on {branch.name}"), fields=_Unchanged())
    given = {name: getattr(args, name) for name in ("into", "description", "approver", "delete_branch")}
    info = (request := branch.submit(args.title, promote=promote, **given)).info
    conflicts = tuple(each.name for each in info.conflicts)
    submitted = _Submitted(
        info.id,
        info.status,
        info.title,
        info.source,
        info.target,
        info.approver,
        info.promoted,
        conflicts,
        info.obstacle,
    )
    return show(args, request, ok=not (conflicts or info.obstacle), fields=submitted)
