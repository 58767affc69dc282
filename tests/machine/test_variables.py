"""Random promotions, open requests and reverts of two variables, held against the manual's rule."""

import random
from collections import Counter

import pytest

from branchflow_jupyter import Refused

from ..support import column

NAMES = ("x", "y")


class Promotions:
    """Every value is new, so none is ever equal to another by chance."""

    def __init__(self, dataflow):
        self.dataflow, self.values = dataflow, iter(range(1, 10_000))
        self.production = dict.fromkeys(NAMES, 0)
        self.known = {}
        """For a branch, production's values as it began, or as its own requests left them."""
        self.open, self.approved, self.counts = {}, [], Counter()

    def submit(self, chance):
        name, variable, value = chance.choice("ab"), chance.choice(NAMES), next(self.values)
        if name not in self.known or (name not in self.open and chance.random() < 0.3):
            if name in self.known:
                self.dataflow.branch(name).delete()
            self.dataflow.create_branch(name, again=True)
            self.known[name] = dict(self.production)
        branch = self.dataflow.branch(name)
        branch.set_variable(variable, value)
        self.open[name] = branch.submit("Promote", promote=[variable]), variable, value

    def approve(self, chance):
        if self.open:
            request, variable, value = self.open.pop(name := chance.choice(sorted(self.open)))
            earlier = self.production[variable]
            if self._decide(request, variable, value, self.known[name][variable], chance):
                self.known[name][variable] = value
                self.approved.append((request, variable, earlier, value, self.known[name]))

    def revert(self, chance):
        if self.approved:
            request, variable, earlier, value, known = self.approved.pop(chance.randrange(len(self.approved)))
            if self.production[variable] != earlier and self._decide(
                request.revert(), variable, earlier, value, chance
            ):
                self.counts["reverted"] += 1
                known[variable] = earlier

    def _decide(self, request, variable, value, expected, chance):
        """Whether it was approved."""
        request, overwrites = request.show(), self.production[variable] != expected
        assert [each.name for each in request.conflicts] == [variable] * overwrites
        self.counts["conflict" if overwrites else "clean"] += 1
        if overwrites:
            with pytest.raises(Refused):
                request.approve()
            if chance.random() < 0.4:
                request.close()
                return False
            request.resolve(variable, "mine")
        request.show().approve()
        self.production[variable] = value
        return True


@pytest.mark.parametrize("seed", range(3))
def test_no_request_overwrites_another_branchs_value_unasked(project, seed):
    dataflow, chance = project.create_dataflow("shop"), random.Random(seed)
    for name in NAMES:
        dataflow.main.set_variable(name, 0)
    dataflow.main.transform("both", "select $x::bigint as x, $y::bigint as y")
    dataflow.deploy()
    machine = Promotions(dataflow)

    for _ in range(70):
        chance.choice([machine.submit, machine.submit, machine.approve, machine.approve, machine.revert])(
            chance
        )
        assert {name: column(dataflow.main, "both", name)[0] for name in NAMES} == machine.production

    assert set(machine.counts) == {"conflict", "clean", "reverted"}
