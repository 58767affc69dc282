"""Results hold sets of files and ledgers of batches, in place of a chain of files and a run's number."""

import json
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import context, op

from branchflow_jupyter.model.definitions import Stage, sql_of
from branchflow_jupyter.model.errors import BranchflowError
from branchflow_jupyter.model.sql import analyse_sql
from branchflow_jupyter.state.migrations.from_0001 import Conversion
from branchflow_jupyter.state.migrations.quoted_values import withhold_quoted_values
from branchflow_jupyter.state.migrations.review_0002 import add_review_tables
from branchflow_jupyter.state.migrations.secret_fragments import mask_fragments

revision = "0002"
down_revision = "0001"
_IMPURE = ("reads_clock", "random")


def _part_of(name: str, target: str, *, key: bool = False) -> sa.Column[Any]:
    type_ = sa.Text() if target == "results" else sa.Integer()
    foreign = sa.ForeignKey(f"{target}.id", ondelete="CASCADE")
    return sa.Column(name, type_, foreign, nullable=False, primary_key=key, index=not key)


def _text(name: str, *, key: bool = False) -> sa.Column[Any]:
    return sa.Column(name, sa.Text(), nullable=False, primary_key=key)


def upgrade() -> None:
    file_sets, ledger_entries = (
        op.create_table(
            name,
            _text("id", key=True),
            _part_of("dataset_id", "datasets"),
            sa.Column("base", sa.Text()),
            _text("body"),
        )
        for name in ("file_sets", "ledger_entries")
    )
    feeds = op.create_table(
        "feeds", _part_of("branch_id", "branches", key=True), _text("name", key=True), _text("feed")
    )
    op.create_table(
        "kept_batches",
        sa.Column("id", sa.Integer(), nullable=False, primary_key=True),
        _part_of("branch_id", "branches"),
        *map(_text, ("name", "feed", "origin", "batch")),
        _part_of("result_id", "results"),
        sqlite_autoincrement=True,
    )
    op.add_column("runs", sa.Column("idle", sa.Boolean(), nullable=False, server_default=sa.false()))

    connection = op.get_bind()
    converted = Conversion(connection)
    bodies = [{"id": each, "body": json.dumps(body)} for each, body in converted.results().items()]
    if bodies:
        connection.execute(sa.text("update results set body = :body where id = :id"), bodies)
    op.bulk_insert(file_sets, converted.file_sets())
    op.bulk_insert(ledger_entries, converted.entries)
    op.bulk_insert(feeds, converted.feeds())
    op.drop_table("files")
    _find_missed_impurity(connection)
    add_review_tables()
    tx = context.config.attributes["tx"]
    mask_fragments(tx)
    withhold_quoted_values(tx)


def _find_missed_impurity(connection: sa.Connection) -> None:
    """SQL such as `"current_date"` in quotes was taken for pure. Its fingerprint stays, so nothing goes stale."""
    for key, body in connection.execute(sa.text("select digest, body from definitions")).all():
        definition = json.loads(body)
        if definition["kind"] == "check" or definition.get("language") in ("sql", "steps"):
            analysis = definition["analysis"]
            stages = [Stage(**stage) for stage in analysis["stages"]]
            with suppress(BranchflowError):
                found = analyse_sql(sql_of(stages) if stages else definition["code"], str)
                if missed := [flag for flag in _IMPURE if getattr(found, flag) and not analysis[flag]]:
                    analysis.update(dict.fromkeys(missed, True))
                    change = sa.text("update definitions set body = :body where digest = :key")
                    connection.execute(change, {"key": key, "body": json.dumps(definition)})
