"""Which of a branch's rows are the very ones that approving its request would give."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from . import feeds
from .codec import digest, encode
from .connections import connection_in
from .definitions import Transformation
from .plan import Plan
from .reading import BranchState, Readings
from .results import Result
from .status import Action


@dataclass(frozen=True)
class Forecast:
    known: Mapping[str, Result]
    """The branch's results that approval would give the target."""
    unknown: Mapping[str, str]
    """The other datasets that approval may write, each with why the branch cannot show its rows."""


def forecast(
    merged: Readings,
    plan: Plan,
    arriving: Collection[str],
    source: BranchState,
    target: BranchState,
    *,
    same_cluster: bool,
) -> Forecast:
    """Follows `plan` without executing it. `merged` is left reading the known results."""
    known, unknown = {}, {}
    for name in arriving:
        if name in target.results and name in target.definitions.datasets:
            unknown[name] = f"the rows that arrive meet those that {target.name} has under this name"
        else:
            known[name] = source.results[name]
    for planned in plan.steps:
        step = merged.definitions.transformations.get(planned.name)
        if (line := merged[planned.name].rebuilding) and not line[-1].from_inputs:
            unknown[planned.name] = f"it is rebuilt from the rows that {target.name} has at that moment"
            continue
        if step is None or step.writer or planned.action not in (Action.EXECUTE, Action.TRY):
            continue
        name, waiting = step.name, [each for each in step.inputs if each in unknown]
        if line and feeds.takes_batches(merged.definitions, name):
            unknown[name] = f"it is rebuilt from the batches that {target.name} has at that moment"
        elif feeds.takes_batches(merged.definitions, name):
            does = "takes batches" if merged[name].refresh.keyed else "appends"
            unknown[name] = (
                f"it {does}, so {target.name} keeps the rows that it has, and new code applies from the next batch"
            )
        elif not waiting and not merged.reread(name).stale:
            continue
        elif reason := _why_other_rows(merged, step, source, waiting, same_cluster=same_cluster):
            unknown[name] = reason
        else:
            known[name] = source.results[name]
            merged.reread(name, known[name])
    return Forecast(known, unknown)


def _why_other_rows(
    merged: Readings, step: Transformation, source: BranchState, waiting: list[str], *, same_cluster: bool
) -> str | None:
    held, recipe, target = source.results.get(step.name), merged.recipe(step), merged.own.name
    if held is None or held.recipe is None or held.voided:
        return f"it has no complete run on {source.name}"
    if held.generation != merged[step.name].generation:
        return f"it has not run on {source.name} since it was rebuilt"
    if held.recipe.code != recipe.code:
        return f"the merged code is not the code that last ran on {source.name}"
    for name, _ in sorted(set(held.recipe.variables) ^ set(recipe.variables)):
        if connection := connection_in(name):
            return f"{target} has its own connection {connection!r}"
        return f"it last ran on {source.name} with another value of {name!r} than {target} will have"
    if waiting:
        return f"the rows of its input {waiting[0]!r} are not known"
    for name, _ in sorted(set(held.recipe.inputs) ^ set(recipe.inputs)):
        return f"it last ran on {source.name} with other rows of {name!r} than {target} will have"
    if not step.pure:
        return "it is not pure, so approval executes it again"
    return None if same_cluster else f"{target} runs on another cluster"


def run_identity(held: Result) -> str:
    """Stays the same when a column is deleted, until the step runs with other code or inputs."""
    return digest(held.recipe and encode(held.recipe).decode())


def returning_columns(
    deleted: Mapping[tuple[str, str], str], plan: Plan, source: BranchState, target: BranchState
) -> list[tuple[str, str]]:
    """The columns deleted on the branch that approval may bring back, each after its dataset.

    `deleted` has the `run_identity` of the result that each was deleted from. A later run settles the matter.
    """
    written = {step.name for step in plan.steps if step.action in (Action.EXECUTE, Action.TRY)}
    found = []
    for (name, column), identity in sorted(deleted.items()):
        mine, theirs = source.results.get(name), target.results.get(name)
        present = {field.name.lower() for held in (mine, theirs) if held for field in held.schema}
        if name in written and column.lower() not in present and (not mine or run_identity(mine) == identity):
            found.append((name, column))
    return found


def return_of_columns(*, on_branch: bool) -> str:
    """What to say before a column that a step produces is deleted."""
    approval = " So does approving a request, and in production it can never be deleted." * on_branch
    return f"While the code produces this column, the next run brings it back.{approval} Take it out of the code first."
