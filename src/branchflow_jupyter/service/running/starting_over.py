"""Finds the batch that a step's rows were when it gave them before, though they were hashed in another way then."""

from ...model import births, contents
from ...model.keying import given_columns
from ...model.ledgers import Ledger
from ...model.modes import NewRows
from ...model.types import field_ids
from ...state import ledgers, pointers
from ..core.access import why_closed
from ..core.workers import first_fault
from .writing import Write


def known_as(write: Write, rows: NewRows) -> str:
    """One with these rows that follows the step's last batch in production, or did before it went back.

    Otherwise it is their own. If that looks like one whose files are gone, a reader which has that one is refused.
    """
    before, settings, (own,) = write.before, write.before.dataset, rows.batches
    # A keyed batch that a rebuild may have to apply again is already kept under its own identity.
    if sum(file.rows for file in write.files) <= contents.FEW_ROWS or (write.keying and before.generation):
        return own
    # Batches from a feed have no part in it, since finding them equal would confirm a guess.
    if (last := before.base.batch if before.base else None) and not births.is_from(last, write.dataset.id):
        return own
    with write.job.project.db.read() as tx:
        view, name = write.job.view(tx), write.dataset.name
        ends = [
            *pointers.left_behind(tx, view.branch, name),
            *([] if view.branch.is_main else [view.main.result_for(name)]),
        ]
        found = {
            entry.batches[0]: (entry, end)
            for end in ends
            if end and end.generation == before.generation and why_closed(tx, end) is None
            if (ledger := ledgers.load(tx, end.ledger))
            and all(place[0] == write.dataset.id for place in ledger.birthplaces)
            and (entry := ledger.following(last))
            and len(entry.batches) == 1
            and sum(file.rows for file in entry.files) == rows.count
        }
    if births.hash_of(own) in map(births.hash_of, found) or settings is None:
        return own
    for batch, (entry, end) in found.items():
        columns = given_columns(settings, end.filled)
        if field_ids(write.schema) - field_ids(columns) or first_fault(
            write.job.project, entry.files, write.job.workers
        ):
            continue
        if write.hash_of(columns, entry.files) == write.hash_of(columns, rows.files):
            return batch
        if Ledger([entry]).likes_of(own):
            own = births.marked(own, write.place)
    return own
