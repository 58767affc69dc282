"""Executes one step of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...engines.interpreters import engine_version, guest_versions, thread_limits
from ...engines.process import worker_environment
from ...model import contract, feeds, graph, writes
from ...model.clusters import Cluster, needs_spark
from ...model.codec import encode
from ...model.definitions import Language, Mode, Sensitivity, Transformation
from ...model.errors import Refused
from ...model.masking import Masker
from ...model.plan import Outcome
from ...model.reading import Reading, Readings
from ...model.results import Position, Recipe, Result
from ...model.variables import Value
from ...model.writes import NewRows
from ...state import results
from ...state.database import new_id
from ...state.datasets import StoredDataset
from ...worker.protocol import (
    STEP_VARIABLE,
    OnSpark,
    Output,
    PythonStep,
    SparkSqlStep,
    Sql,
    SqlStep,
    StepContext,
    StepView,
    Table,
    Written,
)
from ..core.logs import StepLog
from ..core.rows import table_of, values_for
from .checks import Checks
from .lowcode import naming_the_step
from .queue import Job
from .writing import Write


@dataclass(frozen=True)
class Done:
    outcome: Outcome
    result: Result | None = None
    """Stored, and yet to be published."""
    rows: int | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Setting:
    """Where a run happens, as far as steps are told."""

    branch: str
    branch_id: str
    is_production: bool
    dataflow: str
    secrets: Mapping[str, str]
    cluster: Cluster

    @cached_property
    def guest(self) -> str | None:
        """The versions under the cluster's own interpreter, if it has one."""
        return guest_versions(self.cluster.python) if self.cluster.python else None


@dataclass(frozen=True)
class Step:
    """All that executing a transformation needs, fixed at the moment that its inputs are ready."""

    job: Job
    setting: Setting
    transformation: Transformation
    dataset: StoredDataset
    before: Reading
    inputs: Mapping[str, Reading]
    feed: str | None
    feed_rows: Result | None
    position: Position
    position_after: Position
    variables: Mapping[str, Value]
    modules: dict[str, str]
    imports_spark: bool
    recipe: Recipe
    level: Sensitivity
    checks: Checks
    log: StepLog

    @classmethod
    def of(
        cls, job: Job, setting: Setting, readings: Readings, dataset: StoredDataset, log: StepLog
    ) -> "Step":
        name, definitions = dataset.name, readings.definitions
        step = definitions.transformations[name]
        for other in step.inputs:
            readings.rows(other)
        return cls(
            job=job,
            setting=setting,
            transformation=step,
            dataset=dataset,
            before=readings[name],
            inputs={other: readings[other] for other in step.inputs},
            feed=(feed := graph.feed_of(definitions, step)),
            feed_rows=readings.rows(feed) if feed else None,
            position=feeds.position_in_feed(readings, step, readings.own_result(name)),
            position_after=feeds.after_taking(readings, step),
            variables=values_for(definitions.needs_of(step), readings.own.variables, setting.secrets),
            modules={module.name: module.code for module in definitions.modules_of(step)},
            imports_spark="pyspark" in step.analysis.imports
            or any("pyspark" in module.analysis.imports for module in definitions.modules_of(step)),
            recipe=readings.recipe(step),
            level=readings.sensitivity_of_new_rows(name),
            checks=Checks.of(readings, name),
            log=log,
        )

    @property
    def own(self) -> Result | None:
        """A branch's first write starts from no rows and no state, whatever it inherited."""
        return None if self.before.inherited else self.before.result

    @property
    def has_work(self) -> bool:
        """False only for an append step whose feed has changed, to one with no batch for it."""
        own = self.own
        return not (self.feed_rows and own and own.recipe) or self.feed_rows.batch > self.position.batch

    def execute(self, *, force: bool) -> Done:
        write, step = self._write(), self.transformation
        pure = step.pure and self.before.mode is Mode.REPLACE
        engine = self._engine()
        key = self.recipe.data_id(engine) if pure else None
        if key and not force and (stored := self._reusable(write, key)):
            rows = NewRows(stored.visible, stored.last_file, stored.row_count, stored.data_id)
            return self._finish(Outcome.REUSED, self._compared(write, rows), Written(), None)
        written = self._perform(write, self.position.batch)
        extracts = not step.inputs and not step.writer and self.before.mode is Mode.REPLACE
        rows = write.keep(written, write.content() if extracts else key)
        return self._finish(Outcome.COMPUTED, self._compared(write, rows), written, key)

    def _compared(self, write: Write, rows: NewRows) -> NewRows:
        """The same rows again make nothing stale, and are no batch for a reader in another dataflow."""
        held, step = self.before.result, self.transformation
        may_feed = self.dataset.referenced and self.setting.is_production
        in_doubt = step.inputs and self.before.mode is Mode.REPLACE and (may_feed or not step.pure)
        if held and in_doubt and not step.writer and write.repeats(rows, held, in_any_order=may_feed):
            return replace(rows, content=rows.content or held.data_id, repeated=True)
        return rows

    def keep_rows(self, *, trying: bool) -> Done:
        """For an append step with no batch to take. Trying it on its last one keeps only the columns."""
        write, held = self._write(), self.before.result
        assert held is not None
        if trying:
            self._perform(write, self.feed_rows.batch - 1 if self.feed_rows else -1)
            write.abandon()
        schema = contract.merged(held.schema, write.schema)
        kept = replace(held, schema=schema, visible=schema, taken=self.position if self.feed else held.taken)
        notes = ["It has no new batch, so it was tried on its last one and no rows were kept."] * trying
        if self.own and kept.taken != held.taken:
            notes.append(f"Its feed is now {self.feed!r}, from the next batch on.")
        return replace(recheck(self.job, self.dataset, self.before, self.checks, kept), notes=tuple(notes))

    def _engine(self) -> str:
        cluster, language = self.setting.cluster, self.transformation.language
        hosted = language is Language.PYTHON or cluster.spark
        return engine_version(language, cluster, self.setting.guest if hosted else None)

    @property
    def _on_spark(self) -> OnSpark | None:
        """Python that never mentions Spark runs beside the steps that use it, and does not start it."""
        step, cluster = self.transformation, self.setting.cluster
        mentions = any("spark" in code for code in (step.code, *self.modules.values()))
        if cluster.spark and (mentions or step.language is not Language.PYTHON):
            return OnSpark(cluster, self.job.project.confinement.warehouse)
        return None

    def _write(self) -> Write:
        return Write(self.job, self.dataset, self.before, dict(self.transformation.types))

    def _reusable(self, write: Write, key: str) -> Result | None:
        with self.job.project.db.read() as tx:
            candidates = results.reusable(tx, self.dataset.id, key)
        if not candidates:
            return None
        with self.job.project.db.write(durable=False) as tx:
            return next((each for each in candidates if write.adopt(tx, each.visible)), None)

    def _perform(self, write: Write, taken: int) -> Written:
        project, step = self.job.project, self.transformation
        cluster, on = self.setting.cluster, self._on_spark
        if "pyspark" in step.analysis.imports and not cluster.spark:
            raise needs_spark("It")
        with project.db.read() as tx:
            output = write.output(tx)
            tables = {
                name: table_of(
                    project, tx, name, reading.result, after_batch=self._skipped_batches(name, taken)
                )
                for name, reading in self.inputs.items()
                if reading.result
            }
        if step.language is not Language.PYTHON:
            sql = Sql(step.sql, tuple(tables.values()), dict(self.variables))
            with naming_the_step(self.job, sql, step.analysis.stages):
                if on:
                    return write.perform(SparkSqlStep(on, sql, output), cluster=cluster, on_spark=True)
                limits = replace(project.confinement, megabytes=cluster.megabytes, threads=cluster.threads)
                return write.perform(SqlStep(limits, sql, output))
        view = project.scratch_file(".step")
        view.write_bytes(
            encode(
                StepView(
                    self.setting.dataflow, None if step.pure else self.setting.branch, tuple(tables.values())
                )
            )
        )
        try:
            written = write.perform(
                self._as_python(tables, None if step.writer else output, view),
                step.language,
                self.log,
                cluster,
                on_spark=on is not None,
            )
        finally:
            view.unlink(missing_ok=True)
        if Masker(self.setting.secrets.values())(written.state) != written.state:
            write.abandon()
            raise Refused(
                "`ctx.state` holds a secret, and state is kept in the database.",
                "Take the secret as a variable each time.",
            )
        return written

    def _skipped_batches(self, name: str, taken: int) -> int:
        return taken if name == self.feed and self.inputs[name].mode is Mode.APPEND else -1

    def _as_python(self, tables: Mapping[str, Table], output: Output | None, view: Path) -> PythonStep:
        step, setting, sandbox = self.transformation, self.setting, self.job.project.sandbox
        environment = sandbox.environment() if sandbox else worker_environment()
        environment |= thread_limits(setting.cluster)
        context, environment[STEP_VARIABLE] = None, str(view)
        if not step.pure:
            context = StepContext(
                setting.branch, setting.branch_id, setting.is_production, self.own.state if self.own else "{}"
            )
            environment |= {
                name: value.text for name, value in self.variables.items() if "\0" not in value.text
            }
            environment |= {"BRANCHFLOW_BRANCH": setting.branch, "BRANCHFLOW_BRANCH_ID": setting.branch_id}
        return PythonStep(
            name=step.name,
            code=step.code,
            modules=self.modules,
            inputs={
                parameter: tables[name]
                for parameter, name in zip(step.analysis.parameters, step.inputs, strict=True)
            },
            variables=dict(self.variables),
            context=context,
            environment=environment,
            directory=str(self.job.project.home.parent),
            output=output,
            appends=self.before.mode is Mode.APPEND,
            on=self._on_spark,
            starts_spark=self.imports_spark and self._on_spark is not None,
        )

    def _finish(self, outcome: Outcome, rows: NewRows, written: Written, reuse_key: str | None) -> Done:
        held = self.before.result
        missed = feeds.missed_batches(self.position, self.feed_rows) if self.feed_rows else ()
        # The same code on the same inputs has not stopped producing a column: the outside world left it out.
        retires = self.transformation.pure or held is None or held.recipe != self.recipe
        result = writes.written(new_id(), self.before, rows, self.level, self.job.run.id, retires=retires)
        result = replace(
            result,
            recipe=self.recipe,
            state=written.state,
            taken=self.position_after,
            checked=self.checks.identity,
        )
        self.checks.run(self.job, result)
        with self.job.project.db.write(durable=False) as tx:
            results.store(tx, self.dataset.id, result, reuse_key)
        notes = (*written.notes, *missed, *writes.describe_gaps(self.before, rows, result))
        return Done(outcome, result, None if self.transformation.writer else rows.count, notes)


def recheck(job: Job, dataset: StoredDataset, before: Reading, checks: Checks, held: Result) -> Done:
    """Leave a dataset's rows alone, once they have passed whatever checks are new to them."""
    if held.checked != checks.identity:
        checks.run(job, held)
    passed = replace(held, checked=checks.identity)
    if before.inherited or passed == before.result:
        return Done(Outcome.CURRENT)
    passed = replace(passed, id=new_id())
    with job.project.db.write(durable=False) as tx:
        results.store(tx, dataset.id, passed)
    return Done(Outcome.CURRENT, passed)
