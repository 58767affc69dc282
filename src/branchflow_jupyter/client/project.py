"""A project."""

from ..api import dataflows as api
from ..api.requests import ShowRequest
from ..api.runs import WatchRun
from ..model.names import check_user_name
from .dataflow import Dataflow
from .link import Link
from .request import Request, approve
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

    def dataflows(self) -> tuple[api.DataflowInfo, ...]:
        return self.call(api.ListDataflows())

    def run(self, id: int) -> Run:
        return Run(self, self.call(WatchRun(id)))

    def request(self, id: int) -> Request:
        """Look at a request. What its approver gets here is what their approval applies to."""
        return Request(self, self.call(ShowRequest(id)))

    def approve(self, id: int) -> Request:
        """Approve a request as it was last shown to you, or else as submitted."""
        return approve(self, id)
