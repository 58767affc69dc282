"""Who may be told that two batches are one, in a team. A batch is known by its rows, so that confirms a guess."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial

from ...model.access import Place, Reader, Stop, joined
from ...model.ledgers import Ledger
from ...model.names import is_among
from ...model.results import Result, Trail
from ...state import branches, rights, trails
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
    what is made of them. And `batches`, those of both, must be from places that may meet.
    It goes on working after the transaction has ended.
    """
    if not (both := joined(held.trail, rows.trail if rows else ())):
        return True
    with opened.database.read() if opened.connection.closed else nullcontext(opened) as tx:
        ways = [both, joined(held.trail, *(each.trail for each in through))] if through else [both]
        places = Birthplaces(tx, branch, joined(*ways))
        has_read = rows and set(rows.trail) <= trails.behind(tx, held.trail).keys()
        if not (has_read or any(map(places.may_read, ways))):
            return False
        marks = {place for each in batches for place in each.birthplaces}
        return len(marks) < 2 or places.may_meet(marks)


@dataclass(frozen=True)
class Birthplaces:
    """What a branch's owner may know of the places where batches were born, with rows of some trail in hand."""

    tx: Tx
    branch: Branch
    trail: Trail

    @cached_property
    def _reader(self) -> Reader:
        branch = self.branch
        givers = rights.givers_of(self.tx, branch.dataflow_id) if branch.is_main else ()
        return Reader(branch.owner, branch.id if branch.is_main else None, givers=givers)

    @cached_property
    def _behind(self) -> dict[str, Stop]:
        return trails.behind(self.tx, self.trail)

    def may_read(self, trail: Trail) -> bool:
        return provenance(self.tx, trail).refusal_of(self._reader, partial(rights.person, self.tx)) is None

    @property
    def has_every_source(self) -> bool:
        """Whether the right to the rows in hand rests on no grant of a derived dataset."""
        return self.may_read(joined(self._behind))

    def _stops_at(self, place: Place) -> Trail:
        """A batch can outlast its rows' trail."""
        here = (each for each, stop in self._behind.items() if stop.place == place)
        if in_hand := [each for each in here if not trails.is_proposed(each)]:
            return joined(in_hand)
        heirs = branches.owners(self.tx, trails.heirs_of(self.tx, place))
        return () if is_among(self.branch.owner, *heirs) else joined(trails.made_at(self.tx, place))

    def is_closed(self, place: Place) -> bool:
        return not self.may_read(self._stops_at(place))

    def may_meet(self, places: Collection[Place]) -> bool:
        """They are one, or all are open, or a dataset that is granted has been made from all of them.

        The last is for one whose owner has given it another source. That cannot be one of the reader's own.
        """
        born = {place: stops for place in places if (stops := self._stops_at(place))}
        if len(born) < 2 or self.may_read(all_stops := joined(*born.values())):
            return True
        if is_among(self.branch.owner, *branches.owners(self.tx, {branch for _, branch in born})):
            return False
        gates = provenance(self.tx, all_stops).gates_for(rights.person(self.tx, self.branch.owner))
        behind = (trails.behind(self.tx, joined(trails.made_at(self.tx, each))) for each in gates)
        return any(born.keys() <= {stop.place for stop in each.values()} for each in behind)
