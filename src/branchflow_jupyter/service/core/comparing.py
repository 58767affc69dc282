"""Who may be told that two batches are one, in a team. A batch is known by its rows, so that confirms a guess."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from functools import partial

from ...model.access import Place, Reader, Stop, joined
from ...model.ledgers import Ledger
from ...model.results import Result, Trail
from ...state import ledgers, pointers, rights, trails
from ...state.branches import Branch
from ...state.database import Tx
from .provenance import provenance


def may_compare(
    opened: Tx,
    branch: Branch,
    held: Result,
    rows: Result | None,
    through: Sequence[Result],
    batches: Sequence[Ledger],
) -> bool:
    """Whether a step's batches may be found equal to those of `rows`, or of rows that the owner has yet to give.

    It must have read from there before, or the branch's owner must have the right to both it and them, also `through`
    what is made of them. And `batches`, those of both, must be ones that may meet.
    It goes on working after the transaction has ended.
    """
    if not (both := joined(held.trail, rows.trail if rows else ())):
        return True
    with opened.database.read() if opened.connection.closed else nullcontext(opened) as tx:
        givers = rights.givers_of(tx, branch.dataflow_id) if branch.is_main else ()
        reader = Reader(branch.owner, branch.id if branch.is_main else None, givers=givers)
        ways = [both, joined(held.trail, *(each.trail for each in through))] if through else [both]
        has_read = rows and set(rows.trail) <= trails.behind(tx, held.trail).keys()
        if not (has_read or any(_may_read(tx, reader, each) for each in ways)):
            return False
        return _may_meet(tx, reader, batches, joined(*ways), ways if rows else ())


def _may_read(tx: Tx, reader: Reader, trail: Trail) -> bool:
    return provenance(tx, trail).refusal_of(reader, partial(rights.person, tx)) is None


def _may_meet(tx: Tx, reader: Reader, batches: Sequence[Ledger], trail: Trail, ways: Sequence[Trail]) -> bool:
    """They were born at one place, or where the reader may read them, or they all come through one granted dataset.

    The last is for a dataset whose owner has given it another source. What goes in there is not the reader's to choose.
    """
    if len(marked := {place for each in batches for place in each.birthplaces}) < 2:
        return True
    behind = trails.behind(tx, trail)
    places = set(filter(None, marked)) | (
        _sources_of_unmarked(tx, behind, batches) if None in marked else set()
    )
    born = [stops for place in places if (stops := stops_at(tx, behind, place))]
    if len(born) < 2 or _may_read(tx, reader, stops := joined(*born)):
        return True
    person = rights.person(tx, reader.user)
    closed = provenance(tx, stops).closed_to(person)
    return any(provenance(tx, each).has_one_grant_over(stops, closed, person) for each in ways)


def stops_at(tx: Tx, behind: Mapping[str, Stop], place: Place) -> Trail:
    """Those that decide who may know the batches born at a place. A batch can outlast its rows' trail."""
    return joined([each for each, stop in behind.items() if stop.place == place] or trails.made_at(tx, place))


def _sources_of_unmarked(tx: Tx, behind: Collection[str], batches: Sequence[Ledger]) -> set[Place]:
    """A batch from an earlier format was born in the confidential or restricted source that has it."""
    places = {(each.dataset_id, each.branch_id) for each in trails.protected(tx) if each.id in behind}
    had = {
        place: ledgers.load(tx, rows.ledger) for place in places if (rows := pointers.result_at(tx, *place))
    }
    unmarked = {batch for each in batches for batch in each.unmarked()}
    return {place for place, ledger in had.items() if any(map(ledger.holds, unmarked))}
