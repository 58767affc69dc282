"""Importing a file or a frame."""

from ...api import datasets as api
from ...api.runs import RunInfo
from ...model import authoring, contract
from ...model.contract import Registry
from ...model.errors import Invalid
from ...model.files import check_parts
from ...model.names import spelled
from ...model.options import OptionValue, values_of
from ...model.status import RunKind
from ...model.types import Schema
from ...state import datasets
from ..core.branch_views import locate
from ..core.dispatch import handles
from ..core.project import Call
from ..running.imports import reading_options, remembered_by, run_import, source_of
from ..running.queue import enqueue, launch


@handles
def expected_types(call: Call, op: api.GetExpectedTypes) -> Schema:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        name = spelled(op.name, view.definitions.datasets) or op.name
        stored = view.stored([name]).get(name) if name in view.definitions.datasets else None
        generation = dataset.generation if (dataset := view.definitions.datasets.get(name)) else ""
        with_runs = not call.project.is_a_teams  # A rehearsal's columns can be named by values.
        registry = (
            datasets.registry(tx, stored, generation, with_runs=with_runs) if stored else Registry(name)
        )
        return contract.expected(registry, authoring.parse_types(op.types))


@handles
def import_options(call: Call, op: api.GetImportOptions) -> dict[str, OptionValue]:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        if (name := spelled(op.name, view.definitions.datasets)) is None:
            return {}
        remembered = reading_options(
            view.definitions.datasets[name], remembered_by(view.readings[name].result)
        )
        return values_of(
            api.IMPORT_OPTIONS, {"metadata": view.definitions.datasets[name], "options": remembered}
        )


@handles
def import_dataset(call: Call, op: api.ImportDataset) -> RunInfo:
    if call.upload is None:
        raise Invalid("An import needs the bytes of a file.")
    if op.files:
        check_parts(op.files, call.upload.stat().st_size)
    authoring.parse_types(op.types)
    with call.project.db.write(durable=False) as tx:
        view = locate(tx, op.on)
        source_of(view, call.user, op)
        upload = call.upload.rename(call.project.scratch_file())
        run = enqueue(call, view, RunKind.IMPORT)
    return launch(call.project, run, lambda job: run_import(job, op, upload), then=upload.unlink)
