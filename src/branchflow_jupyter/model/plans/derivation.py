"""Names a column of a query's result by how it is computed, so that two texts can be seen to give the same one."""

from ..codec import digest
from .operators import Does, Operator


def derivations(plan: Operator, inputs: object) -> list[str]:
    """One for each column, or none if anything in the query is left to chance, as ties and sums of floats are.

    Two results whose columns have equal ones hold the same rows in those columns. `inputs` stands for what is read.
    """
    operators = list(plan.walk())
    certain = (Does.SCAN, Does.FILTER, Does.UNNEST, Does.UNION, Does.JOIN)
    if any(
        each.does not in certain or (each.does is Does.JOIN and "ASOF" in each.detail) for each in operators
    ):
        return []
    rows = [(each.does, each.detail, [term.key.hex() for term in each.deciding]) for each in operators]
    shared = digest(inputs, rows)
    return [digest(shared, column.key.hex())[:32] for column in plan.columns]
