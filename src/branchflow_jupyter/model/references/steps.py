"""Renames the datasets that low-code reads, in place in its YAML."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import accumulate
from typing import cast

import yaml

from ..names import spelled
from ..types import quoted
from .sql import renamed_in_sql

_COMMA = ",/*\ue000*/"
"""Joins the items of an `order`, which need not each be an expression, so that they can be parted again."""
_PIECE = re.compile(r"\w+|\W")


def renamed_in_steps(code: str, names: Mapping[str, str]) -> str:
    steps = cast(yaml.SequenceNode, yaml.compose(code, yaml.BaseLoader))
    changes = {
        node: value
        for step in steps.value
        for kind, body in _entries(step).items()
        for node, value in _changes(kind.lower(), body, names)
        if value != node.value
    }
    for node in sorted(changes, key=lambda node: -node.start_mark.index):
        code = _with_value(code, node, changes[node])
    return code


def _changes(kind: str, body: yaml.Node, names: Mapping[str, str]) -> Iterator[tuple[yaml.Node, str]]:
    settings = _entries(body)
    match kind:
        case "from" | "union" | "join":
            node = settings.get("dataset", body)
            if old := spelled(node.value, names):
                yield node, names[old]
        case "filter":
            yield from _expressions([body], names)
        case "derive" | "aggregate":
            for column, node in (settings if kind == "derive" else _entries(settings.get("values"))).items():
                yield from _expressions([node], names, column if kind == "derive" else "")
        case "deduplicate" if order := settings.get("order"):
            yield from _expressions(order.value if isinstance(order, yaml.SequenceNode) else [order], names)


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    return {key.value: value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _expressions(
    nodes: list[yaml.Node], names: Mapping[str, str], column: str = ""
) -> Iterator[tuple[yaml.Node, str]]:
    """`derive` updates its column if the expression has that name, so no qualifier may take it or lose it."""
    text, before = _COMMA.join(node.value for node in nodes), f"select 1 AS {quoted(column or ' ')} order by "
    if any(old.lower() in text.lower() for old in names):
        renamed = renamed_in_sql(before + text, names).removeprefix(before)
        yield from zip(nodes, renamed.split(_COMMA), strict=True)


def _with_value(code: str, node: yaml.Node, value: str) -> str:
    """A scalar keeps its style if that can hold the new value, and otherwise goes in double quotes."""
    start, style = node.start_mark.index, getattr(node, "style", None)
    source = code[start : node.end_mark.index].rstrip()
    rest = code[start + len(source) :]
    with suppress(yaml.YAMLError, KeyError):
        edited = code[:start] + _patched(source, _escaped(node.value, style), _escaped(value, style)) + rest
        if [new for _, new in _scalars(edited)] == [
            value if at == start else old for at, old in _scalars(code)
        ]:
            return edited
    anchor = "".join(re.findall(r"\A&\S+\s+", source))
    return code[:start] + anchor + _escaped(value, '"') + rest


def _escaped(value: str, style: str | None) -> str:
    if style == '"':
        return json.dumps(value, ensure_ascii=False)
    return "'" + value.replace("'", "''") + "'" if style == "'" else value


def _patched(source: str, old: str, new: str) -> str:
    """`source` ends with `old`, but for its white space."""
    solid = ([found.start() for found in re.finditer(r"\S", text)][::-1] for text in (old, source))
    places: dict[int, int] = dict(zip(*solid, strict=False))
    olds, news = _PIECE.findall(old), _PIECE.findall(new)
    starts = [0, *accumulate(map(len, olds))]

    def place(index: int) -> int:
        return places[index] if index in places else places[index - 1] + 1

    for tag, first, last, *put in reversed(SequenceMatcher(None, olds, news, autojunk=False).get_opcodes()):
        if tag != "equal":
            text = "".join(news[slice(*put)])
            source = source[: place(starts[first])] + text + source[place(starts[last]) :]
    return source


def _scalars(code: str) -> Iterator[tuple[int, str]]:
    """Where each starts, and its value."""
    for event in yaml.parse(code, yaml.BaseLoader):
        if isinstance(event, yaml.ScalarEvent) and event.start_mark:
            yield event.start_mark.index, event.value
