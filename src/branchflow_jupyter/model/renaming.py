"""Definitions and results under other names. Nothing becomes stale, or up to date, by being renamed."""

from collections.abc import Mapping
from dataclasses import replace

from .codec import digest
from .definitions import (
    Analysis,
    Check,
    Dataset,
    Definition,
    Definitions,
    Macro,
    Transformation,
    UnitTest,
    key_of,
)
from .merge import Resolution
from .naming import Agreement, Names, agree
from .plan import checks_identity
from .reading import BranchState, Readings
from .references.rewriting import with_inputs_renamed
from .results import Recipe, Result
from .unit_tests.text import renamed_test


def definitions_renamed(definitions: Definitions, names: Names) -> Definitions:
    if not names:
        return definitions
    found = ((each, _renamed(each, names)) for each in definitions)
    changed = [(old, new) for old, new in found if new != old]
    return definitions.changed(
        {key_of(old): None for old, _ in changed} | {key_of(new): new for _, new in changed}
    )


def _renamed(definition: Definition, names: Names) -> Definition:
    name = names.get(definition.name, definition.name)
    match definition:
        case Dataset() if name != definition.name or definition.rebuilds:
            line = (
                replace(each, exempt=tuple(names.get(n, n) for n in each.exempt))
                for each in definition.rebuilds
            )
            stored_as = definition.id * (definition.id != name)
            return replace(definition, name=name, stored_as=stored_as, rebuilds=tuple(line))
        case Transformation():
            feed = definition.feed and names.get(definition.feed, definition.feed)
            step = with_inputs_renamed(definition, names)
            return step if (name, feed) == (step.name, step.feed) else replace(step, name=name, feed=feed)
        case Macro():
            return with_inputs_renamed(definition, names)
        case UnitTest():
            return renamed_test(definition, names)
        case Check():
            return replace(with_inputs_renamed(definition, names), on=names.get(definition.on, definition.on))
    return definition


def stem_of(definitions: Definitions, name: str, recipe: Recipe, inputs: Mapping[str, Result]) -> str:
    """A step's, by its code and its macros' as they were written, so that a rename leaves it as it was."""
    step = definitions.transformations[name]
    macros = sorted(step.macros, key=lambda each: each.name)
    parts = [step.analysis.as_written, *(each.analysis.as_written for each in macros)]
    options = replace(step, analysis=Analysis("")).identity
    modules = [(each.name, each.analysis.fingerprint) for each in definitions.modules_of(step)]
    code = digest(options, modules, [(each.fingerprint, [then for then, _ in each.inputs]) for each in parts])
    read = {f"{place} {then}": inputs[now] for place, each in enumerate(parts) for then, now in each.inputs}
    return replace(recipe, code=code).stem(read)


def in_one_naming(
    base: Definitions, mine: Definitions, theirs: Definitions, resolutions: Mapping[str, Resolution]
) -> tuple[Agreement, tuple[Definitions, Definitions, Definitions]]:
    """The three sides of a merge, each with the renames of the others. So a rename is no edit of any text."""
    agreed = agree(base, mine, theirs, resolutions)
    base, mine, theirs = map(definitions_renamed, (base, mine, theirs), agreed.sides)
    return agreed, (base, mine, theirs)


def state_renamed(state: BranchState, after: Definitions, names: Names) -> BranchState:
    """`after` are its definitions, renamed. The results keep their ids."""

    def new(name: str) -> str:
        return names.get(name, name)

    def stays(name: str) -> bool:
        """Rows that a restore left under a name give way to the dataset that takes it."""
        return name in names or name not in names.values()

    kept = {
        new(name): tuple(replace(each, feed=new(each.feed)) for each in batches)
        for name, batches in state.kept.items()
    }
    return replace(
        state,
        definitions=after,
        results={
            new(name): _result(held, state.definitions.code_identity(name), after, new(name), names)
            for name, held in state.results.items()
            if stays(name)
        },
        schemas={new(name): each for name, each in state.schemas.items() if stays(name)},
        safe_marks={new(name): each for name, each in state.safe_marks.items() if stays(name)},
        kept=kept,
    )


def _result(held: Result, code_before: str | None, after: Definitions, name: str, names: Names) -> Result:
    if held.intake.feed and held.intake.feed in names:
        held = replace(held, intake=replace(held.intake, feed=names[held.intake.feed]))
    recipe, step = held.recipe, after.transformations.get(name)
    if recipe is None:
        return held
    code = after.code_identity(name)
    if code == code_before and names.keys().isdisjoint(dict(recipe.inputs)):
        return held
    inputs = [(names.get(each, each), identity) for each, identity in recipe.inputs]
    order = list(range(len(inputs)))
    if step and set(step.inputs) == dict(inputs).keys():
        order.sort(key=lambda place: step.inputs.index(inputs[place][0]))
    # Rows of other code must not pass for those of the new text, as they could where two names are swapped.
    code = code if code and recipe.code == code_before else digest(recipe.code)
    return replace(
        held,
        recipe=Recipe(code, recipe.variables, tuple(inputs[place] for place in order)),
        read=tuple(held.read[place] for place in order) if held.read else (),
    )


def with_proofs(held: Result, before: Readings, old_name: str, after: Readings, name: str) -> Result:
    """It has still passed its checks and shown its columns, though their code reads otherwise."""
    if held.checked and held.checked == checks_identity(before, old_name):
        held = replace(held, checked=checks_identity(after, name))
    was, step = before.definitions.transformations.get(old_name), after.definitions.transformations.get(name)
    if was and step and held.intake.shape and held.intake.shape == before.shape(was):
        held = replace(held, intake=replace(held.intake, shape=after.shape(step)))
    return held
