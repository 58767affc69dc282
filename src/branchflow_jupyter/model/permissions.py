"""Who may change what."""

from dataclasses import dataclass
from typing import Literal

from .errors import Refused
from .names import is_among

Role = Literal["draft", "production", "branch"]


@dataclass(frozen=True)
class Standing:
    """A user on a branch."""

    user: str
    dataflow: str
    dataflow_owner: str
    branch: str
    branch_owner: str
    role: Role

    def must_own_dataflow(self, action: str) -> None:
        if not is_among(self.user, self.dataflow_owner):
            raise Refused(
                f"Only {self.dataflow_owner}, who owns {self.dataflow!r}, can {action}. You are {self.user}.",
                "Ask them to, or to make you its owner with `%dataflow set --owner USER`.",
            )

    def must_own_branch(self, action: str) -> None:
        if not is_among(self.user, self.branch_owner):
            place = f"the branch {self.branch!r}" if self.role == "branch" else repr(self.dataflow)
            start = (
                f"%branch create NAME --from {self.branch}"
                if self.role == "branch"
                else "%branch create NAME"
            )
            raise Refused(
                f"Only {self.branch_owner}, who owns {place}, can {action}. You are {self.user}.",
                "Ask them to." if self.role == "draft" else f"Start a branch of your own with `{start}`.",
            )

    def must_own_either(self, action: str) -> None:
        if not is_among(self.user, self.dataflow_owner):
            self.must_own_branch(action)

    def must_be_able_to_edit(self) -> None:
        if self.role == "production":
            raise Refused(
                f"{self.dataflow!r} is in production, where definitions change only by an approved request.",
                "Start a branch with `%branch create NAME`, make the change there, then use `%merge submit`.",
            )
        self.must_own_branch("edit it")
