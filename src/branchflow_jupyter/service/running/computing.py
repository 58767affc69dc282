"""Executes a step whose rows follow from its code and its inputs, or an extractor that replaces its rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...model import births, contents, writes
from ...model.batches import pairs
from ...model.filesets import DataFile
from ...model.ledgers import Ledgers
from ...model.modes import NewRows
from ...model.reading import Readings
from ...model.results import Result
from ...model.status import Outcome
from ...model.types import field_ids, with_ids
from ...model.ways import Way, Whole, why_never_in_part
from ...state import results
from ...state.database import microseconds, new_id
from ..core.access import may_read, why_closed
from ..core.workers import first_fault
from .following import Made, follow, rows_of
from .refreshing import Refresher
from .steps import Done, Step
from .writing import Write


@dataclass(frozen=True)
class Computation:
    step: Step
    origins: tuple[tuple[str, str], ...]
    ledgers: Ledgers
    last: Result | None
    """The branch's own result or else production's, even where the branch does not read that."""

    refresher: Refresher

    @classmethod
    def of(cls, step: Step, readings: Readings, proposed: Result | None) -> "Computation":
        name, production, job = step.transformation.name, readings.production, step.job
        last = step.before.result or (production.results.get(name) if production else None)
        refresher = Refresher.of(
            job.project, job.workers, readings, name, step.code.variables, step.code.engine, proposed
        )
        return cls(step, pairs(readings.batches.carried_into(name)), readings.ledgers, last, refresher)

    def execute(self, *, force: bool, named: bool) -> Done:
        step, transformation, held = self.step, self.step.transformation, self.step.before.result
        write, extracts = step.new_write(), not (transformation.inputs or transformation.writer)
        key = step.recipe.reuse_key(step.code.engine, step.before.generation) if transformation.pure else None
        if key and not force and (rows := self._reusable(write, key)):
            made, key = Made(Outcome.REUSED, rows), None
        elif extracts:
            written = step.perform(write)
            known_as = self._known_as(write, content := write.content(written))
            made = Made(Outcome.COMPUTED, self._fetched(write, known_as), written)
            # Reused elsewhere, veiled rows would be a new batch beside their equals.
            key = key if known_as == content else None
        else:
            made = follow(step, self._way(force=force, named=named), key, self.last)
        rows, written = self._as_batch(write, made.rows) if extracts else made.rows, made.written
        rows = replace(rows, born=self._born(rows) if extracts else _newest(step.inputs.values()))
        # The same code on the same inputs has not stopped producing a column: the outside world left it out.
        retires = transformation.pure or held is None or held.recipe != step.recipe
        update = writes.written(new_id(), step.before, rows, step.level, retires=retires).but(
            recipe=step.recipe,
            content=self._last_rows(rows) if extracts else None,
            origins=self.origins,
            state=written.state,
            checked=step.checks.identity,
            read=tuple(each.id for each in step.inputs.values()),
            engine=step.code.engine,
            derivation=self.refresher.derivation(rows),
        )
        result = step.store(update, key)
        (step.checks.unproven_for(made.kept) if made.kept else step.checks).run(step.job, result)
        notes = (*written.notes, *writes.describe_gaps(step.before, rows, result))
        if transformation.writer:
            return Done(made.outcome, result, None, notes)
        return Done(made.outcome, result, None if made.kept else rows.count, notes, made.how)

    def _way(self, *, force: bool, named: bool) -> Way:
        transformation = self.step.transformation
        if force or transformation.writer:
            return Whole("it is forced")
        if named and not transformation.pure:
            return Whole(why_never_in_part(transformation) or "")
        return self.refresher.way()

    def _born(self, rows: NewRows) -> int | None:
        return self.last.born if self.last and rows.batches in ((), (self.last.batch,)) else microseconds()

    def _reusable(self, write: Write, key: str) -> NewRows | None:
        db = self.step.job.project.db
        with db.read() as tx:
            earlier = results.reusable(tx, self.step.dataset.id, key)
            candidates = [each for each in earlier if why_closed(tx, each) is None]
        if not candidates:
            return None
        with db.write(durable=False) as tx:
            if (found := next((each for each in candidates if write.adopt(tx, each.visible)), None)) is None:
                return None
            return rows_of(found, results.files_of(tx, found))

    def _files_of(self, held: Result) -> tuple[DataFile, ...]:
        with self.step.job.project.db.read() as tx:
            return tuple(results.files_of(tx, held))

    def _fetched(self, write: Write, content: str) -> NewRows:
        """The same rows again stay in the files that they are in, and so make no version."""
        rows, held = replace(write.rows(), data_id=content), self.step.before.result
        if held and held.data_id == rows.data_id and field_ids(held.filled) == field_ids(rows.schema):
            old = self._files_of(held)
            if not first_fault(self.step.job.project, old, self.step.job.workers):
                write.abandon()
                return replace(rows, files=old, file_set=held.files, partitioning=held.partitioning)
        return rows

    def _known_as(self, write: Write, content: str) -> str:
        """A branch's last rows are known again, though its owner has since gained or lost the right to production's."""
        veiled, held = write.veiled(content), self.step.before.result
        if held and held.data_id in (content, veiled) and may_read(self.step.job.project, held):
            return held.data_id
        return veiled if write.is_a_guess else content

    def _last_rows(self, rows: NewRows) -> str | None:
        held = self.last
        return rows.data_id if rows.count or held is None else held.content or held.data_id

    def _as_batch(self, write: Write, rows: NewRows) -> NewRows:
        """A new batch, unless the rows equal the last ones on the columns that both have."""
        held, content = self.last, rows.data_id or ""
        if (
            held
            and held.batch
            and (not rows.count or content == held.content or self._equal(write, rows, held))
        ):
            return replace(rows, batches=(held.batch,))
        if not rows.count:
            return rows
        ledger, bare = self.ledgers(held.ledger if held else None), contents.unveiled(content)
        if ledger.batch_of(content) or (
            ledger.has_rows_of(content) and (bare == content or write.has_given(bare))
        ):
            return replace(rows, batches=(writes.next_batch(held, self.ledgers, content, write.place),))
        # Rows that it never gave before are known by their content, as an import's are, and so also in a copy of it.
        return replace(rows, batches=(births.marked(content, write.place),), content=content)

    def _version_with(self, batch: str | None) -> Result | None:
        """After a reset, or a run that gave nothing, the last rows are only in the history."""
        with self.step.job.project.db.read() as tx:
            versions = self.step.job.view(tx).versions_of(self.step.dataset.name)
            return next((each for each in versions if each.batch == batch and each.row_count), None)

    def _equal(self, write: Write, rows: NewRows, held: Result) -> bool:
        if not held.row_count:
            held = self._version_with(held.batch) or held
        old, new = field_ids(held.filled), field_ids(rows.schema)
        shared = with_ids(rows.schema, old)
        # With the same columns, the hashes of all the rows have decided it already.
        decided = old == new and held.content and contents.comparable(held.content, rows.data_id or "")
        if held.row_count != rows.count or not shared or decided or not may_read(self.step.job.project, held):
            return False
        return write.hash_of(shared, self._files_of(held)) == write.hash_of(shared, rows.files)


def _newest(inputs: Iterable[Result]) -> int | None:
    return max((each.born for each in inputs if each.born), default=None)
