"""Who may do what to a request."""

from collections.abc import Callable
from dataclasses import dataclass

from .errors import Refused
from .names import check_user_name, is_among
from .parties import Party, Person, either
from .permissions import Standing
from .status import RequestStatus


@dataclass(frozen=True)
class Approvers:
    """Who may approve into a team's production."""

    owner: str
    parties: tuple[Party, ...]
    met: Callable[[str], Person | None]
    """Finds a user who has called."""

    def __str__(self) -> str:
        return either(dict.fromkeys([self.owner, *map(str, self.parties)]))

    def include(self, user: str) -> bool:
        person = self.met(user) or Person(user)
        return is_among(user, self.owner) or any(each.includes(person) for each in self.parties)

    def addressed_as(self, named: str) -> str | None:
        """The user or the group whom a request that names them waits for, unless they cannot approve it."""
        party = Party.parse(named)
        for each in (Party(self.owner, "user"), *self.parties):
            if each.may_be(party):
                return str(each)
        in_a_group = self.met(party.name) is None and any(each.kind != "user" for each in self.parties)
        return party.name if party.kind != "group" and (in_a_group or self.include(party.name)) else None


@dataclass(frozen=True)
class RequestRights:
    """Each method returns if the user may, and raises the refusal if not."""

    id: int
    author: str
    approver: str
    source: Standing
    target: Standing
    reserved: str | None = None
    """What it does that only the dataflow's owner can approve."""
    approvers: Approvers | None = None
    """With these, any of them can stand in for the one whom it names."""

    @property
    def _may_decide(self) -> bool:
        user = self.target.user
        if self.approvers is None or self.reserved:
            return is_among(user, self.approver)
        if is_among(user, self.author):
            return is_among(user, self.approvers.owner)
        return self.approvers.include(user)

    def decide(self, action: str) -> None:
        """To approve or to reject."""
        if not self._may_decide:
            if self.reserved:
                raise Refused(
                    f"Request {self.id} {self.reserved}, so only the dataflow's owner, {self.approver}, "
                    f"can {action} it. You are {self.target.user}.",
                    "Ask them to.",
                )
            if self.approvers and self.approvers.include(self.target.user):
                raise Refused(
                    f"Only {self.approvers.owner}, who owns the target, may {action} their own request.",
                    "Ask another approver to.",
                )
            if self.approvers:
                raise Refused(
                    f"Only {self.approvers} can {action} request {self.id}. You are {self.target.user}.",
                    f"Ask them to, or ask {self.approvers.owner} to make you an approver. "
                    "In a cell: `%dataflow set --approvers USER`.",
                )
            raise Refused(
                f"Only {self.approver} can {action} request {self.id}. You are {self.target.user}.",
                "Ask them to. Its author can edit the request to name another approver. "
                "In a cell: submit again with `--approver USER`.",
            )

    def approve(self) -> None:
        self.decide("approve")
        if is_among(self.target.user, self.author) and not is_among(self.author, self.target.branch_owner):
            raise Refused(
                f"Only {self.target.branch_owner}, who owns the target, may approve their own request.",
                "Edit the request to name another approver. In a cell: submit again with `--approver USER`.",
            )

    def rehearse(self) -> None:
        if not (self._may_decide or is_among(self.target.user, self.target.branch_owner)):
            people = dict.fromkeys((self.approver, self.target.branch_owner))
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


def checked_approver(target: Standing, named: str, approvers: Approvers | None = None) -> str:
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
    if approvers is None:
        return named
    if (addressed := approvers.addressed_as(named)) is None:
        raise Refused(
            f"Only {approvers} can approve into the production of {target.dataflow!r}, and {named} cannot.",
            f"Name one of them, or ask {owner} to add {named}. In a cell: `%dataflow set --approvers USER`.",
        )
    return addressed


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
