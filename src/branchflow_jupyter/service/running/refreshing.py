"""Finds the least that a replace step has to compute to get the rows of a whole run."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from functools import partial

from ...engines.pool import RunWorkers
from ...model import ways
from ...model.codec import digest, encode
from ...model.definitions import Language, Transformation
from ...model.errors import BranchflowError, listed
from ...model.filesets import DataFile, FileChange
from ...model.partitions import Partition, fits
from ...model.plans.columns import columns_used, meaning
from ...model.plans.operators import Operator, read_plan
from ...model.plans.row_wise import narrowed_inputs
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
from ..core.project import Project
from ..core.workers import ask

_PLANS: Cache[tuple[Operator | None]] = Cache(2_000)
_UNCLEAR = "its query has a part that cannot be analysed"


@dataclass(frozen=True)
class _Changed:
    """An input that is not as an earlier result read it."""

    before: Result
    files: FileChange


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
        bases = {each.id: each for each in (reading.result, theirs, proposed if step.pure else None) if each}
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
        if isinstance(narrowed := narrowed_inputs(plan, changed), str):
            return f"{Whole(apart or f'{narrowed}, and has no partitions')}, {unless}"
        return f"only the new rows, if rows are only added to {listed(sorted(changed))}, and otherwise whole"

    def _why_not_in_part(self, base: Result) -> str | None:
        moves = not fits(base.partitioning, self.partition_by)
        return ways.why_never_in_part(self.step) or (
            "its partitions are declared otherwise" if moves else None
        )

    def _from(self, base: Result) -> Way:
        if isinstance(
            changed := ways.why_no_base(base, self.recipe, self.engine) or self._changed(base), str
        ):
            return Whole(changed)
        never = self._why_not_in_part(base)
        if (never or not base.partitioning) and (name := self._plainly_different(changed, whole=bool(never))):
            return Whole(never or _replaced(name))
        plan = self._plan({})
        used = self._used(plan, {})
        earlier = {name: each.before for name, each in changed.items()}
        if reshaped := [name for name, rows in earlier.items() if rows.visible != self.inputs[name].visible]:
            then = self._plan(earlier)
            if not (plan and then and meaning(plan) == meaning(then) and used == self._used(then, earlier)):
                return Whole(never or f"it reads columns of {reshaped[0]!r} that came or went")
        if not self._has_its_files(base):
            return Whole("files of its earlier result are missing")
        files = {name: each.files for name, each in changed.items() if each.files and name in used}
        found = self._in_part(base, None if never else plan, files, used) if files else Kept(base)
        if isinstance(found, Whole):
            different = {name: each for name, each in files.items() if self._differs(each, used[name])}
            if different != files:
                found = (
                    self._in_part(base, None if never else plan, different, used) if different else Kept(base)
                )
        return Whole(never) if never and isinstance(found, Whole) else found

    def _changed(self, base: Result) -> dict[str, _Changed] | str:
        assert base.recipe is not None
        changed = {}
        with self.project.db.read() as tx:
            for (name, identity), result_id in zip(base.recipe.inputs, base.read, strict=True):
                if (now := self.inputs[name]).identity == identity:
                    continue
                before = results.load(tx, [result_id]).get(result_id)
                files = filesets.change_between(tx, before.files, now.files) if before else None
                if before is None or files is None or before.identity != identity:
                    return f"the rows of {name!r} that it last read are no longer kept"
                changed[name] = _Changed(before, files)
        # A pure step with nothing changed would have been reused, unless `verify` found its files damaged.
        return changed if changed or not self.step.pure else "its earlier result cannot be reused"

    def _has_its_files(self, base: Result) -> bool:
        with self.project.db.read() as tx:
            return self.project.warehouse.has_all(results.files_of(tx, base))

    def _plainly_different(self, changed: Mapping[str, _Changed], *, whole: bool) -> str | None:
        """An input that rules out all but a whole run, found with no work for a worker."""
        for name, each in changed.items():
            if not (whole or each.files.removed):
                continue
            differing = set(map(folded, ways.differing_columns(each.before, self.inputs[name])))
            python = self.step.language is Language.PYTHON
            if each.files.net_rows or (differing and (python or differing & columns_named(self.step.sql))):
                return name
        return None

    def _plan(self, other_inputs: Mapping[str, Result]) -> Operator | None:
        if self.step.language is Language.PYTHON:
            return None
        tables = tuple(
            Table(name, rows.visible, ()) for name, rows in {**self.inputs, **other_inputs}.items()
        )
        sql = Sql(self.step.sql, tables, dict(self.variables))
        if (known := _PLANS.get(key := digest(encode(sql).decode()))) is None:
            bound = ask(self.project, Bind(sql), Bound, self.workers)
            known = _PLANS.put(key, (read_plan(bound.plan, bound.inputs, sql.code),))
        return known[0]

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
        if plan is None:
            return Whole(_UNCLEAR)
        if replaced := [name for name, files in changed.items() if files.removed]:
            why = _replaced(replaced[0])
        elif isinstance(narrowed := narrowed_inputs(plan, changed.keys()), str):
            why = f"{narrowed}, and has no partitions"
        else:
            return Partial(
                base, only={name: changed[name].added if name in changed else () for name in narrowed}
            )
        apart = (
            separation(plan, base.visible, base.partitioning, changed.keys()) if base.partitioning else why
        )
        if isinstance(apart, str):
            return Whole(apart)
        found = [
            self._touched(files, used[name] or self.inputs[name].visible[:1], apart.keys[name])
            for name, files in changed.items()
        ]
        if None in found:
            return Whole("the change touches too many partitions")
        if not (touched := [partition for each in found for partition in each or ()]):
            return Kept(base)
        return Partial(
            base, touched=dict(zip(apart.fields, map(set, zip(*touched, strict=True)), strict=True))
        )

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
