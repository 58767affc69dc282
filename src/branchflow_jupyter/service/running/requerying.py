"""Rebuilds a dataset by a query over its own rows. Where it can, it keeps their batches apart."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ...api.rows import Origin
from ...model import keying, rebuild_batches, rebuild_queries, rebuilding
from ...model.access import joined
from ...model.codec import digest
from ...model.definitions import Dataset, Macro, Sensitivity, whole_text
from ...model.errors import Refused
from ...model.ledgers import Ledger, Ledgers
from ...model.macros import AdHoc
from ...model.modes import refresh_of
from ...model.reading import Readings
from ...model.rebuild_batches import AFFECTED, BATCHES, CORRECTED, NOW
from ...model.rebuild_marks import AFTER, BEFORE, MARKS, Reshaping, marks_query
from ...model.results import Rebuilt, Result
from ...model.types import Schema, by_name
from ...model.variables import Value
from ...state import filesets, results
from ...state.database import new_id
from ...state.datasets import StoredDataset
from ...state.rebuilds import StoredQuery
from ..core.access import admit_rows
from ..core.branch_views import origin_of
from ..core.rows import table_of
from .arranging import Arranger, damaged
from .query_passes import Files, Pass
from .queue import Job
from .trails import trail_of_lookups

_MIXES = "this query would mix the rows of its batches, as it does not go row by row"


@dataclass(frozen=True)
class Requery:
    job: Job
    stored: StoredDataset
    code: str
    macros: tuple[Macro, ...]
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
        read = query.read(readings.definitions)
        others = {written: name for written, name in read.items() if name != stored.name}
        asked = AdHoc.of_script(query.text)
        return cls(
            job=job,
            stored=stored,
            code=asked.code,
            macros=asked.macros,
            table=next(written for written in read if written not in others),
            lookups={written: readings.rows(name) for written, name in others.items()},
            origins=tuple(origin_of(name, readings[name]) for name in others.values()),
            variables=query.values,
            pure=not (asked.needs.reads_clock or asked.needs.random),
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
            admit_rows(tx, held)
            files, marks = tuple(results.files_of(tx, held)), tuple(filesets.files_of(tx, held.marks) or ())
            lookups = tuple(table_of(self.job.project, tx, *each) for each in self.lookups.items())
            looked_at = {name: results.files_of(tx, rows) for name, rows in self.lookups.items()}
        for name, some in looked_at.items():
            if fault := self.job.project.warehouse.fault_nearby(some):
                raise damaged(name, fault)
        dated = after.keeps_versions and not before.keeps_versions
        code = rebuild_queries.as_a_history(self.code, held, dataset) if dated else self.code
        pass_ = Pass(
            self.job, self.stored, held, dataset, code, self.table, lookups, self.variables, self.macros
        )
        plan = pass_.plan()
        row_by_row = self.pure and rebuild_queries.goes_row_by_row(plan, self.table)
        apart = row_by_row and before.accumulates and after.accumulates
        if before.accumulates and after.accumulates and not apart:
            rebuilding.check_drained(dataset.name, ledger, readers, _MIXES, partly=True)
        first, *others = (rebuilding.pieces(files, ledger, keyed=before.keyed) if apart else []) or [files]
        rows = pass_.write(first)
        if last:
            _check_settings_fit(dataset, rows.schema)
        pass_, made = replace(pass_, schema=rows.schema), {first: rows.files}
        made |= pass_.write_each(others)
        new, aside = _flat(made.values()), replace(pass_, dataset=replace(dataset, partition_by=()))
        own = (
            [each.files for each in ledger.entries() if each.files and each.files not in made]
            if apart
            else []
        )
        batches, rewritten = aside.write_each(own), False
        query = Reshaping(
            code,
            self.table,
            dataset,
            held.schema,
            rows.schema,
            rebuild_queries.passed_on(plan, self.table, rows.schema),
        )
        aside = aside.reading(BEFORE, held.schema, files)
        if before.keyed:
            comparing = aside.reading(BATCHES, held.schema, _flat(own)).reading(NOW, rows.schema, new)
            comparing = comparing.reading(AFTER, rows.schema, _flat(batches.values()))
            batches, rewritten = _in_line(comparing, query, batches, erasing=self.erasing)
        if marks := marks if held.mode is dataset.mode and dataset.latest_by else ():
            told = last and (apart or after.keeps_versions)
            aside = aside.reading(MARKS, held.schema, marks).reading(
                AFTER, rows.schema, (*new, *_flat(batches.values()))
            )
            marks = (
                replace(aside, code=marks_query(query, erasing=self.erasing, batches_tell=told)).write().files
            )
        entries = rebuilding.entries_after(held, dataset, ledger, new, made | batches if apart else None)
        if rewritten and not before.keeps_versions:
            entries = [replace(each, condensed=True) for each in entries]
        renamed = rebuild_queries.renamed_columns(query.passed)
        update = rebuilding.requeried(new_id(), held, dataset, rows.schema, new, marks, entries, self.level)
        looked_up = trail_of_lookups(self.job, self.stored, joined(*(each.trail for each in lookups)))
        update = update.but(
            trail=joined(held.trail, looked_up),
            partitioning=rows.partitioning,
            rebuilt=Rebuilt(
                held.row_count, update.result.row_count, tuple(renamed.items()), batch=update.result.batch
            ),
            data_id=self._data_id(held, dataset) if row_by_row else update.result.id,
        )
        update = Arranger(self.job, self.stored, dataset).settled(update)
        with self.job.project.db.write(durable=False) as tx:
            return results.store_update(tx, self.stored.id, update)

    def _data_id(self, held: Result, dataset: Dataset) -> str:
        """The same at approval as on the branch, if the rows were, so that what ran downstream is reused."""
        values = {name: value.identity for name, value in self.variables.items()}
        read = [each.identity for each in (held, *self.lookups.values())]
        code = whole_text(self.code, self.macros)
        return digest(dataset.generation, dataset.mode, dataset.partition_by, code, values, read)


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


def _flat(some: Iterable[Files]) -> Files:
    return tuple(file for files in some for file in files)


def _in_line(
    pass_: Pass, query: Reshaping, batches: Mapping[Files, Files], *, erasing: bool
) -> tuple[dict[Files, Files], bool]:
    """What becomes of the earlier rows of a keyed dataset, and whether any were given their key's present values."""
    if not (batches and (names := rebuild_batches.identity(query))):
        return dict(batches), False
    affected = replace(pass_, code=rebuild_batches.affected(query, names, erasing=erasing)).write()
    if not affected.count:
        return dict(batches), False
    pass_ = pass_.reading(AFFECTED, affected.schema, affected.files)
    corrected = replace(pass_, code=rebuild_batches.corrected(names)).write()
    pass_ = replace(
        pass_,
        held=replace(pass_.held, schema=pass_.schema),
        code=rebuild_batches.in_line(pass_.table, names),
        others=pass_.others[-1:],
    )
    again = pass_.reading(CORRECTED, pass_.schema, corrected.files).write_each(
        [each for each in batches.values() if each]
    )
    return {given: again.get(made, ()) for given, made in batches.items()}, bool(corrected.count)
