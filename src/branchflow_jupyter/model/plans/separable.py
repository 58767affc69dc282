"""Whether each partition of a query's result can be computed by itself."""

from collections.abc import Set
from dataclasses import dataclass

from ..partitions import PartitionField, Partitioning, Transform
from ..types import Kind, Schema, quoted
from .following import follow
from .operators import Does, Operator
from .terms import Term, cut_to, sql_of

_TYPES = {
    Kind.INTEGER: ("TINYINT", "SMALLINT", "INTEGER"),
    Kind.LONG: ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"),
    Kind.STRING: ("VARCHAR",),
    Kind.BOOLEAN: ("BOOLEAN",),
    Kind.DATE: ("DATE",),
    Kind.TIMESTAMP: ("TIMESTAMP",),
    Kind.TIMESTAMPTZ: ("TIMESTAMP WITH TIME ZONE",),
}


@dataclass(frozen=True)
class Separation:
    fields: Partitioning
    """Those of the result's partition fields by which the query is separable."""
    keys: dict[str, tuple[tuple[str, ...], ...]]
    """For each place where a changed input is read, SQL for the values of `fields` that one of its rows touches."""

    def is_that_of(self, name: str, partitioning: Partitioning) -> bool:
        """Whether an input's rows touch just the partitions of the same values as those in which they lie."""
        return self.keys[name] == (tuple(_key(each, quoted(each.column.name)) for each in partitioning),)


def _key(field: PartitionField, column: str) -> str:
    return field.finite_value_of(f"({column})::{field.column.type.sql}")


def separation(
    plan: Operator, columns: Schema, partitioning: Partitioning, changed: Set[str]
) -> Separation | str:
    """`columns` are those of the result. Gives the reason if there is no way."""
    tried = {field: _keys(plan, columns, field, changed) for field in partitioning}
    found = {field: keys for field, keys in tried.items() if not isinstance(keys, str)}
    if not found:
        return str(tried[partitioning[0]])
    places = list(zip(*found.values(), strict=True))
    keys = {
        name: tuple(dict.fromkeys(tuple(sql for _, sql in each) for each in places if each[0][0] == name))
        for name in changed
    }
    return Separation(tuple(found), keys)


def _keys(
    plan: Operator, columns: Schema, field: PartitionField, changed: Set[str]
) -> list[tuple[str, str]] | str:
    name = field.column.name
    term = dict(zip((column.id for column in columns), plan.columns, strict=False)).get(field.column.id)
    unclear = f"the partition of a changed row cannot be told from how {name!r} is computed"
    if term is None or term.type not in _TYPES[field.column.type.kind]:
        return unclear
    if field.transform is not Transform.IDENTITY:
        term = cut_to(field.transform, term)
    found = []
    for scan, reached in follow(plan, term):
        if scan.detail not in changed:
            continue
        if not isinstance(reached, Term):
            return _why(reached, scan.detail, field)
        if reached.arguments and reached == cut_to(field.transform, reached.arguments[-1]):
            reached = reached.arguments[-1]
        if (sql := sql_of(reached, quoted)) is None:
            return unclear
        found.append((scan.detail, _key(field, sql)))
    return found


def _why(obstacle: Does, name: str, field: PartitionField) -> str:
    if obstacle is Does.JOIN:
        return f"{name!r} changed, and its join to that crosses {field.unit}"
    return f"its {obstacle} crosses {field.unit}"
