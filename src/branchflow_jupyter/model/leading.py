"""Tells the inputs whose rows a step passes on from those in which it only looks things up.

An append step executes once for each batch. Whatever it passes on from another input than its feed would be
appended every time.
"""

from collections.abc import Callable

from .definitions import Definitions, Language, Transformation
from .leading_python import leading_in_python
from .leading_sql import leading_in_sql
from .leads import Leads


def leading(definitions: Definitions, step: Transformation, of_input: Callable[[str], Leads]) -> Leads:
    """`of_input` gives the same for each input: nothing for the feed, and itself for a dataset of its own."""
    if step.connection:
        return {}
    if step.language is Language.PYTHON:
        given = dict(zip(step.analysis.parameters, map(of_input, step.inputs), strict=True))
        return (
            leading_in_python(step.code, [module.code for module in definitions.modules_of(step)], given)
            or {}
        )
    return leading_in_sql(step.sql, {name.lower(): of_input(name) for name in step.inputs}, step.macros) or {}


def starts_from(definitions: Definitions, step: Transformation) -> str | None:
    """The input whose rows a step's own are, with the others joined to them. None if it stacks several."""
    found = leading(definitions, step, lambda name: {name: False})
    return None if any(found.values()) else next(iter(found), None)
