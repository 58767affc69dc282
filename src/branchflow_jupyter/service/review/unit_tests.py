"""The tests that a request must pass."""

from ...api.unit_tests import Verdict
from ...model import proposals as rules
from ...model.definitions import UnitTest
from ...model.unit_tests.selection import touched
from ..core.outlooks import Around
from ..running.unit_tests.verdicts import Prepared, prepare
from .proposals import Proposal

WHERE_TO_LOOK = "The request shows how. Correct the code or the test on its branch."


def tests_of(proposal: Proposal) -> list[UnitTest]:
    before, merged = proposal.target.definitions, proposal.definitions
    if not merged.tests:
        return []
    wanted = rules.wanted(before, merged, proposal.changes, proposal.promoted, proposal.arriving)
    return touched(merged, proposal.changes, wanted.reshaped)


def prepared_for(proposal: Proposal, *, approved: bool = False) -> list[Prepared | Verdict]:
    """On the merged code, with the target's variables. The source's runs tell the columns of its Python steps."""
    if not (tests := tests_of(proposal)):
        return []
    outlook = Around(proposal.target).outlook(proposal.readings(), [proposal.source.readings])
    return prepare(proposal.target, outlook, tests, approved=approved)
