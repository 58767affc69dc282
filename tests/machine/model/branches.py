"""What a branch has, what it reads, and what is stale there."""

import itertools
from dataclasses import dataclass, field, replace

from .definitions import check_inputs, feeds, input_of, upstream, way_to
from .lines import is_query, pending, starts_with
from .outcomes import refuse_if, skip_if
from .tables import Part, Table, Value

_clock = itertools.count()


@dataclass(frozen=True, eq=False)
class Version(Value):
    definitions: dict
    parent: "Version | None" = None
    merged: "Version | None" = None
    time: int = field(default_factory=lambda: next(_clock))

    def line(self):
        """It and the versions before it on its branch, newest first."""
        return [self, *(self.parent.line() if self.parent else ())]

    def ancestors(self):
        found, unseen = set(), [self]
        while unseen:
            if (version := unseen.pop()) and version not in found:
                found.add(version)
                unseen += [version.parent, version.merged]
        return found

    def base_with(self, other):
        return max(self.ancestors() & other.ancestors(), key=lambda version: version.time)


@dataclass(eq=False)
class Branch:
    world: object
    address: str
    """As `dataflow/branch`."""
    version: Version
    globals: dict
    production: "Branch | None" = None
    """None on `main` itself."""
    deployed: bool = False
    locals: dict = field(default_factory=dict)
    own: dict = field(default_factory=dict)
    waiting: dict = field(default_factory=dict)
    """For a step, the feed's name and table of each batch that is kept for it, oldest first."""
    merges: tuple = ()
    """The versions that approved requests made, and that have not been reverted."""
    reverts: dict = field(default_factory=dict)
    """In production, for a version that was reverted, the one that did it."""
    landed: tuple = ()
    """The versions that its own requests made in production."""
    undone: frozenset = frozenset()
    """Those of them that were reverted since it last merged or updated."""
    rewound: dict = field(default_factory=dict)
    """During a run, a feed as it was for a batch that waited."""

    @property
    def definitions(self):
        return self.version.definitions

    @property
    def variables(self):
        return self.globals | self.locals

    def is_reverted(self, version):
        """A revert no longer counts once it is itself reverted."""
        return version in self.reverts and not self.is_reverted(self.reverts[version])

    def home_of(self, name):
        """The branch that has the rows of `name`, and what it calls them."""
        if "." in name:
            dataflow, name = name.split(".")
            return self.world.branches[f"{dataflow}/main"], name
        return self if name in self.own else self.production or self, name

    def definition_of(self, name):
        home, name = self.home_of(name) if "." in name else (self, name)
        return home.definitions[name]

    def is_append(self, name):
        return self.definition_of(name).append

    def read(self, name):
        """Its own copy, or else production's, or None if it is not run."""
        if name in self.rewound:
            return self.rewound[name]
        if self.awaited(name) is not None:
            return None
        home, local = self.home_of(name)
        table = home.own.get(local)
        return table if table and (home is self or "." in name or self._inherits(name, table)) else None

    def last_rows(self, name):
        """Its own or production's, whether or not it reads them."""
        home, local = self.home_of(name)
        return home.own.get(local)

    def awaited(self, name):
        """The rebuilds that its rows have yet to go through. If there are none, it may still await the run."""
        if name not in self.definitions or not (table := self.last_rows(name)):
            return None
        found = pending(self.definitions[name].rebuilds, table.rebuilds)
        skip_if(found and found[1:] and not all(map(is_query, found)))
        return found

    def is_behind(self, name):
        theirs = self.production and self.production.definitions.get(name)
        return bool(theirs) and not starts_with(self.definitions[name].rebuilds, theirs.rebuilds)

    def check_writable(self, name):
        refuse_if(self.is_behind(name), "production has rebuilt it since")
        refuse_if(self.awaited(name) is not None, "it has yet to be rebuilt")

    def take_productions_place(self, name):
        """Unless the feed is the branch's own, a copy of a step has yet to take what production's has."""
        if (feed := feeds(self.definitions).get(name)) and feed not in self.own:
            self.waiting[name] = self.production.waiting.get(name, ())

    def _inherits(self, name, table):
        definition = self.definitions[name]
        return self._computes_as_production(name) if definition.code else definition.can_have(table)

    def _computes_as_production(self, name):
        code, theirs = self.definitions[name].code, self.production.definitions.get(name)
        if not code:
            return True
        if not theirs or code != theirs.code:
            return False
        if code.values(self.variables) != code.values(self.production.variables):
            return False
        if code.input not in self.definitions:
            return True
        here, there = self.read(code.input), self.production.own.get(code.input)
        same_rows = here and there and here.identity == there.identity
        return bool(same_rows) and self._computes_as_production(code.input)

    def schema(self, name):
        table = self.own.get(name) or (self.production and self.production.own.get(name))
        return table.schema if table and (name in self.own or self._is_kin(name, table)) else frozenset()

    def _is_kin(self, name, table):
        return self.definitions[name].code or self.definitions[name].can_have(table)

    def recipe(self, name):
        code = self.definitions[name].code
        read = code.input and self.read(code.input)
        return code, code.values(self.variables), read and read.identity

    def is_stale(self, name):
        """Or not run."""
        table, code = self.read(name), self.definitions[name].code
        if name in self.own and self.is_behind(name):
            return True
        if not table or not code:
            return not table
        if table.recipe is None or self.waits_for(name):
            return True
        changed = self.untaken(name, table) if self.is_append(name) else table.recipe != self.recipe(name)
        return bool(changed) or (code.input in self.definitions and self.is_stale(code.input))

    def batch_in(self, name):
        """The batch that the rows of a replace dataset come from."""
        if "." in name and name not in self.rewound:
            home, name = self.home_of(name)
            return home.batch_in(name)
        if input_of(self.definitions, name) and not self.is_stale(name):
            return self.batch_in(input_of(self.definitions, name))
        return (table := self.read(name)) and table.batch

    def untaken(self, name, table):
        """The parts that a step's feed has now, and that `table` lacks wholly or partly."""
        feed = way_to(self.definitions, name)[0]
        if not (rows := self.read(feed)):
            return []
        if self.is_append(feed):
            return [part for part in rows.parts if part.rows and not all(map(table.holds, part.batches))]
        batch = self.batch_in(feed)
        return [Part((batch,), ())] if batch and not table.holds(batch) else []

    def waits_for(self, name):
        if not input_of(self.definitions, name):
            return []
        feed, held = way_to(self.definitions, name)[0], self.own.get(name, Table())
        kept = self.waiting.get(name, ())
        return [table for source, table in kept if source == feed and not held.holds(table.batch)]

    def define(self, definitions, *, restoring=False, merged=None):
        """Make a version, and let go of the rows that no longer belong."""
        before = self.definitions
        if definitions == before and not merged:
            return
        self.world.check_pins(self, definitions)
        check_inputs(definitions, self.world.library)
        self._check_feeds_are_drained(definitions)
        for name in before | definitions:
            old, new, table = before.get(name), definitions.get(name), self.own.get(name)
            foreign = new and table and not self.deployed and not new.can_have(table)
            foreign = foreign or (new and table and not starts_with(new.rebuilds, table.rebuilds))
            if old != new and (foreign or not (restoring or (old and new))):
                self.own.pop(name, None)
                if not (new and new.rebuilds and feeds(definitions).get(name) in self.own):
                    self.waiting.pop(name, None)
            if not (new and new.code):
                self.waiting.pop(name, None)
        for name, feed in feeds(definitions).items():
            is_rebuilt = name in before and before[name].rebuilds != definitions[name].rebuilds
            if is_rebuilt and self.production and not self.own.keys() & {name, feed}:
                self.waiting.pop(name, None)
        self._forget_other_code(definitions)
        self.version = Version(definitions, self.version, merged)

    def _forget_other_code(self, definitions):
        """Rows of earlier code are no longer known for what it gives, once a name in it has changed."""
        was = self.definitions
        renamed = {
            name for name in was.keys() & definitions.keys() if was[name].called != definitions[name].called
        }
        for name, table in self.own.items():
            code = name in was and was[name].code
            if (
                table.recipe
                and table.recipe[0] != code
                and {code and code.input, table.recipe[0].input} & renamed
            ):
                self.own[name] = replace(
                    table, recipe=(replace(table.recipe[0], add=object()), *table.recipe[1:])
                )

    def _check_feeds_are_drained(self, definitions):
        old, new = feeds(self.definitions), feeds(definitions)
        for name in old.keys() & new.keys():
            if old[name] != new[name] and self.own.get(name, Table()).recipe:
                for step in old.keys() & upstream(self.definitions, name):
                    behind = self.waits_for(step) or self.untaken(step, self.read(step) or Table())
                    refuse_if(behind, "a batch waits in the old feed")
