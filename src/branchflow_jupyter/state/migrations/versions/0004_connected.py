"""What connections, watched folders and alerts have to remember."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _add_what_runs_leave_out()


def _add_what_runs_leave_out() -> None:
    op.add_column("runs", sa.Column("left_out", sa.Text))
    op.add_column("schedules", sa.Column("targets", sa.Text))
