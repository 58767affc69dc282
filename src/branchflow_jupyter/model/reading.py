"""Which rows a branch reads for each dataset, and whether they are up to date."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from . import contract, feeds, graph, rebuilds
from .batches import Carried, KeptBatch
from .belonging import Act, belongs, let_go
from .codec import digest
from .connections import described
from .definitions import NO_FEED, Changes, Dataset, Definitions, Mode, Sensitivity, Transformation
from .errors import Refused
from .ledgers import Ledger, Ledgers
from .modes import Refresh, refresh_of
from .names import Address, is_local
from .results import Recipe, Result
from .status import Freshness
from .taken_files import Arrivals
from .tracing import Tracing
from .types import Schema, field_ids
from .variables import Value


@dataclass(frozen=True)
class BranchState:
    """What one branch has of its own."""

    name: str
    definitions: Definitions
    variables: Mapping[str, Value] = field(default_factory=dict)
    results: Mapping[str, Result] = field(default_factory=dict)
    schemas: Mapping[str, Schema] = field(default_factory=dict)
    """Schemas without rows, taken from the branch that it was created from."""
    safe_marks: Mapping[str, str] = field(default_factory=dict)
    kept: Mapping[str, tuple[KeptBatch, ...]] = field(default_factory=dict)
    """By the step that they are kept for, oldest first."""
    dataflow: str = ""

    def after(
        self, changes: Changes, definitions: Definitions, act: Act, *, in_production: bool
    ) -> "BranchState":
        """As it would be once `changes` had given it `definitions`."""
        names = graph.named_by(changes)
        gone = let_go(
            self.definitions, definitions, names, self.results.get, act, in_production=in_production
        )
        return replace(
            self,
            definitions=definitions,
            results={name: each for name, each in self.results.items() if name not in gone},
            schemas={name: each for name, each in self.schemas.items() if name not in gone},
        )


@dataclass(frozen=True)
class Reading:
    """A dataset as one branch sees it."""

    name: str
    branch: str
    """Where the rows come from."""
    result: Result | None
    schema: Schema
    sensitivity: Sensitivity
    mode: Mode = Mode.REPLACE
    inherited: bool = False
    stale: str | None = None
    """Why the rows are out of date, or absent."""
    blocked: str | None = None
    """Why its step may not run here."""
    source: bool = False
    diverged: bool = False
    """Whether datasets downstream would get other rows than production's."""
    carried: tuple[Carried, ...] = ()
    """For a dataset of the library or of another branch, the batches that its rows were made from."""
    main_origin: Callable[[], str | None] = field(default=lambda: None, compare=False)
    """For the same, finds the origin that its query starts from."""
    impure_checks: bool = False
    """For the same, whether it has checks that every run which reads it evaluates."""
    keyed_feeds: tuple[Dataset, ...] = ()
    """For the same, the keyed datasets through which its batches have come, itself included."""
    by_a_cursor: bool = False
    """For the same, whether its batches were born in a step with a cursor."""
    dataset: Dataset | None = None
    """Its settings. A writer has none."""
    earlier: Result | None = None
    """Its rows from before a rebuild that has yet to be done here. It has no result until then."""
    former: Schema = ()
    """While a rebuild has yet to give it columns, those that it had. One that stays the same keeps its field id."""
    behind: bool = False
    """Whether production has rebuilt it, and the branch has not been updated since."""
    waiting: str | None = None
    """For a step with `--feed none`, why naming it would give other rows. For a source, which file is held back."""

    @property
    def generation(self) -> str:
        return self.dataset.generation if self.dataset else ""

    @property
    def declared(self) -> Schema:
        """The columns that a file has given a source which has never had rows."""
        awaits_rows = self.source and self.result is None and self.dataset and not self.dataset.origin
        return self.schema if awaits_rows else ()

    @property
    def rebuilding(self) -> rebuilds.Line:
        found = self.earlier and self.dataset and rebuilds.pending(self.dataset, self.earlier.generation)
        return rebuilds.to_execute(found or ())

    def check_writable(self) -> None:
        if self.behind:
            raise rebuilds.must_update(self.name)
        if self.earlier:
            raise rebuilds.must_run(self.name)

    def columns_of(self, rows: Result) -> Schema:
        """The columns that steps see of earlier rows. Deleted ones stay away."""
        current = self.result.generation if self.result else self.generation
        return contract.surviving(rows.visible, self.schema) if rows.generation == current else rows.visible

    @property
    def refresh(self) -> Refresh:
        return refresh_of(self.mode)

    @property
    def base(self) -> Result | None:
        """What a write on this branch builds on."""
        return self.refresh.base(self.result, inherited=self.inherited)

    def as_of(self, kept: KeptBatch) -> "Reading":
        """With the rows of an earlier batch.

        Columns that have come since are null, unless others have gone: then they may be the same ones, renamed.
        """
        rows = replace(kept.result, visible=self.columns_of(kept.result))
        if self.result and field_ids(kept.result.visible) <= field_ids(self.result.visible):
            rows = replace(rows, visible=self.result.visible)
        return replace(
            self,
            result=rows,
            sensitivity=Sensitivity.highest([self.sensitivity, rows.sensitivity]),
            stale=None,
            carried=tuple(
                Carried(origin, batch)
                for origin, batch in (dict(rows.origins) | {kept.origin: kept.batch}).items()
            ),
            main_origin=lambda: kept.origin,
        )

    @property
    def freshness(self) -> Freshness:
        if self.result is None:
            return Freshness.NOT_RUN
        if self.stale:
            return Freshness.STALE
        return Freshness.WAITING if self.waiting else Freshness.UP_TO_DATE


Outside = Callable[[str], Reading]
"""Reads a dataset of the library or of another branch."""


class Readings:
    """Applies the reading rules to one branch, looking only at the datasets that are asked for.

    `production` is None when the branch is `main` itself. `external` gives the datasets of other
    branches and of the library. A `rehearsal` blocks whatever could touch the outside world.
    `may_compare` is asked about a step's rows, those whose batches it may have, those through which it reads them,
    and the batches of both.
    """

    def __init__(
        self,
        own: BranchState,
        production: BranchState | None,
        external: Outside,
        ledgers: Ledgers,
        *,
        rehearsal: bool = False,
        may_compare: Callable[
            [Result, Result | None, Sequence[Result], Sequence[Ledger]], bool
        ] = lambda *_: True,
    ) -> None:
        self.own = own
        self.production = production
        self.definitions = own.definitions
        self.ledgers = ledgers
        self.rehearsal = rehearsal
        self.may_compare = may_compare
        self._external = external
        self._results = dict(own.results)
        self._earlier: dict[str, KeptBatch] = {}
        self.rebuilt_batches: dict[int, Result] = {}
        """By the id of a kept batch, what a rebuild in this run has made of its rows."""
        self._outside: dict[str, Reading] = {}
        self._known: dict[str, Reading] = {}
        self.arrivals: Mapping[str, Arrivals] = {}
        """What waits in the folders of watched sources, if somebody has looked."""
        self.batches = Tracing(self, own.kept)

    def __getitem__(self, name: str) -> Reading:
        if name not in self._known:
            for other in graph.in_order([name], self._unread_inputs) if self._unread_inputs(name) else [name]:
                reading = self._read(other) if is_local(other) else self.external(other)
                self._known[other] = (
                    reading.as_of(self._earlier[other]) if other in self._earlier else reading
                )
        return self._known[name]

    def external(self, address: str) -> Reading:
        if address not in self._outside:
            self._outside[address] = self._external(address)
        return self._outside[address]

    def expect(self, arrivals: Mapping[str, Arrivals]) -> None:
        self.arrivals = arrivals
        self._known.clear()
        self.batches = Tracing(self, self.own.kept)

    def rewind(self, kept: Iterable[KeptBatch]) -> None:
        """Read some feeds as they were for an earlier batch, and all others as they are.

        From here on the run has the kept batches in hand, so they make nothing stale.
        """
        self._earlier = {
            each.feed: replace(each, result=self.rebuilt_batches.get(each.id, each.result)) for each in kept
        }
        self._known.clear()
        self.batches = Tracing(self, {})

    def _unread_inputs(self, name: str) -> list[str]:
        step = self.definitions.transformations.get(name)
        return [other for other in step.inputs if other not in self._known] if step else []

    def reread(self, name: str, written: Result | None = None) -> Reading:
        """Read `name` again, once a run has written it or its inputs. Call it in running order."""
        if written is not None:
            self._results[name] = written
        self._known.pop(name, None)
        self.batches.forget(name)
        return self[name]

    def rows(self, name: str) -> Result:
        """The result that reading `name` gives, or a refusal with the command that fills it."""
        reading = self[name]
        if reading.result is None:
            raise self.not_run(name)
        return reading.result

    def not_run(self, name: str) -> Refused:
        reading = self[name]
        if is_local(name) and (reading.behind or reading.earlier):
            return (rebuilds.must_update if reading.behind else rebuilds.must_run)(name)
        if not is_local(name) and reading.dataset is None and reading.result is None:
            return Refused(
                f"{name!r} cannot be read: {reading.stale}.",
                "Have the code read another. `%library` lists them.",
            )
        command = (
            f"%dataset import {reading.name} FILE" if reading.source else f"%run_transform {reading.name}"
        )
        hint = (
            f"Fill it with `{command}`." if is_local(name) else f"Its owner fills it there with `{command}`."
        )
        return Refused(f"{reading.name!r} is not run on {reading.branch!r}: {reading.stale}.", hint)

    def own_result(self, name: str) -> Result | None:
        """None where it is about to be computed anew."""
        anew = name in self.definitions.rebuilt and any(each.from_inputs for each in self._rebuilding(name))
        return None if anew else self._results.get(name)

    def is_as_in_production(self, step: Transformation) -> bool:
        """Whether it has no rows of its own, and production's code and inputs. Those must have been read."""
        return bool(
            self.production and step.name not in self._results and not self._difference_from_production(step)
        )

    def _rebuilding(self, name: str) -> rebuilds.Line:
        held = self._results.get(name)
        return (held and rebuilds.pending(self.definitions.datasets[name], held.generation)) or ()

    def shape(self, step: Transformation) -> str:
        """All that decides which columns a step gives, but for its inputs' rows."""
        results = (self[name].result for name in step.inputs)
        columns = [[(field.name, field.type.sql) for field in rows.visible] for rows in results if rows]
        return digest(self.safety_identity(step), columns)

    def recipe(self, step: Transformation, *, borrowing: bool = False) -> Recipe:
        """What executing `step` now would make its rows from. See `_variables` for `borrowing`."""
        results = ((name, self[name].result) for name in step.inputs)
        inputs = tuple((name, result.identity if result else "") for name, result in results)
        return Recipe(
            self.definitions.code_identity(step.name) or "",
            self._variables(step, borrowing=borrowing),
            inputs,
        )

    def safety_identity(self, step: Transformation) -> str:
        """What a safe mark vouches for: the code, and the variables that it uses."""
        return digest(self.definitions.code_identity(step.name), self._variables(step))

    def sensitivity_of_new_rows(self, name: str) -> Sensitivity:
        step, dataset = self.definitions.transformations.get(name), self.definitions.datasets.get(name)
        if step and step.inputs:
            return Sensitivity.highest(self[other].sensitivity for other in step.inputs)
        return (dataset and dataset.sensitivity) or Sensitivity.INTERNAL

    def _variables(
        self, step: Transformation, state: BranchState | None = None, *, borrowing: bool = False
    ) -> tuple[tuple[str, str], ...]:
        """With `borrowing`, a secret that the branch has not set counts as production's, so that it inherits."""
        own = (state or self.own).variables
        theirs = self.production.variables if borrowing and self.production else {}
        found = []
        for name in self.definitions.needs_of(step).variables:
            if name in own or (name in theirs and theirs[name].secret):
                found.append((name, (own.get(name) or theirs[name]).identity))
        return tuple(found)

    def _read(self, name: str) -> Reading:
        step, production = self.definitions.transformations.get(name), self.production
        own = self._results.get(name)
        theirs = production.results.get(name) if production else None
        dataset = self.definitions.datasets.get(name)
        behind = bool(production and rebuilds.is_behind(dataset, production.definitions.datasets.get(name)))
        if theirs and step is None:
            as_known = replace(theirs, generation=dataset.generation) if behind and dataset else theirs
            theirs = theirs if belongs(as_known, name, self.definitions) else None
        blocked = self._why_blocked(step) if step else None
        earlier = own or theirs
        if dataset and earlier and rebuilds.pending(dataset, earlier.generation) is not None:
            return self._awaiting_rebuild(dataset, earlier, blocked, behind=behind)
        differs = self._difference_from_production(step) if step and not blocked else None
        inherited = own is None and theirs is not None and differs is None
        result = theirs if inherited else own
        if result is None:
            stale = differs if theirs else ("it has never run" if step else "nothing was imported into it")
        else:
            stale = self._why_stale(step, result) if step else None
        waiting = self._why_waiting(step, result) if step and result and not stale else None
        if arrivals := self.arrivals.get(name):
            stale, waiting = arrivals.new or stale, arrivals.held
        if behind and not inherited:
            stale = rebuilds.BEHIND
        held, first = result or theirs, self.own.results.get(name) or theirs
        declared = production.schemas.get(name, ()) if production and step is None else ()
        levels = [self.sensitivity_of_new_rows(name)]
        if result:
            derived = (step and step.inputs) or (result.recipe and result.recipe.inputs)
            chooses = not (inherited or derived or self.definitions.orphaned(name))
            levels += [result.taken_over] if chooses else [result.taken_over, result.sensitivity]
        return Reading(
            name=name,
            branch=production.name if production and inherited else self.own.name,
            result=result,
            schema=result.schema if result else self.own.schemas.get(name, held.schema if held else declared),
            sensitivity=Sensitivity.highest(levels),
            mode=self.definitions.mode(name),
            inherited=inherited,
            stale=stale,
            blocked=blocked,
            source=step is None,
            dataset=dataset,
            diverged=differs is not None or not (result and theirs and result.identity == theirs.identity),
            former=first.schema if result and first and first.generation != result.generation else (),
            behind=behind,
            waiting=waiting,
        )

    def _awaiting_rebuild(
        self, dataset: Dataset, earlier: Result, blocked: str | None, *, behind: bool
    ) -> Reading:
        levels = (self.sensitivity_of_new_rows(dataset.name), earlier.sensitivity, earlier.taken_over)
        return Reading(
            name=dataset.name,
            branch=self.own.name,
            result=None,
            schema=(),
            sensitivity=Sensitivity.highest(levels),
            mode=dataset.mode,
            stale=rebuilds.BEHIND if behind else rebuilds.PENDING,
            blocked=blocked,
            source=dataset.name not in self.definitions.transformations,
            dataset=dataset,
            diverged=True,
            earlier=earlier,
            behind=behind,
        )

    def _difference_from_production(self, step: Transformation) -> str | None:
        production = self.production
        if production is None:
            return None
        if self.definitions.mode(step.name) is not production.definitions.mode(step.name):
            return "its mode differs from production's"
        if self.definitions.code_identity(step.name) != production.definitions.code_identity(step.name):
            return "its code differs from production's"
        for name, _ in sorted(
            set(self._variables(step, borrowing=True)) ^ set(self._variables(step, production))
        ):
            return f"{described(name)} differs from production's"
        diverged = (name for name in step.inputs if is_local(name) and self._known[name].diverged)
        return next((f"its input {name!r} differs from production's" for name in diverged), None)

    def _why_stale(self, step: Transformation, result: Result) -> str | None:
        if result.voided or result.recipe is None:
            return result.voided or "it has never run"
        if kept := self.batches.kept_for(step.name):
            return f"an earlier batch of {kept[0].feed!r} is kept for it"
        if not feeds.takes_batches(self.definitions, step.name):
            change = self.recipe(step).change_since(result.recipe)
            if change and (change := self.recipe(step, borrowing=True).change_since(result.recipe)):
                return change
        elif (feed := feeds.feed_of(self.definitions, step)) is None:
            return None
        elif Address.parse(feed).dataflow and self._known[feed].dataset is None:
            return f"its feed {feed!r} is not in the library"
        elif due := self.batches.due(step, result):
            return f"its feed {feed!r} has {'a new batch' if due.entries else 'rows that it cannot take exactly once'}"
        inputs = (self._known[name] for name in step.inputs if is_local(name))
        return next((f"its input {r.name!r} is stale" for r in inputs if r.stale and not r.blocked), None)

    def _why_waiting(self, step: Transformation, result: Result) -> str | None:
        if (
            step.feed != NO_FEED
            or result.recipe is None
            or not feeds.takes_batches(self.definitions, step.name)
        ):
            return None
        read = dict(result.recipe.inputs)
        for name in step.inputs:
            reading = self._known[name]
            if reading.result and reading.result.identity != read.get(name):
                return f"its input {name!r} has changed since it last ran"
            if is_local(name) and reading.stale and not reading.blocked:
                return f"its input {name!r} is stale"
        return None

    def _why_blocked(self, step: Transformation) -> str | None:
        if self.production is None and not self.rehearsal:
            return None
        theirs = self.production.definitions.transformations.get(step.name) if self.production else None
        declared = [step, theirs] if theirs else [step]
        if any(each.main_only for each in declared):
            return "it runs only on main"
        secrets = (
            value
            for name in self.definitions.needs_of(step).variables
            if (value := self.own.variables.get(name))
        )
        if self.rehearsal and any(value.secret for value in secrets):
            return f"it needs a {'connection' if step.connection or step.to_connection else 'secret'}"
        if not any(each.unsafe or each.writer for each in declared):
            return None
        if not self.rehearsal and self.own.safe_marks.get(step.name) == self.safety_identity(step):
            return None
        return "it is a writer" if any(each.writer for each in declared) else "it is declared unsafe"
