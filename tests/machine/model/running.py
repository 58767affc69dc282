"""Runs: one step after another, each for the batches that waited and then for what its input holds now."""

from dataclasses import dataclass, field, replace
from itertools import groupby

from . import rebuilding, waiting
from .branches import Branch
from .definitions import downstream, feeds, input_of, upstream, way_to
from .keyed import own_columns, taking
from .outcomes import Failure
from .sameness import identified
from .tables import Part, Row, Table


@dataclass
class Run:
    branch: Branch
    forced: set = field(default_factory=set)
    """These execute though they are up to date. An append step is then only tried."""
    named: set = field(default_factory=set)
    """Of these, a replace step whose partitions differ from production's gets a copy of the rows it inherits."""
    affected: set = field(default_factory=set)
    """Of these, an append step is tried if its columns may have changed."""
    failed: set = field(default_factory=set)
    stuck: dict = field(default_factory=dict)
    """For a step that failed on a batch that waited, the feed and that batch."""
    displaced: dict = field(default_factory=dict)
    """For a step, the untaken rows that its extractor still holds. They are not kept, so they cannot be dropped."""
    passed: list = field(default_factory=list)
    """What replace steps made of the batches that wait for other dataflows."""
    direct: bool = True
    """Whether no step has had to make up for an earlier batch."""

    def execute(self, targets):
        branch, definitions = self.branch, self.branch.definitions
        own, kept = dict(branch.own), dict(branch.waiting)
        names = self._with_upstream(targets)
        extractors = {name for name in names if not input_of(definitions, name) and self._is_due(name)}
        fed = {name: feed for name, feed in feeds(definitions).items() if feed in extractors}
        blanks = self._rebuild({other for name in (*targets, *fed) for other in upstream(definitions, name)})
        for name, feed in fed.items():
            if branch.own.get(name, Table()).recipe and branch.untaken(name, branch.own[name]):
                self.displaced[name] = branch.read(feed)
                branch.waiting[name] = (*kept.get(name, ()), (feed, self.displaced[name]))
        self.direct = not any(branch.waiting.values())
        for name in sorted(names | self._with_upstream(fed), key=lambda n: len(upstream(definitions, n))):
            try:
                if self.failed & {name, input_of(definitions, name)}:
                    raise Failure
                self._step(name)
            except Failure:
                self.failed.add(name)
        # An extractor and the append steps that it feeds are all kept or none.
        starved = {feed for name, feed in fed.items() if name in self.failed} - self.failed
        unfilled = {name for name, table in blanks.items() if branch.own[name] is table}
        for name in downstream(definitions, starved) | unfilled:
            for now, then in ((branch.own, own), (branch.waiting, kept)):
                now.pop(name, None)
                now |= {name: then[name]} if name in then else {}
        return self

    def _rebuild(self, names):
        """That comes before all else. Returns the blanks that it leaves for steps to fill."""
        own, due = self.branch.own, sorted(name for name in names if self.branch.awaited(name) is not None)
        for name in due:
            rebuilding.check(self.branch, name)
        for name in due:
            try:
                rebuilding.rebuild(self.branch, name)
            except Failure:
                self.failed.add(name)
        return {name: own[name] for name in due if name not in self.failed and own[name].was_blanked}

    def _with_upstream(self, names):
        definitions = self.branch.definitions
        found = {other for name in names for other in upstream(definitions, name)}
        return {name for name in found if name in definitions and definitions[name].code}

    def _is_due(self, name):
        return name in self.forced or self.branch.is_stale(name)

    def _step(self, name):
        branch = self.branch
        if branch.is_behind(name) and self._is_due(name):
            raise Failure
        had_waiting = bool(branch.waits_for(name))
        for table in branch.waits_for(name):
            self._catch_up(name, table)
        if not branch.is_append(name):
            if self._is_due(name):
                self._replace(name)
            table, wanted = branch.read(name), branch.definitions[name].partition_by
            if table.partitioned_by != wanted and (name in branch.own or name in self.named):
                branch.own[name] = replace(table, partitioned_by=wanted)
            return
        read = input_of(branch.definitions, name)
        if read in branch.definitions and branch.definitions[read].source and not branch.read(read):
            raise Failure
        held = branch.own.get(name)
        reshaped = name in self.affected and held and held.shape != self._shape(name)
        if branch.is_stale(name) and (parts := branch.untaken(name, held or Table())):
            self._take(name, parts)
        elif (branch.is_stale(name) and not (held and held.recipe)) or name in self.forced or reshaped:
            self._try(name)
        if had_waiting or branch.own.get(name) is not held:
            waiting.release(branch, name)

    def _catch_up(self, name, table):
        branch = self.branch
        feed, *between = way_to(branch.definitions, name)
        now = branch.read(feed) or Table(columns=table.columns & branch.schema(feed))
        columns = now.columns if table.columns <= now.columns else table.columns & now.schema
        branch.rewound = {feed: table.showing(columns)}
        try:
            self._refresh(between)
            if branch.is_append(name):
                self._take(name, [Part((table.batch,), ())])
            else:
                self._replace(name)
                self.passed.append(((branch.address, name), branch.own[name]))
            branch.waiting[name] = tuple(each for each in branch.waiting[name] if each[1] is not table)
        except Failure:
            if table is not self.displaced.get(name):
                self.stuck[name] = feed, table.batch
            raise
        finally:
            branch.rewound = {}
            self._refresh(between)

    def _refresh(self, names):
        for name in names:
            if not (table := self.branch.read(name)) or table.recipe != self.branch.recipe(name):
                self._replace(name)

    def _compute(self, name, rows=None):
        """The step's rows for some rows of its input, by default all."""
        code = self.branch.definitions[name].code
        if not (read := self.branch.read(code.input) if code.input else Table()):
            raise Failure
        return code.apply(read.rows if rows is None else rows, read.columns, self.branch.variables)

    def _write(self, name, table, **fields):
        branch = self.branch
        definition = branch.definitions[name]
        table = table.showing(definition.code.columns | own_columns(definition.mode), branch.schema(name))
        table = replace(table, partitioned_by=definition.partition_by, rebuilds=definition.rebuilds)
        table = replace(table, data=object()) if table.was_blanked else table
        branch.own[name] = replace(table, recipe=branch.recipe(name), was_reset=False, **fields)

    def _replace(self, name):
        branch, rows = self.branch, self._compute(name)
        code, files = branch.definitions[name].code, (branch.read(name) or Table()).files
        if code.input:
            table = Table(rows, batch=branch.batch_in(code.input), files=files)
            self._write(name, identified(branch, name, table, forced=name in self.forced, direct=self.direct))
            return
        last = branch.own.get(name) or (branch.production and branch.production.own.get(name)) or Table()
        batch, last_rows, last_columns = last.fetched or (None, (), code.columns)
        shared = code.columns & last_columns
        if rows and _on(shared, rows) != _on(shared, last_rows):
            # Rows that it never gave before are the same batch wherever it gives them.
            content = (rows, code.columns)
            batch = (batch, rows) if last.batch_of(content) else content
            files += ((content, batch),) * (batch is content)
        fetched = (batch, rows, code.columns) if rows else last.fetched
        table = Table(rows, data=(rows, code.columns), batch=batch if rows else None, fetched=fetched)
        self._write(name, table, files=files)

    def _shape(self, name):
        code, values, _ = self.branch.recipe(name)
        if not (read := self.branch.read(code.input)):
            raise Failure
        return code, values, read.columns

    def _take(self, name, parts):
        held = self.branch.own.get(name, Table())
        if any(held.holds(batch) for part in parts for batch in part.batches):
            raise Failure  # It has only some of the batches that its feed took in one go.
        definition = self.branch.definitions[name]
        for group in self._groups(name, parts):
            rows = self._compute(name, [row for part in group for row in part.rows] or None)
            taken = Part(tuple(batch for part in group for batch in part.batches), rows)
            held = taking(held, definition.mode, taken, definition.code.columns)
        self._write(name, held, shape=self._shape(name))

    def _groups(self, name, parts):
        """One at a time if a keyed dataset is to have them. Otherwise so that no reader has only some of a group."""
        below = self._below(name)
        if any(branch.definitions[each].keyed for branch, each in below):
            return [[part] for part in parts]
        tables = [branch.own[each] for branch, each in below if each in branch.own]
        return [list(group) for _, group in groupby(parts, lambda p: [t.holds(p.batches[0]) for t in tables])]

    def _below(self, name):
        """The datasets downstream: on this branch and, from production, in other dataflows."""
        branch = self.branch
        names = downstream(branch.definitions, [name])
        found = [(branch, each) for each in names]
        addresses = {f"{branch.address.partition('/')[0]}.{each}" for each in names}
        for other in branch.world.branches.values() if branch.deployed else ():
            if not other.production:
                found += [(other, each) for each in downstream(other.definitions, addresses)]
        return found

    def _try(self, name):
        """With no batch to take, it runs on the last one for its columns alone."""
        branch = self.branch
        read = branch.read(input_of(branch.definitions, name)) or Table()
        self._compute(name, next((part.rows for part in reversed(read.parts) if part.rows), None))
        if name in branch.own or branch.is_stale(name):
            self._write(name, branch.own.get(name, Table()), shape=self._shape(name))


def _on(columns, rows):
    return [[getattr(row, column) for column in Row._fields if column in columns] for row in rows]
