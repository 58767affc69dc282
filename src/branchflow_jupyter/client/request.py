"""A request, and an update from production."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..api import requests as api
from ..api.diffs import DiffRehearsal
from ..api.unit_tests import RunRequestTests, Verdicts
from ..model.errors import Refused, counted
from ..model.options import several
from ..model.status import Choice, RequestStatus
from .diff import Diff
from .link import Link
from .run import Run


class Request:
    """A request as it was when last looked at. `info` has all that it proposes."""

    def __init__(self, link: Link, info: api.RequestInfo, seen: str | None = None) -> None:
        self.link = link
        self.info = info
        self._seen = seen
        """The identity that its holder was shown. None after a mere glance."""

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
        return self._shown(self.link.call(api.ShowRequest(self.id)))

    def _shown(self, info: api.RequestInfo) -> "Request":
        self._seen = info.identity
        return shown(self.link, info)

    def approve(self, *, break_readers: bool = False) -> "Request":
        """Run the target with the merged definitions that this object showed and, if that succeeds, merge."""
        return approve(self.link, self.id, self._seen, break_readers=break_readers)

    def reject(self, comment: str = "") -> "Request":
        return Request(self.link, self.link.call(api.RejectRequest(self.id, comment)))

    def close(self, comment: str = "") -> "Request":
        return Request(self.link, self.link.call(api.CloseRequest(self.id, comment)))

    def comment(self, text: str) -> "Request":
        return Request(self.link, self.link.call(api.CommentOnRequest(self.id, text)), self._seen)

    def resolve(
        self, name: str, choice: Choice = "edited", text: str | None = None, *, drop_edits: bool = False
    ) -> "Request":
        """Settle a conflict with `"mine"`, `"theirs"`, or an edited `text`.

        Leaving out edits of the target's that are not in conflict needs `drop_edits`.
        """
        settlement = api.Settlement(name, choice, text, drop_edits=drop_edits)
        return self._shown(self.link.call(api.ResolveRequest(self.id, settlement)))

    def rehearse(self) -> "Request":
        """Make the run that approval would, publishing nothing. `info.rehearsal` then has its effects."""
        seen = self.link.requests_seen.get(self.id) if self._seen is None else self._seen
        Run(self.link, self.link.call(api.RehearseRequest(self.id, seen))).wait()
        info = self.link.call(api.ShowRequest(self.id, glance=True))
        # What was saved during the rehearsal has been neither rehearsed nor read.
        if info.rehearsal and not info.rehearsal.outdated:
            seen = self.link.requests_seen[self.id] = info.identity
        return Request(self.link, info, seen)

    def run_tests(self) -> Verdicts:
        """Run the tests that approval will, on the merged code."""
        return self.link.call(RunRequestTests(self.id))

    def diff(self, name: str, *, key: Iterable[str] | None = None, tolerance: float = 0.0) -> Diff:
        """What approval does to one of the target's datasets. Unless the branch has those rows, rehearse first."""
        question = DiffRehearsal(self.id, name, None if key is None else several(key), tolerance)
        return Diff(self.link, self.link.call(question), replace(question, identity=self.info.identity))

    def revert(self) -> "Request":
        """Submit a request that undoes this one and keeps later work."""
        return shown(self.link, self.link.call(api.RevertRequest(self.id)))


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

    def resolve(
        self, name: str, choice: Choice = "edited", text: str | None = None, *, drop_edits: bool = False
    ) -> "Update":
        """Settle a conflict. With the last one settled, the update goes ahead."""
        settlement = api.Settlement(name, choice, text, drop_edits=drop_edits)
        return updated(self.link, api.UpdateBranch(self.info.on, settlement))


def updated(link: Link, operation: api.UpdateBranch) -> Update:
    if (info := link.call(operation)).status == "unconfirmed":
        copies = ", ".join(f"{each.dataset!r} ({counted(each.rows, 'row')})" for each in info.rows_lost)
        raise Refused(
            f"Updating would delete this branch's own rows of {copies}, which were imported here. It was not updated.",
            "Save them with `%dataset export` if you need them, and then run `%branch update --yes`.",
        )
    return Update(link, info)


def shown(link: Link, info: api.RequestInfo) -> Request:
    """A request that its holder has now looked at."""
    return Request(link, info, info.identity)


def approve(link: Link, request_id: int, seen: str | None = None, *, break_readers: bool = False) -> Request:
    """Approve without looking first, so that the approval applies to `seen`, or else to what `link` last showed."""
    identity = link.requests_seen.get(request_id) if seen is None else seen
    if (
        queued := link.call(api.ApproveRequest(request_id, identity, break_readers=break_readers))
    ).status.active:
        Run(link, queued).wait()
    return Request(link, link.call(api.ShowRequest(request_id)))
