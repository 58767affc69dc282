"""Takes a dataset through the rebuilds that it has yet to have. That comes before all else in a run."""

from dataclasses import dataclass, replace

from ...api.rows import Origin
from ...model import frozen, graph, rebuilding
from ...model.access import joined
from ...model.batches import KeptBatch
from ...model.definitions import Dataset, Rebuild, Sensitivity
from ...model.errors import Refused, counted
from ...model.ledgers import Ledger
from ...model.modes import refresh_of
from ...model.reading import Reading, Readings
from ...model.rebuilds import can_be_executed, must_update, query_after_computing
from ...model.results import Rebuilt, Result, Trail
from ...model.status import Outcome
from ...state import datasets, rebuilds, results, takers
from ...state.database import Tx, new_id
from ...state.datasets import StoredDataset
from ..core.branch_views import BranchView, view_of
from .going_back import GoingBack, version_before
from .queue import Job
from .requerying import Requery
from .routing import readers_elsewhere
from .steps import Done

_OTHER_MODE = "a rebuild into another mode would lose it"
_OWN_ROWS = (
    "Those were this branch's own rows, and approval rebuilds production's. "
    "To see that here, use `%dataset clone` and run again."
)


def check_rebuildable(view: BranchView, readings: Readings, name: str) -> None:
    """All that can be told without running anything. `readings` are of the branch with the rebuild."""
    reading = readings[name]
    if (held := reading.earlier) is None:
        return
    if reading.behind:
        raise must_update(name)
    if not can_be_executed(line := reading.rebuilding):
        raise query_after_computing(name)
    if not line:
        frozen.check_mode(readings.definitions.datasets[name], held.mode)
    for each in line:
        if each.from_inputs:
            rebuilding.check_inputs_hold_all(readings, name, held)
        elif each.query:
            rebuilding.check_may_be_queried(readings, name, held)
        else:
            version_before(view, readings, name, each)
    accumulated = refresh_of(held.mode).accumulates
    if accumulated and not reading.refresh.accumulates and not readings.definitions.transformations.get(name):
        readers = _readers(view, readings, name)
        rebuilding.check_drained(name, readings.ledgers(held.ledger), readers, _OTHER_MODE, partly=False)
    if reading.refresh.accumulates and not accumulated and (kept := _kept(view, name)):
        waiting = [step for step, all_kept in view.state.kept.items() if set(all_kept) & set(kept)]
        raise rebuilding.undrained(name, waiting or ["a step of another dataflow"], _OTHER_MODE)


def check_lookups(tx: Tx, readings: Readings, name: str) -> None:
    """Refuse to approve a query that would look up other rows than those with which it was seen to work."""
    for query in rebuilds.queries(tx, (each.query for each in readings[name].rebuilding)).values():
        for written, other in query.read(readings.definitions).items():
            held = readings[other].result if written in query.lookups else None
            if written in query.lookups and (held is None or held.identity != query.lookups[written]):
                raise Refused(
                    f"The query that rebuilds {name!r} read other rows of {other!r} than {readings.own.name!r} has.",
                    f"Give both the same rows. Then use `%dataset rebuild {name} --undo`, and rebuild it again.",
                )


def _readers(view: BranchView, readings: Readings, name: str) -> dict[str, Ledger]:
    below = graph.downstream(readings.definitions, [name])
    return rebuilding.readers_of(
        readings, name, readers_elsewhere(view, below) if view.role == "production" else {}
    )


def _kept(view: BranchView, name: str) -> list[KeptBatch]:
    """Its earlier batches that wait for a step of this branch or, in production, of another dataflow."""
    stored = view.stored([name]).get(name)
    return [
        each
        for branch_id, each in (takers.kept_from(view.tx, stored.id) if stored else ())
        if branch_id == view.branch.id
        or (view.role == "production" and view_of(view.tx, branch_id).dataflow != view.dataflow)
    ]


@dataclass(frozen=True)
class Rebuilder:
    job: Job
    stored: StoredDataset
    reading: Reading
    ways: tuple[tuple[Rebuild, Requery | GoingBack | None], ...]
    """None for a rebuild from the inputs, which the step sees to."""
    readers: dict[str, Ledger]
    kept: list[KeptBatch]
    rebuilt_batches: dict[int, Result]
    of_own_rows: bool

    @classmethod
    def of(cls, job: Job, view: BranchView, readings: Readings, name: str) -> "Rebuilder":
        check_rebuildable(view, readings, name)
        reading, stored = readings[name], view.stored([name])[name]
        queries = rebuilds.queries(view.tx, (each.query for each in reading.rebuilding))

        def way(each: Rebuild) -> Requery | GoingBack | None:
            if each.query:
                return Requery.of(job, stored, readings, queries[each.query])
            return None if each.from_inputs else GoingBack.of(job, stored, view, readings, each)

        ways = tuple((each, way(each)) for each in reading.rebuilding)
        return cls(
            job,
            stored,
            reading,
            ways,
            _readers(view, readings, name),
            _kept(view, name),
            readings.rebuilt_batches,
            _has_own_rows(view, reading),
        )

    @property
    def level(self) -> Sensitivity:
        lookups = (way.level for _, way in self.ways if isinstance(way, Requery))
        return Sensitivity.highest([self.reading.sensitivity, *lookups])

    @property
    def trail(self) -> Trail:
        """That of all the rows which it has in hand."""
        rows = [self.reading.earlier, *(each.result for each in self.kept)]
        for _, way in self.ways:
            rows += way.lookups.values() if isinstance(way, Requery) else [way.old if way else None]
        return joined(*(each.trail for each in rows if each))

    @property
    def origins(self) -> tuple[Origin, ...]:
        """What its queries look rows up in. The run records it, so that a later erasure or marking follows."""
        return tuple(each for _, way in self.ways if isinstance(way, Requery) for each in way.origins)

    def execute(self) -> Done:
        """Its outcome is `WAITING` where it leaves a blank for the step to fill, which is never published."""
        first, dataset = self.reading.earlier, self.reading.dataset
        assert first is not None
        assert dataset is not None
        held, renamed = first, dict[str, str]()
        for each, way in self.ways:
            settings = dataset if each is self.ways[-1][0] else _on_the_way(dataset, each, held)
            if isinstance(way, Requery):
                self._rebuild_kept(way, held, settings)
                held = way.apply(held, settings, self.readers, last=settings is dataset)
            else:
                held = way.apply(held, settings) if way else rebuilding.blank(new_id(), dataset, first)
            renamed |= {
                new: renamed.get(old, old) for new, old in (held.rebuilt.renamed if held.rebuilt else ())
            }
        if held.voided == rebuilding.BEING_REBUILT:
            return Done(Outcome.WAITING, held)
        frozen.check_mode(dataset, held.mode)
        batch = held.rebuilt.batch if held.rebuilt else None
        rebuilt = Rebuilt(first.row_count, held.row_count, tuple(renamed.items()), self.of_own_rows, batch)
        held = replace(held, id=new_id(), generation=dataset.generation, rebuilt=rebuilt, taken=first.taken)
        with self.job.project.db.write(durable=False) as tx:
            datasets.reserve(tx, self.stored, self.job.run.id, held.schema, held.generation)
            results.store(tx, self.stored.id, held)
        note = f"Rebuilt it from {counted(first.row_count, 'row')}, which gave {held.row_count:,}."
        return Done(Outcome.COMPUTED, held, held.row_count, (note, *[_OWN_ROWS] * self.of_own_rows))

    def batch_emptied_by(self, rebuilt: Result) -> str | None:
        """A replace dataset's, if no row of it is left. It must not be kept for its readers as it was."""
        held = self.reading.earlier
        if held and held.row_count and not (rebuilt.row_count or refresh_of(held.mode).accumulates):
            return held.batch or held.data_id
        return None

    def _rebuild_kept(self, way: Requery, held: Result, settings: Dataset) -> None:
        """They have yet to land, so the correction is theirs too."""
        made: dict[str, Result] = {}
        for each in self.kept:
            rows = self.rebuilt_batches.get(each.id, each.result)
            if rows.generation == held.generation:
                made[rows.id] = made.get(rows.id) or way.apply(
                    replace(rows, schema=held.schema), settings, {}, last=False
                )
                self.rebuilt_batches[each.id] = made[rows.id]


def _has_own_rows(view: BranchView, reading: Reading) -> bool:
    if (held := reading.earlier) is None or view.role != "branch" or not view.in_production(reading.name):
        return False
    if held.rebuilt and held.generation not in view.main.definitions.datasets[reading.name].generations:
        return held.rebuilt.of_own_rows
    return all(each.result.data_id != held.data_id for each in view.main.history(reading.name))


def _on_the_way(dataset: Dataset, rebuild: Rebuild, held: Result) -> Dataset:
    """Options are known only for the last of several rebuilds, so the earlier ones leave the mode as it is."""
    line = dataset.rebuilds[: dataset.rebuilds.index(rebuild) + 1]
    return replace(dataset, mode=held.mode, partition_by=(), rebuilds=line)
