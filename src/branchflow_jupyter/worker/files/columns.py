"""The columns of a file being read, with the fields nested in them."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...frames.exact import offsets_of
from ...model import contract, limits
from ...model.errors import Refused
from ...model.files import FileOptions
from ...model.types import Kind, Type, by_name
from ..protocol import ImportFile
from .cells import Block, Cell, Cells, shape_of
from .converting import convert
from .dates import FIRST_SHORT_YEAR
from .deciding import TEXT, Choice, Decider, Habits, misfit
from .json_text import DECODER, json_text, marked, unmarked
from .report import CELL, Report, no_rows, type_option, unreadable
from .survey import NUMBERS, Survey
from .words import is_marker

_FORMS: dict[type, Kind] = {dict: Kind.STRUCT, list: Kind.ARRAY}
_IF_NOT = "If not, import it under another name with `--rename`, or delete the column and import it again."


class Columns:
    def __init__(self, job: ImportFile, options: FileOptions, report: Report) -> None:
        self.job, self.options, self.report = job, options, report
        self.choices: dict[Survey, Choice] = {}
        self.counter, known = itertools.count(1), contract.expected(job.output.registry, job.output.declared)
        self.row = Node(self, (), Type(Kind.STRUCT, known))

    def read(self, nodes: Sequence["Node"], blocks: Iterable[Block], habits: Habits) -> pa.RecordBatchReader:
        """Decide every type and convert `blocks`, once `nodes` have observed all their values."""
        if not nodes:
            raise no_rows()
        columns = {survey: node for node in nodes for survey in node.surveys()}
        self.choices = Decider(self.options, self.job.inferred, habits, self.report).decide(columns)
        declared = {name.lower() for name in self.job.output.declared}
        for survey, node in columns.items():
            if node.expected and node.path[0].lower() not in declared:
                self._require_no_loss(survey, node.path[0], node.expected)
        self.report.blank = {node.path for each in nodes for node in each.leaves() if node.is_blank}
        types = (node.build(Cells.of([], [])).type for node in nodes)
        schema = pa.schema(zip(_names(nodes), types, strict=True))
        batches = (pa.record_batch(list(map(Node.build, nodes, block)), schema) for block in blocks)
        return pa.RecordBatchReader.from_batches(schema, batches)

    def _require_no_loss(self, survey: Survey, column: str, type_: Type) -> None:
        """A type that came from an earlier file is no reason to change a value of this one."""
        choice, declaring = self.choices[survey], type_option(column, type_.sql.lower())
        start = f"Column {survey.name!r} is {choice.type}, but {CELL}"
        if choice.type.kind in NUMBERS and (cell := survey.numbers[choice.spelling].code):
            fault = f"{start} looks like a code, which a number would not keep"
            raise self.report.refusal(cell, fault, f"Pass {declaring} if it is a number. {_IF_NOT}", Refused)
        if choice.type.kind is Kind.TIMESTAMPTZ and (cell := survey.dates[choice.spelling].unzoned):
            hint = f"Write the zones, or pass {declaring} if these times are in UTC."
            raise self.report.refusal(cell, f"{start} has no zone", hint, Refused)


class Node:
    """A row, a column, or a field within one. Until they are built, its values have text at their leaves."""

    def __init__(self, columns: Columns, path: tuple[str, ...], expected: Type | None) -> None:
        if len(path) > limits.NESTING + 1:
            raise contract.too_deep(path[0])
        self.path, self.expected, self._columns = path, expected, columns
        self.children: dict[str, Node] = {}
        self._known = {name: each.type for name, each in by_name(expected.fields if expected else ()).items()}
        self._form = expected and (expected.kind if expected.fields or not path else Kind.STRING)
        self._survey = Survey(".".join(path), expected, int(columns.options.century or FIRST_SHORT_YEAR))
        for name in self._known if self._form is not Kind.STRUCT else ():
            self._child(name)

    def new_child(self, key: str) -> "Node":
        name = self._columns.options.new_names.get(key, key) if self._form is Kind.STRUCT else key
        return Node(self._columns, (*self.path, name), self._known.get(name.lower()))

    def _child(self, key: str) -> "Node":
        if key not in self.children:
            if (count := next(self._columns.counter)) > limits.COLUMNS:
                raise contract.too_many_columns("The file", count)
            self.children[key] = self.new_child(key)
        return self.children[key]

    def json_type(self) -> pa.DataType:
        """What holds JSON values like those so far."""
        members = pa.struct({key: child.json_type() for key, child in self.children.items()})
        if self._form in (Kind.ARRAY, Kind.MAP):
            return pa.list_(members if self._form is Kind.MAP else members.field(0).type)
        return members if self._form is Kind.STRUCT else pa.string() if self._form else pa.null()

    def array(self, values: Sequence[Any], lines: Sequence[int]) -> pa.Array:
        """Of decoded JSON values. What the last one shows can change how the first is held."""
        before, plain = self.json_type(), list(map(self._plain, values, lines))
        return pa.array(plain, before) if self.json_type() == before else self.array(values, lines)

    def _plain(self, value: Any, line: int) -> Any:
        if value is None:
            return None
        form = _FORMS.get(type(value), Kind.STRING)
        self._form = self._form or form
        if form is not self._form and not self._survey.expected:
            self._keep_as_text("mixes objects, lists or plain values")
        if self._form is Kind.STRING:
            return marked(value)
        if form is self._form is Kind.ARRAY:
            element = self._child("element")
            return [element._plain(item, line) for item in value]
        if form is self._form:
            return {key: self._child(key)._plain(item, line) for key, item in value.items()}
        if (form, self._form) == (Kind.STRUCT, Kind.MAP):
            keys, values = self.children.values()
            return [(keys._plain(key, line), values._plain(item, line)) for key, item in value.items()]
        raise misfit(self._survey.name, self.expected, Cell(line, json_text(value)), self._columns.report)

    def _keep_as_text(self, why: str) -> None:
        self._form, self._survey.expected, self.children = Kind.STRING, TEXT, {}
        self._survey.remark = f"{why}, so it is kept as JSON text"

    def _decoded(self, text: str | None) -> Any:
        try:
            return None if not text or is_marker(shape_of(text[:20])) else DECODER.decode(text)
        except (ValueError, RecursionError):
            return text

    def opened(self, cells: Cells) -> tuple[pa.Array, Block]:
        """The nested values, and what they hold for each child. A table's cells have them as JSON text."""
        array, lines = cells.texts, cells.lines
        if pa.types.is_string(array.type):
            texts = cells.without(self._columns.options.nulls).texts.to_pylist()
            array = self.array(list(map(self._decoded, texts)), lines.tolist())
        parts = array.flatten()
        if self._form is not Kind.STRUCT:
            lines = np.repeat(lines, pc.list_value_length(array).fill_null(0))
            parts = parts.flatten() if self._form is Kind.MAP else [parts]
        return array, [unmarked(part, lines) for part in parts]

    def observe(self, cells: Cells) -> None:
        if self._form in (None, Kind.STRING):
            self._survey.add(cells.without(self._columns.options.nulls))
            return
        for part, child in zip(self.opened(cells)[1], self.children.values(), strict=True):
            child.observe(part)

    def surveys(self) -> list[Survey]:
        """Those that decide its type, once all values are observed."""
        if self._known and not self.children:
            self._child(next(iter(self._known)))
        elif self._form is Kind.STRUCT and not self.children:
            self._keep_as_text("has only empty objects")
        nested = [survey for child in self.children.values() for survey in child.surveys()]
        return nested or [self._survey]

    def leaves(self) -> list["Node"]:
        return [leaf for child in self.children.values() for leaf in child.leaves()] or [self]

    @property
    def is_blank(self) -> bool:
        survey = self._survey
        return not (survey.expected or survey.booleans.fits or survey.booleans.misfits)

    def build(self, cells: Cells) -> pa.Array:
        columns = self._columns
        if not self.children:
            cells = cells.without(columns.options.nulls)
            return convert(cells, self._survey, columns.choices[self._survey], columns.report)
        array, parts = self.opened(cells)
        built, names = list(map(Node.build, self.children.values(), parts)), _names(self.children.values())
        if self._form is Kind.STRUCT:
            return pa.StructArray.from_arrays(built, names, mask=array.is_null())
        # Keys that turn out missing or equal are for the writer to refuse, so they cannot be in a map yet.
        items = pa.StructArray.from_arrays(built, names) if self._form is Kind.MAP else built[0]
        return pa.ListArray.from_arrays(offsets_of(array), items, mask=array.is_null())


def _names(nodes: Iterable[Node]) -> list[str]:
    seen: dict[str, str] = {}
    for name in (node.path[-1] for node in nodes):
        if (first := seen.get(name.lower())) is not None:
            hint = "Rename one of them, or use `--header` if that row is not the header."
            if first != name:
                hint = f'Case does not tell names apart, so use `--rename "{name}={name}_2"`.'
            raise unreadable(f"The file has two columns of one name: {first!r} and {name!r}", hint)
        seen[name.lower()] = name
    return list(seen.values())
