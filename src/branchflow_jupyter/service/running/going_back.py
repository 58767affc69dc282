"""Undoes a rebuild: the rows from before it, and then every batch that has come since."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace

from ...model import rebuild_queries, rebuilding, rebuilds, writes
from ...model.access import joined
from ...model.births import hash_of, place_of
from ...model.definitions import Dataset, Rebuild, Sensitivity
from ...model.errors import BranchflowError, Refused
from ...model.filesets import DataFile
from ...model.ledgers import Entry, Ledgers
from ...model.modes import NewRows, Update, refresh_of
from ...model.reading import Reading, Readings
from ...model.results import Rebuilt, Result
from ...model.types import Schema
from ...state import datasets, results
from ...state import rebuilds as stored_rebuilds
from ...state.database import new_id
from ...state.datasets import StoredDataset
from ...worker.protocol import Sql, Table
from ..core.branch_views import BranchView
from .applying import applied
from .arranging import Arranger
from .query_passes import write_query
from .queue import Job
from .writing import Write


def version_before(view: BranchView, readings: Readings, name: str, undoing: Rebuild) -> Result | None:
    """None for a step that can do without, since it computes its rows again."""
    dataset = readings.definitions.datasets[name]
    rebuilds.check_undoes_the_latest(dataset, undoing)
    wanted = rebuilds.generations_like(dataset, undoing.back_to or "") - {dataset.generation}
    old = next((each for each in view.forebears_of(name) if each.generation in wanted), None)
    step, held = readings.definitions.transformations.get(name), readings[name].earlier
    if old and held and held.rebuilt and held.rebuilt.of_own_rows:
        # Production's rows cannot stand in for the branch's own, unless a new batch has replaced those.
        needed = _accumulates(held) or rebuilding.is_as_rebuilt(held, readings.ledgers(held.ledger))
        old = old if not needed or any(each.result.id == old.id for each in view.history(name)) else None
    is_a_copy = bool(held and held.rebuilt and held.rebuilt.of_own_rows)
    if old and _lacks_the_branchs_batch(view, readings, name, old):
        old, is_a_copy = None, True
    if old is None and not (step and step.inputs and not refresh_of(dataset.mode).accumulates):
        raise Refused(
            f"The rows that {name!r} had before its rebuild are no longer kept.",
            f"Correct it with another rebuild, as in `%%dataset rebuild {name}`."
            + f" Or give up the branch's rows, and undo it then. In a cell: `%dataset discard {name}`."
            * is_a_copy,
        )
    return old


def _changed_on_the_branch(view: BranchView, readings: Readings, name: str) -> set[str]:
    """The batches that queries have changed, unless production has been rebuilt by them too."""
    held, theirs = readings[name].earlier, view.main.definitions.datasets.get(name)
    if not (held and theirs) or held.generation in theirs.generations:
        return set()
    return rebuilding.changed_batches(held, readings.ledgers(held.ledger))


def _lacks_the_branchs_batch(view: BranchView, readings: Readings, name: str, old: Result) -> bool:
    """One that was born on the branch, and that is left only as a query changed it."""
    held = readings[name].earlier
    if not held or not (_accumulates(held) or rebuilding.is_as_rebuilt(held, readings.ledgers(held.ledger))):
        return False
    changed = _changed_on_the_branch(view, readings, name) - rebuilding.batches_at_hand(readings, name, held)
    own = (each for each in changed if (place := place_of(each)) and place[1] == view.branch.id)
    return any(each != old.batch and not readings.ledgers(old.ledger).holds(each) for each in own)


@dataclass(frozen=True)
class _Later:
    entry: Entry
    schema: Schema
    files: Sequence[DataFile]


@dataclass(frozen=True)
class GoingBack:
    job: Job
    stored: StoredDataset
    old: Result | None
    versions: Sequence[Result]
    given: Mapping[str, Result]
    at_hand: Set[str]
    """The batches that its step can take again, with the code of before."""
    computed: bool
    """Whether its rows follow from its inputs."""
    ledgers: Ledgers
    changed: Set[str]
    """On a branch, the batches that queries have changed. One that `old` lacks, production has lost since."""

    @classmethod
    def of(
        cls, job: Job, stored: StoredDataset, view: BranchView, readings: Readings, undoing: Rebuild
    ) -> "GoingBack":
        name, step = stored.name, readings.definitions.transformations.get(stored.name)
        old = version_before(view, readings, name, undoing)
        held = readings[name].earlier
        readings.batches.check_may_meet(name, old, held)
        return cls(
            job=job,
            stored=stored,
            old=old,
            versions=view.forebears_of(name),
            given=stored_rebuilds.given(view.tx, (view.main.branch.id, view.branch.id), stored.id),
            at_hand=rebuilding.batches_at_hand(readings, name, held),
            computed=bool(step and step.inputs) and not readings[name].refresh.accumulates,
            ledgers=readings.ledgers,
            changed=_changed_on_the_branch(view, readings, name),
        )

    def apply(self, held: Result, dataset: Dataset) -> Result:
        old = self.old
        with self.job.project.db.write(durable=False) as tx:
            datasets.reserve(tx, self.stored, self.job.run.id, old.schema if old else (), dataset.generation)
        if old is None or self.computed:
            return rebuilding.blank(new_id(), dataset, held, old)
        later, renamed = self._later(old, held), dict(held.rebuilt.renamed if held.rebuilt else ())
        result = replace(
            old, generation=dataset.generation, intake=replace(old.intake, caught_up=None), checked=""
        )
        result = (
            replace(result, ledger=held.ledger) if held.mode is old.mode and not _accumulates(old) else result
        )
        for each in later if _accumulates(old) else later[-1:]:
            result = self._replayed(result, replace(dataset, mode=old.mode), each, renamed)
        state, content = (held.state, held.content) if later else (old.state, old.content)
        inverse = tuple((name, new) for new, name in renamed.items())
        result = replace(
            result,
            id=new_id(),
            recipe=old.recipe,
            # A step's rows with neither would pass for imported ones.
            voided=old.voided if held.recipe and not old.recipe else result.voided,
            state=state,
            content=content,
            remembered=old.remembered,
            taken_over=old.taken_over if not later else held.taken_over,
            trail=joined(old.trail, held.trail if later else ()),
            rebuilt=Rebuilt(
                held.row_count, result.row_count, inverse, batch=old.rebuilt.batch if old.rebuilt else None
            ),
        )
        return self._store(Update(result), dataset)

    def _later(self, old: Result, held: Result) -> list[_Later]:
        """The batches that `held` has and `old` lacks, oldest first, but for those that the step will take again."""
        holds = self.ledgers(old.ledger).holds

        def had(batch: str) -> bool:
            return holds(batch) or batch in self.changed

        with self.job.project.db.read() as tx:
            if not _accumulates(held):
                since = (each for each in reversed(self.versions) if each.generation == held.generation)
                by_hash = {
                    hash_of(each.batch): each for each in (*since, held) if each.batch and each.row_count
                }
                found = {each.batch: each for each in by_hash.values() if each.batch}
                if not _accumulates(old):
                    is_new = held.batch and hash_of(held.batch) != hash_of(old.batch or old.data_id)
                    # On a branch, `old` can be a later batch of production's than the one that was rebuilt.
                    is_new = is_new and not rebuilding.is_as_rebuilt(held, self.ledgers(held.ledger))
                    found = {held.batch: held} if held.batch and is_new else {}
                return [
                    _Later(Entry("", (batch,), born=each.born), each.filled, results.files_of(tx, each))
                    for batch, each in found.items()
                    if not (_accumulates(old) and had(batch))
                ]
            later = []
            for entry in self.ledgers(held.ledger).entries():
                if not (new := {each for each in entry.batches if not had(each)}) or new <= self.at_hand:
                    continue
                given = self.given.get(entry.batches[-1]) if refresh_of(held.mode).keyed else None
                if entry.files and (
                    len(new) < len(entry.batches) or (refresh_of(held.mode).keyed and not given)
                ):
                    raise Refused(
                        f"A batch that {self.stored.name!r} has taken since its rebuild cannot be told from the rest.",
                        f"Correct it with another rebuild, as in `%%dataset rebuild {self.stored.name}`.",
                    )
                rows = (given.schema, results.files_of(tx, given)) if given else (held.schema, entry.files)
                later.append(_Later(entry, *rows))
            return later

    def _replayed(
        self, result: Result, dataset: Dataset, later: _Later, renamed: Mapping[str, str]
    ) -> Result:
        name, entry = dataset.name, later.entry
        before = Reading(name, "", result, result.schema, result.sensitivity, dataset.mode, dataset=dataset)
        rows = NewRows((), read=entry.batches)
        if later.files:
            write, table = (
                Write(self.job, self.stored, before, {}),
                self.job.project.warehouse.paths(later.files),
            )
            write.arranger.check_sound(later.files)
            code = rebuild_queries.back_into(result.schema, later.schema, renamed, name)
            try:
                rows = write_query(write, Sql(code, (Table(name, later.schema, table),), {}))
                rows, _ = applied(
                    write, replace(rows, batches=entry.batches, content=entry.content, born=entry.born)
                )
            except BranchflowError as error:
                raise self.job.stopped_for or Refused(
                    f"A batch that came after the rebuild of {name!r} does not fit it as it was. {error.message}",
                    f"Correct it with another rebuild, as in `%%dataset rebuild {name}`.",
                    "",
                    detail=error.detail,
                ) from None
        level = Sensitivity.highest([result.sensitivity, self.versions[0].sensitivity])
        return self._store(
            writes.written(new_id(), before, rows, level, retires=False, has_inputs=True), dataset
        )

    def _store(self, update: Update, dataset: Dataset) -> Result:
        update = Arranger(self.job, self.stored, dataset).settled(update)
        with self.job.project.db.write(durable=False) as tx:
            return results.store_update(tx, self.stored.id, update)


def _accumulates(result: Result) -> bool:
    return refresh_of(result.mode).accumulates
