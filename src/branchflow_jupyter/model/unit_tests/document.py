"""YAML as a tree of texts. Nothing gets a type here, so `no`, `01067` and `1.10` stay as they were typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml

from .. import limits
from ..errors import Invalid
from ..places import pointing_at

_NULLS = ("", "~", "null", "Null", "NULL")
_DEEPEST = 2 * limits.NESTING + 8
_IN_QUOTES = (
    "Put a value in quotes if it holds `: ` or ` #`, starts with a sign like `*`, or has a comma in `{ }`."
)


@dataclass(frozen=True, eq=False)
class Node:
    """A scalar, a list or a mapping."""

    value: "str | tuple[Node, ...] | dict[str, Node]"
    start: int = 0
    end: int = 0
    plain: bool = False
    """Whether it is a scalar with no quotes."""
    keys: "dict[str, Node]" = field(default_factory=dict)
    """Where a mapping's names stand."""
    size: int = 1
    depth: int = 0

    @property
    def null(self) -> bool:
        return self.plain and self.value in _NULLS


class Misread(Exception):
    """What is wrong with a node. Whoever has the text says where that is."""

    def __init__(self, node: Node, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.node, self.message, self.hint = node, message, hint

    def within(self, code: str) -> Invalid:
        above = code[: self.node.start].split("\n")
        return Invalid(f"{self.message}\n{pointing_at(code, len(above), len(above[-1]) + 1)}", self.hint)


def read_document(code: str) -> Node:
    try:
        events = (each for each in yaml.parse(code, yaml.BaseLoader) if _has_content(each))
        reader = _Reader(code, events)
        document = reader.node(first, 0) if (first := next(events, None)) else Node("", plain=True)
        if second := next(events, None):
            raise Misread(_at(second), "A test is one YAML document.", "Save each test by itself.")
    except yaml.MarkedYAMLError as error:
        where = Node("", error.problem_mark.index if error.problem_mark else 0)
        raise Misread(where, f"The test is not valid YAML: {error.problem}.", _IN_QUOTES) from None
    except yaml.reader.ReaderError as error:
        hint = 'Write it as an escape in double quotes, as in "\\x07".'
        raise Misread(Node("", error.position), "YAML does not allow this character.", hint) from None
    except (ValueError, OverflowError):
        raise Misread(Node(""), "The test has an escape that stands for no character.") from None
    return document


def _has_content(event: yaml.Event) -> bool:
    return isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent)


def _at(event: yaml.Event, value: str = "", *, plain: bool = False) -> Node:
    assert event.start_mark is not None
    assert event.end_mark is not None
    return Node(value, event.start_mark.index, event.end_mark.index, plain)


class _Reader:
    def __init__(self, code: str, events: Iterator[yaml.Event]) -> None:
        self._code, self._events = code, events
        self._anchors: dict[str | None, Node] = {}

    def node(self, event: yaml.Event, depth: int) -> Node:
        assert isinstance(event, yaml.NodeEvent)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Misread(_at(event), f"Nothing above is marked `&{event.anchor}`.", _IN_QUOTES)
            return self._anchors[event.anchor]
        if getattr(event, "tag", None):
            raise Misread(_at(event), "A value takes its column's type, so it cannot have a tag.", _IN_QUOTES)
        if isinstance(event, yaml.ScalarEvent):
            node = _at(event, event.value, plain=not event.style)
            if re.search("[\ud800-\udfff]", event.value):
                raise Misread(node, "This text has half of a character.", "Write the character itself.")
        else:
            node = self._collection(event, depth)
        self._anchors[event.anchor] = node
        return node

    def _collection(self, event: yaml.Event, depth: int) -> Node:
        start, mapping, members = _at(event), isinstance(event, yaml.MappingStartEvent), list[Node]()
        too_deep = Misread(start, f"A value can be nested {limits.NESTING} levels deep at most.")
        if depth > _DEEPEST:
            raise too_deep
        while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
            is_name = mapping and len(members) % 2 == 0
            if is_name and (not isinstance(inner, yaml.ScalarEvent) or inner.anchor):
                raise Misread(_at(inner), "A name is plain text.", _IN_QUOTES)
            members.append(self.node(inner, depth + 1))
        # Aliases can make a short text stand for a great deal.
        size = 1 + sum(each.size for each in members[mapping :: 1 + mapping])
        if size > limits.TEST_VALUES:
            raise Misread(start, f"A test can have {limits.TEST_VALUES:,} values at most.", "Use fewer rows.")
        if (height := 1 + max((each.depth for each in members), default=0)) > _DEEPEST:
            raise too_deep
        if not mapping:
            return Node(tuple(members), start.start, size=size, depth=height)
        entries, keys = self._entries(members)
        return Node(entries, start.start, keys=keys, size=size, depth=height)

    def _entries(self, members: list[Node]) -> tuple[dict[str, Node], dict[str, Node]]:
        entries: dict[str, Node] = {}
        keys: dict[str, Node] = {}
        shared: list[Node] = []
        for key, value in zip(members[::2], members[1::2], strict=True):
            name = str(key.value)
            if value.start == value.end >= key.end and ":" not in self._code[key.end : value.start + 1]:
                # As the `000` of `{amount: 1,000}`, which would otherwise leave an amount of 1.
                raise Misread(key, f"{name!r} has no `: ` and no value after it.", _IN_QUOTES)
            if name == "<<" and key.plain:
                shared += value.value if isinstance(value.value, tuple) else [value]
            elif name in entries:
                raise Misread(key, f"{name!r} is given twice.", "Remove one.")
            else:
                entries[name], keys[name] = value, key
        for other in shared:
            if not isinstance(other.value, dict):
                raise Misread(other, "`<<` takes `name: value` pairs.")
            entries, keys = other.value | entries, other.keys | keys
        return entries, keys
