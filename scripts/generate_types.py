"""Write the front end's types, and the options that its forms offer, from their declarations in Python."""

import dataclasses
import json
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from branchflow_jupyter.api import OPERATIONS
from branchflow_jupyter.api.datasets import IMPORT_OPTIONS
from branchflow_jupyter.api.watches import WATCH_FORM
from branchflow_jupyter.model.check_edits import CHECK_OPTIONS
from branchflow_jupyter.model.edits import TRANSFORM_OPTIONS
from branchflow_jupyter.model.errors import Problem
from branchflow_jupyter.model.options import Option, OptionKind
from branchflow_jupyter.model.unit_tests.edits import TEST_OPTIONS

TARGET = Path(__file__).parents[1] / "labextension" / "src" / "api" / "types.ts"
OPTIONS_TARGET = TARGET.with_name("options.ts")
HEADER = "// Generated from `branchflow_jupyter.api`. To update it: uv run scripts/generate_types.py"

_PLAIN: dict[Any, str] = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    date: "string",
    datetime: "string",
    None: "null",
    NoneType: "null",
    Any: "unknown",
}

_FOR_FORMS = (
    "name",
    "flags",
    "kind",
    "label",
    "help",
    "choices",
    "choice_labels",
    "placeholder",
    "multiline",
    "group",
    "needs",
    "within",
    "blank",
)


def options() -> str:
    """The whole of `options.ts`."""
    shapes = get_type_hints(Option) | {"flags": tuple[str, ...], "choice_labels": dict[str, str]}
    members = "".join(f"  readonly {name}: {_spelling(shapes[name])};\n" for name in _FOR_FORMS)
    lists = {
        "TRANSFORM_OPTIONS": TRANSFORM_OPTIONS,
        "IMPORT_OPTIONS": IMPORT_OPTIONS,
        "WATCH_OPTIONS": WATCH_FORM,
        "CHECK_OPTIONS": CHECK_OPTIONS,
        "TEST_OPTIONS": TEST_OPTIONS,
    }
    texts = {name: [_for_forms(option) for option in declared] for name, declared in lists.items()}
    return (
        "\n\n".join(
            [
                HEADER,
                _declaration(OptionKind, defaults_optional=False),
                f"export interface Option {{\n{members}}}",
                *(
                    f"export const {name}: readonly Option[] = [\n{''.join(each)}];"
                    for name, each in texts.items()
                ),
            ]
        )
        + "\n"
    )


def _for_forms(option: Option) -> str:
    values = {name: getattr(option, name) for name in _FOR_FORMS} | {"flags": list(option.flags)}
    return f"  {json.dumps(values)},\n"


def typescript() -> str:
    """The whole of `types.ts`."""
    operations = [OPERATIONS[route] for route in sorted(OPERATIONS)]
    received = _named_in([Problem, *(operation.result for operation in operations)])
    sent = _named_in(shape for operation in operations for shape in _field_shapes(operation).values())
    named = sorted(received | sent, key=lambda shape: shape.__name__)
    names = [shape.__name__ for shape in named]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise TypeError(f"The API has more than one type named {', '.join(sorted(repeated))}.")

    # The service always sends every field, while a caller may leave out those that have defaults.
    declarations = [_declaration(shape, defaults_optional=shape not in received) for shape in named]
    routes = "".join(
        f'  "{operation.route}": {{\n'
        f"    args: {_body(operation, defaults_optional=True, indent='    ')};\n"
        f"    result: {_spelling(operation.result)};\n"
        "  };\n"
        for operation in operations
    )
    return "\n\n".join([HEADER, *declarations, f"export interface Operations {{\n{routes}}}\n"])


def _field_shapes(shape: type) -> dict[str, Any]:
    hints = get_type_hints(shape)
    return {field.name: hints[field.name] for field in dataclasses.fields(shape)}


def _is_named(shape: Any) -> bool:
    return isinstance(shape, type) and (issubclass(shape, Enum) or dataclasses.is_dataclass(shape))


def _parts(shape: Any) -> Iterator[Any]:
    if dataclasses.is_dataclass(shape) and isinstance(shape, type):
        yield from _field_shapes(shape).values()
    elif get_origin(shape) is not Literal:
        yield from get_args(shape)


def _named_in(shapes: Iterable[Any]) -> set[type]:
    """The dataclasses and enumerations that `shapes` use, at any depth."""
    seen: set[Any] = set()
    waiting = list(shapes)
    while waiting:
        if (shape := waiting.pop()) not in seen:
            seen.add(shape)
            waiting.extend(_parts(shape))
    return set(filter(_is_named, seen))


def _declaration(shape: type, *, defaults_optional: bool) -> str:
    if issubclass(shape, Enum):
        return f"export type {shape.__name__} = {_choices(member.value for member in shape)};"
    return f"export interface {shape.__name__} {_body(shape, defaults_optional=defaults_optional)}"


def _body(shape: type, *, defaults_optional: bool, indent: str = "") -> str:
    shapes = _field_shapes(shape)
    lines = []
    for field in dataclasses.fields(shape):
        required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
        mark = "?" if defaults_optional and not required else ""
        lines.append(f"{indent}  readonly {field.name}{mark}: {_spelling(shapes[field.name])};\n")
    return f"{{\n{''.join(lines)}{indent}}}" if lines else "Record<string, never>"


def _choices(values: Iterable[object]) -> str:
    return " | ".join(json.dumps(value) for value in values)


def _spelling(shape: Any) -> str:
    origin, parts = get_origin(shape), get_args(shape)
    if shape in _PLAIN:
        return _PLAIN[shape]
    if _is_named(shape):
        return str(shape.__name__)
    if origin is Literal:
        return _choices(parts)
    if origin in (Union, UnionType):
        return " | ".join(map(_spelling, parts))
    if origin is dict:
        return f"Readonly<Record<{_spelling(parts[0])}, {_spelling(parts[1])}>>"
    if origin in (list, frozenset) or (origin is tuple and parts[-1] is Ellipsis):
        return f"ReadonlyArray<{_spelling(parts[0])}>"
    if origin is tuple:
        return f"readonly [{', '.join(map(_spelling, parts))}]"
    raise TypeError(f"{shape!r} has no TypeScript spelling. Add one to {Path(__file__).name}.")


if __name__ == "__main__":
    TARGET.write_text(typescript(), encoding="utf-8", newline="\n")
    OPTIONS_TARGET.write_text(options(), encoding="utf-8", newline="\n")
