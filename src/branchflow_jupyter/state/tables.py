"""The tables as they are today. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


class Instant(sa.TypeDecorator[datetime]):
    """A moment in UTC. SQLite would drop the zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _column(name: str, type_: Any = sa.Text, *, null: bool = False, key: bool = False) -> sa.Column[Any]:
    return sa.Column(name, type_, nullable=null, primary_key=key)


def _part_of(name: str, target: str, *, key: bool = False) -> sa.Column[Any]:
    """A row that is deleted with the one it belongs to."""
    return sa.Column(
        name, sa.ForeignKey(target, ondelete="CASCADE"), nullable=False, primary_key=key, index=not key
    )


def _numbered(name: str, *items: sa.schema.SchemaItem) -> sa.Table:
    """A table whose ids only ever grow, so that nothing new inherits the id of something deleted."""
    return sa.Table(name, metadata, _column("id", sa.Integer, key=True), *items, sqlite_autoincrement=True)


settings = sa.Table("settings", metadata, _column("name", key=True), _column("value"))

dataflows = _numbered(
    "dataflows",
    _column("name"),
    _column("folded"),
    _column("owner"),
    _column("deployed", sa.Boolean),
    _column("sandbox", sa.Boolean),
    _column("folder"),
    sa.UniqueConstraint("folded"),
)

definitions = sa.Table("definitions", metadata, _column("digest", key=True), _column("body"))

versions = sa.Table(
    "versions",
    metadata,
    _column("id", key=True),
    _part_of("dataflow_id", "dataflows.id"),
    _column("number", sa.Integer),
    _column("parent", null=True),
    _column("merged", null=True),
    _column("branch"),
    _column("branch_id", sa.Integer),
    _column("author"),
    _column("created", Instant),
    _column("message"),
    _column("authored", sa.Boolean),
    _column("label_epoch", sa.Integer),
    sa.UniqueConstraint("dataflow_id", "number"),
)

label_changes = _numbered("label_changes", _column("old"), _column("new", null=True))

edits = sa.Table(
    "edits",
    metadata,
    _part_of("version_id", "versions.id", key=True),
    _column("kind", key=True),
    _column("name", key=True),
    _column("digest", null=True),
    _column("text_digest", null=True),
    sa.Index("ix_edits_name", "name", "text_digest"),
)

branches = _numbered(
    "branches",
    _part_of("dataflow_id", "dataflows.id"),
    _column("uid"),
    _column("name"),
    _column("folded"),
    _column("owner"),
    _column("version_id"),
    _column("created", Instant),
    sa.UniqueConstraint("dataflow_id", "folded"),
)

variables = sa.Table(
    "variables",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("name", key=True),
    _column("local", sa.Boolean, key=True),
    _column("value"),
)

safe_marks = sa.Table(
    "safe_marks",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("name", key=True),
    _column("identity"),
)

clusters = _numbered(
    "clusters", _column("name"), _column("folded"), _column("settings"), sa.UniqueConstraint("folded")
)

cluster_choices = sa.Table(
    "cluster_choices",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _part_of("cluster_id", "clusters.id"),
)

schedules = sa.Table(
    "schedules",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("cron"),
    _column("timezone"),
    _column("due", Instant),
    _column("run_id", sa.Integer, null=True),
    _column("targets", null=True),
)

resolutions = sa.Table(
    "resolutions",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("basis", key=True),
    _column("choice"),
    _column("text", null=True),
)

datasets = _numbered(
    "datasets",
    _part_of("dataflow_id", "dataflows.id"),
    _column("name"),
    _column("folder"),
    _column("next_field_id", sa.Integer),
    _column("referenced", sa.Boolean),
    _column("descriptions", sa.JSON),
    _column("metadata_location", null=True),
    _column("called", null=True),
    sa.UniqueConstraint("dataflow_id", "name"),
)

proposed_references = sa.Table(
    "proposed_references", metadata, _part_of("branch_id", "branches.id", key=True), _column("name", key=True)
)

file_sets, ledger_entries = (
    sa.Table(
        name,
        metadata,
        _column("id", key=True),
        _part_of("dataset_id", "datasets.id"),
        _column("base", null=True),
        _column("body"),
    )
    for name in ("file_sets", "ledger_entries")
)

feeds = sa.Table(
    "feeds",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("name", key=True),
    _column("feed"),
    _column("feed_id", null=True),
)

given_batches = sa.Table(
    "given_batches",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _part_of("dataset_id", "datasets.id", key=True),
    _column("batch", key=True),
    _part_of("result_id", "results.id"),
)

rebuild_queries = sa.Table(
    "rebuild_queries",
    metadata,
    _column("id", key=True),
    _part_of("dataset_id", "datasets.id"),
    _column("branch_id", sa.Integer),
    _column("digest"),
    _column("text"),
    _column("inputs", sa.JSON),
    _column("lookups", sa.JSON),
    _column("variables"),
    _column("masked", sa.Boolean),
)

erasures = _numbered("erasures", _column("run_id", sa.Integer), _column("body"))

kept_batches = _numbered(
    "kept_batches",
    _part_of("branch_id", "branches.id"),
    _column("name"),
    _column("feed"),
    _column("origin"),
    _column("batch"),
    _part_of("result_id", "results.id"),
)

results = sa.Table(
    "results",
    metadata,
    _column("id", key=True),
    _part_of("dataset_id", "datasets.id"),
    _column("reuse_key", null=True),
    _column("unused_since", Instant, null=True),
    _column("created", Instant),
    _column("body"),
    sa.Index("ix_results_reuse_key", "reuse_key"),
)

pointers = sa.Table(
    "pointers",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("name", key=True),
    _part_of("dataset_id", "datasets.id"),
    _column("result_id"),
    _column("has_rows", sa.Boolean),
)

history = sa.Table(
    "history",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("name", key=True),
    _column("number", sa.Integer, key=True),
    _column("result_id"),
    _column("run_id", sa.Integer),
)

runs = _numbered(
    "runs",
    _part_of("dataflow_id", "dataflows.id"),
    _column("branch_id", sa.Integer),
    _column("branch"),
    _column("kind"),
    _column("user"),
    _column("status"),
    _column("lease"),
    _column("created", Instant),
    _column("started", Instant, null=True),
    _column("ended", Instant, null=True),
    _column("revision", sa.Integer),
    _column("cancelling", sa.Boolean),
    _column("published", sa.Boolean),
    _column("problem", null=True),
    sa.Column("idle", sa.Boolean, nullable=False, server_default=sa.false()),
    _column("left_out", null=True),
    sa.Index("ix_runs_branch", "branch_id", "status"),
)

steps = sa.Table(
    "steps",
    metadata,
    _part_of("run_id", "runs.id", key=True),
    _column("name", key=True),
    _column("position", sa.Integer),
    _column("body"),
)

reservations = _numbered(
    "reservations",
    _part_of("dataset_id", "datasets.id"),
    _part_of("run_id", "runs.id"),
    _column("columns"),
    _column("generation", null=True),
)

requests = _numbered(
    "requests",
    _part_of("dataflow_id", "dataflows.id"),
    _column("source_id", sa.Integer),
    _column("source"),
    _column("target_id", sa.Integer),
    _column("target"),
    _column("title"),
    _column("description"),
    _column("author"),
    _column("approver"),
    _column("status"),
    _column("created", Instant),
    _column("delete_branch", sa.Boolean),
    _column("promote", sa.JSON),
    _column("unset", sa.JSON),
    _column("seen"),
    _column("run_id", sa.Integer, null=True),
    _column("record", null=True),
    _column("rehearsal", null=True),
    _column("merge", null=True),
    _column("reverts", sa.Integer, null=True),
    sa.Column("unread", sa.Boolean, nullable=False, server_default=sa.false()),
)

looks = sa.Table(
    "looks",
    metadata,
    _part_of("request_id", "requests.id", key=True),
    _column("user", key=True),
    _column("identity"),
)

merged_texts = sa.Table(
    "merged_texts",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("kind", key=True),
    _column("name", key=True),
    _column("text"),
)

deleted_columns = sa.Table(
    "deleted_columns",
    metadata,
    _part_of("branch_id", "branches.id", key=True),
    _column("dataset", key=True),
    _column("name", key=True),
    _column("run_identity"),
)

syncs = _numbered(
    "syncs",
    _part_of("dataflow_id", "dataflows.id"),
    _column("branch_id", sa.Integer),
    _column("version_id"),
    _column("mark"),
    _column("found"),
    _column("contents"),
)

comments = _numbered(
    "comments",
    _part_of("request_id", "requests.id"),
    _column("author"),
    _column("created", Instant),
    _column("text"),
)

events = _numbered(
    "events",
    _column("at", Instant),
    _column("user"),
    _column("action"),
    _column("dataflow", null=True),
    _column("branch", null=True),
    _column("subject"),
)

alerts = _numbered(
    "alerts",
    _part_of("dataflow_id", "dataflows.id"),
    _column("branch_id", sa.Integer),
    _column("branch"),
    _column("user"),
    _column("secret"),
    _column("destination"),
    _column("recipients", sa.JSON),
    _column("occasions", sa.JSON),
    _column("link", null=True),
    _column("troubles"),
    _column("due", Instant, null=True),
    _column("lease", null=True),
    _column("failures", sa.Integer),
    _column("problem", null=True),
    _column("sent", Instant, null=True),
)

outbox = _numbered("outbox", _part_of("alert_id", "alerts.id"), _column("recipient"), _column("news"))

alert_places = sa.Table("alert_places", metadata, _column("place", key=True))

stops = sa.Table(
    "stops",
    metadata,
    _column("id", key=True),
    _column("dataset_id", sa.Integer),
    _column("branch_id", sa.Integer),
    _column("before", sa.JSON),
)

sources = sa.Table(
    "sources",
    metadata,
    _column("id", key=True),
    _column("dataset_id", sa.Integer),
    _column("branch_id", sa.Integer),
    *map(_column, ("level", "keeper", "dataflow", "name")),
    sa.Index("ix_sources_place", "dataset_id", "branch_id"),
    sa.Index("ix_sources_level", "level"),
)

heirs = sa.Table(
    "heirs",
    metadata,
    _column("dataset_id", sa.Integer, key=True),
    _column("branch_id", sa.Integer, key=True),
    _part_of("heir_id", "branches.id", key=True),
)
"""The branches that had batches of a source which was gone before there was a team."""

grants = _numbered(
    "grants",
    _part_of("dataset_id", "datasets.id"),
    _part_of("branch_id", "branches.id"),
    _column("source_id", sa.Integer),
    _column("source_branch_id", sa.Integer),
    _column("name"),
    _column("kind"),
)

approvers = _numbered("approvers", _part_of("dataflow_id", "dataflows.id"), _column("name"), _column("kind"))

people = sa.Table(
    "people", metadata, _column("name", key=True), _column("groups", sa.JSON), _column("seen", Instant)
)

# The two tables of Iceberg's SQL catalog, through which other tools read production.
iceberg_tables = sa.Table(
    "iceberg_tables",
    metadata,
    _column("catalog_name", sa.String(255), key=True),
    _column("table_namespace", sa.String(255), key=True),
    _column("table_name", sa.String(255), key=True),
    _column("metadata_location", sa.String(1000), null=True),
    _column("previous_metadata_location", sa.String(1000), null=True),
    _column("iceberg_type", sa.String(5), null=True),
)

iceberg_namespaces = sa.Table(
    "iceberg_namespace_properties",
    metadata,
    _column("catalog_name", sa.String(255), key=True),
    _column("namespace", sa.String(255), key=True),
    _column("property_key", sa.String(255), key=True),
    _column("property_value", sa.String(1000)),
)
