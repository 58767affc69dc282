"""Who may do what to a request."""

from dataclasses import dataclass

from .errors import Refused
from .names import check_user_name, is_among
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
    rebuilds: bool = False

    def decide(self, action: str) -> None:
        """To approve or to reject."""
        if not is_among(self.target.user, self.approver):
            if self.rebuilds:
                raise Refused(
                    f"Request {self.id} rebuilds a dataset, so only the dataflow's owner, {self.approver}, "
                    f"can {action} it. You are {self.target.user}.",
                    "Ask them to.",
                )
            raise Refused(
                f"Only {self.approver} can {action} request {self.id}. You are {self.target.user}.",
                "Ask them to. Its author can edit the request to name another approver. "
                "In a cell: submit again with `--approver USER`.",
            )

    def approve(self) -> None:
        self.decide("approve")
        if is_among(self.approver, self.author) and not is_among(self.author, self.target.branch_owner):
            raise Refused(
                f"Only {self.target.branch_owner}, who owns the target, may approve their own request.",
                "Edit the request to name another approver. In a cell: submit again with `--approver USER`.",
            )

    def rehearse(self) -> None:
        if not is_among(
            self.target.user, *(people := dict.fromkeys((self.approver, self.target.branch_owner)))
        ):
            raise Refused(
                f"A rehearsal runs this code on the target's data, so only {' or '.join(people)} can start one. "
                f"You are {self.target.user}.",
                "Run it on your branch, and compare that with the target. In a cell: `%diff`.",
            )

    def resolve(self) -> None:
        self.source.must_own_branch("resolve its conflicts")

    def close(self) -> None:
        if not is_among(self.target.user, self.author, self.target.branch_owner, self.target.dataflow_owner):
            raise Refused(
                f"Only its author, {self.author}, or the target's owner can close request {self.id}.",
                "Leave a comment. In a cell: `%merge comment`.",
            )


def check_pending(request_id: int, status: RequestStatus) -> None:
    if not status.pending:
        raise Refused(
            f"Request {request_id} is {status}.",
            "Submit a new one. In a cell: `%merge submit --title TITLE`.",
        )


def check_submission(source: Standing, target: Standing) -> None:
    if source.role != "branch":
        hint = "Choose the branch that has the changes. In a cell: `%branch switch NAME`."
        raise Refused("You are on main, and a request comes from a branch.", hint)
    if source.branch == target.branch:
        raise Refused(
            "A branch cannot be merged into itself.",
            "Merge it into another. In a cell: leave out `--into` for production.",
        )
    source.must_own_branch("submit it")


def checked_approver(target: Standing, named: str) -> str:
    """The approver that the author, who is `target.user`, has named."""
    check_user_name(named)
    owner = target.branch_owner
    if is_among(named, owner):
        return owner
    if target.role == "branch":
        raise Refused(
            f"Only {owner}, who owns {target.branch!r}, can approve a merge into it.",
            "Name no approver. In a cell: leave out `--approver`.",
        )
    if is_among(named, target.user):
        raise Refused(
            f"Only {owner}, who owns {target.dataflow!r}, may approve their own request.",
            f"Name another approver, or none to ask {owner}.",
        )
    return named


def nothing_to_merge(source: str, target: str) -> Refused:
    return Refused(
        f"{source!r} has nothing that {target!r} lacks, so there is nothing to approve.",
        "Save a change first. Imported rows never merge, and a local variable only if it is promoted. "
        "In a cell: `--promote NAME`.",
    )


def nothing_to_revert(request_id: int, target: str) -> Refused:
    return Refused(
        f"Nothing of request {request_id} is left in {target!r} that a revert would undo.",
        "To change something else, start a branch.",
    )
