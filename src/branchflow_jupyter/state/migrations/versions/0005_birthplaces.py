"""Each batch bears the place where it was born."""

import sqlalchemy as sa
from alembic import op

from branchflow_jupyter.state.migrations.birthplaces import mark_batches

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "heirs",
        *(sa.Column(name, sa.Integer, primary_key=True) for name in ("dataset_id", "branch_id")),
        sa.Column("heir_id", sa.Integer, sa.ForeignKey("branches.id", ondelete="CASCADE"), primary_key=True),
    )
    mark_batches(op.get_bind())
