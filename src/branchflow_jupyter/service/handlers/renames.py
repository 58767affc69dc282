"""Renaming a dataset."""

from dataclasses import replace

from ...api import datasets as api
from ...api.runs import RunInfo
from ...model import authoring, graph
from ...model.belonging import Act
from ...model.definitions import Changes, Check, Transformation, key_of
from ...model.errors import Refused, listed
from ...model.names import check_identifier, spelled
from ...model.status import RunKind
from ...state import renames
from ..core.branch_views import BranchView, locate
from ..core.commits import commit
from ..core.dispatch import handles
from ..core.project import Call
from ..running.dataset_actions import Change, Subject, queue_action


@handles
def rename(call: Call, op: api.RenameDataset) -> RunInfo:
    check_identifier("dataset", op.new_name)

    def decide(subject: Subject) -> Change:
        view, old, new = subject.view, subject.name, op.new_name
        if old == new:
            return Change(f"It is called {new!r} already.")
        rewritten = sorted(
            {name for kind, name in _changes(view, call.user, old, new) if name not in (old, new)}
        )
        note = f"Renamed {old!r} to {new!r}." + f" Rewrote the references in {listed(rewritten)}." * bool(
            rewritten
        )

        def alongside(now: BranchView) -> None:
            commit(
                now, _changes(now, call.user, old, new), Act.EDIT, call.user, f"Rename {old}", by_a_run=True
            )

        return Change(note, alongside=alongside)

    with call.project.db.read() as tx:
        name = op.new_name if _was_renamed(locate(tx, op.on), op.name, op.new_name) else op.name
    return queue_action(call, op.on, name, RunKind.RENAME, decide)


def _was_renamed(view: BranchView, old: str, new: str) -> bool:
    """So that running the cell again is no error."""
    gone = new in view.definitions.datasets and not spelled(old, view.definitions.datasets)
    return gone and (old, new) in renames.aliases(view.tx, view.dataflow.id)


def _changes(view: BranchView, user: str, old: str, new: str) -> Changes:
    view.standing(user).must_be_able_to_edit()
    view.definitions.dataset(old)
    for side in (view, view.main):
        names = (side.definitions.datasets.keys() | side.definitions.transformations.keys()) - {old}
        if taken := spelled(new, names):
            raise Refused(
                f"The name {taken!r} is taken on {side.branch.name!r}.",
                "Choose another, or rename that first.",
            )
    if (
        readers := graph.readers_of(view.main.definitions, f"{old}@{view.branch.name}")
        if view.role == "branch"
        else ()
    ):
        raise Refused(
            f"Production reads {old!r} from this branch, in {listed(readers)}.",
            "Merge a change that stops that first.",
        )
    after = replace(view, renames={old: new})
    changes, deployed = view.definitions.changes_to(after.definitions), after.main.definitions.by_key
    for each in changes.values() if view.role == "branch" else ():
        if isinstance(each, Transformation | Check) and isinstance(
            theirs := deployed.get(key_of(each)), Transformation | Check
        ):
            changes[key_of(each)] = authoring.as_deployed(each, theirs)
    return changes
