"""Finds the least that a replace step has to compute to get the rows of a whole run."""

from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ...engines.pool import RunWorkers
from ...model import ways
from ...model.codec import digest, encode
from ...model.definitions import Language, Transformation, whole_text
from ...model.errors import BranchflowError, listed
from ...model.filesets import DataFile, FileChange
from ...model.modes import NewRows
from ...model.partitions import Partition, fits
from ...model.plans.columns import columns_used, meaning
from ...model.plans.derivation import derivations
from ...model.plans.operators import Does, Operator, read_plan
from ...model.plans.row_wise import Narrowing, narrowing
from ...model.plans.separable import Separation, separation
from ...model.reading import Readings
from ...model.results import Recipe, Result
from ...model.sql_order import columns_named, order_matters
from ...model.sql_tree import folded
from ...model.types import Schema
from ...model.variables import Value
from ...model.ways import Kept, Partial, Way, Whole
from ...state import filesets, results
from ...state.database import Cache
from ...worker.protocol import Bind, Bound, ChangesFound, FindChanges, Sql, Table
from ..core.access import may_read
from ..core.project import Project
from ..core.workers import ask

_PLANS: Cache[tuple[Operator | None]] = Cache(2_000)
_MANY_ROWS = 100_000
_UNCLEAR = "its query has a part that cannot be analysed"


@dataclass(frozen=True)
class Refresher:
    project: Project
    workers: RunWorkers | None
    step: Transformation
    variables: Mapping[str, Value]
    engine: str
    inputs: Mapping[str, Result]
    recipe: Recipe
    partition_by: tuple[str, ...]
    bases: tuple[Result, ...]
    """The results that it may start from, the likeliest first."""
    order_matters: Callable[[], bool]

    @classmethod
    def of(
        cls,
        project: Project,
        workers: RunWorkers | None,
        readings: Readings,
        name: str,
        variables: Mapping[str, Value],
        engine: str,
        proposed: Result | None = None,
    ) -> "Refresher":
        """`proposed` is the result of the branch that is being merged."""
        step, reading = readings.definitions.transformations[name], readings[name]
        theirs = readings.production.results.get(name) if readings.production else None
        held = (reading.result, theirs, proposed if step.pure else None)
        bases = {each.id: each for each in held if each and each.generation == reading.generation}
        return cls(
            project=project,
            workers=workers,
            step=step,
            variables=variables,
            engine=engine,
            inputs={other: rows for other in step.inputs if (rows := readings[other].result)},
            recipe=readings.recipe(step),
            partition_by=reading.dataset.partition_by if reading.dataset else (),
            bases=tuple(bases.values())[: None if step.pure else 1],
            order_matters=partial(order_matters, readings.definitions, step),
        )

    def way(self) -> Way:
        wholes = []
        for base in self.bases:
            try:
                found = self._from(base)
            except BranchflowError:
                found = Whole("the change of its inputs could not be worked out")
            if not isinstance(found, Whole):
                return found
            wholes.append(found)
        return wholes[0] if wholes else Whole("it has no earlier result")

    def foreseen(self, waiting: Set[str]) -> str:
        """What can be said before the inputs `waiting` have been written."""
        whys = {base: ways.why_no_base(base, self.recipe, self.engine) for base in self.bases}
        if (base := next((each for each, why in whys.items() if not why), None)) is None:
            return str(Whole(next(filter(None, whys.values()), "it has no earlier result")))
        unless = "unless nothing that it reads changes"
        if why := self._why_not_in_part(base):
            return f"{Whole(why)}, {unless}"
        if len(self.inputs) < len(self.step.inputs) or (plan := self._plan({})) is None:
            return f"{Whole(_UNCLEAR)}, {unless}"
        assert base.recipe is not None
        changed = {
            *waiting,
            *(name for name, _ in set(base.recipe.inputs) - set(self.recipe.inputs)),
        } & plan.inputs
        if not changed:
            return str(Kept(base))
        apart = separation(plan, base.visible, base.partitioning, changed) if base.partitioning else None
        if isinstance(apart, Separation):
            return f"only the partitions that the change of {listed(sorted(changed))} touches"
        if isinstance(narrowed := self._narrowing(plan, changed), str):
            return f"{Whole(apart or f'{narrowed}, and has no partitions')}, {unless}"
        return f"only the new rows, if rows are only added to {listed(sorted(changed))}, and otherwise whole"

    def _why_not_in_part(self, base: Result) -> str | None:
        moves = not fits(base.partitioning, self.partition_by)
        return ways.why_never_in_part(self.step) or (
            "its partitions are declared otherwise" if moves else None
        )

    def _from(self, base: Result) -> Way:
        if isinstance(
            earlier := ways.why_no_base(base, self.recipe, self.engine) or self._earlier(base), str
        ):
            return Whole(earlier)
        never = self._why_not_in_part(base)
        for name, before in earlier.items() if never or not base.partitioning else ():
            if self._plainly_differs(before, self.inputs[name], may_grow=not never):
                return Whole(never or _replaced(name))
        plan = self._plan({})
        used = self._used(plan, {})
        if reshaped := [name for name, rows in earlier.items() if rows.visible != self.inputs[name].visible]:
            then = self._plan(earlier)
            if not (plan and then and meaning(plan) == meaning(then) and used == self._used(then, earlier)):
                return Whole(never or f"it reads columns of {reshaped[0]!r} that came or went")
        unproved = {
            name: rows
            for name, rows in earlier.items()
            if name in used and not self._same(name, rows, used[name])
        }
        if isinstance(changed := self._changes(base, unproved), str):
            return Whole(changed)
        found = self._in_part(base, None if never else plan, changed, used)
        if isinstance(found, Whole):
            different = {name: each for name, each in changed.items() if self._differs(each, used[name])}
            found = (
                found
                if different == changed
                else self._in_part(base, None if never else plan, different, used)
            )
        return Whole(never) if never and isinstance(found, Whole) else found

    def _earlier(self, base: Result) -> dict[str, Result] | str:
        """The results that `base` read, of the inputs that have changed since."""
        assert base.recipe is not None
        read = zip(base.recipe.inputs, base.read, strict=True)
        changed = {name: (was, each) for (name, was), each in read if self.inputs[name].identity != was}
        found = results.recall(self.project.db, [each for _, each in changed.values()])
        for name, (identity, result_id) in changed.items():
            if result_id not in found or found[result_id].identity != identity:
                return _gone(name)
        if not may_read(self.project, base, *found.values()):
            return "its earlier result was made from rows that are not granted"
        # A pure step with nothing changed would have been reused, unless `verify` found its files damaged.
        if self.step.pure and not changed:
            return "its earlier result cannot be reused"
        return {name: found[result_id] for name, (_, result_id) in changed.items()}

    def _plainly_differs(self, before: Result, now: Result, *, may_grow: bool) -> bool:
        """Whether an input rules out all but a whole run, as far as can be told with no work."""
        if before.row_count != now.row_count:
            return not (may_grow and now.row_count > before.row_count)
        differing = set(map(folded, ways.differing_columns(before, now)))
        return bool(
            differing
            and (
                self.step.language is Language.PYTHON
                or differing & columns_named(self.step.sql, self.step.macros)
            )
        )

    def _same(self, name: str, before: Result, columns: Schema) -> bool:
        return ways.derived_alike(before, self.inputs[name], columns) and not self.order_matters()

    def _changes(self, base: Result, earlier: Mapping[str, Result]) -> dict[str, FileChange] | str:
        changes: dict[str, FileChange] = {}
        with self.project.db.read() as tx:
            if not self.project.warehouse.has_all(results.files_of(tx, base)):
                return "files of its earlier result are missing"
            for name, before in earlier.items():
                if (change := filesets.change_between(tx, before.files, self.inputs[name].files)) is None:
                    return _gone(name)
                changes |= {name: change} if change else {}
        return changes

    def derivation(self, rows: NewRows) -> tuple[tuple[int, str], ...]:
        """Only of many rows, where comparing them would cost more than reading the query does."""
        found = []
        with suppress(BranchflowError):
            if (
                rows.count >= _MANY_ROWS
                and not ways.why_never_in_part(self.step)
                and (plan := self._plan({}))
            ):
                found = derivations(plan, (self.recipe.inputs, self.engine))
        return tuple((field.id, each) for field, each in zip(rows.schema, found, strict=False))

    def _plan(self, other_inputs: Mapping[str, Result], query: str | None = None) -> Operator | None:
        if self.step.language is Language.PYTHON:
            return None
        tables = tuple(
            Table(name, rows.visible, ()) for name, rows in {**self.inputs, **other_inputs}.items()
        )
        sql = Sql(query or self.step.sql, tables, dict(self.variables), self.step.macros)
        if (known := _PLANS.get(key := digest(encode(sql).decode()))) is None:
            bound = ask(self.project, Bind(sql), Bound, self.workers)
            known = _PLANS.put(key, (read_plan(bound.plan, bound.inputs, whole_text(sql.code, sql.macros)),))
        return known[0]

    def _narrowing(self, plan: Operator, grown: Set[str]) -> Narrowing | str:
        def plan_of(query: str) -> Operator | None:
            with suppress(BranchflowError):
                return self._plan({}, query)
            return None

        return narrowing(self.step.sql, plan, grown, plan_of)

    def _used(self, plan: Operator | None, other_inputs: Mapping[str, Result]) -> dict[str, Schema]:
        """Without a plan, a step is taken to use every column."""
        names = columns_used(plan) if plan else None
        return {
            name: tuple(
                sorted(
                    (f for f in rows.visible if names is None or f.name in names[name]), key=lambda f: f.id
                )
            )
            for name, rows in {**self.inputs, **other_inputs}.items()
            if names is None or name in names
        }

    def _in_part(
        self,
        base: Result,
        plan: Operator | None,
        changed: Mapping[str, FileChange],
        used: Mapping[str, Schema],
    ) -> Way:
        if not changed:
            return Kept(base)
        if plan is None:
            return Whole(_UNCLEAR)
        if replaced := [name for name, files in changed.items() if files.removed]:
            why = _replaced(replaced[0])
        elif isinstance(narrowed := self._narrowing(plan, changed.keys()), str):
            why = f"{narrowed}, and has no partitions"
        elif any(each.does is Does.UNION for each in plan.walk()) and self.order_matters():
            why = "the order of its union's rows counts"
        else:
            only = {name: changed[name].added if name in changed else () for name in narrowed.inputs}
            return Partial(base, narrowed.query, only)
        apart = (
            separation(plan, base.visible, base.partitioning, changed.keys()) if base.partitioning else why
        )
        if isinstance(apart, str):
            return Whole(apart)
        found = [
            tuple(file.partition for file in files.added)
            if not files.removed
            and apart.is_that_of(name, self.inputs[name].partitioning)
            and self._holds(name, files)
            else self._touched(files, used[name] or self.inputs[name].visible[:1], apart.keys[name])
            for name, files in changed.items()
        ]
        if None in found:
            return Whole("the change touches too many partitions")
        if not (touched := [partition for each in found for partition in each or ()]):
            return Kept(base)
        return Partial(
            base,
            self.step.sql,
            touched=dict(zip(apart.fields, map(set, zip(*touched, strict=True)), strict=True)),
        )

    def _holds(self, name: str, change: FileChange) -> bool:
        """Files that have been moved since may have been split in another way."""
        with self.project.db.read() as tx:
            return set(change.added) <= set(results.files_of(tx, self.inputs[name]))

    def _differs(self, files: FileChange, columns: Schema) -> bool:
        return bool(files.net_rows or (columns and self._touched(files, columns, ((),))))

    def _touched(
        self, files: FileChange, columns: Schema, keys: tuple[tuple[str, ...], ...]
    ) -> tuple[Partition, ...] | None:
        def table(some: tuple[DataFile, ...]) -> Table:
            return Table("", columns, self.project.warehouse.paths(some))

        in_order = bool(files.added and files.removed) and self.order_matters()
        task = FindChanges(self.project.confinement, table(files.removed), table(files.added), keys, in_order)
        return ask(self.project, task, ChangesFound, self.workers).groups


def _replaced(name: str) -> str:
    return f"rows of {name!r} were replaced, and the step has no partitions"


def _gone(name: str) -> str:
    return f"the rows of {name!r} that it last read are no longer kept"
