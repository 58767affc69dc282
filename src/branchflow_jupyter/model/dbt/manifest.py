"""The parts of dbt's `manifest.json` that an import reads."""

from dataclasses import dataclass, field
from typing import Any

from ..codec import decode
from ..errors import Invalid, listed

COMPILE = "Run `dbt compile --full-refresh`, which changes no table, and import again."
_OLDEST_SCHEMA = 7
"""That of dbt 1.3."""


@dataclass(frozen=True)
class Column:
    name: str
    description: str = ""
    data_type: str | None = None
    constraints: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Needs:
    nodes: list[str] = field(default_factory=list)
    macros: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Generic:
    """Which generic test a test is, and its arguments."""

    name: str = ""
    namespace: str | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Fixture:
    input: str = ""
    rows: list[dict[str, Any]] | str | None = None
    format: str = "dict"


@dataclass(frozen=True)
class Node:
    """A model, seed, snapshot, source, test, macro or anything else that dbt knows by an id."""

    unique_id: str
    name: str
    resource_type: str
    package_name: str = ""
    original_file_path: str = ""
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    relation_name: str | None = None
    defer_relation: dict[str, Any] | None = None
    version: int | float | str | None = None
    latest_version: int | float | str | None = None
    source_name: str = ""
    source_description: str = ""
    source_meta: dict[str, Any] = field(default_factory=dict)
    freshness: dict[str, Any] | None = None
    description: str | None = None
    columns: dict[str, Column] = field(default_factory=dict)
    constraints: list[Any] = field(default_factory=list)
    primary_key: list[str] = field(default_factory=list)
    """As dbt infers it from tests and constraints."""
    tags: list[str] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
    owner: dict[str, Any] = field(default_factory=dict)
    language: str = "sql"
    raw_code: str = ""
    compiled_code: str | None = None
    macro_sql: str = ""
    extra_ctes: list[dict[str, Any]] = field(default_factory=list)
    depends_on: Needs = Needs()
    attached_node: str | None = None
    test_metadata: Generic | None = None
    given: list[Fixture] = field(default_factory=list)
    expect: Fixture = Fixture()
    overrides: dict[str, dict[str, Any] | None] | None = None

    @property
    def kind(self) -> str:
        return self.resource_type.replace("_", " ")

    @property
    def title(self) -> str:
        """What tells it from the others of its kind."""
        name = self.name if self.version is None else f"{self.name}.v{self.version}"
        return f"{self.source_name}.{name}" if self.source_name else name

    @property
    def materialized(self) -> str:
        return str(self.config.get("materialized", ""))

    @property
    def relation(self) -> tuple[str, ...]:
        """Where dbt keeps it, in lower case."""
        if self.materialized == "ephemeral":
            return (f"__dbt__cte__{self.alias or self.name}".lower(),)
        return relation_of(self.database, self.schema, self.identifier or self.alias or self.name)


def relation_of(*parts: str | None) -> tuple[str, ...]:
    return tuple(each.strip('"`').lower() for each in parts if each)


@dataclass(frozen=True)
class Metadata:
    dbt_schema_version: str
    adapter_type: str | None = None
    project_name: str | None = None
    invocation_id: str | None = None


@dataclass(frozen=True)
class Manifest:
    metadata: Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = field(default_factory=dict)
    macros: dict[str, Node] = field(default_factory=dict)
    unit_tests: dict[str, Node] = field(default_factory=dict)
    groups: dict[str, Node] = field(default_factory=dict)
    exposures: dict[str, Node] = field(default_factory=dict)
    metrics: dict[str, Node] = field(default_factory=dict)
    semantic_models: dict[str, Node] = field(default_factory=dict)
    saved_queries: dict[str, Node] = field(default_factory=dict)
    functions: dict[str, Node] = field(default_factory=dict)
    disabled: dict[str, list[Node]] | None = None

    def of_type(self, *types: str) -> list[Node]:
        return [node for _, node in sorted(self.nodes.items()) if node.resource_type in types]

    def macros_of(self, node: Node) -> list[Node]:
        """Those that it calls, however indirectly."""
        found, waiting = dict[str, Node](), list(node.depends_on.macros)
        while waiting:
            if (name := waiting.pop()) in self.macros and name not in found:
                found[name] = self.macros[name]
                waiting += found[name].depends_on.macros
        return list(found.values())


@dataclass(frozen=True)
class RunResults:
    metadata: Metadata
    args: dict[str, Any] = field(default_factory=dict)


def read_manifest(data: bytes) -> Manifest:
    try:
        manifest = decode(Manifest, data.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        cause = " ".join(str(error).splitlines()[1:3]).partition(" [")[0]
        raise Invalid(f"The manifest is not one of dbt's, or is cut short: {cause}.", COMPILE) from None
    number = manifest.metadata.dbt_schema_version.rpartition("/v")[2].removesuffix(".json")
    if not number.isdigit() or int(number) < _OLDEST_SCHEMA:
        raise Invalid("The manifest is from a dbt before 1.3.", "Compile the project with a later one.")
    coded = (
        each for each in manifest.of_type("model", "snapshot", "test") if each.config.get("enabled", True)
    )
    if bare := [each.name for each in coded if each.compiled_code is None]:
        raise Invalid(f"dbt's last command did not compile {listed(bare)}.", COMPILE)
    return manifest


def was_full_refresh(manifest: Manifest, run_results: bytes) -> bool:
    """Whether the command that wrote the manifest is known to have had `--full-refresh`."""
    try:
        results = decode(RunResults, run_results)
    except ValueError:
        return False
    same = results.metadata.invocation_id == manifest.metadata.invocation_id
    return same and bool(results.args.get("full_refresh"))
