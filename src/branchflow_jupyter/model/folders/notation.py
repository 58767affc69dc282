"""The YAML of headers, sources and variables. Every scalar is text, so a column `no` or `007` stays what it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from .faults import OnLine

_DEEPEST = 4
_PLAIN = re.compile(r"\w(?:[^:#]|:(?=\S)|(?<=\S)#)*(?<! )")
_NULLS = ("", "~", "null", "Null", "NULL")
_QUOTE_IT = "Put text in quotes if it starts with a sign, or holds `: ` or ` #`."


@dataclass(frozen=True)
class Node:
    line: int
    value: "str | list[Node] | dict[str, Node]"
    quoted: bool = False
    tag: str | None = None

    @property
    def blank(self) -> bool:
        return self.value in _NULLS and not self.quoted

    def text(self, what: str) -> str:
        if not isinstance(self.value, str):
            raise OnLine(self.line, f"{what} takes one piece of text.", _QUOTE_IT)
        return self.value

    def texts(self, what: str) -> tuple[str, ...]:
        """One text is a list of one."""
        if isinstance(self.value, dict):
            raise OnLine(self.line, f"{what} takes a list.", "Write it like `[one, two]`.")
        if isinstance(self.value, str) and not self.quoted and "," in self.value.partition("(")[0]:
            raise OnLine(self.line, f"{what} takes a list in brackets.", f"Write `[{self.value}]`.")
        items = self.value if isinstance(self.value, list) else [] if self.blank else [self]
        return tuple(each.text(f"Each item of {what}") for each in items)

    def entries(self, what: str) -> "dict[str, Node]":
        if not (isinstance(self.value, dict) or self.blank):
            raise OnLine(self.line, f"{what} takes `name: value` pairs.", "Put each on a line of its own.")
        return self.value if isinstance(self.value, dict) else {}


def read(text: str, first_line: int = 1) -> Node:
    try:
        events = yaml.parse(text, yaml.CBaseLoader)
        documents = [
            _node(each, events, first_line, 0) for each in events if isinstance(each, yaml.NodeEvent)
        ]
    except yaml.MarkedYAMLError as error:
        line = min(error.problem_mark.line if error.problem_mark else 0, text.rstrip().count("\n"))
        raise OnLine(first_line + line, f"This is not valid YAML: {error.problem}.", _QUOTE_IT) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n")
        raise OnLine(first_line + line, "YAML cannot hold a control character.", "Take it out.") from None
    for extra in documents[1:]:
        raise OnLine(extra.line, "A second YAML document begins here.", "Take out the `---` above it.")
    return documents[0] if documents else Node(first_line, "")


def _node(event: Any, events: Iterator[Any], first_line: int, depth: int) -> Node:
    line = first_line + event.start_mark.line
    if isinstance(event, yaml.ScalarEvent):
        return Node(line, event.value, bool(event.style), event.tag)
    if isinstance(event, yaml.AliasEvent):
        raise OnLine(line, "A YAML alias cannot be used here.", "Write the value out.")
    if depth == _DEEPEST:
        raise OnLine(line, f"This is nested more than {_DEEPEST} levels deep.")
    parts = []
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        parts.append(_node(inner, events, first_line, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return Node(line, parts)
    entries: dict[str, Node] = {}
    for key, value in zip(parts[::2], parts[1::2], strict=True):
        if (name := key.text("A name")) in entries:
            raise OnLine(key.line, f"{name!r} is given twice.", "Keep one of them.")
        entries[name] = Node(key.line, value.value, value.quoted, value.tag)
    return Node(line, entries)


class Verbatim(str):
    """A value that is YAML already."""


def lines_of(settings: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    """A value is a text, a boolean, a list of texts or a mapping."""
    for name, value in settings.items():
        start = f"{indent}{scalar(name)}:"
        if isinstance(value, Mapping):
            yield start
            yield from lines_of(value, f"{indent}  ")
        elif isinstance(value, bool):
            yield f"{start} {str(value).lower()}"
        elif not isinstance(value, str):
            yield f"{start} {flow([scalar(each, '[]{},?:') for each in value])}"
        elif _suits_a_block(value):
            yield f"{start} |-"
            yield from (line and f"{indent}  {line}" for line in value.split("\n"))
        else:
            yield f"{start} {scalar(value)}"


def flow(items: Sequence[str]) -> Verbatim:
    return Verbatim(f"[{', '.join(items)}]")


def _suits_a_block(text: str) -> bool:
    """Editors strip the spaces at the ends of lines, so those are kept in quotes."""
    lines = text.split("\n")
    return len(lines) > 1 and text == text.strip() and all(x.isprintable() and x == x.rstrip() for x in lines)


def scalar(text: str, forbidden: str = "") -> str:
    if isinstance(text, Verbatim):
        return text
    plain = text.isprintable() and _PLAIN.fullmatch(text) and set(text).isdisjoint(forbidden)
    return str(text) if plain and text not in _NULLS else in_quotes(text)


def in_quotes(text: str) -> Verbatim:
    return Verbatim(yaml.safe_dump(str(text), default_style='"', width=2**31, allow_unicode=True).strip())
