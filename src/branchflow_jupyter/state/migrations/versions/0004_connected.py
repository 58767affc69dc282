"""What connections, watched folders and alerts have to remember."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _add_what_runs_leave_out()
    _add_alerts()
    _add_rights()


def _add_what_runs_leave_out() -> None:
    op.add_column("runs", sa.Column("left_out", sa.Text))
    op.add_column("schedules", sa.Column("targets", sa.Text))


def _add_alerts() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "dataflow_id",
            sa.Integer,
            sa.ForeignKey("dataflows.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("branch_id", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("branch", "user", "secret", "destination")),
        sa.Column("recipients", sa.JSON, nullable=False),
        sa.Column("occasions", sa.JSON, nullable=False),
        sa.Column("link", sa.Text),
        sa.Column("troubles", sa.Text, nullable=False),
        sa.Column("due", sa.DateTime),
        sa.Column("lease", sa.Text),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("sent", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "alert_id", sa.Integer, sa.ForeignKey("alerts.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("recipient", sa.Text, nullable=False),
        sa.Column("news", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table("alert_places", sa.Column("place", sa.Text, primary_key=True))


def _add_rights() -> None:
    def columns(type_: Any, *names: str) -> list[sa.Column[Any]]:
        return [sa.Column(name, type_, nullable=False) for name in names]

    def part_of(name: str, target: str) -> sa.Column[int]:
        return sa.Column(
            name, sa.Integer, sa.ForeignKey(target, ondelete="CASCADE"), nullable=False, index=True
        )

    for table, type_, own in (
        ("stops", sa.JSON, ["before"]),
        ("sources", sa.Text, ["level", "keeper", "dataflow", "name"]),
    ):
        key = sa.Column("id", sa.Text, primary_key=True)
        op.create_table(table, key, *columns(sa.Integer, "dataset_id", "branch_id"), *columns(type_, *own))
    op.create_index("ix_sources_place", "sources", ["dataset_id", "branch_id"])
    op.create_index("ix_sources_level", "sources", ["level"])
    op.create_table(
        "grants",
        sa.Column("id", sa.Integer, primary_key=True),
        part_of("dataset_id", "datasets.id"),
        part_of("branch_id", "branches.id"),
        *columns(sa.Integer, "source_id", "source_branch_id"),
        *columns(sa.Text, "name", "kind"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "approvers",
        sa.Column("id", sa.Integer, primary_key=True),
        part_of("dataflow_id", "dataflows.id"),
        *columns(sa.Text, "name", "kind"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "people",
        sa.Column("name", sa.Text, primary_key=True),
        *columns(sa.JSON, "groups"),
        *columns(sa.DateTime, "seen"),
    )
