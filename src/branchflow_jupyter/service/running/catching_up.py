"""What a run has done so far in its rounds, in which it makes up for earlier batches."""

from collections.abc import Iterable
from dataclasses import replace

from ...api.runs import StepInfo
from ...model import feeds
from ...model.batches import KeptBatch
from ...model.cells import word
from ...model.errors import listed
from ...model.reading import Readings
from ...model.rounds import Round
from ...model.status import Outcome
from .keeping import Handover


class CatchUp:
    def __init__(self, readings: Readings) -> None:
        self.round: Round | None = None
        """The one under way. It is None before the rounds, and in the run proper."""
        self._readings = readings
        self._so_far: dict[str, StepInfo] = {}
        self._delivered: dict[str, list[KeptBatch]] = {}

    def begin(self, each: Round | None) -> None:
        self.round = each
        self._readings.rewind(each.kept if each else ())

    def deliver(self, taker: str) -> None:
        """Note that a step has dealt with this round's batch, and what rows it made of it."""
        assert self.round is not None
        ids, rows = {kept.id for kept in self._readings.own.kept.get(taker, ())}, self._readings.rows(taker)
        made = (replace(kept, result=rows) for kept in self.round.kept if kept.id in ids)
        self._delivered.setdefault(taker, []).extend(made)

    def undo(self, names: Iterable[str]) -> None:
        for name in names:
            self._delivered.pop(name, None)

    @property
    def handover(self) -> Handover:
        delivered = [each.id for kept in self._delivered.values() for each in kept]
        return Handover(delivered, self._delivered, rebuilt=self._readings.rebuilt_batches)

    def remember(self, info: StepInfo) -> None:
        """Count a turn that a step had before the rounds."""
        self._so_far[info.name] = info

    def account(self, info: StepInfo) -> StepInfo:
        """One account of all of a step's turns, of which `info` is the latest."""
        if earlier := self._so_far.get(info.name):
            info = _in_all(earlier, info, adds=feeds.takes_batches(self._readings.definitions, info.name))
        if self.round is None:
            return info
        self._so_far[info.name] = info
        return _blaming(info, self.round)


def _in_all(earlier: StepInfo, latest: StepInfo, *, adds: bool) -> StepInfo:
    if latest.outcome is Outcome.CURRENT:
        return earlier
    return replace(
        latest,
        rows=(earlier.rows or 0) + latest.rows if adds and latest.rows is not None else latest.rows,
        seconds=(earlier.seconds or 0) + (latest.seconds or 0),
        notes=tuple(dict.fromkeys((*earlier.notes, *latest.notes))),
        read_files=earlier.read_files,
        has_log=earlier.has_log or latest.has_log,
        inputs=tuple({each.dataset: each for each in (*earlier.inputs, *latest.inputs)}.values()),
    )


def _blaming(info: StepInfo, each: Round) -> StepInfo:
    if (problem := info.problem) is None:
        return info
    kept = each.kept[0]
    told = (
        f"{problem.message}\nThis was on an earlier batch of {kept.feed!r}, kept for {listed(each.takers)}."
    )
    drop = f" If that batch is wrong, drop it with `%dataset drop-batch {word(kept.feed)} {kept.id}`." * bool(
        kept.id
    )
    problem = replace(problem, message=told, hint=f"{problem.hint or ''}{drop}".strip())
    return replace(info, problem=problem, kept_batch=(kept.feed, kept.id) if kept.id else None)
