"""Hands a transformation's code and inputs to a worker."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from ...api.wire import STEP_VARIABLE
from ...engines.interpreters import engine_version, guest_versions, thread_limits
from ...engines.process import worker_environment
from ...engines.sandbox import WORKING_DIRECTORY, plain_environment
from ...model import feeds
from ...model.clusters import EMBEDDED, Cluster, credentials, needs_spark
from ...model.codec import encode
from ...model.connections import Connection, not_set
from ...model.definitions import Definitions, Language, Transformation
from ...model.errors import Refused
from ...model.masking import Masker
from ...model.places import naming
from ...model.reading import Readings
from ...model.variables import Value
from ...state import clusters
from ...state.branches import Branch
from ...worker.protocol import (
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
from ..core.branch_views import BranchView
from ..core.connections import connections_of
from ..core.credentials import ready_to_run
from ..core.logs import StepLog
from ..core.project import Project
from ..core.rows import values_for
from ..core.workers import on_spark
from .lending import lent
from .lowcode import naming_the_step
from .queue import Job, Working


@dataclass(frozen=True)
class Setting:
    """Where a run happens, as far as steps are told."""

    branch: str
    branch_id: str
    is_production: bool
    dataflow: str
    secrets: Mapping[str, str]
    cluster: Cluster
    apart: Path | None = None
    """For a test, the empty folder that Python works in. It then has no network, nor the service's environment."""
    connections: Mapping[str, Connection] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        project: Project,
        view: BranchView,
        readings: Readings,
        *,
        is_production: bool,
        told: Branch | None = None,
    ) -> "Setting":
        secrets, told = project.vault.reveal(readings.own.variables), told or view.branch
        cluster = ready_to_run(project.vault, clusters.of_branch(view.tx, view.branch))
        connections = connections_of(project.vault, readings.own.variables)
        return cls(
            told.name, told.uid, is_production, view.dataflow.name, secrets, cluster, None, connections
        )

    @property
    def masker(self) -> Masker:
        passwords = (each for connection in self.connections.values() for each in connection.passwords)
        return Masker([*self.secrets.values(), *credentials(self.cluster), *passwords])

    @property
    def without_spark(self) -> "Setting":
        return replace(self, cluster=EMBEDDED) if self.cluster.spark else self

    def engine(self, language: Language) -> str:
        hosted = language is Language.PYTHON or self.cluster.spark
        return engine_version(language, self.cluster, self.guest if hosted else None)

    @cached_property
    def guest(self) -> str | None:
        """The versions under the cluster's own interpreter, if it has one."""
        return guest_versions(self.cluster.python) if self.cluster.python else None


class Performer(Protocol):
    """Has a worker do a step's task, and takes its rows."""

    def perform(
        self,
        task: object,
        language: Language = ...,
        log: Callable[[bytes], None] | None = ...,
        cluster: Cluster = ...,
        *,
        on_spark: bool = ...,
    ) -> Written: ...

    def abandon(self) -> None: ...


@dataclass(frozen=True)
class StepCode:
    job: Working
    setting: Setting
    transformation: Transformation
    variables: Mapping[str, Value]
    modules: dict[str, str]
    imports_spark: bool
    appends: bool
    log: Callable[[bytes], None]

    @classmethod
    def of(cls, job: Job, setting: Setting, readings: Readings, name: str, log: StepLog) -> "StepCode":
        return cls.given(job, setting, readings.definitions, name, readings.own.variables, log)

    @classmethod
    def given(
        cls,
        job: Working,
        setting: Setting,
        definitions: Definitions,
        name: str,
        variables: Mapping[str, Value],
        log: Callable[[bytes], None],
    ) -> "StepCode":
        step = definitions.transformations[name]
        modules = definitions.modules_of(step)
        return cls(
            job=job,
            setting=setting,
            transformation=step,
            variables=values_for(definitions.needs_of(step), variables, setting.secrets),
            modules={module.name: module.code for module in modules},
            imports_spark=any(
                "pyspark" in each.imports for each in (step.analysis, *(m.analysis for m in modules))
            ),
            appends=feeds.takes_batches(definitions, name),
            log=log,
        )

    @property
    def engine(self) -> str:
        return self.setting.engine(self.transformation.language)

    @property
    def connection(self) -> Connection:
        """That which it reads from or writes to."""
        name = self.transformation.connection or self.transformation.to_connection or ""
        if name not in self.setting.connections:
            raise not_set(name, self.setting.branch)
        return self.setting.connections[name]

    @property
    def _on_spark(self) -> OnSpark | None:
        """Python that never mentions Spark runs beside the steps that use it, and does not start it."""
        step, cluster = self.transformation, self.setting.cluster
        mentions = any("spark" in code for code in (step.code, *self.modules.values()))
        if not (cluster.spark and (mentions or step.language is not Language.PYTHON)):
            return None
        return on_spark(self.job.project, cluster, in_the_warehouse=self.setting.apart is None)

    def perform(
        self,
        write: Performer,
        output: Output,
        tables: Mapping[str, Table],
        state: str,
        part: str | None = None,
    ) -> Written:
        """`part` is a query for some of the step's rows, to execute in place of its own."""
        project, step = self.job.project, self.transformation
        cluster, on = self.setting.cluster, self._on_spark
        if "pyspark" in step.analysis.imports and not cluster.spark:
            raise needs_spark("It")
        if step.language is not Language.PYTHON:
            sql = Sql(part or step.sql, tuple(tables.values()), dict(self.variables), step.macros)
            with (
                naming(step.kind, step.name),
                naming_the_step(self.job, sql, () if part else step.analysis.stages),
            ):
                if on:
                    return write.perform(SparkSqlStep(on, sql, output), cluster=cluster, on_spark=True)
                limits = replace(project.confinement, megabytes=cluster.megabytes, threads=cluster.threads)
                return write.perform(SqlStep(limits, sql, output))
        view, branch = project.scratch_file(".step"), None if step.pure else self.setting.branch
        try:
            with lent(self.job, tables, on_spark=on is not None) as given:
                view.write_bytes(
                    encode(
                        StepView(
                            self.setting.dataflow, branch, tuple(given.values()), on.store if on else None
                        )
                    )
                )
                task = self._as_python(given, None if step.writer else output, view, state)
                written = write.perform(task, step.language, self.log, cluster, on_spark=on is not None)
        finally:
            view.unlink(missing_ok=True)
        if Masker(self.setting.secrets.values()).finds_whole(written.state):
            write.abandon()
            raise Refused(
                "`ctx.state` holds a secret, and state is kept in the database.",
                "Take the secret as a variable each time.",
            )
        return written

    def _as_python(
        self, tables: Mapping[str, Table], output: Output | None, view: Path, state: str
    ) -> PythonStep:
        step, setting, sandbox = self.transformation, self.setting, self.job.project.sandbox
        environment = sandbox.environment() if sandbox else worker_environment()
        if setting.apart:
            environment = plain_environment(WORKING_DIRECTORY if sandbox else str(setting.apart))
        environment |= thread_limits(setting.cluster)
        context, environment[STEP_VARIABLE] = None, str(view)
        if not step.pure:
            context = StepContext(setting.branch, setting.branch_id, setting.is_production, state)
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
            directory=str(setting.apart or self.job.project.home.parent),
            output=output,
            appends=self.appends,
            on=self._on_spark,
            secrets=tuple(setting.secrets[name] for name in self.variables if name in setting.secrets),
            starts_spark=self.imports_spark and self._on_spark is not None,
            offline=setting.apart is not None,
        )
