"""A request, and an update from production."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..api import requests as api
from ..api.diffs import DiffRehearsal
from ..model.merge import Choice
from ..model.status import RequestStatus
from .diff import Diff
from .handle import several
from .link import Link
from .run import Run


class Request:
    """A request as it was when last looked at. `info` has all that it proposes."""

    def __init__(self, link: Link, info: api.RequestInfo) -> None:
        self.link = link
        self.info = info

    def __repr__(self) -> str:
        return f"Request(id={self.id}, status={self.status.value!r}, title={self.info.title!r})"

    @property
    def id(self) -> int:
        return self.info.id

    @property
    def status(self) -> RequestStatus:
        return self.info.status

    @property
    def conflicts(self) -> tuple[api.ConflictInfo, ...]:
        return self.info.conflicts

    @property
    def run(self) -> Run | None:
        """The latest attempt to approve it."""
        return Run(self.link, self.info.run) if self.info.run else None

    def show(self) -> "Request":
        """Look at it again."""
        return Request(self.link, self.link.call(api.ShowRequest(self.id)))

    def approve(self) -> "Request":
        """Run the target with the merged definitions and, if that succeeds, merge."""
        return approve(self.link, self.id)

    def reject(self, comment: str = "") -> "Request":
        return Request(self.link, self.link.call(api.RejectRequest(self.id, comment)))

    def close(self, comment: str = "") -> "Request":
        return Request(self.link, self.link.call(api.CloseRequest(self.id, comment)))

    def comment(self, text: str) -> "Request":
        return Request(self.link, self.link.call(api.CommentOnRequest(self.id, text)))

    def resolve(self, name: str, choice: Choice = "edited", text: str | None = None) -> "Request":
        """Settle a conflict with `"mine"`, `"theirs"`, or an edited `text`."""
        return Request(
            self.link, self.link.call(api.ResolveRequest(self.id, api.Settlement(name, choice, text)))
        )

    def rehearse(self) -> "Request":
        """Make the run that approval would, publishing nothing. `info.rehearsal` then has its effects."""
        Run(self.link, self.link.call(api.RehearseRequest(self.id))).wait()
        return self.show()

    def diff(self, name: str, *, key: Iterable[str] = ()) -> Diff:
        """What the latest rehearsal did to one of the target's datasets."""
        question = DiffRehearsal(self.id, name, several(key))
        return Diff(self.link, self.link.call(question), question)

    def revert(self) -> "Request":
        """Submit a request that undoes this one and keeps later work."""
        return Request(self.link, self.link.call(api.RevertRequest(self.id)))


@dataclass(frozen=True)
class Update:
    """The outcome of merging production into a branch."""

    link: Link = field(repr=False)
    info: api.UpdateInfo

    @property
    def status(self) -> str:
        return self.info.status

    @property
    def conflicts(self) -> tuple[api.ConflictInfo, ...]:
        return self.info.conflicts

    def resolve(self, name: str, choice: Choice = "edited", text: str | None = None) -> "Update":
        """Settle a conflict. With the last one settled, the update goes ahead."""
        return Update(
            self.link, self.link.call(api.UpdateBranch(self.info.on, api.Settlement(name, choice, text)))
        )


def approve(link: Link, request_id: int) -> Request:
    """Approve without looking first, so that the approval applies to what was last shown."""
    if (queued := link.call(api.ApproveRequest(request_id))).status.active:
        Run(link, queued).wait()
    return Request(link, link.call(api.ShowRequest(request_id)))
