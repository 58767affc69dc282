"""The columns of a file being read, with the fields nested in them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ...model import contract, limits
from ...model.errors import Invalid, Refused
from ...model.files import FileOptions
from ...model.types import Kind, Schema, Type, by_name
from ..protocol import Output
from .cells import Cell, Cells, shape_of
from .converting import convert
from .dates import FIRST_SHORT_YEAR
from .deciding import Choice, Decider, Habits, misfit
from .json_text import DECODER, json_text
from .report import Report, no_rows, type_option
from .survey import NUMBERS, Survey
from .values import Decoded, Values
from .words import is_marker


class Columns:
    def __init__(self, output: Output, options: FileOptions, earlier: FileOptions, report: Report) -> None:
        """`earlier` is what the source's earlier files settled."""
        self.options, self.report, self._earlier = options, report, earlier
        self.choices: dict[Survey, Choice] = {}
        self.century = int(options.century or FIRST_SHORT_YEAR)
        self._dataset = output.registry.dataset
        self._expected = by_name(contract.expected(output.registry, output.declared))
        self._declared = {name.lower() for name in output.declared}
        self._count = 0

    def node(self, key: str) -> "Node":
        name = self.options.new_names.get(key, key)
        known = self._expected.get(name.lower())
        return Node(self, name, name, known.type if known else None, 0)

    def count_one(self) -> None:
        self._count += 1
        if self._count > limits.COLUMNS:
            raise contract.too_many_columns(self._dataset, self._count)

    def read(
        self, nodes: Sequence["Node"], batches: Iterable[Iterable[Values | Cells]], habits: Habits
    ) -> pa.RecordBatchReader:
        """Decide every type and convert `batches`, once `nodes` have observed all their values."""
        if not nodes:
            raise no_rows()
        _check_names(node.path for node in nodes)
        surveys = {survey: node.column for node in nodes for survey in node.surveys()}
        self.choices = Decider(self.options, self._earlier, habits, self.report).decide(surveys)
        for survey, choice in self.choices.items():
            if surveys[survey].lower() not in self._declared:
                self._require_no_loss(survey, surveys[survey], choice)
        schema = pa.schema([(node.path, node.build(Decoded([], [])).type) for node in nodes])
        arrays = (list(map(Node.build, nodes, batch)) for batch in batches)
        return pa.RecordBatchReader.from_batches(schema, (pa.record_batch(each, schema) for each in arrays))

    def _require_no_loss(self, survey: Survey, column: str, choice: Choice) -> None:
        """A type that came from an earlier file is no reason to change a value of this one."""
        if choice.type.kind in NUMBERS and (cell := survey.numbers[choice.spelling].code):
            type_ = self._expected[column.lower()].type.sql.lower()
            raise Refused(
                f"Column {survey.name!r} is {choice.type}, but {self.report.at(cell)} looks like a code, which a "
                "number would not keep. Nothing was loaded.",
                f"Pass {type_option(column, type_)} if it is a number. If not, import it under another name "
                "with `--rename`, or delete the column and import it as text.",
            )
        if choice.type.kind is Kind.TIMESTAMPTZ and (cell := survey.dates[choice.spelling].unzoned):
            raise Refused(
                f"Column {survey.name!r} is {choice.type}, but {self.report.at(cell)} has no zone. Nothing was loaded.",
                f"Write the zones, or pass {type_option(column, 'timestamptz')} if these times are in UTC.",
            )


class Node:
    """A column, or a field within one."""

    def __init__(self, columns: Columns, column: str, path: str, expected: Type | None, depth: int) -> None:
        if depth > limits.NESTING:
            raise contract.too_deep(column)
        self.column, self.path, self.expected = column, path, expected
        self.nested = bool(expected and expected.fields)
        """Whether it is known to hold structs, arrays or maps."""
        self._columns, self._depth = columns, depth
        self._survey = Survey(path, None if self.nested else expected, columns.century)
        self._forms = {expected.kind} if expected and self.nested else set[Kind]()
        self._known: Schema = expected.fields if expected else ()
        self._children: dict[str, Node] = {}
        for field in self._known:
            if self._forms != {Kind.STRUCT}:
                self._child(field.name)

    def _child(self, key: str) -> "Node":
        if key not in self._children:
            self._columns.count_one()
            name = self._columns.options.new_names.get(key, key) if Kind.STRUCT in self._forms else key
            known = by_name(self._known).get(name.lower())
            path, type_ = f"{self.path}.{name}", known.type if known else None
            self._children[key] = Node(self._columns, self.column, path, type_, self._depth + 1)
        return self._children[key]

    @property
    def _kind(self) -> Kind | None:
        """None where the values are read as cells: a mix of forms can only be kept as JSON text."""
        if len(self._forms) != 1 or not self._children or (self.expected and not self.nested):
            return None
        return next(iter(self._forms))

    def _cells(self, values: Values | Cells) -> Cells:
        cells = values if isinstance(values, Cells) else values.cells()
        return cells.without(self._columns.options.nulls or ())

    def _values(self, values: Values | Cells) -> Values:
        """A table's cells hold nested values as JSON text."""
        if not isinstance(values, Cells):
            return values
        decoded = []
        for row, text in enumerate(self._cells(values).texts.to_pylist()):
            try:
                decoded.append(None if not text or is_marker(shape_of(text[:20])) else DECODER.decode(text))
            except (ValueError, RecursionError):
                assert self.expected
                raise misfit(self.path, self.expected, values.cell(row), self._columns.report) from None
        return Decoded(decoded, values.lines.tolist())

    def json_type(self) -> pa.DataType | None:
        """What Arrow can parse values like those so far as. None if they are maps, or are kept as JSON text."""
        if self._forms <= {Kind.STRING}:
            return pa.string() if self._forms else pa.null()
        if self._kind not in (Kind.STRUCT, Kind.ARRAY) or not (fields := json_fields(self._children)):
            return None
        return pa.struct(fields) if self._kind is Kind.STRUCT else pa.list_(fields[0].type)

    def observe(self, values: Values | Cells) -> None:
        if isinstance(values, Cells) and not self.nested:
            self._survey.add(self._cells(values))
            return
        values = self._values(values)
        # Arrow parses only the forms that are known.
        if isinstance(values, Decoded) and self.expected and self.nested:
            form = list if self.expected.kind is Kind.ARRAY else dict
            for value, line in zip(values.values, values.lines, strict=True):
                if value is not None and type(value) is not form:
                    raise misfit(self.path, self.expected, Cell(line, json_text(value)), self._columns.report)
        elif isinstance(values, Decoded):
            self._forms |= values.forms()
        if not self.nested and (self.expected or len(self._forms) > 1 or self._forms == {Kind.STRING}):
            self._survey.add(self._cells(values))
        elif self._forms == {Kind.STRUCT}:
            for key in values.keys():  # noqa: SIM118
                self._child(key).observe(values.member(key))
        elif self._forms:
            for part in ("element",) if Kind.ARRAY in self._forms else ("key", "value"):
                self._child(part).observe(values.items(part))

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

    def build(self, values: Values | Cells) -> pa.Array:
        if not (kind := self._kind):
            return convert(
                self._cells(values), self._survey, self._columns.choices[self._survey], self._columns.report
            )
        values = self._values(values)
        part = values.member if kind is Kind.STRUCT else values.items
        arrays = [child.build(part(key)) for key, child in self._children.items()]
        names = [child.path[len(self.path) + 1 :] for child in self._children.values()]
        if kind is Kind.STRUCT:
            _check_names(names)
            return pa.StructArray.from_arrays(arrays, names, mask=values.missing())
        offsets = pa.array(np.cumsum(np.append(0, values.lengths())), pa.int32())
        # Keys that turn out missing or equal are for the writer to refuse, so they cannot be in a map yet.
        items = pa.StructArray.from_arrays(arrays, names) if kind is Kind.MAP else arrays[0]
        return pa.ListArray.from_arrays(offsets, items, mask=values.missing())


def json_fields(nodes: Mapping[str, Node]) -> list[pa.Field] | None:
    types = {key: node.json_type() for key, node in nodes.items()}
    return (
        None if any(each is None for each in types.values()) else [pa.field(*pair) for pair in types.items()]
    )


def _check_names(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.get(name.lower())) is not None:
            raise Invalid(
                f"The file has two columns of one name: {first!r} and {name!r}. Nothing was loaded.",
                "Rename one of them, or use `--header` if that row is not the header."
                if first == name
                else f'Case does not tell names apart, so use `--rename "{name}={name}_2"`.',
            )
        seen[name.lower()] = name
