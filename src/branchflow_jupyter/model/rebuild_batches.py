"""Brings the rows that a keyed dataset's batches once wrote in line with what a query has made of its present rows.

A filter that drops a key's present row may well keep its earlier ones, which would then come back downstream.
"""

from .keying import VALID_FROM
from .modes import refresh_of
from .rebuild_marks import AFTER, BEFORE, Reshaping
from .types import by_name, quoted

BATCHES, NOW, AFFECTED, CORRECTED = "its batches", "its rows now", "affected rows", "corrected rows"
"""The other tables that the SQL reads. The last two hold what `affected` and `corrected` give."""


def identity(query: Reshaping) -> list[str] | None:
    """The columns that tell its rows apart, if the query gives them."""
    dataset = query.dataset
    names = query.spelled((*dataset.key, *[VALID_FROM] * (refresh_of(dataset.mode).keeps_versions)))
    return names if dataset.key and {each.lower() for each in names} <= by_name(query.after).keys() else None


def _listed(names: list[str]) -> str:
    return ", ".join(map(quoted, names))


def affected(query: Reshaping, names: list[str], *, erasing: bool) -> str:
    """The identities of the rows that the query has dropped or, in an erasure, changed."""
    same, was = _listed(names), query.earlier(names)
    found = f"select distinct {same} from {quoted(AFTER)} anti join {quoted(NOW)} using ({same})"
    if was is None:
        return found
    gone_before = f"from {quoted(BATCHES)} anti join {quoted(BEFORE)} using ({_listed(was)})"
    found += f" anti join ({query.over(gone_before)}) using ({same})"
    had = by_name(query.before)
    sides = {
        field.name: (f"try_cast(old.{quoted(old.name)} as {field.type.sql})", f"new.{quoted(field.name)}")
        for field in query.after
        if (old := had.get(query.passed.get(field.name, field.name).lower()))
    }
    computed = [
        f"{old} is distinct from {new}" for name, (old, new) in sides.items() if name not in query.passed
    ]
    if not (erasing and computed):
        return found
    paired = " and ".join("{} = {}".format(*sides[name]) for name in names)
    changed = f"from {quoted(NOW)} as new semi join {quoted(BEFORE)} as old on {paired} and ({' or '.join(computed)})"
    others = f"(from {quoted(AFTER)} except from {quoted(NOW)})"
    return f"{found} union select {same} from ({changed}) semi join {others} using ({same})"


def corrected(names: list[str]) -> str:
    return f"from {quoted(NOW)} semi join {quoted(AFFECTED)} using ({_listed(names)})"


def in_line(table: str, names: list[str]) -> str:
    """One batch's rows, with the present row or with none in place of each that is affected."""
    same, batch = _listed(names), quoted(table)
    return (
        f"from {batch} anti join {quoted(AFFECTED)} using ({same}) "
        f"union all from {quoted(CORRECTED)} semi join {batch} using ({same})"
    )
