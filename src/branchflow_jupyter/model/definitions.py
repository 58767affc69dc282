"""What a version holds: transformations, dataset metadata, modules, macros, checks and unit tests."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Literal, TypeVar

from .codec import digest, encode
from .connections import variable_of
from .names import find
from .options import OptionValue
from .types import Type, quoted


class Language(StrEnum):
    SQL = "sql"
    PYTHON = "python"
    STEPS = "steps"


class Mode(StrEnum):
    REPLACE = "replace"
    APPEND = "append"
    UPSERT = "upsert"
    HISTORY = "history"


class Classification(StrEnum):
    BRONZE = "bronze"
    SILVER = "silver"
    GOLD = "gold"


class Sensitivity(StrEnum):
    PUBLIC = "public"
    INTERNAL = "internal"
    CONFIDENTIAL = "confidential"
    RESTRICTED = "restricted"

    @classmethod
    def highest(cls, levels: "Iterable[Sensitivity]") -> "Sensitivity":
        return max(levels, key=_RANKS.__getitem__, default=cls.INTERNAL)

    @property
    def storable(self) -> bool:
        """Whether our screens may leave rows of this level in a saved notebook."""
        return self in (Sensitivity.PUBLIC, Sensitivity.INTERNAL)


_RANKS = {level: rank for rank, level in enumerate(Sensitivity)}
NO_FEED = "none"


@dataclass(frozen=True)
class Stage:
    """A low-code step, or a part of one, as a query over the stage before it."""

    name: str
    step: int
    title: str
    sql: str


def sql_of(stages: Sequence[Stage]) -> str:
    *earlier, last = stages
    named = ",\n".join(f"  {quoted(stage.name)} AS ({stage.sql})" for stage in earlier)
    return f"WITH\n{named}\n{last.sql}" if earlier else last.sql


@dataclass(frozen=True)
class AsWritten:
    """Code as its author left it, before any rename rewrote it."""

    fingerprint: str
    inputs: tuple[tuple[str, str], ...]
    """The name that each had then, with the one that it has now."""


@dataclass(frozen=True)
class Analysis:
    """What reading the code found. It is stored with the code, so that planning never parses."""

    fingerprint: str
    """Equal for texts that differ only in comments, layout and keyword case."""
    inputs: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    """In Python, the parameter that takes each of `inputs`."""
    variables: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    """Those of `variables` for which the code has a default."""
    imports: tuple[str, ...] = ()
    reads_clock: bool = False
    random: bool = False
    stages: tuple[Stage, ...] = ()
    """What low-code compiles to."""
    calls: tuple[str, ...] = ()
    """The functions that SQL calls, in lower case. Any of them may be a macro, now or later."""
    table_calls: tuple[str, ...] = ()
    """Those of `calls` that only a table macro can answer."""
    rewritten_from: AsWritten | None = field(default=None, compare=False)

    @property
    def as_written(self) -> AsWritten:
        return self.rewritten_from or AsWritten(self.fingerprint, tuple((each, each) for each in self.inputs))

    def with_macros(self, macros: "Sequence[Macro]") -> "Analysis":
        """With the inputs, variables and impurity that they pass on, and a fingerprint that counts them."""
        if not macros:
            return self
        parts = [self, *(macro.analysis for macro in macros)]
        return replace(
            self,
            fingerprint=digest([part.fingerprint for part in parts]),
            inputs=tuple(sorted({name for part in parts for name in part.inputs})),
            variables=tuple(sorted({name for part in parts for name in part.variables})),
            reads_clock=any(part.reads_clock for part in parts),
            random=any(part.random for part in parts),
        )


@dataclass(frozen=True)
class Macro:
    name: str
    code: str
    """One `create macro` statement."""
    analysis: Analysis
    kind: Literal["macro"] = "macro"


def whole_text(code: str, shared: "Iterable[Macro | Module]") -> str:
    """Code with the shared code that it uses, to search for words."""
    return "\n;".join([code, *(each.code for each in shared)])


class Caller:
    """A definition that can call macros. `analysis` is of its own text, and `needs` counts theirs too."""

    analysis: Analysis
    macros: tuple[Macro, ...] = ()
    """Those that it calls, however indirectly, each after those that it calls itself.

    The `Definitions` that hold it fill this in. It is no field, so it is never stored, compared or merged.
    """

    @cached_property
    def needs(self) -> Analysis:
        return self.analysis.with_macros(self.macros)


@dataclass(frozen=True)
class Transformation(Caller):
    name: str
    language: Language
    code: str
    analysis: Analysis
    bindings: tuple[tuple[str, str], ...] = ()
    """Python parameters that take a dataset of another name."""
    types: tuple[tuple[str, Type], ...] = ()
    feed: str | None = None
    declared_pure: bool = False
    writer: bool = False
    unsafe: bool = False
    main_only: bool = False
    allow_branch_inputs: bool = False
    kind: Literal["transformation"] = "transformation"
    connection: str | None = None
    """With one, its code is a query in that database's dialect, which DuckDB never reads."""
    cursor: str | None = None
    lookback: str | None = None
    to_connection: str | None = None
    table: str | None = None
    table_mode: Mode | None = None
    """How a writer loads its `table`. None is replace."""
    table_key: tuple[str, ...] = ()

    @property
    def in_duckdb(self) -> bool:
        """Whether its `sql` is in DuckDB's dialect, and so can be parsed and bound."""
        return self.language is not Language.PYTHON and not self.connection

    @property
    def as_table(self) -> "Dataset | None":
        """For a writer to a database, the options that a dataset would hold."""
        mode = self.table_mode or Dataset.mode
        return Dataset(self.name, False, mode, self.table_key) if self.to_connection else None

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.needs.inputs

    @property
    def sql(self) -> str:
        """What an engine runs for a step that is not Python, once it has its `macros`."""
        return sql_of(self.analysis.stages) if self.analysis.stages else self.code

    @property
    def pure(self) -> bool:
        if self.language is Language.PYTHON:
            return self.declared_pure
        return not (self.connection or self.needs.reads_clock or self.needs.random)

    @property
    def fetches(self) -> bool:
        """Whether it is an extractor that may give other rows each time."""
        return not (self.inputs or self.writer or self.pure)

    @cached_property
    def identity(self) -> str:
        """Everything in this definition that can change the rows."""
        types = [(name.lower(), type_.sql) for name, type_ in self.types]
        own = (self.language, self.needs.fingerprint, self.inputs, sorted(types), self.writer)
        if self.to_connection:
            return digest(*own, self.to_connection, self.table, self.table_mode, self.table_key)
        return digest(*own, self.connection, self.cursor, self.lookback) if self.connection else digest(*own)


@dataclass(frozen=True)
class Rebuild:
    """Replaces a dataset by a new one of the same name: from its inputs, by a query, or by what it was before."""

    id: str
    query: str | None = None
    """The id of a query over its own rows. The text is stored apart, since an erasure's may name what it erases."""
    erase: bool = False
    exempt: tuple[str, ...] = ()
    """The datasets downstream that an erasure leaves as they are."""
    back_to: str | None = None
    """For one that undoes others, the id of the last that stays, or "" if none does."""
    undoes: str = ""
    """The id of the last that it undoes."""

    @property
    def from_inputs(self) -> bool:
        return self.query is None and self.back_to is None


@dataclass(frozen=True)
class Dataset:
    name: str
    source: bool
    mode: Mode = Mode.REPLACE
    key: tuple[str, ...] = ()
    title: str | None = None
    description: str | None = None
    owner: str | None = None
    classification: Classification | None = None
    labels: tuple[str, ...] = ()
    sensitivity: Sensitivity | None = None
    """Chosen only by a dataset with no inputs."""
    origin: str = ""
    """A hash of the rows that a source began with, which tells two additions of one name apart."""
    kind: Literal["dataset"] = "dataset"
    partition_by: tuple[str, ...] = ()
    latest_by: str | None = None
    deleted_when: str | None = None
    close_missing: bool = False
    rebuilds: tuple[Rebuild, ...] = ()
    """Oldest first. Rows that have been through only the first few have yet to go through the rest."""
    stored_as: str = ""
    """What tells it from every other dataset on any branch, if that is not its name. A rename keeps it."""
    watch: str = ""
    """The pattern of the files that runs take into it."""
    watch_options: tuple[tuple[str, OptionValue], ...] = ()

    @property
    def watched(self) -> bool:
        return self.source and bool(self.watch)

    @property
    def id(self) -> str:
        return self.stored_as or self.name

    @cached_property
    def generations(self) -> tuple[str, ...]:
        """The identity of its schema contract before its first rebuild, and after each."""
        return tuple(
            accumulate((each.id for each in self.rebuilds), lambda *ids: digest(*ids)[:24], initial="")
        )

    @property
    def generation(self) -> str:
        return self.generations[-1] if self.rebuilds else ""


@dataclass(frozen=True)
class Module:
    name: str
    code: str
    analysis: Analysis
    kind: Literal["module"] = "module"


@dataclass(frozen=True)
class UnitTest:
    name: str
    on: str
    """The transformation that it tests."""
    code: str
    """YAML with `given`, `expect` and perhaps `variables`."""
    analysis: Analysis
    kind: Literal["test"] = "test"


@dataclass(frozen=True)
class Check(Caller):
    name: str
    on: str
    code: str
    analysis: Analysis
    kind: Literal["check"] = "check"
    warn: bool = False

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.needs.inputs

    @property
    def sql(self) -> str:
        return self.code

    @property
    def pure(self) -> bool:
        return not (self.needs.reads_clock or self.needs.random)


Definition = Transformation | Dataset | Module | Macro | Check | UnitTest
Key = tuple[str, str]
"""A definition's kind and name."""

Changes = Mapping[Key, Definition | None]
"""Definitions to save, and None for those to delete."""
D = TypeVar("D", bound=Definition)
_BY_KIND = {
    "transformation": "transformations",
    "dataset": "datasets",
    "module": "modules",
    "macro": "macros",
    "check": "checks",
    "test": "tests",
}


_FIRST_FIELDS = frozenset(
    {"name", "kind", "code", "analysis", "on"}
    | {"language", "bindings", "types", "feed", "declared_pure", "writer", "unsafe", "main_only"}
    | {"allow_branch_inputs", "source", "mode", "key", "title", "description", "owner", "classification"}
    | {"labels", "sensitivity", "origin"}
)
"""Those of format 0001. No new one is added here."""


def text_of(definition: Definition) -> str:
    """For identities. It has a field that format 0001 lacked only if that is set, so saved looks and choices hold."""
    unset = {
        name
        for name in definition.__dataclass_fields__.keys() - _FIRST_FIELDS
        if not getattr(definition, name)
    }
    uncalled = {name for name in ("calls", "table_calls") if not getattr(_analysis_of(definition), name)}
    left_out = {**dict.fromkeys(unset, True), "analysis": {*uncalled, "rewritten_from"}}
    return encode(definition, without=left_out).decode()


def _analysis_of(definition: Definition) -> Analysis:
    return Analysis("") if isinstance(definition, Dataset) else definition.analysis


def key_of(definition: Definition) -> Key:
    return definition.kind, definition.name


@dataclass(frozen=True)
class Definitions:
    by_key: Mapping[Key, Definition] = field(default_factory=dict)

    @classmethod
    def of(cls, definitions: Iterable[Definition]) -> "Definitions":
        return cls().changed({(definition.kind, definition.name): definition for definition in definitions})

    def __iter__(self) -> Iterator[Definition]:
        return iter(self.by_key.values())

    def changed(self, changes: Changes) -> "Definitions":
        """These definitions with some saved, and those given as None deleted."""
        by_key = dict(self.by_key)
        for key, definition in changes.items():
            if definition is None:
                by_key.pop(key, None)
            else:
                by_key[key] = definition
        changed = Definitions(by_key)
        # Sorting thousands of definitions by kind again would cost more than the rest of a save.
        for attribute in _BY_KIND.values():
            if attribute in vars(self):
                vars(changed)[attribute] = dict(vars(self)[attribute])
        for (kind, name), definition in changes.items():
            if (of_kind := vars(changed).get(_BY_KIND[kind])) is not None:
                of_kind.pop(name, None)
                of_kind.update({name: definition} if definition else {})
        for key in by_key if any(kind == "macro" for kind, _ in changes) else changes:
            if (held := by_key.get(key)) and (linked := changed.linked(held)) is not held:
                by_key[key] = vars(changed).get(_BY_KIND[key[0]], {})[key[1]] = linked
        return changed

    def linked(self, definition: D) -> D:
        """`definition` with the macros that it calls here."""
        macros = self.macros_for(definition.analysis) if isinstance(definition, Caller) else ()
        if macros != getattr(definition, "macros", ()):
            vars(definition := replace(definition))["macros"] = macros
        return definition

    def macros_for(self, analysis: Analysis) -> tuple[Macro, ...]:
        """Those that some SQL calls, however indirectly, each after those that it calls itself."""
        if not (analysis.calls and self.macros):
            return ()
        found, begun, path = list[Macro](), set[str](), [("", iter(analysis.calls))]
        while path:
            name = next((each for each in path[-1][1] if each in self.callable and each not in begun), None)
            if name:
                begun.add(name)
                path.append((name, iter(self.callable[name].analysis.calls)))
            elif done := path.pop()[0]:
                found.append(self.callable[done])
        return tuple(found)

    def changes_to(self, other: "Definitions") -> dict[Key, Definition | None]:
        """What `changed` needs to turn these definitions into `other`."""
        before, after = self.by_key, other.by_key
        saved = {key: new for key, new in after.items() if (old := before.get(key)) is not new and old != new}
        return {**saved, **dict.fromkeys(sorted(before.keys() - after.keys()))}

    def _of_kind(self, kind: type[D]) -> dict[str, D]:
        return {definition.name: definition for definition in self if isinstance(definition, kind)}

    @cached_property
    def transformations(self) -> dict[str, Transformation]:
        return self._of_kind(Transformation)

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        return self._of_kind(Dataset)

    @cached_property
    def modules(self) -> dict[str, Module]:
        return self._of_kind(Module)

    @cached_property
    def checks(self) -> dict[str, Check]:
        return self._of_kind(Check)

    @cached_property
    def macros(self) -> dict[str, Macro]:
        return self._of_kind(Macro)

    @cached_property
    def callable(self) -> dict[str, Macro]:
        """The macros, by their names in lower case."""
        return {name.lower(): macro for name, macro in self.macros.items()}

    @cached_property
    def tests(self) -> dict[str, UnitTest]:
        return self._of_kind(UnitTest)

    @cached_property
    def by_mode(self) -> dict[Mode, list[str]]:
        grouped: dict[Mode, list[str]] = {mode: [] for mode in Mode}
        for name, dataset in self.datasets.items():
            grouped[dataset.mode].append(name)
        return grouped

    @cached_property
    def rebuilt(self) -> frozenset[str]:
        return frozenset(name for name, dataset in self.datasets.items() if dataset.rebuilds)

    @cached_property
    def watched(self) -> frozenset[str]:
        return frozenset(name for name, dataset in self.datasets.items() if dataset.watch and dataset.source)

    @cached_property
    def any_renamed(self) -> bool:
        return any(dataset.stored_as for dataset in self.datasets.values())

    @cached_property
    def checks_on(self) -> dict[str, list[Check]]:
        grouped: dict[str, list[Check]] = {}
        for _, check in sorted(self.checks.items()):
            grouped.setdefault(check.on, []).append(check)
        return grouped

    def dataset(self, name: str) -> Dataset:
        otherwise = "Import one with `%dataset import NAME FILE`."
        return self.datasets[find("dataset", name, self.datasets, otherwise=otherwise)]

    def transformation(self, name: str) -> Transformation:
        otherwise = "Save one with `%%transform NAME`."
        return self.transformations[find("transformation", name, self.transformations, otherwise=otherwise)]

    def defines(self, name: str) -> bool:
        """Whether a dataset or a writer bears the name."""
        return ("dataset", name) in self.by_key or ("transformation", name) in self.by_key

    def id_of(self, name: str) -> str:
        return self.datasets[name].id if name in self.datasets else name

    def mode(self, name: str) -> Mode:
        return self.datasets[name].mode if name in self.datasets else Dataset.mode

    def orphaned(self, name: str) -> bool:
        return name in self.datasets and not self.datasets[name].source and name not in self.transformations

    def modules_of(self, transformation: Transformation) -> list[Module]:
        """The modules that a transformation imports, directly or through each other."""
        if not transformation.analysis.imports:
            return []
        found: dict[str, Module] = {}
        waiting = list(transformation.analysis.imports)
        while waiting:
            if (name := waiting.pop()) in self.modules and name not in found:
                found[name] = self.modules[name]
                waiting += found[name].analysis.imports
        return [found[name] for name in sorted(found)]

    def needs_of(self, transformation: Transformation) -> Analysis:
        """A transformation's analysis, with its macros, its connection, and the variables that its modules look up."""
        own = transformation.needs
        if connection := transformation.connection or transformation.to_connection:
            return replace(own, variables=(*own.variables, variable_of(connection)))
        if not own.imports:
            return own
        more = {name for module in self.modules_of(transformation) for name in module.analysis.variables}
        if more := more.difference(own.variables):
            return replace(
                own, variables=tuple(sorted({*own.variables, *more})), optional=(*own.optional, *more)
            )
        return own

    def code_identity(self, name: str) -> str | None:
        """A transformation's identity, counting its modules as part of its code."""
        if (transformation := self.transformations.get(name)) is None:
            return None
        modules = [(module.name, module.analysis.fingerprint) for module in self.modules_of(transformation)]
        return digest(transformation.identity, modules) if modules else transformation.identity
