"""Makes a transformation, a check or a macro read its inputs under new names."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from ..authoring import analysed
from ..definitions import Check, Language, Macro, Transformation
from ..names import spelled
from ..sql_macros import renamed_in_macro
from .python import renamed_in_python
from .sql import renamed_in_sql
from .steps import renamed_in_steps

R = TypeVar("R", Transformation, Check, Macro)


def with_inputs_renamed(definition: R, names: Mapping[str, str]) -> R:
    """It gives the same rows and columns as before. `names` maps old to new, and all apply at once."""
    before = definition.analysis
    moved = {old: names[old] for old in before.inputs if names.get(old, old) != old}
    if not moved:
        return definition
    if isinstance(definition, Macro):
        definition = replace(definition, code=renamed_in_macro(definition.code, moved))
    elif isinstance(definition, Check) or definition.language is Language.SQL:
        definition = replace(definition, code=renamed_in_sql(definition.code, moved))
    elif definition.language is Language.STEPS:
        definition = replace(definition, code=renamed_in_steps(definition.code, moved))
    else:
        code, bindings = renamed_in_python(definition, moved)
        definition = replace(definition, code=code, bindings=bindings)
    inputs = [names.get(old, old) for old in before.inputs]
    after = analysed(definition, lambda name: spelled(name, inputs) or name).analysis
    clock, random = after.reads_clock or before.reads_clock, after.random or before.random
    first = before.as_written
    first = replace(first, inputs=tuple((then, names.get(now, now)) for then, now in first.inputs))
    after = replace(after, reads_clock=clock, random=random, rewritten_from=first)
    return replace(definition, analysis=after)
