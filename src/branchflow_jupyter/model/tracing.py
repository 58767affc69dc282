"""Follows batches through one branch: which each dataset has, and which each append step has yet to take."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from . import batches, feeds, graph
from .batches import Carried, Due, Holdings, KeptBatch, MayCompare
from .births import from_other_places
from .definitions import Transformation
from .errors import Refused
from .ledgers import Ledger, ledger_of
from .modes import refresh_of
from .names import is_local
from .results import Result

if TYPE_CHECKING:
    from .reading import Reading, Readings


class Tracing:
    def __init__(self, readings: "Readings", kept: Mapping[str, tuple[KeptBatch, ...]]) -> None:
        self._readings = readings
        self._definitions = readings.definitions
        self._ledgers = readings.ledgers
        self._kept = kept
        self._carried: dict[str, tuple[Carried, ...]] = {}

    def forget(self, name: str) -> None:
        self._carried.pop(name, None)

    def carried(self, name: str) -> tuple[Carried, ...]:
        """For each origin upstream, the batch that the rows of `name` were made from."""

        def unknown_inputs(name: str) -> list[str]:
            return [other for other in feeds.passes_on(self._definitions, name) if other not in self._carried]

        for other in () if name in self._carried else graph.in_order([name], unknown_inputs):
            self._carried[other] = self._carried_by(self._readings[other], other)
        return self._carried[name]

    def carried_into(self, name: str) -> tuple[Carried, ...]:
        """What executing a step that passes batches on would make its rows from now."""
        found: dict[str, Carried] = {}
        for other in feeds.passes_on(self._definitions, name):
            direct = not feeds.passes_on(self._definitions, other)
            for each in self.carried(other):
                found.setdefault(each.origin, replace(each, via=other) if direct else each)
        return tuple(found.values())

    def _carried_by(self, reading: "Reading", name: str) -> tuple[Carried, ...]:
        rows = reading.result
        if reading.carried or not is_local(name):
            return reading.carried
        if feeds.passes_on(self._definitions, name):
            now, then = self.carried_into(name), dict(rows.origins if rows else ())
            return tuple(replace(each, batch=then.get(each.origin)) for each in now) if reading.stale else now
        if rows and rows.origins:
            return tuple(Carried(*pair) for pair in rows.origins)
        batch = (
            rows.batch or rows.data_id
            if rows and rows.row_count and not reading.refresh.accumulates
            else None
        )
        origin, called = (
            f"{self._readings.own.dataflow}.{each}" for each in (self._definitions.id_of(name), name)
        )
        return (
            Carried(origin, batch, reading.refresh.accumulates, renamed=called if called != origin else None),
        )

    def comparing(self, step: Transformation) -> MayCompare:
        """A step may read its feed through others. While those are up to date, the right to them is enough."""
        readings = self._readings

        def may_compare(held: Result, rows: Result, both: Sequence[Ledger]) -> bool:
            inputs = [readings[name] for name in step.inputs]
            if readings.is_as_in_production(step):
                return True
            through = [each.result for each in inputs if each.result and not each.stale]
            return readings.may_compare(held, rows, through if len(through) == len(inputs) else (), both)

        return may_compare

    def holdings(self, step: Transformation, held: Result | None, feed: str, origin: str | None) -> Holdings:
        return Holdings(held, feed, origin, self._ledgers, self.comparing(step))

    def check_comparable(
        self, step: Transformation, held: Result | None, due: Due, dataset_id: int | None = None
    ) -> None:
        """Before it takes batches, which it may have already. What it says never depends on whether it has."""
        feed = feeds.feed_of(self._definitions, step)
        if not (feed and held and (rows := self._readings[feed].result)):
            return
        batch = next((each.batch for each in self.carried(feed) if each.origin == due.origin), None)
        offered = batches.batches_of(rows, batch, self._ledgers)
        others = batches.from_elsewhere(self._ledgers(held.ledger), offered, dataset_id)
        if self.comparing(step)(held, rows, (ledger_of(*others), offered) if others else ()):
            return
        if self.comparing(step)(held, rows, ()):
            instead = f"Or take the new batches in a new step. Outside production, you can also reset {step.name!r}."
            raise from_other_places(f"The batches of {step.name!r} and of {feed!r}", instead)
        raise Refused(
            f"Only those who may read {step.name!r} and {feed!r} can tell which batches it has yet to take.",
            "Ask for the grant that you lack. If yours is on a dataset between them, run all that lie between.",
        )

    def due(self, step: Transformation, held: Result | None) -> Due:
        """What the feed of `step` has now and `held` lacks."""
        feed = feeds.feed_of(self._definitions, step)
        if feed is None or (rows := self._readings[feed].result) is None:
            return Due()
        if self._readings[feed].refresh.accumulates:
            return batches.due_from_ledger(step.name, held, feed, rows, self._ledgers, self.comparing(step))
        # A dataset of this branch has several origins only as an orphan, whose rows never change.
        carried = self.carried(feed)[: 1 if is_local(feed) else None]
        verb = refresh_of(self._definitions.mode(step.name)).verb
        main_origin = self._readings[feed].main_origin
        return batches.due_from_rows(
            step, held, feed, rows, carried, main_origin, self._ledgers, self.comparing(step), verb
        )

    def main_origin(self, name: str) -> str | None:
        """The origin whose rows those of `name` are, if each step on the way only joins the others to them."""
        from .leading import starts_from  # Importing DuckDB would slow `%load_ext`.

        start: str | None = name
        while start and feeds.passes_on(self._definitions, start):
            start = starts_from(self._definitions, self._definitions.transformations[start])
        if start and not is_local(start):
            return self._readings[start].main_origin()
        return next((each.origin for each in self.carried(start)), None) if start else None

    def kept_for(self, name: str) -> tuple[KeptBatch, ...]:
        """The earlier batches that a step has yet to take, or to pass on to a reader elsewhere."""
        step = self._definitions.transformations.get(name)
        if step is None or not (kept := self._kept.get(name, ())):
            return ()
        reached = feeds.candidates(self._definitions, step)
        kept = tuple(
            each
            for each in kept
            if each.feed in reached and self._readings[each.feed].columns_of(each.result)
        )
        if not feeds.takes_batches(self._definitions, name):
            return kept
        if (feed := feeds.feed_of(self._definitions, step)) is None:
            return ()
        held = self._readings.own_result(name)
        # A feed of this branch has one origin, also while it has no rows.
        origin = self.carried(feed)[0].origin if is_local(feed) else self.due(step, held).origin
        holds = self.holdings(step, held, feed, origin).holds
        others = {each.origin for each in self.carried(feed)} - {origin}
        return tuple(
            each for each in kept if not holds(each.batch, each.result) and each.origin not in others
        )

    def open_ledger(self, held: Result | None, rows: Result | None, theirs: Ledger) -> Ledger | None:
        """A step's, unless it may not be compared with `theirs`, the batches of `rows` or of rows yet to come."""
        ledger = self._ledgers(held.ledger if held else None)
        hidden = held and held.ledger and not self._readings.may_compare(held, rows, (), (ledger, theirs))
        return None if hidden else ledger

    def check_may_meet(self, name: str, one: Result | None, other: Result | None) -> None:
        """Before the batches of two results of one dataset are joined."""
        if (
            other
            and self.open_ledger(one, other, batches.batches_of(other, other.batch, self._ledgers)) is None
        ):
            raise from_other_places(f"The earlier and the later batches of {name!r}", "")

    def has_untaken(self, name: str) -> bool:
        due = self.due(self._definitions.transformations[name], self._readings[name].result)
        return bool(due.entries or due.in_part or self.kept_for(name))
