"""The schema contract: a column has one type and one field id across all branches of a dataflow."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from . import limits
from .casts import how_to_cast
from .errors import Invalid, Refused, listed, suggest
from .types import Field, Kind, Schema, Type, by_name, field_ids, walk, widened


@dataclass(frozen=True)
class Registry:
    """Every column that any branch has, or any run has reserved, in one dataset."""

    dataset: str
    columns: Schema = ()
    holders: tuple[tuple[int, str], ...] = ()
    """For each field id, a branch that has it."""
    in_python: bool = False
    """Whether the rows being written are a frame, so that hints are in Python and not SQL."""
    declarable: bool = True
    """Whether `--type` can give a column its type, as it cannot for a writer."""

    @classmethod
    def of(cls, dataset: str, held: Iterable[tuple[str, Schema]]) -> "Registry":
        columns: Schema = ()
        holders: dict[int, str] = {}
        for branch, schema in held:
            columns = merged(columns, schema)
            holders = dict.fromkeys(field_ids(schema), branch) | holders
        return cls(dataset, columns, tuple(holders.items()))

    def holder_of(self, path: str) -> str | None:
        field = dict(walk(self.columns)).get(path)
        return dict(self.holders).get(field.id) if field else None

    def how_to_cast(self, path: str, field: Field) -> str:
        return how_to_cast(path if field.name == path else None, field.type, in_python=self.in_python)

    def mismatch(self, path: str, known: Field, produced: str) -> Refused:
        holder = self.holder_of(path)
        return Refused(
            f"Column {path!r} of {self.dataset!r} is {known.type}{f' on {holder}' if holder else ''}, "
            f"but this run produced {produced}. Nothing was written.",
            f"Cast it{self.how_to_cast(path, known)}, or give the new values another name. "
            "Where production lacks the column, `%dataset drop-column` frees the name. "
            f"To change its type, use `%dataset rebuild {self.dataset}`.",
        )

    def keeping(self, former: Schema, offered: Schema, declared: Mapping[str, Type]) -> "Registry":
        """With those of a rebuilt dataset's `former` columns that are offered again as they were."""
        stated, known = {name.lower(): type_ for name, type_ in declared.items()}, by_name(self.columns)
        types = {field.name: stated.get(field.name.lower(), field.type) for field in offered}
        same = (
            field
            for field in former
            if field.name.lower() not in known
            and field.name in types
            and field.type.sql
            in (
                types[field.name].sql,
                _as_inferred(types[field.name]).sql * (field.name.lower() not in stated),
            )
        )
        return replace(self, columns=(*self.columns, *same))


def _as_inferred(type_: Type) -> Type:
    members = tuple(replace(field, type=_as_inferred(field.type)) for field in type_.fields)
    return replace(type_, fields=members, precision=widened(type_.precision) if type_.precision else 0)


def merged(held: Schema, written: Schema) -> Schema:
    """`held` with the fields of `written` that it lacks, at every depth."""
    arriving = by_name(written)
    kept = tuple(_merged_field(field, arriving.pop(field.name.lower(), None)) for field in held)
    return kept + tuple(arriving.values())


def _merged_field(held: Field, written: Field | None) -> Field:
    if written is None or not held.type.fields or held == written:
        return held
    return replace(held, type=replace(held.type, fields=merged(held.type.fields, written.type.fields)))


def expected(registry: Registry, declared: Mapping[str, Type]) -> Schema:
    """The types that columns of these names will be stored as."""
    return tuple(
        (by_name(registry.columns) | by_name(tuple(map(Field, declared, declared.values())))).values()
    )


def missing(held: Schema, written: Schema, prefix: str = "") -> Iterator[str]:
    """The paths of the fields of `held` that `written` leaves null."""
    arriving = by_name(written)
    for field in held:
        if match := arriving.get(field.name.lower()):
            yield from missing(field.type.fields, match.type.fields, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name


def surviving(schema: Schema, current: Schema) -> Schema:
    """`schema` less the fields that have been deleted since: those whose ids `current` lacks."""
    kept = {field.id: field for field in current}
    return tuple(
        replace(
            field, type=replace(field.type, fields=surviving(field.type.fields, kept[field.id].type.fields))
        )
        for field in schema
        if field.id in kept
    )


def agrees(schema: Schema, registry: Schema) -> bool:
    """Whether stored files with `schema` can be held beside what the branches have now."""
    return _same_ids(schema, registry) and _new_clash(registry, schema) is None


def _same_ids(schema: Schema, registry: Schema) -> bool:
    known = by_name(registry)
    pairs = ((field, known.get(field.name.lower())) for field in schema)
    return all(
        other is None or (other.id == field.id and _same_ids(field.type.fields, other.type.fields))
        for field, other in pairs
    )


def admit(offered: Schema, registry: Registry, declared: Mapping[str, Type], next_id: int) -> Schema:
    """The fields, with their ids, as which a result's columns are to be stored.

    A known column keeps its type. Whether the values are only another spelling of that type cannot be
    told from a schema, so the writer decides that, and refuses with `Registry.mismatch`.
    """
    check_shape(offered, registry.dataset)
    names = by_name(offered)
    for name in declared:
        if name.lower() not in names:
            raise Invalid(
                f"A type is declared for {name!r}, but {registry.dataset!r} has no such column.",
                suggest(name, (field.name for field in offered)),
            )
    stated = {name.lower(): type_ for name, type_ in declared.items()}
    known, ids = by_name(registry.columns), itertools.count(next_id)
    admitted = tuple(
        _Admission(registry, ids, key in stated).field(
            field.name, replace(field, type=stated.get(key, field.type)), known.get(key)
        )
        for key, field in names.items()
    )
    if path := _new_clash(registry.columns, admitted):
        raise clashing_paths(path, registry.dataset, None if clashes(admitted) else registry.holder_of(path))
    return admitted


def check_kinds(offered: Schema, admitted: Schema, registry: Registry, declared: Collection[str]) -> None:
    """Refuse, as the writer would, a query's column that no value but null can make fit."""
    stated = set(map(str.lower, declared))
    for mine, stored in zip(offered, admitted, strict=True):
        may_fit = mine.type.kind in (Kind.NULL, stored.type.kind) or stored.type.kind is Kind.MAP
        if not may_fit and mine.name.lower() not in stated:
            raise Refused(
                f"Column {stored.name!r} of {registry.dataset!r} is {stored.type}, but its code gives {mine.type}."
            )


def clashes(schema: Schema) -> list[str]:
    """The dotted paths that lead to two fields, as `a.b` does with a column of that name and a struct `a`.

    Iceberg names every field by its path, so it cannot hold both. Its short names, which leave out
    `element` and `value`, give way to a full one and so never clash.
    """
    paths = [path for path, _ in walk(schema)]
    counts = Counter(path.lower() for path in paths)
    return [path for path in paths if counts[path.lower()] > 1]


def _new_clash(held: Schema, written: Schema) -> str | None:
    """One that `held` has already is let be, or the dataset could never be written again."""
    if not any("." in field.name or field.type.fields for field in (*held, *written)):
        return None
    found = clashes(merged(held, written))
    if not found:
        return None
    known = dict(walk(held))
    new = {path.lower() for path in set(found) - set(clashes(held))}
    return min((path for path in found if path.lower() in new), key=lambda p: p not in known, default=None)


def clashing_paths(path: str, dataset: str | None = None, holder: str | None = None) -> Refused:
    return Refused(
        f"{repr(dataset) if dataset else 'A dataset'} would have two fields called {path!r}, since a nested "
        f"field goes by its dotted path{f', and it has one on {holder}' if holder else ''}. Nothing was written.",
        "Rename one of them, as with `_` in place of the dot. "
        "Where production lacks the column, `%dataset drop-column` frees the name.",
    )


@dataclass(frozen=True)
class _Admission:
    registry: Registry
    ids: Iterator[int]
    declared: bool

    def field(self, path: str, offered: Field, known: Field | None) -> Field:
        if known is None:
            return Field(offered.name, id=next(self.ids), type=self._new_type(path, offered.type))
        if offered.type.kind is not known.type.kind:
            if self.declared:
                raise self.registry.mismatch(path, known, str(offered.type))
            return known
        return replace(
            known, type=replace(known.type, fields=self._members(path, offered.type, known.type.fields))
        )

    def _new_type(self, path: str, offered: Type) -> Type:
        if offered.kind is Kind.NULL:
            python = "`.astype('string')` in pandas or `.cast(pl.String)` in Polars"
            cast = python if self.registry.in_python else "`cast(null as varchar)`"
            raise Refused(
                f"The new column {path!r} of {self.registry.dataset!r} holds only nulls, so its type is unknown.",
                f"Cast it, as in {cast}{', or declare it with `--type`' * self.registry.declarable}.",
            )
        if offered.kind is Kind.DECIMAL and not self.declared:
            return replace(offered, precision=widened(offered.precision))
        return replace(offered, fields=self._members(path, offered, ()))

    def _members(self, path: str, offered: Type, known: Schema) -> Schema:
        members = by_name(known)
        if offered.kind is Kind.STRUCT and not offered.fields:
            return known or self._new_type(path, Type(Kind.NULL)).fields
        return tuple(self.field(f"{path}.{f.name}", f, members.get(f.name.lower())) for f in offered.fields)


def check_shape(schema: Schema, dataset: str) -> None:
    if not schema:
        raise Refused(f"The result for {dataset!r} has no columns.", "Return at least one column.")
    _check_level(schema, dataset, 0)
    if (count := sum(1 for _ in walk(schema))) > limits.COLUMNS:
        raise too_many_columns(dataset, count)


def too_many_columns(dataset: str, count: int) -> Refused:
    return Refused(
        f"{dataset!r} would have {count:,} columns and nested fields, and the limit is {limits.COLUMNS:,}.",
        "Put repeated columns in rows, an array or a map.",
    )


def too_deep(column: str) -> Refused:
    return Refused(
        f"Column {column!r} is nested more than {limits.NESTING} levels deep.",
        "Flatten it, or keep it as JSON text.",
    )


def _check_level(schema: Schema, dataset: str, depth: int, column: str | None = None) -> None:
    seen: dict[str, str] = {}
    for field in schema:
        if depth > limits.NESTING:
            raise too_deep(column or field.name)
        if not field.name or "\0" in field.name:
            raise Refused(f"A column of {dataset!r} has no usable name: {field.name!r}.", "Give it one.")
        if field.name.lower() in seen:
            both = dict.fromkeys((seen[field.name.lower()], field.name))
            raise Refused(
                f"{dataset!r} would have two columns of one name: {listed(both)}. Nothing was written.",
                "Rename or drop one of them. Case does not tell columns apart.",
            )
        seen[field.name.lower()] = field.name
        _check_level(field.type.fields, dataset, depth + 1, column or field.name)
