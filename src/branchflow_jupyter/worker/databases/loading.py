"""Loads rows into a table, in one transaction."""

import contextlib
from collections.abc import Sequence

import pyarrow as pa

from ...model.definitions import Mode
from ...model.errors import Invalid, NotFound, Refused, listed, suggest
from ...model.load_ids import names_in
from ...model.names import spelled
from ...model.types import Kind, Type, by_name
from ..channel import Channel
from ..protocol import Load, PassingFault, Reach, Reached
from .sessions import Column, Loader
from .tables import batches_for
from .talking import Patience, answering, talking

LEDGER = "branchflow_loads"
"""A table beside those that are appended to, with the id of each load that they have had."""
_STAGE = "branchflow_stage"


def reach(job: Reach, channel: Channel) -> object:
    def work() -> Reached:
        creates = job.creating and job.connection.options.get("mode") == "rwc"
        role = "loader" if job.table or creates else "reader"
        with talking(job.connection, role, channel) as (session, _):
            if not job.table:
                return Reached()
            # A load whose answer was lost may still be committing.
            session.begin(job.table)
            return Reached(tuple(_loads(session, job.table, job.writer)))

    return answering(work)


def load(job: Load, channel: Channel) -> object:
    def work() -> Reached:
        with talking(job.connection, "loader", channel) as (loader, patience):
            _Loading(job, loader, patience).carry_out()
        return Reached()

    return answering(work)


def _ledger(table: Sequence[str]) -> tuple[str, ...]:
    return (*table[:-1], LEDGER)


def _loads(loader: Loader, table: Sequence[str], writer: str) -> list[str]:
    if not (loader.columns_of(table) and loader.columns_of(_ledger(table))):
        return []
    return [each for (each,) in loader.execute(f"select id {_records(loader, table, writer)}")]


def _names(loads: Sequence[str]) -> set[str]:
    return {name for each in loads for name in names_in(each)}


def _records(loader: Loader, table: Sequence[str], writer: str | None = None) -> str:
    """The `from` and `where` for the loads of a table, by one writer or by all."""
    whose = f" and writer = {loader.text(writer)}" if writer else ""
    name = loader.text(loader.folded(table[-1]))
    return f"from {loader.path(_ledger(table))} where table_name = {name}{whose}"


class _Loading:
    def __init__(self, job: Load, loader: Loader, patience: Patience) -> None:
        self._job, self._loader, self._patience = job, loader, patience
        self._name, self._table = ".".join(job.table), loader.path(job.table)
        self._ledger = loader.path(_ledger(job.table))

    def carry_out(self) -> None:
        job, loader = self._job, self._loader
        self._check_names()
        loader.begin(job.table)
        new, recorded = not loader.columns_of(job.table), bool(loader.columns_of(_ledger(job.table)))
        if job.afresh and not new and loader.execute(f"select 1 from {self._table} limit 1"):
            raise Refused(
                f"The table {self._name!r} has rows that this writer sent whole, so appending each batch would "
                "repeat them. Nothing was loaded.",
                "Empty the table and run again, or name another with `--table`.",
            ).quoting_nothing()
        if recorded and (new or job.afresh):
            loader.execute(f"delete {_records(loader, job.table, None if new else job.writer)}")
        if job.loads and _names(job.loads) & _names(_loads(loader, job.table, job.writer)):
            raise PassingFault("Another run has just appended some of these rows.").quoting_nothing()
        if job.loads and not recorded:
            self._create_ledger()
        if new:
            self._create()
        if not loader.creates_in_transactions:
            loader.begin(job.table)
        try:
            self._fill()
        except Exception:
            if new and not loader.creates_in_transactions:
                with contextlib.suppress(Exception):
                    loader.execute("rollback")
                    loader.execute(f"drop table {self._table}")
            raise
        loader.execute("commit")

    def _check_names(self) -> None:
        job, names = self._job, [field.name for field in self._job.rows.schema]
        if job.table[-1].lower() in (LEDGER, _STAGE):
            raise Refused(
                f"Branchflow keeps the name {job.table[-1]!r} for itself.", "Give `--table` another."
            ).quoting_nothing()
        for name in (*job.table, *names):
            if len(name.encode()) > self._loader.longest_name:
                raise Invalid(
                    f"The name {name!r} is too long for {job.connection.dialect}.", "Shorten it."
                ).quoting_nothing()
        for name in job.key:
            if spelled(name, names) is None:
                raise NotFound(
                    f"The query gives no column {name!r}, which is in the key.", suggest(name, names)
                ).quoting_nothing()

    def _create_ledger(self) -> None:
        loader, text = self._loader, self._loader.type_for(Type(Kind.STRING), in_key=True)
        loader.lock(_ledger(self._job.table))
        loader.execute(
            f"create table if not exists {self._ledger} (table_name {text} not null, id {text} not null, "
            f"writer varchar(300) not null, primary key (table_name, id)) {loader.table_options}"
        )

    def _create(self) -> None:
        loader, fields = self._loader, by_name(self._job.rows.schema)
        key = [fields[name.lower()] for name in self._job.key]
        parts = [
            f"{loader.quote(each.name)} {loader.type_for(each.type, in_key=each in key)}{' not null' * (each in key)}"
            for each in fields.values()
        ]
        parts += [f"primary key ({', '.join(loader.quote(each.name) for each in key)})"] * bool(key)
        loader.execute(f"create table {self._table} ({', '.join(parts)}) {loader.table_options}")

    def _columns(self) -> list[Column]:
        """The table's, in the order of the query's."""
        held = {each.name: each for each in self._loader.columns_of(self._job.table)}
        found = {field.name: spelled(field.name, held) for field in self._job.rows.schema}
        if lacking := [name for name, theirs in found.items() if theirs is None]:
            raise Refused(
                f"The table {self._name!r} has no column {listed(lacking)}. Nothing was loaded.",
                "Add it to the table, or leave it out of the query. A table that is dropped is made anew.",
            ).quoting_nothing()
        return [held[name] for name in found.values() if name]

    def _fill(self) -> None:
        job, loader, columns = self._job, self._loader, self._columns()
        names = [loader.quote(each.name) for each in columns]
        rows = batches_for(loader, job.rows, self._name, columns, self._patience.renew)
        if job.mode is Mode.UPSERT:
            loader.execute(
                f"create temporary table {_STAGE} as select {', '.join(f't.{name}' for name in names)} "
                f"from (select 1) as one left join {self._table} as t on false where false"
            )
            loader.insert(_STAGE, ", ".join(names), rows)
            self._upsert(dict(zip(by_name(job.rows.schema), names, strict=True)))
            return
        if job.mode is Mode.REPLACE:
            loader.execute(f"delete from {self._table}")
        loader.insert(self._table, ", ".join(names), rows)
        if job.loads:
            entries = ((loader.folded(job.table[-1]), each, job.writer) for each in job.loads)
            records = list(map(pa.array, zip(*entries, strict=True)))
            loader.insert(self._ledger, "table_name, id, writer", [records])

    def _upsert(self, names: dict[str, str]) -> None:
        """By joins, so the table needs no unique index, and no other index of it decides which row is replaced."""
        loader, table, key = self._loader, self._table, [names[each.lower()] for each in self._job.key]
        for fault, test in (
            ("is null in some rows", f"where {' or '.join(f'{each} is null' for each in key)}"),
            ("is the same in several rows", f"group by {', '.join(key)} having count(*) > 1"),
        ):
            if loader.execute(f"select 1 from {_STAGE} {test} limit 1"):
                raise Invalid(
                    f"The key {listed(self._job.key)} {fault}. Nothing was loaded.",
                    "Have the query give one row for each key.",
                ).quoting_nothing()
        match = " and ".join(f"t.{each} = s.{each}" for each in key)
        if others := [name for name in names.values() if name not in key]:
            loader.execute(loader.update(table, _STAGE, match, others))
        loader.execute(
            f"insert into {table} ({', '.join(names.values())}) "
            f"select {', '.join(f's.{name}' for name in names.values())} "
            f"from {_STAGE} as s left join {table} as t on {match} where t.{key[0]} is null"
        )
