"""What a batch does to a dataset in upsert or history mode."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from .outcomes import Failure
from .tables import Part, Row, Value

VALIDITY = frozenset(["valid_from", "valid_to"])


@dataclass(frozen=True)
class Keyed(Value):
    """The key is `k`, `--latest-by` names `t`, and `--deleted-when` names `gone`."""

    history: bool = False
    latest_by: bool = False
    deleted_when: bool = False
    close_missing: bool = False

    def deletes(self, row):
        return self.deleted_when and row.gone

    def can_feed(self, other):
        gives_late_rows = self.history and self.latest_by and not other.latest_by
        return not (self.deleted_when or self.close_missing or other.close_missing or gives_late_rows)


class Event(NamedTuple):
    """From `time` on, a key has `row`, or none."""

    time: int
    k: int
    row: Row | None = None
    began: bool = False
    """Whether it began a version, as of the last batch."""


def own_columns(mode):
    return VALIDITY if isinstance(mode, Keyed) and mode.history else frozenset()


def taking(table, mode, part, columns):
    """`table` after the batches of `part`. In a keyed mode, the part that it records has only what they wrote."""
    if not isinstance(mode, Keyed):
        return table.plus([part])
    told_apart = [(row.k, row.t) for row in set(part.rows)] if mode.latest_by else [r.k for r in part.rows]
    if len(set(told_apart)) < len(told_apart):
        raise Failure
    if part.batches[1:] and mode.history and (mode.close_missing or not mode.latest_by):
        raise Failure
    apply = _history if mode.history else _upsert
    columns = frozenset(columns)
    rows, written, marks = apply(table, mode, part.rows, columns)
    recorded = Part(part.batches, tuple(written), part.file, (part.rows, columns))
    taken = replace(table.plus([recorded]), marks=tuple(marks))
    if not written and Counter(rows) == Counter(table.rows):
        return taken
    return replace(taken, rows=tuple(rows), data=object(), filled=table.filled | columns | own_columns(mode))


def _upsert(table, mode, batch, columns):
    held, deleted = {row.k: row for row in table.rows}, {mark.k: mark for mark in table.marks}
    for row in sorted(batch, key=lambda row: row.t or 0):
        last = held[row.k].t if row.k in held else deleted[row.k].time if row.k in deleted else None
        if mode.latest_by and last is not None and row.t < last:
            continue
        held.pop(row.k, None), deleted.pop(row.k, None)
        if not mode.deletes(row):
            held[row.k] = row
        elif mode.latest_by:
            deleted[row.k] = Event(row.t, row.k)
    return list(held.values()), [row for row in held.values() if row not in table.rows], deleted.values()


def _history(table, mode, batch, columns):
    """Its marks are every event that it ever took, and all versions are worked out from those anew.

    Without `--latest-by`, time counts the batches that changed something.
    """
    now = 1 + max((row.valid_to or row.valid_from for row in table.rows), default=0)
    news = [Event(r.t if mode.latest_by else now, r.k, None if mode.deletes(r) else r) for r in batch]
    if mode.close_missing and not (mode.latest_by and _is_earlier(table.marks, batch)):
        news = _as_all_there_is(
            table, news, max((row.t for row in batch), default=0) if mode.latest_by else now
        )
    telling = set(Row._fields) - VALIDITY - {"t" * mode.latest_by, "gone" * mode.deleted_when}
    rows, written, log = [], [], []
    for k in sorted({each.k for each in (*table.marks, *news)}):
        events = [each for each in table.marks if each.k == k]
        # Versions that differed only in a column which is now deleted both stay.
        begun = _changes(events, telling, lambda each: each.began)
        staying = [later for each, later in pairwise(begun) if _agree(each.row, later.row, telling)]
        moved = [row for row in table.rows if mode.latest_by and row.t != row.valid_from != row.valid_to]
        for event in _in_time(each for each in news if each.k == k):
            if not any(row.t == event.time and _agree(row, event.row, telling & columns) for row in moved):
                events = _in_time([*events, _completed(event, events, telling & columns, telling - columns)])
        changes = _changes(events, telling, partial(_is_among, staying))
        for event, end in zip(changes, [*(each.time for each in changes[1:]), None], strict=False):
            if event.row:
                rows.append(event.row._replace(valid_from=event.time, valid_to=end))
                written += rows[-1:] * (not event.began)
        log += (each._replace(began=bool(each.row) and _is_among(changes, each)) for each in events)
    return rows, written, log


def _as_all_there_is(table, news, now):
    """A key that a snapshot lacks ends, and one that it has is current, and neither before the key's last event."""
    current = {row.k for row in table.rows if row.valid_to is None}
    newest = {each.k: each for each in _in_time(news)}
    back = [each for each in newest.values() if each.row and each.k not in current]
    last = {each.k: each.time for each in _in_time(table.marks)}
    forced = [*back, *(Event(now, k) for k in current - newest.keys())]
    others = [each for each in news if each not in back]
    return others + [each._replace(time=max(each.time, last.get(each.k, 0))) for each in forced]


def _is_earlier(log, batch):
    """Whether a snapshot is older than the dataset, and has an older row of some key."""
    known = [each.row for each in log if each.row]
    was, now = (dict(sorted((row.k, row.t) for row in rows)) for rows in (known, batch))
    return any(now[k] < was[k] for k in now.keys() & was.keys()) and max(now.values()) < max(was.values())


def _in_time(events):
    """Those of one time stay in the order in which they came."""
    return sorted(events, key=lambda each: each.time)


def _is_among(events, event):
    return any(each is event for each in events)


def _agree(one, other, columns):
    return (
        all(getattr(one, each) == getattr(other, each) for each in columns) if one and other else one is other
    )


def _completed(event, events, given, lacking):
    """A row that repeats the one before it has that one's values in the columns that its batch lacks."""
    was = next((each.row for each in reversed(events) if each.time <= event.time), None)
    if not (was and _agree(was, event.row, given)):
        return event
    return event._replace(row=event.row._replace(**{each: getattr(was, each) for each in lacking}))


def _changes(events, columns, counts_anyway):
    """The events that leave a key other than it was."""
    pairs = pairwise([Event(0, 0), *events])
    return [each for was, each in pairs if counts_anyway(each) or not _agree(was.row, each.row, columns)]
