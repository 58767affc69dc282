"""A unit test to and from its text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from .. import limits
from ..codec import digest
from ..definitions import Analysis, UnitTest
from ..errors import Invalid, suggest
from ..type_parser import parse_type
from ..types import Field, Schema
from .document import Misread, Node, read_document
from .values import text_as_yaml

_PARTS = ("given", "types", "variables", "expect")
_SHAPE = (
    "Write `given:`, with each input's name and its rows beneath, and then `expect:` with the rows to get."
)
_ROWS = "Write one `- {column: value}` line for each row, or `[]` for none."


@dataclass(frozen=True)
class Script:
    """What a test says, with its values still as they were typed."""

    given: Node
    """A mapping from each input to its list of rows."""
    expect: Node
    variables: Node
    types: Mapping[str, Schema]
    """By the input's name in lower case. They count where its columns are not known."""
    names: tuple[Node, ...]
    """Everywhere that it names an input."""


@contextmanager
def placing_in(code: str) -> Iterator[None]:
    """Turn what is wrong with a node into an error that shows its line."""
    try:
        yield
    except Misread as error:
        raise error.within(code) from None


@lru_cache(maxsize=1024)
def read_script(code: str) -> Script:
    with placing_in(code):
        document = read_document(code)
        parts = entries_of(document, "A test has `given` and `expect`.", _SHAPE)
        for name in parts.keys() - set(_PARTS):
            raise Misread(document.keys[name], f"A test has no part {name!r}.", suggest(name, _PARTS))
        if "expect" not in parts:
            raise Misread(document, "The test has no `expect`.", _SHAPE)
        given, types, variables = (parts.get(name, Node({})) for name in _PARTS[:3])
        for name, rows in entries_of(given, "`given` has each input's name, and its rows.", _SHAPE).items():
            _check_rows(rows, repr(name))
        _check_rows(parts["expect"], "`expect`")
        entries_of(variables, "`variables` has each variable's name, and its value.")
        declared = entries_of(types, "`types` has an input's name, and its columns' types.")
        schemas = {name.lower(): _schema(node) for name, node in declared.items()}
        return Script(
            given, parts["expect"], variables, schemas, (*given.keys.values(), *types.keys.values())
        )


def entries_of(node: Node, message: str = "", hint: str | None = None) -> dict[str, Node]:
    if not (isinstance(node.value, dict) or node.null):
        raise Misread(node, message, hint)
    return node.value if isinstance(node.value, dict) else {}


def rows_of(node: Node) -> tuple[Node, ...]:
    assert isinstance(node.value, tuple)
    return node.value


def _check_rows(node: Node, owner: str) -> None:
    if not isinstance(node.value, tuple):
        raise Misread(node, f"The rows of {owner} are not a list.", _ROWS)
    if len(node.value) > limits.TEST_ROWS:
        raise Misread(
            node, f"{owner} can have {limits.TEST_ROWS:,} rows at most.", "Test many rows by a check."
        )
    for row in node.value:
        if not isinstance(row.value, dict):
            raise Misread(row, f"This row of {owner} names no columns.", _ROWS)


def _schema(node: Node) -> Schema:
    fields, example = [], "Write them like `{amount: 'decimal(10,2)', zip: varchar}`."
    for name, type_ in entries_of(node, "These are not columns with their types.", example).items():
        if not isinstance(type_.value, str):
            raise Misread(type_, f"This is no type for {name!r}.", example)
        try:
            fields.append(Field(name, parse_type(type_.value)))
        except Invalid as error:
            raise Misread(type_, error.message, error.hint) from None
    return tuple(fields)


def analyse_test(code: str) -> Analysis:
    """Its `inputs` are the names that it gives rows for. It reads none of them, so none has to exist."""
    return _analysis(code, tuple(read_script(code).given.keys))


def _analysis(code: str, inputs: tuple[str, ...]) -> Analysis:
    return Analysis(digest(code), inputs)


def renamed_test(test: UnitTest, names: Mapping[str, str]) -> UnitTest:
    """`names` maps old to new, and all apply at once. The rest of the text is left alone."""
    folded, code, on = (
        {old.lower(): new for old, new in names.items()},
        test.code,
        names.get(test.on, test.on),
    )
    if not any(name.lower() in folded for name in test.analysis.inputs):
        return replace(test, on=on)
    with_place = {key.start: key for key in read_script(code).names}
    for _, key in sorted(with_place.items(), reverse=True):
        if new := folded.get(str(key.value).lower()):
            code = code[: key.start] + text_as_yaml(new) + code[key.end :]
    inputs = tuple(folded.get(name.lower(), name) for name in test.analysis.inputs)
    if len(set(inputs)) < len(inputs):
        # It still has rows for a deleted dataset of the new name, and running it says so.
        return replace(test, on=on)
    return replace(test, on=on, code=code, analysis=_analysis(code, inputs))


def write_test(
    given: Mapping[str, Sequence[str]],
    expect: Sequence[str],
    variables: Mapping[str, str] | None = None,
    types: Mapping[str, Schema] | None = None,
) -> str:
    """Each row, and each variable's value, is one line of YAML already."""

    def listing(heading: str, rows: Sequence[str], indent: str) -> list[str]:
        return [f"{indent}{heading}:{' []' * (not rows)}", *(f"{indent}  - {row}" for row in rows)]

    def part(heading: str, lines: Sequence[str]) -> list[str]:
        return [f"{heading}:", *lines] if lines else []

    def declared(schema: Schema) -> str:
        return ", ".join(f"{text_as_yaml(field.name)}: {text_as_yaml(field.type.sql)}" for field in schema)

    rows = [line for name, each in given.items() for line in listing(text_as_yaml(name), each, "  ")]
    return "\n".join(
        [
            *part("given", rows),
            *part("types", [f"  {text_as_yaml(n)}: {{{declared(s)}}}" for n, s in (types or {}).items()]),
            *part("variables", [f"  {text_as_yaml(n)}: {value}" for n, value in (variables or {}).items()]),
            *listing("expect", expect, ""),
        ]
    )
