"""A request."""

from ..api import requests as api
from ..model.status import RequestStatus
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


def approve(link: Link, request_id: int) -> Request:
    """Approve without looking first, so that the approval applies to what was last shown."""
    Run(link, link.call(api.ApproveRequest(request_id))).wait()
    return Request(link, link.call(api.ShowRequest(request_id)))
