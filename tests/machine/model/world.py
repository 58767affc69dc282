"""The whole project, and how an operation is applied to it."""

import copy

from . import corrections, data, edits
from .branches import Branch, Version
from .outcomes import Failure, Refusal, skip_if
from .tables import Value

DATAFLOWS = ("shop", "report")
VARIABLES = {"offset": 0, "day": 1}


class _Made(Value, frozenset):
    def __or__(self, other):
        return _Made({*self, *other})


class World:
    def __init__(self):
        self.branches = {
            f"{name}/main": Branch(self, f"{name}/main", Version({}), dict(VARIABLES)) for name in DATAFLOWS
        }
        self.library = set()
        self.conflicts = set()
        """Those that the last operation met."""
        self.stuck = None
        """If the last operation was a run that failed on a kept batch: the branch, the feed and the batch."""
        self.cases = frozenset()
        """The notable rules that the last operation met."""
        self.has_partitions = False
        self.made = _Made()
        """Each replace step with all that it has ever been computed from, also in runs that failed."""
        self.data_ids = {}
        """What the product says of the results of the operation in hand: by branch and name, a data id and rows."""
        self.history = None
        """Given a branch and a name, the tables of the versions that the product still keeps, newest first."""
        self.own_rebuilt = set()
        """Each branch and name whose own copy has been through a rebuild."""
        self.pinned = {}
        """The kind of each dataset that has been rebuilt or renamed. The model knows no more of one that changes it."""

    def pin(self, branch, name):
        self.pinned[name] = branch.definitions[name].kind
        skip_if(branch.definitions[name].orphan)
        for other in self.branches.values():
            self.check_pins(other, other.definitions)

    def check_pins(self, branch, definitions):
        for name, kind in self.pinned.items():
            if name.startswith("of_") == branch.address.startswith("report"):
                skip_if(name not in definitions or definitions[name].kind != kind)

    @property
    def has_readers(self):
        """Whether `report` has ever read the library, whose orphans then stay."""
        return self.branches["report/main"].version.parent is not None

    def after(self, verb, address, *arguments, data_ids=None, history=None, **options):
        """The world that an operation leaves, and whether it is "done", "refused" or "failed"."""
        skip_if(address not in self.branches)
        world = copy.deepcopy(self)
        world.conflicts, world.stuck, world.cases = set(), None, frozenset()
        world.data_ids, world.history = data_ids or {}, history
        rule = getattr(data, verb, None) or getattr(corrections, verb, None) or getattr(edits, verb)
        try:
            outcome = rule(world.branches[address], self, *arguments, **options) or "done"
            # `awaited` skips what is too intricate, and must do so before the product is asked.
            for branch in world.branches.values():
                for name in world.pinned.keys() & branch.definitions.keys():
                    branch.awaited(name)
            return world, outcome
        except (Refusal, Failure) as error:
            self.conflicts, self.stuck, self.made = world.conflicts, world.stuck, world.made
            return self, "refused" if isinstance(error, Refusal) else "failed"
        finally:
            world.data_ids, world.history = {}, None
