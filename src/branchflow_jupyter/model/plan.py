"""Turns what was asked for into the steps of a run. The preview and the run use the same plan."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from . import graph
from .codec import digest
from .definitions import Definitions, Mode, Transformation
from .errors import Refused
from .names import spelled
from .reading import Reading, Readings


class Outcome(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    COMPUTED = "computed"
    REUSED = "reused"
    CURRENT = "current"
    FAILED = "failed"
    SKIPPED = "skipped"
    BLOCKED = "blocked"


class Action(StrEnum):
    EXECUTE = "execute"
    """Executes, unless a stored result can be reused or its inputs turn out not to have changed."""
    TRY = "try"
    """An append step with no batch to take runs on its last one, for its columns alone."""
    CHECK = "check"
    KEEP = "keep"
    BLOCK = "block"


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
    force: bool = False


@dataclass(frozen=True)
class PlannedStep:
    name: str
    action: Action
    reason: str
    held_back: bool = False
    """For a blocked step, whether it has new inputs that it is not passing on."""
    after: tuple[str, ...] = ()
    """The steps of this plan that it waits for."""


@dataclass(frozen=True)
class Plan:
    wanted: Wanted
    steps: tuple[PlannedStep, ...]


def wanted_by_name(definitions: Definitions, targets: Sequence[str], *, every: bool, force: bool) -> Wanted:
    """What `%run_transform` asks for. A target that ends in `+` takes in everything downstream."""
    if force and not (targets or every):
        raise Refused(
            "`--force` needs to know what to execute.", "Name some transformations, or add `--all`."
        )
    steps = definitions.transformations
    insisted, roots = set[str](), set[str]()
    for target in targets:
        name = target.removesuffix("+")
        if (dataset := spelled(name, definitions.datasets)) and dataset not in steps:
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
    fresh = everything(definitions).fresh if every or not targets else frozenset()
    return Wanted(frozenset(named), frozenset(insisted), fresh, frozenset(named if force else ()), force)


def everything(definitions: Definitions) -> Wanted:
    """All that is stale, not run or not yet checked."""
    return Wanted(fresh=frozenset(definitions.transformations.keys() | definitions.datasets.keys()))


def plan(readings: Readings, wanted: Wanted) -> Plan:
    definitions = readings.definitions
    targets = wanted.named | wanted.fresh
    while True:
        steps = _steps(readings, wanted, targets)
        extractors = {
            name
            for name, step in steps.items()
            if step.action is Action.EXECUTE and not definitions.transformations[name].inputs
        }
        # An extractor's batch would be lost if the steps that it feeds did not take it in the same run.
        fed = set(fed_by(definitions, extractors)) if extractors else set()
        if fed <= targets:
            return Plan(wanted, tuple(steps.values()))
        targets |= fed


def fed_by(definitions: Definitions, feeds: Iterable[str]) -> list[str]:
    """The append steps whose feed is among `feeds`."""
    names = set(feeds)
    return [
        step.name
        for step in definitions.transformations.values()
        if graph.feed_of(definitions, step) in names
    ]


def _steps(readings: Readings, wanted: Wanted, targets: frozenset[str]) -> dict[str, PlannedStep]:
    definitions = readings.definitions
    steps: dict[str, PlannedStep] = {}
    waits: dict[str, tuple[str, ...]] = {}
    for name in graph.upstream(definitions, sorted(targets)):
        # A step waits for the planned steps upstream, also through datasets that are left alone.
        needed = graph.needs(definitions, name)
        after = tuple(dict.fromkeys(step for other in needed for step in waits[other]))
        decision = _decide(readings, wanted, name, steps)
        if decision:
            held_back = decision[0] is Action.BLOCK and _has_new_inputs(readings, name, steps)
            steps[name] = PlannedStep(name, *decision, held_back=held_back, after=after)
        waits[name] = (name,) if decision else after
    return steps


def _has_new_inputs(readings: Readings, name: str, planned: dict[str, PlannedStep]) -> bool:
    step, held = readings.definitions.transformations[name], readings[name].result
    unchanged = held and held.recipe and held.recipe.inputs == readings.recipe(step).inputs
    return not unchanged or _why_follow(readings, step, planned) is not None


def _decide(
    readings: Readings, wanted: Wanted, name: str, planned: dict[str, PlannedStep]
) -> tuple[Action, str] | None:
    reading, step = readings[name], readings.definitions.transformations.get(name)
    if step is not None:
        reason = why_execute(readings, wanted, step) or _why_follow(readings, step, planned)
        blocked = reading.blocked or _why_starved(readings, step, planned)
        if blocked and name in wanted.insisted:
            raise _blocked(reading, blocked)
        if blocked and (reason or name in wanted.named):
            return Action.BLOCK, blocked
        if reason:
            return Action.EXECUTE, reason
        if is_tried(readings, wanted, step) and not blocked:
            return Action.TRY, "it has no new batch, so it is tried on its last one"
    if reading.result and reading.result.checked != checks_identity(readings, name):
        return Action.CHECK, "its checks, or what they read, changed"
    read = (
        other for check in readings.definitions.checks_on.get(name, ()) for other in check.analysis.inputs
    )
    if reading.result and any(other in planned and planned[other].action in _WRITING for other in read):
        return Action.CHECK, "what its checks read may change"
    return (Action.KEEP, "it is up to date") if name in wanted.named else None


def why_execute(readings: Readings, wanted: Wanted, step: Transformation) -> str | None:
    """Why a step must execute, given what its inputs hold now."""
    if stale := readings[step.name].stale:
        return stale
    if step.name not in wanted.named or graph.feed_of(readings.definitions, step):
        return None
    if wanted.force:
        return "it is forced"
    appends = readings.definitions.mode(step.name) is Mode.APPEND
    return "it was named" if appends or not step.pure else None


def is_tried(readings: Readings, wanted: Wanted, step: Transformation) -> bool:
    """A trial throws its rows away, so a step that acts on the outside world is never tried."""
    appends = readings.definitions.mode(step.name) is Mode.APPEND
    return appends and step.name in wanted.tried and not (step.unsafe or step.main_only)


def _why_follow(readings: Readings, step: Transformation, planned: dict[str, PlannedStep]) -> str | None:
    changing = (name for name in step.inputs if name in planned and planned[name].action in _WRITING)
    name = next(changing, None)
    definitions = readings.definitions
    if name is None or (
        definitions.mode(step.name) is Mode.APPEND
        and not graph.feed_of(definitions, step)
        and not readings[step.name].inherited
    ):
        return None
    return f"its input {name!r} may change"


_WRITING = (Action.EXECUTE, Action.TRY)


def _why_starved(readings: Readings, step: Transformation, planned: dict[str, PlannedStep]) -> str | None:
    for name in step.inputs:
        if name in planned and planned[name].action is Action.BLOCK and readings[name].result is None:
            return f"its input {name!r} is blocked and has no rows"
    if feed := graph.feed_of(readings.definitions, step):
        # It would count the feed's batch as taken, though the rows that it read were those of an earlier one.
        between = graph.downstream(readings.definitions, [feed]) - {feed, step.name}
        for name in between.intersection(graph.upstream(readings.definitions, step.inputs)):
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


def checks_identity(readings: Readings, name: str) -> str:
    """A dataset's key and checks, with the variables and the other datasets that they read."""
    dataset, variables = readings.definitions.datasets.get(name), readings.own.variables
    key = dataset.key if dataset else ()
    checks = [
        (
            check.analysis.fingerprint,
            [variables[each].identity for each in check.analysis.variables if each in variables],
            [
                rows.identity
                for other in check.analysis.inputs
                if other != name and (rows := readings[other].result)
            ],
        )
        for check in readings.definitions.checks_on.get(name, ())
    ]
    return digest(key, checks) if key or checks else ""
