"""The one gate for who may read rows, in a team.

Every call and every run acts for a reader. Whatever hands rows to a worker, or out of the service, first has their
trail admitted. So a new operation is closed to those without the right, unless it says that it is only `counting`.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from ...model import access
from ...model.access import Reader, Source
from ...model.errors import BranchflowError, Problem, Refused
from ...model.names import is_among
from ...model.parties import Person
from ...model.results import Result, Trail
from ...state import events, rights
from ...state.database import Cache, Tx, now
from .branch_views import BranchView
from .project import Project
from .provenance import provenance

_SAME_READ_SECONDS = 3600
_SEEN_LATELY = timedelta(hours=1)
_RECORDED: Cache[float] = Cache(10_000)
"""When each user's read of a source was last put in the audit trail."""


@dataclass(frozen=True)
class _Acting:
    reader: Reader
    restricted: set[Source] = field(default_factory=set)
    """The sources of the restricted rows that were admitted."""


_acting: ContextVar[_Acting | None] = ContextVar("acting", default=None)


def owner_of(view: BranchView) -> Reader:
    """A branch's code runs with its owner's right, whoever starts it."""
    if not view.branch.is_main:
        return Reader(view.branch.owner)
    givers = rights.givers_of(view.tx, view.dataflow.id)
    return Reader(view.branch.owner, view.branch.id, view.role == "production", givers)


def take_on(view: BranchView) -> None:
    """Its owner runs a branch by hand, and so answers for code that was handed to them."""
    if view.branch.is_main:
        rights.set_givers(view.tx, view.dataflow.id, ())


@contextmanager
def acting_for(project: Project, reader: Reader, *, every_time: bool = False) -> Iterator[None]:
    """Admit only what `reader` may read. Restricted sources go in the audit trail once an hour, or `every_time`."""
    token = _acting.set(acting := _Acting(reader) if project.is_a_teams else None)
    try:
        yield
    finally:
        _acting.reset(token)
        if acting and acting.restricted:
            _record(project, reader.user, acting.restricted, every_time=every_time)


def _record(project: Project, user: str, sources: Collection[Source], *, every_time: bool) -> None:
    moment, keys = time.monotonic(), {f"{project.lease.id} {user} {each.place}": each for each in sources}
    last = {key: _RECORDED.get(key) for key in keys}
    if due := [
        key for key, at in last.items() if every_time or at is None or moment - at > _SAME_READ_SECONDS
    ]:
        with project.db.write() as tx:
            for dataflow, name in sorted({(keys[key].dataflow, keys[key].name) for key in due}):
                events.record(tx, user, "dataset.read", dataflow, None, name)
        for key in due:
            _RECORDED.put(key, moment)


@contextmanager
def counting() -> Iterator[None]:
    """For work of which only counts come back. Its errors lose whatever they could quote."""
    token = _acting.set(None)
    try:
        yield
    except BranchflowError as error:
        if Problem.of(error).may_quote:
            raise type(error)(error.discreet or "The rows could not be counted.") from None
        raise
    finally:
        _acting.reset(token)


def admit(tx: Tx, trail: Trail) -> None:
    """Refuse unless the reader may have rows, or what was said about them."""
    if trail and (acting := _acting.get()):
        found = provenance(tx, trail)
        if refusal := found.refusal_of(acting.reader, partial(rights.person, tx)):
            raise refusal
        acting.restricted.update(filter(acting.reader.is_audited_for, found.sources.values()))


def admit_now(project: Project, trail: Trail) -> None:
    """The same, with a transaction only if it takes one."""
    if trail:
        with project.db.read() as tx:
            admit(tx, trail)


def admit_rows(tx: Tx, result: Result) -> None:
    if not result.trail and result.row_count and not result.sensitivity.storable and _acting.get():
        raise Refused(
            f"These rows are {result.sensitivity}, and nothing says whose they are.", "Write them again."
        )
    admit(tx, result.trail)


def why_closed(tx: Tx, *results: Result | None) -> Refused | None:
    """What `admit` would say. Asking is no read."""
    return why_refused(tx, access.joined(*(each.trail for each in results if each)))


def why_refused(
    tx: Tx, trail: Trail, reader: Reader | None = None, *, lead: str = access.THESE_ROWS
) -> Refused | None:
    """The same of a trail, and for another `reader` if one is given."""
    reader = reader or (acting.reader if (acting := _acting.get()) else None)
    if not (trail and reader):
        return None
    return provenance(tx, trail).refusal_of(reader, partial(rights.person, tx), lead)


def is_acting_for(user: str) -> bool:
    return (acting := _acting.get()) is not None and is_among(user, acting.reader.user)


def may_read(project: Project, *results: Result) -> bool:
    """For work that would only compare rows with these. Whether they are equal says what they are."""
    if not any(each.trail for each in results):
        return True
    with project.db.read() as tx:
        return why_closed(tx, *results) is None


def meet(project: Project, person: Person) -> None:
    """Learn from the Hub which groups a caller is in."""
    with project.db.read() as tx:
        met = rights.last_met(tx, person.name)
    if not met or met[0] != person or now() - met[1] > _SEEN_LATELY:
        with project.db.write() as tx:
            rights.meet(tx, person, now())
