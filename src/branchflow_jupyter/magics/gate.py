"""Passes every magic's error to its notebook, and remembers which of the outputs quote rows."""

from typing import Any
from uuid import uuid4

from IPython.display import display

from ..api.rows import DatasetRef, FindSensitive
from ..client.outputs import metadata_quoting, quoted_by, retracted
from ..client.withheld import fit_to_save
from ..model.errors import BranchflowError, Problem
from ..widgets.runs import quoted_in
from ..widgets.withheld import LiveProblem
from .session import Session


class Gate:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._shell = shell = session.shell
        self._quoting: dict[str, tuple[set[DatasetRef], dict[str, Any]]] = {}
        """By display id, what an output quotes, and what would be left of it."""
        for publisher in (shell.display_pub, shell.displayhook):
            if hasattr(publisher, "register_hook"):
                publisher.register_hook(self._note_output)

    def error(self, error: BranchflowError) -> BranchflowError:
        """Show what goes with `error`, and return it as the notebook may keep it."""
        error = fit_to_save(error, lambda operation: self._session.project.call(operation))
        problem, run, lines = Problem.of(error), error.run, self._session.lines
        steps = run.info.steps if run else ()
        quoted = quoted_in(run.info) if run else self._on_this_branch(problem.quotes or ())
        if len(steps) > 1 or any(step.has_log or step.offending for step in steps):
            display(run.without_problem())
        elif quoted:
            self._shell.display_pub.publish({}, metadata=metadata_quoting(quoted))
        if problem.detail:
            display(LiveProblem(self._session.project, problem))
        told = lines.in_cells(problem).error()
        told.run, told.unabridged = run, lines.in_cells(error.unabridged or problem)
        told.report = error.report
        return told

    def _on_this_branch(self, names: tuple[str, ...]) -> list[DatasetRef]:
        return [DatasetRef(self._session.reading.ref, name) for name in names]

    def _note_output(self, message: dict[str, Any]) -> dict[str, Any]:
        content = message["content"]
        if quoted := quoted_by(content):
            transient = content["transient"] = dict(content.get("transient") or {})
            display_id = transient.setdefault("display_id", uuid4().hex)
            self._quoting[display_id] = quoted, retracted(content["data"])
        return message

    def retract(self) -> None:
        """Empty this kernel's earlier outputs that quote what is sensitive now, for tools that save with no server."""
        if not (quoted := {each for datasets, _ in self._quoting.values() for each in datasets}):
            return
        sensitive = self._session.project.call(FindSensitive(tuple(quoted)))
        for display_id, (datasets, rest) in list(self._quoting.items()):
            if not datasets.isdisjoint(sensitive):
                del self._quoting[display_id]
                self._shell.display_pub.publish(rest, transient={"display_id": display_id}, update=True)
