"""What connections, watched folders and alerts have to remember."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _add_what_runs_leave_out()
    _add_alerts()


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
