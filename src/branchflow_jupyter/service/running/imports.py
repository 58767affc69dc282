"""Importing a file or a frame into a source."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ...api import datasets as api
from ...api.runs import StepInfo
from ...model import authoring, births, feeds, writes
from ...model.access import joined
from ...model.belonging import Act
from ...model.cells import word
from ...model.definitions import Dataset, Definitions, Sensitivity, key_of
from ...model.errors import Refused, counted, listed
from ...model.file_names import in_natural_order
from ...model.files import (
    FileOptions,
    FilePart,
    Remembered,
    check_columns,
    check_same_table,
    code_below,
    laid_out,
)
from ...model.keying import given_columns
from ...model.ledgers import Ledger, Ledgers, ledger_of
from ...model.modes import Update
from ...model.names import Address, check_identifier, is_local, spelled
from ...model.reading import Reading
from ...model.results import Result, Trail
from ...model.status import Outcome
from ...model.taken_files import FileState, Stamp, TakenFile
from ...model.watching import watch_of, watching
from ...state import dataflows, datasets, pointers, results
from ...state.database import microseconds, new_id
from ...state.datasets import StoredDataset
from ...worker.protocol import ImportFile, ImportFrame, Written
from ..core import exports
from ..core.access import admit
from ..core.branch_views import BranchView, main_of
from ..core.commits import validated
from ..core.editing import save
from ..core.marking import marking_notes
from ..core.trails import entering, entering_anew
from ..core.watched import digest_of, record_of
from .applying import applied
from .checks import Checks, OtherChecks
from .failures import failing_as
from .keeping import Handover
from .publish import publish
from .queue import Job
from .recognising import recognised
from .routing import untaken
from .steps import Done
from .writing import Write

_SEEN = (
    "These rows were imported before, so they are the same batch, which no step takes twice. "
    "Use `--again` to make them a new one."
)
_ONCE_MORE = "Use `--again` to import them once more."


def source_of(view: BranchView, user: str, op: api.ImportDataset) -> tuple[Dataset, Definitions]:
    """The source as the import would leave it, and the definitions with it. Refuses what may not be imported."""
    if not is_local(op.name):
        raise Refused(
            f"{op.name!r} is not on this branch, so you cannot import into it.", "Switch to where it is."
        )
    check_identifier("dataset", op.name)
    view.standing(user).must_own_branch("import into it")
    definitions = view.definitions
    if name := spelled(op.name, definitions.transformations):
        raise Refused(f"The name {name!r} is taken by a transformation.", "Import under another name.")
    name = spelled(op.name, definitions.datasets) or op.name
    earlier = definitions.datasets.get(name)
    if earlier is None and (taken := spelled(name, view.main.definitions.datasets)) and view.role == "branch":
        raise Refused(
            f"Production has a dataset {taken!r} that this branch lacks.",
            "Bring it in with `%branch update`.",
        )
    source = earlier or view.new_dataset(name, source=True)
    source = source if source.source else watching(replace(source, source=True), None)
    source = authoring.edited_dataset(source, op.metadata)
    if source == earlier:
        return source, definitions
    view.standing(user).must_be_able_to_edit()
    return source, validated(view, {("dataset", name): source}, Act.EDIT)


def _awaits_rows(view: BranchView, source: Dataset) -> bool:
    """Whether a file has declared it, and these are the rows that it begins with."""
    deployed = view.in_production(source.name) and view.main.definitions.datasets[source.name].source
    return not (source.origin or deployed or view.result_for(source.name))


def remembered_by(result: Result | None) -> Remembered:
    return Remembered.decoded(result.remembered if result else "{}")


def reading_options(source: Dataset, remembered: Remembered) -> FileOptions:
    return watch.options.over(remembered.told) if (watch := watch_of(source)) else remembered.told


def _code_below(view: BranchView, source: str) -> dict[str, str]:
    """Other dataflows can read only what the library lists."""
    flows = dataflows.every(view.tx) if view.listed() else [view.dataflow]
    productions = {flow.name: main_of(view.tx, flow.name).definitions for flow in flows if flow.deployed}
    return code_below(Address(source, dataflow=view.dataflow.name), productions)


def _trail_after(view: BranchView, stored: StoredDataset, before: Reading, level: Sensitivity) -> Trail:
    """A batch is matched with the rows that stay, so adding one takes the right to those."""
    staying = before.base.trail if before.base and before.refresh.accumulates else ()
    admit(view.tx, staying)
    if view.role == "production":
        return joined(staying, entering(view, stored, level))
    return entering_anew(view, stored, level, staying, (stored.id, view.branch.id))


def run_import(job: Job, op: api.ImportDataset, upload: Path) -> None:
    start, parts = time.monotonic(), laid_out(op.files) or _whole(op, upload)
    with job.project.db.write(durable=False) as tx:
        view = job.view(tx)
        work = Import.of(job, op, view)
        marking = marking_notes(view.definitions, work.source)
    info = StepInfo(work.source.name, Outcome.RUNNING, f"from {op.filename or 'a frame'}")
    job.announce([info])
    with failing_as(job, info):
        done, content, notes = _import(work, upload, parts)
    notes, seconds = (*notes, *done.notes, *marking), time.monotonic() - start
    job.report(replace(info, outcome=done.outcome, rows=done.rows, notes=notes, seconds=seconds))
    work.following(done.result, content).publish()


def _whole(op: api.ImportDataset, upload: Path) -> tuple[FilePart, ...]:
    return () if op.filename is None else (FilePart(op.filename, upload.stat().st_size),)


def _described(upload: Path, parts: Sequence[FilePart], selection: str) -> Iterator[TakenFile]:
    with upload.open("rb") as file:
        for part in parts:
            file.seek(part.start)
            yield TakenFile(part.name, Stamp(part.size), digest_of(file, part.size), selection=selection)


def _import(work: "Import", upload: Path, parts: Sequence[FilePart]) -> tuple[Done, str, tuple[str, ...]]:
    """With the hash of the rows, and the notes on how they were read."""
    if not parts:
        content, notes = work.read_frame(upload)
        return work.conclude(content, (), again=work.op.again, fresh=new_id()), content, notes
    with ThreadPoolExecutor(1) as beside:
        described = beside.submit(list, _described(upload, parts, work.options.selection))
        return _import_files(work, upload, parts, described.result)


def _import_files(
    work: "Import", upload: Path, parts: Sequence[FilePart], described: Callable[[], list[TakenFile]]
) -> tuple[Done, str, tuple[str, ...]]:
    had, said = work.had_before(upload, parts, described), list[str]()
    if had:
        said.append(
            f"Skipped {counted(len(had), 'file')} imported before: {listed(in_natural_order(had))}. {_ONCE_MORE}"
        )
    if not (parts := [each for each in parts if each.name not in had]):
        return Done(Outcome.CURRENT), "", tuple(said)
    found, notes = work.read_file(upload, parts)
    assert found is not None
    files = [
        replace(each, content="" if parts[1:] else found) for each in described() if each.name not in had
    ]
    return work.conclude(found, files, again=work.op.again, fresh=new_id()), found, (*notes, *said)


@dataclass
class Import:
    """All that an import needs of its branch, fixed once it is its turn. It reads once, and then concludes."""

    op: api.ImportDataset
    source: Dataset
    definitions: Definitions
    watched: bool
    """Whether it takes a file of the source's folder, with nobody there to look at it."""
    write: Write
    remembered: Remembered
    guarded: Mapping[str, str] | None
    """The code that reads the source, however indirectly. None if it takes any columns."""
    ledgers: Ledgers
    record: str | None
    """What the rows that it builds on remember of their files."""
    readers: list[Ledger]
    """Those of the append steps here that the source feeds."""
    level: Sensitivity
    checks: Checks
    others: OtherChecks
    revives: bool
    """Whether it makes a source of production's orphan, and so needs rows of its own to arrive with."""
    waiting: Mapping[str, set[str]]
    """For each step that has yet to take batches of the source, those batches."""
    trail: Trail
    unpublished: Result | None = None
    origin: str = ""
    """The hash of the first rows that it has read."""

    @classmethod
    def of(cls, job: Job, op: api.ImportDataset, view: BranchView, *, watched: bool = False) -> "Import":
        source, definitions = source_of(view, job.run.user, op)
        name, changes = source.name, {key_of(source): source}
        readings = view.readings
        if definitions is not view.definitions:
            readings = view.readings_of(view.state.after(changes, definitions, Act.EDIT, in_production=False))
        before, stored = readings[name], datasets.ensure(view.tx, view.dataflow, definitions, [name])[name]
        before.check_writable()
        # A watch goes on from production's rows, since it leaves out the files that those came from.
        before = replace(before, inherited=False) if watched else before
        held = before.base if before.result else pointers.rowless(view.tx, view.branch, name)
        level = readings.sensitivity_of_new_rows(name)
        trail = _trail_after(view, stored, before, level) if job.project.is_a_teams else ()
        job.gate.follow(name, trail, Sensitivity.highest([level, before.sensitivity]))
        to_come = ledger_of(births.marked("", (stored.id, view.branch.id)))
        readers = map(readings.own_result, feeds.fed_by(definitions, [name]))
        guards = view.role == "production" and not op.accept_columns
        return cls(
            op=op,
            source=source,
            definitions=definitions,
            watched=watched,
            write=Write(job, stored, before, authoring.parse_types(op.types)),
            remembered=remembered_by(before.result).given(op.options),
            guarded=_code_below(view, name) if guards else None,
            ledgers=readings.ledgers,
            record=held.taken if held else None,
            readers=[
                ledger for each in readers if (ledger := readings.batches.open_ledger(each, None, to_come))
            ],
            level=level,
            checks=Checks.of(readings, name),
            others=OtherChecks.of(readings, name),
            revives=view.definitions.orphaned(name) and before.inherited,
            waiting={route.label: batches for route, batches in untaken(view, name)},
            trail=trail,
        )

    def following(self, result: Result | None, content: str) -> "Import":
        """The import that comes after this one has given `result`, and that publishes it."""
        write = self.write
        if result is None:
            fresh = Write(write.job, write.dataset, self.before, write.declared)
            return replace(self, write=fresh, origin=self.origin or content)
        before = replace(self.before, result=result, schema=result.schema, inherited=False)
        return replace(
            self,
            write=Write(write.job, write.dataset, before, write.declared),
            record=result.taken,
            unpublished=result,
            origin=self.origin or content,
        )

    @property
    def before(self) -> Reading:
        return self.write.before

    @property
    def ledger(self) -> Ledger:
        return self.ledgers(self.before.base.ledger if self.before.base else None)

    @property
    def options(self) -> FileOptions:
        return self.op.options.over(reading_options(self.source, self.remembered))

    def had_before(
        self, upload: Path, parts: Sequence[FilePart], files: Callable[[], list[TakenFile]]
    ) -> set[str]:
        """The names of those that would add their rows a second time."""
        if self.op.again or not self.before.refresh.accumulates:
            return set()
        record, starts = record_of(self.ledgers, self.record), {each.name: each.start for each in parts}
        had = record.had_before(list(starts), files)

        def digest_of_start(name: str, size: int) -> str:
            with upload.open("rb") as file:
                file.seek(starts[name])
                return digest_of(file, size)

        # A file that is imported by its own name is meant whole.
        sizes = {each.name: each.size for each in parts if each.name not in had} if self.op.files else {}
        if self.before.refresh.adds and (
            changed := record.changed_among(sizes, digest_of_start, same_folder=bool(had))
        ):
            raise Refused(
                f"{listed(changed)} changed since it was imported, so rows would repeat. Nothing was loaded.",
                "Import it by its own name to add all its rows beside those, or leave it out.",
            ).quoting_nothing()
        return had

    def read_frame(self, path: Path) -> tuple[str, tuple[str, ...]]:
        project = self.write.job.project
        with project.db.read() as tx:
            task = ImportFrame(project.confinement, str(path), self.write.output(tx))
        written = self.write.perform(task)
        return self._content(written, None), written.notes

    def read_file(
        self, path: Path, parts: Sequence[FilePart], peers: Sequence[FilePart] = (), rows_had: int = 0
    ) -> tuple[str | None, tuple[str, ...]]:
        """The hash of the rows, and the notes on them. Only a watched file may have none."""
        project, options, name = self.write.job.project, self.options, parts[0].name
        alone = parts[0].size == path.stat().st_size
        with project.db.read() as tx:
            if alone and self.op.options.leaves_layout_open and exports.is_known(tx, path, name):
                # What the source was told about other people's files would misread one of ours.
                ours = FileOptions(layout="exported", filename_column=options.filename_column)
                options = self.op.options.over(ours)
            output = self.write.output(tx)
        task = ImportFile(project.confinement, str(path), name, options, output, self.remembered.inferred)
        if not alone or options.filename_column or rows_had:
            task = replace(
                task, parts=tuple(parts), peers=tuple(peers), accept_columns=self.op.accept_columns
            )
        written = self.write.perform(replace(task, may_be_empty=self.watched, rows_had=rows_had))
        return (self._content(written, name) if self.write.schema else None), written.notes

    def _content(self, written: Written, filename: str | None) -> str:
        try:
            self._check_columns(filename)
        except Refused:
            self.write.abandon()
            raise
        self.remembered = self.remembered.shown(written.inferred)
        # A branch that starts afresh still knows the rows that it inherits.
        known = self.ledgers(self.before.result.ledger if self.before.result else None)
        return recognised(self.write, written, known, again=self.op.again)

    def _check_columns(self, filename: str | None) -> None:
        name, before, arriving = self.source.name, self.before, self.write.schema
        held = given_columns(before.dataset, before.schema) if before.dataset else before.schema
        if self.watched and filename and not self.op.accept_columns:
            added = (self.options.filename_column or "").lower()
            own, theirs = (tuple(x for x in each if x.name.lower() != added) for each in (arriving, held))
            hint = f"If it is right, take it with `%dataset take-file {name} {word(filename)}`."
            check_same_table(None, own, theirs, repr(name), hint=hint)
        elif self.guarded is not None:
            check_columns(name, held, arriving, self.guarded, frame=filename is None)

    def conclude(self, content: str, files: Sequence[TakenFile], *, again: bool, fresh: str) -> Done:
        """`fresh` is the batch that the rows are `again`."""
        return (None if again else self._skip(content, files)) or self._land(content, files, again, fresh)

    def _skip(self, content: str, files: Sequence[TakenFile]) -> Done | None:
        """Leave the rows as they are, if that is what the import comes to."""
        job, before, held = self.write.job, self.before, self.before.base
        if held is None or self.revives:
            return None
        if (why := before.refresh.why_skip(held, self.ledger, content)) is None or self._mends(held):
            return None
        self.write.abandon()
        self.checks.unproven_for(held).run(job, held)
        result, remembered = None, self.remembered.encoded()
        if self.watched:
            state = FileState.REPEAT if before.refresh.adds else FileState.TAKEN
            files = [replace(each, state=state) for each in files]
        else:
            known = {(each.name, each.digest) for each in record_of(self.ledgers, self.record).imported}
            files = [each for each in files if (each.name, each.digest) not in known]
        if not before.inherited and (
            files or remembered_by(held) != self.remembered or held.partitioning != self.write.partitioning
        ):
            result = self._store(Update(replace(held, id=new_id(), remembered=remembered)), files)
        return Done(Outcome.CURRENT, result, notes=(why, *self._about_the_untaken(held.batch)))

    def _mends(self, held: Result) -> bool:
        """Whether the same rows can take the place of a damaged file."""
        project = self.write.job.project
        if self.before.refresh.accumulates:
            return False
        with project.db.read() as tx:
            files = results.files_of(tx, held)
        return any(map(project.warehouse.fault, files))

    def _land(self, content: str, files: Sequence[TakenFile], again: bool, fresh: str) -> Done:
        before, rows = self.before, replace(self.write.rows(), data_id=content, born=microseconds())
        batch, seen = writes.imported_batch(self.ledger, content, fresh, self.write.place, again=again)
        if rows.count:
            rows = replace(rows, batches=(batch,), content=None if seen else content)
        count, (rows, effect) = rows.count, applied(self.write, rows)
        if rows.partitioning and not before.refresh.accumulates:
            rows = self.write.arranger.sharing(rows, before.result)
        update = writes.written(new_id(), before, rows, self.level, retires=False)
        update = update.but(
            checked=self.checks.identity, remembered=self.remembered.encoded(), trail=self.trail
        )
        result = self._store(update, files)
        self.checks.after_a_batch(before).run(self.write.job, result)
        self.others.run(self.write.job, result, blocking=not self.op.break_checks)
        known = seen or any(reader.holds(batch) for reader in self.readers)
        notes = [
            *writes.describe_gaps(before, rows, result),
            *effect,
            *[_SEEN] * known,
            *self._about_the_untaken(batch),
        ]
        return Done(Outcome.COMPUTED, result, count, tuple(notes))

    def _store(self, update: Update, files: Sequence[TakenFile]) -> Result:
        update = self.write.arranger.settled(update).noting(self.record, files)
        with self.write.job.project.db.write(durable=False) as tx:
            return results.store_update(tx, self.write.dataset.id, update)

    def publish(self, *, final: bool = True) -> None:
        job, name = self.write.job, self.source.name

        def define(view: BranchView) -> None:
            if self.watched and name not in view.definitions.watched:
                raise Refused(f"{name!r} stopped watching its folder during the run.", "Run it again.")
            now, _ = source_of(view, job.run.user, self.op)
            if not getattr(view.definitions.datasets.get(name), "source", False) or _awaits_rows(view, now):
                now = replace(now, origin=self.origin or now.origin)
            save(view, job.run.user, name, {("dataset", name): now}, "Import", by_a_run=True)

        publish(
            job,
            {name: self.unpublished} if self.unpublished else {},
            self.definitions,
            alongside=define,
            handover=Handover(given_up={name: lambda _: True} if self.op.overwrite else {}),
            final=final,
        )

    def _about_the_untaken(self, staying: str | None) -> list[str]:
        behind = {
            label: others
            for label, batches in sorted(self.waiting.items())
            if (others := batches - {staying})
        }
        if self.watched or not behind:
            return []
        count = len(set().union(*behind.values()))
        earlier = f"{count:,} earlier batch{'es' * (count > 1)} that {listed(behind)}"
        if self.op.overwrite:
            return [f"Dropped {earlier} had yet to take."]
        return [f"Kept {earlier} will take first. To drop what is kept, import with `--overwrite`."]
