"""Takes a keyed dataset's marks through the query that rebuilds its rows, though they have nulls in most columns."""

from collections.abc import Iterable, Mapping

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


def marks_query(
    code: str, table: str, dataset: Dataset, before: Schema, renamed: Mapping[str, str], *, erasing: bool
) -> str:
    """`table` is what `code` calls the dataset, and `renamed` has the earlier name of each renamed column."""
    latest, *key = (renamed.get(each, each) for each in (dataset.latest_by or "", *dataset.key))
    versions = refresh_of(dataset.mode).keeps_versions
    if not (versions and {each.lower() for each in (*key, latest)} <= by_name(before).keys()):
        rows = _over(f"from {quoted(MARKS)}", table, _unless_surely_dropped(code))
    else:
        bare = f"mark.{quoted(latest)} is null and mark.{VALID_TO} is null"
        others = _over(
            f"from {quoted(MARKS)} as mark where not ({bare})", table, _unless_surely_dropped(code)
        )
        kept = ", ".join(map(quoted, filter(None, (*dataset.key, dataset.deleted_when, VALID_FROM))))
        rows = f"{others} union all by name select {kept} {_over(_filled(key, latest, bare), table, code)}"
    if not erasing:
        return rows
    return f"from ({rows}) as mark where exists (from {quoted(AFTER)} as version where {_same(dataset.key)})"


def _over(rows: str, table: str, code: str) -> str:
    return f"from (with {quoted(table)} as ({rows}) from {subquery(code)})"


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
