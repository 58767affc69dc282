"""The columns of a file being read, with the fields nested in them."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa

from ...model import contract, limits
from ...model.errors import Refused
from ...model.files import FileOptions
from ...model.types import Kind, Schema, Type, by_name
from ..protocol import Output
from .cells import Cell, Cells, Native
from .converting import convert, converted_type
from .deciding import Choice, Habits, decide, misfit
from .json_text import json_text
from .report import Report, type_option
from .survey import Survey

_FORMS: dict[type, Kind] = {dict: Kind.STRUCT, list: Kind.ARRAY}


class Columns:
    def __init__(self, output: Output, options: FileOptions, report: Report) -> None:
        self.options = options
        self.report = report
        self.choices: dict[Survey, Choice] = {}
        self._dataset = output.registry.dataset
        self._expected = by_name(contract.expected(output.registry, output.declared))
        self._declared = {name.lower() for name in output.declared}
        self._count = 0

    def node(self, name: str) -> "Node":
        known = self._expected.get(name.lower())
        return Node(self, name, name, known.type if known else None, 0)

    def count_one(self) -> None:
        self._count += 1
        if self._count > limits.COLUMNS:
            raise contract.too_many_columns(self._dataset, self._count)

    def settle(self, nodes: Sequence["Node"], habits: Habits) -> pa.Schema:
        """Decide every type, once all the values have been observed."""
        surveys = {survey: node.column for node in nodes for survey in node.surveys()}
        self.choices = decide(list(surveys), self.options, habits, self.report)
        for survey, choice in self.choices.items():
            if choice.type.kind is Kind.TIMESTAMPTZ and surveys[survey].lower() not in self._declared:
                self._require_zones(survey, surveys[survey], choice)
        return pa.schema([(node.path, node.build([], []).type) for node in nodes])

    def _require_zones(self, survey: Survey, column: str, choice: Choice) -> None:
        if cell := survey.dates[choice.spelling].unzoned:
            raise Refused(
                f"Column {survey.name!r} is {choice.type}, but {self.report.at(cell)} has no zone. Nothing was loaded.",
                f"Write the zones, or pass {type_option(column, 'timestamptz')} if these times are in UTC.",
            )


class Node:
    """A column, or a field within one. Its values are None, text, or the dicts and lists of JSON."""

    def __init__(self, columns: Columns, column: str, path: str, expected: Type | None, depth: int) -> None:
        if depth > limits.NESTING:
            raise contract.too_deep(column)
        self.column, self.path, self.expected = column, path, expected
        self.nested = bool(expected and expected.fields)
        """Whether it is known to hold structs, arrays or maps."""
        self._columns, self._depth = columns, depth
        self._survey = Survey(path, None if self.nested else expected)
        self._forms = {expected.kind} if expected and self.nested else set[Kind]()
        self._known: Schema = expected.fields if expected else ()
        self._children: dict[str, Node] = {}
        for field in self._known:
            if self._forms != {Kind.STRUCT}:
                self._child(field.name)

    def _child(self, name: str) -> "Node":
        if name not in self._children:
            self._columns.count_one()
            known = by_name(self._known).get(name.lower())
            self._children[name] = Node(
                self._columns,
                self.column,
                f"{self.path}.{name}",
                known.type if known else None,
                self._depth + 1,
            )
        return self._children[name]

    @property
    def _kind(self) -> Kind | None:
        """None where the values are read as cells: a mix of forms can only be kept as JSON text."""
        if len(self._forms) != 1 or not self._children or (self.expected and not self.nested):
            return None
        return next(iter(self._forms))

    def observe_cells(self, cells: Cells) -> None:
        self._survey.add(cells.without(self._columns.options.nulls or ()))

    def build_cells(self, cells: Cells) -> pa.Array:
        cells = cells.without(self._columns.options.nulls or ())
        return convert(cells, self.path, self._columns.choices[self._survey], self._columns.report)

    def observe(self, values: Sequence[Any], lines: Sequence[int]) -> None:
        forms = {_FORMS.get(type_, Kind.STRING) for type_ in set(map(type, values)) - {type(None)}}
        if self.expected and self.nested:
            self._require_form(self.expected, values, lines)
        else:
            self._forms |= forms
        if not self.nested and (self.expected or len(self._forms) > 1 or self._forms == {Kind.STRING}):
            self.observe_cells(_as_cells(values, lines))
        elif forms:
            for name, part in self._parts(values, lines, discover=True).items():
                self._child(name).observe(*part)

    def _require_form(self, type_: Type, values: Sequence[Any], lines: Sequence[int]) -> None:
        form = list if type_.kind is Kind.ARRAY else dict
        for value, line in zip(values, lines, strict=True):
            if value is not None and type(value) is not form:
                raise misfit(self.path, type_, Cell(line, json_text(value)), self._columns.report)

    def _parts(
        self, values: Sequence[Any], lines: Sequence[int], *, discover: bool = False
    ) -> dict[str, tuple[Sequence[Any], Sequence[int]]]:
        if Kind.STRUCT in self._forms:
            if discover:
                for name in dict.fromkeys(name for value in values if value for name in value):
                    self._child(name)
            return {
                name: ([value.get(name) if value else None for value in values], lines)
                for name in self._children
            }
        inner = [line for value, line in zip(values, lines, strict=True) for _ in value or ()]
        items = [item for value in values for item in value or ()]
        if Kind.ARRAY in self._forms:
            return {"element": (items, inner)}
        return {
            "key": (items, inner),
            "value": ([v for value in values if value for v in value.values()], inner),
        }

    def surveys(self) -> Iterator[Survey]:
        """Those that decide this node's type."""
        if self.nested and not self._children:
            self._child(self._known[0].name)
        if self._kind:
            for child in self._children.values():
                yield from child.surveys()
            return
        if not self.expected and self._forms - {Kind.STRING}:
            self._survey.expected = Type(Kind.STRING)
            reason = (
                "mixes objects, lists or plain values" if len(self._forms) > 1 else "has only empty objects"
            )
            self._columns.report.remarks.append(f"Column {self.path!r} {reason}, so it is kept as JSON text.")
        yield self._survey

    def build(self, values: Sequence[Any], lines: Sequence[int]) -> pa.Array:
        if not (kind := self._kind):
            if not values:
                return pa.nulls(0, converted_type(self._columns.choices[self._survey]))
            return self.build_cells(_as_cells(values, lines))
        parts = {name: self._children[name].build(*part) for name, part in self._parts(values, lines).items()}
        missing = pa.array([value is None for value in values], pa.bool_())
        if kind is Kind.STRUCT:
            return pa.StructArray.from_arrays(list(parts.values()), list(parts), mask=missing)
        offsets = pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())
        if kind is Kind.MAP:
            # Keys that turn out missing or equal are for the writer to refuse, so they cannot be in a map yet.
            parts = {"element": pa.StructArray.from_arrays(list(parts.values()), list(parts))}
        return pa.ListArray.from_arrays(offsets, parts["element"], mask=missing)


def _as_cells(values: Sequence[Any], lines: Sequence[int]) -> Cells:
    if set(map(type, values)) <= {str, Native, type(None)}:
        return Cells.of(values, lines)
    texts = [value if value is None or isinstance(value, str) else json_text(value) for value in values]
    return Cells.of(texts, lines)
