"""A query in a database's own dialect. It is never parsed: only its words are told from its quotes and comments."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from .codec import digest
from .connections import Dialect
from .definitions import Analysis
from .errors import Invalid, NotFound
from .variables import Value


def _quoted(mark: str, *, backslashes: bool = False) -> str:
    inside = rf"[^{mark}\\]|\\." if backslashes else f"[^{mark}]"
    return f"{mark}(?:{inside}|{mark}{mark})*+{mark}?"


_LETTERS = r"A-Za-z_\x80-\U0010ffff"
"""To a database, all that is beyond ASCII is one."""
_DOLLARS = rf"\$(?P<tag>(?:[{_LETTERS}][{_LETTERS}0-9]*)?)\$.*?(?:\$(?P=tag)\$|\Z)"
_ESCAPING = _quoted("'", backslashes=True)
_NEW_LINE = r"[ \t\f]*+(?:--[^\n\r]*+)?[\n\r](?:[ \t\f\v\n\r]|--[^\n\r]*+)*+"
"""PostgreSQL makes one text of two that have this between them."""
_QUOTES = {
    Dialect.POSTGRESQL: (
        f"[eE]{_ESCAPING}(?:{_NEW_LINE}{_ESCAPING})*+",
        _quoted("'"),
        _quoted('"'),
        _DOLLARS,
    ),
    Dialect.MYSQL: (_ESCAPING, _quoted('"', backslashes=True), _quoted("`"), _DOLLARS),
    Dialect.SQLITE: (_quoted("'"), _quoted('"'), _quoted("`"), r"\[[^\]]*\]?"),
}
_COMMENTS = {
    Dialect.POSTGRESQL: r"--[^\n\r]*|(?P<nesting>/\*)",
    # What is between `/*!` and `*/` is executed.
    Dialect.MYSQL: r"(?:--(?=[\x00-\x20]|\Z)|\#)[^\n]*|/\*(?!M?!).*?(?:\*/|\Z)",
    Dialect.SQLITE: r"--[^\n]*|/\*.*?(?:\*/|\Z)",
}
_COMMENT_MARKS = re.compile(r"/\*|\*/")
_VARIABLE = re.compile(r"\$([^\W\d]\w*)")
_CLAUSES = (
    "select",
    "from",
    "values",
    "having",
    "window",
    "limit",
    "offset",
    "fetch",
    "union",
    "intersect",
    "except",
)
_AFTER_A_TERM = ("asc", "desc", "nulls", "order", "with", *_CLAUSES)
_QUERIES = ("select", "with", "values", "table", "(", "/")


class _Token(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def variable(self) -> str | None:
        return found[1] if (found := _VARIABLE.fullmatch(self.text)) else None


@cache
def _pattern(dialect: Dialect) -> re.Pattern[str]:
    words = (*_QUOTES[dialect], f"[{_LETTERS}0-9$]+", r"[<>=!~@#%^&|:?]+", r"\S")
    if dialect is Dialect.MYSQL:
        words = (*words[:-2], r"[<>=!~@%^&|:?]+", words[-1])
    return re.compile("|".join([f"(?P<comment>{_COMMENTS[dialect]})", *words]), re.DOTALL)


def _tokens(code: str, dialect: Dialect) -> Iterator[_Token]:
    at = 0
    while found := _pattern(dialect).search(code, at):
        at = _end_of_comment(code, found.end()) if found.groupdict().get("nesting") else found.end()
        if not found["comment"]:
            yield _Token(found[0], found.start())


def _end_of_comment(code: str, start: int) -> int:
    depth = 1
    for mark in _COMMENT_MARKS.finditer(code, start):
        if (depth := depth + (1 if mark[0] == "/*" else -1)) == 0:
            return mark.end()
    return len(code)


def _statement(code: str, dialect: Dialect) -> list[_Token]:
    tokens = list(_tokens(code, dialect))
    while tokens and tokens[-1].text == ";":
        tokens.pop()
    return tokens


def _fault(tokens: list[_Token]) -> Invalid | None:
    """Why they would not stay inside the parentheses that are put around them, where nothing can write."""
    if not tokens or tokens[0].text.lower() not in _QUERIES:
        return Invalid("What is sent to a connection must be a query.", "Start it with `select` or `with`.")
    depth = 0
    for token in tokens:
        depth += {"(": 1, ")": -1}.get(token.text, 0)
        if token.text == ";":
            return Invalid("A transformation is one query, and this has several statements.", "Keep one.")
        if depth < 0:
            break
    return Invalid("The query's parentheses do not match.", "Correct the SQL.") if depth else None


def analyse_query(code: str) -> Analysis:
    """Each branch's connection has its own dialect. So a variable is required only if all of them would find it."""
    readings = [_statement(code, dialect) for dialect in Dialect]
    faults = list(map(_fault, readings))
    if faults[0] and all(faults):
        raise faults[0]
    sound = (tokens for tokens, fault in zip(readings, faults, strict=True) if not fault)
    found = [{name for token in tokens if (name := token.variable)} for tokens in sound]
    return Analysis(
        fingerprint=digest([[token.text for token in tokens] for tokens in readings]),
        variables=tuple(sorted(set.union(*found))),
        optional=tuple(sorted(set.union(*found) - set.intersection(*found))),
    )


def bound(code: str, dialect: Dialect, variables: Mapping[str, Value], literal: Callable[[Any], str]) -> str:
    """The query in parentheses, with the `literal` of each variable's value in its place."""
    tokens = _statement(code, dialect)
    if fault := _fault(tokens):
        raise fault.quoting_nothing()
    pieces, done = [], 0
    for place, token in enumerate(tokens):
        if (name := token.variable) is None:
            continue
        if name not in variables:
            raise NotFound(
                f"The variable {name!r} is not set.", f"Set it with `%variable set {name} VALUE`."
            ).quoting_nothing()
        if _names_a_column(tokens, place):
            raise Invalid(
                f"{token.text} is a value, so it cannot say which column to sort or group by.",
                f"Choose with it instead, as in `case when {token.text} = 'price' then price end`.",
            ).quoting_nothing()
        if isinstance(value := variables[name].python, list):
            start, end, text = _listed(tokens, place, list(map(literal, value)), dialect)
        else:
            start, end, text = token.start, token.end, literal(value)
        pieces += [code[done:start], f" {text} "]
        done = end
    return f"({''.join(pieces)}{code[done : tokens[-1].end]}\n)"


def _names_a_column(tokens: list[_Token], place: int) -> bool:
    """Whether it is a whole term of `order by` or the like. A number would be a position there, and a text nothing."""
    words, start, end, depth = [*(token.text.lower() for token in tokens), ")"], place, place + 1, 0
    while words[start - 1] == "(" and words[start - 2] in ("by", ",", "(") and words[end] == ")":
        start, end = start - 1, min(end + 1, len(tokens))
    if words[start - 1] not in ("by", ",", "(") or words[end] not in (",", ")", *_AFTER_A_TERM):
        return False
    for at in range(start - 1, 0, -1):
        depth += {")": 1, "(": -1}.get(words[at], 0)
        if depth < 0:
            return words[max(at - 2, 0) : at] == ["distinct", "on"]
        if depth == 0 and words[at] in ("by", *_CLAUSES):
            return words[at] == "by" and words[at - 1] in ("order", "group")
    return False


def _listed(tokens: list[_Token], place: int, items: list[str], dialect: Dialect) -> tuple[int, int, str]:
    """What to put for a list, and from where to where."""
    words = [token.text.lower() for token in tokens]
    enclosed = words[place - 1 : place + 2 : 2] == ["(", ")"]
    before, end = place - 1 - enclosed, tokens[place + enclosed].end
    if before < 1 or words[before] != "in":
        if dialect is not Dialect.POSTGRESQL:
            raise Invalid(
                f"{tokens[place].text} is a list, which {dialect} takes only after `in`.",
                f"Write `COLUMN in {tokens[place].text}`.",
            ).quoting_nothing()
        return tokens[place].start, tokens[place].end, f"array[{', '.join(items)}]" if items else "'{}'"
    if items or dialect is Dialect.SQLITE:
        return tokens[before].end, end, f"({', '.join(items)})"
    if dialect is Dialect.MYSQL:
        return tokens[before].end, end, "(select null from dual where false)"
    negated = words[before - 1] == "not"
    return tokens[before - negated].start, end, "<> all('{}')" if negated else "= any('{}')"
