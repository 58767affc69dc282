"""A dataflow."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..api import BranchRef
from ..api import dataflows as api
from ..api.branches import BranchInfo, CreateBranch, GetBranch, ListBranches
from ..api.requests import ListRequests, RequestSummary
from ..model.names import MAIN
from ..model.options import several
from .branch import Branch
from .link import Link
from .run import Run


@dataclass(frozen=True)
class Dataflow:
    link: Link = field(repr=False)
    name: str

    def info(self) -> api.DataflowInfo:
        return self.link.call(api.GetDataflow(self.name))

    @property
    def main(self) -> Branch:
        return Branch(self.link, BranchRef(self.name, MAIN))

    def branch(self, name: str) -> Branch:
        return self._handle(self.link.call(GetBranch(BranchRef(self.name, name))))

    def create_branch(self, name: str, *, parent: str | None = None, again: bool = False) -> Branch:
        """Branch off `parent`, by default main. Creating your own branch again returns it."""
        return self._handle(self.link.call(CreateBranch(self.name, name, parent, again)))

    def _handle(self, info: BranchInfo) -> Branch:
        return Branch(self.link, BranchRef(info.dataflow, info.name))

    def branches(self) -> tuple[BranchInfo, ...]:
        return self.link.call(ListBranches(self.name))

    def requests(self) -> tuple[RequestSummary, ...]:
        return self.link.call(ListRequests(self.name))

    def deploy(self, *, reference: Iterable[str] = (), reference_all: bool = False) -> Run:
        """Run whatever is stale or not run and, if that succeeds, publish the draft as production."""
        return Run(self.link, self.link.call(api.Deploy(self.name, several(reference), reference_all))).wait()

    def set_owner(self, owner: str) -> api.DataflowInfo:
        return self.link.call(api.SetDataflowOwner(self.name, owner))

    def set_approvers(self, *approvers: str) -> api.DataflowInfo:
        """Name all the users and Hub groups who, in a team, may approve into production beside the owner."""
        return self.link.call(api.SetApprovers(self.name, approvers))

    def delete(self) -> None:
        """Delete it with all its branches and rows. This cannot be undone."""
        self.link.call(api.DeleteDataflow(self.name))
