"""Executes a writer that loads its query's rows into a database's table."""

import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...model import contract, writes
from ...model.access import Place
from ...model.clusters import EMBEDDED, Cluster
from ...model.database_steps import parse_table
from ...model.definitions import Language, Mode
from ...model.filesets import DataFile
from ...model.load_ids import Naming, birthplace_in, place_of
from ...model.modes import NewRows
from ...model.reading import Readings
from ...model.sending import Loads, loads_of, mark_of_whole_loads
from ...model.status import Outcome
from ...model.types import Schema
from ...state import runs
from ...state.database import new_id
from ...worker.protocol import Accept, Load, Output, Reach, Reached, Table, Written
from ..core.comparing import Birthplaces
from .database_workers import ask_database, retried
from .queue import Job
from .sandboxed import perform_on
from .steps import Done, Step

_DONE = {Mode.REPLACE: "Replaced the rows of", Mode.APPEND: "Appended to", Mode.UPSERT: "Upserted into"}


@dataclass
class _Staging:
    """Takes a query's rows into scratch."""

    job: Job
    registry: contract.Registry
    path: Path
    schema: Schema = ()

    def perform(
        self,
        task: object,
        language: Language = Language.SQL,
        log: Callable[[bytes], None] | None = None,
        cluster: Cluster = EMBEDDED,
        *,
        on_spark: bool = False,
    ) -> Written:
        return perform_on(self.job, task, language, cluster, self._admit, log, on_spark=on_spark)

    def _admit(self, offered: Schema) -> Accept:
        self.schema = contract.admit(offered, self.registry, {}, 1)
        return Accept(self.schema, self.registry, str(self.path))

    def abandon(self) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)


@dataclass(frozen=True)
class Sending:
    step: Step
    loads: Loads | None
    """For a writer that appends. Replacing or upserting twice does no harm."""

    @classmethod
    def of(cls, step: Step, readings: Readings) -> "Sending":
        if step.transformation.table_mode is not Mode.APPEND:
            return cls(step, None)
        project, branch_id, earlier = step.job.project, step.job.run.branch_id, None
        if step.before.inherited or not step.before.result:
            with project.db.read() as tx:
                earlier = runs.last_to_compute(tx, branch_id, step.transformation.name)
        where = project.salt, branch_id, earlier
        return cls(step, loads_of(readings, step.transformation, step.dataset.id, where))

    def execute(self) -> Done:
        step, writer = self.step, self.step.transformation
        where = f"{writer.table!r} through {writer.to_connection!r}"
        count, notes = retried(step.job, self._attempt)
        had = (
            "these rows have been"
            if self.loads and self.loads.feed
            else "it has had this state of the inputs"
        )
        said = (
            f"Nothing was appended to {where}: {had} already."
            if count is None
            else f"{_DONE[writer.table_mode or Mode.REPLACE]} {where}."
        )
        update = writes.written(new_id(), step.before, NewRows(()), step.level, retires=True)
        state = self.loads.state if self.loads else "{}"
        mark = None if self.loads and self.loads.feed else mark_of_whole_loads(writer)
        result = step.store(
            update.but(recipe=step.recipe, checked=step.checks.identity, state=state, content=mark)
        )
        return Done(Outcome.COMPUTED, result, count or 0, (*notes, said))

    def _naming(self, loads: Loads, loaded: Collection[str]) -> Naming:
        job = self.step.job
        ours = {place_of(batch) for entry in loads.entries for batch in entry.batches}
        theirs = {birthplace_in(each, job.project.salt) for each in loaded}
        with job.project.db.read() as tx:
            places, closed = Birthplaces(tx, job.view(tx).branch, self.step.trail), set[Place | None]()
            if job.project.is_a_teams:
                # Anyone can write a record as another project would, and so offer any guess.
                closed |= set() if places.has_every_source else {None}
                closed |= {each for each in ours | theirs if each and places.is_closed(each)}

            def may_meet(one: Place, other: Place | None) -> bool:
                return not closed & {one, other} or bool(other and places.may_meet({one, other}))

            meeting = {one: {other for other in theirs if may_meet(one, other)} for one in ours}
        return Naming(loads.writer, job.project.salt, self.step.level.storable, meeting)

    def _attempt(self) -> tuple[int | None, tuple[str, ...]]:
        job, writer, connection = self.step.job, self.step.transformation, self.step.code.connection
        table, ids, afresh = parse_table(writer.table or ""), tuple[str, ...](), False
        only: Mapping[str, Sequence[DataFile]] = {}
        if self.loads:
            reached = ask_database(job, Reach(connection, table=table, writer=self.loads.writer), Reached)
            loaded = () if (afresh := self.loads.starts_afresh(reached.loads)) else reached.loads
            ids, only = self.loads.lacking(loaded, self._naming(self.loads, loaded))
            if reached.loads and not (ids or afresh):
                return None, ()
        registry = contract.Registry(writer.name, declarable=False)
        staging = _Staging(job, registry, job.project.scratch_file() / "rows")
        staging.path.parent.mkdir()
        try:
            # The rows pass through this machine in any case.
            code = replace(self.step.code, setting=self.step.code.setting.without_spark)
            with job.project.db.read() as tx:
                tables = self.step.tables(tx, only)
            staged = code.perform(staging, Output(staging.registry, {}), tables, "{}")
            self.step.check_what_it_read(staging, only, staged)
            job.gate.hear(staged.notes)
            load = Load(
                connection,
                Table(writer.name, staging.schema, (str(staging.path),)),
                table,
                writer.table_mode or Mode.REPLACE,
                writer.table_key,
                self.loads.writer if self.loads else "",
                ids,
                afresh=afresh,
            )
            ask_database(job, load, Reached)
            return staged.rows, staged.notes
        finally:
            staging.abandon()
