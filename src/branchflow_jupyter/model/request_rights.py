"""Who may do what to a request."""

from dataclasses import dataclass

from .errors import Refused
from .names import check_user_name
from .permissions import Standing
from .status import RequestStatus


@dataclass(frozen=True)
class RequestRights:
    """Each method returns if the user may, and raises the refusal if not."""

    id: int
    author: str
    approver: str
    source: Standing
    target: Standing

    def decide(self, action: str) -> None:
        """To approve or to reject."""
        if self.target.user != self.approver:
            raise Refused(
                f"Only {self.approver} can {action} request {self.id}. You are {self.target.user}.",
                "Ask them to. Its author can name another approver by submitting again with `--approver USER`.",
            )

    def approve(self) -> None:
        self.decide("approve")
        if self.approver == self.author != self.target.branch_owner:
            raise Refused(
                f"Only {self.target.branch_owner}, who owns the target, may approve their own request.",
                "Submit again with `--approver USER`.",
            )

    def rehearse(self) -> None:
        if self.target.user not in (people := dict.fromkeys((self.approver, self.target.branch_owner))):
            raise Refused(
                f"A rehearsal runs this code on the target's data, so only {' or '.join(people)} can start one. "
                f"You are {self.target.user}.",
                "Run it on your branch, and look at `%diff`.",
            )

    def resolve(self) -> None:
        self.source.must_own_branch("resolve its conflicts")

    def close(self) -> None:
        if self.target.user not in (self.author, self.target.branch_owner, self.target.dataflow_owner):
            raise Refused(
                f"Only its author, {self.author}, or the target's owner can close request {self.id}.",
                "Leave a comment with `%merge comment`.",
            )


def check_pending(request_id: int, status: RequestStatus) -> None:
    if not status.pending:
        raise Refused(
            f"Request {request_id} is {status}.", "Submit a new one with `%merge submit --title TITLE`."
        )


def check_submission(source: Standing, target: Standing) -> None:
    if source.role != "branch":
        hint = "Switch to the branch that has the changes. `%branch update` brings production into a branch."
        raise Refused("You are on main, and a request comes from a branch.", hint)
    if source.branch == target.branch:
        raise Refused(
            "A branch cannot be merged into itself.", "Leave out `--into` to merge it into production."
        )
    source.must_own_branch("submit it")


def checked_approver(target: Standing, named: str) -> str:
    """The approver that the author, who is `target.user`, has named."""
    check_user_name(named)
    owner = target.branch_owner
    if named != owner and target.role == "branch":
        raise Refused(
            f"Only {owner}, who owns {target.branch!r}, can approve a merge into it.",
            "Leave out `--approver`.",
        )
    if named == target.user != owner:
        raise Refused(
            f"Only {owner}, who owns {target.dataflow!r}, may approve their own request.",
            f"Name someone else, or leave out `--approver` to ask {owner}.",
        )
    return named
