"""Takes a keyed dataset's marks through the query that rebuilds its rows, though they have nulls in most columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .definitions import Dataset
from .keying import VALID_FROM, VALID_TO
from .modes import refresh_of
from .sql_tokens import same_level, subquery, tokens_of, without_comments
from .types import Schema, by_name, quoted

MARKS, BEFORE, AFTER = "its marks", "its rows before", "its rows after"
"""The tables that the SQL reads. The last also has the rows of its batches."""

_AFTER_WHERE = (
    "group",
    "having",
    "qualify",
    "window",
    "order",
    "limit",
    "offset",
    "union",
    "except",
    "intersect",
)


@dataclass(frozen=True)
class Reshaping:
    """What a query makes of a dataset's columns."""

    code: str
    table: str
    """What `code` calls the dataset."""
    dataset: Dataset
    before: Schema
    after: Schema
    passed: Mapping[str, str]
    """Each column that passes on or casts an earlier one, with that one's name."""

    def earlier(self, names: Iterable[str]) -> list[str] | None:
        """What some columns were called. None if one of them is new."""
        found = [self.passed.get(each, each) for each in self.spelled(names)]
        return found if {each.lower() for each in found} <= by_name(self.before).keys() else None

    def spelled(self, names: Iterable[str]) -> list[str]:
        known = by_name(self.after)
        return [known[each.lower()].name if each.lower() in known else each for each in names]

    def over(self, rows: str, code: str | None = None) -> str:
        return f"from (with {quoted(self.table)} as ({rows}) from {subquery(code or self.code)})"


def marks_query(query: Reshaping, *, erasing: bool, batches_tell: bool) -> str:
    """With `batches_tell`, `AFTER` has every key that the query has kept, also those that are deleted."""
    dataset, marks = query.dataset, f"from {quoted(MARKS)} as mark"
    versions, was = (
        refresh_of(dataset.mode).keeps_versions,
        query.earlier([dataset.latest_by or "", *dataset.key]),
    )
    if was is None:
        rows = query.over(marks, _unless_surely_dropped(query.code))
    else:
        latest, *key = was
        deleted = f"mark.{VALID_TO} is not null" if versions else "true"
        rows = _deletions(query, f"{marks} where {deleted}", by_the_query=erasing and not batches_tell)
        if versions:
            bare = f"not {deleted} and mark.{quoted(latest)} is null"
            kept = ", ".join(map(quoted, filter(None, (*dataset.key, dataset.deleted_when, VALID_FROM))))
            rows += f" union all by name select {kept} {query.over(_filled(key, latest, bare))}"
            rows += f" union all by name {query.over(f'{marks} where not ({deleted} or {bare})')}"
    if not (erasing and batches_tell):
        return rows
    return f"from ({rows}) as mark where exists (from {quoted(AFTER)} as version where {_same(dataset.key)})"


def _deletions(query: Reshaping, marks: str, *, by_the_query: bool) -> str:
    """They have only a key and a time. Where the query passes those on, its filters and joins have no say."""
    dataset = query.dataset
    times = (VALID_FROM, VALID_TO) if refresh_of(dataset.mode).keeps_versions else (dataset.latest_by or "",)
    own = query.spelled((*dataset.key, *times))
    if by_the_query or not query.passed.keys() >= set(own):
        return query.over(marks, _unless_surely_dropped(query.code))
    casts = (
        f"{quoted(query.passed[f.name]) if f.name in own else 'null'}::{f.type.sql} as {quoted(f.name)}"
        for f in query.after
    )
    return f"select {', '.join(casts)} {marks}"


def _same(key: Iterable[str]) -> str:
    return " and ".join(f"version.{quoted(each)} = mark.{quoted(each)}" for each in key)


def _filled(key: list[str], latest: str, bare: str) -> str:
    """A mark of a row that was seen again stands for the version around it, and so gets that one's values."""
    since = f"mark.{VALID_FROM}"
    around = f"version.{VALID_FROM} <= {since} and ({since} < version.{VALID_TO}) is not false"
    return (
        f"select version.* replace ({since} as {quoted(latest)}, {since} as {VALID_FROM}) "
        f"from {quoted(MARKS)} as mark join {quoted(BEFORE)} as version on {_same(key)} and {around} where {bare}"
    )


def _unless_surely_dropped(code: str) -> str:
    """A mark of a deletion stays unless the query's filter is sure that it goes."""
    tokens = tokens_of(code := without_comments(code))
    clauses = [tokens[place] for place in same_level(tokens, 0)]
    if (start := next((each for each in clauses if each.word == "where"), None)) is None:
        return code
    ends = (each.start for each in clauses if each.start > start.start and each.word in _AFTER_WHERE)
    end = next(ends, len(code))
    return f"{code[: start.end]} ({code[start.end : end]}) is not false {code[end:]}"
