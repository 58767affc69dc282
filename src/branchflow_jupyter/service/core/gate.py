"""The one gate for what is said about rows, before it is recorded or handed to a caller who may save it.

Only workers see values. So whatever a worker says is taken to quote them, unless its author vouched otherwise.
"""

from collections.abc import Iterable
from dataclasses import replace

from ...api.runs import StepInfo
from ...model.access import joined
from ...model.definitions import Sensitivity
from ...model.errors import Problem
from ...model.masking import Masker
from ...model.results import Trail
from ...model.withholding import IN_THE_ERROR, in_the_log, rows_at, withhold_notes, withhold_problem
from ...state import details
from ...state.database import Database


def judged(
    database: Database,
    problem: Problem,
    level: Sensitivity | None,
    where: str = IN_THE_ERROR,
    *,
    trail: Trail = (),
) -> Problem:
    """`problem` as it may be saved. Rows whose level is not known count as sensitive."""
    if not problem.may_quote or (level and level.storable):
        return replace(problem, discreet=None)
    saved, passages = withhold_problem(problem, rows_at(level), where)
    return replace(saved, detail=details.keep(database, passages, trail))


class RunGate:
    """Masks a run's secrets, and withholds what could quote its sensitive rows. Passing twice changes nothing."""

    def __init__(self, database: Database, run_id: int) -> None:
        self._database = database
        self._run_id = run_id
        self.mask = Masker()
        self.levels: dict[str, Sensitivity] = {}
        """Of the rows that each step works on."""
        self.trails: dict[str, Trail] = {}
        """Of the same, in a team."""
        self._workers_notes: set[str] = set()

    def follow(self, step: str, trail: Trail, level: Sensitivity) -> None:
        self.may_quote(step, trail)
        self.levels[step] = Sensitivity.highest([level, self.levels.get(step, level)])

    def may_quote(self, step: str, trail: Trail) -> None:
        self.trails[step] = joined(self.trails.get(step, ()), trail)

    def hear(self, notes: Iterable[str]) -> None:
        """Learn which notes come from a worker."""
        self._workers_notes.update(map(self.mask, notes))

    def step(self, info: StepInfo) -> StepInfo:
        if not (info.notes or info.problem or info.has_log):
            return info
        level, trail = self.levels.get(info.name), self.trails.get(info.name, ())
        problem = info.problem and judged(
            self._database,
            self.mask.problem(info.problem),
            level,
            in_the_log(self._run_id, info.name),
            trail=trail,
        )
        info = replace(info, problem=problem, notes=tuple(map(self.mask, info.notes)))
        if level and level.storable:
            return info
        notes, passages = withhold_notes(info.notes, self._workers_notes, rows_at(level))
        detail = details.keep(self._database, passages, trail) if passages else info.detail
        return replace(info, notes=notes, detail=detail, live_only=True)

    def problem(self, problem: Problem) -> Problem:
        """The run's own."""
        level = Sensitivity.highest(self.levels.values()) if self.levels else None
        return judged(self._database, self.mask.problem(problem), level, trail=joined(*self.trails.values()))

    def withheld(self, problem: Problem, step: str) -> Problem:
        """The run's own, which has passed, once the rows of a `step` that failed have become sensitive."""
        quoting, where = replace(problem, discreet=f"{step!r} failed."), in_the_log(self._run_id, step)
        return judged(self._database, quoting, None, where, trail=joined(*self.trails.values()))
