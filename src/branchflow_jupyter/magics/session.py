"""What one notebook has selected. Every kernel has its own."""

from typing import Any

from ..api import BranchRef
from ..api.runs import RunInfo
from ..client import Branch, Dataflow, Project, connect
from ..client.link import Progress
from ..model.errors import Refused
from ..model.names import MAIN
from .lines import CellLines


class Session:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.lines = CellLines(shell)
        self.ref: BranchRef | None = None
        self.branch_is_gone = False
        self._project: Project | None = None

    @property
    def project(self) -> Project:
        if self._project is None:
            self._adopt(connect())
        assert self._project is not None
        return self._project

    def become(self, user: str) -> None:
        if (identity := self.project.whoami()).verified:
            raise Refused(
                f"JupyterHub knows you as {identity.user}, so you cannot go by another name.",
                "Ask the person whose approval or branch it is.",
            )
        self._adopt(self.project.as_user(user))

    def _adopt(self, project: Project) -> None:
        def show_progress(info: RunInfo) -> Progress:
            from ..widgets.live import LiveRun

            return LiveRun(project, info)

        project.show_progress = show_progress if hasattr(self.shell, "kernel") else None
        self._project = project

    def select(self, ref: BranchRef | None) -> None:
        self.ref, self.branch_is_gone = ref, False

    @property
    def selected(self) -> BranchRef:
        if self.ref is None:
            raise Refused(
                "This notebook has no dataflow selected.",
                "Open one with `%dataflow use NAME`, or start one with `%dataflow create NAME`.",
            )
        return self.ref

    @property
    def dataflow(self) -> Dataflow:
        return Dataflow(self.project, self.selected.dataflow)

    @property
    def reading(self) -> Branch:
        """The branch to read. Once the notebook has deleted its own, that is main."""
        return Branch(
            self.project, BranchRef(self.selected.dataflow, MAIN) if self.branch_is_gone else self.selected
        )

    @property
    def branch(self) -> Branch:
        """The branch to change. A cell written for a deleted branch must never land on production by default."""
        if self.branch_is_gone:
            raise Refused(
                f"This notebook's branch {self.selected.branch!r} was deleted.",
                "Start another with `%branch create NAME`, or go to production with `%branch switch main`.",
            )
        return Branch(self.project, self.selected)
