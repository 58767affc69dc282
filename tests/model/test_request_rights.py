import pytest

from branchflow_jupyter.model.permissions import Standing
from branchflow_jupyter.model.request_rights import RequestRights, check_submission, checked_approver

from .definitions import assert_refusal, outcome

PEOPLE = ("owner", "author", "approver", "keeper", "other")


def on(branch, user):
    """`owner` has the dataflow, `author` the branch `fix`, and `keeper` the branch `shared`."""
    owner = {"main": "owner", "fix": "author", "shared": "keeper"}[branch]
    return Standing(user, "shop", "owner", branch, owner, "production" if branch == "main" else "branch")


@pytest.mark.parametrize(
    ("target", "approver", "action", "allowed"),
    [
        ("main", "approver", "approve", {"approver"}),
        ("main", "author", "approve", set()),
        ("main", "approver", "rehearse", {"approver", "owner"}),
        ("main", "approver", "resolve", {"author"}),
        ("main", "approver", "close", {"author", "owner"}),
        ("shared", "keeper", "approve", {"keeper"}),
        ("shared", "keeper", "rehearse", {"keeper"}),
        ("shared", "keeper", "close", {"author", "keeper", "owner"}),
    ],
)
def test_who_may(target, approver, action, allowed):
    def may(user):
        return not outcome(
            getattr(RequestRights(1, "author", approver, on("fix", user), on(target, user)), action)
        )

    assert set(filter(may, PEOPLE)) == allowed


@pytest.mark.parametrize(
    ("user", "target", "named", "refusal"),
    [
        ("author", "main", "other", None),
        ("owner", "main", "owner", None),
        ("author", "main", "author", "may approve their own"),
        ("author", "shared", "keeper", None),
        ("author", "shared", "other", "Only keeper"),
    ],
)
def test_who_can_be_named(user, target, named, refusal):
    assert_refusal(lambda: checked_approver(on(target, user), named), refusal)


@pytest.mark.parametrize(
    ("user", "source", "target", "refusal"),
    [
        ("author", "fix", "main", None),
        ("author", "fix", "shared", None),
        ("owner", "fix", "main", "Only author"),
        ("owner", "main", "fix", "comes from a branch"),
        ("author", "fix", "fix", "into itself"),
    ],
)
def test_what_can_be_submitted(user, source, target, refusal):
    assert_refusal(lambda: check_submission(on(source, user), on(target, user)), refusal)
