"""The tables over which a batch is applied. Their columns are named by field id, so no user's name is in the way."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...model.keying import VALID_FROM, VALID_TO, Keying
from ...model.types import Field, Schema, by_name
from .. import duck
from ..protocol import ApplyBatch, Table


def named(field: Field) -> str:
    return f"c{field.id}"


def listed(fields: Iterable[Field], table: str = "") -> str:
    return ", ".join(f"{table}{'.' * bool(table)}{named(field)}" for field in fields)


def alike(fields: Iterable[Field], one: str, other: str) -> str:
    """A SQL test that two rows agree in some columns."""
    return (
        " and ".join(f"{one}.{each} is not distinct from {other}.{each}" for each in map(named, fields))
        or "true"
    )


@dataclass(frozen=True)
class Tables:
    """It has the views `held`, `marks` and `batch`. Each row of `held` has its `file` and its `place` there.

    A mode fills the tables `fresh`, with the rows to add, and `edits`, with the `file` and the `place` of each held
    row that is `dropped` or, in a history, gets another `ending`. With `--latest-by` it fills `new_marks`,
    with the marks to add.
    """

    connection: duck.Connection
    job: ApplyBatch

    @property
    def keying(self) -> Keying:
        return self.job.keying

    @property
    def schema(self) -> Schema:
        return self.job.held.schema

    @property
    def key(self) -> str:
        return listed(self.keying.key)

    @property
    def own_columns(self) -> Schema:
        """In a history, those that date a version."""
        return tuple(by_name(self.schema)[name] for name in (VALID_FROM, VALID_TO))

    @property
    def validity(self) -> tuple[str, ...]:
        return tuple(map(named, self.own_columns))

    @property
    def values(self) -> Schema:
        """A history's other columns."""
        own = self.own_columns
        return tuple(field for field in self.schema if field not in own)

    @property
    def telling(self) -> Schema:
        """Those of them in which one version differs from another."""
        return tuple(
            each for each in self.values if each not in (self.keying.latest_by, self.keying.deleted_when)
        )

    def deleted(self, table: str) -> str:
        flag = self.keying.deleted_when
        return f"coalesce({table}.{named(flag)}, false)" if flag else "false"

    def only(self, kept: Iterable[Field], table: str, when: str = "true") -> str:
        """All columns of a row, with nulls for those that are not `kept` where `when` holds."""
        ids = {field.id for field in kept}
        return ", ".join(
            f"{table}.{named(each)}"
            if each.id in ids
            else f"if({when}, null, {table}.{named(each)}) as {named(each)}"
            for each in self.schema
        )

    def rows_of(self, files: tuple[str, ...]) -> str:
        """With their places."""
        schema = tuple(replace(field, name=named(field)) for field in self.schema)
        places = "file_index::bigint as file, file_row_number as place" if files else "0 as file, 0 as place"
        return f"select *, {places} from {duck.scan(Table('', schema, files))}"

    def create_views(self) -> None:
        self.view("held", self.rows_of(self.job.held.files))
        for name, files in (("marks", self.job.marks), ("batch", self.job.batch.files)):
            self.view(name, self.columns_of(files))

    def columns_of(self, files: tuple[str, ...]) -> str:
        return f"select {listed(self.schema)} from ({self.rows_of(files)})"

    def view(self, name: str, query: str) -> None:
        self.connection.execute(f"create view {name} as {query}")

    def make(self, name: str, query: str) -> None:
        self.connection.execute(f"create temp table {name} as {query}")

    def any_in(self, query: str) -> bool:
        return bool(self.connection.execute(f"select 1 from ({query}) limit 1").fetchall())
