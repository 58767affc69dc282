"""Executes a step that takes batches: for those that it lacks, or as a trial."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...model import batches, feeds, graph, writes
from ...model.batches import Due
from ...model.errors import Invalid
from ...model.feed_rules import check_exact
from ...model.filesets import DataFile
from ...model.ledgers import Entry, Ledger, Ledgers
from ...model.modes import NewRows
from ...model.plan import Wanted, is_to_be_moved
from ...model.reading import Readings
from ...model.results import Intake, Result
from ...model.status import Outcome
from ...state.database import microseconds, new_id
from .applying import applied
from .routing import readers_elsewhere, wanted_apart_elsewhere
from .starting_over import known_as
from .steps import Done, Step, recheck
from .writing import Write

_TRIED = "It has no new batch, so it was tried on its last one and no rows were kept."
_RESUMED = (
    "A step wrote this dataset before it was a source, so this is no first run. Name it to add a batch."
)


@dataclass(frozen=True)
class Taking:
    step: Step
    due: Due
    intake: Intake
    """Where it stands once it has taken all that is due."""
    read_before: tuple[str, ...]
    last: Mapping[str, Sequence[DataFile]]
    """For a feed that accumulates, the files of its last batch."""
    below: Mapping[str, Result | None]
    """The steps downstream, with their rows. It is known only where there are several batches to take."""
    ledger_of: Callable[[Result | None], Ledger | None]
    """Gives None for one whose batches may not be compared with those."""
    ledgers: Ledgers
    singly: bool
    """Whether it or a step downstream must have each batch by itself."""
    moving: bool
    born: int | None
    """When the batch of a feed that does not accumulate entered."""

    @classmethod
    def of(cls, step: Step, readings: Readings) -> "Taking":
        transformation, held = step.transformation, step.before.base
        due, feed = (
            readings.batches.due(transformation, held),
            feeds.feed_of(readings.definitions, transformation),
        )
        readings.batches.check_comparable(transformation, held, due, step.dataset.id)
        if due.obstacle:
            raise due.obstacle
        if feed and due.entries:
            check_exact(readings, transformation, feed, due)
        names = graph.downstream(readings.definitions, [transformation.name]) if due.entries[1:] else set()
        rows = readings[feed].result if feed else None
        return cls(
            step=step,
            due=due,
            intake=feeds.intake_after(readings, transformation, due),
            read_before=feeds.batches_read_before(readings, transformation, held),
            last=feeds.last_batch(readings, transformation),
            below={name: readings.own_result(name) for name in names},
            ledger_of=partial(readings.batches.open_ledger, rows=rows, theirs=Ledger(due.entries)),
            ledgers=readings.ledgers,
            singly=any(feeds.wants_batches_apart(readings.definitions, name) for name in names),
            moving=is_to_be_moved(readings, Wanted(), transformation.name),
            born=rows.born if rows else None,
        )

    def execute(self, *, needed: bool, tried: bool) -> Done:
        step, held = self.step, self.step.before.base
        if needed and self.intake.feed is None and held and held.imported and held.intake.shape:
            return self._resume(held)
        if needed and (self.due or self.intake.feed is None):
            return self._take()
        if needed and not (held and held.recipe):
            return replace(self._try(), outcome=Outcome.COMPUTED, rows=0, notes=())
        return (
            self._try()
            if tried
            else recheck(step.job, step.dataset, step.before, step.checks, moving=self.moving)
        )

    def _groups(self) -> list[list[Entry]]:
        readers, job, singly = list(self.below.values()), self.step.job, self.singly
        if self.below and not singly:
            with job.project.db.read() as tx:
                if (view := job.view(tx)).role == "production":
                    readers += readers_elsewhere(view, self.below).values()
                    singly = wanted_apart_elsewhere(view, self.below)
        ledgers = list(map(self.ledger_of, readers))
        if singly or None in ledgers:
            return [[entry] for entry in self.due.entries]
        return batches.in_groups(self.due.entries, list(filter(None, ledgers))) or [[]]

    def _take(self) -> Done:
        step, read, count, notes = self.step, self.read_before, 0, list[str]()
        for group in (groups := self._groups()):
            write = step.new_write()
            written = step.perform(
                write, {feed: [f for entry in group for f in entry.files] for feed in self.last}
            )
            own = write.content(written) if write.files and not group else None
            rows = replace(
                write.rows(),
                batches=tuple(b for entry in group for b in entry.batches),
                read=read,
                born=(group[-1].born or self.born if group else None) or microseconds(),
            )
            if own:
                rows = replace(
                    rows, batches=(writes.next_batch(step.before.base, self.ledgers, own, write.place),)
                )
            rows, effect = self._applied(write, rows)
            if own:
                rows = replace(rows, batches=(known_as(write, rows),))
            result = self._record(step, rows, self.intake, recipe=step.recipe, state=written.state)
            notes += (*written.notes, *writes.describe_gaps(step.before, rows, result))
            step = replace(
                step, before=replace(step.before, result=result, schema=result.schema, inherited=False)
            )
            read, count = (), count + rows.count
        step.checks.after_a_batch(self.step.before).run(step.job, result)
        notes += effect if len(groups) == 1 else ()
        return Done(Outcome.COMPUTED, result, count, tuple(dict.fromkeys(notes)))

    def _applied(self, write: Write, rows: NewRows) -> tuple[NewRows, tuple[str, ...]]:
        try:
            return applied(write, rows)
        except Invalid as error:
            if not (feed := self.intake.feed):
                raise
            several = f" {feed!r} took several batches in one go, which count as one." * bool(
                rows.batches[1:]
            )
            stays = f"That batch of {feed!r} waits until the step's code or options can take it."
            raise Invalid(
                error.message, f"{error.hint} {stays}{several}", error.discreet, detail=error.detail
            ) from None

    def _resume(self, held: Result) -> Done:
        """A step that comes back to its dataset, as by a revert, is not on its first run."""
        step = self.step
        result = self._record(
            step, NewRows((), partitioning=held.partitioning), self.intake, recipe=step.recipe
        )
        step.checks.run(step.job, result)
        return Done(Outcome.CURRENT, result, notes=(_RESUMED,))

    def _try(self) -> Done:
        """A trial keeps only the columns."""
        step, held, write = self.step, self.step.before.base, self.step.new_write()
        step.perform(write, self.last)
        write.abandon()
        if step.before.inherited and not step.before.stale:
            return replace(recheck(step.job, step.dataset, step.before, step.checks), notes=(_TRIED,))
        intake = replace(held.intake if held else Intake(), shape=self.intake.shape)
        recipe = step.recipe
        if self.intake.feed is None and recipe.inputs and held and held.recipe:
            # With no feed, only these say which rows it has taken.
            recipe = replace(recipe, inputs=held.recipe.inputs or recipe.inputs)
        result = self._record(
            step, NewRows(write.columns, partitioning=write.partitioning), intake, recipe=recipe
        )
        step.checks.run(step.job, result)
        return Done(Outcome.CURRENT, result, notes=(_TRIED,))

    def _record(self, step: Step, rows: NewRows, intake: Intake, **fields: object) -> Result:
        held = step.before.base
        retires = writes.reshapes(held, intake.shape, step.recipe, pure=step.transformation.pure)
        if not rows.schema:
            # Without a frame, it has yet to show which columns it gives now.
            intake = replace(intake, shape=held.intake.shape if held else "")
        update = writes.written(
            new_id(), step.before, rows, step.level, retires=retires, has_inputs=bool(step.inputs)
        )
        return step.store(update.but(intake=intake, checked=step.checks.identity, **fields))
