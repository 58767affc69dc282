"""Gets the rows of a step that follow from its inputs, in the way that was chosen: whole, in part, or as they were."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from ...model.codec import digest
from ...model.errors import BranchflowError
from ...model.filesets import DataFile, signature
from ...model.modes import NewRows
from ...model.renaming import stem_of
from ...model.results import Result
from ...model.sql_tokens import subquery
from ...model.status import Outcome
from ...model.ways import Kept, Partial, Way, Whole
from ...state import results
from ...worker.protocol import Written
from ..core.access import may_read
from .steps import Step


@dataclass(frozen=True)
class Made:
    outcome: Outcome
    rows: NewRows
    written: Written = field(default_factory=Written)
    how: str = ""
    kept: Result | None = None
    """The result whose rows these are, if nothing was executed because nothing that the step reads had changed."""


def rows_of(held: Result, files: Sequence[DataFile]) -> NewRows:
    return NewRows(
        held.visible,
        tuple(files),
        held.files,
        held.data_id,
        partitioning=held.partitioning,
        sketch=held.sketch,
    )


def follow(step: Step, way: Way, key: str | None, last: Result | None) -> Made:
    """`key` is that of a pure step's recipe. Where a shorter way fails, the whole query has the last word."""
    if not isinstance(way, Whole):
        if made := _kept(step, way) if isinstance(way, Kept) else _in_part(step, way, key):
            return made
        way = Whole("it could not start from its earlier result")
    written = step.perform(write := step.new_write())
    rows, held = write.arranger.sharing(write.rows(), last), step.before.result
    if key and not rows.data_id:
        # The same recipe can give other rows, as a `limit` among ties does. So the files are part of the data id.
        again = (
            held and held.recipe == step.recipe and signature(_files_of(step, held)) == signature(rows.files)
        )
        rows = replace(rows, data_id=held.data_id if held and again else _data_id(step, key, rows))
    return Made(Outcome.COMPUTED, rows, written, str(way))


def _data_id(step: Step, key: str | None, rows: NewRows) -> str:
    """In a team a copy of the step gets another, or it would show whether its inputs had the same rows."""
    own = [step.dataset.id] * step.job.project.is_a_teams
    stem = _stem_so_far(step) or digest(
        stem_of(step.definitions, step.transformation.name, step.recipe, step.inputs), *own
    )
    return f"{stem}:{digest(stem, key, signature(rows.files), *own)}"


def _stem_so_far(step: Step) -> str | None:
    """That of rows which are only made again. They may have kept it through a change that they do not read."""
    held, recipe, project = step.before.result or step.before.earlier, step.recipe, step.job.project
    if not (held and held.recipe and held.recipe.code == recipe.code and held.stem != held.data_id):
        return None
    if held.recipe != recipe:
        kept, ids = (
            results.recall(project.db, held.read),
            zip(dict(held.recipe.inputs), held.read, strict=False),
        )
        if held.recipe.stem({name: kept[each] for name, each in ids if each in kept}) != recipe.stem(
            step.inputs
        ):
            return None
    return held.stem if may_read(project, held) else None


def _files_of(step: Step, held: Result) -> list[DataFile]:
    with step.job.project.db.read() as tx:
        return results.files_of(tx, held)


def _kept(step: Step, way: Kept) -> Made | None:
    base, own = way.base, None if step.before.inherited else step.before.result
    with step.job.project.db.write(durable=False) as tx:
        if not step.new_write().adopt(tx, base.visible):
            return None
        rows = rows_of(base, results.files_of(tx, base))
    return Made(Outcome.CURRENT, rows, Written(state=own.state if own else "{}"), str(way), base)


def _in_part(step: Step, way: Partial, key: str | None) -> Made | None:
    base, write = way.base, step.new_write()
    write.few_partitions, write.one_partition = len(way.touched) == len(base.partitioning), way.one_partition
    with step.job.project.db.write(durable=False) if base is not step.before.result else nullcontext() as tx:
        if tx and not write.adopt(tx, base.visible):
            return None
    try:
        written = step.perform(write, way.only, way.query(subquery(way.sql)))
    except BranchflowError:
        if step.job.stopped_for:
            raise
        return None
    stray = way.touched and not all(way.replaces(file.partition) for file in write.files)
    if stray or (write.schema, write.partitioning) != (base.filled, base.partitioning):
        write.abandon()
        return None
    held, new = _files_of(step, base), write.rows()
    staying = (file for file in held if not way.replaces(file.partition))
    rows = write.arranger.sharing(replace(new, files=(*staying, *new.files), sketch=()), base)
    rows = replace(rows, data_id=rows.data_id or _data_id(step, key, rows))
    return Made(Outcome.COMPUTED, rows, written, way.described(held, new.files))
