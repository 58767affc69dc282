"""Finds the content by which a source knows an import's rows, though they were hashed in another way then."""

from ...model.errors import Refused
from ...model.filesets import DataFile
from ...model.ledgers import Entry, Ledger
from ...state import results
from ...worker.protocol import Written
from .writing import Write


def recognised(write: Write, written: Written, ledger: Ledger, *, again: bool) -> str:
    if write.is_a_guess:
        # Its owner's own rows are still known if they lose the right. Only rows that they may read are added to.
        content, adds = write.content(written), write.before.base and write.before.refresh.accumulates
        own = ledger.batch_of(content) and (adds or write.has_given(content))
        return content if own else write.veiled(content)
    if ledger.had_in_0001(written.rows) and ledger.is_from_0001(
        former := write.hash_of(write.schema, write.files, by_md5=True)
    ):
        return former
    content, unknown = write.content(written), False
    if veiled := ledger.veiled_as(content):
        return veiled
    if again or ledger.batch_of(content):
        return content
    for entry in ledger.lookalikes(content):
        if not (files := _files_of(write, entry)) or written.cut:
            unknown = True
        elif entry.content and write.hash_of(write.schema, files) == content:
            return entry.content
    if unknown:
        write.abandon()
        raise Refused(
            f"These rows look like an earlier import into {write.dataset.name!r}, and since DuckDB was upgraded "
            "they cannot be compared with it. Nothing was loaded.",
            "If they are new, or steps should take them again, use `--again`.",
        ).quoting_nothing()
    return content


def _files_of(write: Write, entry: Entry) -> tuple[DataFile, ...]:
    """A replace source has only those of its last import, and a keyed one only the rows that changed something."""
    if write.keying:
        return ()
    if entry.files or (held := write.before.result) is None or held.data_id != entry.content:
        return entry.files
    with write.job.project.db.read() as tx:
        return tuple(results.files_of(tx, held))
