"""Has a worker apply a batch to a dataset in upsert or history mode."""

from dataclasses import replace

from ...model import contract
from ...model.compaction import to_merge
from ...model.definitions import Mode
from ...model.errors import counted
from ...model.filesets import DataFile, FileChange
from ...model.modes import NewRows, refresh_of
from ...state import filesets, rebuilds, results
from ...state.database import new_id
from ...worker.protocol import Applied, ApplyBatch, Part, Table
from ..core.workers import ask
from .arranging import damaged, files_beside, sealed
from .writing import Write

_FROM_NOTHING = (
    "A branch's first batch starts from no rows. To start from production's, use `%dataset clone` first."
)


def applied(write: Write, rows: NewRows) -> tuple[NewRows, tuple[str, ...]]:
    """The rows that the batch in `rows` adds and displaces, with a note on them. In other modes it is as it is."""
    if (keying := write.keying) is None:
        return rows, ()
    base, project, arranger = write.before.base, write.job.project, write.arranger
    # A later batch is later, whatever the clock did.
    born = max(rows.born or 0, (base.born or 0) + 1 if base else 0)
    rows = replace(rows, schema=write.columns, born=born)
    if not rows.batches:
        return rows, ("There are no rows, which is no batch. So no key was ended.",) * keying.close_missing
    with project.db.read() as tx:
        held = results.files_of(tx, base) if base else []
        marks = filesets.files_of(tx, base.marks if base else None) or ()
    name, paths, path = write.dataset.name, project.warehouse.paths, arranger.new_file()
    if fault := project.warehouse.fault_nearby((*held, *marks)):
        write.abandon()
        raise damaged(name, fault)
    columns = contract.merged(base.filled if base else (), write.columns)
    task = ApplyBatch(
        Table(name, contract.merged(columns, tuple(each.column for each in write.partitioning)), paths(held)),
        paths(marks),
        paths(small := tuple(to_merge(marks, partitioned=False))),
        Table(name, write.schema, paths(rows.files)),
        keying,
        born,
        project.warehouse.path(path),
        arranger.splitting(write.partitioning),
    )
    try:
        done = ask(project, task, Applied, write.job.workers)
    except BaseException:
        write.abandon()
        raise
    if not _kept_as_given(write, rows):
        write.abandon()

    def files(parts: tuple[Part, ...]) -> tuple[DataFile, ...]:
        return sealed(project.warehouse, files_beside(path, parts))

    displaced, merged = tuple(held[place] for place in done.displaced), small if done.marks else ()
    arranger.check_sound((*displaced, *merged))
    rows = replace(
        rows,
        files=files(done.fresh),
        displaced=FileChange(files(done.rest), displaced),
        marks=FileChange(files(done.marks), merged),
    )
    effect = (
        f"Added {counted(rows.count, 'version')}, and ended {done.edited:,}."
        if keying.keeps_versions
        else f"Wrote {counted(rows.count, 'new or changed row')}, and replaced or deleted {done.edited:,}."
    )
    return rows, (effect, *[_FROM_NOTHING] * write.before.inherited)


def _kept_as_given(write: Write, rows: NewRows) -> bool:
    """While a rebuild can be undone. The rows that it changed here are not those that it would change there."""
    if not (generation := write.before.generation):
        return False
    with write.job.project.db.write(durable=False) as tx:
        branch = write.job.view(tx).branch
        if branch.is_main and rebuilds.oldest_generation(tx, branch.id, write.dataset.name) == generation:
            return False
        update = refresh_of(Mode.REPLACE).write(
            new_id(), None, NewRows(write.schema, rows.files), write.before.sensitivity
        )
        given = results.store_update(
            tx, write.dataset.id, update.but(schema=write.schema, visible=write.schema, generation=generation)
        )
        rebuilds.keep_given(tx, branch.id, write.dataset.id, rows.batches[-1], given.id)
    return True
