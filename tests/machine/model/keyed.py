"""What a batch does to a dataset in upsert or history mode."""

from collections import Counter
from dataclasses import dataclass, replace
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
    held: bool = False
    """Whether it is a version already."""


def own_columns(mode):
    return VALIDITY if isinstance(mode, Keyed) and mode.history else frozenset()


def taking(table, mode, part, columns):
    """`table` after the batches of `part`. In a keyed mode, the part that it records has only what they wrote."""
    if not isinstance(mode, Keyed):
        return table.plus([part])
    told_apart = [(row.k, row.t) for row in set(part.rows)] if mode.latest_by else [r.k for r in part.rows]
    if len(set(told_apart)) < len(told_apart):
        raise Failure
    apply = _history if mode.history else _upsert
    columns = frozenset(columns)
    rows, written, marks = apply(table, mode, part.rows, columns)
    taken = replace(table.plus([Part(part.batches, tuple(written), part.file)]), marks=tuple(marks))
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
    """Without `--latest-by`, time counts the batches that changed something."""
    compared = sorted(columns - {"t" * mode.latest_by, "gone" * mode.deleted_when})
    narrower = bool(table.filled - columns - VALIDITY)

    def same(one, other):
        return all(getattr(one, column) == getattr(other, column) for column in compared)

    now = 1 + max((row.valid_to or row.valid_from for row in table.rows), default=0)
    news = [Event(r.t if mode.latest_by else now, r.k, None if mode.deletes(r) else r) for r in batch]
    latest = max((each.time for each in news), default=0) if mode.latest_by else now
    rows, written, marks = [], [], []
    closes = mode.close_missing and not (mode.latest_by and _is_earlier(table, batch))
    for k in sorted({each.k for each in (*table.rows, *table.marks, *news)}):
        versions = [row for row in table.rows if row.k == k]
        seen = [each for each in table.marks if each.k == k]
        past = _in_time(seen + _events_of(versions, same))
        new = _in_time(each for each in news if each.k == k)
        is_open = any(row.valid_to is None for row in versions)
        if closes and is_open and not new:
            new = [Event(max(latest, past[-1].time), k)]
        elif closes and past and not is_open and new and new[-1].row:
            new = [new[-1]._replace(time=max(new[-1].time, past[-1].time))]
        elif mode.latest_by:
            lasting = [row for row in versions if row.valid_from != row.valid_to]
            new = [e for e in new if not (e.row and any(r.t == e.time and same(r, e.row) for r in lasting))]
        if not new:
            rows, marks = rows + versions, marks + seen
            continue
        changes, seen = _changes(_in_time(past + new), same, narrower)
        marks += seen * mode.latest_by
        for event, end in zip(changes, [*(each.time for each in changes[1:]), None], strict=False):
            if event.row:
                rows.append(event.row._replace(valid_from=event.time, valid_to=end))
                written += rows[-1:] * (not event.held)
    return rows, written, marks


def _is_earlier(table, batch):
    """Whether a snapshot is older than the dataset, and has an older row of some key."""
    known = [(row.k, row.t) for row in (*table.rows, *(mark.row for mark in table.marks if mark.row))]
    was, now = (dict(sorted(pairs)) for pairs in (known, [(row.k, row.t) for row in batch]))
    return any(now[k] < was[k] for k in now.keys() & was.keys()) and max(now.values()) < max(was.values())


def _in_time(events):
    return sorted(events, key=lambda each: each.time)


def _events_of(versions, same):
    """A version was ended by a deletion, unless another that differs begins where it ends."""
    events = []
    for row, following in zip(versions, [*versions[1:], None], strict=False):
        events.append(Event(row.valid_from, row.k, row, held=True))
        replaced = following and following.valid_from == row.valid_to and not same(row, following)
        if row.valid_to is not None and not replaced:
            events.append(Event(row.valid_to, row.k))
    return events


def _changes(events, same, narrower):
    """The events that change a key, and after each the last that only saw it again.

    A batch that is `narrower` than the dataset cannot tell that a version repeats the one before it.
    """
    changes, seen_again = [], {}
    for event in events:
        was = changes[-1].row if changes else None
        if not (same(was, event.row) if was and event.row else was is event.row) or (narrower and event.held):
            changes.append(event)
        elif not changes or event.time > changes[-1].time:
            row = was and was._replace(t=event.row.t)
            seen_again[len(changes)] = Event(event.time, event.k, row)
    return changes, list(seen_again.values())
