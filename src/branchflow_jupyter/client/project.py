"""A project."""

import os
from collections.abc import Iterable, Mapping

from ..api import dataflows as api
from ..api.alerts import AlertPlaces, AllowAlerts, GetAlertPlaces
from ..api.clusters import AddCluster, ClusterInfo, EditCluster, ListClusters, RemoveCluster
from ..api.graph import Event, ListEvents
from ..api.library import ChangeLabel, LabelInfo, LibraryEntry, ListLabels, SearchLibrary
from ..api.requests import ShowRequest
from ..api.runs import WatchRun
from ..model.names import MAIN, check_user_name, spelled
from ..model.options import several
from .dataflow import Dataflow
from .dbt import DbtImport, import_dbt
from .link import Link
from .request import Request, approve, shown
from .run import Run


class Project(Link):
    """One state database and one warehouse, as one user."""

    def as_user(self, user: str) -> "Project":
        check_user_name(user)
        return Project(self.transport, user)

    def whoami(self) -> api.Identity:
        return self.call(api.WhoAmI())

    def create_dataflow(self, name: str, *, sandbox: bool = False) -> Dataflow:
        """Start a draft. Creating your own draft again returns it, and creating your own sandbox again wipes it."""
        return Dataflow(self, self.call(api.CreateDataflow(name, sandbox)).name)

    def dataflow(self, name: str) -> Dataflow:
        return Dataflow(self, self.call(api.GetDataflow(name)).name)

    def import_dbt(
        self,
        name: str,
        folder: str | os.PathLike[str],
        *,
        branch: str = MAIN,
        overwrite: bool = False,
        yes: bool = False,
    ) -> DbtImport:
        """Make the draft `name` from a compiled dbt project, or update one of that dataflow's branches.

        Undoing edits made here needs `overwrite`. Deleting rows, or loading seeds into production, needs `yes`.
        """
        exists = spelled(name, [each.name for each in self.dataflows()])
        existing = self.dataflow(name).branch(branch) if exists or branch != MAIN else None
        return import_dbt(
            existing, lambda: self.create_dataflow(name).main, folder, overwrite=overwrite, yes=yes
        )

    def dataflows(self) -> tuple[api.DataflowInfo, ...]:
        return self.call(api.ListDataflows())

    def run(self, id: int) -> Run:
        return Run(self, self.call(WatchRun(id)))

    def request(self, id: int, *, glance: bool = False) -> Request:
        """Look at a request. Unless it is a `glance`, what its approver gets here is what they can approve."""
        info = self.call(ShowRequest(id, glance))
        return Request(self, info) if glance else shown(self, info)

    def approve(self, id: int, *, break_readers: bool = False) -> Request:
        """Approve a request as last shown to you, here or else anywhere. If it never was, as first submitted."""
        return approve(self, id, break_readers=break_readers)

    def library(self, *words: str, labels: Iterable[str] = ()) -> tuple[LibraryEntry, ...]:
        return self.call(SearchLibrary(words, several(labels)))

    def labels(self) -> tuple[LabelInfo, ...]:
        return self.call(ListLabels())

    def rename_label(self, old: str, new: str) -> LabelInfo:
        return self.call(ChangeLabel(old, new))

    def remove_label(self, name: str) -> LabelInfo:
        return self.call(ChangeLabel(name))

    def add_cluster(
        self,
        name: str,
        *,
        python: str | None = None,
        spark: str | None = None,
        memory: str | None = None,
        threads: int | None = None,
        conf: Mapping[str, str] | None = None,
    ) -> ClusterInfo:
        """Define a cluster: Spark if `spark` is its address, and otherwise Python."""
        return self.call(AddCluster(name, python, spark, memory, threads, dict(conf or {})))

    def edit_cluster(
        self,
        name: str,
        *,
        python: str | None = None,
        spark: str | None = None,
        memory: str | None = None,
        threads: int | None = None,
        conf: Mapping[str, str] | None = None,
        remove_conf: Iterable[str] = (),
    ) -> ClusterInfo:
        """A setting that is left out keeps its value. Empty text, or 0 threads, removes it."""
        return self.call(
            EditCluster(name, python, spark, memory, threads, dict(conf or {}), several(remove_conf))
        )

    def remove_cluster(self, name: str) -> None:
        self.call(RemoveCluster(name))

    def clusters(self) -> tuple[ClusterInfo, ...]:
        return self.call(ListClusters())

    def alert_places(self) -> AlertPlaces:
        """Where a team's alerts may go."""
        return self.call(GetAlertPlaces())

    def allow_alerts(self, *places: str) -> AlertPlaces:
        """Each is a host, such as `hooks.slack.com` or `*.example.com`, or recipients, such as `@example.com`."""
        return self.call(AllowAlerts(places))

    def disallow_alerts(self, *places: str) -> AlertPlaces:
        return self.call(AllowAlerts(places, allowed=False))

    def audit(
        self, *, dataflow: str | None = None, user: str | None = None, limit: int = 50
    ) -> tuple[Event, ...]:
        """Who did what, and when, newest first."""
        return self.call(ListEvents(dataflow, user, limit))
