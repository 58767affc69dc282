"""Importing a file or a frame into a source."""

import time
from dataclasses import replace
from pathlib import Path

from ...api import datasets as api
from ...api.runs import StepInfo
from ...model import authoring, writes
from ...model.codec import decode, encode
from ...model.definitions import Dataset, Definitions, Mode
from ...model.errors import BranchflowError, Problem, Refused
from ...model.files import FileOptions
from ...model.names import check_identifier, is_local, spelled
from ...model.plan import Outcome
from ...model.reading import Reading
from ...state import datasets, results
from ...state.database import new_id
from ...worker.protocol import ImportFile
from ..core.branch_views import BranchView
from ..core.editing import checked, save
from .batches import threatened_batch
from .checks import CheckFailed, Checks
from .publish import publish
from .queue import Job
from .writing import Write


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
    source = authoring.edited_dataset(replace(earlier or Dataset(name, True), source=True), op.metadata)
    return source, definitions if source == earlier else checked(view, user, {("dataset", name): source})


class Import:
    def __init__(self, op: api.ImportDataset, upload: Path) -> None:
        self.op = op
        self.upload = upload

    def __call__(self, job: Job) -> None:
        start = time.monotonic()
        with job.project.db.write(durable=False) as tx:
            view = job.view(tx)
            source, definitions = source_of(view, job.run.user, self.op)
            own = view.state
            held = (
                own.results if source.name in own.definitions.datasets else {**own.results, source.name: None}
            )
            readings = view.readings_of(
                replace(own, definitions=definitions, results={n: r for n, r in held.items() if r})
            )
            before, level = readings[source.name], readings.sensitivity_of_new_rows(source.name)
            checks, behind = Checks.of(readings, source.name), threatened_batch(view, before)
            remembered = self._remembered(before)
            write = Write(
                job,
                datasets.ensure(tx, view.dataflow, [source.name])[source.name],
                before,
                authoring.parse_types(self.op.types),
            )
            task = ImportFile(
                job.project.confinement, str(self.upload), self.op.filename, remembered, write.output(tx)
            )
        info = StepInfo(source.name, Outcome.RUNNING, f"from {self.op.filename or 'a frame'}")
        job.announce([info])
        options = encode(remembered).decode()
        try:
            written = write.perform(task)
            content = write.content()
            result = None
            revives = own.definitions.orphaned(source.name)
            if not (self.op.again or revives) and (repeat := _why_a_repeat(job, before, content)):
                write.abandon()
                info = replace(info, outcome=Outcome.CURRENT, notes=(*written.notes, repeat))
                if before.result and before.result.checked != checks.identity:
                    checks.run(job, before.result)
                if before.result and not before.inherited and before.result.remembered != options:
                    result = replace(before.result, id=new_id(), remembered=options)
            else:
                if behind and not self.op.overwrite:
                    write.abandon()
                    raise behind
                rows = write.keep(written, content)
                result = writes.written(new_id(), before, rows, level, job.run.id, retires=False)
                result = replace(result, checked=checks.identity, remembered=options)
                checks.run(job, result)
                notes = (*written.notes, *writes.describe_gaps(before, rows, result))
                info = replace(info, outcome=Outcome.COMPUTED, rows=rows.count, notes=notes)
        except CheckFailed as failed:
            job.report(
                replace(info, outcome=Outcome.FAILED, problem=Problem.of(failed.error), offending=failed.rows)
            )
            raise failed.error from None
        except BranchflowError as error:
            job.report(replace(info, outcome=Outcome.FAILED, problem=Problem.of(error)))
            raise
        job.report(replace(info, seconds=time.monotonic() - start))

        def define(view: BranchView) -> None:
            now, _ = source_of(view, job.run.user, self.op)
            if not getattr(view.definitions.datasets.get(now.name), "source", False):
                now = replace(now, origin=content)
            save(view, job.run.user, source.name, {("dataset", source.name): now}, "Import")
            if result:
                results.store(view.tx, write.dataset.id, result)

        publish(job, {source.name: result} if result else {}, definitions, alongside=define)

    def _remembered(self, before: Reading) -> FileOptions:
        return self.op.options.over(decode(FileOptions, before.result.remembered if before.result else "{}"))


def _why_a_repeat(job: Job, before: Reading, content: str) -> str | None:
    held = before.result
    if held is None:
        return None
    if before.mode is Mode.REPLACE:
        return "Skipped: it has exactly these rows already." if held.data_id == content else None
    with job.project.db.read() as tx:
        repeated = not before.inherited and content in results.contents_of(tx, held).values()
    return (
        "Skipped: exactly these rows were imported before. Pass `--again` to append them once more."
        if repeated
        else None
    )
