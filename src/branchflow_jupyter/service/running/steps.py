"""What every step of a run has in hand, and how it records what it wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...model.codec import digest
from ...model.definitions import Definitions, Sensitivity, Transformation
from ...model.errors import counted
from ...model.filesets import DataFile
from ...model.modes import Update
from ...model.reading import Reading, Readings
from ...model.results import Recipe, Result, Trail
from ...model.status import Outcome
from ...state import results
from ...state.database import Tx, new_id
from ...state.datasets import StoredDataset
from ...worker.protocol import Cursor, Fetch, Table, Written
from ..core.access import admit_now
from ..core.rows import table_of
from .arranging import Arranger, damaged
from .checks import Checks
from .database_workers import retried
from .queue import Job
from .step_code import Performer, StepCode
from .trails import trail_of_step
from .writing import Write


@dataclass(frozen=True)
class Done:
    outcome: Outcome
    result: Result | None = None
    """Stored, and yet to be published."""
    rows: int | None = None
    notes: tuple[str, ...] = ()
    how: str = ""


@dataclass(frozen=True)
class Step:
    """All that executing a transformation needs, fixed at the moment that its inputs are ready."""

    job: Job
    code: StepCode
    dataset: StoredDataset
    before: Reading
    inputs: Mapping[str, Result]
    recipe: Recipe
    level: Sensitivity
    checks: Checks
    trail: Trail
    definitions: Definitions

    @classmethod
    def of(cls, job: Job, code: StepCode, readings: Readings, dataset: StoredDataset) -> "Step":
        step = code.transformation
        readings[step.name].check_writable()
        return cls(
            job=job,
            code=code,
            dataset=dataset,
            before=readings[step.name],
            inputs={name: readings.rows(name) for name in step.inputs},
            recipe=readings.recipe(step),
            level=readings.sensitivity_of_new_rows(step.name),
            checks=Checks.of(readings, step.name),
            trail=trail_of_step(job, dataset, readings, step.name),
            definitions=readings.definitions,
        )

    @property
    def transformation(self) -> Transformation:
        return self.code.transformation

    def new_write(self) -> Write:
        return Write(self.job, self.dataset, self.before, dict(self.transformation.types))

    def perform(
        self, write: Write, only: Mapping[str, Sequence[DataFile]] | None = None, part: str | None = None
    ) -> Written:
        """Execute the code, or the query `part`. `only` gives the files to read of some inputs."""
        # A branch's first write starts from no state, whatever it inherited.
        own = None if self.before.inherited else self.before.result
        if self.transformation.connection:
            return retried(self.job, lambda: write.perform(self._fetch(write, own)))
        with self.job.project.db.read() as tx:
            output, tables = write.output(tx), self.tables(tx, only or {})
        written = self.code.perform(write, output, tables, own.state if own else "{}", part)
        # A cluster's rows do not pass through this machine.
        if self.code.setting.cluster.is_local or not write.on_spark:
            self.check_what_it_read(write, only or {}, written)
        return written

    def check_what_it_read(
        self, write: Performer, only: Mapping[str, Sequence[DataFile]], written: Written
    ) -> None:
        """Changed bytes can decode as other values, and rows made from those would have a good checksum."""
        project, read = self.job.project, None if written.read is None else set(written.read)
        with project.db.read() as tx:
            given = {
                name: only[name] if name in only else results.files_of(tx, rows)
                for name, rows in self.inputs.items()
            }
        for name, files in given.items():
            some = files if read is None else (each for each in files if each.path.rpartition("/")[2] in read)
            if fault := project.warehouse.fault_nearby(some):
                write.abandon()
                raise damaged(name, fault)

    def tables(self, tx: Tx, only: Mapping[str, Sequence[DataFile]]) -> dict[str, Table]:
        return {
            name: table_of(self.job.project, tx, name, rows, files=only.get(name))
            for name, rows in self.inputs.items()
        }

    def _fetch(self, write: Write, own: Result | None) -> Fetch:
        project, step, before, cursor = self.job.project, self.transformation, self.before, None
        variables, state = dict(self.code.variables), own.state if own else "{}"
        with project.db.read() as tx:
            output = write.output(tx)
            if step.cursor and before.dataset:
                held = table_of(project, tx, step.name, own, for_people=True) if own else None
                used = [pair for pair in self.recipe.variables if pair[0] in variables]
                query = digest(step.analysis.fingerprint, used, before.generation)
                appends = not before.refresh.keyed
                cursor = Cursor(step.cursor, step.lookback, held, appends, before.dataset.key, query)
        return Fetch(self.code.connection, project.confinement, step.code, variables, output, cursor, state)

    def store(self, update: Update, reuse_key: str | None = None) -> Result:
        """A result that differs in nothing from the branch's own is that one, so an idle run stores nothing."""
        held, update = (
            self.before.result,
            Arranger(self.job, self.dataset, self.before.dataset).settled(update.but(trail=self.trail)),
        )
        if held and not self.before.inherited and replace(update.result, id=held.id) == held:
            return held
        with self.job.project.db.write(durable=False) as tx:
            return results.store_update(tx, self.dataset.id, update, reuse_key)


def recheck(
    job: Job, dataset: StoredDataset, before: Reading, checks: Checks, *, moving: bool = False
) -> Done:
    """Leave a dataset's rows as they are, once they have passed whatever checks they have yet to.

    With `moving`, they go to the partitions that are declared.
    """
    held, arranger = before.result, Arranger(job, dataset, before.dataset)
    assert held is not None
    admit_now(job.project, held.trail if moving else ())
    checks.unproven_for(held).run(job, held)
    if not moving and (before.inherited or held.checked == checks.identity):
        return Done(Outcome.CURRENT)
    update = Update(
        replace(held, id=new_id(), checked=checks.identity, state="{}" if before.inherited else held.state)
    )
    update = arranger.settled(update) if moving else update
    with job.project.db.write(durable=False) as tx:
        passed = results.store_update(tx, dataset.id, update)
        count = len({file.partition for file in results.files_of(tx, passed)}) if moving else 0
    where = f"into {counted(count, 'partition')}" if passed.partitioning else "out of their partitions"
    return Done(Outcome.CURRENT, passed, how=f"the same rows, moved {where}" * moving)


def check_only(job: Job, checks: Checks, held: Result, step: str) -> Done:
    """For a dataset that the run does not see to, so nothing is recorded on its rows."""
    checks.run(job, held, step)
    return Done(Outcome.CURRENT)
