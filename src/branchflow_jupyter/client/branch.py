"""A branch."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..api import branches as api
from ..api import schedules
from ..api.changes import Change, Saved
from ..api.clusters import ClusterInfo, GetCurrentCluster, UseCluster
from ..api.graph import GetGraph, GraphInfo
from ..api.lineage import GetLineage
from ..api.requests import FindRequest, ShowRequest, SubmitRequest, UpdateBranch
from ..api.runs import ListRuns, PlanInfo, PlanRun, RunInfo, StartRun
from ..model.options import several
from ..model.variables import Value, value_of
from .alerts import AlertVerbs
from .connections import ConnectionVerbs
from .datasets import DatasetVerbs
from .folders import FolderVerbs
from .imports import ImportVerbs
from .lineage import Lineage
from .link import Link
from .request import Request, Update, shown, updated
from .run import Run
from .transforms import TransformationVerbs
from .unit_tests import UnitTestVerbs
from .watches import WatchVerbs


@dataclass(frozen=True)
class Graph:
    link: Link = field(repr=False)
    info: GraphInfo


class Branch(
    TransformationVerbs,
    ConnectionVerbs,
    DatasetVerbs,
    ImportVerbs,
    FolderVerbs,
    UnitTestVerbs,
    AlertVerbs,
    WatchVerbs,
):
    """A line of work in a dataflow. Nothing done through it changes any other branch, until a request is approved."""

    @property
    def name(self) -> str:
        return self.ref.branch

    def info(self) -> api.BranchInfo:
        return self.link.call(api.GetBranch(self.ref))

    def status(self) -> api.BranchStatus:
        return self.link.call(api.GetBranchStatus(self.ref))

    def delete(self) -> None:
        self.link.call(api.DeleteBranch(self.ref))

    def versions(self, limit: int = 50) -> tuple[api.VersionInfo, ...]:
        return self.link.call(api.ListVersions(self.ref, limit))

    def version_changes(self, number: int) -> tuple[Change, ...]:
        return self.link.call(api.GetVersionChanges(self.ref, number))

    def restore(self, version: int) -> Saved:
        """Make the definitions those of an earlier version, as a new version."""
        return self.link.call(api.RestoreVersion(self.ref, version))

    def set_variable(self, name: str, value: object) -> api.VariableInfo:
        """Set a text, number, boolean, date or list: a global on main, and a local one on a branch."""
        return self.link.call(
            api.SetVariable(self.ref, name, value if isinstance(value, Value) else value_of(value))
        )

    def set_secret(self, name: str, secret: str) -> api.VariableInfo:
        return self.link.call(api.SetSecret(self.ref, name, secret))

    def unset_variable(self, name: str) -> None:
        self.link.call(api.UnsetVariable(self.ref, name))

    def variables(self) -> tuple[api.VariableInfo, ...]:
        return self.link.call(api.ListVariables(self.ref))

    def use_cluster(self, name: str) -> ClusterInfo:
        """Execute this branch's steps on that cluster from the next run on. Nothing becomes stale."""
        return self.link.call(UseCluster(self.ref, name))

    def cluster(self) -> ClusterInfo:
        return self.link.call(GetCurrentCluster(self.ref))

    def run(self, *targets: str, all: bool = False, force: bool = False, background: bool = False) -> Run:
        """Run the targets (`"x+"`: and everything downstream), or with none, all that is stale or not run."""
        run = Run(self.link, self.link.call(StartRun(self.ref, targets, all, force)))
        return run if background else run.wait()

    def plan(self, *targets: str, all: bool = False, force: bool = False) -> PlanInfo:
        """What `run` would do, and why."""
        return self.link.call(PlanRun(self.ref, targets, all, force))

    def runs(self, limit: int = 20) -> tuple[RunInfo, ...]:
        return self.link.call(ListRuns(self.ref, limit))

    def set_schedule(
        self, cron: str, timezone: str | None = None, *, targets: Iterable[str] = ()
    ) -> schedules.ScheduleInfo:
        """Have the server run the targets, as `run` takes them, or else every transformation, at these times.

        By default those are in this machine's time zone.
        """
        from tzlocal import get_localzone_name

        return self.link.call(
            schedules.SetSchedule(self.ref, cron, timezone or get_localzone_name() or "UTC", several(targets))
        )

    def schedule(self) -> schedules.ScheduleInfo | None:
        return self.link.call(schedules.GetSchedule(self.ref))

    def stop_schedule(self) -> None:
        self.link.call(schedules.StopSchedule(self.ref))

    def graph(self) -> Graph:
        return Graph(self.link, self.link.call(GetGraph(self.ref)))

    def lineage(self, name: str, column: str | None = None) -> Lineage:
        """Where a column, or any of a dataset's, comes from and what it reaches, by the code that is saved."""
        return Lineage(self.link, self.link.call(GetLineage(self.ref, name, column)))

    def update(self, *, lose_rows: bool = False) -> Update:
        """Merge production into this branch. If there are conflicts, nothing changes until they are resolved.

        `lose_rows` confirms an update that cannot keep rows which were imported here.
        """
        return updated(self.link, UpdateBranch(self.ref, lose_rows=lose_rows))

    def submit(
        self,
        title: str,
        *,
        into: str | None = None,
        description: str | None = None,
        approver: str | None = None,
        delete_branch: bool | None = None,
        promote: Iterable[str] | None = None,
    ) -> Request:
        """Ask to merge this branch. Submitting again returns the open request, with what is given here changed."""
        names = None if promote is None else several(promote)
        return shown(
            self.link,
            self.link.call(SubmitRequest(self.ref, title, into, description, approver, delete_branch, names)),
        )

    def request(self) -> Request:
        """This branch's latest request."""
        return shown(self.link, self.link.call(ShowRequest(self.link.call(FindRequest(self.ref)))))
