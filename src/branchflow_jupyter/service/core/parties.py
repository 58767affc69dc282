"""The users and groups that a call names, and who may approve into a dataflow's production."""

from collections.abc import Sequence

from ...model import limits
from ...model.errors import Invalid
from ...model.parties import Party
from ...model.request_rights import Approvers
from ...state import rights, settings
from ...state.database import Tx
from .branch_views import BranchView


def parties_named(tx: Tx, texts: Sequence[str]) -> list[Party]:
    if len(texts) > limits.PARTIES:
        raise Invalid(f"At most {limits.PARTIES} users and groups can be named at a time.", "Use a group.")
    known = rights.everyone(tx)
    parties = (Party.parse(text).settled(known) for text in texts)
    return list({(each.name.lower(), each.kind): each for each in parties}.values())


def approvers_into(target: BranchView) -> Approvers | None:
    """None where the approver that a request names decides it: outside a team, and into a branch."""
    tx = target.tx
    if not (target.branch.is_main and settings.get(tx, "team")):
        return None
    parties = rights.approvers_of(tx, target.dataflow.id)
    return Approvers(
        target.dataflow.owner, parties, lambda user: rights.last_met(tx, user) and rights.person(tx, user)
    )
