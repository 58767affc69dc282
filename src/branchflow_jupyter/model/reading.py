"""Which rows a branch reads for each dataset, and whether they are up to date."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from . import graph
from .codec import digest
from .definitions import Definitions, Mode, Sensitivity, Transformation
from .errors import Refused
from .names import is_local
from .results import Recipe, Result
from .types import Schema
from .variables import Value


@dataclass(frozen=True)
class BranchState:
    """What one branch has of its own."""

    name: str
    definitions: Definitions
    variables: Mapping[str, Value] = field(default_factory=dict)
    results: Mapping[str, Result] = field(default_factory=dict)
    schemas: Mapping[str, Schema] = field(default_factory=dict)
    """Schemas without rows, taken from the branch that it was created from."""
    safe_marks: Mapping[str, str] = field(default_factory=dict)


class Freshness(StrEnum):
    UP_TO_DATE = "up to date"
    STALE = "stale"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Reading:
    """A dataset as one branch sees it."""

    name: str
    branch: str
    """Where the rows come from."""
    result: Result | None
    schema: Schema
    sensitivity: Sensitivity
    mode: Mode = Mode.REPLACE
    inherited: bool = False
    stale: str | None = None
    """Why the rows are out of date, or absent."""
    blocked: str | None = None
    """Why its step may not run here."""
    source: bool = False
    diverged: bool = False
    """Whether datasets downstream would get other rows than production's."""

    @property
    def freshness(self) -> Freshness:
        if self.result is None:
            return Freshness.NOT_RUN
        return Freshness.STALE if self.stale else Freshness.UP_TO_DATE


class Readings:
    """Applies the reading rules to one branch, looking only at the datasets that are asked for.

    `production` is None when the branch is `main` itself. `external` gives the datasets of other
    branches and of the library. A `rehearsal` blocks whatever could touch the outside world.
    """

    def __init__(
        self,
        own: BranchState,
        production: BranchState | None,
        external: Callable[[str], Reading],
        *,
        rehearsal: bool = False,
    ) -> None:
        self.own = own
        self.production = production
        self.definitions = own.definitions
        self.external = external
        self.rehearsal = rehearsal
        self._results = dict(own.results)
        self._known: dict[str, Reading] = {}

    def __getitem__(self, name: str) -> Reading:
        if name not in self._known:
            for other in graph.in_order([name], self._unread_inputs):
                self._known[other] = self._read(other) if is_local(other) else self.external(other)
        return self._known[name]

    def _unread_inputs(self, name: str) -> list[str]:
        step = self.definitions.transformations.get(name)
        return [other for other in step.inputs if other not in self._known] if step else []

    def reread(self, name: str, written: Result | None = None) -> Reading:
        """Read `name` again, once a run has written it or its inputs. Call it in running order."""
        if written is not None:
            self._results[name] = written
        self._known.pop(name, None)
        return self[name]

    def rows(self, name: str) -> Result:
        """The result that reading `name` gives, or a refusal with the command that fills it."""
        reading = self[name]
        if reading.result is None:
            raise self.not_run(name)
        return reading.result

    def not_run(self, name: str) -> Refused:
        reading = self[name]
        command = (
            f"%dataset import {reading.name} FILE" if reading.source else f"%run_transform {reading.name}"
        )
        hint = (
            f"Fill it with `{command}`." if is_local(name) else f"Its owner fills it there with `{command}`."
        )
        return Refused(f"{reading.name!r} is not run on {reading.branch!r}: {reading.stale}.", hint)

    def own_result(self, name: str) -> Result | None:
        return self._results.get(name)

    def recipe(self, step: Transformation, *, borrowing: bool = False) -> Recipe:
        """What executing `step` now would make its rows from. See `_variables` for `borrowing`."""
        results = ((name, self[name].result) for name in step.inputs)
        inputs = tuple((name, result.identity if result else "") for name, result in results)
        return Recipe(
            self.definitions.code_identity(step.name) or "",
            self._variables(step, borrowing=borrowing),
            inputs,
        )

    def safety_identity(self, step: Transformation) -> str:
        """What a safe mark vouches for: the code, and the variables that it uses."""
        return digest(self.definitions.code_identity(step.name), self._variables(step))

    def sensitivity_of_new_rows(self, name: str) -> Sensitivity:
        step, dataset = self.definitions.transformations.get(name), self.definitions.datasets.get(name)
        if step and step.inputs:
            return Sensitivity.highest(self[other].sensitivity for other in step.inputs)
        return (dataset and dataset.sensitivity) or Sensitivity.INTERNAL

    def _variables(
        self, step: Transformation, state: BranchState | None = None, *, borrowing: bool = False
    ) -> tuple[tuple[str, str], ...]:
        """With `borrowing`, a secret that the branch has not set counts as production's, so that it inherits."""
        own = (state or self.own).variables
        theirs = self.production.variables if borrowing and self.production else {}
        found = []
        for name in self.definitions.needs_of(step).variables:
            if name in own or (name in theirs and theirs[name].secret):
                found.append((name, (own.get(name) or theirs[name]).identity))
        return tuple(found)

    def _read(self, name: str) -> Reading:
        step, production = self.definitions.transformations.get(name), self.production
        own = self._results.get(name)
        theirs = production.results.get(name) if production else None
        blocked = self._why_blocked(step) if step else None
        differs = self._difference_from_production(step) if step and not blocked else None
        inherited = own is None and theirs is not None and differs is None
        result = theirs if inherited else own
        if result is None:
            stale = differs if theirs else ("it has never run" if step else "nothing was imported into it")
        else:
            stale = self._why_stale(step, result) if step else None
        held = result or theirs
        levels = [self.sensitivity_of_new_rows(name)]
        if result and (inherited or self.definitions.orphaned(name) or (step and step.inputs)):
            levels.append(result.sensitivity)
        return Reading(
            name=name,
            branch=production.name if production and inherited else self.own.name,
            result=result,
            schema=result.schema if result else self.own.schemas.get(name, held.schema if held else ()),
            sensitivity=Sensitivity.highest(levels),
            mode=self.definitions.mode(name),
            inherited=inherited,
            stale=stale,
            blocked=blocked,
            source=step is None,
            diverged=differs is not None or not (result and theirs and result.identity == theirs.identity),
        )

    def _difference_from_production(self, step: Transformation) -> str | None:
        production = self.production
        if production is None:
            return None
        if self.definitions.code_identity(step.name) != production.definitions.code_identity(step.name):
            return "its code differs from production's"
        for name, _ in sorted(
            set(self._variables(step, borrowing=True)) ^ set(self._variables(step, production))
        ):
            return f"the variable {name!r} differs from production's"
        diverged = (name for name in step.inputs if is_local(name) and self._known[name].diverged)
        return next((f"its input {name!r} differs from production's" for name in diverged), None)

    def _why_stale(self, step: Transformation, result: Result) -> str | None:
        if result.voided or result.recipe is None:
            return result.voided or "it has never run"
        if self.definitions.mode(step.name) is Mode.REPLACE:
            change = self.recipe(step).change_since(result.recipe)
            if change and (change := self.recipe(step, borrowing=True).change_since(result.recipe)):
                return change
        elif (feed := graph.feed_of(self.definitions, step)) is None:
            return None
        elif result.taken.feed != feed:
            return "its feed changed"
        elif (rows := self[feed].result) and rows.batch > result.taken.batch:
            return f"its feed {feed!r} has a new batch"
        inputs = (self._known[name] for name in step.inputs if is_local(name))
        return next((f"its input {r.name!r} is stale" for r in inputs if r.stale and not r.blocked), None)

    def _why_blocked(self, step: Transformation) -> str | None:
        if self.production is None and not self.rehearsal:
            return None
        theirs = self.production.definitions.transformations.get(step.name) if self.production else None
        declared = [step, theirs] if theirs else [step]
        if any(each.main_only for each in declared):
            return "it runs only on main"
        secrets = (
            value
            for name in self.definitions.needs_of(step).variables
            if (value := self.own.variables.get(name))
        )
        if self.rehearsal and any(value.secret for value in secrets):
            return "it needs a secret"
        if not any(each.unsafe or each.writer for each in declared):
            return None
        if not self.rehearsal and self.own.safe_marks.get(step.name) == self.safety_identity(step):
            return None
        return "it is a writer" if any(each.writer for each in declared) else "it is declared unsafe"
