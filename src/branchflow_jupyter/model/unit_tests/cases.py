"""What a test gives its step: typed rows for each input, and the values of variables."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from .. import contract
from ..definitions import Definitions, Transformation, UnitTest
from ..errors import Invalid, listed, suggest
from ..lineage.outlook import Expected
from ..names import spelled
from ..types import Schema, by_name
from ..variables import Value, VariableType, parse_value
from .document import Misread, Node
from .text import Script, entries_of, placing_in, read_script, rows_of
from .values import Cell, inferred_schema, read_fields


@dataclass(frozen=True)
class Rows:
    schema: Schema
    rows: tuple[tuple[Cell, ...], ...]


@dataclass(frozen=True)
class Case:
    inputs: dict[str, Rows]
    variables: dict[str, Value]
    """None of them is a secret."""


def why_untestable(
    definitions: Definitions, step: Transformation, deployed: Transformation | None
) -> str | None:
    """SQL with no connection can reach nothing but its inputs. What `deployed` declares holds too."""
    if step.in_duckdb and not step.writer:
        return None
    if step.writer:
        return "it is a writer, which acts on the outside world"
    if step.unsafe or step.main_only:
        return "it is declared to act on the outside world"
    if deployed and (deployed.writer or deployed.unsafe or deployed.main_only):
        return "production declares that it acts on the outside world"
    if not step.inputs:
        return "it is an extractor, whose rows come from the outside world"
    codes = (step.analysis, *(module.analysis for module in definitions.modules_of(step)))
    return "it needs a Spark cluster" if any("pyspark" in each.imports for each in codes) else None


def check_inputs(test: UnitTest, step: Transformation) -> dict[str, Node]:
    """The rows that it gives each of the step's inputs. It must give all, and no others."""
    given, found = read_script(test.code).given, dict[str, Node]()
    with placing_in(test.code):
        for name, rows in entries_of(given).items():
            if (known := spelled(name, step.inputs)) is None:
                hint = suggest(name, step.inputs, otherwise="Or remove these rows.")
                raise Misread(given.keys[name], f"{step.name!r} does not read {name!r}.", hint)
            if found.setdefault(known, rows) is not rows:
                raise Misread(given.keys[name], f"{known!r} is given twice.", "Remove one.")
    if lacking := [name for name in step.inputs if name not in found]:
        raise Invalid(
            f"The test gives no rows for {listed(lacking)}, which {step.name!r} reads.",
            f"Add them under `given`, or `{lacking[0]}: []` for none.",
        )
    return found


def case_of(
    test: UnitTest, definitions: Definitions, columns: Mapping[str, Expected], variables: Mapping[str, Value]
) -> Case:
    """`columns` are those of the step's inputs, and `variables` the branch's."""
    step, script = definitions.transformations[test.on], read_script(test.code)
    given = check_inputs(test, step)
    with placing_in(test.code):
        inputs = {name: _rows(name, given[name], columns[name], script) for name in step.inputs}
        return Case(inputs, _variables(script.variables, definitions, step, variables))


def _rows(name: str, node: Node, expected: Expected, script: Script) -> Rows:
    schema = expected.columns
    if not (expected.known and schema):
        inferred, declared = inferred_schema(rows_of(node)), script.types.get(name.lower(), ())
        schema = tuple(by_name((*schema, *inferred, *schema, *declared)).values())
        if not schema:
            hint = "Give it a row, or name its columns under `types`."
            raise Misread(node, f"The columns of {name!r} are not known until it has rows.", hint)
        contract.check_shape(schema, name)
    rows = (read_fields(row, schema, repr(name)) for row in rows_of(node))
    return Rows(schema, tuple(tuple(map(row.get, range(len(schema)))) for row in rows))


def _variables(
    node: Node, definitions: Definitions, step: Transformation, held: Mapping[str, Value]
) -> dict[str, Value]:
    needs = definitions.needs_of(step)
    values = {name: held[name] for name in needs.variables if name in held and not held[name].secret}
    for name, value in entries_of(node).items():
        if name not in needs.variables:
            hint = suggest(name, needs.variables, otherwise="Or remove it.")
            raise Misread(node.keys[name], f"{step.name!r} uses no variable {name!r}.", hint)
        values[name] = _value(value, name, held[name].type if name in held else None)
    for name in needs.variables:
        if name not in values and name not in needs.optional:
            why = "is a secret, which a test never gets" if name in held else "is not set"
            raise Invalid(f"The variable {name!r} {why}.", "Give it a value under `variables` in the test.")
    return values


def _value(node: Node, name: str, type_: VariableType | None) -> Value:
    """It has the type of the branch's variable, or else the one that it looks like."""
    items = node.value if isinstance(node.value, tuple) else (node,)
    if any(each.null or not isinstance(each.value, str) for each in items):
        raise Misread(node, f"{name!r} takes text, a number, a boolean, a date or a list of those.")
    try:
        if isinstance(node.value, str):
            return parse_value(node.value, type_ or (None if node.plain else VariableType.TEXT))
        kinds = {parse_value(str(each.value)).type if each.plain else VariableType.TEXT for each in items}
        typed = kinds in ({VariableType.NUMBER}, {VariableType.BOOLEAN})
        texts = [str(each.value) for each in items]
        text = ", ".join(texts) if typed else json.dumps(texts, ensure_ascii=False)
        return parse_value(text, VariableType.LIST)
    except Invalid as error:
        raise Misread(node, error.message, f"Write it as {name!r} is set, or put text in quotes.") from None
