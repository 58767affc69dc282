"""Executes a step whose rows follow from its code and its inputs, or an extractor that replaces its rows."""

from dataclasses import dataclass, replace

from ...model import contents, writes
from ...model.batches import pairs
from ...model.codec import digest
from ...model.filesets import DataFile, signature
from ...model.ledgers import Ledgers
from ...model.modes import NewRows
from ...model.reading import Readings
from ...model.results import Result
from ...model.status import Outcome
from ...model.types import field_ids, with_ids
from ...state import pointers, results
from ...state.database import new_id
from ...worker.protocol import Written
from .steps import Done, Step
from .writing import Write


@dataclass(frozen=True)
class Computation:
    step: Step
    origins: tuple[tuple[str, str], ...]
    ledgers: Ledgers
    last: Result | None
    """The branch's own result or else production's, even where the branch does not read that."""

    @classmethod
    def of(cls, step: Step, readings: Readings) -> "Computation":
        name, production = step.transformation.name, readings.production
        last = step.before.result or (production.results.get(name) if production else None)
        return cls(step, pairs(readings.batches.carried_into(name)), readings.ledgers, last)

    def execute(self, *, force: bool) -> Done:
        step, transformation, held = self.step, self.step.transformation, self.step.before.result
        write, extracts = step.new_write(), not (transformation.inputs or transformation.writer)
        key = step.recipe.reuse_key(step.code.engine) if transformation.pure else None
        if key and not force and (rows := self._reusable(write, key)):
            outcome, written, key = Outcome.REUSED, Written(), None
        else:
            outcome, written = Outcome.COMPUTED, step.perform(write)
            rows = self._fetched(write, written) if extracts else self._computed(write, key)
        if extracts:
            rows = self._as_batch(write, rows)
        # The same code on the same inputs has not stopped producing a column: the outside world left it out.
        retires = transformation.pure or held is None or held.recipe != step.recipe
        update = writes.written(new_id(), step.before, rows, step.level, retires=retires).but(
            recipe=step.recipe,
            content=self._last_rows(rows) if extracts else None,
            origins=self.origins,
            state=written.state,
            checked=step.checks.identity,
        )
        result = step.store(update, key)
        step.checks.run(step.job, result)
        notes = (*written.notes, *writes.describe_gaps(step.before, rows, result))
        return Done(outcome, result, None if transformation.writer else rows.count, notes)

    def _reusable(self, write: Write, key: str) -> NewRows | None:
        db = self.step.job.project.db
        with db.read() as tx:
            candidates = results.reusable(tx, self.step.dataset.id, key)
        if not candidates:
            return None
        with db.write(durable=False) as tx:
            if (found := next((each for each in candidates if write.adopt(tx, each.visible)), None)) is None:
                return None
            return NewRows(found.visible, tuple(results.files_of(tx, found)), found.files, found.data_id)

    def _files_of(self, held: Result) -> tuple[DataFile, ...]:
        with self.step.job.project.db.read() as tx:
            return tuple(results.files_of(tx, held))

    def _computed(self, write: Write, key: str | None) -> NewRows:
        """The same recipe can give other rows, as a `limit` among ties does. So the files are part of the data id."""
        rows, held = write.rows(), self.step.before.result
        if key:
            again = (
                held
                and held.recipe == self.step.recipe
                and signature(self._files_of(held)) == signature(rows.files)
            )
            return replace(
                rows, data_id=held.data_id if held and again else digest(key, signature(rows.files))
            )
        if held and (held.filled, held.row_count) == (rows.schema, rows.count):
            old, same = self._files_of(held), self.step.job.project.warehouse.same_bytes
            pairs = zip(old, rows.files, strict=False)
            if signature(old) == signature(rows.files) and all(same(a.path, b.path) for a, b in pairs):
                write.abandon()
                return NewRows(rows.schema, old, held.files, held.data_id)
        return rows

    def _fetched(self, write: Write, written: Written) -> NewRows:
        """The same rows again stay in the files that they are in, and so make no version."""
        rows, held = replace(write.rows(), data_id=write.content(written)), self.step.before.result
        if held and held.data_id == rows.data_id and field_ids(held.filled) == field_ids(rows.schema):
            old = self._files_of(held)
            if not any(map(self.step.job.project.warehouse.fault, old)):
                write.abandon()
                return replace(rows, files=old, file_set=held.files)
        return rows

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
        if self.ledgers(held.ledger if held else None).batch_of(content):
            return replace(rows, batches=(writes.next_batch(held, content),))
        # Rows that it never gave before are known by their content, as an import's are, and so also in a copy of it.
        return replace(rows, batches=(content,), content=content)

    def _version_with(self, batch: str | None) -> Result | None:
        """After a reset, or a run that gave nothing, the last rows are only in the history."""
        with self.step.job.project.db.read() as tx:
            view, name = self.step.job.view(tx), self.step.dataset.name
            versions = (
                each.result
                for b in (view.branch, view.main.branch)
                for each in pointers.history_of(tx, b, name)
            )
            return next((each for each in versions if each.batch == batch and each.row_count), None)

    def _equal(self, write: Write, rows: NewRows, held: Result) -> bool:
        if not held.row_count:
            held = self._version_with(held.batch) or held
        old, new = field_ids(held.filled), field_ids(rows.schema)
        shared = with_ids(rows.schema, old)
        # With the same columns, the hashes of all the rows have decided it already.
        decided = old == new and held.content and contents.comparable(held.content, rows.data_id or "")
        if held.row_count != rows.count or not shared or decided:
            return False
        return write.hash_of(shared, self._files_of(held)) == write.hash_of(shared, rows.files)
