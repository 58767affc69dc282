"""Turns what was asked for into the steps of a run. The preview and the run use the same plan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from . import feeds, graph, rounds
from .batches import KeptBatch
from .codec import digest
from .definitions import Check, Definitions, Transformation
from .errors import Refused, listed
from .names import is_local, spelled
from .other_checks import checks_of_others
from .partitions import fits
from .reading import Reading, Readings
from .rounds import Round
from .status import Action


@dataclass(frozen=True)
class Wanted:
    """What a run is for."""

    named: frozenset[str] = frozenset()
    """These execute unless they are pure and up to date."""
    insisted: frozenset[str] = frozenset()
    """Those named by their own name, which it is an error to find blocked."""
    fresh: frozenset[str] = frozenset()
    """These execute only if they are stale or not run."""
    tried: frozenset[str] = frozenset()
    """Append steps that execute even with no batch to take, keeping no rows."""
    reshaped: frozenset[str] = frozenset()
    """Those that do so only if their inputs' columns have changed."""
    force: bool = False
    reporting: bool = False
    """Whether the checks that warn run on all of `fresh`, as they do for whoever puts rows in production."""
    sources: frozenset[str] = frozenset()
    """The watched sources that are named."""


@dataclass(frozen=True)
class PlannedStep:
    name: str
    action: Action
    reason: str
    held_back: bool = False
    """For a blocked step, whether it has new inputs that it is not passing on."""
    after: tuple[str, ...] = ()
    """The steps of this plan that it waits for."""
    only: tuple[Check, ...] = ()
    """For a dataset that is in the plan only because these checks of it read what the run writes."""


@dataclass(frozen=True)
class Plan:
    wanted: Wanted
    steps: tuple[PlannedStep, ...]
    rounds: tuple[Round, ...] = ()

    def passes_over(self, definitions: Definitions) -> list[str]:
        """The steps and sources that it is for or rests on, and does not execute."""
        executing = {step.name for step in self.steps if step.action is Action.EXECUTE}
        names = graph.upstream(definitions, sorted(self.wanted.named | self.wanted.fresh))
        return [name for name in names if name not in executing]


def wanted_by_name(definitions: Definitions, targets: Sequence[str], *, every: bool, force: bool) -> Wanted:
    """What `%run_transform` asks for. A target that ends in `+` takes in everything downstream."""
    if force and not (targets or every):
        raise Refused(
            "A forced run needs to know what to execute.",
            "Name some transformations. In a cell: `--all` names them all.",
        )
    steps = definitions.transformations
    insisted, roots = set[str](), set[str]()
    for target in targets:
        name = target.removesuffix("+")
        if (dataset := spelled(name, definitions.datasets)) and dataset not in steps:
            if name == target and dataset in definitions.watched:
                insisted.add(dataset)
                continue
            if name == target:
                raise Refused(
                    f"No transformation writes {dataset!r}, so there is nothing to run.",
                    f"Run everything that reads it with `%run_transform {dataset}+`.",
                )
            roots.add(dataset)
        else:
            (insisted if name == target else roots).add(definitions.transformation(name).name)
    named = set(steps) if every else insisted | (graph.downstream(definitions, roots) if roots else set())
    named &= steps.keys()
    fresh = everything(definitions).fresh if every or not targets else definitions.rebuilt & roots
    sources = definitions.watched if every else definitions.watched & (insisted | roots)
    tried = frozenset(named if force else ())
    return Wanted(frozenset(named), frozenset(insisted), fresh | sources, tried, force=force, sources=sources)


def everything(definitions: Definitions) -> Wanted:
    """All that is stale, not run or not yet checked."""
    return Wanted(fresh=frozenset(definitions.transformations.keys() | definitions.datasets.keys()))


def plan(readings: Readings, wanted: Wanted) -> Plan:
    targets, displaced = wanted.named | wanted.fresh, dict[str, KeptBatch]()
    while True:
        names = graph.upstream(readings.definitions, sorted(targets))
        kept = {name: readings.batches.kept_for(name) for name in names if name in readings.own.kept}
        kept |= {name: (*kept.get(name, ()), each) for name, each in displaced.items()}
        steps = _steps(readings, wanted, names, kept)
        executing = {name for name, step in steps.items() if step.action is Action.EXECUTE}
        along, at_risk = rounds.taken_along(readings, executing)
        if along <= targets and at_risk.keys() <= displaced.keys():
            taken = {name: each for name, each in kept.items() if name in executing}
            planned = Plan(wanted, tuple(steps.values()), rounds.rounds_for(taken))
            return with_checks_of_others(readings, planned, names)
        targets, displaced = targets | along, displaced | at_risk


def with_checks_of_others(readings: Readings, planned: Plan, settled: Collection[str]) -> Plan:
    """Nothing is executed for their sake. `settled` are the datasets that the plan sees to."""
    steps = {step.name: step for step in planned.steps}
    writing = {name for name, step in steps.items() if step.action in _WRITING}
    more = []
    for name, checks in checks_of_others(readings, writing, set(settled)).items():
        after = tuple(sorted({each for check in checks for each in check.inputs} & steps.keys()))
        reason = f"its checks read {listed(each for each in after if each in writing)}"
        more.append(PlannedStep(name, Action.CHECK, reason, after=after, only=checks))
    return replace(planned, steps=(*planned.steps, *more))


def _steps(
    readings: Readings, wanted: Wanted, names: list[str], kept: Mapping[str, tuple[KeptBatch, ...]]
) -> dict[str, PlannedStep]:
    definitions = readings.definitions
    replayed = {
        other
        for name, all_kept in kept.items()
        if not readings[name].blocked
        for other in rounds.replayed(definitions, name, {each.feed for each in all_kept})
    }
    steps: dict[str, PlannedStep] = {}
    waits: dict[str, tuple[str, ...]] = {}
    for name in names:
        # A step waits for the planned steps upstream, also through datasets that are left alone.
        needed = graph.needs(definitions, name)
        for address in _checked_outside(readings, name):
            steps.setdefault(address, PlannedStep(address, Action.CHECK, _IMPURE_CHECK))
            needed, waits[address] = [*needed, address], (address,)
        after = tuple(dict.fromkeys(step for other in needed for step in waits[other]))
        decision = _decide(readings, wanted, name, steps, replayed=name in replayed)
        if decision:
            blocked = decision[0] is Action.BLOCK
            held_back = blocked and (name in replayed or _has_new_inputs(readings, name, steps))
            steps[name] = PlannedStep(name, *decision, held_back=held_back, after=after)
        waits[name] = (name,) if decision else after
    return steps


_IMPURE_CHECK = "a check on it reads the clock or is random"


def _checked_outside(readings: Readings, name: str) -> list[str]:
    step = readings.definitions.transformations.get(name)
    outside = (other for other in (step.inputs if step else ()) if not is_local(other))
    return [other for other in outside if readings[other].impure_checks and readings[other].result]


def _has_new_inputs(readings: Readings, name: str, planned: dict[str, PlannedStep]) -> bool:
    step, held = readings.definitions.transformations[name], readings[name].result
    unchanged = held and held.recipe and held.recipe.inputs == readings.recipe(step).inputs
    return not unchanged or _why_follow(readings, step, planned) is not None


def _decide(
    readings: Readings, wanted: Wanted, name: str, planned: dict[str, PlannedStep], *, replayed: bool
) -> tuple[Action, str] | None:
    reading, step = readings[name], readings.definitions.transformations.get(name)
    if step is None and reading.earlier:
        return Action.REBUILD, reading.stale or ""
    if (arrivals := readings.arrivals.get(name)) and arrivals.new:
        return Action.IMPORT, arrivals.new
    if step is not None:
        reason = why_execute(readings, wanted, step) or _why_follow(readings, step, planned)
        reason = reason or ("an earlier batch passes through it" if replayed else None)
        blocked = reading.blocked or (_why_starved(readings, step, planned) if planned else None)
        if blocked and name in wanted.insisted:
            raise _blocked(reading, blocked)
        if blocked and (reason or name in wanted.named):
            return Action.BLOCK, blocked
        if reason:
            return Action.EXECUTE, reason
        if is_tried(readings, wanted, step) and not blocked:
            return Action.TRY, "it has no new batch, so it is tried on its last one"
    if is_to_be_moved(readings, wanted, name):
        return Action.PARTITION, "its partitions are declared otherwise"
    if reading.result and reading.result.checked != checks_identity(readings, name):
        return Action.CHECK, "its checks, or what they read, changed"
    if reading.result is None or name not in readings.definitions.checks_on:
        return (Action.KEEP, "it is up to date") if name in wanted.named else None
    if has_impure_checks(readings.definitions, name):
        return Action.CHECK, _IMPURE_CHECK
    read = (other for check in readings.definitions.checks_on.get(name, ()) for other in check.inputs)
    if any(other in planned and planned[other].action in _WRITING for other in read):
        return Action.CHECK, "what its checks read may change"
    if wanted.reporting and name in wanted.fresh and has_checks_that_warn(readings.definitions, name):
        return Action.CHECK, "it has checks that warn"
    return (Action.KEEP, "it is up to date") if name in wanted.named else None


def why_execute(readings: Readings, wanted: Wanted, step: Transformation) -> str | None:
    """Why a step must execute, given what its inputs hold now."""
    if stale := readings[step.name].stale:
        return stale
    if step.name not in wanted.named or feeds.feed_of(readings.definitions, step):
        return None
    if wanted.force:
        return "it is forced"
    return "it was named" if feeds.takes_batches(readings.definitions, step.name) or not step.pure else None


def is_tried(readings: Readings, wanted: Wanted, step: Transformation) -> bool:
    """A trial throws its rows away, so a step that acts on the outside world is never tried."""
    if not feeds.takes_batches(readings.definitions, step.name) or step.unsafe or step.main_only:
        return False
    held = readings[step.name].result if step.name in wanted.reshaped and step.inputs else None
    return step.name in wanted.tried or (held is not None and held.intake.shape != readings.shape(step))


def is_to_be_moved(readings: Readings, wanted: Wanted, name: str) -> bool:
    """Whether rows lie in other partitions than declared. Production's are copied only for a replace step, if named."""
    reading, dataset = readings[name], readings.definitions.datasets.get(name)
    if not (dataset and reading.result and reading.schema) or fits(
        reading.result.partitioning, dataset.partition_by
    ):
        return False
    return not reading.inherited or (name in wanted.named and not reading.refresh.takes_batches)


def _why_follow(readings: Readings, step: Transformation, planned: dict[str, PlannedStep]) -> str | None:
    changing = (name for name in step.inputs if name in planned and planned[name].action in _WRITING)
    name = next(changing, None)
    definitions = readings.definitions
    if name is None or (
        feeds.takes_batches(definitions, step.name)
        and not feeds.feed_of(definitions, step)
        and not readings[step.name].inherited
    ):
        return None
    return f"its input {name!r} may change"


_WRITING = (Action.EXECUTE, Action.IMPORT, Action.TRY, Action.REBUILD)


def _why_starved(readings: Readings, step: Transformation, planned: dict[str, PlannedStep]) -> str | None:
    for name in step.inputs:
        if name in planned and planned[name].action is Action.BLOCK and readings[name].result is None:
            return f"its input {name!r} is blocked and has no rows"
    if feed := feeds.feed_of(readings.definitions, step):
        # It would count the feed's batch as taken, though the rows that it read were those of an earlier one.
        for name in feeds.between(readings.definitions, feed, step.name):
            if name in planned and planned[name].action is Action.BLOCK and planned[name].held_back:
                return f"its feed reaches it through {name!r}, which is blocked"
    return None


def _blocked(reading: Reading, reason: str) -> Refused:
    if reading.blocked is None:
        hint = "Mark that input safe with `%transform mark-safe NAME`, or merge it first."
    elif reason == "it runs only on main":
        hint = "It runs once it is merged. Until then, its dataset is read from production."
    else:
        hint = f"If it can do no harm from this branch, say so with `%transform mark-safe {reading.name}`."
    return Refused(f"{reading.name!r} is blocked on a branch: {reason}.", hint)


def has_impure_checks(definitions: Definitions, name: str) -> bool:
    return not all(check.pure for check in definitions.checks_on.get(name, ()))


def has_checks_that_warn(definitions: Definitions, name: str) -> bool:
    return any(check.warn for check in definitions.checks_on.get(name, ()))


def checks_identity(readings: Readings, name: str) -> str:
    """A dataset's key and checks, with the variables and the other datasets that they read."""
    dataset, variables = readings.definitions.datasets.get(name), readings.own.variables
    key = dataset.key if dataset else ()
    checks = [
        (
            check.needs.fingerprint,
            [variables[each].identity for each in check.needs.variables if each in variables],
            [rows.identity for other in check.inputs if other != name and (rows := readings[other].result)],
            *["warn"] * check.warn,
        )
        for check in readings.definitions.checks_on.get(name, ())
    ]
    return digest(key, checks) if key or checks else ""
