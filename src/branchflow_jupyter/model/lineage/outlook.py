"""Which columns each dataset will have once the code that is saved has run.

A dataset is named from the *home* branch: `orders`, `orders@fix` or `sales.orders`. Other dataflows are taken to
read the home branch in place of production, as they will once it is merged.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from .. import contract, graph
from ..definitions import Check, Transformation, sql_of
from ..errors import BranchflowError
from ..keying import keying_of
from ..names import MAIN
from ..partitions import columns_in
from ..reading import Reading, Readings
from ..types import Schema, Type, by_name
from .queries import STAND_IN, Binder, Layout, Query, layout_of, names_its_columns, query_of

Code = Transformation | Check


@dataclass(frozen=True)
class Expected:
    """The columns that steps will see of a dataset. Retired ones are not among them."""

    columns: Schema = ()
    known: bool = True
    """If not, `columns` are those that it last had, if any. Only a run tells a Python step's, or a PIVOT's."""
    problem: str | None = None
    """Why its step is sure to fail."""
    exists: bool = True
    unnamed: bool = False
    """Whether it will have columns that have no name yet, as a PIVOT that has never run does."""

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.columns)


@dataclass(frozen=True)
class Reader:
    """A transformation or a check, in whichever dataflow."""

    address: str
    code: Code


@dataclass(frozen=True)
class Surroundings:
    """The rest of the project."""

    binder: Binder
    branch: Callable[[str, str], Readings | None]
    """By a dataflow's name and a branch's."""
    dataflows: Callable[[], Collection[str]]
    """The other dataflows whose `main` reads from the home one."""


class Outlook:
    """Looks only at the datasets that are asked for. `ran` are other branches whose runs may show a step's columns."""

    def __init__(self, home: Readings, surroundings: Surroundings, ran: Sequence[Readings] = ()) -> None:
        self.home = home
        self.binder = surroundings.binder
        self._surroundings = surroundings
        self._ran = ran
        self._expected: dict[str, Expected] = {}
        self._begun: set[str] = set()

    def __getitem__(self, address: str) -> Expected:
        if (found := self._expected.get(address)) is not None:
            return found
        if address in self._begun:
            # Dataflows can read each other in a circle. The dataset that closes it counts as it is now.
            return _as_held(self.reading(address))
        for name in graph.in_order([address], self._begin):
            self._expected[name] = self._expect(name)
        return self._expected[address]

    def _begin(self, address: str) -> Iterator[str]:
        """The inputs that have yet to be looked at."""
        self._begun.add(address)
        inputs = self.inputs_of(step).values() if (step := self.step(address)) else ()
        return (each for each in inputs if each not in self._begun)

    def reading(self, address: str) -> Reading | None:
        readings, name = self._locate(address)
        if not (readings and readings.definitions.defines(name)):
            return None
        reading = readings[name]
        if reading.earlier and not (reading.rebuilding and reading.rebuilding[-1].from_inputs):
            # A query, or going back, will give it the columns that it gave where it has run.
            ran = (each.own_result(name) for each in self._ran if readings is self.home)
            if held := next(
                (each for each in ran if each and each.generation != reading.earlier.generation), None
            ):
                return replace(reading, result=held, schema=held.schema)
        return reading

    def step(self, address: str) -> Reader | None:
        readings, name = self._locate(address)
        step = readings.definitions.transformations.get(name) if readings else None
        return Reader(address, step) if step else None

    def checks_on(self, address: str) -> list[Reader]:
        readings, name = self._locate(address)
        checks = readings.definitions.checks_on.get(name, ()) if readings else ()
        return [Reader(self.beside(address, check.name), check) for check in checks]

    def inputs_of(self, reader: Reader) -> dict[str, str]:
        """The address of each input, by the name that the code has for it."""
        return {name: self.beside(reader.address, name) for name in reader.code.inputs}

    def readers_of(self, address: str) -> Sequence[Reader]:
        """Those of the home branch, and of other dataflows' `main`."""
        return self._readers.get(address, ())

    def beside(self, address: str, name: str) -> str:
        """The address of what the code at `address` calls `name`."""
        (flow, branch, _), own = _parts(address), self.home.own
        to_flow, to_branch, dataset = _parts(name)
        if to_flow == own.dataflow and flow:
            return dataset
        flow, branch = (to_flow, MAIN) if to_flow else (flow, to_branch or branch)
        if flow in ("", own.dataflow):
            return dataset if branch in ("", own.name) else f"{dataset}@{branch}"
        return f"{flow}.{dataset}" if branch in ("", MAIN) else f"{flow}.{dataset}@{branch}"

    def query(self, reader: Reader, code: str | None = None) -> Query | None:
        """Its SQL, or `code` in its place, over the columns that its inputs will have."""
        readings, definition = self._locate(reader.address)[0], reader.code
        if isinstance(definition, Transformation) and not definition.in_duckdb:
            return None
        inputs = {name: self[each].layout for name, each in self.inputs_of(reader).items()}
        if readings is None or not all(inputs.values()):
            return None
        used, macros = definition.needs.variables, definition.macros
        return query_of(code or definition.sql, inputs, used, readings.own.variables, macros)

    def problem_of(self, reader: Reader) -> str | None:
        """Why a step or a check is sure to fail."""
        if isinstance(reader.code, Transformation):
            return self[reader.address].problem
        return self._bound(reader).problem

    def _expect(self, address: str) -> Expected:
        """The one place that says which columns a dataset will have. Its inputs' are settled by now."""
        reading, reader = self.reading(address), self.step(address)
        if reading is None or reader is None:
            return _as_held(reading)
        step = reader.code
        assert isinstance(step, Transformation)
        try:
            if (written := self._written(reader, step)) is not None:
                found = Expected(written)
            elif (found := self._bound(reader)).columns:
                found = _stored(found, step, reading)
            else:
                return Expected(self._last(reader, reading), False, found.problem)
        except BranchflowError as error:
            sure = self._has_known_inputs(reader) and (query := self.query(reader)) and query.exact
            problem = error.message.removesuffix(" Nothing was written.") if sure else None
            return Expected(_held(reading), False, problem)
        return replace(found, problem=_lacking(found, reading))

    def _written(self, reader: Reader, step: Transformation) -> Schema | None:
        """The columns of a run of the same code and variables, on inputs with the columns that they will have."""
        readings = self._locate(reader.address)[0]
        assert readings is not None
        for branch in (readings, *self._ran) if readings is self.home else (readings,):
            if branch is not readings and branch.definitions.code_identity(
                step.name
            ) != readings.definitions.code_identity(step.name):
                continue
            held = branch[step.name].result
            if held is None or held.voided or held.recipe is None or held.recipe != branch.recipe(step):
                continue
            if held.rebuilt and held.rebuilt.rows_after is not None and step.in_duckdb:
                continue  # A query gave it those.
            inputs = ((branch[name], self[each]) for name, each in self.inputs_of(reader).items())
            if (branch is readings or held.recipe.variables == readings.recipe(step).variables) and all(
                will.known and (_held(had) is will.columns or layout_of(_held(had)) == will.layout)
                for had, will in inputs
            ):
                return held.visible
        return None

    def _last(self, reader: Reader, reading: Reading) -> Schema:
        others = self._ran if self._locate(reader.address)[0] is self.home else ()
        ran = (each.own_result(reading.name) for each in others)
        return next((held.visible for held in ran if held), _held(reading))

    def _bound(self, reader: Reader) -> Expected:
        """The columns that its SQL offers."""
        for name, address in self.inputs_of(reader).items():
            if not self[address].exists:
                return Expected(known=False, problem=f"There is no dataset {name!r}.")
        if (query := self.query(reader)) is None or (found := self.binder.columns(query)) is None:
            return Expected(known=False)
        sure = self._has_known_inputs(reader)
        if isinstance(found, str):
            return Expected(
                known=False, problem=self._placed(reader, found) if sure and query.exact else None
            )
        return Expected(found, known=query.exact and (sure or names_its_columns(query.code, query.macros)))

    def _placed(self, reader: Reader, problem: str) -> str:
        """Low-code's problem is that of the first of its steps that does not bind."""
        stages = reader.code.analysis.stages
        for count, stage in enumerate(stages, 1):
            query = self.query(reader, sql_of(stages[:count]))
            if query and isinstance(found := self.binder.columns(query), str):
                return f"{stage.title}: {found}"
        return problem

    def _has_known_inputs(self, reader: Reader) -> bool:
        return all(self[each].known for each in self.inputs_of(reader).values())

    def _locate(self, address: str) -> tuple[Readings | None, str]:
        flow, branch, name = _parts(address)
        if not (flow or branch):
            return self.home, name
        return self._surroundings.branch(flow or self.home.own.dataflow, branch or MAIN), name

    @cached_property
    def _readers(self) -> dict[str, list[Reader]]:
        found: dict[str, list[Reader]] = {}
        for prefix in ("", *(f"{flow}." for flow in self._surroundings.dataflows())):
            if readings := self._locate(prefix)[0]:
                definitions = readings.definitions
                codes: list[Code] = [*definitions.transformations.values(), *definitions.checks.values()]
                for reader in (Reader(prefix + code.name, code) for code in codes):
                    for address in set(self.inputs_of(reader).values()):
                        found.setdefault(address, []).append(reader)
        return found


def dataflow_of(address: str) -> str:
    """Nothing for the home one."""
    return _parts(address)[0]


def _parts(address: str) -> tuple[str, str, str]:
    rest, _, branch = address.partition("@")
    flow, _, name = rest.rpartition(".")
    return flow, branch, name


def _held(reading: Reading) -> Schema:
    return reading.result.visible if reading.result else reading.schema


def _as_held(reading: Reading | None) -> Expected:
    if reading is None:
        return Expected(known=False, exists=False)
    return Expected(_held(reading), known=bool(_held(reading)))


def _stored(offered: Expected, step: Transformation, reading: Reading) -> Expected:
    """The columns that a query offers, as the schema contract and the refresh mode leave them."""
    named = tuple(field for field in offered.columns if STAND_IN not in field.name)
    if len(named) < len(offered.columns):
        return Expected(contract.merged(named, _held(reading)), known=False, unnamed=not _held(reading))
    if reading.dataset is None:
        return offered
    columns = _admitted(named, step.name, reading.schema, step.types)
    if keying := keying_of(reading.dataset, columns):
        columns += (
            _admitted(keying.added_columns, step.name, reading.schema, ()) if keying.added_columns else ()
        )
    if reading.refresh.accumulates:
        places = {name: place for place, name in enumerate(by_name(reading.schema))}
        columns = tuple(sorted(columns, key=lambda field: places.get(field.name.lower(), len(places))))
    return Expected(columns, offered.known)


def _admitted(offered: Schema, dataset: str, held: Schema, declared: tuple[tuple[str, Type], ...]) -> Schema:
    """Only a refusal depends on the dataset's name, so steps with the same columns share an answer."""
    try:
        return _admitted_to(offered, "", held, declared)
    except BranchflowError:
        return _admitted_to(offered, dataset, held, declared)


@lru_cache(maxsize=4096)
def _admitted_to(
    offered: Schema, dataset: str, held: Schema, declared: tuple[tuple[str, Type], ...]
) -> Schema:
    """Every save asks again about each step upstream that has yet to run."""
    registry = contract.Registry(dataset, held)
    columns = contract.admit(offered, registry, dict(declared), 0)
    contract.check_kinds(offered, columns, registry, dict(declared))
    return columns


def _lacking(found: Expected, reading: Reading) -> str | None:
    dataset = reading.dataset
    if dataset is None or not (found.known and found.columns and (dataset.key or dataset.partition_by)):
        return None
    for role, names in (("is in its key", dataset.key), ("partitions it", columns_in(dataset.partition_by))):
        for name in names:
            if name.lower() not in by_name(found.columns):
                return f"It gives no column {name!r}, which {role}."
    return None
