"""Importing a file or a frame into a source."""

import time
from dataclasses import replace
from pathlib import Path

from ..api import datasets as api
from ..api.runs import RunInfo, StepInfo
from ..model import authoring, contract, writes
from ..model.codec import decode, encode
from ..model.contract import Registry
from ..model.definitions import Dataset, Definitions, Mode
from ..model.errors import BranchflowError, Invalid, Problem, Refused
from ..model.files import FileOptions
from ..model.names import check_identifier, is_local, spelled
from ..model.plan import Outcome
from ..model.reading import Reading
from ..model.status import RunKind
from ..model.types import Schema
from ..state import datasets, results
from ..state.database import new_id
from ..worker.protocol import ImportFile
from .batches import threatened_batch
from .checks import CheckFailed, Checks
from .dispatch import handles
from .editing import checked, save
from .places import Place, locate
from .project import Call
from .publish import publish
from .queue import Job, enqueue, launch
from .writing import Write


@handles
def expected_types(call: Call, op: api.GetExpectedTypes) -> Schema:
    with call.project.db.read() as tx:
        place = locate(tx, op.on)
        name = spelled(op.name, place.definitions.datasets) or op.name
        stored = datasets.find(tx, place.dataflow, [name]).get(name)
        return contract.expected(
            datasets.registry(tx, stored) if stored else Registry(name), authoring.parse_types(op.types)
        )


@handles
def import_dataset(call: Call, op: api.ImportDataset) -> RunInfo:
    if call.upload is None:
        raise Invalid("An import needs the bytes of a file.")
    authoring.parse_types(op.types)
    with call.project.db.write(durable=False) as tx:
        place = locate(tx, op.on)
        _source(place, call.user, op)
        upload = call.upload.rename(call.project.scratch_file())
        run = enqueue(call, place, RunKind.IMPORT)
    return launch(call.project, run, _Import(op, upload), then=upload.unlink)


def _source(place: Place, user: str, op: api.ImportDataset) -> tuple[Dataset, Definitions]:
    """The source as the import would leave it, and the definitions with it. Refuses what may not be imported."""
    if not is_local(op.name):
        raise Refused(
            f"{op.name!r} is not on this branch, so you cannot import into it.", "Switch to where it is."
        )
    check_identifier("dataset", op.name)
    place.standing(user).must_own_branch("import into it")
    definitions = place.definitions
    if name := spelled(op.name, definitions.transformations):
        raise Refused(f"The name {name!r} is taken by a transformation.", "Import under another name.")
    name = spelled(op.name, definitions.datasets) or op.name
    earlier = definitions.datasets.get(name)
    if (
        earlier is None
        and (taken := spelled(name, place.main.definitions.datasets))
        and place.role == "branch"
    ):
        raise Refused(
            f"Production has a dataset {taken!r} that this branch lacks.",
            "Bring it in with `%branch update`.",
        )
    source = authoring.edited_dataset(replace(earlier or Dataset(name, True), source=True), op.metadata)
    return source, definitions if source == earlier else checked(place, user, {("dataset", name): source})


class _Import:
    def __init__(self, op: api.ImportDataset, upload: Path) -> None:
        self.op = op
        self.upload = upload

    def __call__(self, job: Job) -> None:
        start = time.monotonic()
        with job.project.db.write(durable=False) as tx:
            place = job.place(tx)
            source, definitions = _source(place, job.run.user, self.op)
            own = place.holdings
            held = (
                own.results if source.name in own.definitions.datasets else {**own.results, source.name: None}
            )
            readings = place.readings_of(
                replace(own, definitions=definitions, results={n: r for n, r in held.items() if r})
            )
            before, level = readings[source.name], readings.sensitivity_of_new_rows(source.name)
            checks, behind = Checks.of(readings, source.name), threatened_batch(place, before)
            remembered = self._remembered(before)
            write = Write(
                job,
                datasets.ensure(tx, place.dataflow, [source.name])[source.name],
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

        def define(place: Place) -> None:
            now, _ = _source(place, job.run.user, self.op)
            if not getattr(place.definitions.datasets.get(now.name), "source", False):
                now = replace(now, origin=content)
            save(place, job.run.user, source.name, {("dataset", source.name): now}, "Import")
            if result:
                results.store(place.tx, write.dataset.id, result)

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
