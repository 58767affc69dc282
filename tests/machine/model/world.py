"""The whole project, and how an operation is applied to it."""

import copy

from . import data, edits
from .branches import Branch, Version
from .outcomes import Failure, Refusal, skip_if

DATAFLOWS = ("shop", "report")
VARIABLES = {"offset": 0, "day": 1}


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

    @property
    def has_readers(self):
        """Whether `report` has ever read the library, whose orphans then stay."""
        return self.branches["report/main"].version.parent is not None

    def after(self, verb, address, *arguments, **options):
        """The world that an operation leaves, and whether it is "done", "refused" or "failed"."""
        skip_if(address not in self.branches)
        world = copy.deepcopy(self)
        world.conflicts, world.stuck = set(), None
        rule = getattr(data, verb, None) or getattr(edits, verb)
        try:
            return world, rule(world.branches[address], self, *arguments, **options) or "done"
        except (Refusal, Failure) as error:
            self.conflicts, self.stuck = world.conflicts, world.stuck
            return self, "refused" if isinstance(error, Refusal) else "failed"
