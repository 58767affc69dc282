"""Which columns of its inputs each column of one step rests on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..definitions import Language, Transformation
from ..keying import VALID_FROM, VALID_TO
from ..plans.sources import InputColumn, Sources
from .outlook import Outlook, Reader
from .queries import STAND_IN, Query

ANY = "*"
"""Stands for the columns of a dataset that has none yet, and whose code does not tell them."""

Column = tuple[str, str]
"""A dataset's address, and a column's name."""


@dataclass(frozen=True)
class Footing:
    values: Mapping[str, frozenset[Column]] = field(default_factory=dict)
    """By a column's name in lower case, what its values are computed from."""
    rows: frozenset[Column] = frozenset()
    """What every column rests on, since it decides which rows there are."""
    python: bool = False
    unread: str | None = None
    """Why SQL is taken to use all of its inputs' columns, as Python is."""

    def of(self, column: str) -> frozenset[Column]:
        return self.values.get(column.lower(), frozenset()) | self.rows


def names_of(outlook: Outlook, address: str) -> tuple[str, ...]:
    expected = outlook[address]
    return (
        *(column.name for column in expected.columns),
        *[ANY] * (expected.unnamed or not expected.columns),
    )


def prepare(outlook: Outlook, readers: Iterable[Reader]) -> None:
    """Have these planned together, which makes `footing_of` quick for each."""
    outlook.binder.sources([query for query in map(outlook.query, readers) if query and query.inputs])


def footing_of(outlook: Outlook, reader: Reader) -> Footing:
    """A check has only `rows`: what decides whether it passes."""
    inputs, code = outlook.inputs_of(reader), reader.code
    everything = frozenset((each, name) for each in inputs.values() for name in names_of(outlook, each))
    if isinstance(code, Transformation) and code.language is Language.PYTHON:
        return Footing(rows=everything, python=True)
    if not inputs:
        return Footing()
    query = outlook.query(reader)
    if query is None or (sources := outlook.binder.sources([query])[0]) is None:
        return Footing(rows=everything, unread=_why_unread(outlook, reader))

    def placed(columns: frozenset[InputColumn]) -> frozenset[Column]:
        return frozenset((inputs[name], column) for name, column in columns)

    if not isinstance(code, Transformation):
        return Footing(rows=placed(sources.rows))
    if (values := _by_name(outlook, reader, query, sources)) is None:
        return Footing(rows=everything, unread=_why_unread(outlook, reader))
    named = {name: placed(each) for name, each in values.items()}
    return _keyed(outlook, reader.address, Footing(named, placed(sources.rows)))


def _by_name(
    outlook: Outlook, reader: Reader, query: Query, sources: Sources
) -> dict[str, frozenset[InputColumn]] | None:
    """A plan gives its columns by position. A pure replace step's dataset has just those, in that order."""
    expected, reading = outlook[reader.address], outlook.reading(reader.address)
    as_offered = (
        expected.known and query.exact and reader.code.pure and reading and not reading.refresh.accumulates
    )
    offered = expected.columns if as_offered else outlook.binder.columns(query)
    if not isinstance(offered, tuple) or len(offered) != len(sources.values):
        return None
    values = {column.name.lower(): each for column, each in zip(offered, sources.values, strict=True)}
    pivoted = frozenset[InputColumn]().union(*(each for name, each in values.items() if STAND_IN in name))
    return {name: values.get(name, pivoted) for name in map(str.lower, names_of(outlook, reader.address))}


def _keyed(outlook: Outlook, address: str, footing: Footing) -> Footing:
    """The key decides which rows a batch replaces. In a history, a change to any column makes a row."""
    reading = outlook.reading(address)
    if not (reading and (dataset := reading.dataset) and reading.refresh.keyed):
        return footing
    values = dict(footing.values)
    deciding = [name.lower() for name in (*dataset.key, dataset.latest_by, dataset.deleted_when) if name]
    if reading.refresh.keeps_versions:
        deciding = list(values)
        values |= dict.fromkeys(
            (VALID_FROM, VALID_TO), values.get((dataset.latest_by or "").lower(), frozenset())
        )
    return Footing(values, footing.rows.union(*(values.get(name, ()) for name in deciding)))


def _why_unread(outlook: Outlook, reader: Reader) -> str:
    if outlook.problem_of(reader):
        return "it cannot run as it is"
    for address in outlook.inputs_of(reader).values():
        if not outlook[address].known:
            return f"the columns of {address!r} are not known until it runs"
    return "its plan cannot be read"
