"""Importing a file or a frame into a source."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...api import datasets as api
from ...api.runs import StepInfo
from ...model import authoring, feeds, writes
from ...model.belonging import Act
from ...model.definitions import Dataset, Definitions, Sensitivity, key_of
from ...model.errors import BranchflowError, Problem, Refused, listed
from ...model.files import FileOptions, Remembered, check_columns, code_below
from ...model.keying import given_columns
from ...model.ledgers import Ledger
from ...model.modes import Update
from ...model.names import Address, check_identifier, is_local, spelled
from ...model.results import Result
from ...model.status import Outcome
from ...state import dataflows, datasets, results
from ...state.database import microseconds, new_id
from ...worker.protocol import ImportFile, ImportFrame
from ..core import exports
from ..core.branch_views import BranchView, main_of
from ..core.commits import validated
from ..core.editing import save
from ..core.marking import marking_notes
from .applying import applied
from .checks import CheckFailed, Checks, OtherChecks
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
    source = authoring.edited_dataset(
        replace(earlier or view.new_dataset(name, source=True), source=True), op.metadata
    )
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


def _code_below(view: BranchView, source: str) -> dict[str, str]:
    """Other dataflows can read only what the library lists."""
    flows = dataflows.every(view.tx) if view.listed() else [view.dataflow]
    productions = {flow.name: main_of(view.tx, flow.name).definitions for flow in flows if flow.deployed}
    return code_below(Address(source, dataflow=view.dataflow.name), productions)


def run_import(job: Job, op: api.ImportDataset, upload: Path) -> None:
    start = time.monotonic()
    with job.project.db.write(durable=False) as tx:
        view = job.view(tx)
        source, definitions = source_of(view, job.run.user, op)
        marking = marking_notes(view.definitions, source)
        work = _Import.of(job, op, view, source, definitions)
        confinement, output = job.project.confinement, work.write.output(tx)
        task: ImportFrame | ImportFile = ImportFrame(confinement, str(upload), output)
        if op.filename is not None:
            ours = op.options.leaves_layout_open and exports.is_known(tx, upload, op.filename)
            # What the source was told about other people's files would misread one of ours.
            options = op.options.over(FileOptions(layout="exported")) if ours else work.remembered.told
            task = ImportFile(
                confinement, str(upload), op.filename, options, output, work.remembered.inferred
            )
    info = StepInfo(source.name, Outcome.RUNNING, f"from {op.filename or 'a frame'}")
    job.gate.levels[source.name] = Sensitivity.highest([work.level, work.write.before.sensitivity])
    job.announce([info])
    try:
        written = work.write.perform(task)
        work.check_columns()
        work = replace(work, remembered=work.remembered.shown(written.inferred))
        content = recognised(work.write, written, work.known, again=op.again)
        done = work.skip(content) or work.land(content)
    except CheckFailed as failed:
        job.report(
            replace(info, outcome=Outcome.FAILED, problem=Problem.of(failed.error), offending=failed.rows)
        )
        raise failed.error from None
    except BranchflowError as error:
        job.report(told := job.broken_off(info, error))
        raise (told.problem.error() if told.problem else error) from None
    notes, seconds = (*written.notes, *done.notes, *marking), time.monotonic() - start
    job.report(replace(info, outcome=done.outcome, rows=done.rows, notes=notes, seconds=seconds))

    def define(view: BranchView) -> None:
        now, _ = source_of(view, job.run.user, op)
        if not getattr(view.definitions.datasets.get(now.name), "source", False) or _awaits_rows(view, now):
            now = replace(now, origin=content)
        save(view, job.run.user, source.name, {("dataset", source.name): now}, "Import", by_a_run=True)

    handover = Handover(given_up={source.name: lambda _: True} if op.overwrite else {})
    publish(
        job,
        {source.name: done.result} if done.result else {},
        definitions,
        alongside=define,
        handover=handover,
    )


@dataclass(frozen=True)
class _Import:
    """All that an import needs of its branch, fixed once it is its turn."""

    op: api.ImportDataset
    write: Write
    remembered: Remembered
    guarded: Mapping[str, str] | None
    """The code that reads the source, however indirectly. None if it takes any columns."""
    ledger: Ledger
    known: Ledger
    """The same or, if the branch starts afresh, that of the rows which it inherits."""
    readers: list[Ledger]
    """Those of the append steps here that the source feeds."""
    level: Sensitivity
    checks: Checks
    others: OtherChecks
    revives: bool
    """Whether it makes a source of production's orphan, and so needs rows of its own to arrive with."""
    waiting: Mapping[str, set[str]]
    """For each step that has yet to take batches of the source, those batches."""

    @classmethod
    def of(
        cls, job: Job, op: api.ImportDataset, view: BranchView, source: Dataset, definitions: Definitions
    ) -> "_Import":
        name, changes = source.name, {key_of(source): source}
        readings = view.readings
        if definitions is not view.definitions:
            readings = view.readings_of(view.state.after(changes, definitions, Act.EDIT, in_production=False))
        before, stored = readings[name], datasets.ensure(view.tx, view.dataflow, definitions, [name])[name]
        before.check_writable()
        guards = view.role == "production" and not op.accept_columns
        return cls(
            op=op,
            write=Write(job, stored, before, authoring.parse_types(op.types)),
            remembered=remembered_by(before.result).given(op.options),
            guarded=_code_below(view, name) if guards else None,
            ledger=readings.ledgers(before.base.ledger if before.base else None),
            known=readings.ledgers(before.result.ledger if before.result else None),
            readers=readings.batches.ledgers_of(feeds.fed_by(definitions, [name])),
            level=readings.sensitivity_of_new_rows(name),
            checks=Checks.of(readings, name),
            others=OtherChecks.of(readings, name),
            revives=view.definitions.orphaned(name) and before.inherited,
            waiting={route.label: batches for route, batches in untaken(view, name)},
        )

    def check_columns(self) -> None:
        try:
            if self.guarded is not None:
                name, before = self.write.dataset.name, self.write.before
                held = given_columns(before.dataset, before.schema) if before.dataset else before.schema
                check_columns(name, held, self.write.schema, self.guarded, frame=self.op.filename is None)
        except Refused:
            self.write.abandon()
            raise

    def skip(self, content: str) -> Done | None:
        """Leave the rows as they are, if that is what the import comes to."""
        job, before, held = self.write.job, self.write.before, self.write.before.base
        if held is None or self.op.again or self.revives:
            return None
        if (why := before.refresh.why_skip(held, self.ledger, content)) is None or self._mends(held):
            return None
        self.write.abandon()
        self.checks.unproven_for(held).run(job, held)
        result, remembered = None, self.remembered.encoded()
        if not before.inherited and (
            remembered_by(held) != self.remembered or held.partitioning != self.write.partitioning
        ):
            result = self._store(Update(replace(held, id=new_id(), remembered=remembered)))
        return Done(Outcome.CURRENT, result, notes=(why, *self._about_the_untaken(held.batch)))

    def _mends(self, held: Result) -> bool:
        """Whether the same rows can take the place of a damaged file."""
        project = self.write.job.project
        if self.write.before.refresh.accumulates:
            return False
        with project.db.read() as tx:
            files = results.files_of(tx, held)
        return any(map(project.warehouse.fault, files))

    def land(self, content: str) -> Done:
        before, rows = self.write.before, replace(self.write.rows(), data_id=content, born=microseconds())
        batch, seen = writes.imported_batch(self.ledger, content, new_id(), again=self.op.again)
        if rows.count:
            rows = replace(rows, batches=(batch,), content=None if seen else content)
        count, (rows, effect) = rows.count, applied(self.write, rows)
        if rows.partitioning and not before.refresh.accumulates:
            rows = self.write.arranger.sharing(rows, before.result)
        update = writes.written(new_id(), before, rows, self.level, retires=False)
        result = self._store(update.but(checked=self.checks.identity, remembered=self.remembered.encoded()))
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

    def _store(self, update: Update) -> Result:
        update = self.write.arranger.settled(update)
        with self.write.job.project.db.write(durable=False) as tx:
            return results.store_update(tx, self.write.dataset.id, update)

    def _about_the_untaken(self, staying: str | None) -> list[str]:
        behind = {
            label: others
            for label, batches in sorted(self.waiting.items())
            if (others := batches - {staying})
        }
        if not behind:
            return []
        count = len(set().union(*behind.values()))
        earlier = f"{count:,} earlier batch{'es' * (count > 1)} that {listed(behind)}"
        if self.op.overwrite:
            return [f"Dropped {earlier} had yet to take."]
        return [f"Kept {earlier} will take first. To drop what is kept, import with `--overwrite`."]
