"""Has DuckDB bind SQL over empty tables, in this process. It holds no rows, so nothing that it says can quote any."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import duckdb

from ...model import limits
from ...model.definitions import whole_text
from ...model.errors import BranchflowError
from ...model.lineage.queries import Layout, Query
from ...model.names import is_local
from ...model.plans.operators import read_plan
from ...model.plans.sources import Sources, sources_of
from ...model.sql_tokens import subquery
from ...model.sql_tree import folded
from ...model.types import Field, Schema, quoted
from ...worker import duck, planning
from ...worker.duck_types import offered_type
from ...worker.macros import create_macros
from ...worker.sql import describe
from ...worker.variables import bound

_MOST_KEPT = 8192
_MOST_TABLES = 4096
_BATCH = 100
_OURS = (duckdb.InternalException, duckdb.FatalException, duckdb.OutOfMemoryException)
"""Failures that say nothing about the query."""
_TIME_TRAVEL = re.compile(r"\bat\b", re.IGNORECASE)
"""A table refuses it, and a name from a `with` lets it pass."""


class _Catalog:
    """A sealed database. Its tables stay from one query to the next, since making one costs more than binding."""

    def __init__(self) -> None:
        # Up to that many values, a PIVOT is planned as a grouping, which the rules can read.
        self.connection = planning.connect(
            folding=False, threads=1, memory_limit="256MiB", pivot_filter_threshold=limits.COLUMNS
        )
        self.made = 0
        self._tables: dict[str, tuple[Layout, str]] = {}
        self._shared: dict[Layout, str] = {}

    def holds(self, query: Query) -> dict[str, str]:
        """Make its inputs. The result has the input that each table stands for."""
        return {self._table_for(name, layout): name for name, layout in query.inputs}

    def in_place_of_tables(self, query: Query) -> str:
        """A `with` clause for its inputs, if all are new here. Inputs that have the same columns share one table."""
        if query.macros or query.variables or _TIME_TRAVEL.search(query.code):
            return ""
        if any(not is_local(x) or folded(x) in self._tables for x, _ in query.inputs):
            return ""
        for _, layout in query.inputs:
            if layout not in self._shared:
                self._shared[layout] = self._created(planning.table_name(self.made), layout)
        parts = [f"{quoted(name)} as (from {quoted(self._shared[layout])})" for name, layout in query.inputs]
        return f"with {', '.join(parts)} " if parts else ""

    @contextmanager
    def calling(self, query: Query) -> Iterator[None]:
        """Its macros are there for as long as this lasts."""
        if not query.macros:
            yield
            return
        self.connection.begin()
        try:
            create_macros(self.connection, query.code, query.macros, dict(query.variables))
            yield
        finally:
            self.connection.rollback()

    def _table_for(self, dataset: str, layout: Layout) -> str:
        held = self._tables.get(key := folded(dataset))
        if held is None or held[0] != layout:
            # A plan names a table without its schema, so one of the library is a view of a table with a unique name.
            table = self._created(dataset if is_local(dataset) else planning.table_name(self.made), layout)
            if table != dataset:
                duck.create_view(self.connection, dataset, quoted(table))
            held = self._tables[key] = layout, table
        return held[1]

    def _created(self, table: str, layout: Layout) -> str:
        self.made += 1
        columns = ", ".join(f"{quoted(name)} {type_}" for name, type_ in layout)
        self.connection.execute(f"create or replace table {quoted(table)} ({columns})")
        return table


_idle: list[_Catalog] = []
_traced: dict[Query, Sources | None] = {}


@contextmanager
def _catalog() -> Iterator[_Catalog]:
    """One that no other thread is using."""
    try:
        catalog = _idle.pop()
    except IndexError:
        catalog = _Catalog()
    sound = True
    try:
        yield catalog
    except _OURS:
        sound = False
        raise
    finally:
        if sound and catalog.made < _MOST_TABLES:
            _idle.append(catalog)


@lru_cache(maxsize=_MOST_KEPT)
def columns(query: Query) -> Schema | str | None:
    try:
        with _catalog() as catalog:
            described = _described_in(catalog, query)
    except _OURS:
        return None
    except duckdb.Error as error:
        return _in_a_line(duck.explained(error))
    except BranchflowError as error:
        return _in_a_line(error)
    try:
        return tuple(Field(name, offered_type(type_, name)) for name, type_ in described)
    except BranchflowError:  # A type that no dataset can hold. A check may give one, and a run explains it.
        return None


def _described_in(catalog: _Catalog, query: Query) -> list[tuple[str, Any]]:
    """Making a table costs twice as much as binding. But only over tables does a failure count."""
    if inputs := catalog.in_place_of_tables(query):
        try:
            return _described(catalog.connection, query, inputs)
        except _OURS:
            raise
        except duckdb.Error:
            pass
    catalog.holds(query)
    with catalog.calling(query):
        return _described(catalog.connection, query)


def _described(connection: duck.Connection, query: Query, inputs: str = "") -> list[tuple[str, Any]]:
    code, parameters = bound(connection, query.code, dict(query.variables))
    if parameters:
        return describe(connection, subquery(code), parameters)
    # A relation is bound at half the cost, but given parameters it would be executed too.
    relation = connection.sql(f"{inputs}from {subquery(code)}")
    return list(zip(relation.columns, relation.types, strict=True))


def sources(queries: Sequence[Query]) -> list[Sources | None]:
    found = {query: _traced.get(query) for query in queries if query in _traced}
    for batch in _batches(query for query in dict.fromkeys(queries) if query not in found):
        if len(_traced) >= _MOST_KEPT:
            _traced.clear()
        planned = dict(zip(batch, _planned(batch), strict=True))
        _traced.update(planned)
        found |= planned
    return [found[query] for query in queries]


def _batches(queries: Iterable[Query]) -> Iterator[list[Query]]:
    """Within one, a name stands for the same columns, or the same macro."""
    batch, layouts = list[Query](), dict[str, Layout]()
    for query in queries:
        own = {folded(name): layout for name, layout in query.inputs}
        alone = batch and (query.macros or batch[0].macros)
        if (
            alone
            or len(batch) == _BATCH
            or any(layouts.get(name, each) != each for name, each in own.items())
        ):
            yield batch
            batch, layouts = [], {}
        batch.append(query)
        layouts |= own
    if batch:
        yield batch


def _planned(batch: list[Query]) -> list[Sources | None]:
    try:
        with _catalog() as catalog:
            tables = [catalog.holds(query) for query in batch]
            asked = [(query.code, dict(query.variables)) for query in batch]
            with catalog.calling(batch[0]):
                texts = planning.plan_texts(catalog.connection, asked, folding=False)
    except (duckdb.Error, BranchflowError):
        return [_planned([query])[0] for query in batch] if len(batch) > 1 else [None]
    plans = map(read_plan, texts, tables, (whole_text(query.code, query.macros) for query in batch))
    return [sources_of(plan) if plan else None for plan in plans]


def _in_a_line(error: BranchflowError) -> str:
    cause = error.message.splitlines()[0].rstrip("!.: ")
    guess = error.hint.splitlines()[0] if error.hint and error.hint.startswith("Did you mean") else ""
    return f"{cause}. {guess}".strip()
