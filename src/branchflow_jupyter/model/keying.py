"""How a dataset in upsert or history mode matches a batch's rows with its own."""

from dataclasses import dataclass

from .definitions import Dataset
from .errors import Invalid, NotFound, Refused, suggest
from .modes import refresh_of
from .types import Field, Kind, Schema, Type, by_name

VALID_FROM, VALID_TO = "valid_from", "valid_to"
_ORDERED = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ, Kind.INTEGER, Kind.LONG, Kind.DECIMAL, Kind.DOUBLE)


@dataclass(frozen=True)
class Keying:
    key: Schema
    latest_by: Field | None
    deleted_when: Field | None
    close_missing: bool
    keeps_versions: bool

    @property
    def added_columns(self) -> Schema:
        """Those that the dataset has and a batch has not."""
        type_ = self.latest_by.type if self.latest_by else Type(Kind.TIMESTAMPTZ)
        return (Field(VALID_FROM, type_), Field(VALID_TO, type_)) if self.keeps_versions else ()


def check_options(dataset: Dataset) -> None:
    """As it is saved."""
    refresh, name = refresh_of(dataset.mode), dataset.name
    if refresh.keyed and not dataset.key:
        raise Invalid(
            f"{name!r} is in {dataset.mode} mode, which needs a key.",
            "Name the columns that tell its rows apart, with `--key`.",
        )
    for flag, given in (("--latest-by", dataset.latest_by), ("--deleted-when", dataset.deleted_when)):
        if given and not refresh.keyed:
            raise Invalid(
                f"{name!r} is in {dataset.mode} mode, where `{flag}` has no meaning.",
                "Use `--mode upsert` or `--mode history`, or leave it out.",
            )
        if given and given.lower() in map(str.lower, dataset.key):
            raise Invalid(f"{given!r} is in the key of {name!r}.", f"Give `{flag}` another column.")
    if dataset.close_missing and not refresh.keeps_versions:
        raise Invalid(
            f"{name!r} is in {dataset.mode} mode, where `--close-missing` has no meaning.",
            "Use `--mode history`, or leave it out.",
        )


def keying_of(dataset: Dataset, batch: Schema) -> Keying | None:
    """None in the other modes. Refuses a batch that lacks a column which it needs, or has one of the wrong type."""
    refresh, columns = refresh_of(dataset.mode), by_name(batch)
    if not refresh.keyed:
        return None

    def column(name: str, role: str, kinds: tuple[Kind, ...] = (), wanted: str = "") -> Field:
        if (found := columns.get(name.lower())) is None:
            raise NotFound(
                f"The new rows of {dataset.name!r} lack {name!r}, {role}. Nothing was written.",
                suggest(name, (field.name for field in batch)),
            )
        if kinds and found.type.kind not in kinds:
            raise Refused(
                f"{found.name!r}, {role}, is {found.type} in {dataset.name!r}. Nothing was written.",
                f"Use a column of {wanted}.",
            )
        return found

    if refresh.keeps_versions and (taken := sorted(columns.keys() & {VALID_FROM, VALID_TO})):
        raise Refused(
            f"The new rows have a column {taken[0]!r}, which {dataset.name!r} keeps itself in history mode.",
            "Rename it, or leave it out.",
        )
    latest, deleted = dataset.latest_by, dataset.deleted_when
    return Keying(
        key=tuple(column(name, "which is in its key") for name in dataset.key),
        latest_by=column(
            latest, "which says which row is the latest", _ORDERED, "dates, timestamps or numbers"
        )
        if latest
        else None,
        deleted_when=column(deleted, "which marks a deleted key", (Kind.BOOLEAN,), "booleans")
        if deleted
        else None,
        close_missing=dataset.close_missing,
        keeps_versions=refresh.keeps_versions,
    )


def check_validity_type(dataset: str, wanted: Schema, stored: Schema) -> None:
    for mine, theirs in zip(wanted, stored, strict=True):
        if mine.type != theirs.type:
            raise Refused(
                f"{theirs.name!r} of {dataset!r} is {theirs.type}, and this batch would date its rows as {mine.type}.",
                f"Give `--latest-by` a column that is {theirs.type}, or change that with `%dataset rebuild {dataset}`.",
            )


def given_columns(dataset: Dataset, schema: Schema) -> Schema:
    """Those of a dataset's columns that its batches bring."""
    own = (VALID_FROM, VALID_TO) if refresh_of(dataset.mode).keeps_versions else ()
    return tuple(field for field in schema if field.name not in own)
