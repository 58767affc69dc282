"""Rebuilds a dataset by a query over its own rows. Where it can, it keeps their batches apart."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from ...api.rows import Origin
from ...engines.pool import PARALLEL_STEPS
from ...model import keying, rebuild_queries, rebuilding
from ...model.codec import digest
from ...model.definitions import Dataset, Sensitivity
from ...model.errors import Refused
from ...model.filesets import DataFile
from ...model.ledgers import Ledger, Ledgers
from ...model.modes import NewRows, refresh_of
from ...model.partitions import fits
from ...model.plans.operators import Operator, read_plan
from ...model.reading import Reading, Readings
from ...model.rebuild_marks import AFTER, BEFORE, MARKS, marks_query
from ...model.results import Rebuilt, Result
from ...model.sql import analyse_sql
from ...model.types import Schema, by_name
from ...model.variables import Value
from ...state import filesets, results
from ...state.database import new_id
from ...state.datasets import StoredDataset
from ...state.rebuilds import StoredQuery
from ...worker.protocol import Bind, Bound, Sql, SqlStep, Table
from ..core.branch_views import origin_of
from ..core.rows import table_of, values_for
from ..core.workers import ask
from .arranging import Arranger
from .queue import Job
from .writing import Write

_MIXES = "this query would mix the rows of its batches, as it does not go row by row"


def write_query(write: Write, sql: Sql) -> NewRows:
    with write.job.project.db.read() as tx:
        output = write.output(tx)
    write.perform(SqlStep(write.job.project.confinement, sql, output))
    return write.rows()


@dataclass(frozen=True)
class Requery:
    job: Job
    stored: StoredDataset
    code: str
    table: str
    """What the text calls the dataset."""
    lookups: Mapping[str, Result]
    origins: tuple[Origin, ...]
    variables: Mapping[str, Value]
    pure: bool
    level: Sensitivity
    """That of the lookups."""
    ledgers: Ledgers
    erasing: bool

    @classmethod
    def of(cls, job: Job, stored: StoredDataset, readings: Readings, query: StoredQuery) -> "Requery":
        if query.masked:
            raise Refused(
                f"An erasure has taken the values out of the query that rebuilds {stored.name!r}.",
                f"Use `%branch update`, and write it again with `%%dataset rebuild {stored.name}`.",
            )
        names = {each.id: each.name for each in readings.definitions.datasets.values()}
        read = {written: names.get(each, each) for written, each in query.inputs.items()}
        others = {written: name for written, name in read.items() if name != stored.name}
        analysis = analyse_sql(query.text, str)
        return cls(
            job=job,
            stored=stored,
            code=query.text,
            table=next(written for written in read if written not in others),
            lookups={written: readings.rows(name) for written, name in others.items()},
            origins=tuple(origin_of(name, readings[name]) for name in others.values()),
            variables=values_for(analysis, readings.own.variables),
            pure=not (analysis.reads_clock or analysis.random),
            level=Sensitivity.highest(
                [Sensitivity.PUBLIC, *(readings[name].sensitivity for name in others.values())]
            ),
            ledgers=readings.ledgers,
            erasing=any(
                each.erase for name in readings.definitions.rebuilt for each in readings[name].rebuilding
            ),
        )

    def apply(self, held: Result, dataset: Dataset, readers: Mapping[str, Ledger], *, last: bool) -> Result:
        """`dataset` gives the generation, the mode and the partitions and, if this is the `last`, the key."""
        before, after, ledger = refresh_of(held.mode), refresh_of(dataset.mode), self.ledgers(held.ledger)
        with self.job.project.db.read() as tx:
            files, marks = tuple(results.files_of(tx, held)), tuple(filesets.files_of(tx, held.marks) or ())
            lookups = tuple(table_of(self.job.project, tx, *each) for each in self.lookups.items())
        dated = after.keeps_versions and not before.keeps_versions
        code = rebuild_queries.as_a_history(self.code, held, dataset) if dated else self.code
        pass_ = _Pass(self, held, dataset, code, lookups)
        plan = pass_.plan()
        row_by_row = self.pure and rebuild_queries.goes_row_by_row(plan, self.table)
        apart = row_by_row and before.accumulates and after.accumulates
        if before.accumulates and after.accumulates and not apart:
            rebuilding.check_drained(dataset.name, ledger, readers, _MIXES, partly=True)
        first, *others = (rebuilding.pieces(files, ledger) if apart else []) or [files]
        rows = pass_.write(first)
        if last:
            _check_settings_fit(dataset, rows.schema)
        pass_, made = replace(pass_, schema=rows.schema), {first: rows.files}
        made |= pass_.write_each(others)
        new = tuple(file for each in made.values() for file in each)
        aside = replace(pass_, dataset=replace(dataset, partition_by=()))
        if apart:
            made |= aside.write_each(
                [each.files for each in ledger.entries() if each.files and each.files not in made]
            )
        renamed = rebuild_queries.renamed_columns(plan, self.table, held.schema, rows.schema)
        if marks := marks if held.mode is dataset.mode and dataset.latest_by else ():
            left = [file for each in made.values() for file in each]
            erasing = self.erasing and last and (apart or after.keeps_versions)
            marks = aside.write_marks(marks, files, left, renamed, erasing=erasing)
        entries = rebuilding.entries_after(held, dataset, ledger, new, made if apart else None)
        update = rebuilding.requeried(new_id(), held, dataset, rows.schema, new, marks, entries, self.level)
        update = update.but(
            partitioning=rows.partitioning,
            rebuilt=Rebuilt(held.row_count, update.result.row_count, tuple(renamed.items())),
            data_id=self._data_id(held, dataset) if row_by_row else update.result.id,
        )
        update = Arranger(self.job, self.stored, dataset).settled(update)
        with self.job.project.db.write(durable=False) as tx:
            return results.store_update(tx, self.stored.id, update)

    def _data_id(self, held: Result, dataset: Dataset) -> str:
        """The same at approval as on the branch, if the rows were, so that what ran downstream is reused."""
        values = {name: value.identity for name, value in self.variables.items()}
        read = [each.identity for each in (held, *self.lookups.values())]
        return digest(dataset.generation, dataset.mode, dataset.partition_by, self.code, values, read)


def _check_settings_fit(dataset: Dataset, schema: Schema) -> None:
    """Refuse rows to which no later batch could be applied."""
    found = keying.keying_of(dataset, keying.given_columns(dataset, schema))
    wanted, columns = found.added_columns if found else (), by_name(schema)
    for field in wanted:
        if field.name not in columns:
            raise Refused(
                f"{dataset.name!r} is a history, and its rebuilt rows lack {field.name!r}.",
                "Keep that column, or choose another `--mode`.",
            )
    keying.check_validity_type(dataset.name, wanted, tuple(columns[field.name] for field in wanted))


@dataclass(frozen=True)
class _Pass:
    """The query, to be run over some of a result's files."""

    query: Requery
    held: Result
    dataset: Dataset
    code: str
    lookups: tuple[Table, ...]
    schema: Schema = ()
    """The new columns, once the first files have given them."""

    def _sql(self, files: Sequence[DataFile]) -> Sql:
        own = Table(self.query.table, self.held.schema, self.query.job.project.warehouse.paths(files))
        return Sql(self.code, (own, *self.lookups), dict(self.query.variables))

    def plan(self) -> Operator | None:
        job = self.query.job
        bound = ask(job.project, Bind(self._sql(())), Bound, job.workers)
        return read_plan(bound.plan, bound.inputs, self.code)

    def write_marks(
        self,
        marks: Sequence[DataFile],
        before: Sequence[DataFile],
        after: Sequence[DataFile],
        renamed: Mapping[str, str],
        *,
        erasing: bool,
    ) -> tuple[DataFile, ...]:
        paths, had = self.query.job.project.warehouse.paths, self.held.schema
        tables = (
            Table(MARKS, had, paths(marks)),
            Table(BEFORE, had, paths(before)),
            Table(AFTER, self.schema, paths(after)),
        )
        code = marks_query(self.code, self.query.table, self.dataset, had, renamed, erasing=erasing)
        return replace(self, code=code, lookups=(*self.lookups, *tables)).write(marks).files

    def write(self, files: Sequence[DataFile]) -> NewRows:
        dataset, job, stored = self.dataset, self.query.job, self.query.stored
        Arranger(job, stored, dataset).check_sound(files)
        # With no mode, so that the rows are stored as they are and not applied as a batch.
        plain = Dataset(
            dataset.name, source=False, partition_by=dataset.partition_by, rebuilds=dataset.rebuilds
        )
        before = Reading(
            dataset.name, "", None, self.schema, self.held.sensitivity, dataset=plain, former=self.held.schema
        )
        write = Write(
            job, stored, before, {}, few_partitions=fits(self.held.partitioning, dataset.partition_by)
        )
        return write_query(write, self._sql(files))

    def write_each(
        self, some: Sequence[tuple[DataFile, ...]]
    ) -> dict[tuple[DataFile, ...], tuple[DataFile, ...]]:
        with ThreadPoolExecutor(PARALLEL_STEPS, "branchflow-rebuild") as threads:
            return {
                files: rows.files for files, rows in zip(some, threads.map(self.write, some), strict=True)
            }
